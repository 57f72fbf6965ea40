package io.github.jqsub.engine;

import com.google.common.util.concurrent.MoreExecutors;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobListener;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.Timeline;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Users' listeners, each of which hears of changes in order. The lock of the table guards it. */
final class Listeners {
    private final Timeline timeline;
    private final Function<Tracked, Job> handles;
    private final List<BiConsumer<Job, JobStatus>> listeners = new CopyOnWriteArrayList<>();

    Listeners(Timeline timeline, Function<Tracked, Job> handles) {
        this.timeline = timeline;
        this.handles = handles;
    }

    void add(JobListener listener) {
        Executor inOrder = MoreExecutors.newSequentialExecutor(timeline::callBack);
        listeners.add((job, status) -> inOrder.execute(() -> {
            try {
                listener.changed(job, status);
            } catch (RuntimeException | Error e) {
                Log.warn(Listeners.class, "A listener failed on {}", job.id(), e);
            }
        }));
    }

    /** Tells of a job's status, if it differs from the one before in more than its details. */
    void changed(TrackedJob job, JobStatus before) {
        JobStatus status = job.status();
        if (!listeners.isEmpty()
                && (before.state() != status.state()
                        || before.stuck() != status.stuck()
                        || !before.reason().equals(status.reason()))) {
            tell(job, status);
        }
    }

    void tell(Tracked job, JobStatus status) {
        listeners.forEach(listener -> listener.accept(handles.apply(job), status));
    }
}
