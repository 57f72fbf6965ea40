package io.github.jqsub.qcdoc.machine;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import io.github.jqsub.process.ProcessTree;
import io.github.jqsub.qcdoc.MachineLostException;
import io.github.jqsub.qcdoc.support.Waiting;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One long-lived {@code qcsh}. Commands go in through one named pipe, and a numbered line with each one's status comes
 * back through another, so nothing that a command reads or prints can disturb the exchange.
 */
public final class Qcsh {
    private static final Pattern ANSWER = Pattern.compile("(\\d{1,9}) (-?\\d{1,9})");
    private static final String STOP = "stop";
    private static final Duration LEAVING = Duration.ofSeconds(1);

    private final Processes processes;
    private final RandomAccessFile commands;
    private final Path pipes;
    private final Path answers;
    private final RandomAccessFile answersEnd;
    private final ProcessTree shell;
    private final Map<Integer, CompletableFuture<Integer>> statuses = new ConcurrentHashMap<>();
    private final CompletableFuture<Integer> death;
    private CompletableFuture<Integer> foreground = CompletableFuture.completedFuture(0);
    private CompletableFuture<Integer> copying = CompletableFuture.completedFuture(0);

    private Qcsh(Processes processes, Path pipes, Path log) throws IOException {
        this.processes = processes;
        this.pipes = pipes;
        answers = pipes.resolve("answers");
        // Opened for both reading and writing, a named pipe neither blocks nor ends when the other side is missing.
        commands = new RandomAccessFile(pipes.resolve("commands").toFile(), "rw");
        answersEnd = new RandomAccessFile(answers.toFile(), "rw");
        shell = processes.start(processes
                .builder(List.of("qcsh"), log)
                .redirectInput(pipes.resolve("commands").toFile()));
        death = Processes.exitCode(shell);
        Thread reader = new Thread(this::readAnswers, "jqsub-qcsh");
        reader.setDaemon(true);
        reader.start();
    }

    /** Starts the shell. The log takes its own output, such as its remarks on background jobs. */
    public static Qcsh start(Processes processes, Path log) {
        try {
            Path pipes = Files.createTempDirectory("jqsub-qcsh");
            try {
                ProcessBuilder mkfifo = processes
                        .builder(List.of("mkfifo", "commands", "answers", "output"))
                        .directory(pipes.toFile());
                if (processes.run("mkfifo", mkfifo, Processes.COMMAND_TIMEOUT) != 0) {
                    throw new IOException("mkfifo failed in " + pipes);
                }
                return new Qcsh(processes, pipes, log);
            } catch (IOException | RuntimeException e) {
                delete(pipes);
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot make the pipes to qcsh: " + e.getMessage(), e);
        }
    }

    /** Quotes a word for tcsh, which reads {@code !} even inside quotes and cannot be given a line break. */
    static String quote(String word) {
        checkArgument(
                CharMatcher.anyOf("\r\n").matchesNoneOf(word), "qcsh cannot be given a line break, as in \"%s\"", word);
        return Shell.quote(word).replace("!", "'\\!'");
    }

    /** Runs a command in the shell itself, where its built-ins keep their connection, and returns its status. */
    public int run(List<String> words, Path output, Duration timeout) {
        return Waiting.forExitCode(
                words.get(0), send(String.join(" ", Lists.transform(words, Qcsh::quote)), output), timeout);
    }

    /** Sources a script in a subshell, so that neither its errors nor its {@code exit} end this shell. */
    public int source(Path script, Path output, Duration timeout) {
        return Waiting.forExitCode(script.toString(), send(sourcing(script), output), timeout);
    }

    /** Sources a script in the background. Its output goes both to the file and to the job's output. */
    public CompletableFuture<Integer> startScript(Path script, Path file, ProcessBuilder.Redirect output) {
        String pipe = pipes.resolve("output").toString();
        copying = processes
                .start(processes
                        .builder(List.of("sh", "-c", "exec tee -a \"$0\" < \"$1\"", file.toString(), pipe))
                        .redirectOutput(output)
                        .redirectError(output))
                .onExit();
        int number = statuses.size();
        return write(
                number, "( " + sourcing(script) + " ; " + answer(number) + " ) < /dev/null >>&! " + quote(pipe) + " &");
    }

    private static String sourcing(Path script) {
        return "( source " + quote(script.toString()) + " )";
    }

    private CompletableFuture<Integer> send(String command, Path output) {
        if (!isReady()) {
            throw new MachineLostException("qcsh no longer answers");
        }
        int number = statuses.size();
        foreground = write(number, command + " < /dev/null >&! " + quote(output.toString()) + "\n" + answer(number));
        return foreground;
    }

    private String answer(int number) {
        return "echo " + number + " $status >>! " + quote(answers.toString());
    }

    private CompletableFuture<Integer> write(int number, String lines) {
        CompletableFuture<Integer> status = new CompletableFuture<>();
        statuses.put(number, status);
        try {
            commands.write((lines + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write to qcsh: " + e.getMessage(), e);
        }
        return status.thenCompose(Processes::afterSignalLag)
                .applyToEither(
                        death.thenCompose(code ->
                                CompletableFuture.failedFuture(new MachineLostException("qcsh exited with " + code))),
                        code -> code);
    }

    private void readAnswers() {
        try (answersEnd) {
            for (String line = answersEnd.readLine();
                    line != null && !line.equals(STOP);
                    line = answersEnd.readLine()) {
                Matcher answer = ANSWER.matcher(line);
                CompletableFuture<Integer> status =
                        answer.matches() ? statuses.get(Integer.valueOf(answer.group(1))) : null;
                if (status != null) {
                    status.complete(Integer.valueOf(answer.group(2)));
                }
            }
        } catch (IOException e) {
            statuses.values().forEach(status -> status.completeExceptionally(e));
        }
    }

    private boolean isReady() {
        return foreground.isDone() && !shell.onExit().isDone();
    }

    /**
     * Asks the shell to leave, then kills what remains of it.
     *
     * @param drain whether to wait a moment for the last output of a script that has ended
     */
    public void close(boolean drain) {
        try (commands) {
            if (drain) {
                Waiting.stubbornly(copying, LEAVING);
            }
            if (isReady()) {
                commands.write("exit\n".getBytes(UTF_8));
                Waiting.stubbornly(shell.onExit(), LEAVING);
            }
            answersEnd.write(("\n" + STOP + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            // The kill below needs no pipe.
        } finally {
            processes.kill(shell);
            delete(pipes);
        }
    }

    private static void delete(Path pipes) {
        Stream.of(pipes.resolve("commands"), pipes.resolve("answers"), pipes.resolve("output"), pipes)
                .forEach(file -> file.toFile().delete());
    }
}
