package io.github.jqsub.htcondor;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.CommandResult;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A job's attributes, which HTCondor calls its ad, as one line of {@code condor_q} or {@code condor_history}. */
final class Ad {
    /** What is asked of each job. Text loses the tabs and line ends that would be printed as they are. */
    enum Column {
        CLUSTER("ClusterId"),
        PROCESS("ProcId"),
        SIZE("TotalSubmitProcs"),
        STATUS("JobStatus"),
        LAST_STATUS("LastJobStatus"),
        HOLD_CODE("ifThenElse(JobStatus == 5, HoldReasonCode, LastHoldReasonCode ?: HoldReasonCode)"),
        STARTS("NumJobStarts"),
        EXIT_CODE("ifThenElse(ExitBySignal =?= true, undefined, ExitCode)"),
        SIGNAL("ifThenElse(ExitBySignal =?= true, ExitSignal, undefined)"),
        SUBMITTED("QDate"),
        STARTED("JobCurrentStartDate"),
        CHANGED("EnteredCurrentStatus"),
        CPU_SECONDS("int(RemoteUserCpu + RemoteSysCpu)"),
        MIB("MemoryUsage"),
        OWNER("Owner"),
        HOST("RemoteHost"),
        LAST_HOST("LastRemoteHost"),
        TOKEN(oneLine("JqsubToken")),
        NAME(oneLine("JobBatchName ?: Cmd")),
        HOLD_REASON(oneLine("HoldReason ?: LastHoldReason")),
        REMOVE_REASON(oneLine("RemoveReason"));

        private final String expression;

        Column(String expression) {
            this.expression = expression;
        }

        private static String oneLine(String attribute) {
            return "replaceall(\"[[:cntrl:]]\", " + attribute + ", \" \")";
        }
    }

    /** The arguments that make a command print the columns. */
    static final List<String> COLUMNS = Stream.concat(
                    Stream.of("-af:t"), Stream.of(Column.values()).map(column -> column.expression))
            .toList();

    private static final List<Status> STATUSES = List.of(Status.values());
    private static final Pattern ROW = Pattern.compile("[1-9]\\d{0,9}\t\\d{1,9}\t");
    private static final Splitter TABS = Splitter.on('\t').trimResults();
    private static final Pattern MEMORY = Pattern.compile("(?i)memory");
    private static final Pattern TIME = Pattern.compile("(?i)(?:wall|run) ?(?:clock ?)?time|time ?limit|duration");

    private final List<String> fields;

    private Ad(String line) {
        fields = TABS.splitToList(line);
    }

    /** Reads an answer. A queue without jobs prints nothing at all, so other text without a job is no answer. */
    static List<Observation> read(CommandResult result, boolean isHistory) {
        List<Observation> rows = result.checkedStdout()
                .lines()
                .filter(line -> ROW.matcher(line).lookingAt())
                .map(line -> new Ad(line).observe(isHistory))
                .toList();
        if (rows.isEmpty() && (!result.stdout().isBlank() || result.stderr().contains("Failed to fetch"))) {
            throw result.failure(words -> new SchedulerException("The answer holds no job: " + words));
        }
        return rows;
    }

    @SuppressWarnings("EnumOrdinal") // The columns are asked for in this order.
    private String text(Column column) {
        String text = column.ordinal() < fields.size() ? fields.get(column.ordinal()) : "";
        return text.equals("undefined") || text.equals("error") ? "" : text;
    }

    private Optional<Integer> number(Column column) {
        return Optional.ofNullable(Ints.tryParse(text(column)));
    }

    private boolean is(Column column, int value) {
        return number(column).equals(Optional.of(value));
    }

    private Status status(Column column) {
        return number(column)
                .filter(number -> number > 0 && number < STATUSES.size())
                .map(STATUSES::get)
                .orElse(Status.UNKNOWN);
    }

    private Optional<Instant> time(Column column) {
        return Optional.ofNullable(Longs.tryParse(text(column)))
                .filter(seconds -> seconds > 0 && seconds < Instant.MAX.getEpochSecond())
                .map(Instant::ofEpochSecond);
    }

