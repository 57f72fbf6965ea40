package io.github.jqsub.engine;

import io.github.jqsub.spi.NativeId;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One submission as the scheduler has it: a plain job, or an array of tasks from 1. The ledger's lock guards it. */
final class Allocation {
    final String token;
    /** When it was submitted. Only roughly so if its size is unknown. */
    final Instant time;
    /** How many tasks it was submitted with; 0 if that is unknown. */
    final int size;
    /** The jobs that it holds and that have not ended, by task; 0 stands for a plain job. */
    final Map<Integer, Run> live = new HashMap<>();

    /** The jobs that it was submitted with, in order, if it was in doubt or read from the journal. */
    List<Run> members = List.of();

    /** The native id, once it is known. */
    String job = "";

    String warning = "";

    /** The name under which the scheduler lists it; empty if that is unknown. */
    String name = "";

    /** The time of submission that the scheduler first showed for it. */
    @Nullable
    Instant listedAt;

    /** When the scheduler last showed whose its id is. */
    Instant checked = Instant.EPOCH;

    /** Whether the id then was another job's. */
    boolean isReused;
    /** Orders allocations so that children come after their parents. */
    long sequence;

    /** How many of its tasks this engine follows or knows to have ended. */
    int adopted;

    Allocation(String token, Instant time, int size) {
        this.token = token;
        this.time = time;
        this.size = size;
    }

    /** Returns the task of the job at a position in the submission. */
    int taskAt(int position) {
        return size == 1 ? 0 : position + 1;
    }

    NativeId idOf(int task) {
        return task == 0 ? NativeId.of(job) : NativeId.of(job, size > 0 ? task : task - 1);
    }

    /** Returns whether {@link #live} has every task that the scheduler may still have. */
    boolean isFollowedWhole() {
        return size > 0 && adopted >= size;
    }

    /** Returns one for a job of unknown size that is known by its id, with the key in {@link #live} from {@link #keyOf}. */
    static Allocation known(NativeId id, String token, Instant time) {
        Allocation allocation = new Allocation(token, time, 0);
        allocation.job = id.job();
        return allocation;
    }

    /** Other people's arrays may have a task 0, so their tasks are kept one higher. */
    static int keyOf(NativeId id) {
        return id.task().orElse(-1) + 1;
    }
}
