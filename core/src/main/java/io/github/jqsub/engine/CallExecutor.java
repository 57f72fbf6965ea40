package io.github.jqsub.engine;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobExecutor;
import io.github.jqsub.api.JobExecutor.Mapping;
import io.github.jqsub.api.JobFailedException;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.call.Answer;
import io.github.jqsub.call.CallMain;
import io.github.jqsub.call.Calls;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.pool.FarmPlan;
import io.github.jqsub.engine.pool.Routing;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Runs calls as Java jobs that read them from a directory of the spool, and leave their answers there. */
final class CallExecutor implements JobExecutor {
    /** The tag of a job that names its directory among the spool's calls. */
    static final String TAG = "jqsub.calls";

    private static final Duration ANSWER_PAUSE = Duration.ofMillis(250);

    /** A JVM for one short call would spend a fifth of its time compiling start-up code. A long call is compiled milliseconds later. */
    private static final String[] QUICK_START = {"-XX:CompileThresholdScaling=10", "-XX:-UsePerfData"};

    private final Context context;
    private final Settings settings;
    private final Timeline timeline;
    private final Spool spool;
    private final Controls controls;
    private final ResourceRequest resources;
    private final UnaryOperator<JobSpec> change;
    private final @Nullable ResourceRequest worker;
    private final int workers;

    /** The parts of a connection that an executor uses. */
    record Context(
            Settings settings, Lifetime lifetime, Spool spool, Submitter submitter, JobHandle.Services services) {}

    CallExecutor(Context context, ResourceRequest resources) {
        this(context, requireNonNull(resources, "resources"), UnaryOperator.identity(), null, 0);
    }

    private CallExecutor(
            Context context,
            ResourceRequest resources,
            UnaryOperator<JobSpec> change,
            @Nullable ResourceRequest worker,
            int workers) {
        this.context = context;
        settings = context.settings;
        timeline = settings.timeline();
        spool = context.spool;
        controls = context.services.controls();
        this.resources = resources;
        this.change = change;
        this.worker = worker;
        this.workers = workers;
    }

    @Override
    public JobExecutor inFarm(ResourceRequest worker, int workers) {
        return new CallExecutor(context, resources, change, requireNonNull(worker, "worker"), workers);
    }

    @Override
    public JobExecutor with(UnaryOperator<JobSpec> more) {
        return new CallExecutor(context, resources, spec -> more.apply(change.apply(spec)), worker, workers);
    }

    @Override
    public <T> CompletableFuture<T> submit(Callable<T> call) {
        if (worker != null) {
            return this.<T>submitAll(List.of(call)).get(0);
        }
        Work<T> work = new Work<>(call.getClass(), null, List.of(call));
        CompletableFuture<T> future = work.futures.get(0);
        CompletableFuture<Job> submitted;
        try {
            submitted = context.submitter.submitAsync(work.spec);
        } catch (RuntimeException e) {
            work.abandon(e);
            throw e;
        }
        var unusedJob = submitted.whenComplete((job, failure) -> {
            if (failure == null) {
                work.follow(JobHandle.stateOf(job));
            } else {
                work.abandon(failure);
                future.completeExceptionally(failure);
            }
        });
        var unusedCancel = future.whenComplete((value, failure) -> {
            if (future.isCancelled() && !submitted.cancel(false) && !submitted.isCompletedExceptionally()) {
                controls.cancelLater(JobHandle.stateOf(submitted.join()).tasks());
            }
        });
        return future;
    }

    @Override
    public <T> List<CompletableFuture<T>> submitAll(List<? extends Callable<T>> calls) {
        return calls.isEmpty() ? List.of() : run(new Work<>(calls.get(0).getClass(), null, List.copyOf(calls)));
    }

    @Override
    public <A, T> List<CompletableFuture<T>> map(Mapping<? super A, ? extends T> function, List<A> arguments) {
        return arguments.isEmpty() ? List.of() : run(new Work<>(function.getClass(), function, arguments));
    }

    private <T> List<CompletableFuture<T>> run(Work<T> work) {
        JobSpec array = work.spec.asArray(0, work.futures.size() - 1);
        try {
            work.follow((worker == null
                            ? context.submitter.submitAll(List.of(array))
                            : context.submitter.farm(List.of(array), farm(work.spec, worker)))
                    .get(0));
        } catch (RuntimeException e) {
            work.abandon(e);
            throw e;
        }
        return work.futures;
    }

    private FarmPlan farm(JobSpec call, ResourceRequest request) {
        if (call.resources().wallTime().isPresent() || call.resources().gpus() > 0) {
            throw new JobRejectedException(
                    "A call in a farm cannot have " + (call.resources().gpus() > 0 ? "GPUs" : "a wall time")
                            + " of its own, since it shares a JVM: give the worker one");
        }
        Program.Java program = (Program.Java) call.program();
        String width = Integer.toString(Routing.widthInFarm(call.resources(), request));
        return FarmPlan.of(
                call.withProgram(new Program.Java(
                        program.main(),
                        ImmutableList.copyOf(Iterables.concat(program.arguments(), List.of(width))),
                        program.options(),
                        program.path())),
                List.of(call),
                request,
                workers);
    }

