package io.github.jqsub.tests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs as the tasks of a farm. */
class FarmTest {
    /** Shell text with which a task kills its worker, as a failing node would. */
    static final String KILL_WORKER = "{ kill -9 -- -$(echo $(ps -o pgid= -p $(ps -o ppid= -p $PPID))); sleep 600; }";

    static ResourceRequest worker(int cpus) {
        return ResourceRequest.threads(cpus).withWallTime(Duration.ofMinutes(10));
    }

    static List<JobSpec> marking(int count, String then) {
        return IntStream.range(0, count)
                .mapToObj(i ->
                        JobSpec.shell("i=" + i + "; echo $i >>marks; " + then).withKey("t" + i))
                .toList();
    }

    abstract static class Checks extends OnEachBackEnd {
        Checks(String address) {
            super(address);
        }

        List<String> marks() {
            try {
                return Files.exists(directory.resolve("marks"))
                        ? Files.readAllLines(directory.resolve("marks"))
                        : List.of();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Test
        void eachTaskHasItsOwnResultAndOutput() {
            String awkward = "a 'b' $c \"d\"\r\n#é\\ \n\n";
            List<Job> jobs = scheduler
                    .farm(
                            List.of(
                                    JobSpec.command("printf", "%s", awkward),
                                    JobSpec.shell("echo oops >/dev/stderr; exit 3"),
                                    JobSpec.shell("printf 'a\\0b'"),
                                    JobSpec.command("seq", "5000"),
                                    // An ordinary user may not enter the first directory.
                                    JobSpec.command("no-such-program")
                                            .withEnvironment("PATH", "/root/bin:/usr/bin:/bin"),
                                    JobSpec.shell("echo $V$JQSUB_INDEX$W $OMP_NUM_THREADS")
                                            .withEnvironment("V", "v")
                                            .withSetup("W=w")
                                            .asArray(4, 5),
                                    JobSpec.shell("echo out; echo err >&2")
                                            .withJoinedOutput()
                                            .withStdout(Path.of("own", "log")),
                                    JobSpec.command("true")),
                            worker(2),
                            1)
                    .jobs();

            assertThat(jobs)
                    .extracting(job -> job.await().exitCode().orElseThrow())
                    .containsExactly(0, 3, 0, 0, 127, 0, 0, 0);
            assertThat(jobs)
                    .extracting(Job::stdout)
                    .containsExactly(
                            awkward,
                            "",
                            "a\0b",
                            IntStream.rangeClosed(1, 5000)
                                    .mapToObj(n -> n + "\n")
                                    .collect(joining()),
                            "",
                            "v4w 1\nv5w 1\n",
                            "out\nerr\n",
                            "");
            assertThat(jobs.get(1).await().toString()).contains("FAILED", "exit code 3", "oops");
            assertThat(jobs.get(1).stderr()).isEqualTo("oops\n");
            assertThat(jobs.get(0).await().hosts()).hasSize(1);
            assertThat(directory.resolve("own/log")).hasContent("out\nerr\n");
        }

        @Test
        void aLongTaskKeepsNoOtherWaitingAndCanBeCancelled() {
            List<Job> jobs = scheduler
                    .farm(marking(60, "[ $i != 0 ] || { echo slow; sleep 600; }"), worker(2), 1)
                    .jobs();
            jobs.subList(1, 60).forEach(job -> assertThat(job.await().outcome()).isEqualTo(Outcome.SUCCEEDED));
            until(() -> jobs.get(0).stdout().equals("slow\n"));
            assertThat(jobs.get(0).state()).isEqualTo(JobState.RUNNING);
            jobs.get(0).cancel();
            assertThat(jobs.get(0).await().outcome()).isEqualTo(Outcome.CANCELLED);
            assertThat(jobs.get(0).stdout()).isEqualTo("slow\n");
            assertThat(marks()).hasSize(60).doesNotHaveDuplicates();
        }

        @Test
        void aTaskThatSignalsItsGroupOrEmptiesItsTemporaryDirectoryHarmsNoOther() {
            String neighbour =
                    "echo mine >$TMPDIR/work; : >up; until [ -e done ]; do sleep 0.1; done; cat $TMPDIR/work";
            String wait = "until [ -e up ]; do sleep 0.1; done; ";
            List<Job> jobs = scheduler
                    .farm(
                            Stream.of(
                                            neighbour,
                                            wait + "trap 'trap \"\" TERM; kill 0' EXIT; sleep 100 &",
                                            wait + "kill -9 0",
                                            wait + "rm -rf \"${TMPDIR:?}\"",
                                            wait + "echo next >$TMPDIR/work; cat $TMPDIR/work")
                                    .map(JobSpec::shell)
                                    .toList(),
                            worker(2),
                            1)
                    .jobs();
            jobs.get(4).await();
            jobs.get(3).await();
            jobs.get(2).await();
            jobs.get(1).await();
            scheduler.submit(JobSpec.command("touch", "done"));
            assertThat(jobs)
                    .extracting(job -> job.await().exitCode().orElse(-1))
                    .containsExactly(0, 0, 137, 0, 0);
            assertThat(jobs).extracting(Job::stdout).containsExactly("mine\n", "", "", "", "next\n");
        }

        @Test
        void aDeadWorkersUnstartedTasksStillRun() {
            JobGroup farm = scheduler.farm(marking(40, "if [ $i = 9 ]; then " + KILL_WORKER + "; fi"), worker(1), 2);
            List<JobResult> results = farm.await();
            assertThat(results.stream().filter(result -> !result.succeeded()))
                    .singleElement()
                    .satisfies(result -> {
                        assertThat(result.id().index()).isEqualTo(9);
                        assertThat(result.explanation()).contains("its worker ended under it");
                    });
            assertThat(marks()).hasSize(40).doesNotHaveDuplicates();
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class Local extends Checks {
        Local() {
            super("local");
        }

        @Test
        void manyTasksRunOnceEachAndLeaveFewFiles() {
            JobGroup farm = scheduler.farm(marking(1000, "echo $i"), worker(2), 2);
            assertThat(farm.await()).allMatch(JobResult::succeeded);
            assertThat(marks()).hasSize(1000).doesNotHaveDuplicates();
            IntStream.range(0, 1000)
                    .forEach(i -> assertThat(farm.jobs().get(i).stdout()).isEqualTo(i + "\n"));
            // A slot removes its last tasks' files after it has logged their ends.
            until(() -> Transport.local()
                            .run(Command.of("find", directory.toString()))
                            .stdout()
                            .lines()
                            .count()
                    < 300);
        }

        @Test
        void tasksNeverHoldMoreCpusThanTheWorker() {
            List<JobSpec> tasks = IntStream.range(0, 18)
                    .map(i -> 1 + i % 3)
                    .mapToObj(cpus -> JobSpec.shell("echo " + cpus + " >>marks; sleep 0.1; echo -" + cpus + " >>marks")
                            .withResources(ResourceRequest.threads(cpus)))
                    .toList();
            assertThat(scheduler.farm(tasks, worker(4), 1).await()).allMatch(JobResult::succeeded);
            int[] inUse = marks().stream().mapToInt(Integer::parseInt).toArray();
            Arrays.parallelPrefix(inUse, Integer::sum);
            assertThat(IntStream.of(inUse).max().orElseThrow()).isBetween(3, 4);
        }

        @Test
        void aWorkerAtItsTimeLimitIsFollowedByAnother() {
            List<JobResult> results = scheduler
                    .farm(
                            marking(6, "[ $i != 0 ] || sleep 600"),
                            ResourceRequest.serial().withWallTime(Duration.ofSeconds(5)),
                            1)
                    .await();
            assertThat(results.get(0).outcome()).isEqualTo(Outcome.TIMED_OUT);
            assertThat(results.subList(1, 6)).allMatch(JobResult::succeeded);
            assertThat(marks()).hasSize(6).doesNotHaveDuplicates();
        }

        @Test
        void plainCommandsLeaveNothingBehindAndCanBeCancelled() {
            JobSpec show =
                    JobSpec.command("/bin/sh", "-c", "printf %s \"$V $OMP_NUM_THREADS ${JQSUB_JOB_ID#*-} $PWD\"");
            JobSpec first = show.withEnvironment("V", "a 'b'\n")
                    .withEnvironment("OMP_NUM_THREADS", "5")
                    .withDirectory(Path.of("/"));
            List<Job> jobs = scheduler
                    .farm(
                            List.of(
                                    first,
                                    show,
                                    show.withDirectory(Path.of("missing")),
                                    JobSpec.command("/no/such"),
                                    JobSpec.command("/bin/sh", "-c", "echo up; sleep 600"),
                                    show),
                            worker(1),
                            1)
                    .jobs();
            until(() -> jobs.get(4).stdout().equals("up\n"));
            jobs.get(4).cancel();
            assertThat(jobs)
                    .extracting(job -> job.await().outcome())
                    .containsExactly(
                            Outcome.SUCCEEDED,
                            Outcome.SUCCEEDED,
                            Outcome.FAILED,
                            Outcome.FAILED,
                            Outcome.CANCELLED,
                            Outcome.SUCCEEDED);
            assertThat(jobs)
                    .extracting(Job::stdout)
                    .containsExactly("a 'b'\n 5 0 /", " 1 1 " + directory, "", "", "up\n", " 1 5 " + directory);
            assertThat(jobs.get(3).await().exitCode()).hasValue(127);
        }

        @Test
        void aTaskKeepsItsOwnWallTime() {
            JobSpec stubborn = JobSpec.shell("trap '' TERM; sleep 600")
                    .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(1)));
            assertThat(scheduler
                            .farm(List.of(stubborn, JobSpec.command("true")), worker(1), 1)
                            .await())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.TIMED_OUT, Outcome.SUCCEEDED);
        }

        @Test
        void cancelledTasksNeverStart() {
            JobGroup farm = scheduler.farm(
                    marking(30, "until [ -e go ]; do sleep 0.1; done; [ $i -lt 2 ] || sleep 600"), worker(1), 1);
            until(() -> marks().size() == 1);
            int running = Integer.parseInt(marks().get(0));
            farm.jobs().get((running + 1) % 30).cancel();
            farm.cancel();
            assertThat(farm.await()).extracting(JobResult::outcome).containsOnly(Outcome.CANCELLED);
            assertThat(marks()).hasSize(1);
        }

        @Test
        void keysAndIdsGiveTheSameTasksToAnotherDriver() {
            List<JobSpec> tasks = marking(50, "until [ -e go ]; do sleep 0.1; done; echo $i");
            JobGroup first = scheduler.farm(tasks, worker(2), 1);
            until(() -> !marks().isEmpty());
            try (Scheduler other = connect()) {
                JobGroup second = other.farm(tasks, worker(2), 1);
                other.submit(JobSpec.command("touch", "go"));
                assertThat(second.await()).allMatch(JobResult::succeeded).isEqualTo(first.await());
            }
            assertThat(marks()).hasSize(50).doesNotHaveDuplicates();
            try (Scheduler later = connect()) {
                Job again = later.attach(first.jobs().get(17).id());
                assertThat(again.result()).isEqualTo(first.jobs().get(17).result());
                assertThat(again.stdout()).isEqualTo("17\n");
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"", "sleep 0.02; for fd in {3..20}; do eval \"exec $fd>&-\"; done;"})
        void aBackgroundProcessPrintsIntoNoOtherTask(String closing) {
            List<Job> jobs = scheduler
                    .farm(
                            List.of(
                                    JobSpec.shell(
                                            closing + "(until [ -e go ]; do sleep 0.1; done; echo stray; : >said) &"),
                                    JobSpec.shell(": >go; until [ -e said ]; do sleep 0.1; done")),
                            worker(1),
                            1)
                    .jobs();
            assertThat(jobs.get(1).await().succeeded()).isTrue();
            assertThat(jobs.get(1).stdout()).isEmpty();
        }

        @Test
        void tasksThatEndedWithoutADriverAreListedAndCleared() throws IOException {
            assertThat(scheduler.farm(marking(5, "[ $i != 3 ]"), worker(1), 1).await())
                    .hasSize(5);
            scheduler.close();
            try (Stream<Path> files = Files.walk(directory)) {
                for (Path journal : files.filter(file -> file.getParent().endsWith("drivers"))
                        .toList()) {
                    Files.write(
                            journal,
                            Files.readAllLines(journal).stream()
                                    .filter(line -> !line.contains("\tend\t"))
                                    .toList());
                }
            }
            scheduler = connect();
            assertThat(scheduler.storedJobs().subList(0, 5))
                    .extracting(job -> job.result().orElseThrow().succeeded())
                    .containsExactly(true, true, true, false, true);
            assertThat(scheduler.clearEnded(Duration.ZERO)).isEqualTo(6);
            assertThat(directory.resolve(".jqsub/jobs")).isEmptyDirectory();
        }

        @Test
        void aJobCanWaitForAWholeFarm() {
            JobGroup farm = scheduler.farm(marking(4, "sleep 0.2; [ $i != 3 ]"), worker(1), 1);
            Job strict = scheduler.submit(JobSpec.command("true").afterSuccessOf(farm));
            Job count = scheduler.submit(JobSpec.shell("wc -l <marks").afterEndOf(farm));
            assertThat(strict.await().outcome()).isEqualTo(Outcome.DEPENDENCY_FAILED);
            assertThat(count.await().succeeded()).isTrue();
            assertThat(count.stdout().strip()).isEqualTo("4");
        }

        @Test
        void aFarmThatCouldNotStartIsOverAndFreesItsKeys() throws IOException {
            Files.createFile(directory.resolve("logs"));
            JobSpec task = JobSpec.command("echo", "ran").withKey("k");
            assertThatThrownBy(() -> scheduler.farm(List.of(task.withStdout(Path.of("logs", "a", "b"))), worker(1), 1))
                    .hasMessageContaining("Cannot make the directory");
            Job again = scheduler.farm(List.of(task), worker(1), 1).jobs().get(0);
            assertThat(again.await().succeeded()).isTrue();
            assertThat(again.stdout()).isEqualTo("ran\n");
        }

        @Test
        void aJobCanWaitForTasks() {
            List<Job> tasks = scheduler
                    .farm(List.of(JobSpec.shell("sleep 0.5"), JobSpec.shell("sleep 0.5; false")), worker(2), 1)
                    .jobs();
            JobGroup children = scheduler.submitAll(tasks.stream()
                    .map(task -> JobSpec.command("true").afterSuccessOf(task))
                    .toList());
            assertThat(children.await())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.SUCCEEDED, Outcome.DEPENDENCY_FAILED);
        }

