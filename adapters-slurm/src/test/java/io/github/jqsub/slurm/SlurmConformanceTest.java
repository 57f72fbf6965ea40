package io.github.jqsub.slurm;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@OnRealScheduler("slurm")
@Execution(ExecutionMode.CONCURRENT)
class SlurmConformanceTest extends ConformanceSuite {
    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder(Slurm.adapter()).withDirectory(directory).connect();
    }
}
