package io.github.jqsub.api;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A connection to a batch system. Thread-safe. Calls that reach the scheduler throw {@link SchedulerException} or one
 * of its subtypes.
 */
public interface Scheduler extends AutoCloseable {
    /** Returns the address word of the dialect, such as {@code slurm}. */
    String dialect();

    /** Submits one job, as {@link #submitAll} does. */
    default Job submit(JobSpec spec) {
        return submitAll(List.of(spec)).jobs().get(0);
    }

    /**
     * Submits jobs, packing those that need the same allocation into native arrays, and returns once the scheduler has
     * accepted all. While the scheduler is away or has no room, the call waits. A spec whose key is known gives the
     * job that has it, even while another call is still submitting that. If the call fails part-way,
     * {@link SchedulerException#submitted} has the jobs that went in.
     *
     * @throws JobRejectedException if a job cannot run here; when jqsub can tell, before any is submitted
     * @throws SchedulerUnavailableException if the wait ran out, and the remaining jobs were not submitted
     * @throws SubmissionInDoubtException if it is unknown whether some jobs arrived
     */
    JobGroup submitAll(List<JobSpec> specs);

    /**
     * Returns jobs of this connection's spool as one group, whichever calls they came from. Cancelling the group takes one command.
     *
     * @throws NoSuchJobException if a job is of another spool or scheduler
     */
    default JobGroup groupOf(List<? extends Job> jobs) {
        return attachAll(jobs.stream().map(Job::id).toList());
    }

    /**
     * Submits a job without blocking. While calls keep coming, a job waits up to 2.5 s for others, unless a thread waits for
     * its future. Calls that wait together are packed as by {@link #submitAll}, but one
     * job's refusal does not fail the others. The future completes once the scheduler has accepted the job.
     * Cancelling it before then cancels the job, unless another call has submitted the same key.
     */
    CompletableFuture<Job> submitAsync(JobSpec spec);

    /**
     * Runs many small tasks inside a few jobs, and returns once the scheduler has accepted those workers. Each worker
     * takes tasks as it has CPUs for them. A task keeps its own result, output, wall time, key and cancel, and the farm
     * needs no driver to go on. When a worker ends early, the tasks that it was running get its outcome. The rest go to
     * the other workers, or to new ones for as long as each set of workers starts a task.
     *
     * @param tasks serial or threaded; their queue, account and native options must agree, and are the workers'
     * @param worker threads or a whole node
     * @throws JobRejectedException naming a setting that a task cannot have in a farm, such as MPI
     */
    JobGroup farm(List<JobSpec> tasks, ResourceRequest worker, int workers);

    /** Returns an executor whose calls each get these resources. */
    JobExecutor executor(ResourceRequest resources);

    /**
     * Runs a key again, as a new job, if its job has ended without success. The spec may differ from the earlier one, and the
     * tasks of an array that succeeded are not run again. Otherwise this is the same as {@link #submit}.
     */
    Job resubmit(JobSpec spec);

    /**
     * Brings a graph of keyed jobs up to date, and is otherwise like {@link #submitAll}. It runs each job that is new, did not succeed, has
     * another spec or changed {@linkplain JobSpec#withInputs inputs}, or has lost an {@linkplain JobSpec#withOutputs output}, and each job that
     * waits for one of those. Of an array it runs only the tasks that need it. Other resources, queues, accounts or tags do not outdate a
     * success. An outdated job that still waits is cancelled and replaced.
     *
     * @return the kept and the new jobs, in the order of the specs
     * @throws JobRejectedException naming the outdated jobs that are running, or whose inputs are gone; nothing is then submitted
     */
    JobGroup resubmitAll(List<JobSpec> specs);

    /** Returns what {@link #resubmitAll} would do with each spec, in their order. It changes nothing. */
    List<Rerun> planAll(List<JobSpec> specs);

    /** Returns the job that has a key, and follows it as {@link #attach} does; empty if the key is free. */
    Optional<Job> find(String key);

