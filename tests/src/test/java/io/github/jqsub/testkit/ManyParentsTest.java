package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real wrapper behind many parents. */
@DisabledOnOs(OS.WINDOWS)
class ManyParentsTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyTheSuccessOfAllLeavesTheMarkThatSparesOtherTasksTheCheck(boolean succeed, @TempDir Path directory)
            throws IOException {
        try (Scheduler local =
                Schedulers.builder("local").withDirectory(directory).connect()) {
            JobSpec parents = JobSpec.shell(succeed ? "true" : "[ $JQSUB_INDEX != 10 ]")
                    .asArray(1, 10)
                    .withHold();
            JobGroup group = local.submitAll(
                    List.of(parents, JobSpec.command("echo").asArray(1, 3).afterSuccessOf(parents)));
            group.release();
            group.await();
            assertThat(group.jobs().get(1).stdout()).isEqualTo(succeed ? "\n\n\n" : "");
        }
        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files.filter(file -> file.toString().endsWith(".met"))).hasSize(succeed ? 1 : 0);
        }
    }
}
