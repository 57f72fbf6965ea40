package io.github.jqsub.spi;

import io.github.jqsub.api.JobSpec;
import java.util.List;
import java.util.Set;

/**
 * What the engine must know of a dialect to write the wrapper and to work round what the dialect lacks.
 *
 * @param idExpression shell text that, between double quotes in a job, expands to its id as {@link
 *     SchedulerAdapter#parse} reads it; in an array, to the task's
 * @param taskExpression shell text that, between double quotes in a task of an array, expands to its number
 * @param cgroupExpression shell text that expands to names, with blanks between, of which the job's cgroup has
 *     one. A name may be a shell pattern. It also matches after {@code job_} or {@code job-}, and before a dot or a
 *     bracket, so the job's number is often enough.
 * @param prologue shell lines that every job runs first, such as one that repairs the environment
 * @param submitDirectoryVariable the variable in which scripts expect the directory of submission, or empty
 * @param launcher the words that start MPI ranks, as in {@link JobSpec#withLauncher}
 * @param arraySize the tasks in an array that a cluster allows unless configured otherwise
 * @param waiting what the scheduler can make a job wait for
 * @param reservedExitCodes exit codes that mean something to the scheduler, and so must not reach it
 * @param limitSignals signals, by name, with which the scheduler warns of a time limit
 */
public record Traits(
        String idExpression,
        String taskExpression,
        String cgroupExpression,
        String prologue,
        String submitDirectoryVariable,
        List<String> launcher,
        int arraySize,
        Waiting waiting,
        Set<Integer> reservedExitCodes,
        Set<String> limitSignals) {
    /** What a scheduler can make a job wait for. For the rest, the engine submits the child held and releases it. */
    public enum Waiting {
        /** No other job. */
        NOTHING,
        /** Plain jobs and whole arrays. */
        WHOLE_JOBS,
        /** Also single tasks of an array. */
        TASKS
    }

    /** Returns the traits of a plain dialect with these expressions: {@code mpiexec}, arrays of 1,000, whole jobs. */
    public static Traits of(String idExpression, String taskExpression) {
        return new Traits(
                idExpression,
                taskExpression,
                "",
                "",
                "",
                List.of("mpiexec", "-n", "{tasks}"),
                1000,
                Waiting.WHOLE_JOBS,
                Set.of(),
                Set.of("XCPU"));
    }

    /** Returns a copy with what a job finds around it. */
    public Traits inJob(String cgroupExpression, String prologue, String submitDirectoryVariable) {
        return new Traits(
                idExpression,
                taskExpression,
                cgroupExpression,
                prologue,
                submitDirectoryVariable,
                launcher,
                arraySize,
                waiting,
                reservedExitCodes,
                limitSignals);
    }

    /** Returns a copy with another launcher. */
    public Traits withLauncher(String... words) {
        return new Traits(
                idExpression,
                taskExpression,
                cgroupExpression,
                prologue,
                submitDirectoryVariable,
                List.of(words),
                arraySize,
                waiting,
                reservedExitCodes,
                limitSignals);
    }

    /** Returns a copy with other abilities. */
    public Traits withArrays(int arraySize, Waiting waiting) {
        return new Traits(
                idExpression,
                taskExpression,
                cgroupExpression,
                prologue,
                submitDirectoryVariable,
                launcher,
                arraySize,
                waiting,
                reservedExitCodes,
                limitSignals);
    }

    /** Returns a copy with other exit codes and signals that the scheduler gives a meaning. */
    public Traits withMeanings(Set<Integer> reservedExitCodes, Set<String> limitSignals) {
        return new Traits(
                idExpression,
                taskExpression,
                cgroupExpression,
                prologue,
                submitDirectoryVariable,
                launcher,
                arraySize,
                waiting,
                reservedExitCodes,
                limitSignals);
    }
}
