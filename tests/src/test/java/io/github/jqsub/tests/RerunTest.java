package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.reflect.Reflection;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.Rerun.Action;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Runs a small campaign, edits it as users do, and runs it again from a new connection. */
class RerunTest {
    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class Local extends Checks {
        Local() {
            super("local");
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class InAPool extends Checks {
        InAPool() {
            super("local");
        }

        @Override
        Schedulers.Builder builder() {
            return super.builder().withPool(ResourceRequest.threads(2), 1);
        }

        /** Returns a transport that shows nothing of what the workers do until the driver tries to take a task away from them. */
        private static Transport slowToSeeStarts() {
            Transport real = Transport.local();
            AtomicBoolean isFenced = new AtomicBoolean();
            ClusterFiles files = Reflection.newProxy(ClusterFiles.class, (proxy, method, arguments) -> {
                if (method.getName().equals("append")
                        && arguments[0].toString().endsWith("/cancel")
                        && !arguments[1].equals("")) {
                    isFenced.set(true);
                }
                boolean isHidden = method.getName().equals("open")
                        && arguments[0].toString().matches(".*/(logs/|trail[.]).*")
                        && !isFenced.get();
                return isHidden ? InputStream.nullInputStream() : method.invoke(real.files(), arguments);
            });
            return withFiles(real, files);
        }

        @Test
        void aTaskWhoseStartHasNotBeenSeenYetIsNotReplaced() throws IOException {
            scheduler.close();
            scheduler = builder().withTransport(slowToSeeStarts()).connect();
            JobSpec first = job("first", "touch began; until [ -e go ]; do sleep 0.1; done");
            JobGroup old =
                    scheduler.submitAll(List.of(first, job("second", "true").afterSuccessOf("first")));
            try {
                until(() -> Files.exists(directory.resolve("began")));
                assertThat(old.jobs().get(0).status().state()).isEqualTo(JobState.PENDING);

                assertThatThrownBy(() -> scheduler.resubmitAll(List.of(
                                job("first", "true"), job("second", "echo new").afterSuccessOf("first"))))
                        .isInstanceOf(JobRejectedException.class)
                        .hasMessageContainingAll("first (", "it is running");
            } finally {
                write("go", "");
            }
            assertThat(old.await()).allMatch(JobResult::succeeded);

            assertThat(Files.readAllLines(directory.resolve("runs"))).containsExactly("first", "second");
        }
    }

    @Nested
    @OnRealScheduler({"slurm", "ssh"})
    class SlurmOverSsh extends Checks {
        SlurmOverSsh() {
            super("slurm+ssh://testbed");
        }
    }

    abstract static class Checks extends OnEachBackEnd {
        Checks(String address) {
            super(address);
        }

        /** Returns a job that notes each of its runs. */
        static JobSpec job(String key, String text) {
            return JobSpec.shell("echo " + key + "$JQSUB_INDEX >>runs; " + text)
                    .withKey(key)
                    .withResources(SMALL);
        }

        static List<JobSpec> campaign(String... temperatures) {
            List<JobSpec> specs = new ArrayList<>(List.of(
                    job("prep", "cp in prepared").withInputs(Path.of("in")).withOutputs(Path.of("prepared"))));
            JobSpec report = job("report", "cat out.*");
            for (String each : temperatures) {
                specs.add(job("sim" + each, "cat prepared >out." + each)
                        .afterSuccessOf("prep")
                        .withInputs(Path.of("prepared"))
                        .withOutputs(Path.of("out." + each)));
                report = report.afterSuccessOf("sim" + each);
            }
            specs.add(report);
            return specs;
        }

        void write(String file, String text) throws IOException {
            Files.writeString(directory.resolve(file), text);
        }

        /** Writes a file so that its time is later than now, though files have a coarse clock. */
        void writeLater(String file, String text) {
            Instant now = Instant.now();
            until(() -> {
                try {
                    write(file, text);
                    return Files.getLastModifiedTime(directory.resolve(file))
                            .toInstant()
                            .isAfter(now);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        }

        void restart() {
            scheduler.close();
            scheduler = connect();
        }

        /** Brings the specs up to date in a new connection, and returns the keys that ran. */
        List<String> ran(List<JobSpec> specs) throws IOException {
            restart();
            Files.deleteIfExists(directory.resolve("runs"));
            scheduler.resubmitAll(specs).await();
            return Files.exists(directory.resolve("runs")) ? Files.readAllLines(directory.resolve("runs")) : List.of();
        }

        @Test
        void runsWhatAnEditTouchesAndNothingElse() throws IOException {
            assertThat(ran(campaign("1"))).containsExactly("prep");
            write("in", "old\n");
            assertThat(ran(campaign("1"))).containsExactly("prep", "sim1", "report");
            assertThat(ran(campaign("1", "2"))).containsExactly("sim2", "report");

            write("in", "old\n");
            write("prepared", "counts by the run of its writer\n");
            List<JobSpec> elsewhere = campaign("1", "2").stream()
                    .map(spec -> spec.withTag("git", "abc").withResources(SMALL.withWallTime(Duration.ofMinutes(9))))
                    .toList();
            assertThat(ran(elsewhere)).isEmpty();
            assertThat(scheduler.submitAll(elsewhere).await()).allMatch(JobResult::succeeded);

            FileTime before = Files.getLastModifiedTime(directory.resolve("in"));
            write("in", "new\n");
            Files.setLastModifiedTime(directory.resolve("in"), before);
            assertThatThrownBy(() -> scheduler.submitAll(campaign("1", "2")))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContainingAll("\"prep\"", "input in was edited");
            assertThat(scheduler.planAll(campaign("1", "2")))
                    .map(Rerun::toString)
                    .containsExactly(
                            "run prep: its input in has changed",
                            "run sim1: its parent prep runs",
                            "run sim2: its parent prep runs",
                            "run report: its parent sim1 runs");
            assertThat(ran(campaign("1", "2"))).containsExactlyInAnyOrder("prep", "sim1", "sim2", "report");
            assertThat(scheduler.find("report").orElseThrow().stdout()).isEqualTo("new\nnew\n");

            Files.delete(directory.resolve("out.1"));
            assertThat(ran(campaign("1", "2"))).containsExactly("sim1", "report");
            Files.delete(directory.resolve("in"));
            assertThatThrownBy(() -> ran(campaign("1", "2"))).hasMessageContainingAll("prep", "input in is gone");
        }

        @Test
        void aJobThatLacksAnOutputHasFailed() {
            JobSpec lazy = job("lazy", "touch 'a b.2'")
                    .withOutputs(Path.of("a b.{index}"))
                    .asArray(1, 2);
            List<Job> jobs = scheduler
                    .submitAll(List.of(lazy, job("child", "true").afterSuccessOf(lazy)))
                    .jobs();
            List<JobResult> tasks = jobs.get(0).tasks().await();
            assertThat(tasks).map(JobResult::outcome).containsExactly(Outcome.FAILED, Outcome.SUCCEEDED);
            assertThat(tasks.get(0).exitCode()).hasValue(0);
            assertThat(tasks.get(0).explanation()).contains("declared output", "a b.1");
            assertThat(jobs.get(1).await().outcome()).isEqualTo(Outcome.DEPENDENCY_FAILED);
        }

        @Test
        void aJobThatNeverHadAnInputHasFailed() {
            List<JobResult> results = scheduler
                    .submitAll(List.of(
                            job("careless", "echo $(cat 'mis typed')").withInputs(Path.of("mis typed")),
                            job("make", "touch packed"),
                            job("uses-up", "rm packed").afterSuccessOf("make").withInputs(Path.of("packed")),
                            job("fresh", "mkdir -m 777 run")
                                    .withInputs(Path.of("run/restart"))
                                    .withOutputs(Path.of("run"))))
                    .await();
            assertThat(results)
                    .map(JobResult::outcome)
                    .containsExactly(Outcome.FAILED, Outcome.SUCCEEDED, Outcome.SUCCEEDED, Outcome.SUCCEEDED);
            assertThat(results.get(0).explanation()).containsPattern("declared input is missing: .*mis typed");
        }

        /** The first input is changed and changed back, as by a switch of branches. The second is only written again. */
        @Test
        void anEditDuringTheRunCountsEvenIfItIsUndoneAfterwards() throws IOException {
            write("edited", "stored");
            write("same", "stored");
            List<JobSpec> specs = Stream.of("edited", "same")
                    .map(name -> job(name, "touch began; until [ -e go ]; do sleep 0.1; done; cat " + name)
                            .withInputs(Path.of(name)))
                    .toList();
            for (JobSpec spec : specs) {
                String name = spec.key().orElseThrow();
                Files.deleteIfExists(directory.resolve("go"));
                Files.deleteIfExists(directory.resolve("began"));
                Job job = scheduler.submit(spec);
                until(() -> Files.exists(directory.resolve("began")));
                writeLater(name, name.equals("same") ? "stored" : "read");
                write("go", "");
                assertThat(job.await().succeeded()).isTrue();
                write(name, "stored");
            }
            assertThat(ran(specs)).containsExactly("edited");
        }

        @Test
        void onlyTheTasksThatNeedItRunAgain() throws IOException {
            JobSpec array = job("t", "cat in.$JQSUB_INDEX").withInputs(Path.of("in.{index}"));
            write("in.1", "a");
            write("in.2", "b");
            assertThat(ran(List.of(array.asArray(1, 3)))).hasSize(3);
            write("in.3", "c");
            assertThat(scheduler.resubmit(array.asArray(1, 3)).await().succeeded())
                    .isTrue();
            assertThat(Files.readAllLines(directory.resolve("runs"))).hasSize(4).endsWith("t3");

            write("in.2", "B");
            write("in.4", "d");
            assertThat(scheduler.planAll(List.of(array.asArray(1, 4))).get(0).tasks())
                    .contains(Indices.of(2, 4));
            assertThat(ran(List.of(array.asArray(1, 4)))).containsExactlyInAnyOrder("t2", "t4");
            assertThat(ran(List.of(array.asArray(1, 3)))).isEmpty();
            restart();
            assertThat(scheduler.clear(List.of(scheduler.storedJobs().get(0).id())))
                    .isZero();
            assertThat(scheduler.submit(array.asArray(1, 3)).stdout()).isEqualTo("aBc");
        }

        @Test
        void aWaitingJobIsReplacedAndARunningOneIsRefused() throws IOException {
            JobSpec first = job("first", "touch began; until [ -e go ]; do sleep 0.1; done");
            List<Job> old = scheduler
                    .submitAll(List.of(first, job("second", "echo old").afterSuccessOf(first)))
                    .jobs();
            until(() -> Files.exists(directory.resolve("began")));
            List<JobSpec> edited = List.of(
                    job("new", "true"),
                    job("first", "true"),
                    job("second", "echo new").afterSuccessOf(first));
            assertThatThrownBy(() -> scheduler.resubmitAll(edited))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContainingAll("first (", "it is running");
            assertThatThrownBy(() -> scheduler.forget("first")).hasMessageContaining("has not ended");
            assertThat(scheduler.find("new")).isEmpty();

            List<JobSpec> fine = List.of(first.withResources(SMALL.withWallTime(Duration.ofMinutes(9))), edited.get(2));
            assertThat(scheduler.planAll(fine))
                    .extracting(Rerun::key, Rerun::action)
                    .containsExactly(tuple("first", Action.KEEP), tuple("second", Action.REPLACE));
            assertThat(old.get(1).result()).isEmpty();
            JobGroup jobs = scheduler.resubmitAll(fine);
            assertThat(old.get(1).result().map(JobResult::outcome)).contains(Outcome.CANCELLED);
            write("go", "");
            assertThat(jobs.await()).allMatch(JobResult::succeeded);
            assertThat(jobs.jobs().get(0)).isEqualTo(old.get(0));
            assertThat(jobs.jobs().get(1).stdout()).isEqualTo("new\n");
            assertThat(Files.readAllLines(directory.resolve("runs"))).containsExactly("first", "second");
        }

        @Test
        void whatTheGraphWritesOutdatesNothing() throws IOException {
            Files.createDirectories(directory.resolve("data/deep"));
            Files.setPosixFilePermissions(directory.resolve("data"), PosixFilePermissions.fromString("rwxrwxrwx"));
            write("data/deep/it's\na", "1");
            List<JobSpec> specs = List.of(
                    job("make", "date +%N >undeclared"),
                    job("use", "echo x >>restart; date +%N >data/result")
                            .afterSuccessOf("make")
                            .withInputs(Path.of("undeclared"), Path.of("restart"), Path.of("data"))
                            .withOutputs(Path.of("./restart"), Path.of("data/result")));
            assertThat(ran(specs)).hasSize(2);
            assertThat(ran(specs)).isEmpty();
            assertThat(scheduler.submitAll(specs).await()).allMatch(JobResult::succeeded);
            write("data/deep/it's\na", "2");
            assertThat(ran(specs)).containsExactly("use");
        }

        @Test
        void whatCountsIsWhatTheJobRead() throws IOException {
            List<JobSpec> specs = List.of(job("copy", "cat in").withInputs(Path.of("in")));
            write("in", "stored");
            Job held = scheduler.submit(specs.get(0).withHold());
            writeLater("in", "read");
            held.release();
            held.await();
            write("in", "stored");
            assertThat(ran(specs)).containsExactly("copy");
        }

        @Test
        void aParentsUndeclaredFilesCountByContentOnceTheyHaveBeenSeen() throws IOException {
            List<JobSpec> specs = List.of(
                    job("make", "mkdir -m 777 data; echo 1 >data/a; echo 2 >data/b; ln -s data/a link"),
                    job("folder", "true").afterSuccessOf("make").withInputs(Path.of("data")),
                    job("link", "true").afterSuccessOf("make").withInputs(Path.of("link")));
            assertThat(ran(specs)).hasSize(3);
            Files.delete(directory.resolve("link"));
            Files.createSymbolicLink(directory.resolve("link"), Path.of("data/b"));
            assertThat(ran(specs)).containsExactly("link");
            write("data/a", "1\n");
            assertThat(ran(specs)).isEmpty();
            Files.delete(directory.resolve("data/a"));
            assertThat(ran(specs)).containsExactly("folder");
        }

        @Test
        void anInputInAnOutputsFolderStillCounts() throws IOException {
            Files.setPosixFilePermissions(
                    Files.createDirectory(directory.resolve("case")), PosixFilePermissions.fromString("rwxrwxrwx"));
            write("case/in", "1");
            write("both", "1");
            JobSpec spec = job("case", "date +%N >case/restart")
                    .withInputs(Path.of("case/in"), Path.of("case/restart"), Path.of("both"))
                    .withOutputs(Path.of("case"));
            assertThat(ran(List.of(spec.withOutputs(Path.of("both"))))).hasSize(1);
            write("case/in", "2");
            assertThat(ran(List.of(spec.withOutputs(Path.of("both"))))).hasSize(1);
            assertThat(ran(List.of(spec))).isEmpty();
            write("both", "2");
            assertThat(ran(List.of(spec))).hasSize(1);
        }

        @Test
        void aRestartWithNothingEditedIsNeverRefused() throws IOException {
            Files.setPosixFilePermissions(
                    Files.createDirectory(directory.resolve("case")), PosixFilePermissions.fromString("rwxrwxrwx"));
            write("case/in", "1");
            write("packed", "1");
            write("state", "1");
            List<JobSpec> specs = List.of(
                    job("logs", "echo hello").withInputs(Path.of("case")).withStdout(Path.of("case/log.{id}")),
                    job("uses-up", "rm -f packed").withInputs(Path.of("packed")),
                    job("reads", "true").withInputs(Path.of("state")),
                    job("rewrites", "rm -f state; echo 2 >state")
                            .afterSuccessOf("reads")
                            .withInputs(Path.of("state"))
                            .withOutputs(Path.of("state")));
            for (int start = 0; start < 2; start++) {
                restart();
                specs.forEach(spec ->
                        assertThat(scheduler.submit(spec).await().succeeded()).isTrue());
            }
            assertThat(ran(specs)).isEmpty();
        }

        @Test
        void aKeptTaskDoesNotAnswerForAnEditedInput() throws IOException {
            JobSpec array = job("t", "cat in.$JQSUB_INDEX")
                    .withInputs(Path.of("in.{index}"))
                    .asArray(1, 2);
            write("in.1", "old");
            scheduler.submit(array).await();
            write("in.1", "new");
            write("in.2", "new");
            scheduler.resubmit(array).await();
            assertThatThrownBy(() -> scheduler.submit(array)).hasMessageContaining("in.1 was edited");
        }

        @Test
        void aSweepMayWriteIntoTheFolderThatItReads() throws IOException {
            Files.setPosixFilePermissions(
                    Files.createDirectory(directory.resolve("case")), PosixFilePermissions.fromString("rwxrwxrwx"));
            write("case/in", "1");
            List<JobSpec> sweep = List.of(job("t", "sleep 0.$JQSUB_INDEX; cp case/in case/out.$JQSUB_INDEX")
                    .asArray(1, 4)
                    .withInputs(Path.of("case"))
                    .withOutputs(Path.of("case/out.{index}")));
            assertThat(ran(sweep)).hasSize(4);
            assertThat(ran(sweep)).isEmpty();
        }

        @Test
        void aReaderMustWaitForItsWriter() {
            assertThatThrownBy(() -> ran(List.of(
                            job("writer", "touch f").withOutputs(Path.of("f")),
                            job("reader", "true").withInputs(Path.of("f")))))
                    .hasMessageContaining("reader: it reads an output of writer");
        }

        @Test
        void aForgottenKeyRunsAgainWithItsChildren() throws IOException {
            write("in", "");
            ran(campaign("1"));
            assertThat(scheduler.forget("sim1")).isTrue();
            assertThat(scheduler.forget("sim1")).isFalse();
            assertThat(scheduler.find("sim1")).isEmpty();
            assertThat(ran(campaign("1"))).containsExactly("sim1", "report");
        }
    }
}
