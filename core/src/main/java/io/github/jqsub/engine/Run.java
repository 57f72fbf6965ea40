package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.transport.ClusterFiles;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One job or one task of an array, through all its attempts. The ledger's lock guards the fields. */
final class Run extends Handle {
    private static final JobStatus PENDING = JobStatus.of(JobState.PENDING);

    /** Who is responsible for the current attempt. */
    enum Phase {
        /** Nobody: it is in the spool, and may or may not have reached the scheduler. */
        UNSENT,
        /** A delivery, which is not submitting it at this moment. */
        QUEUED,
        /** A submit command that is running, or whose effect is being looked for. */
        IN_FLIGHT,
        /** The scheduler, or a farm. */
        SENT
    }

    /** The job's place in its batch. */
    final int index;

    private final @Nullable Batch batch;
    private final @Nullable JobSpec spec;
    private final @Nullable JobId foreignId;

    @Nullable
    ArrayJob array;

    Phase phase = Phase.UNSENT;
    volatile JobStatus status = PENDING;
    /** What the site made of the current attempt. */
    @Nullable
    Placed placed;
    /** The submission that holds the current attempt, and the task within it, or 0. */
    @Nullable
    Allocation allocation;

    int task;
    /** Changes whenever an answer that was asked for earlier would be out of date. */
    int version;

    ImmutableList<JobResult> earlier = ImmutableList.of();
    /** What is known of the current attempt; null until something is. */
    @Nullable
    Evidence evidence;
    /** The submissions that may or may not have reached the scheduler. */
    ImmutableList<Allocation> doubted = ImmutableList.of();

    @Nullable
    Gate parents;
    /** The gates that wait for this job. */
    List<Gate> children = List.of();
    /** Whether the engine, rather than the scheduler, makes it wait for its parents. */
    boolean gated;
    /** How often it came back without running. Its wrapper then leaves the parents to the engine. */
    byte bounces;

    boolean heldByUser;
    boolean cancelled;

    /** Whether it has ended with its parent, but the scheduler has yet to hear. Until then the journal does not say so. */
    boolean withdrawing;
    /** Whether it ended without ever reaching the scheduler, so that its key is free. */
    boolean dropped;

    Run(Engine engine, Batch batch, int index, JobSpec spec) {
        super(engine);
        this.batch = batch;
        this.index = index;
        this.spec = spec;
        this.foreignId = null;
        heldByUser = spec.isHeld();
    }

    /** Makes one for a job that jqsub did not submit. */
    Run(Engine engine, JobId id) {
        super(engine);
        batch = null;
        index = -1;
        spec = null;
        foreignId = id;
    }

    /** Returns whether a job in this state has yet to start. */
    static boolean isWaiting(JobState state) {
        return state == JobState.PENDING || state == JobState.HELD;
    }

    boolean isForeign() {
        return batch == null;
    }

    Batch batch() {
        return requireNonNull(batch);
    }

    /** Returns the spec as it was submitted. */
    JobSpec original() {
        return requireNonNull(spec);
    }

    /** Returns the index in the batch of the array, or else of this job. */
    int specIndex() {
        return array == null ? index : array.index;
    }

    int attempt() {
        return earlier.size() + 1;
    }

    Evidence evidence() {
        if (evidence == null) {
            evidence = new Evidence();
        }
        return evidence;
    }

    boolean hasStarted() {
        synchronized (engine.ledger) {
            return !earlier.isEmpty()
                    || (farm() != null && status.state() == JobState.RUNNING)
                    || (evidence != null && evidence.record.start() != null)
                    || result().flatMap(JobResult::startTime).isPresent();
        }
    }

    /** Returns whether the job has been in the queue before the current submission. */
    boolean isReturning() {
        return bounces > 0 || !earlier.isEmpty();
    }

    /** Returns whether the scheduler is not known to have the current attempt, and no submit command is running for it. */
    boolean isUnsent() {
        return phase == Phase.UNSENT || phase == Phase.QUEUED;
    }

    boolean mustWait() {
        return parents != null && !parents.isOpen();
    }

    /** Returns whether the scheduler should be holding the job. */
    boolean mustBeHeld() {
        return heldByUser || (gated && mustWait());
    }

    Optional<NativeId> nativeTask() {
        return Optional.ofNullable(allocation).map(it -> it.idOf(task));
    }

    String recordFile() {
        return recordFile(attempt());
    }

    String recordFile(int attempt) {
        return batch().directory + "/" + index + "." + attempt;
    }

