package io.github.jqsub.engine.pool;

import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.engine.spool.BatchHeader.Size;
import io.github.jqsub.engine.spool.BatchHeader.Workers;
import java.util.Optional;

/** Decides whether a job runs in a worker, and what it takes there. It goes only by what is stored, so all drivers decide alike. */
public final class Routing {
    /** A worker needs this much of its wall time to start. */
    private static final long START_SECONDS = 10;

    private Routing() {}

    /** Returns why an attempt that asks for this must go to the scheduler as a job of its own; empty if it runs in a worker. */
    static Optional<String> obstacle(JobSpec spec, ResourceRequest asked, Workers workers) {
        // A farm has refused any task that it cannot run, but a retry may have grown.
        if (workers.isFarm() && asked.equals(spec.resources())) {
            return Optional.empty();
        }
        String why = workers.isFarm() ? "" : settingInTheWay(spec, workers);
        return Optional.of(why.isEmpty() ? resourceInTheWay(asked, workers) : why)
                .filter(words -> !words.isEmpty());
    }

    private static String settingInTheWay(JobSpec spec, Workers workers) {
        JobSpec worker = workers.spec();
        if (spec.queue().isPresent() && !spec.queue().get().equals(workers.queue())) {
            return "it names another queue than the workers'";
        } else if (spec.account().isPresent() && !spec.account().equals(worker.account())) {
            return "it names another account than the workers'";
        } else if (!spec.options().isEmpty() && !spec.options().equals(worker.options())) {
            return "it has other native options than the workers";
        } else if (spec.origin().isPresent()) {
            return "it is a job script, which expects an allocation of its own";
        } else if (spec.retry()
                .filter(retry -> retry.continues() || retry.test().isPresent())
                .isPresent()) {
            return "it is continued until it is done";
        } else if (spec.startTime().isPresent()
                || spec.mail().isPresent()
                || spec.throttle().isPresent()) {
            return "only the scheduler can keep its "
                    + (spec.startTime().isPresent() ? "start time" : spec.mail().isPresent() ? "mail" : "throttle");
        }
        return spec.inheritsEnvironment() ? "" : "it must not see the variables that the workers inherit";
    }

    private static String resourceInTheWay(ResourceRequest asked, Workers workers) {
        Size needs = Size.of(asked);
        Size has = workers.size();
        if (asked.isMpi() || asked.isExclusive() || asked.tasks() > 1) {
            return "it needs MPI or whole nodes";
        } else if (asked.cpuTime().isPresent()) {
            return "only the scheduler can limit its CPU time";
        } else if (has.cpus() > 0 && needs.cpus() > has.cpus()) {
            return "it needs more CPUs than a worker has";
        } else if (has.mib() > 0 && needs.mib() > has.mib()) {
            return "it needs more memory than a worker has";
        } else if (needs.gpus() > has.gpus()
                || (asked.gpuType().isPresent()
                        && !asked.gpuType().equals(workers.spec().resources().gpuType()))) {
            return "it needs GPUs that a worker does not have";
        }
        return has.seconds() > 0 && needs.seconds() > 0 && needs.seconds() > has.seconds() - START_SECONDS
                ? "it needs more time than a fresh worker has left"
                : "";
    }

    /** Returns what a task that runs in a worker keeps from others there, and the time that the worker must have left for it. */
    static Size share(ResourceRequest asked, Workers workers) {
        Size needs = Size.of(asked);
        long most = workers.size().seconds() == 0
                ? Long.MAX_VALUE
                : Math.max(0, workers.size().seconds() - START_SECONDS);
        return workers.isFarm()
                ? new Size(
                        widthInFarm(asked, workers.spec().resources()),
                        0,
                        needs.gpus(),
                        Math.min(needs.seconds(), most))
                : needs;
    }

    /** A farm does not limit its tasks' memory. Returns the CPUs that a task takes there: its own, or as many as its memory comes with. */
    public static int widthInFarm(ResourceRequest task, ResourceRequest worker) {
        long forMemory = task.totalMemory()
                .flatMap(needed -> worker.memoryPerCpu().map(each -> (needed.toMib() - 1) / each.toMib() + 1))
                .orElse(1L);
        return Ints.saturatedCast(Math.min(
                worker.isExclusive() ? Integer.MAX_VALUE : worker.totalCpus().orElse(Integer.MAX_VALUE),
                Math.max(forMemory, task.threadsPerTask())));
    }

    /** Returns how many tasks of one size a worker runs at once. */
    static int atOnce(Size task, Size worker) {
        long count = worker.cpus() / Math.max(1, task.cpus());
        count = task.mib() == 0 || worker.mib() == 0 ? count : Math.min(count, worker.mib() / task.mib());
        return (int) Math.max(1, task.gpus() == 0 ? count : Math.min(count, worker.gpus() / task.gpus()));
    }
}
