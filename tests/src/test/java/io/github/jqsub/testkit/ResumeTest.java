package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.spi.Traits;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys, attaching and the spool, from one program to the next. */
@ParameterizedClass
@EnumSource(Kind.class)
class ResumeTest {
    private static final JobSpec JOB = JobSpec.command("work");
    private static final JobSpec KEYED = JOB.withKey("k");
    private static final Duration HOUR = Duration.ofHours(1);

    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final FakeScheduler fake;

    ResumeTest(Kind kind) {
        fake = kind.builder().withArrays(2, Traits.Waiting.WHOLE_JOBS).build();
    }

    private long runs() {
        return fake.tasks().stream()
                .filter(task -> task.startTime().isPresent())
                .count();
    }

    @Test
    void aKeyGivesTheSameJobWaitingRunningOrEnded() {
        fake.when(spec -> true, FakeRun.exit(3).afterWaiting(HOUR).taking(HOUR).withStdout("once"));
        JobId id = fake.submit(KEYED).id();
        fake.close();
        for (JobState state : List.of(JobState.PENDING, JobState.RUNNING, JobState.ENDED)) {
            fake.advance(Duration.ofMinutes(45));
            try (FakeScheduler again = fake.reconnect()) {
                Job job = again.submit(KEYED);
                assertThat(job.id()).isEqualTo(id);
                assertThat(job.state()).isEqualTo(state);
            }
        }
        Job job = fake.reconnect().submit(KEYED);
        assertThat(job.await().exitCode()).hasValue(3);
        assertThat(job.stdout()).isEqualTo("once");
        assertThat(fake.submitCommands()).isEqualTo(1);
    }

