package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Usage;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the engine makes of a scheduler whose word cannot be taken as it stands. */
class EvidenceTest {
    private static final JobSpec WORK = JobSpec.command("work").withName("mine");

    private final FakeScheduler base = FakeScheduler.builder().build();
    private final List<String> commands = new ArrayList<>();
    private Function<String, Observation.Builder> row =
            id -> Observation.of(id, "PD").state(JobState.PENDING).token(this.token);
    private String token = "";
    private int submissions;

    private final Scheduler scheduler = Schedulers.builder(Reflection.newProxy(SchedulerAdapter.class, this::answer))
            .withTransport(new MemoryTransport(base.cluster.mount(), base.cluster.directory))
            .withTimeline(base.cluster.time.newTimeline(() -> {}))
            .withSite(Site.of("site", "odd"))
            .connect();

    /** A scheduler that starts nothing, and lists each job as {@link #row} says. */
    private Object answer(Object proxy, Method method, Object[] arguments) throws Throwable {
        return switch (method.getName()) {
            case "dialect" -> "odd";
            case "traits" -> Traits.of("", "");
            case "connect" -> proxy;
            case "describe" -> null;
            case "header" -> List.of();
            case "nativeName" -> ((Submission) arguments[0]).name();
            case "submit" -> {
                token = ((Submission) arguments[1]).tracking().orElseThrow().token();
                yield new Accepted(Integer.toString(++submissions), "");
            }
            case "query" ->
                ((Set<?>) arguments[1])
                        .stream().map(id -> row.apply((String) id).build()).toList();
            case "history" -> Optional.of(List.of());
            case "control" -> {
                commands.add(arguments[1].toString());
                yield Map.of();
            }
            default -> InvocationHandler.invokeDefault(proxy, method, arguments);
        };
    }

    private Observation.Builder withoutToken(String id, String name, Instant submitted) {
        return Observation.of(id, "R")
                .state(JobState.PENDING)
                .listedAs(name, "user", "")
                .usage(new Usage(
                        Optional.of(submitted),
                        Optional.empty(),
                        Optional.empty(),
                        List.of(),
                        Optional.empty(),
                        Optional.empty()));
    }

    @Test
    void aSuccessWithoutARecordIsANodeThatFailedAndIsSealed() {
        row = id -> Observation.of(id, "COMPLETED")
                .ended(Outcome.SUCCEEDED)
                .exitCode(0)
                .token(token);
        Job job = scheduler.submit(WORK.withRetry(Retry.upTo(2)));

        assertThat(job.await().explanation()).contains("did not launch", "did not run");
        assertThat(job.attempts())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.NODE_FAILED, Outcome.NODE_FAILED);
        assertThat(base.cluster.files.read(
                        base.cluster.directory + "/.jqsub/jobs/" + job.id().token() + "/0.1"))
                .get()
                .asString()
                .endsWith("sealed;\n");
    }

    @ParameterizedTest
    @CsvSource({"other, 0", "mine, 3600", "mine, -3600"})
    void anotherJobUnderTheSameIdIsNeitherBelievedNorCancelled(String name, int secondsLater) {
        Instant submitted = base.now().plusSeconds(secondsLater);
        row = id -> withoutToken(id, name, submitted).ended(Outcome.SUCCEEDED);
        JobResult lost = scheduler.submit(WORK).await();
        assertThat(lost.outcome()).isEqualTo(Outcome.LOST);
        assertThat(lost.explanation()).contains("did not run");

        row = id -> Observation.of(id, "PD").state(JobState.PENDING).token(token);
        Job job = scheduler.submit(WORK);
        base.advance(Duration.ofSeconds(10));
        row = id -> withoutToken(id, name, submitted);
        job.hold();
        job.cancel();
        assertThat(job.await().outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(commands).isEmpty();
    }

    @Test
    void aNamesakeIsToldApartByTheTimeThatTheSchedulerFirstShowed() {
        Instant submitted = base.now();
        row = id -> withoutToken(id, "mine", submitted);
        Job job = scheduler.submit(WORK);
        base.advance(Duration.ofSeconds(10));
        row = id -> withoutToken(id, "mine", submitted.plusSeconds(9));
        assertThat(job.await().outcome()).isEqualTo(Outcome.LOST);
    }

    @Test
    void aJobWhoseTokenTheSiteDropsIsFollowedAndCancelled() {
        Instant submitted = base.now().plusSeconds(30);
        row = id -> withoutToken(id, "mine", submitted);
        Job job = scheduler.submit(WORK);
        assertThat(job.await(Duration.ofHours(1))).isEmpty();
        job.cancel();
        assertThat(commands).containsExactly("CANCEL");
    }

    @Test
    void aJobWhoseRawDependencyFailsIsNotSubmittedAgain() {
        row = id -> Observation.of(id, "CA").ended(Outcome.DEPENDENCY_FAILED).token(token);
        assertThat(scheduler.submit(WORK).await(Duration.ofHours(1)))
                .get()
                .extracting(JobResult::outcome)
                .isEqualTo(Outcome.DEPENDENCY_FAILED);
        assertThat(submissions).isOne();
    }

    @Test
    void aChildThatKeepsComingBackEnds() {
        row = id -> id.equals("1")
                ? Observation.of(id, "PD").state(JobState.PENDING)
                : Observation.of(id, "F").ended(Outcome.FAILED).exitCode(95);
        Job child = scheduler.submit(WORK.afterSuccessOf(scheduler.submit(WORK)));
        assertThat(child.await(Duration.ofHours(1)))
                .get()
                .extracting(JobResult::explanation)
                .asString()
                .contains("4 times without starting");
    }

    @Test
    void whoeverWaitsHearsOfAJobThatBecomesStuckLate() {
        Job job = scheduler.submit(WORK);
        CompletableFuture<JobResult> end = job.onEnd();
        CompletableFuture<JobStuckException> stuck = job.onStuck();
        CompletableFuture<JobStuckException> inGroup = job.tasks().onStuck();
        base.cluster.time.at(
                base.now().plus(Duration.ofHours(1)),
                () -> row = id -> Observation.of(id, "PD")
                        .state(JobState.HELD)
                        .reason("JobHeldAdmin")
                        .stuck());

        assertThatThrownBy(job::await).isInstanceOf(JobStuckException.class).hasMessageContaining("JobHeldAdmin");
        assertThat(stuck.join()).hasMessageContaining("JobHeldAdmin");
        assertThat(inGroup.join()).hasMessageContaining("JobHeldAdmin");
        assertThat(end).isNotDone();
    }

    @Test
    void aJobThatEndsIsNeverStuck() {
        CompletableFuture<JobStuckException> stuck = base.submit(WORK).onStuck();
        assertThatThrownBy(stuck::join).isInstanceOf(CancellationException.class);
    }
}
