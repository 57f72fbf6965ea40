package io.github.jqsub.cli;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.Scheduler;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        description =
                "Show the queue and the script that a job would get, and submit nothing. With --site alone it needs no scheduler.")
final class PlanCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Mixin
    Work work = new Work();

    PlanCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        JobSpec spec = work.spec();
        Plan plan = cluster.siteAlone()
                .map(site -> {
                    work.remarkOnScript(screen, site.dialect());
                    return Schedulers.plan(site, spec);
                })
                .orElseGet(() -> {
                    try (Scheduler scheduler = cluster.connect()) {
                        work.remarkOnScript(screen, scheduler.dialect());
                        return scheduler.plan(spec);
                    }
                });
        screen.print(plan.toString());
        return Main.OK;
    }
}
