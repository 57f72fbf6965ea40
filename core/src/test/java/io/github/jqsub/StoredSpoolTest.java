package io.github.jqsub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every release must open the sample of each format. The samples never change. */
class StoredSpoolTest {
    @TempDir
    Path directory;

    /** Opens a sample as if it had been stored in the test's directory. */
    private Scheduler open(Object format) throws IOException {
        Path sample = Path.of("src/test/resources/spool-" + format);
        try (Stream<Path> files = Files.walk(sample)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path copy = directory.resolve(".jqsub").resolve(sample.relativize(file));
                Files.createDirectories(copy.getParent());
                Files.writeString(copy, Files.readString(file).replace("/home/user", directory.toString()));
            }
        }
        return Schedulers.builder("local").withDirectory(directory).connect();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void everyFormatOpensWhole(int format) throws IOException {
        try (Scheduler scheduler = open(format)) {
            Map<String, Job> jobs = new LinkedHashMap<>();
            scheduler
                    .storedJobs()
                    .forEach(stored -> jobs.put(stored.spec().name().orElseThrow(), scheduler.attach(stored.id())));
            if (format >= 3) {
                assertThat(jobs.remove("pooled").stdout()).isEqualTo("in a pool\n");
                assertThat(jobs.remove("pool").await().succeeded()).isTrue();
            }

            assertThat(Maps.transformValues(jobs, job -> job.await().outcome()))
                    .containsExactlyInAnyOrderEntriesOf(Map.of(
                            "greeting",
                            Outcome.SUCCEEDED,
                            "broken",
                            Outcome.FAILED,
                            "orphan",
                            Outcome.DEPENDENCY_FAILED,
                            "array",
                            Outcome.SUCCEEDED,
                            "slow",
                            Outcome.TIMED_OUT,
                            "held",
                            Outcome.CANCELLED,
                            "task",
                            Outcome.SUCCEEDED,
                            "farm",
                            Outcome.SUCCEEDED));
            assertThat(jobs.get("greeting").stdout()).isEqualTo("a\tb\nc\\");
            assertThat(jobs.get("broken").await().exitCode()).hasValue(3);
            assertThat(jobs.get("broken").stderr()).isEqualTo("why\n");
            assertThat(jobs.get("array").stdout()).isEqualTo("2\n4\n");
            assertThat(jobs.get("slow").attempts()).hasSize(2);
            assertThat(jobs.get("task").stdout()).isEqualTo("farmed\n");

            JobSpec greeting = JobSpec.command("printf", "%s", "a\tb\nc\\")
                    .withName("greeting")
                    .withKey("first")
                    .withTag("for", "tests")
                    .withoutInheritedEnvironment();
            assertThat(scheduler.submit(greeting)).isEqualTo(jobs.get("greeting"));
        }
    }

    @Test
    void aSpoolThatWasRunAgainOpensWhole() throws IOException {
        Files.writeString(directory.resolve("in.1"), "edited");
        Files.writeString(directory.resolve("in.2"), "c");
        try (Scheduler scheduler = open("3-reruns")) {
            Job array = scheduler.find("array").orElseThrow();
            assertThat(array.stdout()).isEqualTo("ac");
            assertThat(scheduler.planAll(List.of(array.spec().orElseThrow())))
                    .singleElement()
                    .hasToString("run array[1]: its input in.1 has changed");
            assertThat(scheduler.find("continued").flatMap(Job::spec).flatMap(JobSpec::retry))
                    .contains(Retry.untilDone(3).whileExitCode(75).until("true").afterFailure(Duration.ofMinutes(1)));
            assertThat(scheduler.find("forgotten")).isEmpty();
        }
    }

    @Test
    void aLaterFormatIsRefusedAndLeftAlone() throws IOException {
        try (Scheduler scheduler = open(1)) {
            Files.writeString(directory.resolve(".jqsub/format"), "jqsub spool 99\n");
            assertThatThrownBy(() -> scheduler.submit(JobSpec.command("true"))).hasMessageContaining("jqsub spool 99");
            assertThatThrownBy(() -> scheduler.clearEnded(Duration.ZERO)).hasMessageContaining("later release");
            assertThat(directory.resolve(".jqsub/keys/0")).isNotEmptyFile();
        }
    }
}