    /**
     * Frees a key, so that it runs again when it is next submitted. Its job stays in the spool under its id.
     *
     * @return whether any job had the key
     * @throws JobRejectedException if that job has not ended
     */
    boolean forget(String key);

    /**
     * Returns what submitting would do, and submits nothing.
     *
     * @throws JobRejectedException if the job cannot run here
     */
    Plan plan(JobSpec spec);

    /**
     * Asks the scheduler itself whether it would take the job, and runs nothing. PBS Pro and Torque have no dry run, so
     * they get a held job with no command, which is deleted at once.
     */
    Verification verify(JobSpec spec);

    /**
     * Returns the command line of an interactive job with this request, under the site's limits for such jobs. It runs
     * the command in the job's directory, or without one a shell.
     *
     * @throws JobRejectedException if the site has no room for it
     */
    default List<String> interactiveCommand(ResourceRequest request, String... command) {
        return interactiveCommand(JobSpec.command("sh").withResources(request), command);
    }

    /**
     * As {@link #interactiveCommand(ResourceRequest, String...)}, with a spec's resources, queue, account, directory and
     * options. The command takes the place of the spec's program.
     *
     * @throws JobRejectedException for a setting that only a batch job can have, such as set-up lines
     */
    List<String> interactiveCommand(JobSpec spec, String... command);

    /** Runs {@link #interactiveCommand(ResourceRequest, String...)} on this program's terminal, and returns its exit code. */
    default int runInteractive(ResourceRequest request, String... command) {
        return runInteractive(JobSpec.command("sh").withResources(request), command);
    }

    /**
     * Runs {@link #interactiveCommand(JobSpec, String...)} on this program's terminal, and returns its exit code.
     *
     * @throws SchedulerUnavailableException if the scheduler keeps giving up before the command has started
     */
    int runInteractive(JobSpec spec, String... command);

    /** Picks up one job, as {@link #attachAll} does. */
    default Job attach(JobId id) {
        return attachAll(List.of(id)).jobs().get(0);
    }

    /**
     * Picks up jobs from the spool by their ids, or anyone's by their native ids. A job whose submission was cut short
     * is looked for, and submitted if it never arrived; it still runs only once.
     *
     * @throws NoSuchJobException if neither the spool nor the scheduler knows one of them
     */
    JobGroup attachAll(List<JobId> ids);

    /** Lists the caller's jobs that have not ended, whatever submitted them. */
    default List<ListedJob> list() {
        return list(JobFilter.mine());
    }

    /** Lists the scheduler's jobs, whoever submitted them. */
    List<ListedJob> list(JobFilter filter);

    /** Returns the site's queues: those of its profile, or else those read once from the cluster. */
    List<QueueInfo> queues();

    /** Lists the jobs in the spool, oldest first, without asking the scheduler. */
    List<StoredJob> storedJobs();

    /**
     * Removes from the spool the jobs that ended at least {@code age} ago, with their keys and the output kept there.
     * Jobs of one call go together, once all have ended and no live job depends on one.
     *
     * @return how many jobs were removed
     */
    int clearEnded(Duration age);

    /**
     * As {@link #clearEnded}, for these jobs only, and for workers whose tasks are gone. The jobs of one call stay unless all of them are given.
     *
     * @return how many jobs were removed
     */
    int clear(List<JobId> ids);

    /**
     * Copies a file, or a folder with its content, from this machine to the cluster. Files that are already equal are not sent.
     *
     * <p>A source that does not exist and has wildcards, such as {@code runs/**}, is a pattern. The target is then a folder, in which
     * each match keeps its path from the first name with a wildcard on.
     *
     * @throws SchedulerException if the copy fails, or the pattern matches nothing
     */
    void upload(Path local, Path remote);

    /** As {@link #upload}, from the cluster to this machine. */
    void download(Path remote, Path local);

    /** Adds a listener for all jobs that this scheduler follows. */
    void addListener(JobListener listener);

    /**
     * Finishes the submissions under way and stops following jobs. Jobs on a cluster go on. The local scheduler waits
     * for its jobs, and cancels those that only a release could start.
     */
    @Override
    void close();
}
