package io.github.jqsub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A key means one run of one thing, or a clear refusal. */
class KeysTest extends InSpool {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm format",
                ": >format",
                "rm keys/0",
                "rm keys/* jobs/*/keys",
                "truncate -s -9 keys/0",
                ": >keys/0",
                "rm -r keys format",
                "rm jobs/*/drivers/*",
                "sed -i 's/^[0-9]*\\tsubmit/x\\tsubmit/' jobs/*/drivers/*",
                "touch jobs/.DS_Store keys/.DS_Store jobs/notes"
            })
    void aKeyOutlastsDamageThatLeavesItsJob(String damage) {
        JobId id = run(MARK).get(0).id();
        shell("cd .jqsub; " + damage);
        try (Scheduler scheduler = connect()) {
            Job job = scheduler.submit(MARK);
            assertThat(job.id()).isEqualTo(id);
            assertThat(job.await().succeeded()).isTrue();
            assertThat(scheduler.storedJobs()).hasSize(1);
            assertThat(marks()).isOne();
            assertThat(scheduler.clearEnded(Duration.ZERO)).isOne();
            assertThat(scheduler.submit(MARK).await().id()).isNotEqualTo(id);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "truncate -s -3 jobs/*/specs",
                ": >$(echo jobs/*/specs)",
                "rm jobs/*/specs",
                "rm keys/0 jobs/*/specs"
            })
    void aKeyWhoseJobIsDamagedIsRefusedAndHarmsNoOther(String damage) {
        String token = run(MARK).get(0).id().token();
        shell("cd .jqsub; " + damage);
        try (Scheduler scheduler = connect()) {
            assertThatThrownBy(() -> scheduler.submit(MARK)).hasMessageContainingAll(token, "damaged", "clearEnded");
            assertThat(scheduler
                            .submit(JobSpec.command("true").withKey("other"))
                            .await()
                            .succeeded())
                    .isTrue();
            assertThat(scheduler.storedJobs()).hasSize(1);
            assertThat(scheduler.clearEnded(Duration.ZERO)).isOne();
            assertThat(directory.resolve(".jqsub/jobs/" + token + "/0.out")).hasContent("out\n");
            assertThat(marks()).isOne();

            shell("rm -r .jqsub/jobs/" + token);
            scheduler.clearEnded(Duration.ZERO);
        }
        assertThat(run(MARK)).allMatch(JobResult::succeeded);
    }

    @Test
    void aSpoolThatIsDeletedUnderADriverFreesNoKeyAndWorksAgain() {
        try (Scheduler scheduler = connect()) {
            JobId before = scheduler.submit(MARK.withKey("before")).await().id();
            shell("rm -r .jqsub");
            scheduler.submit(MARK).await();
            Throwable refusal = catchThrowable(() ->
                    assertThat(scheduler.submit(MARK.withKey("before")).id()).isEqualTo(before));
            assertThat(refusal)
                    .satisfiesAnyOf(
                            it -> assertThat(it).isNull(),
                            it -> assertThat(it).hasMessageContaining("files are missing"));
        }
        run(MARK);
        assertThat(marks()).isEqualTo(2);
    }

    /** A slow driver is overtaken at each step of its commit by one that clears old jobs and submits the same key. */
    @ParameterizedTest
    @CsvSource({"sync, 0", "link, 0", "sync, 2", "link, 2"})
    void clearingBesideTwoSubmittersDoublesNoKey(String step, int othersMeanwhile) {
        try (Scheduler other = connect()) {
            other.submit(JobSpec.command("true").withKey("old")).await();
            AtomicReference<Job> theirs = new AtomicReference<>();
            Transport slow = watched((method, file) -> {
                if (method.equals(step) && file.endsWith("/keys") && theirs.get() == null) {
                    IntStream.range(0, othersMeanwhile)
                            .forEach(i -> other.submit(JobSpec.command("true").withKey("more" + i))
                                    .await());
                    assertThat(other.clearEnded(Duration.ZERO)).isPositive();
                    theirs.set(other.submit(MARK));
                }
            });
            try (Scheduler scheduler = builder().withTransport(slow).connect()) {
                assertThat(scheduler.submit(MARK).await().id())
                        .isEqualTo(theirs.get().await().id());
            }
        }
        run(MARK);
        assertThat(marks()).isOne();
    }

    @Test
    void clearingBringsBackNoFailureThatWasResubmitted() {
        JobSpec spec = JobSpec.shell("test -e fixed").withKey("k");
        try (Scheduler scheduler = connect()) {
            scheduler
                    .submitAll(List.of(spec, JobSpec.command("true").withHold()))
                    .jobs()
                    .get(0)
                    .await();
            shell("touch fixed");
            scheduler.resubmit(spec).await();
            scheduler.clearEnded(Duration.ZERO);
            assertThat(scheduler.submit(spec).await().succeeded()).isTrue();
        }
    }

    @Test
    void aParentStaysAsLongAsAChildWithAKey() {
        JobSpec child = JobSpec.command("true").withKey("child");
        try (Scheduler scheduler = connect()) {
            Job parent = scheduler.submit(MARK);
            scheduler
                    .submitAll(List.of(
                            child.afterSuccessOf(parent),
                            JobSpec.command("true").withHold()))
                    .jobs()
                    .get(0)
                    .await();
            assertThat(scheduler.clearEnded(Duration.ZERO)).isZero();
        }
        try (Scheduler scheduler = connect()) {
            assertThat(scheduler
                            .submit(child.afterSuccessOf(scheduler.submit(MARK)))
                            .await()
                            .succeeded())
                    .isTrue();
        }
        assertThat(marks()).isOne();
    }

    @Test
    void aKeyOfACopiedFolderIsRefusedAndOneOfAMovedFolderAnswers() {
        shell("mkdir one; ln -s one link");
        Function<String, JobResult> runIn = folder -> {
            try (Scheduler scheduler =
                    builder().withDirectory(directory.resolve(folder)).connect()) {
                return scheduler.submit(MARK).await();
            }
        };
        JobResult first = runIn.apply("one");
        assertThat(runIn.apply("link")).isEqualTo(first);
        shell("cp -r one copy");
        assertThatThrownBy(() -> runIn.apply("copy"))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("/one", "/copy");
        shell("mv one moved");
        assertThat(runIn.apply("moved")).isEqualTo(first);
    }

    @Test
    void anUnendedJobIsNotFollowedInACopyOfItsSpool() {
        try (Scheduler scheduler = connect()) {
            JobId id = scheduler.submit(MARK.withHold()).id();
            shell("cp -r .jqsub copy");
            try (Scheduler other = builder().withSpool(Path.of("copy")).connect()) {
                assertThatThrownBy(() -> other.attach(id)).hasMessageContaining("copied or moved");
            }
        }
    }

    @Test
    void aKeyLikeAWorkersIsTheUsersOwnOrRefused() {
        run(MARK.withKey("jqsub farm test"));
        try (Scheduler scheduler = connect()) {
            assertThat(scheduler.clearEnded(Duration.ZERO)).isOne();
            assertThatThrownBy(() -> scheduler.submit(MARK.withKey("jqsub farm jqaaaaaaaaaaaa 0")))
                    .hasMessageContaining("keeps for workers");
        }
    }

    @Test
    void aSupervisorsJarsMayMoveAndALateDifferenceIsShown() {
        Function<String, List<String>> words = jar ->
                List.of("sh", "-c", "exit 0", "x".repeat(400), "/opt/" + jar + "/java", "-cp", "/" + jar + ".jar");
        assertThat(run(MARK.withSupervisor(words.apply("old"))))
                .isEqualTo(run(MARK.withSupervisor(words.apply("new"))));
        assertThatThrownBy(() -> run(MARK.withSupervisor(List.of("sh", "-c", "exit 0", "x".repeat(400), "changed"))))
                .hasMessageContaining("changed");
    }

    @Test
    void aGapInTheLogHidesNoKeyFromADriverThatWasIdle() {
        try (Scheduler idle = connect()) {
            idle.submit(JobSpec.command("true").withKey("first")).await();
            run(MARK);
            run(JobSpec.command("true").withKey("last"));
            shell("rm .jqsub/keys/1");
            idle.submit(MARK).await();
        }
        assertThat(marks()).isOne();
    }
}
