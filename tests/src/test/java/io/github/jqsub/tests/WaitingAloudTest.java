package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A program that has no logging provider still learns why it waits. */
@Timeout(120)
class WaitingAloudTest {
    @TempDir
    Path directory;

    /** Meets one kind of wait after another. */
    static final class User {
        private static final JobSpec JOB = JobSpec.command("work");
        private static final Duration HOUR = Duration.ofHours(1);

        public static void main(String[] args) {
            try (FakeScheduler fake = FakeScheduler.create()) {
                fake.outage(Duration.ofMinutes(2)).submit(JOB);
            }
            try (FakeScheduler fake = FakeScheduler.create().limitQueue(1)) {
                fake.submitAll(List.of(JOB, JOB));
            }
            try (FakeScheduler fake = FakeScheduler.builder()
                    .withEngine(engine -> engine.withMaxQueued(1))
                    .build()) {
                fake.when(spec -> true, FakeRun.success().taking(HOUR)).submitAll(List.of(JOB, JOB, JOB));
            }
            try (FakeScheduler fake = FakeScheduler.create()) {
                fake.when(spec -> true, FakeRun.success().afterWaiting(HOUR));
                fake.submit(JOB.withName("two\nlines")).await();
                fake.submit(JOB).await();
            }
            try (Scheduler local = Schedulers.local()) {
                local.submit(JobSpec.shell("until grep -q 'local scheduler' log; do sleep 0.1; done")
                        .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(20))));
            }
        }
    }

    private List<String> run(String leftOut) throws Exception {
        String classPath = String.join(
                File.pathSeparator,
                JavaPath.of(User.class).classPath().stream()
                        .filter(entry -> !entry.matches(".*(surefire|" + leftOut + ").*"))
                        .toList());
        Path log = directory.resolve("log");
        Process user = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath,
                        User.class.getName())
                .directory(directory.toFile())
                .redirectError(log.toFile())
                .start();
        assertThat(user.waitFor()).as(Files.readString(log)).isZero();
        return Files.readAllLines(log).stream()
                .filter(line -> !line.startsWith("SLF4J"))
                .toList();
    }

    @Test
    void eachLongWaitGetsOneLineOnTheErrorOutput() throws Exception {
        assertThat(run("slf4j-simple"))
                .allMatch(line -> line.startsWith("jqsub: "))
                .satisfiesExactly(
                        line -> assertThat(line).contains("will be tried again", "down"),
                        line -> assertThat(line).contains("Waiting for room in the queue"),
                        line -> assertThat(line).contains("withMaxQueued"),
                        line -> assertThat(line).contains("has not started", "two lines"),
                        line -> assertThat(line).contains("local scheduler", "1 job"));
    }
}
