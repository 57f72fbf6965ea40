package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/** Runs commands as children of this process. */
final class LocalTransport implements Transport {
    private final ImmutableMap<String, String> environment;
    private final Supplier<Map<String, String>> exactEnvironment = Suppliers.memoize(this::readExactly);
    private final ClusterFiles files = new LocalFiles();

    /** How long a command may run before the user is told of it. */
    private final Duration quiet;

    LocalTransport(Map<String, String> environment) {
        this(environment, Duration.ofSeconds(30));
    }

    LocalTransport(Map<String, String> environment, Duration quiet) {
        this.quiet = quiet;
        this.environment = ImmutableMap.copyOf(environment);
    }

    @Override
    public CommandResult run(Command command) {
        return run(command, bytes -> new String(bytes, UTF_8));
    }

    /** The streams go through private files, so no pipe can fill and no thread has to drain one. */
    private CommandResult run(Command command, Function<byte[], String> decoder) {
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
            return finish(command, builder.start(), streams.get(1), streams.get(2), decoder);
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

    private CommandResult finish(
            Command command, Process process, Path out, Path err, Function<byte[], String> decoder) {
        try {
            Duration left = command.timeout();
            if (left.compareTo(quiet) > 0 && !process.waitFor(quiet.toMillis(), TimeUnit.MILLISECONDS)) {
                left = command.tellOfDelay(quiet);
            }
            boolean ended = process.waitFor(left.toMillis(), TimeUnit.MILLISECONDS);
            return new CommandResult(
                    command,
                    ended ? OptionalInt.of(process.exitValue()) : OptionalInt.empty(),
                    decoder.apply(Files.readAllBytes(out)),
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
        return exactEnvironment.get();
    }

    /** This JVM has decoded what it inherited with a charset that may lose bytes, so a child tells what those were. */
    private Map<String, String> readExactly() {
        Map<String, String> doubtful = Maps.filterEntries(
                environment,
                variable -> !CharMatcher.ascii().matchesAllOf(variable.getValue())
                        && variable.getValue().equals(System.getenv(variable.getKey())));
        if (doubtful.isEmpty()) {
            return environment;
        }
        Map<String, String> exact = new LinkedHashMap<>(environment);
        exact.keySet().removeAll(doubtful.keySet());
        String listing = run(Command.of("/usr/bin/env", "-0"), RawText::decode).stdout();
        for (String variable : Splitter.on('\0').split(listing)) {
            int end = variable.indexOf('=');
            if (end > 0 && doubtful.containsKey(variable.substring(0, end))) {
                exact.put(variable.substring(0, end), variable.substring(end + 1));
            }
        }
        doubtful.forEach((name, value) -> {
            boolean isInheritable = CharMatcher.ascii().matchesAllOf(name);
            if (exact.putIfAbsent(name, value) == null && isInheritable && value.indexOf('\uFFFD') >= 0) {
                throw new SchedulerException(
                        "The variable " + name + " holds bytes that neither this JVM's charset nor env -0 can read");
            }
        });
        return ImmutableMap.copyOf(exact);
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
