package io.github.jqsub.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobExecutor;
import io.github.jqsub.api.JobFailedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import java.io.IOException;
import java.io.PrintStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Java programs and calls as jobs. */
class JavaJobsTest {
    static final class Bottomless implements Serializable {
        private static final long serialVersionUID = 1;

        private Object readResolve() {
            throw new StackOverflowError();
        }
    }

    /** Does what its first argument says. */
    public static final class Probe {
        public static void main(String[] arguments) throws InterruptedException {
            JobContext context = JobContext.current();
            switch (arguments[0]) {
                case "fit" ->
                    System.out.print(new byte[1 << 30].length + " "
                            + Runtime.getRuntime().availableProcessors() + " " + context.cpus() + " "
                            + context.memory().toMib());
                case "echo" ->
                    System.out.print(List.of(arguments) + System.getProperty("flag") + " "
                            + context.jobId().orElseThrow() + " "
                            + context.arrayIndex().orElse(-1) + " "
                            + context.timeLeft().orElseThrow().toMinutes() / 5 + " "
                            + context.hosts().size());
                case "hoard" -> System.out.print(new long[40 << 20].length);
                case "survive" -> {
                    try {
                        System.out.print(new long[400 << 20].length);
                    } catch (OutOfMemoryError e) {
                        new IllegalStateException(e)
                                .printStackTrace(new PrintStream(
                                        new java.io.FileOutputStream(java.io.FileDescriptor.err), true, UTF_8));
                        System.exit(3);
                    }
                }
                case "warn" -> {
                    CountDownLatch warned = new CountDownLatch(1);
                    context.onWarning(warned::countDown);
                    warned.await();
                    System.out.print("saved");
                }
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        }

        private Probe() {}
    }

    static int square(int n) {
        if (n == 3) {
            throw new ArithmeticException("not three");
        }
        return n * n;
    }

    abstract static class Checks extends OnEachBackEnd {
        Checks(String address) {
            super(address);
        }

