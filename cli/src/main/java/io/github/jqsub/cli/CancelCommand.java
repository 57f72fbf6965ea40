package io.github.jqsub.cli;

import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.view.JobView;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Cancel jobs, and wait until they have ended.")
final class CancelCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Mixin
    Choice choice = new Choice();

    CancelCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        choice.check();
        Jobs jobs = Jobs.in(cluster);
        List<JobView> live = new ArrayList<>();
        // A job whose parent has failed is shown as ended, but may still be held in the queue. Following it takes it
        // out.
        List<JobView> orphans = new ArrayList<>();
        for (JobView job : choice.among(jobs, screen)) {
            if (job.result()
                    .filter(result -> result.outcome() == Outcome.DEPENDENCY_FAILED)
                    .isPresent()) {
                orphans.add(job);
            }
            if (!Jobs.hasEnded(job)) {
                live.add(job);
            } else if (choice.isByName()) {
                screen.remark(Jobs.label(job) + " has already ended: " + Wording.state(job));
            }
        }
        // Workers go after their tasks, which would otherwise be given new ones.
        List<JobView> workers = jobs.all().stream()
                .filter(job -> choice.all && job.isWorker() && !Jobs.hasEnded(job))
                .toList();
        try (Cluster.Connections connections = cluster.connections()) {
            List<JobGroup> groups = new ArrayList<>(connections.attach(live));
            groups.addAll(connections.attach(orphans));
            groups.forEach(JobGroup::cancel);
            for (JobGroup group : connections.attach(workers)) {
                group.cancel();
                groups.add(group);
            }
            boolean haveEnded =
                    groups.stream().allMatch(group -> group.await(Jobs.SETTLING).isPresent());
            screen.print("Cancelled " + Wording.count(live.size()) + ".");
            if (!haveEnded) {
                screen.complain("The scheduler has not ended all of them yet. \"jqsub status\" shows when it has.");
            }
            return haveEnded ? Main.OK : Main.JOB_FAILED;
        }
    }
}
