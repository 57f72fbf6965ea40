package io.github.jqsub.loadleveler;

import static java.util.Objects.requireNonNull;

import io.github.jqsub.Schedulers;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A LoadLeveler made of {@code stand-in.bash}, which runs steps on this machine. */
final class StandIns {
    private final Path root;

    StandIns() throws IOException {
        root = Files.createTempDirectory("jqsub-stand-ins").toRealPath();
        for (String folder : List.of("bin", "drafts", "scripts", "steps", "work")) {
            Files.createDirectory(root.resolve(folder));
        }
        Path script = root.resolve("stand-in.bash");
        try (InputStream text = requireNonNull(StandIns.class.getResourceAsStream("/stand-in.bash"))) {
            Files.copy(text, script);
        }
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
        for (String command :
                List.of("llsubmit", "llq", "llsummary", "llcancel", "llhold", "llclass", "llstatus", "mpirun")) {
            Files.createSymbolicLink(root.resolve("bin").resolve(command), script);
        }
    }

    /** Returns an empty directory that goes with this cluster. */
    Path work() {
        return root.resolve("work");
    }

    /** A step's last files come after its job has ended, so this may leave some. */
    void remove() {
        Transport.local().run(Command.of("rm", "-rf", root.toString()));
    }

    Schedulers.Builder builder(Path directory) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("PATH", root.resolve("bin") + ":" + System.getenv("PATH"));
        return Schedulers.builder("loadleveler")
                .withTransport(Transport.local(environment))
                .withDirectory(directory);
    }

    /** Returns the names of the commands that were run so far. */
    List<String> calls() throws IOException {
        return Files.readAllLines(root.resolve("calls"));
    }
}
