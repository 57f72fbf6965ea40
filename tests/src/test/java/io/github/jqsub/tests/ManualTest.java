package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobExecutor;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Signal;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.view.Progress;
import io.github.jqsub.view.Summary;
import io.github.jqsub.view.TimelineSvg;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The code of the manual's pages on jobs, outcomes, resuming and Java. */
class ManualTest extends OnEachBackEnd {
    ManualTest() {
        super("local");
    }

    public static final class Solver {
        public static void main(String[] arguments) {
            JobContext context = JobContext.current();
            ExecutorService pool = Executors.newFixedThreadPool(2 * context.cpus());

            System.out.print(arguments[0] + " " + System.getProperty("precision") + " "
                    + ((ThreadPoolExecutor) pool).getCorePoolSize());
        }

        private Solver() {}
    }

    @Test
    void aSpec() {
        try (Scheduler scheduler = Schedulers.localBuilder(16).connect()) {
            JobSpec spec = JobSpec.command("./simulate", "--steps", "1000")
                    .withName("md-run")
                    .withSetup("module load gcc")
                    .withEnvironment("SEED", "7")
                    .withStdout(Path.of("logs", "md.out"))
                    .withResources(ResourceRequest.threads(16)
                            .withMemory(Memory.gib(32))
                            .withWallTime(Duration.ofHours(4)));
            System.out.println(scheduler.plan(spec)); // the queue, why, and the script; submits nothing

            assertThat(scheduler.plan(spec).script()).contains("module load gcc", "SEED=7", "logs/md.out");
        }
    }

    @Test
    void aGraph() {
        JobSpec prepare = JobSpec.shell("seq 3 >cases");
        JobSpec sweep = JobSpec.shell("sed -n ${JQSUB_INDEX}p cases >out.$JQSUB_INDEX")
                .asArray(1, 3)
                .withThrottle(2)
                .afterSuccessOf(prepare);
        JobSpec merge = JobSpec.shell("cat out.*").afterSuccessOf(sweep);
        JobGroup graph = scheduler.submitAll(List.of(prepare, sweep, merge));
        graph.asTheyEnd().forEach(System.out::println);

        Progress.await(graph); // one redrawn line on a terminal, and plain log lines elsewhere
        System.out.println(Summary.of(graph)); // failures by cause, and requests against their use
        TimelineSvg.write(graph, "My sweep", directory.resolve("timeline.svg"));

        assertThat(graph.jobs().get(2).stdout()).isEqualTo("1\n2\n3\n");
        assertThat(directory.resolve("timeline.svg")).content().contains("My sweep");
    }

    @Test
    void rerunning(@TempDir Path folder) throws IOException {
        try (Scheduler scheduler =
                Schedulers.builder("local").withDirectory(folder).connect()) {
            for (String content : List.of("b\na\n", "c\n")) {
                Files.writeString(folder.resolve("in.dat"), content);
                JobSpec run = JobSpec.shell("sort in.dat >out.dat")
                        .withKey("run")
                        .withInputs(Path.of("in.dat"))
                        .withOutputs(Path.of("out.dat"));
                JobSpec report =
                        JobSpec.command("head", "out.dat").withKey("report").afterSuccessOf("run");
                scheduler.planAll(List.of(run, report)).forEach(System.out::println); // a dry run
                JobGroup jobs = scheduler.resubmitAll(List.of(run, report));
                jobs.await();
                assertThat(jobs.jobs().get(1).stdout()).hasSameSizeAs(content);
            }
        }
    }

    @Test
    void retries() {
        JobSpec spec = JobSpec.command("./simulate")
                .withResources(
                        ResourceRequest.serial().withMemory(Memory.gib(4)).withWallTime(Duration.ofHours(1)))
                .withRetry(Retry.upTo(3));

        JobSpec day = JobSpec.command("./simulate", "--resume")
                .withResources(ResourceRequest.threads(8).withWallTime(Duration.ofDays(1)));
        JobSpec byCode = day.withRetry(Retry.untilDone(40).whileExitCode(75));
        JobSpec byTest = day.withRetry(Retry.untilDone(40).until("grep -q finished run.log"));
        JobSpec byWarning = day.withRetry(Retry.untilDone(40)).withWarningBefore(Duration.ofMinutes(10), Signal.TERM);

        try (FakeScheduler fake = FakeScheduler.create()) {
            fake.when(any -> true, FakeRun.success().using(Memory.gib(10)));
            fake.when(byCode::equals, FakeRun.exit(75), FakeRun.success());
            assertThat(fake.submitAll(List.of(byCode, byTest)).await())
                    .extracting(JobResult::attempt)
                    .containsExactly(2, 1);
            fake.when(
                    byWarning::equals,
                    task -> FakeRun.success().taking(Duration.ofDays(30).minusDays(task.attempt())));
            assertThat(fake.submitAll(List.of(spec, byWarning)).await())
                    .extracting(JobResult::attempt)
                    .containsExactly(3, 30);
        }
    }

