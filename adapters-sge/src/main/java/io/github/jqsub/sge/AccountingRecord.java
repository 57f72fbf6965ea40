package io.github.jqsub.sge;

import com.google.common.base.CharMatcher;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Works out from one of qacct's records how a run ended. */
record AccountingRecord(Fields fields) {
    private static final Duration LATE_START = Duration.ofSeconds(15);
    private static final Duration ROUNDING = Duration.ofSeconds(1);
    private static final List<String> LIMITS = List.of("h_rt", "s_rt", "h_cpu", "s_cpu", "h_vmem", "s_vmem");
    private static final List<String> HARD_LIMITS = List.of("h_rt", "h_cpu", "h_vmem");

    /** Open Cluster Scheduler says that a job was deleted by the daemon that enforced its limit. */
    private static final Pattern DAEMON = Pattern.compile("(?:execd|qmaster)@");

    private static final Set<Integer> RUNS_AGAIN = Set.of(24, 25);
    private static final Set<Integer> HOST_LOST_THE_JOB = Set.of(21, 22);
    private static final int EXITED_WITH_100 = 30;
    private static final int DIED_OF_A_SIGNAL = 100;
    private static final int SIGNALLED = 128;
    private static final int SIGKILL = 9;
    private static final Set<Integer> SOFT_LIMIT_SIGNALS = Set.of(10, 24);

    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .appendPattern("[EEE MMM ppd HH:mm:ss uuuu][MM/dd/uuuu HH:mm:ss][uuuu-MM-dd HH:mm:ss]")
            .optionalStart()
            .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
            .toFormatter(Locale.US)
            .withZone(ZoneOffset.UTC);

    /** A run that is rescheduled has a record too, as has each further process of a parallel job. */
    boolean isAnEnding() {
        return !RUNS_AGAIN.contains(Values.count(fields.get("failed")))
                && !isSet("pe_taskid")
                && !fields.get("failed").isEmpty()
                && !fields.get("exit_status").isEmpty();
    }

    String job() {
        return fields.get("jobnumber");
    }

    /** Job numbers are reused. */
    boolean wasSubmittedBefore(Instant time) {
        return time("qsub_time").filter(time::isAfter).isPresent();
    }

    /** Returns whether it was killed, and {@code qacct} does not print the limits that would tell why. */
    boolean lacksLimits() {
        return fields.get("category").isEmpty() && Values.count(fields.get("exit_status")) > SIGNALLED;
    }

    /**
     * Returns how it ended.
     *
     * @param category the job's requests, as {@link AccountingFile} has them; used if the record has none
     * @param queues gives a queue's configuration by name; asked only for a kill that the job's own limits do not explain
     */
    Observation observe(String category, Function<String, Fields> queues) {
        int failed = Values.count(fields.get("failed"));
        int status = Values.count(fields.get("exit_status"));
        String words = CharMatcher.whitespace().collapseFrom(fields.get("failed"), ' ');
        Observation.Builder observation = Observation.of(job(), "failed " + words)
                .token(Header.tokenIn(fields.get("jobname")))
                .listedAs(fields.get("jobname"), fields.get("owner"), fields.get("qname"))
                .usage(usage());
        int task = Values.count(fields.get("taskid"));
        if (task > 0) {
            observation.tasks(Indices.of(task));
        }
        boolean byDaemon = DAEMON.matcher(fields.get("deleted_by")).lookingAt();
        boolean enforced = words.contains("enforced") || byDaemon;
        boolean signalled = (enforced || failed == DIED_OF_A_SIGNAL) && status > SIGNALLED;
        if (signalled) {
            observation.signal(status - SIGNALLED);
        } else if (failed == 0 || failed == EXITED_WITH_100) {
            observation.exitCode(status);
        }
        if (isSet("deleted_by") && !byDaemon) {
            return observation
                    .ended(Outcome.CANCELLED)
                    .reason("deleted by " + fields.get("deleted_by"))
                    .build();
        }
        // Versions that print the category mark their limits' kills as enforced. In the others, any kill may be one.
        boolean marksKills = !fields.get("category").isEmpty();
        String requests = marksKills ? fields.get("category") : category;
        Fields requested = new Fields(Values.assignments(requests));
        boolean killed = status == SIGNALLED + SIGKILL;
        // A soft limit only sends a signal that a program may outlive, so it does not explain a later SIGKILL.
        List<String> limits = killed ? HARD_LIMITS : LIMITS;
        Optional<String> limit =
                namedIn(words).or(() -> reached(requested, enforced || status > SIGNALLED ? limits : List.of("s_rt")));
        if (limit.isEmpty()
                && (enforced
                        || (signalled && (killed ? !marksKills : SOFT_LIMIT_SIGNALS.contains(status - SIGNALLED))))) {
            limit = reached(queues.apply(fields.get("qname")), limits)
                    .or(() -> nearWallLimit(requested, enforced ? LATE_START : ROUNDING));
        }
        if (limit.isPresent()) {
            boolean time = limit.get().endsWith("_rt") || limit.get().endsWith("_cpu");
            observation.ended(time ? Outcome.TIMED_OUT : Outcome.OUT_OF_MEMORY).reason(limit.get());
        } else if (failed == 0) {
            observation.ended(status == 0 ? Outcome.SUCCEEDED : Outcome.FAILED);
        } else if (byDaemon) {
            observation.ended(Outcome.FAILED).reason("killed by " + fields.get("deleted_by") + " at a limit");
        } else if (failed == DIED_OF_A_SIGNAL
                && killed
                && !requests.isEmpty()
                && fields.get("deleted_by").isEmpty()) {
            // Versions that always print deleted_by would have named whoever ran qdel.
            observation.ended(Outcome.CANCELLED).reason("it was killed within its limits, as by qdel");
        } else {
            observation
                    .ended(HOST_LOST_THE_JOB.contains(failed) ? Outcome.NODE_FAILED : Outcome.FAILED)
                    .reason("failed " + words);
        }
        return observation.build();
    }