        @Test
        void aJvmFitsItsAllocation() {
            Job job = scheduler.submit(JobSpec.java(Probe.class, "fit")
                    .withResources(
                            ResourceRequest.threads(3).withMemory(Memory.gib(3)).withWallTime(Duration.ofMinutes(10))));
            assertThat(job.await().outcome()).as(job.await().toString()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(job.stdout()).isEqualTo((1 << 30) + " 3 3 3072");
        }

        @Test
        void argumentsOptionsAndContextArrive() {
            Job job = scheduler.submit(JobSpec.java(Probe.class, "echo", "@x", "a 'b' $c", "")
                    .withJvmOptions("-Dflag=on off")
                    .withResources(SMALL.withMemory(Memory.gib(1)))
                    .asArray(7, 7));
            assertThat(job.await().outcome()).as(job.await().toString()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(job.stdout())
                    .isEqualTo("[echo, @x, a 'b' $c, ]on off "
                            + job.tasks().jobs().get(0).id() + " 7 1 1");
        }

        @Test
        void onlyAnOutOfMemoryErrorThatEndsTheJobCounts() {
            ResourceRequest tight = SMALL.withMemory(Memory.mib(address.startsWith("sge") ? 900 : 400));
            List<JobResult> results = scheduler
                    .submitAll(List.of(
                            JobSpec.java(Probe.class, "hoard").withResources(tight),
                            JobSpec.java(Probe.class, "survive").withResources(tight),
                            JobSpec.java(Probe.class, "hoard")
                                    .withResources(tight)
                                    .withRetry(Retry.upTo(3))))
                    .await();
            assertThat(results)
                    .as(results.toString())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.OUT_OF_MEMORY, Outcome.FAILED, Outcome.SUCCEEDED);
            assertThat(results.get(2).attempt()).isEqualTo(2);
        }

        @Test
        void mapGivesValuesAndExceptions() {
            List<CompletableFuture<Integer>> squares =
                    scheduler.executor(SMALL).map(JavaJobsTest::square, List.of(2, 3, 4));
            assertThat(squares.get(0).join() + squares.get(2).join()).isEqualTo(20);
            assertThatThrownBy(squares.get(1)::join)
                    .cause()
                    .isInstanceOf(ArithmeticException.class)
                    .hasMessage("not three")
                    .hasStackTraceContaining("JavaJobsTest.square");
        }

        @Test
        void callsInAFarmShareAJvm() {
            JobExecutor farm = scheduler
                    .executor(ResourceRequest.serial())
                    .inFarm(ResourceRequest.threads(2).withWallTime(Duration.ofMinutes(10)), 1);
            List<CompletableFuture<List<Long>>> values = farm.map(
                    n -> List.of((long) square(n), ProcessHandle.current().pid()),
                    IntStream.range(3, 503).boxed().toList());
            assertThatThrownBy(values.get(0)::join).hasCauseInstanceOf(ArithmeticException.class);
            assertThat(farm.submitAll(IntStream.of(5, 6)
                            .<JobExecutor.Call<Integer>>mapToObj(n -> () -> square(n))
                            .toList()))
                    .extracting(CompletableFuture::join)
                    .containsExactly(25, 36);
            long pid = values.get(1).join().get(1);
            assertThat(pid).isNotEqualTo(ProcessHandle.current().pid());
            IntStream.range(4, 503)
                    .forEach(n -> assertThat(values.get(n - 3).join()).containsExactly((long) n * n, pid));
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class Local extends Checks {
        Local() {
            super("local");
        }

        @Test
        void argumentsArriveUnderAnAsciiLocale() {
            Job job = scheduler.submit(JobSpec.java(Probe.class, "echo", "größe 日本")
                    .withEnvironment("LC_ALL", "C")
                    .withResources(SMALL));
            assertThat(job.await().outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(job.stdout()).startsWith("[echo, größe 日本]");
        }

        @Test
        void aCallThatExitsFailsItsFuture() {
            List<CompletableFuture<Integer>> exits = scheduler
                    .executor(SMALL)
                    .map(
                            code -> {
                                System.exit(code);
                                return code;
                            },
                            List.of(0, 3));
            assertThatThrownBy(exits.get(0)::join).hasMessageContaining("exited before its call had returned");
            assertThatThrownBy(exits.get(1)::join)
                    .hasCauseInstanceOf(JobFailedException.class)
                    .hasMessageContaining("exit code 3");
        }

        @Test
        void aJvmCanCatchItsWarning() {
            Job job = scheduler.submit(
                    JobSpec.java(Probe.class, "warn").withResources(SMALL).withWarningBefore(Duration.ofSeconds(585)));
            assertThat(job.await().outcome()).isEqualTo(Outcome.TIMED_OUT);
            assertThat(job.stdout()).isEqualTo("saved");
        }

        @Test
        void whatCannotBeSerializedIsRefusedBeforeSubmission() {
            Thread captured = new Thread(() -> {});
            assertThatThrownBy(() -> scheduler.executor(SMALL).submit(() -> captured.getName()))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("java.lang.Thread");
            assertThatThrownBy(() -> scheduler.executor(SMALL).map(Object::toString, List.of("a", captured)))
                    .hasMessageContaining("argument at position 1");
            assertThat(scheduler.storedJobs()).isEmpty();
        }

        @Test
        void aKilledJobFailsItsFutureAndACancelledFutureItsJob() {
            JobExecutor.Call<Object> sleeper = () -> {
                Thread.sleep(600_000);
                return null;
            };
            CompletableFuture<Object> late = scheduler
                    .executor(SMALL.withWallTime(Duration.ofSeconds(1)))
                    .submit(sleeper);
            assertThatThrownBy(late::join)
                    .cause()
                    .isInstanceOfSatisfying(
                            JobFailedException.class,
                            e -> assertThat(e.outcome()).isEqualTo(Outcome.TIMED_OUT));

            scheduler.executor(SMALL).submitAll(List.of(sleeper)).get(0).cancel(true);
            assertThat(scheduler
                            .attach(scheduler.storedJobs().get(1).id())
                            .await()
                            .outcome())
                    .isEqualTo(Outcome.CANCELLED);
        }

        @Test
        void oddEndsOfCallsAreNamed() {
            JobExecutor executor = scheduler.executor(SMALL);
            CompletableFuture<Object> nothing = executor.submit(() -> null);
            CompletableFuture<Object> unfit = executor.submit(() -> new Object());
            assertThat(nothing.join()).isNull();
            assertThatThrownBy(unfit::join).hasCauseInstanceOf(java.io.NotSerializableException.class);
            assertThat(directory.resolve(".jqsub/calls")).isEmptyDirectory();
        }

        @Test
        void aValueThatIsTooDeepToReadFailsItsFuture() {
            assertThatThrownBy(scheduler.executor(SMALL).submit((JobExecutor.Call<Bottomless>) Bottomless::new)::join)
                    .hasMessageContaining("Cannot read the call's value")
                    .hasRootCauseInstanceOf(StackOverflowError.class);
        }

        @Test
        void aSpoolThatOthersCanWriteHoldsNoSerializedData() throws IOException {
            Files.setPosixFilePermissions(
                    Files.createDirectory(directory.resolve(".jqsub")), PosixFilePermissions.fromString("rwxrwx---"));
            assertThatThrownBy(() -> scheduler.executor(SMALL).submit(() -> 1))
                    .isInstanceOf(SchedulerException.class)
                    .hasMessageContaining("others can write");
        }

        @Test
        void aCallThatEndsItsWorkerFailsAndTheRestStillRun() {
            List<CompletableFuture<Integer>> values = scheduler
                    .executor(ResourceRequest.serial())
                    .inFarm(ResourceRequest.serial(), 1)
                    .map(
                            n -> {
                                if (n == 0) {
                                    System.exit(0);
                                }
                                return n;
                            },
                            List.of(0, 1));
            assertThatThrownBy(values.get(0)::join)
                    .hasCauseInstanceOf(JobFailedException.class)
                    .hasMessageContainingAll("FAILED", "System.exit");
            assertThat(values.get(1).join()).isOne();
        }

        @Test
        void aLongCallKeepsNoOtherWaitingAndCanBeCancelled() {
            JobExecutor farm = scheduler.executor(ResourceRequest.serial()).inFarm(ResourceRequest.serial(), 2);
            List<CompletableFuture<Integer>> values = farm.map(
                    n -> {
                        Thread.sleep(n == 0 ? 600_000 : 1);
                        return n;
                    },
                    IntStream.range(0, 40).boxed().toList());
            IntStream.range(1, 40).forEach(n -> assertThat(values.get(n).join()).isEqualTo(n));
            assertThat(values.get(0).cancel(true)).isTrue();
        }

        @Test
        void aKeyedJavaJobIsTheSameAfterARestart() {
            JobSpec spec =
                    JobSpec.java(Probe.class, "echo").withResources(SMALL).withKey("k");
            JobResult first = scheduler.submit(spec).await();
            try (Scheduler again = connect()) {
                assertThat(again.storedJobs().get(0).spec()).isEqualTo(spec);
                assertThat(again.submit(spec).await().startTime()).isEqualTo(first.startTime());
            }
        }
    }

    @Nested
    @OnRealScheduler("slurm")
    class OnSlurm extends Checks {
        OnSlurm() {
            super("slurm");
        }
    }

    @Nested
    @OnRealScheduler("sge")
    class OnGridEngine extends Checks {
        OnGridEngine() {
            super("sge");
        }
    }

    @Nested
    @OnRealScheduler({"slurm", "ssh"})
    class OverSsh extends Checks {
        OverSsh() {
            super("slurm+ssh://testbed");
        }
    }

    @Test
    void callablesKeepWhatTheyCaptured() {
        Function<String, JobExecutor.Call<String>> one = text -> () -> text + "!";
        BiFunction<String, int[], JobExecutor.Call<String>> two = (text, counter) -> () -> text + ++counter[0];
        JobExecutor.Call<String> none = () -> "none";
        Function<Object[], JobExecutor.Call<String>> array = parts -> () -> Arrays.toString(parts);
        int[] shared = {0};
        try (FakeScheduler fake = FakeScheduler.create()) {
            Map.of(
                            List.of(one.apply("a"), one.apply(null)), "a! null!",
                            List.of(two.apply("a", shared), two.apply("b", shared)), "a1 b1",
                            List.of(none, none), "none none",
                            List.of(array.apply(new Object[] {1, 2}), array.apply(new Object[0])), "[1, 2] []",
                            List.of(one.apply("a"), none), "a! none")
                    .forEach((calls, values) -> assertThat(
                                    fake.executor(ResourceRequest.serial()).submitAll(calls).stream()
                                            .map(CompletableFuture::join)
                                            .collect(joining(" ")))
                            .isEqualTo(values));
            assertThatThrownBy(() -> fake.executor(ResourceRequest.serial())
                            .submitAll(List.of(array.apply(new Object[0]), array.apply(new Object[] {fake}))))
                    .hasMessageContaining("The callable at position 1");
        }
    }

    @Test
    void theFakeRunsCallsInThisJvm() {
        try (FakeScheduler fake = FakeScheduler.create()) {
            fake.when(
                    spec -> true,
                    task -> task.arrayIndex().orElse(0) == 2
                            ? FakeRun.endingAs(Outcome.NODE_FAILED)
                            : FakeRun.success());
            List<CompletableFuture<Integer>> squares =
                    fake.executor(OnEachBackEnd.SMALL).map(JavaJobsTest::square, List.of(2, 3, 4));
            assertThat(squares.get(0).join()).isEqualTo(4);
            assertThatThrownBy(squares.get(1)::join).hasCauseInstanceOf(ArithmeticException.class);
            assertThatThrownBy(squares.get(2)::join)
                    .hasCauseInstanceOf(JobFailedException.class)
                    .hasMessageContaining("NODE_FAILED");
            assertThat(fake.executor(OnEachBackEnd.SMALL)
                            .inFarm(ResourceRequest.threads(4), 2)
                            .with(spec -> spec.withResources(ResourceRequest.serial()))
                            .submit(() -> "x")
                            .join())
                    .isEqualTo("x");
            assertThat(fake.executor(OnEachBackEnd.SMALL).submit(() -> "y").join())
                    .isEqualTo("y");
            assertThat(fake.submitCommands()).isEqualTo(3);
        }
    }
}
