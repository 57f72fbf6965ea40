package io.github.jqsub.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.engine.spool.Writes;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Submissions whose text is written in several pieces. */
@Timeout(120)
class LargeSubmissionTest {
    private static final String PADDING = "x".repeat(100_000);

    private final List<JobSpec> specs = IntStream.range(0, Writes.PIECE / PADDING.length() + 5)
            .mapToObj(i -> JobSpec.command("sh", "-c", "echo $0 ${#1}", "job" + i, PADDING)
                    .withKey("job" + i))
            .toList();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachJobGetsItsOwnArgumentsAndIsFoundAgain(boolean inFarm) {
        List<JobId> ids;
        try (Scheduler scheduler = connect()) {
            JobGroup group = inFarm ? scheduler.farm(specs, ResourceRequest.threads(2), 1) : scheduler.submitAll(specs);
            assertThat(group.await()).allMatch(JobResult::succeeded);
            assertThat(group.jobs().stream().map(Job::stdout))
                    .containsExactlyElementsOf(
                            Lists.transform(specs, spec -> spec.key().orElseThrow() + " 100000\n"));
            ids = group.jobs().stream().map(Job::id).toList();
        }
        try (Scheduler scheduler = connect()) {
            assertThat(scheduler.submitAll(specs).jobs().stream().map(Job::id)).containsExactlyElementsOf(ids);
        }
    }

    private Scheduler connect() {
        return Schedulers.localBuilder(2).withDirectory(directory).connect();
    }
}
