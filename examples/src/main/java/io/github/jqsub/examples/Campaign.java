package io.github.jqsub.examples;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A campaign of molecular dynamics with LAMMPS, in a copy of the folder {@code examples/campaign}. Run it as often as you like: it runs only
 * what is new, changed or failed. Its arguments are {@code plan} or {@code run}, an address, and the temperatures.
 */
public final class Campaign {
    private static final Duration LIMIT = Duration.ofMinutes(10);

    public static void main(String[] args) {
        List<JobSpec> specs = specs(List.of(args).subList(2, args.length));
        try (Scheduler cluster = Schedulers.connect(args[1])) {
            cluster.planAll(specs).forEach(System.out::println);
            if (args[0].equals("run")) {
                JobGroup jobs = cluster.resubmitAll(specs);
                System.out.println("Submitted. This program may be stopped now.");
                jobs.await().stream().filter(result -> !result.succeeded()).forEach(System.out::println);
                System.out.print(jobs.jobs().get(specs.size() - 1).stdout());
            }
        }
    }

    private static List<JobSpec> specs(List<String> temperatures) {
        List<JobSpec> specs = new ArrayList<>();
        specs.add(JobSpec.command("lmp", "-log", "none", "-in", "in.prepare")
                .withKey("prepare")
                .withInputs(Path.of("in.prepare"))
                .withOutputs(Path.of("crystal.restart")));
        specs.add(JobSpec.command("lmp", "-log", "none", "-in", "in.melt")
                .withKey("melt")
                .withResources(ResourceRequest.mpi(2))
                .withLauncher("mpiexec", "-n", "{tasks}")
                .withInputs(Path.of("in.melt"), Path.of("crystal.restart"))
                .withOutputs(Path.of("liquid.restart"))
                .afterSuccessOf("prepare"));
        List<JobSpec> sweep = temperatures.stream().map(Campaign::production).toList();
        specs.addAll(sweep);
        specs.add(JobSpec.shell("{ echo T energy pressure; for T in $ALL; do cat T$T.result; done; } | tee table")
                .withKey("table")
                .withEnvironment("ALL", String.join(" ", temperatures))
                .withOutputs(Path.of("table"))
                .afterSuccessOf(sweep));
        return specs.stream()
                .map(spec -> spec.withName(spec.key().orElseThrow())
                        .withResources(spec.resources().withWallTime(LIMIT)))
                .toList();
    }

    /** The first attempt starts afresh, since what an earlier run has left may come from other inputs. */
    private static JobSpec production(String temperature) {
        return JobSpec.shell("""
                        from=T$T.restart
                        [ $JQSUB_ATTEMPT -gt 1 ] || { from=liquid.restart; rm -f T$T.result; }
                        lmp -log none -var T $T -var from $from -in in.produce
                        """)
                .withKey("T" + temperature)
                .withEnvironment("T", temperature)
                .withInputs(Path.of("in.produce"), Path.of("liquid.restart"))
                .withOutputs(Path.of("T" + temperature + ".result"))
                .withRetry(Retry.untilDone(100).until("test -e T$T.result"))
                .afterSuccessOf("melt");
    }

    private Campaign() {}
}
