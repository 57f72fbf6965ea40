package io.github.jqsub.tests.nfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.nfs.FreshFiles;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What one host has written is seen by another that looked too early. */
class NfsFilesTest extends OnNfs {
    @ParameterizedTest
    @ValueSource(strings = {"slurm", "slurm+ssh://login"})
    void outputThatWasAskedForTooEarlyArrives(String address) {
        Job job = connect(address).submit(JobSpec.command("echo", "hi").withHold());
        assertThat(job.stdout()).isEmpty();
        job.release();
        ends(job, Outcome.SUCCEEDED);
        assertThat(job.stdout()).isEqualTo("hi\n");
    }

    @Test
    void theCallerAndAChildSeeWhatAJobWrote() throws Exception {
        Files.createDirectory(directory.resolve("out"));
        JobSpec parent =
                on("n1", JobSpec.shell("touch started; " + awaiting("out/go") + "echo a >top; echo b >out/below"));
        List<Job> jobs = connect()
                .submitAll(List.of(
                        parent,
                        on("n2", JobSpec.command("cat", "top", "out/below")).afterSuccessOf(parent)))
                .jobs();
        untilMade("started");
        for (String name : List.of("top", "out/below")) {
            assertThat(on("login", name)).doesNotExist();
            assertThat(on("n2", name)).doesNotExist();
        }
        allow("out/go");

        ends(jobs.get(0), Outcome.SUCCEEDED);
        assertThat(directory.resolve("top")).exists();
        assertThat(directory.resolve("out/below")).exists();
        ends(jobs.get(1), Outcome.SUCCEEDED);
        assertThat(jobs.get(1).stdout()).isEqualTo("a\nb\n");
    }

    @Test
    void aLaterDriverFindsARecordThatItFirstMissed() {
        JobId id = connect().submit(JobSpec.command("echo", "hi").withHold()).id();
        Job job = connect().attach(id);
        job.release();
        ends(job, Outcome.SUCCEEDED);
        assertThat(job.await().hosts()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFileMadeInTheSameClockTickAsALookIsFound(boolean throughShell) throws IOException {
        try (Transport transport = throughShell
                ? Transport.ssh(List.of("/bin/sh", "-c", "exec /bin/sh"), "login", Duration.ZERO)
                : Transport.local()) {
            ClusterFiles files = FreshFiles.of(transport.files());
            for (int i = 0; i < 20; i++) {
                Path theirs = Files.createDirectory(on("n1", "d" + i));
                Path mine = directory.resolve("d" + i);
                Files.createFile(theirs.resolve("first"));
                boolean wasSeen = mine.toFile().list().length > 1 || Files.exists(mine.resolve("second"));
                Files.createFile(theirs.resolve("second"));

                assertThat(wasSeen).isFalse();
                if (i % 2 == 0) {
                    assertThat(files.read(mine + "/second")).isPresent();
                } else {
                    assertThat(files.list(mine.toString())).containsExactlyInAnyOrder("first", "second");
                }
                Files.writeString(theirs.resolve("second"), "longer");
                assertThat(files.sizes(List.of(mine + "/second"))).containsExactly(6L);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"slurm", "slurm+ssh://login"})
    void aJobIsClearedWhileItsOutputIsOpen(String address) throws IOException {
        Scheduler scheduler = connect(address);
        Job job = scheduler.submit(JobSpec.command("echo", "hi").withKey("k"));
        ends(job, Outcome.SUCCEEDED);
        try (InputStream open =
                Files.newInputStream(directory.resolve(".jqsub/jobs/" + job.id().token() + "/0.out"))) {
            assertThat(scheduler.clearEnded(Duration.ZERO)).isOne();
            assertThat(scheduler.storedJobs()).isEmpty();
            assertThat(open).hasContent("hi\n");
        }
    }
}
