package io.github.jqsub.examples;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A parameter sweep, a step that depends on it, and a failure. The argument is a scheduler's address; by default local. */
public final class Tour {
    /** Iterates the logistic map, and prints r with the Lyapunov exponent, which is positive where the map is chaotic. */
    private static final String EXPONENT = """
            BEGIN {
              x = 0.4
              for (i = 0; i < 200000; i++) { x = r * x * (1 - x); d = r * (1 - 2 * x); sum += log(d * d) / 2 }
              printf "%s %.3f\\n", r, sum / i
            }""";

    private Tour() {}

    /** Runs the tour. */
    public static void main(String[] arguments) {
        run(
                Schedulers.builder(arguments.length > 0 ? arguments[0] : "local")
                        .withDirectory(Path.of("target", "tour")),
                System.out);
    }

    static void run(Schedulers.Builder settings, PrintStream out) {
        ResourceRequest small = ResourceRequest.serial().withWallTime(Duration.ofMinutes(5));
        List<JobSpec> sweep = Stream.of("2.8", "3.2", "3.5", "3.7", "3.83", "3.9")
                .map(r -> JobSpec.command("awk", "-v", "r=" + r, EXPONENT)
                        .withName("r=" + r)
                        .withResources(small)
                        .withStdout(Path.of("sweep", r + ".txt")))
                .toList();

        try (Scheduler scheduler = settings.connect()) {
            JobGroup cases = scheduler.submitAll(sweep);
            Job merge = scheduler.submit(JobSpec.shell("awk '$2 > 0 { print \"chaos at r =\", $1 }' sweep/*.txt")
                    .withName("merge")
                    .withResources(small)
                    .afterSuccessOf(cases));
            Job broken = scheduler.submit(
                    JobSpec.command("cat", "missing.dat").withName("broken").withResources(small));

            for (Job job : cases.jobs()) {
                out.println(job.await() + " -> " + job.stdout().strip());
            }
            out.println(merge.await());
            out.print(merge.stdout().indent(4));
            out.println(broken.await());
            scheduler.clearEnded(Duration.ZERO);
        }
    }
}
