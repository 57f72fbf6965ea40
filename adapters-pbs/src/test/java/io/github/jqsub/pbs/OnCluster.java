package io.github.jqsub.pbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Verification;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the conformance suite leaves out, on a real server whose default queue takes jobs of two CPUs. */
abstract class OnCluster {
    private static final Duration PATIENCE = Duration.ofMinutes(4);
    private static final ResourceRequest SMALL = ResourceRequest.serial().withWallTime(Duration.ofMinutes(5));
    static final JobSpec JOB = JobSpec.command("true").withResources(SMALL);

    private final String address;
    private final Path directory;
    final Scheduler scheduler;

    OnCluster(String address) throws IOException {
        this.address = address;
        directory = Files.createTempDirectory(
                        Path.of(System.getProperty("jqsub.directory", System.getProperty("java.io.tmpdir"))),
                        "jqsub-pbs")
                .toRealPath();
        scheduler = Schedulers.builder(address).withDirectory(directory).connect();
    }

    @AfterEach
    void tidy() throws IOException {
        scheduler.close();
        MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    private static JobResult end(Job job) {
        return job.await(PATIENCE).orElseThrow(() -> new AssertionError(job + " has not ended: " + job.status()));
    }

    private static String run(Command command) {
        return Transport.local().run(command).checkedStdout();
    }

    final List<ListedJob> waiting(String name) {
        return scheduler.list().stream()
                .filter(job -> job.name().startsWith(name) && job.status().state() != JobState.ENDED)
                .toList();
    }

    @Test
    void autoFindsThisDialectAndTheOtherAddressNamesIt() {
        try (Scheduler found =
                Schedulers.builder("auto").withDirectory(directory).connect()) {
            assertThat(found.dialect()).isEqualTo(address);
        }
        assertThatThrownBy(() -> Schedulers.connect(address.equals("torque") ? "pbspro" : "torque"))
                .hasMessageContaining("that of " + address);
    }

    @Test
    void discoversTheDefaultQueueAndRefusesWhatNoNodeHolds() {
        QueueInfo queue = scheduler.queues().stream()
                .filter(QueueInfo::isDefault)
                .findFirst()
                .orElseThrow();
        assertThat(queue.nodes()).isNotEmpty();
        assertThat(scheduler.plan(JOB).queue()).hasValue(queue.name());
        assertThatThrownBy(() -> scheduler.submit(JOB.withResources(ResourceRequest.threads(100_000))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(queue.name());
    }

    @Test
    void verifyingGivesTheServersAnswerAndLeavesNothingWaiting() {
        JobSpec trial = JobSpec.command("touch", "ran").withResources(SMALL).withName("jqsub-trial");
        assertThat(scheduler.verify(trial).accepted()).isTrue();
        assertThat(scheduler.verify(trial.asArray(1, 30)).accepted()).isTrue();
        Verification refused = scheduler.verify(trial.withNativeOption(address, "-l cput=soon"));
        assertThat(refused.accepted()).isFalse();
        assertThat(refused.answer()).contains("qsub:");
        assertThat(waiting("jqsub-trial")).isEmpty();
        assertThat(directory.resolve("ran")).doesNotExist();
    }

    @Test
    void theJobGetsTheCpusAndMemoryOfTheWholeRequest() {
        Job job = scheduler.submit(JobSpec.shell("echo ${NCPUS-$PBS_NP}")
                .withResources(ResourceRequest.threads(2)
                        .withMemoryPerCpu(Memory.mib(300))
                        .withWallTime(Duration.ofMinutes(5)))
                .withHold());
        String listing = run(Command.of("qstat", "-f", job.nativeId().orElseThrow()));
        job.release();
        assertThat(listing).contains("Resource_List.mem = 600mb");
        assertThat(end(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(job.stdout()).isEqualTo("2\n");
    }

    @Test
    void aLongNameOfForbiddenCharactersIsAcceptedAndListedUncut() {
        Job job = scheduler.submit(JOB.withName("9/%[ü] " + "x".repeat(300)).withHold());
        List<ListedJob> listed = waiting("j9______x");
        job.cancel();
        assertThat(listed).singleElement().satisfies(row -> {
            assertThat(row.name()).hasSize(230);
            assertThat(row.id()).hasToString(job.nativeId().orElseThrow());
        });
    }

    @Test
    void anotherJobsVariablesSpoilNoListing() {
        String id = run(Command.of("qsub", "-h", "-V", "-N", "jqsub-odd", "-m", "n", "-j", "oe", "-o", "/dev/null")
                        .withVariable("NUMBER", "005")
                        .withVariable("TEXT", "a\\q \"b\", <c>\n\nJob Id: 1.x\n    job_state = R\n")
                        .withInput("true\n"))
                .strip();
        List<ListedJob> listed = scheduler.list();
        Job job = scheduler.attach(JobId.parse(id));
        job.cancel();
        assertThat(listed)
                .noneMatch(row -> row.id().toString().equals("1.x"))
                .anyMatch(row -> row.id().toString().equals(id) && row.status().state() == JobState.HELD);
        assertThat(end(job).outcome()).isEqualTo(Outcome.CANCELLED);
    }

    @Test
    void aUserWithoutJobsHasAnEmptyListing() {
        assertThat(scheduler.list(JobFilter.ofUser("nobody"))).isEmpty();
    }

    @Test
    void aJobThatSomeoneElseDeletesIsCancelled() {
        Job job = scheduler.submit(
                JobSpec.shell("trap 'exit 0' TERM; echo up; sleep 280 & wait").withResources(SMALL));
        while (job.stdout().isEmpty()) {
            assertThat(job.await(Duration.ofMillis(200))).isEmpty();
        }
        run(Command.of("qdel", job.nativeId().orElseThrow()));
        // The node may kill the wrapper before it has written its record.
        assertThat(end(job).outcome())
                .isIn(remembers() ? Set.of(Outcome.CANCELLED) : Set.of(Outcome.CANCELLED, Outcome.LOST));
    }

    private static boolean remembers() {
        return Pattern.compile("job_history_enable = True|keep_completed = [1-9]")
                .matcher(run(Command.of("qstat", "-B", "-f")))
                .find();
    }

    @Test
    void aWaitingArrayThatSomeoneElseDeletesIsCancelled() {
        assumeTrue(remembers(), "the server keeps nothing of a job that never ran");
        Job array =
                scheduler.submit(JOB.asArray(1, 3).withStartTime(Instant.now().plus(Duration.ofHours(2))));
        array.hold(); // It returns once Torque has created the tasks.
        run(Command.of("qdel", array.nativeId().orElseThrow()));
        assertThat(array.tasks().jobs()).allMatch(task -> end(task).outcome() == Outcome.CANCELLED);
    }

    @Test
    void theLastTaskOfALargeArrayCanBeCancelledAtOnce() {
        Job array = scheduler.submit(JOB.withName("jqsub-large")
                .asArray(1, 300)
                .withStartTime(Instant.now().plus(Duration.ofHours(2))));
        try {
            Job last = array.tasks().jobs().get(299);
            last.cancel();
            assertThat(end(last).outcome()).isEqualTo(Outcome.CANCELLED);
            assertThat(waiting("jqsub-large")).hasSize(299);
        } finally {
            array.cancel();
        }
    }

    @Test
    void packedChildrenStartThoughOneOfThemAndTheirParentWereCancelled() {
        Job parent = scheduler.submit(JOB.withHold());
        List<Job> children = scheduler
                .submitAll(Stream.of("a", "b", "c")
                        .map(name -> JOB.withName(name).afterEndOf(parent))
                        .toList())
                .jobs();
        children.get(1).cancel();
        parent.cancel();
        assertThat(children)
                .extracting(job -> end(job).outcome())
                .containsExactly(Outcome.SUCCEEDED, Outcome.CANCELLED, Outcome.SUCCEEDED);
    }

    @Test
    void aTaskThatOutrunsItsWallTimeHasTimedOut() {
        Job array = scheduler.submit(JobSpec.shell("[ $JQSUB_INDEX = 1 ] || sleep 280")
                .withResources(SMALL.withWallTime(Duration.ofSeconds(10)))
                .asArray(1, 2));
        assertThat(array.tasks().jobs())
                .extracting(job -> end(job).outcome())
                .containsExactly(Outcome.SUCCEEDED, Outcome.TIMED_OUT);
    }

    @Test
    void aJobThatUsesUpItsCpuTimeHasTimedOut() {
        JobSpec busy = JobSpec.shell("while :; do :; done");
        assertThat(end(scheduler.submit(busy.withResources(SMALL.withCpuTime(Duration.ofSeconds(2)))))
                        .outcome())
                .isEqualTo(Outcome.TIMED_OUT);
    }

    @Test
    void aSpoolMayHaveAnyPath() {
        Path odd = directory.resolve("it's a $dir, 100% #1");
        try (Scheduler own = Schedulers.builder(address)
                .withDirectory(directory)
                .withSpool(odd)
                .connect()) {
            List<Job> jobs = List.of(own.submit(JOB), own.submit(JOB.asArray(1, 2)));
            assertThat(jobs).allMatch(job -> end(job).succeeded());
        }
    }

    /** Runs under util-linux's {@code script}, since {@code qsub -I} needs a terminal. */
    @Test
    void anInteractiveJobRunsItsCommandInTheDirectory() throws IOException, InterruptedException {
        String word = "it's <a> & \"b\" $c\n#PBS -h";
        List<String> words = scheduler.interactiveCommand(SMALL, "sh", "-c", "printf %s \"$0\" >said", word);
        Process terminal = new ProcessBuilder("script", "-qec", Shell.join(words), "/dev/null")
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("terminal").toFile())
                .start();
        try {
            assertThat(terminal.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
        } finally {
            terminal.destroy();
        }
        assertThat(directory.resolve("said"))
                .as(Files.readString(directory.resolve("terminal")))
                .hasContent(word);
    }
}
