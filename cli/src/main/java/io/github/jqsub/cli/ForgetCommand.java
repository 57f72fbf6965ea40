package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.view.JobView;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(description = "Free the keys of jobs that have ended, so that they run again when they are next submitted.")
final class ForgetCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Parameters(paramLabel = "KEY", arity = "1..*", description = "The keys.")
    List<String> keys = new ArrayList<>();

    ForgetCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        List<JobView> chosen = Jobs.in(cluster).named(keys, false);
        for (JobView job : chosen) {
            checkArgument(
                    job.spec().key().isPresent() && job.arrayIndex().isEmpty() && !job.isReplaced() && !job.isWorker(),
                    "%s has no key of its own to forget.",
                    Jobs.label(job));
            checkArgument(Jobs.hasEnded(job), "%s has not ended. Cancel it, or wait for its end.", Jobs.label(job));
        }
        try (Cluster.Connections connections = cluster.connections()) {
            long count = chosen.stream()
                    .filter(job -> connections.of(job).forget(Jobs.key(job)))
                    .count();
            screen.print("Forgot " + count + (count == 1 ? " key." : " keys."));
        }
        return Main.OK;
    }
}
