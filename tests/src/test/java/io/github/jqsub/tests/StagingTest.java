package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.collect.Lists;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Declared inputs go up, and declared outputs come back. */
class StagingTest {
    private static Path[] paths(String... names) {
        return Stream.of(names).map(Path::of).toArray(Path[]::new);
    }

    private static JobSpec job(String key, String text) {
        return JobSpec.shell(text).withKey(key).withResources(OnEachBackEnd.SMALL);
    }

    private static final JobSpec COPY =
            job("copy", "cp in out").withInputs(paths("in")).withOutputs(paths("out"));

    /** Only compiled, since the host is an example. */
    static void asInTheManual() {
        JobSpec run = JobSpec.shell("./simulate in.dat >out.dat")
                .withKey("run")
                .withInputs(Path.of("simulate"), Path.of("in.dat"))
                .withOutputs(Path.of("out.dat"));
        try (Scheduler cluster = Schedulers.builder("slurm+ssh://me@login.example.org")
                .withDirectory(Path.of("~/runs"))
                .withStaging(Path.of("."))
                .connect()) {
            cluster.resubmitAll(List.of(run)).await();
        }
    }

    @Test
    void theFakeSeesAnEditedInput(@TempDir Path here) throws IOException {
        Files.writeString(here.resolve("in"), "1");
        try (FakeScheduler fake = FakeScheduler.builder()
                .withDirectory(Path.of("/nowhere"))
                .withEngine(builder -> builder.withStaging(here))
                .build()) {
            fake.resubmitAll(List.of(COPY)).await();
            fake.resubmitAll(List.of(COPY)).await();
            assertThat(fake.tasks()).hasSize(1);
            Files.writeString(here.resolve("in"), "2");
            fake.resubmitAll(List.of(COPY)).await();
            assertThat(fake.tasks()).hasSize(2);
            assertThat(fake.readFile("/nowhere/in")).hasValue("2");
        }
    }

    abstract static class Rules extends OnEachBackEnd {
        @TempDir
        Path here;

        Rules(String address) {
            super(address);
        }

        @Override
        Schedulers.Builder builder() {
            return super.builder().withStaging(here);
        }

        void write(String name, String text) throws IOException {
            Files.createDirectories(here.resolve(name).getParent());
            Files.writeString(here.resolve(name), text);
        }

        List<JobResult> run(JobSpec... specs) {
            List<JobResult> results = scheduler.resubmitAll(List.of(specs)).await();
            assertThat(results).allMatch(JobResult::succeeded);
            return results;
        }

        @Test
        void anEditTravelsAndADryRunOnlyForeseesIt() throws IOException {
            write("in", "one");
            write("data/a", "a");
            Files.createDirectories(here.resolve("data/empty"));
            JobSpec list =
                    job("list", "ls data >listing").withInputs(paths("data")).withOutputs(paths("listing"));
            List<JobResult> first = run(COPY, list);
            assertThat(here.resolve("out")).hasContent("one");
            assertThat(here.resolve("listing")).hasContent("a\nempty");
            Object inode = Files.getAttribute(directory.resolve("in"), "unix:ino");
            assertThat(scheduler.planAll(List.of(COPY, list)))
                    .extracting(Rerun::action)
                    .containsOnly(Rerun.Action.KEEP);
            assertThat(run(COPY, list)).isEqualTo(first);
            assertThat(Files.getAttribute(directory.resolve("in"), "unix:ino")).isEqualTo(inode);

            write("in", "two");
            write("data/b", "b");
            assertThat(scheduler.planAll(List.of(COPY, list)))
                    .extracting(Rerun::action, Rerun::reason)
                    .containsExactly(
                            tuple(Rerun.Action.RUN, "its input in has changed"),
                            tuple(Rerun.Action.RUN, "its input data has changed"));
            assertThat(directory.resolve("in")).hasContent("one");
            assertThat(directory.resolve("data/b")).doesNotExist();
            run(COPY, list);
            assertThat(here.resolve("out")).hasContent("two");
            assertThat(here.resolve("listing")).hasContent("a\nb\nempty");
        }

