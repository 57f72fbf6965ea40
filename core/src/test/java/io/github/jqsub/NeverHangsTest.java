package io.github.jqsub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Faults stay with the job that has them, and every wait comes to an end. */
@Execution(ExecutionMode.CONCURRENT)
class NeverHangsTest extends InSpool {
    private static final JobSpec TRUE = JobSpec.command("true");

    @Test
    void anOutputFolderThatCannotBeMadeFailsOnlyItsOwnCall() {
        shell("touch file");
        try (Scheduler scheduler = connect()) {
            List<CompletableFuture<Job>> calls = IntStream.range(0, 5)
                    .mapToObj(i -> scheduler.submitAsync(i == 2 ? TRUE.withStdout(Path.of("file/x/out")) : TRUE))
                    .toList();
            assertThat(calls)
                    .extracting(
                            call -> call.handle((job, failure) -> job != null).join())
                    .containsExactly(true, true, false, true, true);
        }
    }

    @Test
    void aParentMayFailWhileItsChildrensFilesAreWritten() {
        JobSpec parent = JobSpec.shell("until [ -e go ]; do sleep 0.1; done; exit 1");
        AtomicInteger ended = new AtomicInteger();
        Transport slow = watched((method, files) -> {
            if (method.equals("sizes") && files.endsWith(".args]")) {
                shell("touch go");
                until(() -> ended.get() >= 3);
            }
        });
        JobSpec child = JobSpec.java(SpoolCareTest.Printer.class).afterSuccessOf(parent);
        try (Scheduler scheduler = builder().withTransport(slow).connect()) {
            scheduler.addListener((job, status) -> ended.addAndGet(status.state() == JobState.ENDED ? 1 : 0));
            assertThat(scheduler
                            .submitAll(
                                    List.of(parent, child.withName("1"), child.withName("2"), TRUE.afterEndOf(parent)))
                            .await())
                    .extracting(JobResult::outcome)
                    .containsExactly(
                            Outcome.FAILED, Outcome.DEPENDENCY_FAILED, Outcome.DEPENDENCY_FAILED, Outcome.SUCCEEDED);
        }
    }

    @Test
    void everyCallThatRacesClosingIsRefusedOrAnswered() throws InterruptedException {
        for (int round = 0; round < 10; round++) {
            Scheduler scheduler = connect();
            List<CompletableFuture<Job>> calls = new CopyOnWriteArrayList<>();
            Thread caller = new Thread(() -> assertThatThrownBy(() -> {
                for (int i = 0; i < 10_000; i++) {
                    calls.add(scheduler.submitAsync(TRUE.withHold()));
                    Thread.sleep(1);
                }
            }));
            caller.start();
            until(() -> !calls.isEmpty());
            scheduler.close();
            caller.join();
            assertThat(calls).allMatch(CompletableFuture::isDone);
        }
    }

    @Test
    void closingDoesNotWaitForAPlaceThatAHeldJobHas() {
        Scheduler scheduler = builder().withMaxQueued(1).connect();
        scheduler.submit(TRUE.withHold());
        CompletableFuture<Job> call = scheduler.submitAsync(TRUE);
        scheduler.close();
        assertThat(call).isDone();
    }

    @Test
    void aCallFailsWhenTheSpoolCannotBeWritten() {
        AtomicBoolean readOnly = new AtomicBoolean();
        Transport failing = watched((method, file) -> {
            if (readOnly.get() && Set.of("write", "delete").contains(method)) {
                throw new SchedulerException("Read-only file system");
            }
            readOnly.compareAndSet(false, method.equals("write") && file.endsWith("/calls"));
        });
        try (Scheduler scheduler = builder().withTransport(failing).connect()) {
            assertThatThrownBy(scheduler.executor(ResourceRequest.serial()).submit(() -> 42)::get)
                    .hasMessageContaining("Read-only");
        }
    }

    @Test
    void aFarmIsCancelledOnAFullDisk() {
        try (Scheduler scheduler = connect()) {
            JobGroup farm = scheduler.farm(
                    Collections.nCopies(3, JobSpec.command("sleep", "600")), ResourceRequest.threads(2), 1);
            until(() -> farm.jobs().stream()
                            .filter(task -> task.state() == JobState.RUNNING)
                            .count()
                    == 2);
            shell("f=$(echo .jqsub/jobs/*/farm/cancel); rm $f; mkdir $f");
            farm.cancel();
            assertThat(farm.await()).extracting(JobResult::outcome).containsOnly(Outcome.CANCELLED);
        }
    }

    @Test
    void aFarmEndsWhenItsSpoolIsDeleted() {
        try (Scheduler scheduler = connect()) {
            JobGroup farm = scheduler.farm(
                    Collections.nCopies(3, JobSpec.shell("until [ -e go ]; do sleep 0.1; done")),
                    ResourceRequest.serial(),
                    1);
            until(() -> farm.jobs().get(0).state() == JobState.RUNNING);
            shell("rm -r .jqsub; touch go");
            assertThat(farm.await()).noneMatch(JobResult::succeeded);
        }
    }

    @Test
    void aCancelByOneLocalDriverHoldsInTheOthersQueue() {
        JobSpec blocker =
                JobSpec.shell("until [ -e go ]; do sleep 0.1; done").withResources(ResourceRequest.threads(4));
        try (Scheduler one = connect();
                Scheduler other = connect()) {
            one.submit(blocker);
            other.submit(blocker);
            Job mine = one.submit(MARK);
            Job theirs = other.submit(MARK);
            theirs.cancel();
            assertThat(theirs.await().outcome()).isEqualTo(Outcome.CANCELLED);
            shell("touch go");
            assertThat(mine.await().outcome()).isEqualTo(Outcome.CANCELLED);
        }
        assertThat(marks()).isZero();
    }

    @Test
    void aListenerThatThrowsAnErrorHearsTheRest() {
        List<JobState> seen = new CopyOnWriteArrayList<>();
        try (Scheduler scheduler = connect()) {
            Semaphore queued = new Semaphore(0);
            scheduler.addListener((job, status) -> {
                seen.add(status.state());
                if (seen.size() == 1) {
                    queued.acquireUninterruptibly();
                    throw new AssertionError("on purpose");
                }
            });
            scheduler.submit(TRUE).await();
            queued.release();
            until(() -> seen.contains(JobState.ENDED));
        }
    }

    @Test
    void aRetryOfABatchThatIsGoneIsGivenUp() {
        try (Scheduler scheduler = connect()) {
            Job job =
                    scheduler.submit(JobSpec.shell("until [ -e go ]; do sleep 0.1; done; rm -r .jqsub/jobs/*; sleep 60")
                            .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(3)))
                            .withRetry(Retry.upTo(2)));
            until(() -> job.state() == JobState.RUNNING);
            shell("touch go");
            assertThat(job.await().succeeded()).isFalse();
        }
    }

    @Test
    void callbacksThatWaitForFuturesAllReturn() {
        try (Scheduler scheduler = connect()) {
            Job array = scheduler.submit(TRUE.asArray(1, 80).withHold());
            List<CompletableFuture<Job>> followers = array.tasks().jobs().stream()
                    .map(task -> task.onEnd()
                            .thenApply(result ->
                                    scheduler.submitAsync(TRUE.withKey("next")).join()))
                    .toList();
            array.cancel();
            until(() -> followers.stream().allMatch(CompletableFuture::isDone));
            assertThat(followers).noneMatch(CompletableFuture::isCompletedExceptionally);
        }
    }
}
