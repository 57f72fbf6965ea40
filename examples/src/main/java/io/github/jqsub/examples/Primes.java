package io.github.jqsub.examples;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Counts the primes up to each of three limits, and gathers the counts in a report. */
public final class Primes {
    private static final ResourceRequest NEEDS =
            ResourceRequest.serial().withMemory(Memory.mib(200)).withWallTime(Duration.ofMinutes(5));

    private static final String COUNT = """
            set -e -o pipefail
            limit=$(cat $CASE.limit)
            echo "Counting up to $limit"
            seq 2 $limit | factor | awk 'NF == 2' | wc -l >$CASE.count
            """;

    public static void main(String[] args) {
        List<JobSpec> specs = new ArrayList<>();
        for (String name : List.of("small", "medium", "large")) {
            specs.add(JobSpec.shell(COUNT)
                    .withEnvironment("CASE", name)
                    .withName(name)
                    .withKey(name)
                    .withInputs(Path.of(name + ".limit"))
                    .withOutputs(Path.of(name + ".count"))
                    .withResources(NEEDS));
        }
        specs.add(JobSpec.shell("grep . *.count >report.txt")
                .withName("report")
                .withKey("report")
                .withOutputs(Path.of("report.txt"))
                .withResources(NEEDS)
                .afterSuccessOf("small", "medium", "large"));

        try (Scheduler cluster = Schedulers.connect(args[0])) {
            cluster.planAll(specs).forEach(System.out::println);
            cluster.resubmitAll(specs).await().forEach(System.out::println);
        }
    }

    private Primes() {}
}
