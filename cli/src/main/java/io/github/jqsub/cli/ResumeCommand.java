package io.github.jqsub.cli;

import io.github.jqsub.api.Job;
import io.github.jqsub.view.JobView;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Do what is due: submit what a driver left, start retries, and release jobs whose parents have ended. Without a choice of jobs, it does so for all.")
final class ResumeCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Mixin
    Choice choice = new Choice();

    @Option(names = "--wait", description = "Go on until the jobs have ended. Exits with 0 only if all succeeded.")
    boolean waits;

    ResumeCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        if (choice.isMade()) {
            choice.check();
        }
        List<JobView> chosen = choice.among(Jobs.in(cluster), screen);
        try (Cluster.Connections connections = cluster.connections()) {
            // Jobs that seem to have ended count too: the scheduler may still hold the children of one that failed.
            List<Job> jobs = connections.attach(chosen).stream()
                    .flatMap(group -> group.jobs().stream())
                    .toList();
            if (waits) {
                return Wording.verdict(screen, jobs);
            }
            // A job that has vanished is judged only after a grace period, which each run from cron would begin anew.
            connections
                    .attach(chosen.stream().filter(Jobs::hasEnded).toList())
                    .forEach(group -> group.await(Jobs.SETTLING));
            return Main.OK;
        }
    }
}
