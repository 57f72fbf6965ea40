package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Runs commands as children of this process. */
final class LocalTransport implements Transport {
    private final ImmutableMap<String, String> environment;
    private final ClusterFiles files = new LocalFiles();

    LocalTransport(Map<String, String> environment) {
        this.environment = ImmutableMap.copyOf(environment);
    }

    /** The streams go through private files, so no pipe can fill and no thread has to drain one. */
    @Override
    public CommandResult run(Command command) {
        String program = command.words().get(0);
        List<String> words = new ArrayList<>(command.words());
        words.set(0, find(program).orElseThrow(() -> new MissingCommandException(program, "this machine")));
        List<Path> streams = new ArrayList<>();
        try {
            for (int i = 0; i < 3; i++) {
                streams.add(Files.createTempFile("jqsub", null));
            }
            Files.write(streams.get(0), command.input().getBytes(UTF_8));
            ProcessBuilder builder = new ProcessBuilder(words)
                    .redirectInput(streams.get(0).toFile())
                    .redirectOutput(streams.get(1).toFile())
                    .redirectError(streams.get(2).toFile());
            command.directory().ifPresent(directory -> builder.directory(new File(directory)));
            adjust(builder.environment(), command);
            return finish(command, builder.start(), streams.get(1), streams.get(2));
        } catch (IOException e) {
            throw new SchedulerUnavailableException("Cannot start " + program + ": " + e.getMessage());
        } finally {
            streams.forEach(file -> file.toFile().delete());
        }
    }

    /** Leaves equal variables untouched, so that they keep bytes which this JVM's charset cannot decode. */
    private void adjust(Map<String, String> inherited, Command command) {
        inherited
                .keySet()
                .removeIf(name ->
                        !environment.containsKey(name) || command.hidden().test(name));
        environment.forEach((name, value) -> {
            if (!command.hidden().test(name) && !value.equals(inherited.get(name))) {
                inherited.put(name, value);
            }
        });
        inherited.putAll(command.variables());
    }

    private static CommandResult finish(Command command, Process process, Path out, Path err) {
        try {
            boolean ended = process.waitFor(command.timeout().toMillis(), TimeUnit.MILLISECONDS);
            return new CommandResult(
                    command,
                    ended ? OptionalInt.of(process.exitValue()) : OptionalInt.empty(),
                    new String(Files.readAllBytes(out), UTF_8),
                    new String(Files.readAllBytes(err), UTF_8));
        } catch (IOException e) {
            return new CommandResult(command, OptionalInt.empty(), "", e.toString());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SchedulerException("Interrupted while running " + command, e);
        } finally {
            if (process.isAlive()) {
                List<ProcessHandle> descendants = process.descendants().toList();
                process.destroyForcibly();
                descendants.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }

    private Optional<String> find(String program) {
        if (program.contains("/")) {
            return Optional.of(program).filter(LocalTransport::isProgram);
        }
        return Splitter.on(File.pathSeparatorChar)
                .omitEmptyStrings()
                .splitToStream(environment.getOrDefault("PATH", "/usr/bin:/bin"))
                .map(directory -> new File(directory, program).getAbsolutePath())
                .filter(LocalTransport::isProgram)
                .findFirst();
    }

    private static boolean isProgram(String path) {
        File file = new File(path);
        return file.isFile() && file.canExecute();
    }

    @Override
    public boolean has(String program) {
        return find(program).isPresent();
    }

    @Override
    public Map<String, String> environment() {
        return environment;
    }

    /** A shell writes them, since this JVM may have decoded them with a charset that loses text. */
    @Override
    public String exports(Predicate<String> hidden) {
        return run(Command.of("/bin/sh", "-c", "unset PWD OLDPWD SHLVL _; export -p")
                        .hiding(hidden))
                .checkedStdout();
    }

    @Override
    public String user() {
        return System.getProperty("user.name");
    }

    @Override
    public String directory() {
        return Path.of("").toAbsolutePath().toString();
    }

    @Override
    public ZoneId zone() {
        return ZoneId.systemDefault();
    }

    @Override
    public ClusterFiles files() {
        return files;
    }

    @Override
    public String toString() {
        return "this machine";
    }
}