        @Test
        void whatJobsWriteIsNotOverwritten() throws IOException {
            write("restart", "start\n");
            write("parts/made", "stale");
            write("parts/given", "given");
            JobSpec make =
                    job("make", "test ! -e parts/made && echo made >parts/made").withOutputs(paths("parts/made"));
            JobSpec middle = job("middle", "true").afterSuccessOf(make);
            JobSpec step = job("step", "cat parts/made >>restart")
                    .withInputs(paths("restart", "parts"))
                    .withOutputs(paths("restart"))
                    .afterSuccessOf("middle");
            run(make, middle, step);
            assertThat(here.resolve("restart")).hasContent("start\nmade");
            write("restart", "start\n");
            write("parts/made", "stale");
            run(step.withKey("again"));
            assertThat(here.resolve("restart")).hasContent("start\nmade\nmade");
        }

        @Test
        void eachTaskThatSucceedsBringsItsOutputs() throws Exception {
            write("case/in1", "1");
            write("case/in2", "2");
            Job array = scheduler
                    .submitAsync(job("array", "cp in$JQSUB_INDEX out$JQSUB_INDEX; test $JQSUB_INDEX = 1")
                            .asArray(1, 2)
                            .withDirectory(Path.of("case"))
                            .withInputs(paths("in{index}"))
                            .withOutputs(paths("out{index}")))
                    .get();
            assertThat(array.onEnd().get().outcome()).isEqualTo(Outcome.FAILED);
            assertThat(here.resolve("case/out1")).hasContent("1");
            assertThat(here.resolve("case/out2")).doesNotExist();
            write("in", "farmed");
            assertThat(scheduler
                            .farm(List.of(COPY), SMALL, 1)
                            .asTheyEnd()
                            .map(result -> Files.exists(here.resolve("out"))))
                    .containsExactly(true);
        }

        @Test
        void aLaterDriverFetchesAndSaysIfItCannot() throws IOException {
            write("in", "one");
            JobSpec other = job("other", "echo x >fine").withOutputs(paths("fine"));
            List<JobId> ids = Lists.transform(run(COPY, other), JobResult::id);
            Files.delete(here.resolve("fine"));
            Files.delete(here.resolve("out"));
            Files.createDirectory(here.resolve("out"));
            try (Scheduler later = connect()) {
                JobGroup jobs = later.attachAll(ids);
                assertThatThrownBy(jobs::await)
                        .isInstanceOf(SchedulerException.class)
                        .hasMessageContainingAll(ids.get(0) + " has succeeded", "not a regular file");
                assertThatThrownBy(() -> jobs.await(Duration.ofMinutes(5)))
                        .hasMessageContaining("could not be fetched");
                assertThat(jobs.jobs().get(1).await().succeeded()).isTrue();
                assertThat(here.resolve("fine")).hasContent("x");
                Files.delete(here.resolve("out"));
                jobs.jobs().get(0).await();
                assertThat(here.resolve("out")).hasContent("one");
            }
            Files.delete(here.resolve("out"));
            try (Scheduler later = connect()) {
                later.resubmitAll(List.of(COPY));
            }
            assertThat(here.resolve("out")).hasContent("one");
        }

        @Test
        void anInputDoesNotChangeUnderAJob() throws IOException {
            write("in", "one");
            JobSpec slow = job("slow", "until [ -e go ]; do sleep 0.05; done").withInputs(paths("in"));
            Job running = scheduler.submit(slow);
            try {
                until(() -> running.status().state() == JobState.RUNNING);
                write("in", "two");
                assertThatThrownBy(() -> scheduler.resubmitAll(List.of(slow)))
                        .isInstanceOf(JobRejectedException.class)
                        .hasMessageContainingAll("slow (", "is running");
                assertThatThrownBy(() -> scheduler.submit(COPY)).hasMessageContaining("slow (");
                assertThat(directory.resolve("in")).hasContent("one");
            } finally {
                Files.createFile(directory.resolve("go"));
                running.await();
            }
            Job waiting = scheduler.submit(COPY.withHold());
            write("in", "three");
            assertThatThrownBy(() -> scheduler.submit(COPY.withHold())).hasMessageContainingAll("copy (", "is waiting");
            run(COPY);
            assertThat(waiting.await().outcome()).isEqualTo(Outcome.CANCELLED);
            assertThat(here.resolve("out")).hasContent("three");
        }

