package io.github.jqsub.spi.inprocess;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import java.util.OptionalInt;

/**
 * An attempt of a job that has been offered to a pool's workers.
 *
 * @param id the job's lasting id
 * @param spec the job, as this attempt asks for it
 * @param arrayIndex the index, if the job is a task of the caller's array
 * @param attempt which attempt this is, from 1
 * @param stdout the file to which output is appended
 * @param stderr the file to which error output is appended
 */
public record PooledTask(JobId id, JobSpec spec, OptionalInt arrayIndex, int attempt, String stdout, String stderr) {}