        @Test
        void whatAFarmCannotKeepIsRefusedByName() {
            JobSpec task = JobSpec.command("true");
            assertThatThrownBy(() -> scheduler.farm(List.of(task, task.withStartTime(Instant.now())), worker(1), 1))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining("a start time");
            assertThatThrownBy(
                            () -> scheduler.farm(List.of(task.withResources(ResourceRequest.threads(3))), worker(2), 1))
                    .hasMessageContaining("more CPUs than a worker");
            assertThatThrownBy(() -> scheduler.farm(List.of(task), worker(99), 1))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining("99");
            assertThat(scheduler.storedJobs()).isEmpty();
        }
    }

    @Nested
    @OnRealScheduler("slurm")
    class OnSlurm extends Checks {
        OnSlurm() {
            super("slurm");
        }

        @Test
        void aFarmNeedsNoDriver() {
            List<JobSpec> tasks = marking(30, "sleep 0.1; echo $i");
            scheduler.farm(tasks, worker(2), 1);
            scheduler.close();
            until(() -> marks().size() == 30);
            scheduler = connect();
            JobGroup again = scheduler.farm(tasks, worker(2), 1);
            assertThat(again.await()).allMatch(JobResult::succeeded);
            assertThat(again.jobs().get(29).stdout()).isEqualTo("29\n");
            assertThat(marks()).hasSize(30);
        }
    }

    @Nested
    @OnRealScheduler({"sge", "ssh"})
    class OnGridEngineOverSsh extends Checks {
        OnGridEngineOverSsh() {
            super("sge+ssh://testbed");
        }
    }
}
