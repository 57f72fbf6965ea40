package io.github.jqsub.tests.nfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/**
 * A test on the login node of {@code scripts/testbed-nfs}, which {@code scripts/test-nfs} runs. There {@code /mnt/nfs} is
 * the host's own mount, and {@code /mnt/HOST} shows the same files through another host's caches.
 */
@OnRealScheduler("nfs")
@Timeout(600)
abstract class OnNfs {
    /** A node has room for one such job. */
    static final ResourceRequest WHOLE = ResourceRequest.serial().withMemory(Memory.mib(40_000));

    Path directory;
    private final List<Scheduler> connections = new ArrayList<>();

    @BeforeEach
    void makeDirectory() throws IOException {
        directory = Files.createTempDirectory(Path.of(System.getProperty("jqsub.directory")), "test");
    }

    @AfterEach
    void disconnect() {
        connections.forEach(Scheduler::close);
    }

    /** With no grace period, whatever a cache hides from the driver at first shows as a wrong result. */
    Scheduler connect(String address) {
        return connect(address, UnaryOperator.identity());
    }

    Scheduler connect(String address, UnaryOperator<Schedulers.Builder> more) {
        // A shell in the place of ssh runs the same commands on the same mount.
        Scheduler scheduler = more.apply(Schedulers.builder(address))
                .withSshCommand("/bin/sh", "-c", "exec /bin/sh")
                .withDirectory(directory)
                .withGracePeriod(Duration.ZERO)
                .connect();
        connections.add(scheduler);
        return scheduler;
    }

    Scheduler connect() {
        return connect("slurm");
    }

    /** Returns a file of the test's directory as another host sees it. The server has no cache. */
    Path on(String host, String name) {
        return Path.of("/mnt", host)
                .resolve(Path.of("/mnt/nfs").relativize(directory))
                .resolve(name);
    }

    static JobSpec on(String node, JobSpec spec) {
        return spec.withNativeOption("slurm", "--constraint=" + node);
    }

    /** Returns shell text that waits until the test has called {@link #allow}. */
    String awaiting(String name) {
        return "until [ -e " + on("server", name) + " ]; do sleep 0.5; done; ";
    }

    void allow(String name) throws IOException {
        Files.createFile(on("server", name));
    }

    void untilMade(String name) throws InterruptedException {
        until(() -> Files.exists(on("server", name)));
    }

    static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(200);
        }
    }

    static void ends(Job job, Outcome outcome) {
        assertThat(job.await().outcome()).as("%s", job.await()).isEqualTo(outcome);
    }
}
