package io.github.jqsub.engine.state;

import com.google.common.collect.Sets;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.spi.Observation;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What is known of an attempt that has not been judged. Immutable. */
public final class Evidence {
    /** That of an attempt of which nothing is known. */
    public static final Evidence NONE = new Evidence();

    // These are written only before a copy is returned.
    private ExitRecord record = ExitRecord.NONE;
    private boolean isRecordSpoilt;
    private @Nullable Observation seen;
    private @Nullable Instant goneSince;
    private History history = History.ANSWERS;
    private boolean leftOut;
    private boolean unsealable;
    private @Nullable Instant announced;
    private Set<String> signalled = Set.of();

    /** What came of the last question to the scheduler's history. */
    public enum History {
        ANSWERS,
        FAILS,
        NOT_KEPT
    }

    private Evidence() {}

    private Evidence changed(Consumer<Evidence> change) {
        Evidence copy = new Evidence();
        copy.record = record;
        copy.isRecordSpoilt = isRecordSpoilt;
        copy.seen = seen;
        copy.goneSince = goneSince;
        copy.history = history;
        copy.leftOut = leftOut;
        copy.unsealable = unsealable;
        copy.announced = announced;
        copy.signalled = signalled;
        change.accept(copy);
        return copy;
    }

    public ExitRecord record() {
        return record;
    }

    public Evidence withRecord(ExitRecord read) {
        return changed(copy -> copy.record = read);
    }

    /** Returns whether the record was last found torn, or missing after it had been seen. */
    boolean isRecordSpoilt() {
        return isRecordSpoilt;
    }

    public Evidence withRecordSpoilt(boolean spoilt) {
        return spoilt == isRecordSpoilt ? this : changed(copy -> copy.isRecordSpoilt = spoilt);
    }

    /** Returns the scheduler's latest word, from its queue or its history. */
    public @Nullable Observation seen() {
        return seen;
    }

    /** Returns the outcome in that word. */
    public Optional<Outcome> outcome() {
        return seen == null ? Optional.empty() : seen.outcome();
    }

    /** Returns when the scheduler was first found to be done with the job. */
    public @Nullable Instant goneSince() {
        return goneSince;
    }

    public boolean isGone() {
        return goneSince != null;
    }

    /** Returns a copy in which the scheduler still has the job. Without a row, nothing that it said before counts. */
    public Evidence inQueue(@Nullable Observation row) {
        return changed(copy -> {
            copy.seen = row;
            copy.goneSince = null;
        });
    }

    /** Returns a copy in which the scheduler has been done with the job since this time, or longer. */
    public Evidence goneBy(Instant time) {
        return goneSince != null && !time.isBefore(goneSince) ? this : changed(copy -> copy.goneSince = time);
    }

    public Evidence endedAs(Observation row) {
        return changed(copy -> copy.seen = row);
    }

    /** Returns whether the attempt has started and left the queue, and a history that is kept has yet to say how. */
    public boolean awaitsHistory() {
        return isGone() && record.start() != null && outcome().isEmpty() && history != History.NOT_KEPT;
    }

    History history() {
        return history;
    }

    public Evidence withHistory(History answer) {
        return answer == history ? this : changed(copy -> copy.history = answer);
    }

    /** Returns whether the scheduler has listed other tasks of the job's array without this one. */
    boolean isLeftOut() {
        return leftOut;
    }

    public Evidence leftOutIf(boolean isMissing) {
        return isMissing ? changed(copy -> copy.leftOut = true) : this;
    }

    /** Returns whether this driver tried to take the claim of a job that seemed never to have started, and could not. */
    public boolean isUnsealable() {
        return unsealable;
    }

    public Evidence withUnsealable(boolean failed) {
        return changed(copy -> copy.unsealable = failed);
    }

    /** Returns when an end was announced that the files may not fully show yet. */
    public @Nullable Instant announced() {
        return announced;
    }

    public Evidence announcedAt(Instant time) {
        return changed(copy -> copy.announced = time);
    }

    /** Returns the names of the signals that the caller sent. */
    Set<String> signalled() {
        return signalled;
    }

    public Evidence signalledWith(String name) {
        return changed(copy -> copy.signalled = Set.copyOf(Sets.union(signalled, Set.of(name))));
    }
}
