package io.github.jqsub.view;

import com.google.common.base.Ascii;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStuckException;
import java.io.Console;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;

/** How far a group has come, with an array counted as its tasks. Immutable. Taking it costs no scheduler command. */
public final class Progress {
    private static final Duration REDRAW = Duration.ofMillis(500);
    private static final Duration LOG = Duration.ofSeconds(10);

    private final Multiset<JobState> states = EnumMultiset.create(JobState.class);
    private final List<JobResult> results;
    private final boolean stuck;

    private Progress(List<Seen> jobs) {
        jobs.forEach(job -> states.add(job.state()));
        results = jobs.stream().flatMap(job -> job.result().stream()).toList();
        stuck = jobs.stream()
                .anyMatch(job -> job.result().isEmpty() && job.job().status().stuck());
    }

    /** Returns the group's progress now. */
    public static Progress of(JobGroup group) {
        return new Progress(Seen.in(group));
    }

    /**
     * Waits as {@link JobGroup#await()} does, and shows progress meanwhile. On a terminal that is one line, redrawn in
     * place. Elsewhere it is plain lines on standard error, as {@link #await(JobGroup, Duration, Consumer)} gives them
     * every ten seconds.
     *
     * @throws JobStuckException if the scheduler says that a job can never start
     */
    @SuppressWarnings("SystemConsoleNull") // Only Java 22 to 24 give a console without a terminal.
    public static List<JobResult> await(JobGroup group) {
        Console terminal = System.console();
        if (terminal == null || System.getenv().getOrDefault("TERM", "dumb").equals("dumb")) {
            return await(group, LOG, System.err::println);
        }
        return redrawing(group, text -> terminal.format("%s", text).flush());
    }

    /**
     * Waits as {@link JobGroup#await()} does, and reports on the caller's thread: at the start, at the end, and after
     * each interval in which a count changed.
     *
     * @throws JobStuckException if the scheduler says that a job can never start
     */
    public static List<JobResult> await(JobGroup group, Duration interval, Consumer<? super Progress> report) {
        if (interval.isNegative() || interval.isZero()) {
            throw new IllegalArgumentException("interval must be positive, got " + interval);
        }
        Optional<List<JobResult>> results = Optional.empty();
        Progress shown = null;
        while (true) {
            Progress now = of(group);
            if (shown == null || !now.states.equals(shown.states)) {
                report.accept(now);
                shown = now;
            }
            if (results.isPresent()) {
                return results.get();
            }
            // Only the wait without a limit reports a job that can never start.
            results = now.stuck ? Optional.of(group.await()) : group.await(interval);
        }
    }

    static List<JobResult> redrawing(JobGroup group, Consumer<String> terminal) {
        try {
            // Wrapping is off while the line is written, since a wrapped line could not be redrawn.
            return await(group, REDRAW, now -> terminal.accept("\r\033[K\033[?7l" + now + "\033[?7h"));
        } finally {
            terminal.accept("\n");
        }
    }

    /** Returns how many jobs there are. */
    public int total() {
        return states.size();
    }

    /** Returns how many jobs are in this state. */
    public int count(JobState state) {
        return states.count(state);
    }

    /** Returns how many jobs have ended in anything but success. */
    public int unsuccessful() {
        return (int) results.stream().filter(result -> !result.succeeded()).count();
    }

    /**
     * Returns a guess at the time until the pending and running jobs have ended, if they go at the pace of those that
     * have. Empty until a job has run, and when none is pending or running.
     */
    public Optional<Duration> timeLeft() {
        List<JobResult> ran =
                results.stream().filter(result -> result.wallTime().isPresent()).toList();
        // A running job counts as half done.
        double half = count(JobState.RUNNING) / 2.0;
        double toDo = count(JobState.PENDING) + half;
        if (ran.isEmpty() || toDo == 0) {
            return Optional.empty();
        }
        Instant first = ran.stream()
                .flatMap(result -> result.startTime().stream())
                .min(Comparator.naturalOrder())
                .orElseThrow();
        Instant last = ran.stream()
                .flatMap(result -> result.endTime().stream())
                .max(Comparator.naturalOrder())
                .orElseThrow();
        double seconds = Duration.between(first, last).toMillis() / 1000.0 * toDo / (ran.size() + half);
        return Optional.of(Duration.ofSeconds(Math.max(1, Math.round(seconds))));
    }

    /** Returns one line, such as {@code 12/40 ended (1 unsuccessful), 4 running, 24 pending, about 3 min left}. */
    @Override
    public String toString() {
        int unsuccessful = unsuccessful();
        StringJoiner line = new StringJoiner(", ");
        line.add(Words.number(count(JobState.ENDED)) + "/" + Words.number(total()) + " ended"
                + (unsuccessful == 0 ? "" : " (" + Words.number(unsuccessful) + " unsuccessful)"));
        for (JobState state : List.of(JobState.RUNNING, JobState.SUSPENDED, JobState.PENDING, JobState.HELD)) {
            if (count(state) > 0) {
                line.add(Words.number(count(state)) + " " + Ascii.toLowerCase(state.name()));
            }
        }
        timeLeft()
                .map(left -> left.toMinutes() < 2
                        ? left
                        : Duration.ofMinutes(left.plusSeconds(30).toMinutes()))
                .ifPresent(left -> line.add("about " + Words.of(left) + " left"));
        return line.toString();
    }
}
