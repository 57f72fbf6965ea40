package io.github.jqsub.nextflow;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** Runs pipelines in Nextflow itself. */
@EnabledForJreRange(max = JRE.JAVA_23, disabledReason = "Nextflow 24.10 does not run on later JDKs")
class PipelineTest {
    private static final String POOL =
            "jqsub { address = 'slurm'; pool { cpus = 4; memory = '2 GB'; time = '20m'; workers = 2; idleTime = '10m' } }\n";

    @TempDir
    Path directory;

    private static void assertChecksPass(NextflowRun run) throws Exception {
        assertThat(run.await(0))
                .contains("RESULT 220", "RESULT FLAKY passed", "RESULT HUNGRY passed")
                .contains("HUNGRY: The job ended as OUT_OF_MEMORY (exit status 137)")
                .containsPattern("IMPOSSIBLE: The job cannot run: (?s).*100000");
        assertThat(run.trace())
                .filteredOn(task -> task.startsWith("ADD COMPLETED 0 "))
                .hasSize(10);
    }

    @Test
    void aPipelineRunsWithoutACluster() throws Exception {
        String cpus = "" + Math.min(2, Runtime.getRuntime().availableProcessors());
        try (NextflowRun run =
                new NextflowRun(directory, "checks.nf", "jqsub.address = 'local'", "--cpus", cpus, "--overrun")) {
            assertChecksPass(run);
            assertThat(run.output())
                    .contains("SLOW: The job ended as TIMED_OUT (exit status 140)", "RESULT SLOW passed");
        }
    }

    @Test
    @OnRealScheduler("slurm")
    void aPipelineRunsOnSlurmAndResumes() throws Exception {
        try (NextflowRun run = new NextflowRun(directory, "checks.nf", "jqsub.address = 'slurm'")) {
            assertChecksPass(run);
            assertThat(run.trace())
                    .filteredOn(task -> task.matches(".* \\d+(_\\d+)?"))
                    .hasSize(24);
            assertThat(run.count("sbatch")).isBetween(6, 20);
        }
        try (NextflowRun run = new NextflowRun(directory, "checks.nf", "jqsub.address = 'slurm'", "-resume")) {
            assertThat(run.await(0)).contains("RESULT 220");
            assertThat(run.count("sbatch")).isZero();
        }
    }

    @Test
    @OnRealScheduler("slurm")
    void slurmListsEachJobByItsProcessAndAnInterruptCancelsAllInOneCommand() throws Exception {
        try (NextflowRun run = new NextflowRun(directory, "endless.nf", "jqsub.address = 'slurm'")) {
            run.until(() -> queued().size() == 20 && Files.exists(directory.resolve("started")));
            assertThat(queued()).filteredOn("nf-LEFT"::equals).hasSize(10);
            assertThat(queued()).filteredOn("nf-RIGHT"::equals).hasSize(10);
            run.interrupt();
            run.await(1);
            assertThat(queued()).isEmpty();
            assertThat(run.count("scancel")).isEqualTo(1);
        }
    }

    @Test
    @OnRealScheduler("slurm")
    void aPipelineRunsInAPool() throws Exception {
        try (NextflowRun run = new NextflowRun(
                directory, "checks.nf", POOL + "process { withName: FLAKY { cpus = 5 } }", "--overrun")) {
            assertChecksPass(run);
            assertThat(run.output())
                    .contains("SLOW: The job ended as TIMED_OUT (exit status 140)", "RESULT SLOW passed")
                    .containsOnlyOnce("more CPUs than a worker has");
            assertThat(run.trace())
                    .filteredOn(task -> task.matches(".* jq\\w+-\\d+"))
                    .hasSize(24);
            assertThat(run.count("sbatch")).as("two workers, and FLAKY twice").isBetween(3, 4);
        }
    }

    @Test
    @OnRealScheduler("slurm")
    void anInterruptLeavesNoWorker() throws Exception {
        try (NextflowRun run = new NextflowRun(directory, "endless.nf", POOL)) {
            run.until(() -> Files.exists(directory.resolve("started")));
            assertThat(queued()).isNotEmpty();
            run.interrupt();
            run.await(1);
            assertThat(run.count("scancel")).isLessThanOrEqualTo(1);
            for (int i = 0; !queued().isEmpty(); i++) {
                assertThat(i).as("looks at the queue").isLessThan(150);
                Thread.sleep(200);
            }
        }
    }

    /** Returns the names of this test's jobs that wait or run. */
    private List<String> queued() {
        return Transport.local()
                .run(Command.of("squeue", "--noheader", "--array", "--states=PD,R", "--format=%j %Z"))
                .checkedStdout()
                .lines()
                .filter(line -> line.contains(directory.getFileName().toString()))
                .map(line -> line.substring(0, line.indexOf(' ')))
                .toList();
    }
}
