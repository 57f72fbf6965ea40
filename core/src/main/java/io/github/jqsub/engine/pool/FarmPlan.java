package io.github.jqsub.engine.pool;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Pool;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import java.util.List;
import java.util.Optional;

/**
 * A farm, which is a pool that is given its tasks at the start.
 *
 * @param worker the job of one worker
 * @param workers how many of them to submit at a time
 */
public record FarmPlan(JobSpec worker, int workers) {

    /** Returns the plan for tasks that are programs. The workers get the settings that concern the scheduler. */
    public static FarmPlan forPrograms(List<JobSpec> tasks, ResourceRequest worker, int workers) {
        JobSpec first = tasks.get(0);
        JobSpec spec = JobSpec.of(Hiring.start()).withOptions(first.options().toArray(NativeOption[]::new));
        spec = first.queue().map(spec::withQueue).orElse(spec);
        spec = first.account().map(spec::withAccount).orElse(spec);
        return of(first.inheritsEnvironment() ? spec : spec.withoutInheritedEnvironment(), tasks, worker, workers);
    }

    /**
     * Returns the plan for a worker with this program.
     *
     * @throws JobRejectedException naming a setting of a task that a farm cannot keep
     */
    public static FarmPlan of(JobSpec program, List<JobSpec> tasks, ResourceRequest worker, int workers) {
        var unused = Pool.of(worker, workers); // It checks the two.
        tasks.forEach(task -> check(task, tasks.get(0), worker));
        return new FarmPlan(program.withName("farm").withResources(worker), workers);
    }

    private static void check(JobSpec task, JobSpec first, ResourceRequest worker) {
        ResourceRequest needs = task.resources();
        refuse(task, needs.isMpi() || needs.isExclusive(), "MPI or whole nodes");
        refuse(task, needs.gpus() > worker.gpus(), "more GPUs than a worker");
        refuse(
                task,
                needs.gpuType().isPresent() && !needs.gpuType().equals(worker.gpuType()),
                "another type of GPU than a worker");
        refuse(task, needs.cpuTime().isPresent(), "a CPU time");

        refuse(task, task.startTime().isPresent(), "a start time");
        refuse(
                task,
                task.origin()
                        .filter(origin -> origin.has(Origin.Aspect.DEPENDENCIES))
                        .isPresent(),
                "a dependency in its script");
        refuse(task, task.retry().flatMap(Retry::test).isPresent(), "a retry with a test");
        refuse(task, task.mail().isPresent(), "mail");

        refuse(task, task.throttle().isPresent(), "a throttle");
        refuse(task, !task.queue().equals(first.queue()), "another queue than the others");
        refuse(task, !task.account().equals(first.account()), "another account than the others");
        refuse(task, !task.options().equals(first.options()), "other native options than the others");
        refuse(
                task,
                task.inheritsEnvironment() != first.inheritsEnvironment(),
                "another inherited environment than the others");
        refuse(
                task,
                !worker.isExclusive() && needs.threadsPerTask() > worker.threadsPerTask(),
                "more CPUs than a worker");
        refuse(task, exceeds(needs.totalMemory(), worker.totalMemory()), "more memory than a worker");
        refuse(task, exceeds(needs.wallTime(), worker.wallTime()), "more wall time than a worker");
    }

    private static <T extends Comparable<T>> boolean exceeds(Optional<T> needed, Optional<T> given) {
        return needed.isPresent() && given.isPresent() && needed.get().compareTo(given.get()) > 0;
    }

    private static void refuse(JobSpec task, boolean applies, String what) {
        if (applies) {
            throw new JobRejectedException("A farm's task cannot have " + what + ": " + task);
        }
    }
}