        @Test
        void anEditHereOutlivesTheFolderThatComesBack() throws IOException {
            write("case/in", "one");
            JobSpec spec = job(
                            "case",
                            "cp case/in case/out; [ ! -e fail ] || { echo newer >case/restart; exit 1; }; touch case/restart")
                    .withInputs(paths("case/in", "case/restart"))
                    .withOutputs(paths("."));
            run(spec);
            assertThat(here.resolve(".jqsub")).doesNotExist();
            editLater("case/out", "my notes");
            scheduler.close();
            scheduler = connect();
            run(spec);
            assertThat(here.resolve("case/out")).hasContent("my notes");

            editLater("case/in", "two");
            Files.createFile(directory.resolve("fail"));
            assertThat(scheduler.resubmitAll(List.of(spec)).await()).noneMatch(JobResult::succeeded);
            Files.delete(directory.resolve("fail"));
            run(spec);
            assertThat(here.resolve("case/out")).hasContent("two");
            assertThat(here.resolve("case/restart")).hasContent("newer");
        }

        /** Writes a file as a person would, clearly after anything that has happened so far. */
        void editLater(String name, String text) throws IOException {
            Instant due = Instant.now().plusMillis(500);
            until(() -> Instant.now().isAfter(due));
            write(name, text);
        }

        @Test
        void aFileThatWasRemovedFromAFolderIsNotLeftToTheJob() throws IOException {
            write("data/a", "a");
            write("data/b", "b");
            JobSpec spec = job("all", "cat data/*").withInputs(paths("data"));
            run(spec);
            Files.move(here.resolve("data/b"), here.resolve("data/c"));
            assertThatThrownBy(() -> run(spec))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining(directory + "/data/b");
        }

        @Test
        void aProgramBecomesExecutable() throws IOException {
            write("go", "#!/bin/sh\n");
            JobSpec spec = job("go", "./go").withInputs(paths("go"));
            assertThat(scheduler.submit(spec).await().exitCode()).hasValue(126);
            editLater("go", "#!/bin/sh\n");
            assertThat(here.resolve("go").toFile().setExecutable(true)).isTrue();
            run(spec);
        }

        @Test
        void aRefusedCallSendsNothing() throws IOException {
            write("in", "one");
            Job waiting = scheduler.submit(COPY.withHold());
            write("in", "two");
            assertThatThrownBy(() -> run(COPY, job("late", "true").withWarningBefore(Duration.ofDays(1))))
                    .isInstanceOf(JobRejectedException.class);
            waiting.cancel();
            assertThat(directory.resolve("in")).hasContent("one");
        }

        @Test
        void onlyRelativePathsWithinTheDirectoryTravel() {
            run(job("absolute", "touch kept").withOutputs(directory.resolve("kept")));
            assertThat(here).isEmptyDirectory();
            assertThatThrownBy(() -> scheduler.submit(COPY.withOutputs(paths("../up"))))
                    .hasMessageContaining("../up cannot travel");
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class Local extends Rules {
        Local() {
            super("local");
        }
    }

    @Nested
    @OnRealScheduler({"slurm", "ssh"})
    class OverSsh extends Rules {
        OverSsh() {
            super("slurm+ssh://testbed");
        }

        @Test
        void aJobThatVanishedFromTheQueueDoesNotKeepItsInput() throws IOException {
            write("in", "one");
            String id;
            try (Scheduler first = connect()) {
                id = first.submit(COPY.withKey("gone").withHold()).nativeId().orElseThrow();
            }
            assertThat(Transport.local().run(Command.of("scancel", id)).succeeded())
                    .isTrue();
            write("in", "two");
            run(COPY);
            assertThat(here.resolve("out")).hasContent("two");
        }
    }
}
