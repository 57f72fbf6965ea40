package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Submit a job script of any dialect, a command, or a file of commands, and print the keys or ids.")
final class SubmitCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Mixin
    Work work = new Work();

    @Option(names = "--wait", description = "Wait for the end. Exits with 0 only if the job succeeded.")
    boolean waits;

    @Option(
            names = "--farm",
            paramLabel = "FILE",
            description =
                    "Run each line of the file as a task inside a few worker jobs. The flags above then describe each task.")
    @Nullable
    Path farm;

    @Option(names = "--workers", paramLabel = "N", description = "The number of a farm's workers; by default 1.")
    @Nullable
    Integer workers;

    @Option(
            names = "--worker-cpus",
            paramLabel = "N",
            description = "The CPUs of each worker; by default those of one task.")
    @Nullable
    Integer workerCpus;

    @Option(names = "--worker-memory", paramLabel = "SIZE", description = "The memory of each worker.")
    @Nullable
    Memory workerMemory;

    @Option(names = "--worker-time", paramLabel = "TIME", description = "The wall time of each worker.")
    @Nullable
    Duration workerTime;

    SubmitCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        checkArgument(
                farm != null || (workers == null && workerCpus == null && workerMemory == null && workerTime == null),
                "The options for workers need --farm.");
        List<JobSpec> specs = farm == null ? List.of(work.spec()) : work.tasks(farm);
        try (Scheduler scheduler = cluster.connect()) {
            work.remarkOnScript(screen, scheduler.dialect());
            Optional<Job> known = specs.get(0).key().flatMap(scheduler::find);
            JobGroup group = farm == null
                    ? scheduler.submitAll(specs)
                    : scheduler.farm(specs, worker(specs.get(0)), workers == null ? 1 : workers);
            for (Job job : group.jobs()) {
                screen.print(Screen.line(job.spec().flatMap(JobSpec::key).orElseGet(job.id()::toString)));
                job.submitWarning().ifPresent(screen::remark);
            }
            known.ifPresent(this::remarkOnKnown);
            screen.flush();
            return waits ? Wording.verdict(screen, group.jobs()) : Main.OK;
        }
    }

    private void remarkOnKnown(Job job) {
        String key = job.spec().flatMap(JobSpec::key).orElseThrow();
        screen.remark("The spool already has the key " + key + ", and a key runs only once."
                + job.result()
                        .filter(result -> !result.succeeded())
                        .map(result -> " Its job ended as " + result.outcome() + ", and \"jqsub retry\" runs it again.")
                        .orElse(""));
    }

    private ResourceRequest worker(JobSpec task) {
        ResourceRequest request =
                ResourceRequest.threads(workerCpus == null ? task.resources().threadsPerTask() : workerCpus);
        request = workerMemory == null ? request : request.withMemory(workerMemory);
        return workerTime == null ? request : request.withWallTime(workerTime);
    }
}
