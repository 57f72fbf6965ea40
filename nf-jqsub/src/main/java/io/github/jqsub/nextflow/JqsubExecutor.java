package io.github.jqsub.nextflow;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Preconditions;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import nextflow.Session;
import nextflow.exception.AbortOperationException;
import nextflow.executor.Executor;
import nextflow.executor.TaskArrayExecutor;
import nextflow.processor.TaskHandler;
import nextflow.processor.TaskMonitor;
import nextflow.processor.TaskRun;
import nextflow.util.ServiceName;
import org.jspecify.annotations.Nullable;
import org.pf4j.ExtensionPoint;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The executor {@code jqsub}, which runs a pipeline's tasks through one connection. */
@ServiceName("jqsub")
public final class JqsubExecutor extends Executor implements ExtensionPoint, TaskArrayExecutor {
    /** Nextflow shows on the console only what is logged under its own name. */
    static final Logger LOG = LoggerFactory.getLogger("nextflow.jqsub");

    private static final String PROCESS = "process";

    /** The processes of which the user has been told that they do not run in the pool. */
    private final Set<String> explained = ConcurrentHashMap.newKeySet();

    private volatile @Nullable Run run;

    private record Run(Scheduler scheduler, Submissions submissions, ExecutorScope scope, Directives directives) {}

    /** Nextflow calls this. */
    public JqsubExecutor() {}

    /** Connects, so that a bad setting ends the run before the monitor's threads have started. */
    @Override
    protected TaskMonitor createTaskMonitor() {
        ExecutorScope scope = new ExecutorScope(this);
        try {
            JqsubScope settings = new JqsubScope(getSession().getConfig());
            connect(settings, scope);
            return scope.newMonitor(settings.defaultQueueSize());
        } catch (IllegalArgumentException | SchedulerException e) {
            throw new AbortOperationException("The executor jqsub cannot start: " + e.getMessage(), e);
        }
    }

    private void connect(JqsubScope settings, ExecutorScope scope) {
        Session session = getSession();
        Preconditions.checkArgument(
                isWorkDirDefaultFS(),
                "the work directory must be on a file system that the nodes share, got %s",
                getWorkDir().toUri());
        // Runs may share a work directory. Each has a spool of its own, so that none clears another's jobs.
        Path spool = getWorkDir().resolve(".jqsub").resolve(session.getUniqueId() + "-" + session.getRunName());
        Schedulers.Builder builder = Schedulers.builder(settings.address())
                .withDirectory(getWorkDir())
                .withSpool(spool)
                .withPackingByName();
        // The site and the workers' options depend on the dialect, which for "auto" only a connection can tell.
        String dialect;
        try (Scheduler probe = builder.connect()) {
            dialect = probe.dialect();
        }
        Directives directives = new Directives(dialect, scope.account(), scope.isMemoryPerCpu());
        settings.site(dialect).ifPresent(builder::withSite);
        if (settings.hasPool()) {
            builder.withPool(settings.pool(directives));
        }
        Scheduler scheduler = builder.connect();
        run = new Run(scheduler, new Submissions(scheduler), scope, directives);
        if (settings.hasPool()) {
            scheduler.addListener((job, status) -> explainIfNotPooled(job));
        }
        // Hooks run in order. The monitor's own, which comes later, would cancel the jobs one by one.
        session.onShutdown(this::cancelAll);
    }

    private void explainIfNotPooled(Job job) {
        JobSpec spec = job.spec().orElseThrow();
        String process = spec.tags().get(PROCESS);
        if (process != null && job.nativeId().isPresent() && explained.add(process)) {
            LOG.info(
                    "{}: {}",
                    process,
                    String.join(" ", requireNonNull(run).scheduler.plan(spec).notes()));
        }
    }

    @Override
    protected void register() {
        requireNonNull(run).scheduler.addListener((job, status) -> {
            if (status.state() == JobState.ENDED) {
                signal();
            }
        });
    }

    @Override
    public TaskHandler createTaskHandler(TaskRun task) {
        return new JobHandler(task, this);
    }

    Submissions submissions() {
        return requireNonNull(run).submissions;
    }

    JobSpec specOf(TaskRun task) {
        Run current = requireNonNull(run);
        return current.directives.apply(
                task.getConfig(),
                JobSpec.command("bash", TaskRun.CMD_RUN)
                        .withName(current.scope.jobName(task))
                        .withTag(PROCESS, task.getProcessor().getName())
                        .withDirectory(task.getWorkDir())
                        .withStdout(Path.of(TaskRun.CMD_LOG))
                        .withJoinedOutput());
    }

    private void cancelAll() {
        try {
            if (!getSession().getDisableJobsCancellation()) {
                submissions().cancelAll();
            }
        } catch (SchedulerException e) {
            LOG.warn("Some jobs of this run may be left in the queue: {}", e.getMessage());
        }
    }

    @Override
    public void shutdown() {
        Run current = run;
        if (current != null) {
            try (Scheduler scheduler = current.scheduler) {
                scheduler.clearEnded(Duration.ZERO);
            } catch (SchedulerException e) {
                LOG.warn("Cannot clear the spool of this run: {}", e.getMessage());
            }
        }
    }

    @Override
    public boolean isWorkDirDefaultFS() {
        return getWorkDir().getFileSystem().equals(FileSystems.getDefault());
    }

    // Nextflow composes a script for each array from the following. That script is never written or run.

    @Override
    public String getArrayIndexName() {
        return "JQSUB_INDEX";
    }

    @Override
    public int getArrayIndexStart() {
        return 0;
    }

    @Override
    public String getArrayTaskId(String jobId, int index) {
        return jobId + "_" + index;
    }

    @Override
    public String getArrayWorkDir(TaskHandler handler) {
        return handler.getTask().getWorkDir().toString();
    }

    @Override
    public String getArrayLaunchCommand(String taskDirectory) {
        return "bash " + taskDirectory + "/" + TaskRun.CMD_RUN;
    }
}
