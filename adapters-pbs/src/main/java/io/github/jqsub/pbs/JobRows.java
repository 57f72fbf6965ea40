package io.github.jqsub.pbs;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.CommandResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the jobs of {@code qstat -f}. The dialects differ in the meaning of negative exit statuses. */
final class JobRows {
    /** Carries the token of a job that has no log. */
    static final String TOKEN_VARIABLE = "JQSUB_SUBMISSION";

    /** The reason of a task that Torque holds until it has created the rest of the array. */
    static final String BEING_CREATED = "Its array is still being created";

    /** The reason of a task that has no hold but that of Torque's throttle. */
    static final String THROTTLED = "The array's limit on running tasks";

    static final String HEADING = "Job Id: ";

    private static final Pattern DEPENDENCY = Pattern.compile("(?:^|,)(?:after|on:|runone|sync)");
    private static final Pattern VARIABLE = Pattern.compile("(?<=^|[^\\\\],)" + TOKEN_VARIABLE + "=([a-z0-9]{14})");
    private static final Pattern LOG = Pattern.compile("/([a-z][a-z0-9]{13})(?:\\.[\\w^]+)?\\.log(?:-\\d+)?$");
    private static final int SIGNAL_BASE = 256;
    private static final int TERMINATED = SIGNAL_BASE + 15;
    private static final String SUBSTATE_DELETED = "91";
    private static final String SUBSTATE_FINISHED = "92";

    private final Map<Integer, Outcome> endings;
    private final boolean keepsTasks;

    /** Takes the outcomes of the negative exit statuses that mean more than a failure. */
    JobRows(Map<Integer, Outcome> endings) {
        this(endings, false);
    }

    private JobRows(Map<Integer, Outcome> endings, boolean keepsTasks) {
        this.endings = endings;
        this.keepsTasks = keepsTasks;
    }

    /** Returns the reader of a history in which each task that ran has a record of its own. */
    JobRows keepingTasks() {
        return new JobRows(endings, true);
    }

    /**
     * Returns a row for each job and each task. An array's own row is dropped where its tasks are listed.
     *
     * @param spelling gives the spelling in which a job was asked for
     * @throws SchedulerUnavailableException if the answer is no listing of jobs
     */
    List<Observation> read(CommandResult result, UnaryOperator<String> spelling) {
        List<Observation> rows = new ArrayList<>();
        Set<String> arrays = new HashSet<>();
        Attributes.read(
                result.stdout(),
                HEADING,
                job -> Ids.parse(job.name()).ifPresent(id -> {
                    Observation.Builder row = Observation.of(spelling.apply(id.job()), job.text("job_state"));
                    id.task().ifPresent(task -> {
                        row.tasks(Indices.of(task));
                        arrays.add(spelling.apply(id.job()));
                    });
                    rows.add(describe(job, row).build());
                }));
        if (rows.isEmpty() && !result.stdout().isBlank()) {
            throw result.failure(words -> new SchedulerUnavailableException("No job could be read: " + words));
        }
        rows.removeIf(row -> row.tasks().isEmpty() && arrays.contains(row.job()));
        return rows;
    }

    private Observation.Builder describe(Attributes job, Observation.Builder row) {
        String log = job.text("Output_Path");
        Matcher token = log.contains(":/dev/null") ? VARIABLE.matcher(job.text("Variable_List")) : LOG.matcher(log);
        boolean isOurs = token.find();
        if (isOurs) {
            row.token(token.group(1));
        }
        String owner = job.text("Job_Owner");
        row.listedAs(job.text("Job_Name"), owner.substring(0, (owner + "@").indexOf('@')), job.text("queue"))
                .reason(job.text("comment"))
                .usage(usage(job));
        return switch (job.text("job_state")) {
            case "Q", "H", "W", "T" -> waiting(job, row);
            case "R", "E", "B" -> row.state(JobState.RUNNING);
            case "S", "U" -> row.state(JobState.SUSPENDED);
            case "F", "X", "C" ->
                job.has("exec_host")
                        ? ended(job, row.state(JobState.ENDED))
                        : neverRan(job, row.state(JobState.ENDED), isOurs);
            default -> row;
        };
    }

