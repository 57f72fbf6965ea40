package io.github.jqsub.slurm;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/** Answers as the scheduler gives them. */
final class Answers {
    private Answers() {}

    /** Returns what squeue prints for rows whose fields are parted by bars. */
    static String squeue(String... rows) {
        return table(
                "JOBID|STATE|REASON|EXIT_CODE|SUBMIT_TIME|START_TIME|END_TIME|NODELIST|USER|PARTITION|PREEMPT_TIME|COMMENT|NAME",
                rows,
                "\u001e\n");
    }

    /** Returns what sacct prints for such rows. */
    static String sacct(String... rows) {
        return table(
                "JobID|State|ExitCode|Submit|Start|End|NodeList|User|Partition|TotalCPU|MaxRSS|Comment|JobName",
                rows,
                "\u001f\n");
    }

    private static String table(String heading, String[] rows, String rowEnd) {
        return Stream.concat(Stream.of(heading), Stream.of(rows))
                .map(row -> row.replace('|', '\u001f') + rowEnd)
                .collect(joining());
    }
}
