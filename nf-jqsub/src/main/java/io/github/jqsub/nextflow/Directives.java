package io.github.jqsub.nextflow;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.sge.GridEngine;
import java.time.Duration;
import java.util.Optional;
import nextflow.executor.res.AcceleratorResource;
import nextflow.processor.TaskConfig;
import nextflow.util.MemoryUnit;

/**
 * Maps the directives of a process to a job's settings. As under Nextflow's own executors, {@code clusterOptions} has
 * the last word, so a directive is left out if those options state the same thing.
 *
 * @param dialect the connected scheduler
 * @param account the account that is charged
 * @param isMemoryPerCpu whether memory is asked for by the CPU
 */
record Directives(String dialect, Optional<String> account, boolean isMemoryPerCpu) {
    /** Returns a copy of a job that asks for what the directives do. */
    JobSpec apply(TaskConfig directives, JobSpec job) {
        ClusterOptions options = new ClusterOptions(dialect, directives.getClusterOptions());
        JobSpec stated = options.stated();
        ResourceRequest raw = stated.resources();
        int cpus = directives.getCpus();
        boolean optionsCountCpus = raw.totalCpus().orElse(raw.tasks()) > 1;

        JobSpec spec = job.withResources(limits(ResourceRequest.threads(optionsCountCpus ? 1 : cpus), directives, raw));
        if (dialect.equals("slurm") && optionsCountCpus && raw.threadsPerTask() == 1 && cpus > 1) {
            spec = spec.withNativeOption(dialect, "--cpus-per-task=" + cpus);
        }
        Optional<String> environment = Values.text(directives.get("penv"));
        if (dialect.equals("sge") && !optionsCountCpus && environment.isPresent()) {
            spec = spec.withOptions(GridEngine.parallelEnvironment(environment.get()));
        }
        Optional<String> queue = Values.text(directives.get("queue"));
        if (queue.isPresent() && stated.queue().isEmpty()) {
            spec = spec.withQueue(queue.get());
        }
        return account.map(spec::withAccount).orElse(spec).withOptions(options.toOptions());
    }

    /** Adds the memory, time and GPUs that the raw options leave open. */
    private ResourceRequest limits(ResourceRequest cpus, TaskConfig directives, ResourceRequest raw) {
        ResourceRequest request = cpus;
        MemoryUnit memory = directives.getMemory();
        if (memory != null && memory.toBytes() > 0 && raw.totalMemory().isEmpty()) {
            Memory amount = Values.memory(memory);
            if (isMemoryPerCpu) {
                request = request.withMemoryPerCpu(amount.dividedBy(directives.getCpus()));
            } else {
                request = raw.tasks() > 1 ? request.withMemoryPerNode(amount) : request.withMemory(amount);
            }
        }
        nextflow.util.Duration time = directives.getTime();
        if (time != null && time.toMillis() > 0 && raw.wallTime().isEmpty()) {
            request = request.withWallTime(Duration.ofMillis(time.toMillis()));
        }
        AcceleratorResource gpus = directives.getAccelerator();
        if (gpus != null && gpus.getRequest() != null && gpus.getRequest() > 0 && raw.gpus() == 0) {
            request = gpus.getType() == null
                    ? request.withGpus(gpus.getRequest())
                    : request.withGpus(gpus.getRequest(), gpus.getType());
        }
        return request;
    }
}
