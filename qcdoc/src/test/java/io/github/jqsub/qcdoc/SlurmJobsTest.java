package io.github.jqsub.qcdoc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.slurm.Slurm;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

@OnRealScheduler("slurm")
class SlurmJobsTest extends ProtectedJobs {
    @Override
    Scheduler connect(Path directory) {
        return Schedulers.builder(Slurm.adapter()).withDirectory(directory).connect();
    }

    @Test
    void oneHungRankRestartsAllOfThem() {
        String rank = "echo rank $SLURM_PROCID; if [ $SLURM_PROCID = 1 ] && mkdir hung 2>/dev/null; then sleep 600; fi";
        Job job = scheduler.submit(protect(Duration.ofSeconds(8), JobSpec.command("sh", "-c", rank))
                .withResources(ResourceRequest.mpi(2).withWallTime(Duration.ofMinutes(2))));

        assertThat(job.await().outcome()).as(job.stderr()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(job.stdout().lines()).containsExactlyInAnyOrder("rank 0", "rank 1", "rank 0", "rank 1");
    }

    /** Hides all other jobs, so that the test holds none of the cluster's. */
    private Scheduler showingOnly(String name) {
        return Reflection.newProxy(
                Scheduler.class,
                (proxy, method, arguments) -> method.getName().equals("list")
                        ? scheduler.list((JobFilter) arguments[0]).stream()
                                .filter(job -> job.name().equals(name))
                                .toList()
                        : method.invoke(scheduler, arguments));
    }

    @Test
    void brokenNodeHoldsTheJobsThatWaitInItsQueue() {
        String name = "waits-" + ProcessHandle.current().pid();
        JobSpec waiting = JobSpec.command("true")
                .withName(name)
                .withStartTime(Instant.now().plus(Duration.ofHours(1)));
        scheduler.submit(waiting.withQueue("short"));
        scheduler.submit(waiting.withQueue("short").asArray(1, 2));
        scheduler.submit(waiting.withQueue("long"));
        Scheduler cluster = showingOnly(name);

        Verdict verdict = RecoveryController.builder(
                        LinuxNode.running(List.of("true"))
                                .healthCommand("false")
                                .build(),
                        LinuxNode.DEFAULT_LIMITS)
                .diagnosticsIn(box.directory)
                .maxPowerCycles(0)
                .whenBroken(QueueHold.of(cluster, "short"))
                .notifier((job, event) -> {})
                .build()
                .run();

        assertThat(verdict.status()).isEqualTo(Verdict.Status.BROKEN);
        assertThat(verdict.events())
                .last()
                .extracting(Event::summary)
                .asString()
                .endsWith("3 held");
        assertThat(cluster.list(JobFilter.mine()))
                .map(job -> job.queue() + " " + job.status().state())
                .containsExactlyInAnyOrder("short HELD", "short HELD", "short HELD", "long PENDING");
    }
}
