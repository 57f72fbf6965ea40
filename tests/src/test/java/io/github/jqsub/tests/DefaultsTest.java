package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobExecutor;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.local.LocalAdapter;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The account, set-up lines and variables that a connection or a site gives, and the home directory in paths. */
class DefaultsTest {
    private static final JobSpec TRUE = JobSpec.command("true");

    @Test
    void anAccountIsWrittenOnlyForAJobThatNamesNone() {
        Site site = Site.of("lab", "slurm").withAccount("usual");
        assertThat(Schedulers.plan(site, TRUE).script()).contains("--account=usual");
        assertThat(Schedulers.planInteractive(site.withSetup("x").withEnvironment(Map.of("A", "secret")), TRUE, "ls")
                        .toString())
                .contains("--account=usual")
                .doesNotContain("secret");
        assertThat(Schedulers.plan(
                                site,
                                JobScripts.parse("#!/bin/sh\n#SBATCH -t 5\nls\n")
                                        .spec())
                        .script())
                .contains("--account=usual");
        for (JobSpec own : List.of(
                TRUE.withAccount("mine"),
                TRUE.withOptions(NativeOption.raw("slurm", "-A mine")),
                JobScripts.parse("#!/bin/sh\n#SBATCH -A mine\nls\n").spec())) {
            assertThat(Schedulers.plan(site, own).script()).contains("mine").doesNotContain("usual");
        }
    }

    @Test
    void aPlanNamesAVariableAndKeepsItsValue() {
        Site site = Site.of("lab", "slurm").withSetup("module load x").withEnvironment(Map.of("TOKEN", "secret"));
        assertThat(Schedulers.plan(site, TRUE).toString())
                .contains("export TOKEN", "module load x")
                .doesNotContain("secret");
    }

    @Test
    void aSiteWithoutQueuesGetsTheClustersEvenWhereASmallJobNeedsNone() {
        SchedulerAdapter real = new LocalAdapter(2);
        SchedulerAdapter sparing =
                Reflection.newProxy(SchedulerAdapter.class, (proxy, method, arguments) -> switch (method.getName()) {
                    case "connect" -> proxy;
                    case "needsDiscovery" ->
                        ((JobSpec) arguments[0]).resources().isMpi();
                    default -> method.invoke(real, arguments);
                });
        try (Scheduler cluster = Schedulers.builder(sparing).withSetup("true").connect()) {
            assertThat(cluster.queues()).hasSize(1);
        }
    }

    @Test
    void aLaterDriversRetryHasTheDefaultsOfTheFirstAttempt() {
        Iterator<String> accounts = List.of("first", "later").iterator();
        FakeScheduler first = FakeScheduler.builder()
                .withEngine(builder -> {
                    String account = accounts.next();
                    return builder.withSite(Site.of("lab", "fake")
                                    .withQueue(QueueInfo.named(account).withAccounts(List.of(account))))
                            .withAccount(account);
                })
                .build()
                .when(
                        spec -> true,
                        FakeRun.endingAs(Outcome.NODE_FAILED).taking(Duration.ofMinutes(1)),
                        FakeRun.endingAs(Outcome.SUCCEEDED));
        JobId id =
                first.submit(TRUE.withQueue("first").withRetry(Retry.upTo(2))).id();
        first.close();
        try (FakeScheduler later = first.reconnect()) {
            assertThat(later.attach(id).await().succeeded())
                    .as("the queue admits only its own account")
                    .isTrue();
        }
    }

    /** A program with no settings of its own. */
    static final class Program {
        public static void main(String[] args) {
            try (Scheduler found = Schedulers.connect("local");
                    Scheduler given = Schedulers.builder("local")
                            .withSite(Site.of("given", "local"))
                            .connect();
                    FakeScheduler fake = FakeScheduler.create()) {
                System.out.print(
                        found.submit(JobSpec.shell("echo $FROM >from")).await().outcome());
                Stream.of(found, given, fake)
                        .forEach(each -> System.out.print(
                                " " + each.plan(TRUE).toString().contains("lab.properties")));
            }
        }

        private Program() {}
    }

    @Test
    void aProgramFindsTheUsersFile(@TempDir Path home) throws Exception {
        Files.writeString(
                Files.createDirectories(home.resolve("jqsub")).resolve("lab.properties"),
                "address = local\nenv.FROM = file\n");
        CommandResult result = Transport.local(
                        Map.of("XDG_CONFIG_HOME", home.toString(), "PATH", System.getenv("PATH")))
                .run(Command.of(
                                System.getProperty("java.home") + "/bin/java",
                                "-cp",
                                System.getProperty("java.class.path"),
                                Program.class.getName())
                        .in(home.toString()));
        assertThat(result.checkedStdout()).isEqualTo("SUCCEEDED true false false");
        assertThat(home.resolve("from")).hasContent("file");
    }

