package io.github.jqsub.loadleveler;

import static io.github.jqsub.api.ResourceRequest.hybrid;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static io.github.jqsub.api.ResourceRequest.wholeNodes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class KeywordsTest {
    private static final JobSpec JOB = JobSpec.command("./sim");

    private static Rendered plan(JobSpec spec) {
        return Rendered.at(Rendered.ANYWHERE, spec);
    }

    static Stream<Arguments> requests() {
        return Stream.of(
                arguments(serial(), "job_type = serial"),
                arguments(
                        threads(8).withMemory(Memory.gib(2)).withCpuTime(Duration.ofHours(1)),
                        "job_type = serial; resources = ConsumableCpus(8) ConsumableMemory(2 gb); job_cpu_limit = 08:00:00"),
                arguments(mpi(10), "job_type = parallel; total_tasks = 10; blocking = unlimited"),
                arguments(mpi(8).withTasksPerNode(4), "job_type = parallel; node = 2; tasks_per_node = 4"),
                arguments(mpi(10).withTasksPerNode(4), "job_type = parallel; node = 3; total_tasks = 10"),
                arguments(
                        hybrid(4, 2).withNodes(2).withMemory(Memory.gib(2)),
                        "job_type = parallel; node = 2; total_tasks = 4; resources = ConsumableCpus(2) ConsumableMemory(512 mb)"),
                arguments(
                        mpi(4).withMemoryPerNode(Memory.gib(3)),
                        "job_type = parallel; total_tasks = 4; blocking = unlimited; node_resources = ConsumableMemory(3 gb)"),
                arguments(wholeNodes(3), "job_type = parallel; node = 3; tasks_per_node = 1; node_usage = not_shared"),
                arguments(
                        serial().withWallTime(Duration.ofDays(2).plusMillis(1)),
                        "job_type = serial; wall_clock_limit = 48:00:01"));
    }

    @ParameterizedTest
    @MethodSource("requests")
    void writesTheRequest(ResourceRequest request, String expected) {
        assertThat(String.join("; ", plan(JOB.withResources(request)).keywords()))
                .isEqualTo(expected + "; notification = never; restart = no");
    }

    @Test
    void writesTheOtherSettingsWithTheStartInTheClustersZone() {
        JobSpec spec = JOB.withQueue("long")
                .withAccount("p7")
                .withMail("me@example.org", Mail.Event.FAIL)
                .withStartTime(Instant.parse("2030-07-01T10:00:00Z"))
                .asRerunnable();
        assertThat(plan(spec).keywords())
                .contains(
                        "class = long",
                        "account_no = p7",
                        "notification = error",
                        "notify_user = me@example.org",
                        "startdate = 07/01/2030 12:00:00",
                        "restart = yes");
    }

    @Test
    void refusesWhatItCannotSayByName() {
        assertThatThrownBy(() -> plan(JOB.withResources(serial().withGpus(1)))).hasMessageContaining("GPUs");

        assertThatThrownBy(() -> plan(JOB.withNativeOption("loadleveler", "Output = x")))
                .hasMessageContaining("withStdout");
        for (String raw : List.of("queue", "comment = a \\")) {
            assertThatThrownBy(() -> plan(JOB.withNativeOption("loadleveler", raw)))
                    .hasMessageContaining("keyword = value");
        }
    }

    @Test
    void anArrayIsAStepForEachTaskChainedByItsThrottle() {
        List<String> header = LoadLeveler.adapter().header(plan(JOB).submission("a b", 3, OptionalInt.of(2), true));
        assertThat(header).startsWith("# @ job_name = a_b").noneMatch(line -> line.contains("$("));
        assertThat(Collections.frequency(header, "# @ queue")).isEqualTo(3);
        assertThat(Collections.frequency(header, "# @ hold = user")).isEqualTo(3);
        assertThat(header).containsOnlyOnce("# @ output = jqabcdefghijkl.2.log");
        assertThat(header)
                .filteredOn(line -> line.contains("dependency"))
                .containsExactly("# @ dependency = (jq_jqabcdefghijkl_1 == 0) || (jq_jqabcdefghijkl_1 != 0)");
    }
}
