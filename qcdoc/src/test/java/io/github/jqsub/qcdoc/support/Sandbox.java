package io.github.jqsub.qcdoc.support;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** A working directory with stand-in programs at the front of the path. Mail never leaves it. */
public final class Sandbox {
    public final Path directory;
    public final Map<String, String> environment = new HashMap<>();

    public Sandbox(Path directory) {
        this.directory = directory;
        environment.put("PATH", directory.resolve("bin") + ":" + System.getenv("PATH"));
        environment.put("SANDBOX", directory.toString());
        program("sendmail", "{ echo \"Envelope: $*\"; cat; } >> \"$SANDBOX/mail\"");
    }

    @CanIgnoreReturnValue
    public Path write(String name, String text) {
        try {
            Path file = directory.resolve(name);
            Files.createDirectories(file.getParent());
            return Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void program(String name, String text) {
        checkState(write("bin/" + name, "#!/bin/sh\n" + text + "\n").toFile().setExecutable(true));
    }

    public String read(String name) {
        try {
            return Files.exists(directory.resolve(name)) ? Files.readString(directory.resolve(name)) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<String> lines(String name) {
        return read(name).lines().toList();
    }

    public Process startJava(Class<?> main, String... arguments) throws IOException {
        List<String> words = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        words.addAll(List.of(arguments));
        return start(words);
    }

    public Process start(List<String> words) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(words)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("main.log").toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder.start();
    }

    /** Returns the live processes that were started in this sandbox. */
    public List<String> processes() {
        return ProcessHandle.allProcesses()
                .filter(this::isOwn)
                .map(process -> process.pid() + " " + process.info().commandLine())
                .toList();
    }

    private boolean isOwn(ProcessHandle process) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/environ"), ISO_8859_1)
                    .contains("SANDBOX=" + directory + "\0");
        } catch (IOException e) {
            return false;
        }
    }

    public void awaitFile(String name) {
        await(() -> Files.exists(directory.resolve(name)));
    }

    /** Waits for as long as the test's own timeout allows. */
    public static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            Waiting.until(new CompletableFuture<>(), Duration.ofMillis(20));
        }
    }
}