    abstract static class Rules extends OnEachBackEnd {
        static final JobSpec SHOW = JobSpec.shell("echo $A $B $C $ORDER")
                .withResources(SMALL)
                .withEnvironment("C", "spec")
                .withSetup("ORDER=$ORDER/spec");
        static final String SHOWN = "site connection spec /site/connection/spec\n";

        Rules(String address) {
            super(address);
        }

        Schedulers.Builder withDefaults() {
            return builder()
                    .withSite(Site.of("lab", scheduler.dialect())
                            .withDiscoveredQueues()
                            .withSetup("export ORDER=$ORDER/site")
                            .withEnvironment(Map.of("A", "site", "B", "site", "C", "site")))
                    .withSetup("export ORDER=$ORDER/connection")
                    .withEnvironment(Map.of("B", "connection", "C", "connection"));
        }

        @Test
        void everyWayToRunAJobGivesTheDefaultsOnce() throws Exception {
            try (Scheduler cluster = withDefaults().connect();
                    Scheduler pooled = withDefaults()
                            .withPool(SMALL.withWallTime(Duration.ofMinutes(20)), 1)
                            .connect()) {
                JobSpec parent = SHOW.withKey("parent");
                List<Job> jobs = new ArrayList<>(cluster.submitAll(List.of(parent, SHOW.afterSuccessOf(parent)))
                        .jobs());
                jobs.add(cluster.submitAsync(SHOW).get());
                jobs.addAll(cluster.farm(List.of(SHOW), SMALL, 1).jobs());
                jobs.add(pooled.submit(SHOW));
                for (Job job : jobs) {
                    assertThat(job.await().succeeded()).isTrue();
                    assertThat(job.stdout()).isEqualTo(SHOWN);
                }
                assertThat(jobs.get(4).nativeId()).isEmpty();
                assertThat(jobs.get(0).spec()).hasValue(parent);
                assertThat(scheduler.submit(parent)).isEqualTo(jobs.get(0));
            }
        }

        @Test
        void aTildeIsTheHomeDirectory() throws IOException {
            Job pwd = scheduler.submit(
                    JobSpec.shell("echo \"$HOME\"; pwd").withResources(SMALL).withDirectory(Path.of("~")));
            pwd.await();
            List<String> lines = pwd.stdout().lines().toList();
            assertThat(lines.get(1)).isEqualTo(lines.get(0));
            // The way leads from the home directory back to the test's own, so nothing is written at home.
            Path here = Path.of("~").resolve(Path.of(lines.get(0)).toRealPath().relativize(directory));
            try (Scheduler cluster = builder()
                    .withDirectory(here)
                    .withSpool(here.resolve("spool"))
                    .connect()) {
                cluster.upload(Files.writeString(directory.resolve("source"), "text\n"), here.resolve("in"));
                JobSpec spec =
                        JobSpec.shell("cat; echo e >&2").withResources(SMALL).withStdin(here.resolve("in"));
                Job job =
                        cluster.submit(spec.withStdout(here.resolve("logs/out")).withStderr(here.resolve("err")));
                Job task = cluster.farm(List.of(spec.withStdout(here.resolve("task"))), SMALL, 1)
                        .jobs()
                        .get(0);
                assertThat(List.of(job.await(), task.await())).allMatch(JobResult::succeeded);
                assertThat(job.stdout() + job.stderr() + task.stdout()).isEqualTo("text\ne\ntext\n");
                cluster.download(here.resolve("logs/out"), directory.resolve("back"));
            }
            assertThat(directory.resolve("back")).hasContent("text");
            assertThat(directory.resolve("spool")).isDirectory();
            assertThat(directory.resolve("~")).doesNotExist();
        }
    }

    @Nested
    class Local extends Rules {
        Local() {
            super("local");
        }

        @Test
        void callsGetTheDefaultsAndAnAccountDoesNoHarm() throws Exception {
            try (Scheduler cluster = withDefaults().withAccount("p1").connect()) {
                JobExecutor executor = cluster.executor(ResourceRequest.serial());
                assertThat(executor.submit(() -> System.getenv("B") + System.getenv("ORDER"))
                                .get())
                        .isEqualTo("connection/site/connection");
                assertThat(executor.inFarm(SMALL, 1)
                                .map(name -> System.getenv(name), List.of("ORDER"))
                                .get(0)
                                .get())
                        .isEqualTo("/site/connection");
            }
        }
    }

    @Nested
    @OnRealScheduler({"slurm", "ssh"})
    class OnSlurmOverSsh extends Rules {
        OnSlurmOverSsh() {
            super("slurm+ssh://testbed");
        }

        @Test
        void aScriptGetsTheDefaults() {
            try (Scheduler cluster = withDefaults().connect()) {
                Job job = cluster.submit(
                        JobScripts.parse("#!/bin/bash\n#SBATCH -t 5 --export=ALL,C=script\necho $A $B $C $ORDER\n")
                                .spec());
                job.await();
                assertThat(job.stdout()).isEqualTo("site connection script /site/connection\n");
            }
        }
    }
}
