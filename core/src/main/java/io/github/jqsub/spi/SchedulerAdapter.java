package io.github.jqsub.spi;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.api.Verification;
import io.github.jqsub.site.Site;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One dialect: it writes directives, and runs the scheduler's commands through the transport that it is handed. It owns no
 * thread, timer, retry or cache; those exist once, in the engine. Declare it as a service to give it an address.
 *
 * <p>The first seven methods make a working adapter. Each of the others has a default, and adds one ability or saves commands.
 *
 * <p>A query that fails, or whose answer cannot be read, throws {@link SchedulerException}: only a complete answer may leave a
 * job out. One odd row must not spoil the others.
 */
public interface SchedulerAdapter {
    /** Returns the address word, such as {@code slurm}. */
    String dialect();

    /** Returns the facts about the dialect that the engine must know. */
    Traits traits();

    /**
     * Writes what the scheduler sets once for a whole array: resources, queue, account, mail, start time, rerun, whether
     * the job inherits the variables of the submit command, and typed options. Jobs with equal directives are packed together. Runs no command.
     *
     * @throws JobRejectedException for a setting that the dialect cannot express
     */
    void describe(Request request, Directives directives);

    /**
     * Returns the script's lines between {@code #!/bin/sh} and the first command: name, array, hold, parents, token and the
     * submission's directives, each with the dialect's prefix.
     */
    List<String> header(Submission submission);

    /**
     * Submits a script. Any {@link SchedulerException} but those below leaves the submission in doubt.
     *
     * @throws JobRejectedException if the scheduler refused it; {@link ParentGoneException} if for a parent
     * @throws SchedulerUnavailableException if it certainly did not arrive; {@link QueueFullException} for a quota
     */
    Accepted submit(Transport transport, Submission submission, String script);

    /** Returns the live queue for the filter's users. The engine applies the rest of the filter. */
    List<Observation> list(Transport transport, JobFilter filter);

    /**
     * Acts on jobs in as few commands as can be. A job that has ended or is unknown is no failure.
     *
     * @return the scheduler's words for each job that it would not act on
     * @throws JobsNotReadyException if it is too early, and nothing was done
     */
    Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids);

    // Connecting.

    /**
     * Checks that this dialect is the one installed, and returns the adapter for its version. By default it lists the queue.
     *
     * @throws SchedulerException saying what was found instead
     */
    default SchedulerAdapter connect(Transport transport) {
        var unused = list(transport, JobFilter.mine());
        return this;
    }

    /** As {@link #connect}, when nobody has said which dialect to expect, so that only an answer from the scheduler will do. */
    default SchedulerAdapter identify(Transport transport) {
        return connect(transport);
    }

    // Choosing the queue.

    /** Returns the built-in sites of this dialect. */
    default List<Site> sites() {
        return List.of();
    }

    /** Reads the cluster's queues, as {@link Site#discovered}. The engine calls this once. By default the scheduler places each job. */
    default Site discover(Transport transport) {
        return Site.of("this cluster", dialect());
    }

    /** Returns whether submitting this job must wait for {@link #discover}; not if the scheduler places it as well. */
    default boolean needsDiscovery(JobSpec spec) {
        return true;
    }

    /** Returns the most tasks that an array may have here. Asked once, when the traits' size is too small or refused. */
    default int arrayLimit(Transport transport) {
        return traits().arraySize();
    }

    // Following jobs.

    /**
     * Returns the state of these jobs in the live queue, in as few commands as can be. Rows of other jobs do no harm, so by default
     * this is the {@link #list}.
     *
     * @param anyOwner whether some may be another user's
     */
    default List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return list(transport, anyOwner ? JobFilter.all() : JobFilter.mine());
    }

    /**
     * Returns what the scheduler's history says of jobs that have left the queue; of two rows for a task, the later counts. Empty if
     * the site keeps no history, which is the default. The engine then asks no more.
     *
     * @param since a time before which none of them was submitted
     */
    default Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        return Optional.empty();
    }

    /**
     * Returns the id of the user's accepted submission with this token, made no earlier than {@code since}. By default only the
     * {@link #list} is searched. A miss costs a needless submit command, but runs no job twice.
     */
    default Optional<String> find(Transport transport, String token, Instant since) {
        return list(transport, JobFilter.mine()).stream()
                .filter(row -> row.token().equals(token))
                .map(Observation::job)
                .findFirst();
    }

    /**
     * Returns the name under which the scheduler will list a submission; empty if that is unknown. A row without a token is taken
     * for the submission's only if it has this name.
     */
    default String nativeName(Submission submission) {
        return "";
    }

    /** Returns the end that the scheduler imposed on a job, if only the last lines of its {@linkplain Traits#logFile log} tell. */
    default Optional<Outcome> outcomeInLog(String tail) {
        return Optional.empty();
    }

    /** Returns an id as the scheduler's commands take it; by default {@code JOB} or {@code JOB_TASK}. */
    default String format(NativeId id) {
        return id.job() + (id.task().isPresent() ? "_" + id.task().getAsInt() : "");
    }

    /** Reads an id as {@link #format} writes it, or as a user or a job would have it; empty if it is none. By default a job's is a number. */
    default Optional<NativeId> parse(String id) {
        return NativeId.parse(id);
    }

    // On the node.

    /** Returns what the wrapper must do on the node for a submission's jobs. Runs no command. */
    default NodeSteps nodeSteps(Submission submission) {
        return NodeSteps.NONE;
    }

    /** Returns how a job submits its next attempt and releases its children. By default it cannot, and those wait for a driver. */
    default Optional<NodeCommands> nodeCommands() {
        return Optional.empty();
    }

    /** Returns the words that start an MPI job's command, given the launcher with its numbers filled in. */
    default List<String> launch(Request request, List<String> launcher, List<String> command) {
        return ImmutableList.copyOf(Iterables.concat(launcher, command));
    }

    // Abilities that are refused by name unless the adapter has them.

    /** Asks the scheduler whether it would take a script. */
    default Verification verify(Transport transport, Submission submission, String script) {
        throw JobRejectedException.unsupported(dialect(), "a trial submission", submission.name());
    }

    /** Sends a signal to all processes of running jobs. */
    default void signal(Transport transport, Signal signal, List<NativeId> ids) {
        throw JobRejectedException.unsupported(dialect(), "a signal to a job", signal);
    }

    /** Returns the command line of an interactive job with these directives that runs {@code command}, or a shell if that is empty. */
    default List<String> interactive(Request request, List<String> directives, List<String> command) {
        throw JobRejectedException.unsupported(dialect(), "an interactive job", request.resources());
    }
}
