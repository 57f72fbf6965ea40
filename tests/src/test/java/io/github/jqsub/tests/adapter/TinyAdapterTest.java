package io.github.jqsub.tests.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Shows that the seven required methods make a working adapter. */
@OnRealScheduler("slurm")
class TinyAdapterTest {
    private static String squeue(Job job, String format) {
        return Transport.local()
                .run(Command.of(
                        "squeue", "-h", "--states=all", "-j", job.nativeId().orElseThrow(), "-o", format))
                .checkedStdout()
                .strip();
    }

    @Test
    @Timeout(120)
    void sevenMethodsRunJobs(@TempDir Path directory) {
        try (Scheduler scheduler =
                Schedulers.builder(new TinyAdapter()).withDirectory(directory).connect()) {
            List<Job> packed = scheduler
                    .submitAll(List.of(
                            JobSpec.shell("env | grep -E '^(JQSUB|SLURM)_'").withHold(),
                            JobSpec.shell("exit 3").withHold()))
                    .jobs();
            Job parent = packed.get(0);
            try {
                assertThat(packed.get(1).nativeId())
                        .contains(parent.nativeId().orElseThrow().replace("_1", "_2"));
                Job child = scheduler.submit(JobSpec.shell("echo child").afterSuccessOf(parent));
                Job unwanted = scheduler.submit(JobSpec.shell("true").afterEndOf(packed.toArray(Job[]::new)));
                assertThat(squeue(unwanted, "%E")).startsWith("afterany:");
                unwanted.hold();
                assertThat(squeue(unwanted, "%r")).isEqualTo("JobHeldUser");
                assertThat(scheduler.list())
                        .filteredOn(row ->
                                row.id().toString().equals(parent.nativeId().orElseThrow()))
                        .extracting(row -> row.status().state())
                        .containsExactly(JobState.HELD);
                unwanted.cancel();
                assertThat(squeue(unwanted, "%T")).isEqualTo("CANCELLED");
                packed.forEach(Job::release);

                assertThat(child.await().outcome()).isEqualTo(Outcome.SUCCEEDED);
                assertThat(child.stdout()).isEqualTo("child\n");
                assertThat(packed.get(1).await().exitCode()).hasValue(3);
                assertThat(unwanted.await().outcome()).isEqualTo(Outcome.CANCELLED);

                Map<String, String> variables = parent.stdout()
                        .lines()
                        .map(line -> line.split("=", 2))
                        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
                // The Slurm adapter is on this class path too, so JobContext alone would not show whose variables it
                // read.
                assertThat(variables)
                        .containsEntry(JobVariables.PASSED_IN, "ID:SLURM_JOB_ID,HOST_RANGES:SLURM_JOB_NODELIST");
                JobContext context = JobContext.of(variables);
                assertThat(context.jobId()).contains(parent.id());
                assertThat(context.arrayIndex()).isEmpty();
                assertThat(context.hosts()).containsExactly(variables.get("SLURM_JOB_NODELIST"));
            } finally {
                scheduler
                        .attachAll(scheduler.storedJobs().stream()
                                .map(StoredJob::id)
                                .toList())
                        .cancel();
            }
        }
    }
}