    /** Returns the origin of a script that runs as written, as a job of its own scheduler. */
    Optional<Origin> ownScript() {
        return original()
                .origin()
                .filter(origin -> origin.isOf(batch().dialect) && !isFarmed() && !engine.adapter.isSimulated());
    }

    /** Only the node knows the name of a script's own log, and links it into the spool. */
    private Optional<Path> namedOutput(boolean error) {
        boolean apart = error && !original().joinsOutput();
        return ownScript()
                        .filter(origin -> origin.has(apart ? Aspect.ERROR : Aspect.OUTPUT))
                        .isPresent()
                ? Optional.empty()
                : apart ? original().stderr() : original().stdout();
    }

    /** Returns the file of the error output or the output. */
    String outputFile(boolean error) {
        boolean apart = error && !original().joinsOutput();
        return namedOutput(error)
                .map(file -> JobCommands.path(
                        original(),
                        Planner.directory(original(), batch().jobDirectory),
                        file,
                        true,
                        text -> text,
                        Integer.toString(arrayIndex().orElse(0)),
                        id().toString()))
                .orElseGet(() -> batch().directory + "/" + index + (apart ? ".err" : ".out"));
    }

    /** Returns whether the caller named the file of the error output or the output. */
    boolean namesOutput(boolean error) {
        return namedOutput(error).isPresent();
    }

    /** Returns the folders of the output files that the caller named. */
    List<String> outputFolders() {
        return !namesOutput(false) && !namesOutput(true)
                ? List.of()
                : Stream.of(outputFile(false), outputFile(true))
                        .map(file -> file.substring(0, file.lastIndexOf('/') + 1))
                        .toList();
    }

    /** Returns whether this is a farm's task, also in a simulation, which runs those as plain jobs. */
    boolean isFarmed() {
        return batch != null && batch.plan != null;
    }

    /** Returns the farm that runs this job, if any. */
    @Nullable
    Farm farm() {
        return batch == null ? null : batch.farm;
    }

    InputStream open(boolean error, long offset) {
        if (isForeign()) {
            throw new SchedulerException("jqsub did not submit " + id() + ", and does not know where its output is");
        }
        // A lost job may have run, but a file of the caller's may be an earlier job's.
        boolean neverRan = hasEnded()
                && !hasStarted()
                && (result().orElseThrow().outcome() != Outcome.LOST || namesOutput(error) || isFarmed());
        if (neverRan || (error && original().joinsOutput())) {
            return InputStream.nullInputStream();
        }
        Farm farm = farm();
        return farm != null && !namesOutput(error)
                ? farm.records().open(this, error, offset)
                : Outputs.unlessEmpty(
                        engine.spool.files.open(outputFile(error), offset), () -> checkOutputIsThere(error));
    }

    /** A job that printed nothing may have no file, so its record must say whether there was any output. */
    private void checkOutputIsThere(boolean error) {
        ClusterFiles files = engine.spool.files;
        if (hasEnded()
                && files.sizes(List.of(outputFile(error))).get(0) < 0
                && !outputFile(error).startsWith("/dev/")) {
            List<Optional<String>> records = files.read(
                    List.of(recordFile(1), recordFile(result().orElseThrow().attempt())));
            ExitRecord.Exit exit = ExitRecord.parse(records.get(1).orElse("")).exit();
            if (records.get(0).isEmpty() || (exit != null && (error ? exit.errSize() : exit.outSize()) > 0)) {
                throw Outputs.gone(this, outputFile(error));
            }
        }
    }

    @Override
    List<Run> runs() {
        return List.of(this);
    }

    @Override
    public JobId id() {
        return foreignId != null ? foreignId : batch().id.withIndex(index);
    }

    @Override
    public Optional<String> nativeId() {
        synchronized (engine.ledger) {
            return nativeTask().map(engine.adapter::format);
        }
    }

    @Override
    public Optional<JobSpec> spec() {
        return Optional.ofNullable(spec);
    }

    @Override
    public OptionalInt arrayIndex() {
        return array == null
                ? OptionalInt.empty()
                : OptionalInt.of(original().array().orElseThrow().get(index - array.index - 1));
    }

    @Override
    public JobStatus status() {
        return status;
    }

    @Override
    public Optional<String> submitWarning() {
        synchronized (engine.ledger) {
            return Optional.ofNullable(allocation).map(it -> it.warning).filter(text -> !text.isEmpty());
        }
    }

    @Override
    public List<JobResult> attempts() {
        synchronized (engine.ledger) {
            return Stream.concat(earlier.stream(), result().stream()).toList();
        }
    }

    @Override
    public int hashCode() {
        return foreignId != null ? foreignId.hashCode() : 31 * batch().token.hashCode() + index;
    }
}
