package io.github.jqsub.examples;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.qcdoc.Protection;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;

/**
 * A program hangs once, is caught, resumes from its own checkpoint and succeeds. The argument is a scheduler's address;
 * by default local.
 */
public final class HangRecovery {
    /** Adds up squares, with a checkpoint after each. It knows nothing of jqsub. */
    private static final String SUM = """
            step=0 sum=0
            [ ! -e checkpoint ] || { read -r step sum < checkpoint; echo "resuming after step $step"; }
            while ((++step <= 5)); do
                if ((step == 4)) && [ ! -e hung ]; then touch hung; sleep infinity; fi
                sum=$((sum + step * step))
                echo "$step $sum" > checkpoint.new && mv checkpoint.new checkpoint
                echo "step $step: $sum"
            done
            rm checkpoint hung
            """;

    private HangRecovery() {}

    /** Runs the example. */
    public static void main(String[] arguments) {
        run(
                Schedulers.builder(arguments.length > 0 ? arguments[0] : "local")
                        .withDirectory(Path.of("target", "hang-recovery")),
                System.out);
    }

    static void run(Schedulers.Builder settings, PrintStream out) {
        JobSpec spec = JobSpec.shell(SUM)
                .withName("squares")
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(5)));

        try (Scheduler scheduler = settings.connect()) {
            Job job = scheduler.submit(
                    Protection.restartingWhenIdleFor(Duration.ofSeconds(3)).wrap(spec));

            out.println(job.await());
            out.print(job.stdout().indent(4));
            out.print(job.stderr().indent(4));
            scheduler.clearEnded(Duration.ZERO);
        }
    }
}
