package io.github.jqsub.engine.spool;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the jobs of one batch share. A batch is the jobs that one call stored.
 *
 * @param token the batch's name
 * @param dialect the scheduler for which it was stored
 * @param time when it was stored
 * @param jobDirectory where its jobs run unless their specs say otherwise
 * @param home what {@code ~} stands for in their paths; empty before format 3, where it is a plain name
 * @param directory its directory in the spool
 * @param spool the spool in which it was stored, and to which its jobs report; format 1 does not say
 * @param environment the name of the variables that its jobs inherit, or empty for none; format 1 keeps them in the directory
 * @param site the site at which it was placed, or no fields if that was discovered; format 1 does not say
 * @param copies the copy in the spool of each class or module path that its jobs have, which a later driver can still use
 * @param workers the pool that runs those of its jobs which fit a worker
 */
public record BatchHeader(
        String token,
        String dialect,
        Instant time,
        String jobDirectory,
        String home,
        String directory,
        @Nullable String spool,
        @Nullable String environment,
        @Nullable List<String> site,
        Map<List<String>, List<String>> copies,
        @Nullable Workers workers) {
    /**
     * A pool of worker jobs.
     *
     * @param spec the job of one worker
     * @param most how many of them may be in the queue at a time
     * @param pool the pool's token; empty for a farm, which is a pool for one batch and has that batch's token
     * @param idleSeconds how long a worker stays without work
     * @param queue the queue that the workers were placed in; empty if the scheduler chooses
     * @param size what a fresh worker has
     */
    public record Workers(JobSpec spec, int most, String pool, long idleSeconds, String queue, Size size) {
        public boolean isFarm() {
            return pool.isEmpty();
        }

        /** Returns the same workers as another pool. */
        public Workers named(String token) {
            return new Workers(spec, most, token, idleSeconds, queue, size);
        }
    }

    /**
     * What a task asks for, or what a worker has. A zero means that a task does not say, or that only a worker's node can tell.
     *
     * @param cpus CPUs
     * @param mib memory
     * @param gpus GPUs
     * @param seconds wall time
     */
    public record Size(int cpus, long mib, int gpus, long seconds) {
        public static Size of(ResourceRequest request) {
            return new Size(
                    request.isExclusive() ? 0 : request.totalCpus().orElse(0),
                    request.totalMemory()
                            .or(request::memoryPerNode)
                            .map(Memory::toMib)
                            .orElse(0L),
                    request.gpus(),
                    request.wallTime().map(Times::seconds).orElse(0L));
        }
    }

    /** Returns the token of its pool. */
    public Optional<String> pool() {
        return Optional.ofNullable(workers).map(its -> its.isFarm() ? token : its.pool);
    }
}
