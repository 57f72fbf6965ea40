package io.github.jqsub.nextflow;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A run of Nextflow in a JVM of its own, with the plugin's classes as they have just been compiled. */
final class NextflowRun implements AutoCloseable {
    private final Path directory;
    private final Process process;

    /** Starts a pipeline of the test resources, with the executor jqsub and more settings. */
    NextflowRun(Path directory, String pipeline, String settings, String... options) throws IOException {
        this.directory = directory;
        Path plugin = Files.createDirectories(directory.resolve("home/plugins/nf-jqsub-1.0.0/classes/META-INF"));
        for (String file : List.of("MANIFEST.MF", "extensions.idx")) {
            Files.writeString(
                    plugin.resolve(file),
                    Files.readString(Path.of("src/plugin/META-INF", file)).replace("${project.version}", "1.0.0"));
        }
        Files.writeString(
                directory.resolve("nextflow.config"),
                "plugins { id 'nf-jqsub@1.0.0' }\nprocess.executor = 'jqsub'\n"
                        + "trace { enabled = true; overwrite = true; file = 'trace'; fields = 'process,status,exit,native_id' }\n"
                        + settings);
        String classPath = Splitter.on(File.pathSeparator)
                .splitToStream(System.getProperty("java.class.path"))
                .filter(jar -> !jar.contains("slf4j-simple"))
                .collect(Collectors.joining(File.pathSeparator));
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "@" + Path.of("launcher/jvm.options").toAbsolutePath(),
                        "-cp",
                        classPath,
                        "nextflow.cli.Launcher",
                        "run",
                        Path.of("src/test/resources", pipeline).toAbsolutePath().toString())
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("output").toFile());
        builder.command().addAll(List.of(options));
        Map<String, String> variables = builder.environment();
        variables.keySet().removeIf(name -> name.startsWith("NXF_"));
        variables.putAll(Map.of(
                "NXF_HOME", directory.resolve("home").toString(), "NXF_OFFLINE", "true", "NXF_ANSI_LOG", "false"));
        variables.put("PATH", recorders(variables.get("PATH")) + ":" + variables.get("PATH"));
        process = builder.start();
    }

    /** Returns a folder of scripts that note each call of a command of Slurm's, and pass it on. */
    private Path recorders(String path) throws IOException {
        Path bin = Files.createDirectories(directory.resolve("recorders"));
        Files.writeString(directory.resolve("commands"), "");
        for (String command : List.of("sbatch", "scancel")) {
            Files.writeString(
                    bin.resolve(command),
                    "#!/bin/sh\necho %s >>'%s/commands'\nPATH='%s' exec %1$s \"$@\"\n"
                            .formatted(command, directory, path));
            Files.setPosixFilePermissions(bin.resolve(command), PosixFilePermissions.fromString("rwx------"));
        }
        return bin;
    }

    /** Waits for the end, checks the exit code, and returns the output. */
    String await(int exitCode) throws IOException, InterruptedException {
        assertThat(process.waitFor(3, TimeUnit.MINUTES))
                .as("has ended: %s", output())
                .isTrue();
        assertThat(process.exitValue()).as(output()).isEqualTo(exitCode);
        return output();
    }

    /** Waits until something holds while Nextflow runs. */
    void until(Callable<Boolean> condition) throws Exception {
        for (int i = 0; !condition.call(); i++) {
            assertThat(i < 600 && !process.waitFor(200, TimeUnit.MILLISECONDS))
                    .as(output())
                    .isTrue();
        }
    }

    String output() throws IOException {
        return Files.readString(directory.resolve("output"));
    }

    /** Returns each task's process, status, exit status and native id, with spaces between them. */
    List<String> trace() throws IOException {
        return Files.readAllLines(directory.resolve("trace")).stream()
                .skip(1)
                .map(line -> line.replace('\t', ' '))
                .toList();
    }

    int count(String command) throws IOException {
        return Collections.frequency(Files.readAllLines(directory.resolve("commands")), command);
    }

    /** Sends TERM, which Nextflow treats as Ctrl-C. A JVM that was started in the background would ignore INT. */
    void interrupt() {
        process.destroy();
    }

    @Override
    public void close() {
        interrupt();
        process.onExit().completeOnTimeout(process, 30, TimeUnit.SECONDS).join().destroyForcibly();
    }
}
