package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Pool;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Signal;
import io.github.jqsub.testkit.OnRealScheduler;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Pools with real workers. */
class PoolTest {
    abstract static class Checks extends OnEachBackEnd {
        static final ResourceRequest WORKER =
                ResourceRequest.threads(2).withMemory(Memory.mib(600)).withWallTime(Duration.ofMinutes(10));

        /** A task's parent is a spawner, whose parent is a slot of the worker. */
        static final String KILL_WORKER = "{ kill -9 $(ps -o ppid= -p $(ps -o ppid= -p $PPID)); sleep 600; }";

        Checks(String address) {
            super(address);
        }

        @Override
        Scheduler connect() {
            return connect(Pool.of(WORKER, 1));
        }

        Scheduler connect(Pool pool) {
            return builder().withPool(pool).connect();
        }

        boolean exists(String file) {
            return Files.exists(directory.resolve(file));
        }

        void touch(String file) throws IOException {
            Files.createFile(directory.resolve(file));
        }

        static JobSpec waitingFor(String file) {
            return JobSpec.shell("echo >began-" + file + "; until [ -e " + file + " ]; do sleep 0.1; done");
        }

        long workers() {
            return scheduler.storedJobs().stream()
                    .filter(job -> job.spec().name().equals(Optional.of("pool")))
                    .mapToInt(job -> job.spec().taskCount())
                    .sum();
        }

        @Test
        void aGraphRunsInOneWorkerWhichLaterCallsUseToo() {
            JobSpec make = JobSpec.shell("echo $JQSUB_INDEX >part$JQSUB_INDEX").asArray(1, 5);
            JobSpec sum = JobSpec.shell("cat part*").afterSuccessOf(make);
            JobSpec broken = JobSpec.shell("echo why >&2; exit 3").afterSuccessOf(sum);
            List<Job> jobs = scheduler
                    .submitAll(List.of(
                            make,
                            sum,
                            broken,
                            JobSpec.command("true").afterSuccessOf(broken),
                            JobSpec.command("true").afterEndOf(broken)))
                    .jobs();
            assertThat(scheduler.groupOf(jobs).await())
                    .extracting(JobResult::outcome)
                    .containsExactly(
                            Outcome.SUCCEEDED,
                            Outcome.SUCCEEDED,
                            Outcome.FAILED,
                            Outcome.DEPENDENCY_FAILED,
                            Outcome.SUCCEEDED);
            assertThat(jobs.get(1).stdout()).isEqualTo("1\n2\n3\n4\n5\n");
            assertThat(jobs.get(2).await().explanation()).contains("exit code 3", "why");
            assertThat(scheduler
                            .submitAsync(JobSpec.command("echo", "later"))
                            .join()
                            .await()
                            .succeeded())
                    .isTrue();
            assertThat(scheduler
                            .executor(ResourceRequest.serial())
                            .submit((Callable<Integer> & Serializable) () -> 42)
                            .join())
                    .isEqualTo(42);
            assertThat(jobs).allMatch(job -> job.nativeId().isEmpty());
            assertThat(workers()).isOne();
        }

