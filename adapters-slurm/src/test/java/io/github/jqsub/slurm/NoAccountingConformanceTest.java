package io.github.jqsub.slurm;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The suite where {@code sacct} answers as it does on a cluster that keeps no accounts. */
@OnRealScheduler("slurm")
@Execution(ExecutionMode.CONCURRENT)
class NoAccountingConformanceTest extends ConformanceSuite {
    @TempDir
    static Path bin;

    @BeforeAll
    static void disableAccounting() {
        RealSlurm.writeProgram(bin.resolve("sacct"), RealSlurm.NO_ACCOUNTING);
    }

    @Override
    protected Scheduler connect(Path directory) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("PATH", bin + ":" + System.getenv("PATH"));
        return Schedulers.builder("slurm")
                .withTransport(Transport.local(environment))
                .withDirectory(directory)
                .connect();
    }
}
