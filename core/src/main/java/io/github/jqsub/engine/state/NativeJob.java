package io.github.jqsub.engine.state;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.Indices;
import io.github.jqsub.spi.NativeId;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One submission as the scheduler has it: a plain job or an array. Its jobs are known by their task, which is 0 in a plain
 * job and otherwise counts from 1. The lock of the job table guards it.
 */
public final class NativeJob {
    private final String token;
    private final Instant time;
    private final List<TrackedJob> members;
    private final Optional<Indices> ownIndices;
    private final ImmutableList<NativeJob> alone = ImmutableList.of(this);
    private final Map<Integer, TrackedJob> live = new HashMap<>();
    private final String name;
    private String id = "";
    private String warning = "";
    private @Nullable Instant listedAt;
    private Instant checked = Instant.EPOCH;
    private boolean isReused;
    private long sequence;

    /** How many of its tasks this driver follows or knows to have ended. */
    private int accountedFor;

    /**
     * Makes one that is being submitted.
     *
     * @param name the name under which the scheduler will list it, or empty if that is unknown
     * @param members its jobs, in order
     * @param ownIndices the indices that the scheduler gives them, unless it counts from 1
     */
    public NativeJob(String token, Instant time, String name, List<TrackedJob> members, Optional<Indices> ownIndices) {
        this.token = token;
        this.time = time;
        this.name = name;
        this.members = members;
        this.ownIndices = ownIndices;
    }

    /** Returns one of unknown size that is known by its id. Its tasks come from {@link #taskInUnknown}. */
    static NativeJob known(NativeId id, String token, Instant time, String name) {
        NativeJob known = new NativeJob(token, time, name, List.of(), Optional.empty());
        known.id = id.job();
        return known;
    }

    /** Other people's arrays may have an index 0, so the tasks of an array of unknown size are one higher than their indices. */
    static int taskInUnknown(NativeId id) {
        return id.task().orElse(-1) + 1;
    }

    /** Returns the same submission under the id by which it was found, as one that holds no job. */
    public NativeJob foundAs(String foundId, Instant now) {
        NativeJob found = new NativeJob(token, time, name, members, ownIndices);
        found.id = foundId;
        found.checked = now;
        return found;
    }

    public String token() {
        return token;
    }

    /** Returns when it was submitted; only roughly so if its size is unknown. */
    public Instant time() {
        return time;
    }

    public String name() {
        return name;
    }

    /** Returns the jobs that it was submitted with, in order; none if that is unknown. */
    public List<TrackedJob> members() {
        return members;
    }

    public int size() {
        return members.size();
    }

    Optional<Indices> ownIndices() {
        return ownIndices;
    }

    /** Returns a list that all its jobs can share. */
    ImmutableList<NativeJob> alone() {
        return alone;
    }

    /** Returns the scheduler's id, or empty until that is known. */
    public String id() {
        return id;
    }

    public String warning() {
        return warning;
    }

    /** Returns the followed jobs that it holds, by task. */
    public Map<Integer, TrackedJob> live() {
        return Collections.unmodifiableMap(live);
    }

    /** Returns the time of submission that the scheduler first showed for it. */
    public @Nullable Instant listedAt() {
        return listedAt;
    }

    /** Returns when the scheduler last showed whose its id is. */
    public Instant checked() {
        return checked;
    }

    /** Returns whether the id was then another job's. */
    public boolean isReused() {
        return isReused;
    }

    /** Returns a number by which children come after their parents. */
    public long sequence() {
        return sequence;
    }

    /** Returns the task of the job at a position in {@link #members}. */
    public int taskAt(int position) {
        return size() == 1 && ownIndices.isEmpty() ? 0 : position + 1;
    }

    /** Returns the task that has one of the scheduler's indices, or -1. */
    public int taskOf(int index) {
        return size() == 0
                ? index + 1
                : ownIndices
                        .map(indices -> Arrays.binarySearch(indices.stream().toArray(), index))
                        .map(at -> at < 0 ? -1 : at + 1)
                        .orElse(index);
    }

    public NativeId idOf(int task) {
        return task == 0
                ? NativeId.of(id)
                : NativeId.of(
                        id,
                        size() == 0
                                ? task - 1
                                : ownIndices.isPresent() ? ownIndices.get().get(task - 1) : task);
    }

    /** Returns whether {@link #live} has every task that the scheduler may still have. */
    public boolean isFollowedWhole() {
        return size() > 0 && accountedFor >= size();
    }

    /** Notes what a listing of the queue showed under its id. */
    public void listed(Instant now, boolean asAnotherJob, Optional<Instant> submitTime) {
        checked = now;
        isReused = asAnotherJob;
        if (listedAt == null) {
            listedAt = submitTime.orElse(null);
        }
    }

    void answered(String givenId, String givenWarning) {
        id = givenId;
        warning = givenWarning;
    }

    void accountFor(int tasks) {
        accountedFor += tasks;
    }

    void setSequence(long number) {
        sequence = number;
    }

    void add(int task, TrackedJob job) {
        live.put(task, job);
    }

    boolean remove(int task, TrackedJob job) {
        return live.remove(task, job);
    }
}
