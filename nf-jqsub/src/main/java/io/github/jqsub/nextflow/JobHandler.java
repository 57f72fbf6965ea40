package io.github.jqsub.nextflow;

import static io.github.jqsub.nextflow.JqsubExecutor.LOG;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.SchedulerException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import nextflow.exception.ProcessException;
import nextflow.executor.BashWrapperBuilder;
import nextflow.processor.TaskArrayRun;
import nextflow.processor.TaskHandler;
import nextflow.processor.TaskRun;
import nextflow.processor.TaskStatus;
import nextflow.trace.TraceRecord;
import nextflow.util.Escape;

/** Runs one task as a job. Nextflow's monitor calls it for all tasks in turn, so it only looks at what is known already. */
final class JobHandler extends TaskHandler {
    private final JqsubExecutor executor;
    private volatile CompletableFuture<Job> submission = new CompletableFuture<>();

    JobHandler(TaskRun task, JqsubExecutor executor) {
        super(task);
        this.executor = executor;
    }

    @Override
    public void prepareLauncher() {
        if (!getTask().isArray()) {
            BashWrapperBuilder wrapper = new BashWrapperBuilder(getTask());
            // With this, .command.run can also be started by hand from anywhere.
            wrapper.setHeaderScript("NXF_CHDIR=" + Escape.path(getTask().getWorkDir()) + "\n");
            wrapper.build();
        }
    }

    /** The tasks of an array are submitted one by one, since jqsub packs them again. A refusal shows as the task's end. */
    @Override
    public void submit() {
        if (getTask() instanceof TaskArrayRun array) {
            array.getChildren().forEach(child -> child.submit());
        } else {
            try {
                submission = executor.submissions().submit(executor.specOf(getTask()));
            } catch (Exception e) { // A directive is Groovy code, which throws checked exceptions undeclared.
                submission = CompletableFuture.failedFuture(e);
            }
        }
        setStatus(TaskStatus.SUBMITTED);
    }

    @Override
    public boolean checkIfRunning() {
        boolean starts = isSubmitted()
                && job().map(Job::state)
                        .filter(state -> state != JobState.PENDING && state != JobState.HELD)
                        .isPresent();
        if (starts) {
            setStatus(TaskStatus.RUNNING);
        }
        return starts;
    }

    @Override
    public boolean checkIfCompleted() {
        Optional<Ending> ending = isActive() ? ending() : Optional.empty();
        ending.ifPresent(this::complete);
        return ending.isPresent();
    }

    private Optional<Ending> ending() {
        if (submission.isCompletedExceptionally()) {
            return Optional.of(submission
                    .handle((job, failure) ->
                            Ending.refused(Values.text(failure.getMessage()).orElse(failure.toString())))
                    .join());
        }
        Optional<JobStatus> stuck = job().map(Job::status).filter(JobStatus::stuck);
        if (stuck.isPresent()) {
            kill();
            return Optional.of(Ending.refused(
                    "the scheduler will not start it: " + stuck.get().reason().orElse("it gives no reason")));
        }
        // Nextflow must hear of the start first.
        return isRunning() ? job().flatMap(Job::result).map(Ending::of) : Optional.empty();
    }

    private void complete(Ending ending) {
        TaskRun task = getTask();
        task.setExitStatus(ending.exitStatus());
        task.setStdout(task.getWorkDir().resolve(TaskRun.CMD_OUTFILE));
        task.setStderr(task.getWorkDir().resolve(TaskRun.CMD_ERRFILE));
        ending.cause().ifPresent(cause -> {
            // Nextflow shows the error only if the run ends with it, and not when the task is retried or ignored.
            LOG.warn("[{}] {}: {}", task.getHashLog(), task.getName(), cause);
            task.setError(new ProcessException(cause));
        });
        setStatus(TaskStatus.COMPLETED);
    }

    @Override
    public void kill() {
        try {
            executor.submissions().cancel(submission);
        } catch (SchedulerException e) {
            LOG.warn("Cannot cancel the job of {} yet: {}", getTask().getName(), e.getMessage());
        }
    }

    /** This is the abstract method from Nextflow 25.04 on. */
    public void killTask() {
        kill();
    }

    @Override
    public TraceRecord getTraceRecord() {
        TraceRecord trace = super.getTraceRecord();
        job().ifPresent(job ->
                trace.put("native_id", job.nativeId().orElse(job.id().toString())));
        return trace;
    }

    private Optional<Job> job() {
        return Submissions.accepted(submission);
    }
}