    /** Univa's words name the one limit, as in "execd enforced h_rt limit" or "cgroups enforced memory limit". */
    private static Optional<String> namedIn(String words) {
        List<String> named = Stream.of("h_rt", "h_cpu", "h_vmem", "h_rss", "m_mem_free", "memory limit")
                .filter(words::contains)
                .toList();
        return named.size() == 1 ? Optional.of(named.get(0)) : Optional.empty();
    }

    private Optional<String> reached(Fields limits, List<String> names) {
        return names.stream()
                .filter(name -> name.endsWith("_vmem")
                        ? isAtLeast(
                                Values.memory(fields.get("maxvmem")),
                                Values.memory(limits.get(name)).map(each -> each.times(slots())))
                        : reachedTime(limits, name))
                .findFirst();
    }

    /** The daemon's clock starts before the shepherd's, which on a busy node records less than the limit. */
    private Optional<String> nearWallLimit(Fields limits, Duration slack) {
        return isAtLeast(Values.time(fields.get("ru_wallclock")).map(slack::plus), Values.time(limits.get("h_rt")))
                ? Optional.of("h_rt")
                : Optional.empty();
    }

    private boolean reachedTime(Fields limits, String name) {
        boolean cpu = name.endsWith("_cpu");
        Optional<Duration> limit = Values.time(limits.get(name)).map(each -> each.multipliedBy(cpu ? slots() : 1));
        // Processor time is sampled, and may fall just short of the limit that the kernel enforced.
        Optional<Duration> used = cpu
                ? Values.time(fields.get("cpu"))
                        .map(time -> time.plus(time.dividedBy(100)).plusMillis(500))
                : Values.time(fields.get("ru_wallclock"));
        return isAtLeast(used, limit);
    }

    private static <T extends Comparable<T>> boolean isAtLeast(Optional<T> used, Optional<T> limit) {
        return used.isPresent() && limit.isPresent() && used.get().compareTo(limit.get()) >= 0;
    }

    private int slots() {
        return Math.max(1, Values.count(fields.get("slots")));
    }

    private boolean isSet(String name) {
        return !Set.of("", "NONE", "undefined").contains(fields.get(name));
    }

    private Usage usage() {
        return new Usage(
                time("qsub_time"),
                time("start_time"),
                time("end_time"),
                isSet("hostname") ? List.of(fields.get("hostname")) : List.of(),
                Values.time(fields.get("cpu")),
                Values.memory(fields.get("maxrss")).or(() -> Values.memory(fields.get("maxvmem"))));
    }

    /** A time that never came is {@code -/-}, or the epoch. */
    private Optional<Instant> time(String name) {
        try {
            return Optional.of(TIME.parse(fields.get(name), Instant::from)).filter(Instant.EPOCH::isBefore);
        } catch (DateTimeParseException none) {
            return Optional.empty();
        }
    }
}