    @Test
    void keys() {
        List<JobSpec> cases = IntStream.range(0, 5)
                .mapToObj(i -> JobSpec.command("echo", "case " + i).withKey("case-" + i))
                .toList();
        JobGroup sweep = scheduler.submitAll(cases); // the same jobs each time, waiting, running or ended

        assertThat(scheduler.submitAll(cases).jobs()).isEqualTo(sweep.jobs());
    }

    static CompletableFuture<JobResult> run(Scheduler cluster, String taskId, JobSpec spec) {
        return cluster.submitAsync(spec.withKey(taskId)).thenCompose(job -> {
            var unused = job.onStuck().thenRun(job::cancel);
            return job.onEnd();
        });
    }

    @Test
    void aWorkflowToolsTasks() {
        JobSpec task = JobSpec.command("./align");
        try (FakeScheduler fake = FakeScheduler.create().whenNamed("stuck", FakeRun.stuck("no such node"))) {
            JobResult first = fake.await(run(fake, "one", task));
            assertThat(first.succeeded()).isTrue();
            assertThat(fake.await(run(fake, "one", task))).isEqualTo(first);
            assertThat(fake.await(run(fake, "two", task.withName("stuck"))).outcome())
                    .isEqualTo(Outcome.CANCELLED);
        }
    }

    /** Only compiled, since the host is an example. */
    static void overSsh() {
        try (Scheduler cluster = Schedulers.builder("slurm+ssh://me@login.example.org")
                .withDirectory(Path.of("runs"))
                .connect()) {
            cluster.upload(Path.of("input"), Path.of("input"));
            JobResult end = cluster.submit(JobSpec.shell("sort input >result")).await();
            System.out.println(end);
            if (end.succeeded()) {
                cluster.download(Path.of("result"), Path.of("result"));
            }
        }
    }

    @Test
    void aClassAsAJob() {
        JobSpec spec = JobSpec.java(Solver.class, "input.dat")
                .withJvmOptions("-Dprecision=high")
                .withResources(ResourceRequest.threads(2).withMemory(Memory.gib(3)));

        Job job = scheduler.submit(spec);
        job.await();
        assertThat(job.stdout()).isEqualTo("input.dat high 4");
    }

    @Test
    void aPool(@TempDir Path directory) {
        Schedulers.Builder builder = Schedulers.localBuilder(2).withDirectory(directory);
        JobSpec first = JobSpec.shell("echo 1 >one");
        List<JobSpec> graph = List.of(first, JobSpec.shell("cp one two").afterSuccessOf(first));
        ResourceRequest worker =
                ResourceRequest.threads(2).withMemory(Memory.gib(1)).withWallTime(Duration.ofHours(1));
        try (Scheduler cluster = builder.withPool(worker, 8).connect()) {
            cluster.submitAll(graph).await(); // as on any connection
        }
        assertThat(directory.resolve("two")).hasContent("1");
    }

    @Test
    void executorsAndFarms() {
        JobExecutor executor = scheduler.executor(ResourceRequest.serial());
        CompletableFuture<Integer> answer = executor.submit(() -> 6 * 7);
        List<CompletableFuture<Double>> roots = executor.map(Math::sqrt, List.of(4.0, 9.0));

        List<JobSpec> tasks = IntStream.range(0, 100)
                .mapToObj(i -> JobSpec.command("echo", "task " + i))
                .toList();
        JobGroup farm = scheduler.farm(tasks, ResourceRequest.threads(2), 2);

        List<CompletableFuture<Double>> more =
                executor.inFarm(ResourceRequest.threads(2), 1).map(Math::sqrt, List.of(16.0, 25.0));

        assertThat(List.of(answer.join(), roots.get(1).join(), more.get(1).join()))
                .isEqualTo(List.of(42, 3.0, 5.0));
        assertThat(farm.await()).hasSize(100).allMatch(JobResult::succeeded);
    }
}
