package io.github.jqsub.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

@OnRealScheduler("slurm")
class OnSlurmTest extends InSpool {
    private List<String> route = List.of();

    @Override
    List<String> options() {
        return ImmutableList.copyOf(Iterables.concat(super.options(), route));
    }

    @Test
    void theNextMorning() throws IOException {
        ResourceRequest small = ResourceRequest.serial().withWallTime(Duration.ofMinutes(5));
        JobSpec held = JobSpec.shell("true").withResources(small).withHold();
        try (Scheduler slurm =
                Schedulers.builder("slurm").withDirectory(directory).connect()) {
            slurm.submit(held.withKey("held"));
            String id = slurm.submit(held.withKey("removed")).nativeId().orElseThrow();
            slurm.submit(JobSpec.shell("cat input").withResources(small).withKey("run"));
            Transport.local()
                    .run(io.github.jqsub.transport.Command.of("scancel", id))
                    .checkedStdout();
        }
        try {
            assertThat(jqsub("status", "--watch", "run").code()).isEqualTo(1);
            Map<Path, String> before = spool();
            assertThat(jqsub("status").succeeded())
                    .containsPattern("held +HELD")
                    .containsPattern("removed +CANCELLED")
                    .containsPattern("run +FAILED");
            assertThat(spool()).isEqualTo(before);
            file("input", "mended\n");
            jqsub("retry", "run", "--wait").succeeded();
            assertThat(jqsub("log", "run").succeeded()).isEqualTo("mended\n");
        } finally {
            assertThat(jqsub("cancel", "--all").succeeded()).contains("Cancelled 1 job.");
        }
        assertThat(jqsub("clear", "--all").succeeded()).contains("Cleared 3 jobs.");
    }

    @Test
    void resumeStoresTheEndOfAJobThatWasRemovedWhileNoDriverRan() throws IOException {
        String id;
        try (Scheduler slurm =
                Schedulers.builder("slurm").withDirectory(directory).connect()) {
            id = slurm.submit(JobSpec.shell("true").withHold()).nativeId().orElseThrow();
        }
        Transport.local()
                .run(io.github.jqsub.transport.Command.of("scancel", id))
                .checkedStdout();
        jqsub("resume").succeeded();
        try (Scheduler slurm =
                Schedulers.builder("slurm").withDirectory(directory).connect()) {
            assertThat(slurm.storedJobs().get(0).result().map(JobResult::outcome))
                    .contains(Outcome.CANCELLED);
        }
    }

    @Test
    void cancellingAllTakesOutTheHeldChildOfAJobThatWasRemoved() {
        JobSpec parent = JobSpec.shell("true").withHold().withRetry(Retry.untilDone(2));
        List<String> ids;
        try (Scheduler slurm =
                Schedulers.builder("slurm").withDirectory(directory).connect()) {
            ids = slurm.submitAll(List.of(parent, JobSpec.shell("true").afterSuccessOf(parent))).jobs().stream()
                    .map(job -> job.nativeId().orElseThrow())
                    .toList();
        }
        Transport.local()
                .run(io.github.jqsub.transport.Command.of("scancel", ids.get(0)))
                .checkedStdout();
        jqsub("cancel", "--all").succeeded();
        assertThat(Transport.local()
                        .run(io.github.jqsub.transport.Command.of(
                                "squeue", "--noheader", "--states=PENDING", "--jobs=" + ids.get(1)))
                        .stdout())
                .isEmpty();
    }

    @Test
    @OnRealScheduler({"slurm", "ssh"})
    void overSsh() throws IOException {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        route = List.of(
                "--on",
                "slurm+ssh://testbed",
                "--ssh-config",
                System.getenv().getOrDefault("JQSUB_SSH_CONFIG", "/var/lib/testbed/ssh/config"));
        String script = file("job.sh", "#!/bin/sh\n#$ -l h_rt=00:05:00\n#$ -cwd\necho from afar\n");
        jqsub("submit", "--key", "far", script).succeeded();
        assertThat(jqsub("log", "--follow", "far").succeeded()).isEqualTo("from afar\n");
        jqsub("resume", "--wait").succeeded();
        assertThat(jqsub("status", "--json").succeeded()).contains("\"outcome\":\"SUCCEEDED\"");
    }
}
