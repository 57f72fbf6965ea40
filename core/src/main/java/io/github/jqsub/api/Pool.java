package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The worker jobs in which a connection runs its jobs, so that those wait in the scheduler's queue once and not each time.
 * Give it to {@code Schedulers.Builder.withPool}. Immutable.
 */
public final class Pool {
    private final JobSpec worker;
    private final int maxWorkers;
    private final Duration idleTime;

    private Pool(JobSpec worker, int maxWorkers, Duration idleTime) {
        this.worker = worker;
        this.maxWorkers = maxWorkers;
        this.idleTime = idleTime;
    }

    /**
     * Returns a pool of at most this many workers, each of which ends after a minute without work.
     *
     * @param worker threads or a whole node, with any memory, GPUs and wall time
     */
    public static Pool of(ResourceRequest worker, int maxWorkers) {
        checkArgument(maxWorkers > 0, "workers must be positive, got %s", maxWorkers);
        checkArgument(
                worker.tasks() == 1 && !worker.isMpi(),
                "A worker is threads or a whole node, on one node, got %s. Ask for more workers instead.",
                worker);
        return new Pool(JobSpec.command("true").withResources(worker), maxWorkers, Duration.ofMinutes(1));
    }

    /** Returns a copy whose workers go to this queue. By default it is chosen as for any job. */
    public Pool withQueue(String queue) {
        return new Pool(worker.withQueue(queue), maxWorkers, idleTime);
    }

    /** Returns a copy whose workers are charged to this account. */
    public Pool withAccount(String account) {
        return new Pool(worker.withAccount(account), maxWorkers, idleTime);
    }

    /** Returns a copy whose workers also have these options. A job with options runs in the pool only if it has just these. */
    public Pool withOptions(NativeOption... options) {
        return new Pool(worker.withOptions(options), maxWorkers, idleTime);
    }

    /** Returns a copy whose workers end after this time without work, which is from a second to an hour. */
    public Pool withIdleTime(Duration time) {
        checkArgument(
                time.toSeconds() >= 1 && time.compareTo(Duration.ofHours(1)) <= 0,
                "idle time must be from a second to an hour, got %s",
                time);
        return new Pool(worker, maxWorkers, time);
    }

    /** Returns what each worker asks for. */
    public ResourceRequest worker() {
        return worker.resources();
    }

    /** Returns the most workers that wait or run at one time. */
    public int maxWorkers() {
        return maxWorkers;
    }

    /** Returns the workers' queue, if one was named. */
    public Optional<String> queue() {
        return worker.queue();
    }

    /** Returns the workers' account, if one was named. */
    public Optional<String> account() {
        return worker.account();
    }

    /** Returns the workers' native options. */
    public List<NativeOption> options() {
        return worker.options();
    }

    /** Returns how long a worker stays without work. */
    public Duration idleTime() {
        return idleTime;
    }

    @Override
    public String toString() {
        return "at most " + maxWorkers + " workers of " + worker();
    }
}
