package io.github.jqsub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the spool keeps, for how long, and what it leaves alone. */
class SpoolCareTest extends InSpool {
    private Scheduler withSecret(String secret) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("TOKEN", secret);
        return builder().withTransport(Transport.local(environment)).connect();
    }

    private String holdersOf(String secret) {
        // A file may be removed between the two commands.
        return shell("grep -rl " + secret + " .jqsub | xargs -r stat -c %a || true");
    }

    @Test
    void clearingInAFolderOfTheUsersRemovesNothingOfTheirs() {
        String own = "java/src/Main.java inbox/sample.dat jobs/mine/data calls/log keys/id env/notes";
        shell("for f in " + own + "; do mkdir -p ${f%/*}; echo precious >$f; done");
        try (Scheduler scheduler = builder().withSpool(directory).connect()) {
            assertThat(scheduler
                            .submit(JobSpec.java(Printer.class).withKey("k"))
                            .await()
                            .succeeded())
                    .isTrue();
            assertThat(scheduler.clearEnded(Duration.ZERO)).isOne();
        }
        assertThat(shell("cat " + own + " | wc -l; ls java jobs/mine | xargs"))
                .isEqualTo("6\njava: src jobs/mine: data");
        assertThat(directory.resolve(".gitignore")).doesNotExist();
    }

    @Test
    void variablesAreStoredOncePrivatelyAndOnlyWhileAJobNeedsThem() {
        JobSpec show = JobSpec.shell("[ $TOKEN = s3cret ]");
        Scheduler one = withSecret("s3cret");
        try (Scheduler other = withSecret("s3cret")) {
            List<Job> jobs =
                    List.of(one.submit(show.withHold()), one.submit(show.withHold()), other.submit(show.withHold()));
            assertThat(holdersOf("TOKEN=.*s3cret")).isEqualTo("600");
            for (Job job : jobs) {
                job.release();
                assertThat(job.await().succeeded()).isTrue();
                if (job.equals(jobs.get(1))) {
                    one.close();
                }
            }
            until(() -> holdersOf("TOKEN=.*s3cret").isEmpty());
        }
    }

    @Test
    void aResubmissionTakesItsCallersVariables() {
        JobSpec spec = JobSpec.shell("[ $TOKEN = new ]").withKey("k");
        try (Scheduler scheduler = withSecret("expired")) {
            assertThat(scheduler.submit(spec).await().succeeded()).isFalse();
        }
        assertThat(holdersOf("expired")).isEmpty();
        try (Scheduler scheduler = withSecret("new")) {
            assertThat(scheduler.resubmit(spec).await().succeeded()).isTrue();
        }
    }

    @Test
    void outputThatIsGoneIsNotEmpty() {
        try (Scheduler scheduler = connect()) {
            Job job = scheduler.submit(MARK);
            Job task = scheduler
                    .farm(List.of(MARK.withKey("task")), ResourceRequest.serial(), 1)
                    .jobs()
                    .get(0);
            job.await();
            task.await();
            shell("rm .jqsub/jobs/" + job.id().token() + "/0.out .jqsub/jobs/"
                    + job.id().token() + "/0.err .jqsub/jobs/*/farm/out/*.data");
            assertThatThrownBy(job::stdout).hasMessageContaining("0.out is missing");
            assertThatThrownBy(task::stdout).hasMessageContaining("is missing");
            assertThat(job.stderr()).isEmpty();
            scheduler.clearEnded(Duration.ZERO);
            assertThatThrownBy(job::stderr).hasMessageContaining("cleared or deleted");
        }
    }

    /** Prints the resource that its arguments name. */
    public static final class Printer {
        public static void main(String[] arguments) throws IOException {
            for (String name : arguments) {
                ClassLoader.getSystemResourceAsStream(name).transferTo(System.out);
            }
        }

        private Printer() {}
    }

    private static JobSpec printing(String resource, Path first) {
        JavaPath own = JavaPath.of(Printer.class);
        return JobSpec.of(Program.Java.of(
                Printer.class,
                List.of(resource),
                new JavaPath(
                        Stream.concat(
                                        Stream.of(first.toString()),
                                        own.classPath().stream().filter(entry -> entry.endsWith("test-classes")))
                                .toList(),
                        List.of())));
    }

    @Test
    void aQueuedJavaJobOutlastsItsBuild() {
        shell("mkdir build; echo built >build/note");
        try (Scheduler scheduler = connect()) {
            Job job = scheduler.submit(
                    printing("note", directory.resolve("build")).withHold());
            shell("rm -r build");
            job.release();
            assertThat(job.await().succeeded()).isTrue();
            assertThat(job.stdout()).isEqualTo("built\n");
        }
    }

    @Test
    void aWorkingDirectoryOnTheClassPathIsUsedButNotCopied() {
        shell("head -c 1000000 /dev/urandom >data; echo here >note");
        try (Scheduler scheduler = connect()) {
            Job job = scheduler.submit(printing("note", directory));
            assertThat(job.await().succeeded()).isTrue();
            assertThat(job.stdout()).isEqualTo("here\n");
        }
        assertThat(shell("find .jqsub -size +900k")).isEmpty();
    }

    @Test
    void aJavaJobRunsInAFolderWithAColon() {
        shell("mkdir build 17:50; echo built >build/note");
        try (Scheduler scheduler =
                builder().withDirectory(directory.resolve("17:50")).connect()) {
            Job job = scheduler.submit(printing("note", directory.resolve("build")));
            assertThat(job.await().succeeded()).isTrue();
        }
    }

    /** The step is one of the clearing if that is interrupted by the submission, and otherwise one of the submission. */
    @ParameterizedTest
    @CsvSource({"list, /jobs, true", "list, /java, true", "sizes, /java/, false"})
    void aJavaJobKeepsItsClassesBesideAClearing(String method, String place, boolean clearsFirst) {
        shell("mkdir build; echo built >build/note");
        JobSpec spec = printing("note", directory.resolve("build"));
        run(spec);
        AtomicReference<Runnable> meanwhile = new AtomicReference<>(() -> {});
        Transport hooked = watched((called, file) -> {
            if (called.equals(method)
                    && file.contains(place)
                    && (!clearsFirst || shell("ls .jqsub/jobs").isEmpty())) {
                meanwhile.getAndSet(() -> {}).run();
            }
        });
        try (Scheduler first = builder().withTransport(hooked).connect();
                Scheduler second = connect()) {
            AtomicReference<Job> job = new AtomicReference<>();
            Runnable submit = () -> job.set((clearsFirst ? second : first).submit(spec.withHold()));
            Runnable clear = () -> (clearsFirst ? first : second).clearEnded(Duration.ZERO);
            meanwhile.set(clearsFirst ? submit : clear);
            (clearsFirst ? clear : submit).run();
            job.get().release();
            assertThat(job.get().await().succeeded()).isTrue();
        }
    }

    @Test
    void twoClearingsMayMeet() {
        run(MARK);
        AtomicBoolean isFirst = new AtomicBoolean(true);
        try (Scheduler quick = connect();
                Scheduler slow = builder()
                        .withTransport(watched((method, file) -> {
                            if (method.equals("list") && file.endsWith("/calls") && isFirst.getAndSet(false)) {
                                quick.clearEnded(Duration.ZERO);
                            }
                        }))
                        .connect()) {
            slow.clearEnded(Duration.ZERO);
            assertThat(isFirst).isFalse();
            assertThat(shell("ls .jqsub/jobs")).isEmpty();
        }
    }

    @Test
    void aClearingThatWasCutShortIsNoDamage() {
        run(JobSpec.command("true"));
        shell("cd .jqsub/jobs; for batch in *; do rm $batch/specs; touch $batch.cleared; done");
        try (Scheduler scheduler = connect()) {
            scheduler.clearEnded(Duration.ZERO);
        }
        assertThat(shell("ls .jqsub/jobs")).isEmpty();
    }

    @Test
    void aTornRecordIsLostAndKeepsItsOutput() {
        run(MARK);
        shell("cd .jqsub/jobs/*; echo 'start jq' >0.1; true >drivers/$(ls drivers)");
        try (Scheduler scheduler = connect()) {
            Job job = scheduler.submit(MARK);
            assertThat(job.await().outcome()).isEqualTo(Outcome.LOST);
            assertThat(job.stdout()).isEqualTo("out\n");
        }
        assertThat(marks()).isOne();
    }
}
