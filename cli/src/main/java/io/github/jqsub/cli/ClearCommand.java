package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.view.JobView;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Remove jobs that have ended from the spool, with their keys and the output kept there.")
final class ClearCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Mixin
    Choice choice = new Choice();

    ClearCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        choice.check();
        Jobs jobs = Jobs.in(cluster);
        List<JobView> chosen = choice.among(jobs, screen);
        for (JobView job : chosen) {
            checkArgument(
                    job.arrayIndex().isEmpty(),
                    "%s is a task of an array, which is cleared only as a whole.",
                    Jobs.label(job));
        }
        Set<JobId> ids = new HashSet<>(Lists.transform(chosen, JobView::id));
        Set<String> keys = new HashSet<>();
        chosen.stream().filter(job -> !job.isReplaced() && Jobs.hasEnded(job)).forEach(job -> keys.add(Jobs.key(job)));
        // The earlier jobs of a key go with its latest.
        List<JobView> ended = jobs.all().stream()
                .filter(job -> choice.all || ids.contains(job.id()) || keys.contains(Jobs.key(job)))
                .filter(Jobs::hasEnded)
                .toList();
        Set<JobId> left = new HashSet<>(ids);
        if (!ended.isEmpty()) {
            try (Cluster.Connections connections = cluster.connections()) {
                connections.attach(ended).forEach(group -> group.await(Jobs.SETTLING));
                Scheduler scheduler = connections.of(ended.get(0));
                scheduler.clear(Lists.transform(ended, JobView::id));
                left.retainAll(Set.copyOf(Lists.transform(scheduler.storedJobs(), StoredJob::id)));
            }
        }
        screen.print("Cleared " + Wording.count(ids.size() - left.size()) + ".");
        if (left.isEmpty()) {
            return Main.OK;
        }
        screen.remark(
                "Kept " + Wording.count(left.size()) + ", such as "
                        + chosen.stream()
                                .filter(job -> left.contains(job.id()))
                                .map(Jobs::label)
                                .findFirst()
                                .orElseThrow()
                        + ". Jobs that were submitted together are cleared together, once all have ended and no job that stays needs one.");
        return choice.all ? Main.OK : Main.JOB_FAILED;
    }
}
