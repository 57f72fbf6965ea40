package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Jobs that wait to be submitted, and that one native array can hold. The lock of the table guards it. */
final class Pack {
    final Ticket ticket;
    final Limit limit;

    /** The job that it began with, which stands for all in what they share. */
    final TrackedJob sample;

    /** The most jobs to try at once, since the files of more could not be written. */
    int most = Integer.MAX_VALUE;

    /** Whether some of its jobs are out in a submit command, and may come back. */
    boolean isBeingSent;

    private final int attempt;
    private final Deque<TrackedJob> jobs;

    Pack(Ticket ticket, List<TrackedJob> jobs) {
        this.ticket = ticket;
        this.jobs = new ArrayDeque<>(jobs);
        sample = jobs.get(0);
        attempt = sample.attempt();
        limit = Limit.of(requireNonNull(sample.placed()), sample.isReturning());
    }

    /** Returns whether a job still needs this pack to submit it. */
    boolean isOpen(TrackedJob job) {
        return job.phase() == Phase.QUEUED && !job.isCancelled() && job.attempt() == attempt && job.placed() != null;
    }

    /** Returns the first job that is still to be submitted, and tells the ticket of those before it. */
    Optional<TrackedJob> first() {
        List<TrackedJob> gone = new ArrayList<>(0);
        while (!jobs.isEmpty() && !isOpen(jobs.element())) {
            gone.add(jobs.remove());
        }
        if (!gone.isEmpty()) {
            ticket.progress.accept(ticket, gone);
        }
        return Optional.ofNullable(jobs.peek());
    }

    int size() {
        return jobs.size();
    }

    /** Returns at most this many of the first jobs. */
    List<TrackedJob> head(int count) {
        return ImmutableList.copyOf(count < jobs.size() ? Iterables.limit(jobs, count) : jobs);
    }

    /** Removes and returns at most {@code count} jobs that can go in one submission with the first, out of the next {@code window}. */
    List<TrackedJob> take(int count, int window) {
        TrackedJob first = jobs.element();
        List<TrackedJob> taken = new ArrayList<>();
        List<TrackedJob> others = new ArrayList<>(0);
        while (!jobs.isEmpty() && taken.size() < count && taken.size() + others.size() < window) {
            TrackedJob job = jobs.remove();
            (isOpen(job)
                                    && job.isHeldByUser() == first.isHeldByUser()
                                    && job.copies().equals(first.copies())
                            ? taken
                            : others)
                    .add(job);
        }
        putBack(others);
        taken.sort(Comparator.comparingInt(TrackedJob::index));
        return taken;
    }

    void putBack(List<TrackedJob> taken) {
        Lists.reverse(taken).forEach(jobs::addFirst);
    }

    /** Removes and returns the jobs that pass a test. */
    List<TrackedJob> remove(Predicate<TrackedJob> test) {
        List<TrackedJob> removed = jobs.stream().filter(test).toList();
        jobs.removeIf(test);
        return removed;
    }
}
