package io.github.jqsub.tests;

import com.google.common.reflect.Reflection;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** Gives a test a connection to one back end, in a directory of its own that any user may enter. */
@Timeout(300)
abstract class OnEachBackEnd {
    static final String SSH_CONFIG = System.getenv().getOrDefault("JQSUB_SSH_CONFIG", "/var/lib/testbed/ssh/config");
    static final ResourceRequest SMALL = ResourceRequest.serial().withWallTime(Duration.ofMinutes(10));

    final String address;
    Path directory;
    Scheduler scheduler;

    OnEachBackEnd(String address) {
        this.address = address;
    }

    @BeforeEach
    void open() throws IOException {
        directory = Files.createTempDirectory("jqsub-test").toRealPath();
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        scheduler = connect();
    }

    Scheduler connect() {
        return builder().connect();
    }

    Schedulers.Builder builder() {
        Schedulers.Builder builder = address.equals("local") ? Schedulers.localBuilder(8) : Schedulers.builder(address);
        return builder.withSshCommand("ssh", "-F", SSH_CONFIG).withDirectory(directory);
    }

    @AfterEach
    void close() {
        scheduler.close();
        // Workers may still be leaving, and over SSH the files are another user's.
        try (Transport transport = address.contains("ssh")
                ? Transport.ssh(List.of("ssh", "-F", SSH_CONFIG), "testbed", Duration.ZERO)
                : Transport.local()) {
            transport.run(Command.of("rm", "-rf", directory.toString()));
        }
        directory.toFile().delete();
    }

    /** Returns a transport that is the real one, but for its files. */
    static Transport withFiles(Transport real, ClusterFiles files) {
        return Reflection.newProxy(
                Transport.class,
                (proxy, method, arguments) ->
                        method.getName().equals("files") ? files : method.invoke(real, arguments));
    }

    static void until(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            try {
                Thread.sleep(50);
            } catch (InterruptedException e) {
                throw new AssertionError("gave up waiting", e);
            }
        }
    }
}
