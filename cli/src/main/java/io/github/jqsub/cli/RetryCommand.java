package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.view.JobView;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Submit again the jobs that have ended without success.")
final class RetryCommand implements Callable<Integer> {
    /** The tag of the jobs that run an executor's calls. */
    private static final String CALLS = "jqsub.calls";

    private final Screen screen;

    /** Each job and task of the spool, and for each the job or array that it is part of. */
    private final Map<JobId, JobView> stored = new HashMap<>();

    private final Map<JobId, JobView> wholes = new HashMap<>();
    private final Map<String, JobView> latest = new HashMap<>();

    /** The new jobs, by key. */
    private final Map<String, Job> retried = new LinkedHashMap<>();

    @Mixin
    Cluster cluster = new Cluster();

    @Mixin
    Choice choice = new Choice();

    @Option(names = "--wait", description = "Wait for the jobs. Exits with 0 only if all succeeded.")
    boolean waits;

    RetryCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        choice.check();
        Jobs jobs = Jobs.in(cluster);
        for (JobView job : jobs.all()) {
            for (JobView part : Iterables.concat(job.tasks(), List.of(job))) {
                stored.put(part.id(), part);
                wholes.put(part.id(), job);
            }
        }
        jobs.current().forEach(job -> latest.put(Jobs.key(job), job));
        Set<String> keys = due(choice.among(jobs, screen));

        int code = Main.OK;
        try (Cluster.Connections connections = cluster.connections()) {
            Traverser<String> parentsFirst =
                    Traverser.forGraph(key -> requireNonNull(latest.get(key)).spec().dependencies().stream()
                            .flatMap(parent -> parent.id().map(wholes::get).stream())
                            .map(Jobs::key)
                            .filter(keys::contains)
                            .toList());
            for (String key : parentsFirst.depthFirstPostOrder(keys)) {
                JobView job = requireNonNull(latest.get(key));
                try {
                    retried.put(key, retry(connections.of(job), job));
                } catch (JobRejectedException e) {
                    screen.complain(key + " is not retried. " + e.getMessage());
                    code = Main.JOB_FAILED;
                }
            }
            screen.print("Submitted " + Wording.count(retried.size()) + " again.");
            if (retried.values().stream()
                    .anyMatch(job -> job.spec().flatMap(JobSpec::origin).isPresent())) {
                screen.remark(
                        "A script runs again as it was stored. To run an edited one, use \"jqsub forget\", and then submit it.");
            }
            screen.flush();
            return waits ? Math.max(code, Wording.verdict(screen, List.copyOf(retried.values()))) : code;
        }
    }

    private Set<String> due(List<JobView> chosen) {
        Set<String> keys = new LinkedHashSet<>();
        for (JobView named : chosen) {
            checkArgument(!named.isWorker(), "%s is a worker. Retry its tasks instead.", named.id());
            checkArgument(
                    named.arrayIndex().isEmpty(),
                    "%s is a task of an array. Retry the array, %s.",
                    Jobs.label(named),
                    Jobs.key(requireNonNull(wholes.get(named.id()))));
            JobView job = latest.getOrDefault(Jobs.key(named), named);
            if (Jobs.hasEnded(job) && !Jobs.hasSucceeded(job) && latest.containsKey(Jobs.key(job))) {
                keys.add(Jobs.key(job));
            } else if (!choice.all) {
                screen.remark(Jobs.key(job) + " is left alone, since it is " + Wording.state(job) + ".");
            }
        }
        return keys;
    }

    private Job retry(Scheduler scheduler, JobView job) {
        if (job.spec().tags().containsKey(CALLS)) {
            throw new JobRejectedException("It ran calls for a Java program, which alone can take their answers.");
        }
        JobSpec spec = job.spec().withKey(Jobs.key(job)).withoutDependencies();
        for (Dependency parent : job.spec().dependencies()) {
            JobId id = successor(parent);
            spec = parent.needsSuccess() ? spec.afterSuccessOf(id) : spec.afterEndOf(id);
        }
        // A view stores nothing, so a driver must see the end too before the job may run again.
        Optional<JobResult> end = scheduler.attach(job.id()).await(Jobs.SETTLING);
        if (end.isEmpty() || end.get().succeeded()) {
            throw new JobRejectedException(
                    end.isEmpty() ? "Its end is not certain yet." : "It has succeeded after all.");
        }
        return scheduler.resubmit(spec);
    }

    /** Returns the job or task that now stands for a parent. */
    private JobId successor(Dependency parent) {
        JobId id = parent.id().orElseThrow();
        JobView whole = wholes.get(id);
        if (whole == null) {
            return id;
        }
        JobView old = requireNonNull(stored.get(id));
        OptionalInt index = old.arrayIndex();
        Job again = retried.get(Jobs.key(whole));
        if (again != null) {
            return index.isEmpty()
                    ? again.id()
                    : again.tasks().jobs().stream()
                            .filter(task -> task.arrayIndex().equals(index))
                            .map(Job::id)
                            .findFirst()
                            .orElse(id);
        }
        JobView holder = latest.getOrDefault(Jobs.key(whole), whole);
        JobView now = index.isEmpty()
                ? holder
                : holder.tasks().stream()
                        .filter(task -> task.arrayIndex().equals(index))
                        .findFirst()
                        .orElse(old);
        if (parent.needsSuccess() && Jobs.hasFailed(now)) {
            throw new JobRejectedException("It needs " + Jobs.label(now) + ", which did not succeed. Retry both.");
        }
        return now.id();
    }
}
