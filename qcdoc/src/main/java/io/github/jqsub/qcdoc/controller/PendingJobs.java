package io.github.jqsub.qcdoc.controller;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.qcdoc.JobIdentity;
import io.github.jqsub.qcdoc.QueueHold;
import java.util.ArrayList;
import java.util.List;

/** The jobs that wait in one queue of a scheduler. */
public final class PendingJobs {
    static final String PBS_PRO = "pbspro";

    private final Scheduler scheduler;
    private final String queue;
    private final List<JobId> held = new ArrayList<>();
    private final List<String> failures = new ArrayList<>();

    public PendingJobs(Scheduler scheduler, String queue) {
        this.scheduler = scheduler;
        this.queue = queue;
    }

    public QueueHold.Result hold(JobIdentity self) {
        List<JobId> ids = scheduler.list(JobFilter.all().inQueue(queue).inStates(JobState.PENDING)).stream()
                .map(ListedJob::id)
                .filter(id -> !new JobIdentity(self.name(), id.toString()).equals(self))
                .map(this::holdable)
                .distinct()
                .toList();
        if (!ids.isEmpty()) {
            holdAll(ids);
        }
        return new QueueHold.Result(held, failures);
    }

    /** PBS Pro refuses to hold a task of an array, but holding the array stops its waiting tasks. */
    private JobId holdable(JobId id) {
        return scheduler.dialect().equals(PBS_PRO) ? JobId.parse(id.toString().replaceFirst("\\[\\d+]", "[]")) : id;
    }

    /** One command serves when all goes well. After a refusal, halving finds the jobs that it was about. */
    private void holdAll(List<JobId> ids) {
        try {
            scheduler.attachAll(ids).hold();
            held.addAll(ids);
        } catch (SchedulerException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            } else if (ids.size() == 1 || e instanceof SchedulerUnavailableException) {
                ids.forEach(id -> failures.add(id + ": " + e.getMessage()));
            } else {
                Lists.partition(ids, (ids.size() + 1) / 2).forEach(this::holdAll);
            }
        }
    }
}
