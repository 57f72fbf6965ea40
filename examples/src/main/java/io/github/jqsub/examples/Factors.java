package io.github.jqsub.examples;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The program of the README. Its argument is a scheduler's address. */
public final class Factors {
    public static void main(String[] args) {
        ResourceRequest small = ResourceRequest.serial().withWallTime(Duration.ofMinutes(5));
        List<JobSpec> specs = Stream.of("2027", "1001", "x")
                .map(n -> JobSpec.command("factor", n).withName(n).withResources(small))
                .toList();
        try (Scheduler cluster = Schedulers.connect(args[0])) { // "local", "slurm", "sge+ssh://host", ...
            JobGroup jobs = cluster.submitAll(specs); // one sbatch for all
            jobs.jobs().forEach(job -> System.out.print(job.await() + "\n" + job.stdout()));
        }
    }

    private Factors() {}
}
