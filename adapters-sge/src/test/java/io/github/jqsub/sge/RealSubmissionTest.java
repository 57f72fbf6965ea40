package io.github.jqsub.sge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RealSubmissionTest extends RealGridEngine {
    @Test
    void fiveHundredDifferentJobsTakeAtMostThreeCommandsAndOneCancelsThem() throws IOException {
        JobGroup group = connect(builder -> builder.withPollInterval(Duration.ofHours(1)))
                .submitAll(IntStream.range(0, 500)
                        .mapToObj(i -> JobSpec.command("echo", "job " + i)
                                .withName("job-" + i)
                                .withEnvironment("N", "" + i)
                                .withHold())
                        .toList());
        // The first routine poll may follow at any moment.
        assertThat(calls().subList(0, calls().lastIndexOf("qsub") + 1))
                .hasSizeLessThanOrEqualTo(3)
                .containsOnlyOnce("qsub");
        Job last = group.jobs().get(499);
        last.release();
        assertThat(output(last)).isEqualTo("job 499");
        group.cancel();
        assertThat(group.await().subList(0, 499)).extracting(JobResult::outcome).containsOnly(Outcome.CANCELLED);
        assertThat(calls()).containsOnlyOnce("qdel");
    }

    @Test
    void namesThatGridEngineRefusesOrCutsAreKept() {
        List<String> names =
                List.of("1st", "a/b:c@d\\e*f?", "two words", "größe", "<&\">", "ALL", "NONE", "x".repeat(600));
        Scheduler cluster = connect(Schedulers.Builder::withoutPacking);
        JobGroup group =
                cluster.submitAll(names.stream().map(ECHO.withHold()::withName).toList());
        assertThat(cluster.list())
                .extracting(row -> row.id().toString())
                .containsAll(Lists.transform(group.jobs(), job -> job.nativeId().orElseThrow()));
        group.release();
        assertThat(group.await())
                .allMatch(JobResult::succeeded)
                .extracting(result -> result.name().orElseThrow())
                .isEqualTo(names);
    }

    @Test
    void anotherProgramsOddNameIsListedWhole() {
        String name = "a|b<c&\"d\"-longer-than-ten-characters";
        String id = qsub("-h -N " + Shell.quote(name), "true");
        assertThat(connect().list())
                .filteredOn(row -> row.id().toString().equals(id))
                .extracting(ListedJob::name)
                .containsExactly(name);
    }

    @Test
    void aDirectoryThatNoDirectiveCanCarryStillWorks() throws IOException {
        Path odd = Files.createDirectory(directory.resolve("a b,c:d$HOME#e"));
        Scheduler cluster = connect(builder -> builder.withDirectory(odd));
        assertThat(cluster.submitAll(List.of(JobSpec.command("pwd"), JobSpec.shell("pwd")))
                        .jobs())
                .extracting(RealGridEngine::output)
                .containsOnly(odd.toString());
    }

    @Test
    void aDirectiveInTheJobsTextIsText() {
        assertThat(output(connect().submit(JobSpec.shell("cat <<'END'\n#$ -bogus\nEND"))))
                .isEqualTo("#$ -bogus");
    }

    @Test
    void aSubmissionWhoseAnswerIsLostIsFoundAndRunsOnce() throws IOException {
        ahead("qsub", "\"$real\" \"$@\" >/dev/null; echo 'error: failed receiving gdi request response' >&2; exit 1");
        assertThat(output(connect().submit(ECHO))).isEqualTo("ran");
        assertThat(calls()).containsOnlyOnce("qsub");
    }

    @Test
    void aScriptWhoseAnswerIsLostIsFoundUnderItsOwnName() throws IOException {
        ahead("qsub", "\"$real\" \"$@\" >/dev/null; echo 'error: failed receiving gdi request response' >&2; exit 1");
        Job job = connect()
                .submit(JobScripts.parse("#$ -cwd -h -N fetch\necho $JOB_NAME").spec());
        job.release();
        assertThat(output(job)).isEqualTo("fetch");
        assertThat(calls()).containsOnlyOnce("qsub");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "error: unable to send message to qmaster using port 6444",
                "Unable to run job: job rejected: only 10 jobs are allowed per user (current job count: 10)"
            })
    void anOutageAndAFullQuotaAreWaitedOut(String complaint) throws IOException {
        ahead(
                "qsub",
                "if mkdir " + Shell.quote(directory + "/once") + " 2>/dev/null; then echo '" + complaint
                        + "' >&2; exit 1; fi");
        assertThat(output(connect().submit(ECHO))).isEqualTo("ran");
        assertThat(calls()).filteredOn("qsub"::equals).hasSize(2);
    }

    @Test
    void anotherFamilysQstatIsNamed() {
        ahead("qstat", "echo 'qstat: invalid option -- h' >&2; echo 'usage: qstat [-f] [-J] [-x]' >&2; exit 2");
        assertThatThrownBy(this::connect)
                .isInstanceOf(SchedulerException.class)
                .hasMessageContainingAll("does not answer as Grid Engine's", "usage: qstat [-f]");
    }

    @Test
    void aDefaultFileThatWouldNotQueueAScriptIsOverruled() throws IOException {
        Files.writeString(directory.resolve(".sge_request"), "-b y -C XX\n");
        ahead("qsub", "cd " + Shell.quote(directory.toString()));
        Scheduler cluster = connect();
        assertThat(cluster.verify(ECHO).accepted()).isTrue();
        Job job = cluster.submit(ECHO.withHold());
        job.release();
        assertThat(output(job)).isEqualTo("ran");
    }

    @Test
    void aResourceThatHostsMeasureIsNoReasonToRefuse() {
        Scheduler cluster = connect();
        JobSpec hinted = ECHO.withNativeOption("sge", "-l mem_free=200M");
        assertThat(cluster.verify(hinted).accepted()).isTrue();
        assertThat(output(cluster.submit(hinted))).isEqualTo("ran");
        assertThatThrownBy(() -> cluster.submit(ECHO.withNativeOption("sge", "-l mem_free=200M,h_data=100G")))
                .isInstanceOf(JobRejectedException.class);
        // No host reports this one.
        assertThatThrownBy(() -> cluster.submit(ECHO.withNativeOption("sge", "-l swap_rate=1M")))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("unknown resource (swap_rate)");
    }

    @Test
    void norIsItForAParallelJob() {
        Scheduler cluster = connect();
        JobSpec parallel = ECHO.withResources(ResourceRequest.threads(2));
        assertThat(output(cluster.submit(parallel.withNativeOption("sge", "-l h_rss=1G,mem_free=200M"))))
                .isEqualTo("ran");
        assertThatThrownBy(() -> cluster.submit(parallel.withNativeOption("sge", "-l mem_free=200M,swap_rate=1M")))
                .isInstanceOf(JobRejectedException.class);
    }

    @Test
    void aVerifiersRefusalComesOnceInItsOwnWords() throws IOException {
        String words = "only 4 jobs are allowed per GPU, and we are unable to contact qmaster for more";
        shell(
                "printf '%s\\n' '#!/bin/sh' \"$1\" >\"$2\"; chmod +x \"$2\"",
                "while read -r line; do case $line in START) echo STARTED ;; QUIT) exit ;;"
                        + " BEGIN) echo RESULT STATE REJECT " + words + " ;; esac; done",
                directory + "/jsv");
        ahead("qsub", "set -- \"$@\" -jsv " + Shell.quote(directory + "/jsv"));
        assertThatThrownBy(() -> connect().submit(ECHO))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(words);
        assertThat(calls()).containsOnlyOnce("qsub");
    }

    @ParameterizedTest
    @ValueSource(strings = {"o", "s"})
    void anAdministratorsHoldIsStuckAndTheOwnersIsNot(String kind) throws InterruptedException {
        List<Job> jobs =
                connect().submitAll(List.of(ECHO.withHold(), ECHO.withHold())).jobs();
        shell("qhold -h $1 $2", kind, jobs.get(1).nativeId().orElseThrow());
        until(() -> jobs.get(1).status().stuck());
        assertThat(jobs.get(1).status().reason().orElseThrow()).contains("administrator");
        assertThat(jobs.get(0).status().stuck()).isFalse();
    }
}