    @Test
    void aKeyWithAnotherSpecShowsTheDifferenceAndSubmitsNothing() {
        fake.submit(KEYED.withName("before").withEnvironment("TOKEN", "old secret"));
        assertThatThrownBy(() -> fake.reconnect()
                        .submitAll(List.of(JOB, KEYED.withName("after").withEnvironment("TOKEN", "new secret"))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("\"k\"", "before", "after", "TOKEN")
                .hasMessageNotContaining("secret");
        assertThat(fake.submitted()).hasSize(1);
    }

    @Test
    void aKeyTwiceInOneCallIsOneJob() {
        assertThat(Set.copyOf(fake.submitAll(List.of(KEYED, KEYED)).await())).hasSize(1);
        assertThat(runs()).isEqualTo(1);
    }

    @Test
    void resubmitRunsOnlyAFailedKeyAgain() {
        fake.whenNamed("broken", FakeRun.exit(1));
        Job first = fake.submit(KEYED.withName("broken"));
        assertThat(fake.resubmit(KEYED.withName("broken"))).as("while it waits").isEqualTo(first);
        fake.close();
        fake.advance(HOUR);
        FakeScheduler later = fake.reconnect();
        Job second = later.resubmit(KEYED);
        assertThat(second.await().succeeded()).isTrue();
        assertThat(later.resubmit(KEYED)).isEqualTo(second);
        assertThat(fake.reconnect().submit(KEYED)).isEqualTo(second);
        assertThat(later.attach(first.id()).await().outcome()).isEqualTo(Outcome.FAILED);
        assertThat(runs()).isEqualTo(2);
    }

    @Test
    void aGraphGoesOnWithoutItsDriver() {
        fake.when(spec -> true, FakeRun.success().taking(HOUR));
        List<JobSpec> graph = List.of(KEYED, JOB.withKey("child").afterSuccessOf(KEYED));
        fake.submitAll(graph);
        fake.close();
        fake.advance(Duration.ofMinutes(90));
        assertThat(runs()).isEqualTo(2);
        assertThat(fake.reconnect().submitAll(graph).await()).allMatch(JobResult::succeeded);
        assertThat(runs()).isEqualTo(2);
    }

    @Test
    void closingFailsTheWaitsAndLeavesTheJobs() {
        Job array = fake.submit(JOB.asArray(1, 3));
        CompletableFuture<JobResult> end = array.onEnd();
        fake.close();
        assertThatThrownBy(end::join).hasMessageContaining("attach");
        assertThatThrownBy(() -> fake.submit(JOB)).hasMessageContaining("closed");
        JobId task = array.tasks().jobs().get(2).id();
        JobGroup attached =
                fake.reconnect().attachAll(List.of(task, JobId.parse(array.id().toString())));
        assertThat(attached.await()).allMatch(JobResult::succeeded);
        assertThat(attached.jobs().get(0).arrayIndex()).hasValue(3);
    }

    @Test
    void anIdThatNeverExistedIsAnError() {
        JobId known = fake.submit(JOB).id();
        for (JobId id : List.of(known.withIndex(7), JobId.parse("jqaaaaaaaaaaaa-0"), JobId.parse("4711"))) {
            assertThatThrownBy(() -> fake.attachAll(List.of(known, id)))
                    .isInstanceOf(NoSuchJobException.class)
                    .hasMessageContaining(id.toString());
        }
    }

    @Test
    void aJobIsAttachedByItsNativeId() {
        Job own = fake.submit(JOB.withHold());
        Job foreign = fake.reconnect().attach(JobId.parse(own.nativeId().orElseThrow()));
        assertThat(foreign.state()).isEqualTo(JobState.HELD);
        foreign.cancel();
        assertThat(foreign.await().outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(fake.list()).isEmpty();
    }

    @Test
    void storedJobsShowWhatEndedWhileNobodyLooked() {
        fake.whenNamed("bad", FakeRun.exit(2));
        List<JobSpec> specs = List.of(KEYED, JOB.withName("bad"), JOB.withHold());
        fake.submitAll(specs);
        fake.close();
        fake.advance(HOUR);
        List<StoredJob> stored = fake.reconnect().outage(HOUR).storedJobs();
        assertThat(stored).map(StoredJob::spec).isEqualTo(specs);
        assertThat(stored)
                .map(job -> job.result().map(JobResult::outcome).orElse(null))
                .containsExactly(Outcome.SUCCEEDED, Outcome.FAILED, null);
    }

    @Test
    void clearEndedFreesKeysButKeepsWhatIsYoungOrNeeded() {
        fake.submit(KEYED).await();
        Job parent = fake.submit(JOB);
        Job child = fake.submit(JOB.withHold().afterSuccessOf(parent));
        fake.advance(HOUR);
        Job young = fake.submit(JOB);
        young.await();
        assertThat(fake.clearEnded(Duration.ofMinutes(30))).isEqualTo(1);
        assertThat(fake.storedJobs()).map(StoredJob::id).containsExactlyInAnyOrder(parent.id(), child.id(), young.id());
        child.release();
        assertThat(child.await().succeeded()).isTrue();
        assertThat(fake.reconnect().submit(KEYED.withName("another")).await().succeeded())
                .isTrue();
        assertThat(fake.clearEnded(Duration.ZERO)).isEqualTo(4);
        assertThat(fake.cluster.files.list("/home/user/.jqsub/jobs")).isEmpty();
    }

    @Test
    void clearEndedKeepsAParentThatItsChildFoundByKey() {
        fake.submit(KEYED).await();
        Job child = fake.submitAll(List.of(KEYED, JOB.withHold().afterSuccessOf(List.of(KEYED))))
                .jobs()
                .get(1);
        assertThat(fake.clearEnded(Duration.ZERO)).isZero();
        fake.close();
        Job again = fake.reconnect().attach(child.id());
        again.release();
        assertThat(again.await().succeeded()).isTrue();
    }

    @Test
    void oneKeyForTwoJobsOfACallIsRefused() {
        assertThatThrownBy(() ->
                        fake.submitAll(List.of(KEYED, JobSpec.command("rest").withKey("k"))))
                .hasMessageStartingWith("Two jobs of this call have the key \"k\"");
        assertThat(fake.storedJobs()).isEmpty();
    }

    @Test
    void aLateCopyOfAClearedJobDoesNotRun() {
        fake.failSubmissions(FakeScheduler.Mishap.REQUEST_DELAYED).submit(JOB).await();
        assertThat(fake.clearEnded(Duration.ZERO)).isEqualTo(1);
        fake.close();
        fake.advance(HOUR);
        assertThat(fake.submitCommands()).isEqualTo(2);
        assertThat(runs()).isEqualTo(1);
    }

    @Test
    void aLateCopyDoesNotRunAfterItsProgramHasCancelledAndLeft() {
        fake.when(spec -> true, FakeRun.success().afterWaiting(HOUR))
                .failSubmissions(FakeScheduler.Mishap.REQUEST_DELAYED);
        Job job = fake.submit(JOB);
        job.cancel();
        fake.close();
        fake.advance(Duration.ofHours(2));
        assertThat(runs()).isZero();
        assertThat(fake.reconnect().attach(job.id()).await().outcome()).isEqualTo(Outcome.CANCELLED);
    }

    @Test
    void oneDriversCancelStandsThoughAnotherOnlySawTheJobVanish() {
        Job job = fake.submit(JOB.withHold());
        try (FakeScheduler other = fake.reconnect()) {
            other.attach(job.id()).cancel();
        }
        job.await();
        assertThat(fake.reconnect().attach(job.id()).await().outcome()).isEqualTo(Outcome.CANCELLED);
    }

    @Test
    void aThrottledArrayIsResumedInOrderUnderACap() {
        FakeScheduler capped = fake.reconnect(engine -> engine.withMaxQueued(2));
        for (int writes = 0; writes < 20; writes++) {
            JobSpec array = JOB.withKey("array " + writes).asArray(1, 5).withThrottle(1);
            Driver driver = new Driver(capped);
            driver.failOneWriteAfter(writes);
            var unused = catchThrowableOfType(SchedulerException.class, () -> driver.fake.submit(array));
            driver.recover();
            fake.cluster.time.at(
                    fake.now().plus(MINUTE), () -> assertThat(fake.list()).isEmpty());
            assertThat(driver.fake.submit(array).await().succeeded()).isTrue();
            fake.advance(MINUTE);
            driver.fake.close();
        }
    }

    @Test
    void aCallThatFoundTheDiskFullLeavesNothingThatCannotBeCleared() {
        fake.submit(JOB).await();
        for (int writes = 0; writes < 10; writes++) {
            Driver driver = new Driver(fake);
            driver.failOneWriteAfter(writes);
            var unused = catchThrowableOfType(
                    SchedulerException.class, () -> driver.fake.submit(JOB).await());
            driver.fake.close();
        }
        fake.clearEnded(Duration.ZERO);
        assertThat(fake.cluster.files.list("/home/user/.jqsub/jobs")).isEmpty();
    }

    @Test
    void whatAKilledDriverLeftHalfStoredIsClearedADayLater() {
        String spool = "/home/user/.jqsub";
        Job waiting = fake.submit(JOB.withHold());
        fake.cluster.files.makeDirectories(
                List.of(spool + "/jobs/jqtorntorntorn", spool + "/calls/jqlostlostlost", spool + "/jobs/notes"), true);
        fake.cluster.files.write(spool + "/jobs/jqtorntorntorn/specs", "batch\tjqtorntorntorn\t");
        fake.clearEnded(Duration.ZERO);
        fake.advance(Duration.ofHours(23));
        fake.clearEnded(Duration.ZERO);
        assertThat(fake.cluster.files.list(spool + "/jobs")).hasSize(3);
        assertThat(fake.cluster.files.list(spool + "/calls")).hasSize(1);
        fake.advance(HOUR);
        fake.clearEnded(Duration.ZERO);
        assertThat(fake.cluster.files.list(spool + "/jobs"))
                .containsExactlyInAnyOrder(waiting.id().token(), "notes");
        assertThat(fake.cluster.files.list(spool + "/calls")).isEmpty();
    }

    @Test
    void twoDriversShareKeysAndSpareEachOthersJobs() {
        FakeScheduler other =
                fake.when(spec -> true, FakeRun.success().taking(HOUR)).reconnect();
        JobGroup mine = fake.submitAll(List.of(KEYED, JOB));
        JobGroup theirs = other.submitAll(List.of(KEYED, JOB.withKey("theirs")));
        assertThat(other.clearEnded(Duration.ZERO)).isZero();
        assertThat(fake.submit(JOB.withKey("theirs"))).isEqualTo(theirs.jobs().get(1));
        assertThat(theirs.await().get(0)).isEqualTo(mine.await().get(0));
        assertThat(runs()).isEqualTo(3);
    }

    @Test
    void aJournalTornAnywhereLosesAndDoublesNothing() {
        fake.whenNamed("bad", FakeRun.exit(5));
        List<JobSpec> specs = List.of(KEYED, JOB.withKey("bad").withName("bad"));
        String folder = "/home/user/.jqsub/jobs/"
                + fake.submitAll(specs).await().get(0).id().token() + "/drivers";
        fake.close();
        MemoryFiles files = fake.cluster.files;
        String journal = folder + "/" + Iterables.getOnlyElement(files.list(folder));
        String whole = files.read(journal).orElseThrow();
        for (int length = whole.indexOf(";\n") + 1; length < whole.length(); length++) {
            files.delete(Lists.transform(files.list(folder), name -> folder + "/" + name));
            files.write(journal, whole.substring(0, length));
            try (FakeScheduler again = fake.reconnect()) {
                assertThat(again.submitAll(specs).await())
                        .map(result -> result.exitCode().orElse(-1))
                        .containsExactly(0, 5);
            }
        }
        assertThat(fake.submitCommands()).isEqualTo(1);
    }

    @Test
    void anArrayWhoseAsyncSubmissionFailedIsSubmittedWholeOrResumed() {
        for (int writes = 0; writes < 14; writes++) {
            JobSpec array = JOB.withKey("array " + writes).asArray(1, 5);
            Driver driver = new Driver(fake);
            driver.failOneWriteAfter(writes);
            driver.fake.submitAsync(array).exceptionally(failure -> null).join();
            driver.recover();
            assertThat(driver.fake.submit(array).await().succeeded())
                    .as("after write %s", writes)
                    .isTrue();
            driver.fake.close();
        }
        assertThat(runs()).isEqualTo(14 * 5);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aKillOrAFullDiskAtAnyWriteLosesAndDoublesNothing(boolean killed) {
        int failures = 0;
        for (int writes = 0; writes < 30; writes++) {
            JobSpec array = JOB.withKey("array " + writes).asArray(1, 3);
            List<JobSpec> graph = List.of(array, JOB.withKey("child " + writes).afterSuccessOf(array));
            Driver driver = new Driver(fake);
            if (killed) {
                driver.killAfter(writes);
            } else {
                driver.fillDiskAfter(writes);
            }
            try {
                driver.fake.submitAll(graph).await();
            } catch (Driver.Killed | SchedulerException e) {
                failures++;
            }
            driver.kill();
            try (FakeScheduler again = fake.reconnect()) {
                assertThat(again.submitAll(graph).await()).allMatch(JobResult::succeeded);
            }
            assertThat(runs()).as("after write %s", writes).isEqualTo(4L * (writes + 1));
        }
        assertThat(failures).as("the writes of a whole call are covered").isBetween(8, 29);
    }
}
