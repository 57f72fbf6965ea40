package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.joining;

import com.google.common.math.Quantiles;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.lsf.Lsf;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** How the time to read a scheduler's listing grows with its length. No scheduler is needed, since the listings are made up. */
public final class Listings {
    private static final int RUNS = 3;

    private static final String BJOBS_RECORD = """
                {
                  "JOBID":"@",
                  "JOBINDEX":"3",
                  "STAT":"RUN",
                  "USER":"tester",
                  "QUEUE":"normal",
                  "JOB_NAME":"job-@[3]",
                  "JOB_DESCRIPTION":"jqsub:jqaaaaaaaaaaaa",
                  "EXIT_CODE":"",
                  "EXIT_REASON":"",
                  "PEND_REASON":"",
                  "EXEC_HOST":"4*node1:4*node2",
                  "MAX_MEM":"5.2 Gbytes",
                  "CPU_USED":"61.5 second(s)"
                }\
            """;

    private static final String BJOBS_ROW =
            "@   tester  RUN   normal     login       node1:node1 job-@[3]   Jan  4 17:18\n";

    private static final String BHIST_ENTRY = """
            Job <@>, Job Name <job-@>, User <tester>, Project <default>, Command <true>, Jo
                                 b Description <jqsub:jqaaaaaaaaaaaa>
            Mon Jan  4 17:18:49: Dispatched to <node1>;
            Mon Jan  4 17:18:52: Exited with exit code 3. The CPU time used is 0.0 seconds;

            """;

    private Listings() {}

    /** Prints the figures. docs/performance.md describes the options. */
    public static void main(String[] args) throws IOException {
        Options options = new Options(args, "jobs", "directory");
        int jobs = options.number("jobs", 100_000);
        Path settings = options.newDirectory();
        Files.writeString(settings.resolve("lsf.conf"), "");
        SchedulerAdapter lsf = Lsf.adapter();
        SchedulerAdapter volclava = lsf.connect(
                ScriptedTransport.printing("volclava project 2.2", "").withVariable("LSF_ENVDIR", settings.toString()));
        Programs.delete(settings);
        measure(
                "lsf, bjobs -json",
                jobs,
                n -> "{\"RECORDS\":[\n" + rows(BJOBS_RECORD, ",\n", n) + "\n]}",
                transport -> lsf.list(transport, JobFilter.all()));
        measure(
                "lsf, bjobs -w",
                jobs,
                n -> "JOBID USER\n" + rows(BJOBS_ROW, "", n),
                transport -> volclava.list(transport, JobFilter.all()));
        measure(
                "lsf, bhist -l",
                jobs,
                n -> rows(BHIST_ENTRY, "", n),
                transport -> lsf.history(transport, Set.of("1"), Instant.EPOCH).orElseThrow());
    }

    private static String rows(String row, String between, int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(id -> row.replace("@", Integer.toString(id)))
                .collect(joining(between));
    }

    /** The longest listing goes first, so that the shorter ones do not pay for warming up. */
    private static void measure(
            String name, int most, IntFunction<String> listing, Function<Transport, List<Observation>> reader) {
        for (int jobs : List.of(most, most / 2, most / 4, most / 8)) {
            String text = listing.apply(jobs);
            List<Double> seconds = new ArrayList<>();
            for (int run = 0; run < RUNS; run++) {
                System.gc();
                long start = System.nanoTime();
                int read = reader.apply(ScriptedTransport.printing(text)).size();
                seconds.add((System.nanoTime() - start) / 1e9);
                checkState(read == jobs, "%s: read %s of %s jobs", name, read, jobs);
            }
            double median = Quantiles.median().compute(seconds);
            System.out.printf(
                    Locale.ROOT,
                    "%s: %,d jobs in %.3f s, %.1f us each (median of %d)%n",
                    name,
                    jobs,
                    median,
                    median / jobs * 1e6,
                    RUNS);
        }
    }
}
