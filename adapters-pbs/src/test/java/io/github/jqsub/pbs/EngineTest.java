package io.github.jqsub.pbs;

import static io.github.jqsub.pbs.Fixtures.JOB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Both dialects under the engine, on prepared answers. */
class EngineTest {
    private static Scheduler connect(String address, ScriptedTransport replay, Path directory) {
        return Schedulers.builder(address)
                .withTransport(replay)
                .withSite(Site.of("anywhere", address))
                .withDirectory(directory)
                .withTimeline(new Still())
                .connect();
    }

    /** Time that passes only in waits, and runs nothing in the background. */
    private static final class Still implements Timeline {
        private Instant now = Instant.parse("2027-01-01T00:00:00Z");

        @Override
        public Instant now() {
            return now;
        }

        @Override
        public void schedule(Lane lane, Duration delay, Runnable task) {}

        @Override
        public void callBack(Runnable callback) {}

        @Override
        public boolean await(CompletableFuture<?> future, Optional<Duration> timeout) {
            now = now.plus(timeout.orElse(Duration.ZERO));
            return future.isDone();
        }

        @Override
        public void close() {}
    }

    @ParameterizedTest
    @CsvSource({"openpbs/version, pbspro", "torque/version, torque"})
    void autoTellsTheDialectsApart(String recording, String dialect, @TempDir Path directory) {
        try (Scheduler scheduler = Schedulers.builder("auto")
                .withTransport(Replay.of(recording, recording))
                .withDirectory(directory)
                .connect()) {
            assertThat(scheduler.dialect()).isEqualTo(dialect);
        }
    }

    @Test
    void heldJobsAreNotPackedOnPbsProAndOthersAre(@TempDir Path directory) {
        ScriptedTransport replay = Replay.of("openpbs/version")
                .then(0, "1.s\n", "")
                .then(0, "2.s\n", "")
                .then(0, "3[].s\n", "");
        try (Scheduler scheduler = connect("pbspro", replay, directory)) {
            assertThat(scheduler
                            .submitAll(List.of(JOB.withHold(), JOB.withName("b").withHold(), JOB, JOB.withName("d")))
                            .jobs())
                    .extracting(job -> job.nativeId().orElseThrow())
                    .containsExactly("1.s", "2.s", "3[1].s", "3[2].s");
        }
    }

    private static Outcome runWithoutHistory(JobSpec spec, String log, Path directory) throws IOException {
        return runWithoutHistory(spec, log, "", directory);
    }

    /**
     * Runs a job's script here, or an array's first task, for an OpenPBS without history. A {@code sleep} in it is hit by the
     * node's TERM, and a {@code qstat} prints the listing.
     */
    private static Outcome runWithoutHistory(JobSpec spec, String log, String listing, Path directory)
            throws IOException {
        boolean isArray = spec.array().isPresent();
        ScriptedTransport replay = Replay.of("openpbs/version")
                .then(0, isArray ? "1[].s\n" : "1.s\n", "")
                .then(Replay.of("openpbs/status-unknown-id"))
                .then(Replay.of("openpbs/status-x-history-off"));
        IntStream.range(0, 100).forEach(i -> replay.then(Replay.of("openpbs/status-unknown-id")));
        try (Scheduler scheduler = Schedulers.builder("pbspro")
                .withTransport(replay)
                .withSite(Site.of("anywhere", "pbspro"))
                .withDirectory(directory)
                .connect()) {
            Job job = scheduler.submit(spec);
            Command qsub = replay.commands().get(1);
            Files.writeString(Path.of(qsub.directory().orElseThrow(), Iterables.getLast(qsub.words())), log);
            Path bin = directory.resolve("bin");
            Fixtures.standIn(bin, "sleep", "kill -TERM $PPID");
            Fixtures.standIn(bin, "qstat", "printf %s " + Shell.quote(listing));
            Transport.local()
                    .run(Command.of("sh", "-c", qsub.input())
                            .withVariable("PATH", bin + ":" + System.getenv("PATH"))
                            .withVariable("PBS_ARRAY_INDEX", isArray ? "1" : "")
                            .withVariable("PBS_JOBID", isArray ? "1[1].s" : "1.s"));
            return (isArray ? job.tasks().jobs().get(0) : job).await().outcome();
        }
    }

    @Test
    void aSignalThatReachesTheWrapperLastIsNoSuccess(@TempDir Path directory) throws IOException {
        assertThat(runWithoutHistory(JOB, "", directory)).isEqualTo(Outcome.CANCELLED);
    }

    @ParameterizedTest
    @EnabledOnOs(OS.LINUX)
    @CsvSource({"openpbs/status-task-being-requeued, PREEMPTED", "openpbs/status-task-being-deleted, CANCELLED"})
    void aTaskThatIsRequeuedIsToldFromOneThatIsDeleted(String recording, Outcome outcome, @TempDir Path directory)
            throws IOException {
        JobSpec killed = JobSpec.command("/bin/sh", "-c", "kill -TERM $$").asArray(1, 2);
        assertThat(runWithoutHistory(killed, "", Replay.stdout(recording), directory))
                .isEqualTo(outcome);
    }

    @Test
    void withoutHistoryTheLogTellsALimitFromADeletion(@TempDir Path directory) throws IOException {
        assertThat(runWithoutHistory(
                        JobSpec.command("/bin/sh", "-c", "kill -TERM $$"),
                        "=>> PBS: job killed: mem 595768kb exceeded limit 102400kb\nTerminated\n",
                        directory))
                .isEqualTo(Outcome.OUT_OF_MEMORY);
    }

    @Test
    void aReleaseWaitsUntilTorqueHasCreatedTheArray(@TempDir Path directory) {
        ScriptedTransport replay = Replay.of("torque/version")
                .then(0, "37[].node1\n", "")
                .then(Replay.of("torque/status-array-being-created"))
                .then(0, Replay.stdout("torque/status-array-held").replace("36[", "37["), "")
                .then(Replay.of("torque/release-held"))
                .then(0, Replay.stdout("torque/status-array-throttled").replace("32[", "37["), "");
        try (Scheduler scheduler = connect("torque", replay, directory)) {
            scheduler.submit(JOB.asArray(1, 2).withHold()).release();
        }
        assertThat(replay.lines())
                .containsSequence("qstat -t -f -1 37[].node1", "qstat -t -f -1 37[].node1", "qrls 37[].node1");
    }

    @Test
    void thatWaitEndsWithTheCallersPatience(@TempDir Path directory) {
        ScriptedTransport replay = Replay.of("torque/version").then(0, "37[].node1\n", "");
        IntStream.range(0, 100).forEach(i -> replay.then(Replay.of("torque/status-array-being-created")));
        try (Scheduler scheduler = connect("torque", replay, directory)) {
            assertThatThrownBy(scheduler.submit(JOB.asArray(1, 2))::hold)
                    .hasMessageContaining("still creating the tasks of 37[].node1");
        }
    }
}
