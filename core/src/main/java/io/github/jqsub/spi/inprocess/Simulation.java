package io.github.jqsub.spi.inprocess;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Transport;
import java.util.List;

/** A back end that runs no program. An executor's calls then run in the driver's JVM. */
public interface Simulation extends InProcessBackEnd {
    /** Takes the place of {@link SchedulerAdapter#submit}, with tasks that stand in for the script. */
    Accepted submit(Submission submission, List<Task> tasks);

    /** Tells of tasks that the simulated workers are about to find in their blocks, each as a line with its index. */
    void offer(List<PooledTask> tasks);

    @Override
    default Accepted submit(Transport transport, Submission submission, String script) {
        throw new JobRejectedException("A simulated scheduler runs no script");
    }
}
