package io.github.jqsub.testkit;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a job does on a {@link FakeScheduler}. Immutable. Unless told otherwise, it starts at once, takes a second and
 * prints nothing. The limits that the job asked for outrank the scripted end.
 */
public final class FakeRun {
    private static final FakeRun SUCCESS = new FakeRun();

    // Written only before a copy is returned.
    Outcome outcome = Outcome.SUCCEEDED;
    int exitCode;
    Duration queueWait = Duration.ZERO;
    Duration time = Duration.ofSeconds(1);
    String stdout = "";
    String stderr = "";
    ImmutableMap<String, String> files = ImmutableMap.of();

    @Nullable
    Memory memory;

    @Nullable
    String stuck;

    private FakeRun() {}

    private FakeRun with(Consumer<FakeRun> change) {
        FakeRun copy = new FakeRun();
        copy.outcome = outcome;
        copy.exitCode = exitCode;
        copy.queueWait = queueWait;
        copy.time = time;
        copy.stdout = stdout;
        copy.stderr = stderr;
        copy.files = files;
        copy.memory = memory;
        copy.stuck = stuck;
        change.accept(copy);
        return copy;
    }

    /** Returns a run that exits with 0. */
    public static FakeRun success() {
        return SUCCESS;
    }

    /** Returns a run that exits with a code from 0 to 255. */
    public static FakeRun exit(int code) {
        checkArgument(code >= 0 && code <= 255, "exit code must be from 0 to 255, got %s", code);
        return SUCCESS.with(run -> {
            run.outcome = code == 0 ? Outcome.SUCCEEDED : Outcome.FAILED;
            run.exitCode = code;
        });
    }

    /** Returns a run that ends so, such as by {@link Outcome#NODE_FAILED}. {@link Outcome#FAILED} is exit code 1. */
    public static FakeRun endingAs(Outcome outcome) {
        checkArgument(
                requireNonNull(outcome, "outcome") != Outcome.DEPENDENCY_FAILED,
                "%s is no end of a run: let a parent fail instead",
                outcome);
        return outcome == Outcome.FAILED ? exit(1) : SUCCESS.with(run -> run.outcome = outcome);
    }

    /** Returns a job of which the scheduler says, with this reason, that it can never start. */
    public static FakeRun stuck(String reason) {
        return SUCCESS.with(run -> run.stuck = requireNonNull(reason, "reason"));
    }

    /** Returns a copy that waits this long in the queue, from when nothing else keeps it from starting. */
    public FakeRun afterWaiting(Duration wait) {
        return with(run -> run.queueWait = checked("queue wait", wait));
    }

    /**
     * Returns a copy that needs this long. If the job's wall time, CPU time or time warning comes first, it ends then,
     * as {@link Outcome#TIMED_OUT}.
     */
    public FakeRun taking(Duration time) {
        return with(run -> run.time = checked("running time", time));
    }

    /** Returns a copy that needs this much memory. If the job asked for less, it ends as {@link Outcome#OUT_OF_MEMORY}. */
    public FakeRun using(Memory memory) {
        return with(run -> run.memory = requireNonNull(memory, "memory"));
    }

    /** Returns a copy that prints this as it starts. */
    public FakeRun withStdout(String text) {
        return with(run -> run.stdout = requireNonNull(text, "stdout"));
    }

    /** Returns a copy that prints this to its error output as it starts. */
    public FakeRun withStderr(String text) {
        return with(run -> run.stderr = requireNonNull(text, "stderr"));
    }

    /** Returns a copy that leaves one more file if it gets to exit. A relative path starts at the job's directory. */
    public FakeRun withFile(String path, String text) {
        checkArgument(!path.isBlank(), "a file's path must not be blank");
        return with(run -> run.files = ImmutableMap.<String, String>builder()
                .putAll(files)
                .put(path, text)
                .buildKeepingLast());
    }

    /** How long a run takes and how it ends. */
    record Course(Duration time, Outcome outcome) {}

    /** Returns what comes of this run under a job's limits. */
    Course within(JobSpec spec, Optional<Duration> wallTime, ResourceRequest resources) {
        Optional<Duration> limit = Stream.of(
                        wallTime.map(wall -> wall.minus(spec.warningBefore().orElse(Duration.ZERO))),
                        resources.cpuTime())
                .flatMap(Optional::stream)
                .min(Duration::compareTo)
                .filter(allowed -> allowed.compareTo(time) < 0);
        Memory needed = memory;
        boolean starved = needed != null
                && resources
                        .totalMemory()
                        .filter(given -> given.compareTo(needed) < 0)
                        .isPresent();
        return new Course(
                limit.orElse(time), starved ? Outcome.OUT_OF_MEMORY : limit.isPresent() ? Outcome.TIMED_OUT : outcome);
    }

    static Duration checked(String field, Duration time) {
        checkArgument(
                !requireNonNull(time, field).isNegative() && time.toDays() <= 36_500,
                "%s must be from zero to 100 years, got %s",
                field,
                time);
        return time;
    }
}
