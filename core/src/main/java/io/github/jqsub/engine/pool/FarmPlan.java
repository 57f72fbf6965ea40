package io.github.jqsub.engine.pool;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.shell.ShellText;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;

/**
 * What runs a farm's tasks.
 *
 * @param worker the job of one worker
 * @param workers how many of them to submit at a time
 */
public record FarmPlan(JobSpec worker, int workers) {
    private static final Supplier<Program> START =
            Suppliers.memoize(() -> new Program.Bash(ShellText.read("worker-start.bash")));

    /** Returns the plan for tasks that are programs. The workers get the settings that concern the scheduler. */
    public static FarmPlan forPrograms(List<JobSpec> tasks, ResourceRequest worker, int workers) {
        JobSpec first = tasks.get(0);
        JobSpec spec = JobSpec.of(START.get()).withOptions(first.options().toArray(NativeOption[]::new));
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
        checkArgument(workers > 0, "workers must be positive, got %s", workers);
        checkArgument(
                worker.tasks() == 1 && !worker.isMpi(),
                "A farm's worker is threads or a whole node, on one node, got %s. Ask for more workers instead.",
                worker);
        tasks.forEach(task -> check(task, tasks.get(0), worker));
        return new FarmPlan(program.withName("farm").withResources(worker), workers);
    }

    private static void check(JobSpec task, JobSpec first, ResourceRequest worker) {
        ResourceRequest needs = task.resources();
        refuse(task, needs.isMpi() || needs.isExclusive(), "MPI or whole nodes");
        refuse(task, needs.gpus() > 0, "GPUs of its own");
        refuse(task, needs.cpuTime().isPresent(), "a CPU time");
        refuse(task, !task.dependencies().isEmpty(), "a dependency");
        refuse(task, task.isHeld(), "a hold");
        refuse(task, task.startTime().isPresent(), "a start time");
        refuse(task, task.mail().isPresent(), "mail");
        refuse(task, task.retry().isPresent() || task.isRerunnable(), "a retry or rerun");
        refuse(task, task.warningBefore().isPresent(), "a time warning");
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

    /** Returns the job of a worker for a new round. Its script must be the one that this release writes the blocks for. */
    JobSpec nextWorker() {
        return runsCalls() ? worker : worker.withProgram(START.get());
    }

    /** Returns whether the workers are JVMs, and the tasks their calls. */
    boolean runsCalls() {
        return worker.program() instanceof Program.Java;
    }

    /** Returns a worker's CPUs, unless only the node can tell. */
    OptionalInt cpus() {
        return worker.resources().isExclusive()
                ? OptionalInt.empty()
                : worker.resources().totalCpus();
    }

    /** Returns the CPUs that a task keeps from others: its own, or as many as its memory comes with. */
    public int width(JobSpec task) {
        long forMemory = task.resources()
                .totalMemory()
                .flatMap(needed ->
                        worker.resources().memoryPerCpu().map(each -> (needed.toMib() - 1) / each.toMib() + 1))
                .orElse(1L);
        return Ints.saturatedCast(Math.min(
                cpus().orElse(Integer.MAX_VALUE),
                Math.max(forMemory, task.resources().threadsPerTask())));
    }
}
