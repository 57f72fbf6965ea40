package io.github.jqsub.engine.state;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.JournalEntry;
import io.github.jqsub.engine.spool.JournalEntry.Sequel;
import io.github.jqsub.engine.spool.JournalEntry.Wish;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Puts the jobs of a batch through the transitions that its journals tell of. Several drivers may have written them at
 * once, so an entry that no longer fits a job is passed over. Callers hold the lock of the job table.
 */
public final class Replay {
    private final Batch batch;
    private final Map<String, NativeJob> submissions = new HashMap<>();

    private Replay(Batch batch) {
        this.batch = batch;
    }

    /** Ends the tasks of a new or newly read batch that have succeeded in an earlier one. */
    public static void kept(Batch batch) {
        batch.lineage().kept().forEach((index, kept) -> {
            TrackedJob task = batch.task(index);
            JournalEntry.Ended end = kept.end();
            task.ended(
                    new JobResult(
                            task.id(),
                            task.spec().name(),
                            end.attempt(),
                            end.outcome(),
                            end.exitCode(),
                            end.signal(),
                            end.explanation(),
                            end.usage()),
                    false);
        });
    }

    /** Brings a batch that has just been read to the state that all drivers' journals show. */
    public static void all(Batch batch, List<Journal.Line> lines) {
        Replay replay = new Replay(batch);
        // A driver may cancel a job that another has just seen vanish, and then reports it as cancelled. So cancels go
        // first.
        lines.stream().filter(Replay::isCancel).forEach(replay::unlessDamaged);
        lines.stream().filter(line -> !isDrop(line) && !isCancel(line)).forEach(replay::unlessDamaged);
        // Another driver may have submitted a job before the line that gave it up could be written, so those lines go
        // last.
        lines.stream().filter(Replay::isDrop).forEach(replay::unlessDamaged);
    }

    private static boolean isCancel(Journal.Line line) {
        return line.entry() instanceof JournalEntry.Wished wished
                && (wished.wish() == Wish.CANCEL || wished.wish() == Wish.KEEP);
    }

    private static boolean isDrop(Journal.Line line) {
        return line.entry() instanceof JournalEntry.Ended end && end.sequel() == Sequel.DROPPED;
    }

    /** Applies only the cancels among these lines, and returns the jobs that they newly cancel. */
    static List<TrackedJob> cancels(Batch batch, List<Journal.Line> lines) {
        Replay replay = new Replay(batch);
        List<TrackedJob> cancelled = new ArrayList<>();
        for (Journal.Line line : lines) {
            if (line.entry() instanceof JournalEntry.Wished wished && isCancel(line)) {
                replay.unlessDamaged(() -> replay.jobs(wished.jobs()).stream()
                        .filter(job -> !job.isCancelled())
                        .forEach(cancelled::add));
                replay.unlessDamaged(line);
            }
        }
        cancelled.removeIf(job -> !job.isCancelled() || job.hasEnded());
        return cancelled;
    }

    private void unlessDamaged(Journal.Line line) {
        unlessDamaged(() -> apply(line));
    }

    private void unlessDamaged(Runnable step) {
        try {
            step.run();
        } catch (IllegalArgumentException | IndexOutOfBoundsException | ClassCastException e) {
            Journal.warnOfDamage(batch.header().directory(), e);
        }
    }

    private void apply(Journal.Line line) {
        batch.stamp(line.millis() + 1);
        JournalEntry entry = line.entry();
        if (entry instanceof JournalEntry.Submitting submitting) {
            submitting(submitting, Instant.ofEpochMilli(line.millis()));
        } else if (entry instanceof JournalEntry.Accepted accepted) {
            submission(accepted.token()).ifPresent(holder -> accepted(holder, accepted));
        } else if (entry instanceof JournalEntry.Refused refused) {
            submission(refused.token()).ifPresent(copy -> copy.members().forEach(job -> job.copyRefused(copy)));
        } else if (entry instanceof JournalEntry.Wished wished) {
            jobs(wished.jobs()).forEach(job -> job.wished(wished.wish()));
        } else if (entry instanceof JournalEntry.Ended ended) {
            ended(batch.task(ended.job()), ended);
        }
    }

    private Optional<NativeJob> submission(String token) {
        return Optional.ofNullable(submissions.get(token));
    }

    private List<TrackedJob> jobs(Indices indices) {
        return indices.stream().mapToObj(batch::task).toList();
    }

    private void submitting(JournalEntry.Submitting entry, Instant time) {
        NativeJob copy = new NativeJob(entry.token(), time, entry.name(), jobs(entry.jobs()), entry.ownIndices());
        if (submissions.putIfAbsent(entry.token(), copy) == null) {
            for (TrackedJob job : copy.members()) {
                if (job.attempt() == entry.attempt() && !job.hasEnded()) {
                    job.copyOffered(copy, entry.gated());
                }
            }
        }
    }

    private static void accepted(NativeJob holder, JournalEntry.Accepted entry) {
        holder.answered(entry.nativeId(), entry.warning());
        for (int position = 0; position < holder.size(); position++) {
            TrackedJob job = holder.members().get(position);
            if (job.copies().contains(holder) && job.hasEnded()) {
                job.ranIn(holder, holder.taskAt(position));
            } else if (job.copies().contains(holder)) {
                job.accepted(holder, holder.taskAt(position));
            }
        }
    }

    private static void ended(TrackedJob job, JournalEntry.Ended entry) {
        NativeJob holder = job.nativeJob();
        boolean isUntouched = holder == null && job.copies().isEmpty();
        if (job.hasEnded() || (entry.sequel() == Sequel.DROPPED && !isUntouched)) {
            return;
        }
        if (entry.attempt() == job.attempt() - 1 && entry.sequel() == Sequel.FINAL && isUntouched) {
            job.retryTakenBack();
        }
        if (entry.attempt() != job.attempt()) {
            return;
        }
        if (holder != null) {
            holder.accountFor(1);
        }
        Verdict.End end = new Verdict.End(entry.outcome(), entry.exitCode(), entry.signal(), entry.explanation());
        // A driver that did not know of another's cancel only saw the job vanish.
        JobResult result = Results.of(
                job,
                job.isCancelled() && end.outcome() == Outcome.LOST ? end.as(Outcome.CANCELLED) : end,
                entry.usage());
        if (entry.sequel() == Sequel.RETRY) {
            job.retried(result);
        } else {
            job.ended(result, entry.sequel() == Sequel.DROPPED);
        }
    }
}
