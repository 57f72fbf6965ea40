package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.site.Site;
import io.github.jqsub.transport.Transport;
import io.github.jqsub.view.JobView;
import io.github.jqsub.view.SpoolView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Accounting may lag behind the queue. Scripts stand in for Slurm's commands. */
class LateAccountingTest {
    @TempDir
    Path directory;

    @Test
    void aViewDoesNotCallAKilledJobLostWhileItsHistoryMayStillCome() throws IOException {
        Path bin = Files.createDirectory(directory.resolve("bin"));
        install(bin.resolve("squeue"), "printf 'JOBID\\037\\036\\n'");
        install(bin.resolve("sacct"), "printf 'JobID\\037\\n'");
        install(bin.resolve("scontrol"), "");
        // The job runs at once, and kills its wrapper before that can record an end.
        install(
                bin.resolve("sbatch"),
                "cd \"${0%/*}\"; cat >script; SLURM_JOB_ID=7 sh -c 'export WRAPPER=$$; exec sh script' >/dev/null 2>&1; echo 7");
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.merge("PATH", bin.toString(), (rest, first) -> first + ":" + rest);
        Schedulers.Builder slurm = Schedulers.builder("slurm")
                .withSite(Site.of("test", "slurm"))
                .withTransport(Transport.local(environment))
                .withDirectory(directory);
        try (Scheduler scheduler = slurm.connect()) {
            scheduler.submit(JobSpec.shell("kill -9 $WRAPPER"));
        }
        try (SpoolView view = slurm.view()) {
            JobView job = view.jobs().get(0);
            assertThat(job.result()).isEmpty();
            assertThat(job.status().reason().orElseThrow()).contains("history does not yet say how");
        }
    }

    private static void install(Path file, String commands) throws IOException {
        Files.writeString(file, "#!/bin/sh\n" + commands + "\n").toFile().setExecutable(true);
    }
}