    /** The holds decide, not the state: a held array's tasks are {@code Q}, and a job that awaits its parent is {@code H}. */
    private static Observation.Builder waiting(Attributes job, Observation.Builder row) {
        String holds = job.text("Hold_Types");
        job.time("estimated.start_time").ifPresent(row::expectedStart);
        if (job.text("comment").startsWith("Can Never Run")) {
            row.stuck();
        }
        if (holds.contains("a")) {
            row.reason(BEING_CREATED);
        }
        // A dependency shows as a system hold. A restart of Torque may also put one on a job that goes on running.
        boolean bySystem =
                holds.contains("s") && !DEPENDENCY.matcher(job.text("depend")).find();
        if (CharMatcher.anyOf("op").matchesAnyOf(holds) || (bySystem && !job.has("start_time"))) {
            String comment = job.text("comment");
            return row.state(JobState.HELD)
                    .stuck()
                    .reason("It has a hold that only an administrator can release"
                            + (comment.isEmpty() ? "" : ": " + comment));
        }
        if (holds.contains("u") || bySystem) {
            return row.state(JobState.HELD);
        }
        if (holds.contains("s")) {
            row.reason("Dependency: " + job.text("depend"));
        } else if (holds.equals("l")) {
            row.reason(THROTTLED);
        } else if (job.text("job_state").equals("W") && job.has("Execution_Time")) {
            job.time("Execution_Time").ifPresent(row.reason("Its start time has not come")::expectedStart);
        }
        return row.state(JobState.PENDING);
    }

    private Observation.Builder ended(Attributes job, Observation.Builder row) {
        if (job.text("comment").contains(" terminated by Scheduler@")) {
            return row.ended(Outcome.PREEMPTED);
        }
        Optional<Integer> exit = job.number("Exit_status").or(() -> job.number("exit_status"));
        if (exit.isEmpty()) {
            return job.text("substate").equals(SUBSTATE_DELETED) ? row.ended(Outcome.CANCELLED) : row;
        }
        int status = exit.get();
        if (status < 0) {
            return row.ended(endings.getOrDefault(status, Outcome.FAILED))
                    .reason((job.text("comment") + " (exit status " + status + ")").strip());
        }
        if (status > SIGNAL_BASE) {
            row.signal(status - SIGNAL_BASE);
            // Moab and older releases end a job at its limit just as qdel does.
            Optional<Duration> limit = job.duration("Resource_List.walltime");
            if (limit.isPresent()
                    && job.duration("resources_used.walltime")
                            .filter(used -> used.compareTo(limit.get()) >= 0)
                            .isPresent()) {
                return row.ended(Outcome.TIMED_OUT);
            }
        } else {
            row.exitCode(status);
        }
        if (status == TERMINATED || job.text("substate").equals(SUBSTATE_DELETED)) {
            return row.ended(Outcome.CANCELLED);
        }
        return row.ended(status == 0 ? Outcome.SUCCEEDED : Outcome.FAILED);
    }

    /**
     * PBS Pro shows a task of which it keeps no record with its array's attributes. Once the array has begun, such a task may
     * also have run and been forgotten. A history forgets it only after days, by when a job of jqsub's is judged by its record.
     */
    private Observation.Builder neverRan(Attributes job, Observation.Builder row, boolean isOurs) {
        String comment = job.text("comment");
        String substate = job.text("substate");
        if (comment.startsWith("Subjob") || job.isTrue("array")) {
            row.reason("");
            if (job.has("stime")) {
                boolean deleted = substate.equals(SUBSTATE_DELETED) || (isOurs && !job.isTrue("array"));
                return keepsTasks && deleted ? row.ended(Outcome.CANCELLED) : row;
            }
        }
        boolean removed = substate.equals(SUBSTATE_FINISHED);
        if (comment.contains("result of dependency")
                || (removed && job.text("depend").contains("after"))) {
            return row.ended(Outcome.DEPENDENCY_FAILED);
        }
        return removed && comment.isEmpty() && !job.isTrue("array")
                ? row.ended(Outcome.FAILED)
                        .reason("The server removed it from the queue " + job.text("queue")
                                + ", as it does with a job that no destination of a routing queue takes")
                : row.ended(Outcome.CANCELLED);
    }

    private static Usage usage(Attributes job) {
        boolean ran = job.has("exec_host");
        List<String> hosts = Splitter.on('+')
                .omitEmptyStrings()
                .splitToStream(job.text("exec_host"))
                .map(slot -> slot.substring(0, (slot + "/").indexOf('/')))
                .distinct()
                .toList();
        return new Usage(
                job.time("ctime"),
                ran ? job.time("stime").or(() -> job.time("start_time")) : Optional.empty(),
                ran ? job.time("obittime").or(() -> job.time("comp_time")) : Optional.empty(),
                hosts,
                job.duration("resources_used.cput"),
                Attributes.size(job.text("resources_used.mem")));
    }
}
