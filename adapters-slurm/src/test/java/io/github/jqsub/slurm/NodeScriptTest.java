package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.site.Site;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the steps in a shell, as task 3 of array 5, whose own number is 7. The error lines are recorded ones. */
class NodeScriptTest {
    private static final Site SITE = Site.of("here", "slurm")
            .withProperty(NodeScript.GRACE_PARTITIONS, "scavenge, $(odd)")
            .withProperty(NodeScript.GRACE_QOS, "low");

    @TempDir
    Path directory;

    private final Map<String, String> variables = new HashMap<>(Map.of(
            "SLURM_JOB_ID", "7",
            "SLURM_ARRAY_JOB_ID", "5",
            "SLURM_ARRAY_TASK_ID", "3",
            "SLURM_JOB_PARTITION", "short",
            "SQUEUE_PARTITION", "other"));

    /** Returns what the text prints and notes, given the job's error output and what squeue says of the job. */
    private String run(String text, String errors, String answer) throws IOException {
        Path err = Files.writeString(directory.resolve("err"), errors);
        RealSlurm.writeProgram(
                directory.resolve("squeue"),
                "case $SQUEUE_PARTITION/$* in /*--jobs=5_3*) [ -n \"$ANSWER\" ] && echo \"$ANSWER\" ;; esac");
        variables.putIfAbsent("PATH", directory + ":" + System.getenv("PATH"));
        variables.put("ANSWER", answer);
        return Transport.local(variables)
                .run(Command.of(
                        "/bin/sh",
                        "-c",
                        "jq_err=$1; jq_note() { echo $1; }; jq_noted() { false; }; exec 2>&1\n" + text,
                        "sh",
                        err.toString()))
                .stdout()
                .strip();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slurmstepd-n2: error: Detected 1 oom-kill event(s) in StepId=7.0. Some of your processes | N/A | OOM
            [2027-01-02T16:57:47.738] error: Detected 2 oom_kill events in StepId=7.1. Some of the   | N/A | OOM
            slurmstepd: error: Detected 1 oom_kill event in StepId=77.0. Some of the step tasks      | N/A | ''
            slurmstepd-n2: error: *** STEP 7.0 ON n2 CANCELLED AT 2027-01-02T16:50:39 ***            | 179 | PREEMPTED
            slurmstepd-n2: error: *** STEP 7.0 ON n2 CANCELLED AT 2027-01-02T16:50:39 ***            | N/A | ''
            slurmstepd-n2: error: *** STEP 7.0 ON n2 CANCELLED AT 2027-01-02T16:50:39 ***            | ''  | ASK
            slurmstepd-n2: error: *** STEP 17.0 ON n2 CANCELLED AT 2027-01-02T16:50:39 ***           | ''  | ''
            """)
    void srunsErrorOutputTellsOfThisJobsSteps(String line, String answer, String notes) throws IOException {
        assertThat(run(NodeScript.at(SITE, "").epilogue(), "binary \0\n" + line + "\nthe script went on\n", answer))
                .isEqualTo(notes);
    }

    @ParameterizedTest
    @CsvSource({
        "SLURM_JOB_PARTITION,scavenge,PREEMPTED",
        "SLURM_JOB_PARTITION,$(odd),PREEMPTED",
        "SLURM_JOB_PARTITION,scav*,''",
        "SLURM_JOB_QOS,low,PREEMPTED",
        "SLURM_JOB_QOS,lo,''"
    })
    void aSilentJobAsksOnlyWhereJobsHaveAGraceTime(String variable, String value, String notes) throws IOException {
        variables.put(variable, value);
        assertThat(run(NodeScript.at(SITE, "").epilogue(), "", "1798908639")).isEqualTo(notes);
    }

    @Test
    void aSilentJobElsewhereStartsNoProgram() throws IOException {
        variables.put("PATH", "/proc/none");
        assertThat(run(NodeScript.at(SITE, "").epilogue(), "", "")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0:09,9", "59:56,3596", "1:00:08,3608", "2-01:00:08,176408", "UNLIMITED,31536000", "INVALID,''", "'',''"
    })
    void theTimeLeftIsSlurms(String answer, String seconds) throws IOException {
        assertThat(run(NodeScript.at(SITE, "").secondsLeft(), "", answer)).isEqualTo(seconds);
    }
}
