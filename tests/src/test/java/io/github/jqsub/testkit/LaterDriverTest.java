package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A later program goes on with jobs as the one that stored them would have. */
class LaterDriverTest {
    private static final JobSpec RETRIED = JobSpec.command("work").withKey("k").withRetry(Retry.upTo(3));

    private static FakeScheduler failingOnce(FakeScheduler.Builder builder) {
        return builder.build()
                .when(
                        spec -> spec.retry().isPresent(),
                        task -> FakeRun.endingAs(task.attempt() == 1 ? Outcome.NODE_FAILED : Outcome.SUCCEEDED)
                                .taking(Duration.ofMinutes(1)));
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "WITHOUT_HISTORY")
    void aDriverThatOnlySubmitsItsKeysAndClosesDoesWhatIsDue(Kind kind) {
        FakeScheduler base = failingOnce(kind.builder());
        List<JobSpec> specs =
                List.of(RETRIED, JobSpec.command("report").withKey("report").afterSuccessOf(RETRIED));
        for (int tick = 0; tick < 3; tick++) {
            try (FakeScheduler driver = base.reconnect()) {
                driver.submitAll(specs);
            }
            base.advance(Duration.ofHours(1));
        }
        assertThat(base.tasks())
                .extracting(task -> task.outcome().orElse(null))
                .containsExactly(Outcome.NODE_FAILED, Outcome.SUCCEEDED, Outcome.SUCCEEDED);
    }

    private static JobId storedAt(FakeScheduler base, Site site) {
        try (FakeScheduler first = base.reconnect(builder -> builder.withSite(site))) {
            return first.submit(RETRIED).id();
        }
    }

    @Test
    void aRetryRunsAtTheSiteOfItsFirstAttempt() {
        FakeScheduler base = failingOnce(FakeScheduler.builder());
        JobId id = storedAt(base, Site.of("mine", base.dialect()).withQueue(QueueInfo.named("special")));
        assertThat(base.attach(id).await().succeeded()).isTrue();
        assertThat(base.tasks()).hasSize(2).allMatch(task -> task.queue().equals(Optional.of("special")));
    }

    @Test
    void aSiteWithRulesOfItsOwnIsAskedFor() {
        FakeScheduler base = failingOnce(FakeScheduler.builder());
        Site site = Site.of("mine", base.dialect()).withRules((at, spec, placement) -> placement);
        JobId id = storedAt(base, site);
        assertThatThrownBy(() -> base.attach(id)).hasMessageContaining("connect with that site");
        assertThat(base.reconnect(builder -> builder.withSite(site.withPrefix("changed")))
                        .attach(id)
                        .await()
                        .succeeded())
                .isTrue();
    }

    @Test
    void aKeyOfAnotherSchedulerIsRefused() {
        FakeScheduler base = FakeScheduler.create();
        base.submit(RETRIED).await();
        FakeBackEnd other = new FakeBackEnd(
                base.cluster,
                new Scenario(),
                new FakeBackEnd.Settings(Site.of("x", "other"), Traits.of("", ""), Optional.empty(), 1, false, true));
        try (Scheduler scheduler = Schedulers.builder(other)
                .withTransport(new MemoryTransport(base.cluster.mount(), base.cluster.directory))
                .withTimeline(base.cluster.time.newTimeline(() -> {}))
                .connect()) {
            assertThatThrownBy(() -> scheduler.submit(RETRIED)).hasMessageContaining("not to other");
        }
    }

    @Test
    void submitAsyncOutlastsALinkThatIsDownForADay() {
        FakeScheduler base = FakeScheduler.create();
        Instant back = base.now().plus(Duration.ofDays(1));
        ClusterFiles files = Reflection.newProxy(ClusterFiles.class, (proxy, method, arguments) -> {
            if (base.now().isBefore(back)) {
                throw new SchedulerUnavailableException("Cannot log in");
            }
            return method.invoke(base.cluster.files, arguments);
        });
        FakeScheduler driver =
                base.reconnect(builder -> builder.withTransport(new MemoryTransport(files, base.cluster.directory)));
        CompletableFuture<Job> call = driver.submitAsync(RETRIED);
        base.advance(Duration.ofDays(1));
        assertThat(call.join().await().succeeded()).isTrue();
    }

    @Test
    void aClockThatIsSetBackStopsNothing() {
        FakeScheduler base = failingOnce(Kind.POLLED.builder());
        Timeline real = base.cluster.time.newTimeline(() -> {});
        Instant jump = base.now().plusSeconds(30);
        Timeline jumping = Reflection.newProxy(
                Timeline.class,
                (proxy, method, arguments) ->
                        method.getName().equals("calendar") && base.now().isAfter(jump)
                                ? base.now().minus(Duration.ofDays(1))
                                : method.invoke(real, arguments));
        Job job = base.reconnect(builder -> builder.withTimeline(jumping)).submit(RETRIED);
        assertThat(job.await(Duration.ofMinutes(10))).get().matches(JobResult::succeeded);
        assertThat(base.attach(job.id()).attempts()).hasSize(2);
    }
}