        @Test
        void aJobThatFitsNoWorkerCanBeParentAndChildOfTasks() {
            JobSpec first = JobSpec.shell("echo 1 >>order");
            JobSpec apart = JobSpec.shell("echo 2 >>order")
                    .withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(11)))
                    .afterSuccessOf(first);
            JobSpec last = JobSpec.shell("cat order").afterSuccessOf(apart);
            assertThat(scheduler.plan(apart).toString()).contains("does not run in the pool", "more time");
            assertThat(scheduler.plan(last).toString()).contains("runs in a worker", "retries");
            JobGroup jobs = scheduler.submitAll(List.of(first, apart, last));
            assertThat(jobs.await()).allMatch(JobResult::succeeded);
            assertThat(jobs.jobs())
                    .extracting(job -> job.nativeId().isPresent())
                    .containsExactly(false, true, false);
            assertThat(jobs.jobs().get(2).stdout()).isEqualTo("1\n2\n");
        }

        @Test
        void tasksAreHeldCancelledSignalledAndWarned() throws IOException {
            Job held = scheduler.submit(JobSpec.shell("echo >held-ran").withHold());
            Job running = scheduler.submit(waitingFor("never").withResources(ResourceRequest.threads(2)));
            until(() -> exists("began-never"));
            Job heldLater = scheduler.submit(JobSpec.shell("echo >held-later-ran"));
            heldLater.hold();
            running.cancel();
            assertThat(running.await().outcome()).isEqualTo(Outcome.CANCELLED);
            Job signalled =
                    scheduler.submit(JobSpec.shell("trap 'exit 7' USR2; echo >ready; while :; do sleep 0.1; done"));
            Job warned = scheduler.submit(JobSpec.shell("trap 'echo saved; exit' USR1; while :; do sleep 0.1; done")
                    .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(62)))
                    .withWarningBefore(Duration.ofSeconds(60)));
            until(() -> exists("ready") && signalled.state() == JobState.RUNNING);
            signalled.signal(Signal.USR2);
            assertThat(signalled.await().exitCode()).hasValue(7);
            assertThat(warned.await().outcome()).isEqualTo(Outcome.TIMED_OUT);
            assertThat(warned.stdout()).isEqualTo("saved\n");
            assertThat(exists("held-ran") || exists("held-later-ran")).isFalse();
            JobGroup both = scheduler.groupOf(List.of(held, heldLater));
            assertThat(both.jobs()).allMatch(job -> job.state() == JobState.HELD);
            both.release();
            assertThat(both.await()).allMatch(JobResult::succeeded);
        }

        @Test
        void aTaskThatPassesItsMemoryEndsAloneAndIsRetriedWithMore() throws IOException {
            Job neighbour = scheduler.submit(waitingFor("go"));
            Job greedy = scheduler.submit(JobSpec.shell(
                            "echo $JQSUB_ATTEMPT $JQSUB_MEMORY_MIB; x=$(head -c 30000000 /dev/zero | tr '\\0' x); [ $JQSUB_ATTEMPT = 2 ] || sleep 100; true")
                    .withResources(ResourceRequest.serial().withMemory(Memory.mib(20)))
                    .withRetry(Retry.upTo(2).withMemoryFactor(20)));
            assertThat(greedy.await().succeeded()).isTrue();
            assertThat(greedy.attempts())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.OUT_OF_MEMORY, Outcome.SUCCEEDED);
            assertThat(greedy.stdout()).isEqualTo("1 20\n2 400\n");
            touch("go");
            assertThat(neighbour.await().succeeded()).isTrue();
        }

        @Test
        void memoryCountsInOtherProcessGroupsToo() {
            Job job = scheduler.submit(JobSpec.command(
                            "timeout",
                            "100",
                            "bash",
                            "-c",
                            "x=$(head -c 30000000 /dev/zero | tr '\\0' x); sleep 20; true")
                    .withResources(ResourceRequest.serial().withMemory(Memory.mib(20))));
            assertThat(job.await().outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
        }

        @Test
        void aFolderThatCannotBeMadeFailsOnlyItsTask() throws IOException {
            touch("file");
            JobSpec work = JobSpec.command("true");
            JobSpec unwritable = work.withStdout(Path.of("file/logs/out"));
            assertThatThrownBy(() -> scheduler.submitAll(List.of(work, unwritable)))
                    .hasMessageContaining("file/logs");
            assertThat(scheduler
                            .groupOf(Stream.of(unwritable, work).map(scheduler::submitAsync).toList().stream()
                                    .map(CompletableFuture::join)
                                    .toList())
                            .await(Duration.ofSeconds(100))
                            .orElseThrow())
                    .satisfiesExactly(
                            bad -> assertThat(bad.explanation()).contains("file/logs"),
                            good -> assertThat(good.succeeded()).isTrue());
        }

        @Test
        void aLostWorkersTasksGetItsOutcomeAndTheRestMove() {
            List<JobSpec> specs = IntStream.range(0, 12)
                    .mapToObj(i -> JobSpec.shell("echo " + i + " >>marks; [ " + i + " != 2 ] || " + KILL_WORKER)
                            .withResources(ResourceRequest.threads(2)))
                    .toList();
            assertThat(scheduler.submitAll(specs).await())
                    .filteredOn(result -> !result.succeeded())
                    .singleElement()
                    .asString()
                    .contains("its worker ended under it");
            assertThat(directory.resolve("marks")).content().hasLineCount(12);
        }
    }

    /** What needs a scheduler that outlives the connection. */
    abstract static class ClusterChecks extends Checks {
        ClusterChecks(String address) {
            super(address);
        }

        @Test
        void afterClosingChildrenRunAfterTheirParentsAndTheWorkerThenEnds() throws IOException {
            JobSpec parent = waitingFor("go").withKey("parent");
            JobSpec failing = JobSpec.command("false").withKey("failing").afterSuccessOf(parent);
            JobSpec doomed = JobSpec.shell("echo >doomed-ran").withKey("doomed").afterSuccessOf(failing);
            JobSpec last = JobSpec.shell("echo >>last-ran")
                    .withKey("last")
                    .afterEndOf(doomed)
                    .afterSuccessOf(parent);
            List<JobSpec> graph = List.of(parent, failing, doomed, last);
            scheduler.submitAll(graph);
            scheduler.close();
            touch("go");
            until(() -> exists("last-ran"));
            scheduler = connect();
            until(() -> scheduler.storedJobs().stream()
                    .filter(job -> job.spec().name().equals(Optional.of("pool")))
                    .allMatch(job -> job.result().isPresent()));
            assertThat(scheduler.submitAll(graph).await())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.DEPENDENCY_FAILED, Outcome.SUCCEEDED);
            assertThat(exists("doomed-ran")).isFalse();
            assertThat(directory.resolve("last-ran")).content().hasLineCount(1);
            assertThat(workers()).isOne();
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class Local extends Checks {
        Local() {
            super("local");
        }

        @Test
        void anIdleWorkerEndsAndClearingThenLeavesNothingOfThePool() {
            scheduler = connect(Pool.of(WORKER, 1).withIdleTime(Duration.ofSeconds(1)));
            assertThat(scheduler.submit(JobSpec.command("true")).await().succeeded())
                    .isTrue();
            until(() ->
                    scheduler.storedJobs().stream().allMatch(job -> job.result().isPresent()));
            assertThat(scheduler.clearEnded(Duration.ZERO)).isEqualTo(2);
            assertThat(directory.resolve(".jqsub/pools")).isEmptyDirectory();
            assertThat(scheduler.submit(JobSpec.command("true")).await().succeeded())
                    .isTrue();
        }
    }

    @Nested
    @OnRealScheduler("slurm")
    class OnSlurm extends ClusterChecks {
        OnSlurm() {
            super("slurm");
        }

        @Test
        void tasksThatRunTogetherHaveGpusOfTheirOwn() {
            scheduler = connect(Pool.of(WORKER.withGpus(2), 1));
            JobSpec task = JobSpec.shell(
                            "echo $CUDA_VISIBLE_DEVICES; echo >>met; until [ $(wc -l <met) = 2 ]; do sleep 0.1; done")
                    .withResources(ResourceRequest.serial().withGpus(1));
            JobGroup jobs = scheduler.submitAll(
                    List.of(task, task.withName("other"), JobSpec.shell("echo \"[${CUDA_VISIBLE_DEVICES-unset}]\"")));
            assertThat(jobs.await()).allMatch(JobResult::succeeded);
            assertThat(jobs.jobs()).extracting(Job::stdout).containsExactlyInAnyOrder("0\n", "1\n", "[]\n");
        }
    }

    @Nested
    @OnRealScheduler("sge")
    class OnGridEngine extends ClusterChecks {
        OnGridEngine() {
            super("sge");
        }
    }

    @Nested
    @OnRealScheduler({"slurm", "ssh"})
    class OverSsh extends ClusterChecks {
        OverSsh() {
            super("slurm+ssh://testbed");
        }
    }
}
