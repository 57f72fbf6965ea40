package io.github.jqsub.api;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Which of the scheduler's jobs to list.
 *
 * @param everyone whether all users' jobs count
 * @param user whose jobs count otherwise; empty for the caller's
 * @param queue the queue, or empty for all
 * @param states the states that count
 */
public record JobFilter(boolean everyone, Optional<String> user, Optional<String> queue, Set<JobState> states) {
    private static final Pattern USER = Pattern.compile("\\w[\\w.@-]*");
    private static final ImmutableSet<JobState> LIVE =
            Sets.immutableEnumSet(EnumSet.complementOf(EnumSet.of(JobState.ENDED)));

    /** Checks the user's name and copies the states. */
    public JobFilter {
        user.ifPresent(name -> Checks.matching("user", name, USER, "must be a login name"));
        states = Sets.immutableEnumSet(states);
    }

    /** Returns the caller's jobs that have not ended, whatever submitted them. */
    public static JobFilter mine() {
        return new JobFilter(false, Optional.empty(), Optional.empty(), LIVE);
    }

    /** Returns all users' jobs that have not ended. */
    public static JobFilter all() {
        return new JobFilter(true, Optional.empty(), Optional.empty(), LIVE);
    }

    /** Returns one user's jobs that have not ended. */
    public static JobFilter ofUser(String user) {
        return new JobFilter(false, Optional.of(user), Optional.empty(), LIVE);
    }

    /** Returns a copy for one queue. */
    public JobFilter inQueue(String queue) {
        return new JobFilter(everyone, user, Optional.of(queue), states);
    }

    /** Returns a copy for these states. Ended jobs are listed only while the scheduler's queue still shows them. */
    public JobFilter inStates(JobState... states) {
        return new JobFilter(everyone, user, queue, ImmutableSet.copyOf(states));
    }
}