    /** The calls of one submission. */
    private final class Work<T> {
        final JobSpec spec;
        final List<CompletableFuture<T>> futures;

        private final String directory;
        private final @Nullable ClassLoader loader;
        private final @Nullable Calls simulated;
        private final AtomicInteger unanswered;

        Work(Class<?> code, @Nullable Object function, List<?> items) {
            context.lifetime.checkOpen();
            String text = Calls.write(function, items);
            String token = Spool.newToken();
            boolean isSimulated = settings.isSimulated();
            directory = spool.calls(token);
            loader = code.getClassLoader();
            simulated = isSimulated ? new Calls(text::substring, loader) : null;
            futures = Stream.generate(() -> timeline.<T>newFuture(context.submitter::hurry))
                    .limit(items.size())
                    .toList();
            unanswered = new AtomicInteger(items.size());
            Program program = Program.Java.of(
                    CallMain.class,
                    List.of(directory),
                    isSimulated ? new JavaPath(List.of(), List.of()) : JavaPath.of(code));
            spec = change.apply(JobSpec.of(program)
                            .withJvmOptions(worker == null ? QUICK_START : new String[0])
                            .withName("call")
                            .withResources(resources))
                    .withTag(TAG, token);
            checkArgument(
                    spec.key().isEmpty()
                            && spec.array().isEmpty()
                            && spec.program() instanceof Program.Java
                            && !spec.resources().isMpi(),
                    "An executor's job cannot have a key, an array, another program or MPI, got %s",
                    spec);
            if (!isSimulated) {
                spool.preparePrivate(directory, settings.transport());
                spool.files.write(directory + "/calls", text);
            }
        }

        /** Removes the calls of a submission that failed, unless some of its jobs may run. */
        void abandon(Throwable failure) {
            if (!(failure instanceof SubmissionInDoubtException || failure instanceof CancellationException)
                    && !(failure instanceof SchedulerException e
                            && !e.submitted().isEmpty())) {
                remove();
            }
        }

        /** No future may fail or stay open for this. Clearing removes what is left. */
        private void remove() {
            try {
                spool.files.delete(List.of(directory));
            } catch (SchedulerException e) {
                LoggerFactory.getLogger(CallExecutor.class).debug("Cannot remove {}", directory, e);
            }
        }

        void follow(Tracked submitted) {
            List<TrackedJob> jobs = submitted.tasks();
            for (int i = 0; i < jobs.size(); i++) {
                int index = i;
                TrackedJob job = jobs.get(i);
                CompletableFuture<T> future = futures.get(i);
                var unusedEnd = context.services
                        .table()
                        .endOf(job)
                        .whenComplete((result, closed) -> timeline.callBack(() -> {
                            if (closed != null) {
                                future.completeExceptionally(closed);
                            } else {
                                answer(index, job, timeline.now().plus(settings.grace()));
                            }
                        }));
                var unusedCancel = future.whenComplete((value, failure) -> {
                    if (future.isCancelled()) {
                        controls.cancelLater(List.of(job));
                    }
                });
            }
        }

        /** The answer of a job that succeeded may take until the deadline to show. */
        private void answer(int index, TrackedJob job, Instant deadline) {
            JobResult result = job.result().orElseThrow();
            CompletableFuture<T> future = futures.get(index);
            Optional<Answer> answer = Optional.empty();
            SchedulerException failure = null;
            try {
                answer = result.succeeded() || result.outcome() == Outcome.FAILED ? read(index, job) : answer;
            } catch (SchedulerException e) {
                failure = e;
            } catch (OutOfMemoryError e) {
                future.completeExceptionally(new SchedulerException("Cannot read the call's value: " + e, e));
            }
            if (answer.isEmpty()
                    && !future.isDone()
                    && (result.succeeded() || failure != null)
                    && timeline.now().isBefore(deadline)
                    && !context.lifetime.isClosing()) {
                context.services.waits().postpone(ANSWER_PAUSE, () -> answer(index, job, deadline));
                return;
            }
            if (unanswered.decrementAndGet() == 0 && !hasLoggedAnswer(job)) {
                remove();
            }
            if (answer.isPresent() && !answer.get().isNone()) {
                answer.get().complete(future, loader);
            } else {
                future.completeExceptionally(
                        failure != null
                                ? failure
                                : result.succeeded()
                                        ? new SchedulerException(job.id() + " exited before its call had returned")
                                        : new JobFailedException(result));
            }
        }

        private boolean hasLoggedAnswer(TrackedJob job) {
            TaskHost host = job.batch().host();
            return host != null && host.logsAnswers();
        }

        private Optional<Answer> read(int index, TrackedJob job) {

            if (simulated != null) {
                return job.result().filter(JobResult::succeeded).map(success -> simulated.run(index));
            } else if (hasLoggedAnswer(job)) {
                return requireNonNull(job.batch().host()).takeAnswer(job).map(Answer::new);
            }
            return spool.files
                    .read(directory + "/" + index)
                    .filter(text -> text.endsWith("\n"))
                    .map(text -> new Answer(text.strip()));
        }
    }
}
