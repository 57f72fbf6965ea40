package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.api.SchedulerException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One {@code ssh} process with a POSIX shell at its far end. Requests are shell text, and are answered in order on the
 * output. Commands that run in the background tell of their end on the error output. A random mark frames both.
 */
final class SshSession implements AutoCloseable {
    private static final int MAX_WORDS = 4000;

    /** A link that has been silent for this long counts as broken. */
    private static final Duration SILENCE = Duration.ofMinutes(3);

    /** Text that no file or program holds. */
    final String mark = "jq" + UUID.randomUUID().toString().replace("-", "");

    private final Process process;
    private final Queue<CompletableFuture<Reply>> replies = new ConcurrentLinkedQueue<>();
    private final Map<String, CompletableFuture<Integer>> commands = new ConcurrentHashMap<>();
    private final StringBuilder words = new StringBuilder();
    private final CountDownLatch silent = new CountDownLatch(1);
    private volatile boolean broken;
    private volatile long lastHeard = System.nanoTime();

    /** What a request printed, and its exit code. */
    static final class Reply {
        final int code;
        final byte[] bytes;

        Reply(int code, byte[] bytes) {
            this.code = code;
            this.bytes = bytes;
        }

        String text() {
            return new String(bytes, UTF_8);
        }
    }

    /** The link broke, and what was asked may or may not have happened. */
    static final class BrokenException extends Exception {
        private static final long serialVersionUID = 1;

        BrokenException(String message) {
            super(message);
        }
    }

    SshSession(List<String> command) {
        try {
            process = new ProcessBuilder(command).start();
        } catch (IOException e) {
            throw new SchedulerException("Cannot start " + command.get(0) + ": " + e.getMessage(), e);
        }
        startThread("jqsub-ssh", this::readReplies);
        startThread("jqsub-ssh-notices", this::readNotices);
    }

    private static void startThread(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }

    boolean isBroken() {
        return broken;
    }

    /** Runs shell text, whose error output joins its output. Descriptor 9 is the real one. The braces keep text that
     * arrives in part from running. */
    Reply ask(String script) throws BrokenException {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        byte[] request =
                ("{\n" + script + "\n} </dev/null 9>&2 2>&1; printf '\\n%s %s\\n' " + mark + " $?\n").getBytes(UTF_8);
        synchronized (replies) {
            replies.add(reply);
            try {
                process.getOutputStream().write(request);
                process.getOutputStream().flush();
            } catch (IOException e) {
                close();
            }
        }
        lastHeard = System.nanoTime();
        Optional<Reply> answer;
        do {
            answer = await(reply, SILENCE);
        } while (answer.isEmpty() && System.nanoTime() - lastHeard < SILENCE.toNanos());
        if (answer.isEmpty()) {
            close();
            throw new BrokenException("no answer for " + SILENCE.toSeconds() + " s. " + words());
        }
        return answer.get();
    }

    /** Returns the future of the exit code that the line {@code MARK NAME CODE} on the error output will give. */
    CompletableFuture<Integer> expect(String name) {
        return commands.computeIfAbsent(name, key -> new CompletableFuture<>());
    }

    <T> Optional<T> await(CompletableFuture<T> future, Duration timeout) throws BrokenException {
        try {
            if (broken) {
                future.cancel(false);
            }
            return Optional.of(future.get(timeout.toMillis(), TimeUnit.MILLISECONDS));
        } catch (TimeoutException e) {
            return Optional.empty();
        } catch (ExecutionException | CancellationException e) {
            var unused = Uninterruptibles.awaitUninterruptibly(silent, Duration.ofSeconds(1));
            throw new BrokenException(words().isEmpty() ? "the connection was closed" : words());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SchedulerException("Interrupted while waiting for ssh", e);
        }
    }

    private String words() {
        synchronized (words) {
            return words.toString().strip();
        }
    }

    private void readReplies() {
        String end = "\n" + mark + " ";
        StringBuilder received = new StringBuilder(); // One character for each byte.
        byte[] buffer = new byte[1 << 16];
        try (InputStream in = process.getInputStream()) {
            for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
                lastHeard = System.nanoTime();
                int from = Math.max(0, received.length() - end.length() - 4);
                received.append(new String(buffer, 0, count, ISO_8859_1));
                for (int at = received.indexOf(end, from); at >= 0; at = received.indexOf(end)) {
                    int newline = received.indexOf("\n", at + end.length());
                    if (newline < 0) {
                        break;
                    }
                    replies.remove()
                            .complete(new Reply(
                                    Integer.parseInt(received, at + end.length(), newline, 10),
                                    received.substring(0, at).getBytes(ISO_8859_1)));
                    received.delete(0, newline + 1);
                }
            }
        } catch (IOException e) {
            note(e.toString());
        } finally {
            close();
        }
    }

    private void readNotices() {
        Pattern notice = Pattern.compile(mark + " (\\w+) (\\d+)$");
        try (BufferedReader in = process.errorReader(UTF_8)) {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                Matcher parts = notice.matcher(line);
                CompletableFuture<Integer> command = parts.find() ? commands.remove(parts.group(1)) : null;
                if (command != null) {
                    command.complete(Integer.parseInt(parts.group(2)));
                } else {
                    note(line);
                }
            }
        } catch (IOException e) {
            note(e.toString());
        } finally {
            silent.countDown();
        }
    }

    private void note(String line) {
        synchronized (words) {
            words.append(line).append('\n').delete(0, Math.max(0, words.length() - MAX_WORDS));
        }
    }

    /** Ends the process. The far shell then reads the end of its input, and removes its files. */
    @Override
    public void close() {
        broken = true;
        process.toHandle().destroy();
        replies.forEach(reply -> reply.cancel(false));
        commands.values().forEach(command -> command.cancel(false));
    }
}
