package consumer;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs jobs, a farm and a lambda on this machine, and has jqsub log a failure. */
public final class Local {
    public static void main(String[] arguments) throws Exception {
        Path directory = Files.createTempDirectory(Path.of("target"), "local");
        try (Scheduler local = Schedulers.localBuilder(2).withDirectory(directory).connect()) {
            Job good = local.submit(JobSpec.command("true").withKey("good"));
            Job bad = local.submit(JobSpec.shell("exit 3"));
            JobGroup farm = local.farm(
                    List.of(JobSpec.shell("printf a"), JobSpec.shell("printf b")), ResourceRequest.serial(), 1);
            farm.await();
            int value = local.executor(ResourceRequest.serial()).submit(() -> 6 * 7).join();
            System.out.println(good.await().outcome() + " " + bad.await().outcome() + ", farm: "
                    + farm.jobs().get(0).stdout() + " " + farm.jobs().get(1).stdout() + ", " + value + ", warned: "
                    + warnsOfFailedListener(local));
        }
    }

    private static boolean warnsOfFailedListener(Scheduler local) throws InterruptedException {
        PrintStream err = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true));
        local.addListener((job, status) -> {
            throw new IllegalStateException("on purpose");
        });
        local.submit(JobSpec.command("true")).await();
        for (int i = 0; i < 600 && !log.toString().contains("on purpose"); i++) {
            Thread.sleep(100);
        }
        System.setErr(err);
        return log.toString().contains("WARN");
    }
}
