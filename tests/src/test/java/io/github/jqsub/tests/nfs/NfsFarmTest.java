package io.github.jqsub.tests.nfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NfsFarmTest extends OnNfs {
    /** Returns tasks that each leave a file for each of their runs. */
    private List<JobSpec> marking(int count, IntFunction<String> then) throws IOException {
        Files.createDirectory(directory.resolve("ran"));
        return IntStream.range(0, count)
                .mapToObj(i -> JobSpec.shell("mktemp ran/" + i + ".XXXX; " + then.apply(i)))
                .toList();
    }

    private List<Integer> runs() {
        return Stream.of(on("server", "ran").toFile().list())
                .map(name -> Integer.valueOf(name.replaceFirst("\\..*", "")))
                .sorted()
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"slurm", "slurm+ssh://login"})
    void aShortFarmSucceeds(String address) throws IOException {
        JobGroup farm = connect(address).farm(marking(6, i -> ""), ResourceRequest.serial(), 1);
        farm.jobs().forEach(task -> ends(task, Outcome.SUCCEEDED));
        assertThat(farm.jobs().get(5).stdout()).startsWith("ran/5.");
        assertThat(runs()).containsExactly(0, 1, 2, 3, 4, 5);
    }

    @Test
    void aShortFarmOfCallsSucceeds() {
        assertThat(connect()
                        .executor(ResourceRequest.serial())
                        .inFarm(ResourceRequest.serial(), 1)
                        .map(Math::sqrt, List.of(4.0, 9.0)))
                .extracting(CompletableFuture::join)
                .containsExactly(2.0, 3.0);
    }

    @Test
    void aLateWorkerOnAnotherNodeSharesTheWorkAndNothingRunsTwice() throws Exception {
        Scheduler scheduler = connect();
        Job other = scheduler.submit(JobSpec.command("sleep", "600").withResources(WHOLE));
        until(() -> other.state() == JobState.RUNNING);
        JobGroup farm = scheduler.farm(
                marking(16, i -> "[ $(ls " + on("server", "ran") + " | wc -l) != 1 ] || { " + awaiting("go") + "}"),
                WHOLE,
                2);
        until(() -> !runs().isEmpty());
        other.cancel();
        // The first task holds up its slot, so the other node must take even the rest of that slot's block.
        until(() -> runs().size() >= 16);
        allow("go");

        farm.jobs().forEach(task -> ends(task, Outcome.SUCCEEDED));
        assertThat(runs()).hasSize(16).doesNotHaveDuplicates();
        assertThat(farm.await().stream()
                        .flatMap(result -> result.hosts().stream())
                        .distinct())
                .hasSize(2);
    }

    @Test
    void cancellingLeavesFinishedTasksSucceededAndNoOtherRuns() throws Exception {
        JobGroup farm = connect().farm(marking(4, i -> i == 2 ? "sleep 600" : ""), ResourceRequest.serial(), 1);
        until(() -> runs().size() == 3);
        farm.cancel();
        assertThat(farm.await())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.SUCCEEDED, Outcome.SUCCEEDED, Outcome.CANCELLED, Outcome.CANCELLED);
        assertThat(runs()).containsExactly(0, 1, 2);
    }

    @Test
    void aTaskThatIsCancelledUnstartedDoesNotRun() throws Exception {
        JobGroup farm = connect().farm(marking(400, i -> ""), ResourceRequest.serial(), 1);
        until(() -> runs().size() > 5);
        farm.cancel();
        List<JobResult> results = farm.await();
        assertThat(runs()).allMatch(task -> results.get(task).startTime().isPresent());
    }

    @Test
    void aPoolTakesLaterTasksAndRunsChildrenWithoutADriver() throws Exception {
        UnaryOperator<Schedulers.Builder> pooled = builder -> builder.withPool(ResourceRequest.threads(2), 1);
        Scheduler first = connect("slurm", pooled);
        ends(first.submit(JobSpec.command("true")), Outcome.SUCCEEDED);
        JobSpec parent = JobSpec.shell(awaiting("go") + "echo made >made").withKey("parent");
        List<JobSpec> graph = List.of(
                parent, JobSpec.shell("cat made; : >read").withKey("child").afterSuccessOf(parent));
        first.submitAll(graph);
        first.close();
        allow("go");
        untilMade("read");
        Job child = connect("slurm", pooled).submitAll(graph).jobs().get(1);
        ends(child, Outcome.SUCCEEDED);
        assertThat(child.stdout()).isEqualTo("made\n");
    }
}
