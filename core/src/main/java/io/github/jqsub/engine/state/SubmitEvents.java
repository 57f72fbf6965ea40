package io.github.jqsub.engine.state;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.JournalEntry;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Timeline;
import java.util.List;
import java.util.Optional;

/** The events of a submit command, from its preparation to its answer. Callers hold the lock of the table. */
public final class SubmitEvents {
    private final JobTable table;
    private final Timeline timeline;
    private final Effects effects;

    public SubmitEvents(JobTable table, Timeline timeline, Effects effects) {
        this.table = table;
        this.timeline = timeline;
        this.effects = effects;
    }

    /** Notes that a submit command is being prepared for queued jobs. */
    public void submitting(NativeJob offered, boolean gated) {
        for (TrackedJob job : offered.members()) {
            job.copyOffered(offered, gated);
            job.submitting();
        }
        table.countBeingSubmitted(offered.size());
    }

    /** Notes in the journal that the command is about to run. The caller writes the journal before it runs it. */
    public void aboutToSubmit(NativeJob offered, int attempt, boolean gated) {
        table.note(
                offered.members().get(0).batch(),
                new JournalEntry.Submitting(
                        offered.token(),
                        attempt,
                        JobTable.indices(offered.members()),
                        gated,
                        offered.name(),
                        offered.ownIndices()));
    }

    /** Notes that the command has ended with the scheduler's yes, and that the jobs went in held or not. */
    public void accepted(NativeJob holder, Accepted answer, boolean held) {
        table.countBeingSubmitted(-holder.size());
        holder.listed(timeline.now(), false, Optional.empty());
        arrived(holder, answer, Optional.of(held));
    }

    /**
     * Ends an attempt that has submitted the next from its node, and takes that submission as if it were this driver's.
     *
     * @param id the scheduler's id for it; if the command's answer had none, it is looked for by its token
     */
    public void handedOver(TrackedJob job, Verdict.End end, String details, ExitRecord.Next next, Optional<String> id) {
        JobResult result = table.result(job, end, details);
        NativeJob holder = new NativeJob(next.token(), result.endTime().orElseThrow(), "", List.of(job), next.index());
        table.beginNextAttempt(job, result);
        job.copyOffered(holder, false);
        aboutToSubmit(holder, job.attempt(), false);
        if (id.isPresent()) {
            table.showWaiting(job);
            arrived(holder, new Accepted(id.get(), ""), Optional.empty());
        } else if (table.isFollowed(job)) {
            table.submitAgain(job);
        }
    }

    /** Notes that the scheduler has a submission whose command got no answer. */
    public void found(NativeJob holder, String id) {
        holder.listed(timeline.now(), false, Optional.empty());
        arrived(holder, new Accepted(id, ""), Optional.empty());
    }

    private void arrived(NativeJob holder, Accepted answer, Optional<Boolean> held) {
        holder.answered(answer.job(), answer.warning());
        table.note(
                holder.members().get(0).batch(),
                new JournalEntry.Accepted(holder.token(), answer.job(), answer.warning()));
        for (int position = 0; position < holder.size(); position++) {
            TrackedJob job = holder.members().get(position);
            if (table.isFollowed(job)
                    && job.phase() != Phase.ACCEPTED
                    && job.copies().contains(holder)) {
                holder.accountFor(1);
                table.assign(job, holder, holder.taskAt(position));
                catchUp(job, held);
            } else if (held.isPresent()) {
                holder.accountFor(1);
                arrivedLate(job, holder, holder.taskAt(position));
            } else if (job.phase() == Phase.STORED && job.copies().contains(holder)) {
                job.accepted(holder, holder.taskAt(position)); // Nobody follows it yet.
            } else if (job.hasEnded() && !job.hasStarted()) {
                effects.tell(Action.CANCEL, job, holder, holder.taskAt(position));
            }
        }
        effects.watch();
    }

    /** Passes on to the scheduler what has happened to a job while its submit command ran. */
    private void catchUp(TrackedJob job, Optional<Boolean> held) {
        if (job.isCancelled()) {
            table.tell(Action.CANCEL, job);
        } else if (!held.equals(Optional.of(job.mustBeHeld())) && (held.isPresent() || job.isGated())) {
            table.tell(job.mustBeHeld() ? Action.HOLD : Action.RELEASE, job);
        }
        if (job.evidence().record().exit() != null) {
            effects.askUntilEnded(job);
        } else if (held.isEmpty()) {
            effects.askOnce(job); // What a back end pushed before the id was known is lost.
        }
    }

    /** The job has ended or started over while its submit command ran, or another copy has claimed it. */
    private void arrivedLate(TrackedJob job, NativeJob holder, int task) {
        NativeJob known = job.nativeJob();
        if (job.hasEnded() && !job.hasStarted()) {
            effects.tell(Action.CANCEL, job, holder, task);
        } else if (job.hasEnded() && (known == null || known.token().equals(holder.token()))) {
            job.ranIn(holder, task);
        }
    }

    /** Notes that the command has ended without the scheduler's yes. Unless it is {@code certain}, the jobs may have arrived. */
    public void notAccepted(NativeJob offered, boolean certain) {
        table.countBeingSubmitted(-offered.size());
        if (certain) {
            table.note(offered.members().get(0).batch(), new JournalEntry.Refused(offered.token()));
        }
        for (TrackedJob job : offered.members()) {
            if (certain) {
                job.copyRefused(offered);
            }
            if (job.isWithdrawing() && job.nativeJob() == null) {
                table.withdrawn(job);
            }
            if (job.phase() == Phase.SUBMITTING) {
                job.notAccepted();
                if (job.isCancelled()) {
                    table.finishCancel(job);
                }
            } else if (job.hasEnded() && !certain) {
                effects.removeCopies(job);
            }
        }
    }
}
