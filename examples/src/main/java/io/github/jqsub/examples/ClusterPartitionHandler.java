package io.github.jqsub.examples;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.ExitStatus;
import org.springframework.batch.core.StepExecution;
import org.springframework.batch.core.explore.JobExplorer;
import org.springframework.batch.core.partition.support.AbstractPartitionHandler;
import org.springframework.batch.core.repository.JobRepository;

/**
 * Runs the partitions of a Spring Batch step as cluster jobs. Each job's program must load its {@link StepExecution}
 * from the job repository's database, which the nodes must be able to reach, and execute the worker step with it.
 */
public final class ClusterPartitionHandler extends AbstractPartitionHandler {
    private final Scheduler cluster;
    private final Function<StepExecution, JobSpec> worker;
    private final JobExplorer explorer;
    private final JobRepository repository;

    /** Makes a handler. {@code worker} gives a partition's job, such as {@link JobSpec#java} with the partition's ids. */
    public ClusterPartitionHandler(
            Scheduler cluster,
            Function<StepExecution, JobSpec> worker,
            JobExplorer explorer,
            JobRepository repository) {
        this.cluster = cluster;
        this.worker = worker;
        this.explorer = explorer;
        this.repository = repository;
    }

    @Override
    protected Set<StepExecution> doHandle(StepExecution manager, Set<StepExecution> partitions) {
        List<JobResult> results =
                cluster.submitAll(partitions.stream().map(worker).toList()).await();
        return Streams.zip(partitions.stream(), results.stream(), this::settle).collect(Collectors.toSet());
    }

    /** A job that was killed could not record its step's end. Marking that step as failed lets a restart run it again. */
    private StepExecution settle(StepExecution partition, JobResult result) {
        StepExecution stored =
                requireNonNull(explorer.getStepExecution(partition.getJobExecutionId(), partition.getId()));
        if (stored.getStatus().isRunning()) {
            stored.setStatus(BatchStatus.FAILED);
            stored.setExitStatus(ExitStatus.FAILED.addExitDescription("The job did not finish its step: " + result));
            stored.setEndTime(LocalDateTime.now(ZoneId.systemDefault()));
            repository.update(stored);
        }
        return stored;
    }
}
