package io.github.jqsub.api;

import java.io.Serializable;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/**
 * Runs Java code as jobs, with the driver's class path, and gives futures of the values. Immutable and thread-safe.
 *
 * <p>Code, arguments and values travel by Java serialization, through the private spool. What cannot be serialized is
 * refused with {@link IllegalArgumentException} before anything is submitted. A future fails with the exception that
 * the code threw, stack trace included, or with {@link JobFailedException} if the job was killed. Cancelling a future
 * cancels its job.
 */
public interface JobExecutor {
    /**
     * A callable that can be serialized, so that a lambda is one.
     *
     * @param <T> the type of the value
     */
    @FunctionalInterface
    interface Call<T> extends Callable<T>, Serializable {}

    /**
     * A function that can be serialized, so that a lambda is one.
     *
     * @param <A> the type of the argument
     * @param <T> the type of the value
     */
    @FunctionalInterface
    interface Mapping<A, T> extends Serializable {
        /** Returns the value for an argument. */
        T apply(A argument) throws Exception;
    }

    /** Runs a lambda, as {@link #submit(Callable)} does. */
    default <T> CompletableFuture<T> submit(Call<T> call) {
        return submit((Callable<T>) call);
    }

    /** Runs a serializable callable as a job, without waiting for the scheduler. Calls that come close together are packed. */
    <T> CompletableFuture<T> submit(Callable<T> call);

    /** Runs each serializable callable as a task of one array, and returns once the scheduler has accepted it. */
    <T> List<CompletableFuture<T>> submitAll(List<? extends Callable<T>> calls);

    /** As {@link #submitAll}, for a function and each of its arguments. */
    <A, T> List<CompletableFuture<T>> map(Mapping<? super A, ? extends T> function, List<A> arguments);

    /**
     * Returns an executor whose calls share a few jobs, as in {@link Scheduler#farm}. Each worker is one JVM, which runs
     * as many calls at once as its CPUs hold of this executor's request. Each use of that executor starts its own workers,
     * so hand it whole lists. A cancelled call is interrupted.
     */
    JobExecutor inFarm(ResourceRequest worker, int workers);

    /** Returns an executor whose jobs are changed so, to give them a name, a queue, set-up lines or retries; but no key or array. */
    JobExecutor with(UnaryOperator<JobSpec> change);
}
