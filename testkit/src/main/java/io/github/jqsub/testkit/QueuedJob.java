package io.github.jqsub.testkit;

import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.inprocess.Task;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** A plain job or an array on the fake cluster, whose lock guards it. */
final class QueuedJob {
    final String id;
    final String token;
    final String label;
    final int throttle;
    final Instant submitTime;
    final Instant earliestStart;
    final List<QueuedTask> tasks;
    final Queue<QueuedTask> throttled = new ArrayDeque<>(0);
    final List<Child> children = new ArrayList<>(0);
    int live;
    int running;
    boolean failed;
    int parentsLeft;
    boolean parentFailed;

    /** A job that waits for this one, or for one of its tasks. */
    record Child(QueuedJob job, boolean needsSuccess) {}

    QueuedJob(String id, Submission submission, List<Task> work, Instant now) {
        Submission.Tracking tracking = submission.tracking().orElseThrow();
        this.id = id;
        token = tracking.token();
        label = submission.label(64);
        throttle = submission.throttle().orElse(Integer.MAX_VALUE);
        submitTime = now;
        earliestStart = submission.request().spec().startTime().orElse(now);
        tasks = new ArrayList<>(submission.size());
        for (Task task : work) {
            tasks.add(new QueuedTask(this, tasks.size() + 1, task, submission.held()));
        }
        live = tasks.size();
    }
}