    private Observation observe(boolean isHistory) {
        Status status = fields.size() == COLUMNS.size() - 1 ? status(Column.STATUS) : Status.UNKNOWN;
        Observation.Builder row = Observation.of(text(Column.CLUSTER), status.name())
                .token(text(Column.TOKEN))
                .listedAs(text(Column.NAME), text(Column.OWNER), "");
        if (!is(Column.SIZE, 1) || !is(Column.PROCESS, 0)) {
            row.tasks(Indices.of(number(Column.PROCESS).orElseThrow() + 1));
        }
        // A job that was removed or held keeps its machine until its processes are gone.
        boolean isLeaving = !isHistory && !text(Column.HOST).isEmpty();
        switch (status) {
            case IDLE -> row.state(JobState.PENDING);
            case RUNNING, TRANSFERRING_OUTPUT -> row.state(JobState.RUNNING);
            case SUSPENDED -> row.state(JobState.SUSPENDED);
            case COMPLETED -> completed(row);
            case HELD, REMOVED -> {
                if (isLeaving) {
                    row.state(JobState.RUNNING).reason("it is being stopped");
                } else if (status == Status.REMOVED) {
                    removed(row);
                } else {
                    row.state(JobState.HELD).reason(text(Column.HOLD_REASON));
                    endByHold().ifPresent(outcome -> row.parked().ended(outcome));
                }
            }
            case UNKNOWN -> {}
        }
        return row.usage(usage(status == Status.COMPLETED || (status == Status.REMOVED && !isLeaving)))
                .build();
    }

    private void completed(Observation.Builder row) {
        number(Column.EXIT_CODE).ifPresent(row::exitCode);
        number(Column.SIGNAL).ifPresent(row::signal);
        row.ended(is(Column.EXIT_CODE, 0) ? Outcome.SUCCEEDED : Outcome.FAILED);
    }

    /** The exit code of a removed job says nothing, and can be 0. */
    private void removed(Observation.Builder row) {
        String reason = text(Column.REMOVE_REASON);
        Optional<Outcome> held = status(Column.LAST_STATUS) == Status.HELD ? endByHold() : Optional.empty();
        boolean isByOwnRule = reason.startsWith("The job attribute PeriodicRemove");
        if (held.isPresent()) {
            row.ended(held.get()).reason(text(Column.HOLD_REASON));
        } else if (isByOwnRule
                && reason.contains("NumJobStarts > 0")
                && status(Column.LAST_STATUS) == Status.IDLE
                && !is(Column.STARTS, 0)) {
            row.ended(Outcome.PREEMPTED).reason("it was evicted from its machine, and is not rerunnable");
        } else {
            row.ended(
                            reason.contains("condor_rm")
                                    ? Outcome.CANCELLED
                                    : limitIn(reason).orElse(Outcome.CANCELLED))
                    .reason(reason);
        }
    }

    /** Returns the end that a hold means; empty for one that a person asked for, or that waits for files. */
    private Optional<Outcome> endByHold() {
        return number(Column.HOLD_CODE).flatMap(code -> switch (code) {
            case 1, 15, 16 -> Optional.empty();
            case 34 -> limitOfStarter();
            case 46, 47 -> Optional.of(Outcome.TIMED_OUT);
            // These are the rules of the job, the machine and the site, whose own words name the limit.
            case 3, 21, 26 -> limitIn(text(Column.HOLD_REASON)).or(() -> Optional.of(Outcome.FAILED));
            default -> Optional.of(Outcome.FAILED);
        });
    }

    /** The same code stands for a full disk. */
    private Optional<Outcome> limitOfStarter() {
        return Optional.of(
                Ascii.toLowerCase(text(Column.HOLD_REASON)).contains("disk") ? Outcome.FAILED : Outcome.OUT_OF_MEMORY);
    }

    /** A reason that names both limits, as a whole rule quoted does, tells nothing. */
    private static Optional<Outcome> limitIn(String reason) {
        boolean isMemory = MEMORY.matcher(reason).find();
        return isMemory == TIME.matcher(reason).find()
                ? Optional.empty()
                : Optional.of(isMemory ? Outcome.OUT_OF_MEMORY : Outcome.TIMED_OUT);
    }

    private Usage usage(boolean hasEnded) {
        String slot = text(Column.HOST).isEmpty() ? text(Column.LAST_HOST) : text(Column.HOST);
        return new Usage(
                time(Column.SUBMITTED),
                time(Column.STARTED),
                time(Column.CHANGED).filter(time -> hasEnded),
                slot.isEmpty() ? List.of() : List.of(slot.substring(slot.lastIndexOf('@') + 1)),
                number(Column.CPU_SECONDS).filter(seconds -> seconds > 0).map(Duration::ofSeconds),
                number(Column.MIB).filter(mib -> mib > 0).map(Memory::mib));
    }

    /** The values of {@code JobStatus}, each at its number. */
    private enum Status {
        UNKNOWN,
        IDLE,
        RUNNING,
        REMOVED,
        COMPLETED,
        HELD,
        TRANSFERRING_OUTPUT,
        SUSPENDED
    }
}
