package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.host.Log;
import io.github.jqsub.shell.ShellText;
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
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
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

    private static final String GREETING = ShellText.read("ssh-session.sh");

    /** In place of an exit code: the request had lapsed, and did not run. */
    private static final int LAPSED = 999;

    /** The bytes in a second that a request is given time for. */
    private static final int SLOW_LINK = 50_000;

    static final String NO_WORDS = "the connection was closed";

    /** Text that no file or program holds. */
    final String mark = "jq" + UUID.randomUUID().toString().replace("-", "");

    private final String host;
    private final Process process;
    private final Timing timing;
    private final Queue<Request> unanswered = new ConcurrentLinkedQueue<>();

    /** A pipe to a stalled shell fills, and no interrupt ends a write to it, so callers leave the writing to this thread. */
    private final ThreadPoolExecutor writer = new ThreadPoolExecutor(
            0,
            1,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> daemon("jqsub-ssh-requests", task),
            new ThreadPoolExecutor.DiscardPolicy());

    private final Map<String, CompletableFuture<Integer>> commands = new ConcurrentHashMap<>();
    private final StringBuilder words = new StringBuilder();
    private final CountDownLatch silent = new CountDownLatch(1);
    private volatile boolean broken;
    private volatile long lastHeard = System.nanoTime();

    /** The arguments by which {@code jq_replace} finds this shell. */
    private volatile String identity = "";

    /** What to add to {@link System#nanoTime} to get a time that the far clock has certainly reached. */
    private volatile long clockOffset;

    /**
     * How long things may take.
     *
     * @param silence a link that has been silent for this long counts as broken
     * @param lease a small request that has not started after this long lapses, and is sent again if anyone still waits
     */
    record Timing(Duration silence, Duration lease) {
        static final Timing USUAL = new Timing(Duration.ofMinutes(3), Duration.ofSeconds(20));

        /** Returns how long a wait may last before the user is told of it. */
        Duration quiet() {
            return silence.dividedBy(6);
        }
    }

    /** A request on its way, with the {@link System#nanoTime} after which it cannot start. */
    private record Request(CompletableFuture<Reply> reply, long lapse) {}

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

    SshSession(String host, Process process, Timing timing) {
        this.host = host;
        this.process = process;
        this.timing = timing;
        daemon("jqsub-ssh", this::readReplies).start();
        daemon("jqsub-ssh-notices", this::readNotices).start();
    }

    private static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    boolean isBroken() {
        return broken;
    }

    /** Prepares the far shell. This comes first. */
    void greet() throws BrokenException {
        Reply reply = answer(send(framed("jq_mark=" + mark + "\n" + GREETING), System.nanoTime()));
        List<String> facts = Splitter.on('\0').splitToList(RawText.decode(reply.bytes));
        if (reply.code != 0 || facts.size() < 5) {
            throw new BrokenException("its shell cannot make a temporary directory: "
                    + reply.text().strip());
        }
        facts = facts.subList(facts.size() - 4, facts.size());
        identity = Shell.join(List.of(facts.get(0), facts.get(1), facts.get(3)));
        setClock(facts.get(2));
    }

    private void setClock(String seconds) {
        clockOffset = TimeUnit.SECONDS.toNanos(Long.parseLong(seconds)) - System.nanoTime();
    }

    /** Stops the shell of a broken session, and returns whether it could: a name may stand for several login nodes. */
    boolean replace(SshSession old) throws BrokenException {
        return ask("jq_replace " + old.identity).code == 0;
    }

    /** Returns how long it will be until none of the requests that got no answer can start any more. */
    Duration timeUntilLapsed() {
        long now = System.nanoTime();
        return Duration.ofNanos(
                unanswered.stream().mapToLong(request -> request.lapse - now).reduce(0, Math::max));
    }

    /** Runs shell text, whose error output joins its output. Descriptor 9 is the real one. */
    Reply ask(String script) throws BrokenException {
        for (Duration lease = timing.lease.plusSeconds(script.length() / SLOW_LINK); ; lease = lease.multipliedBy(2)) {
            long lapse = System.nanoTime() + lease.toNanos();
            Reply reply = answer(send(
                    "if jq_is_due " + TimeUnit.NANOSECONDS.toSeconds(lapse + clockOffset) + "; then " + framed(script)
                            + "else printf '%s\\n%s %s\\n' $jq_now " + mark + " " + LAPSED + "; fi\n",
                    lapse));
            if (reply.code != LAPSED) {
                return reply;
            }
            setClock(reply.text().substring(reply.text().lastIndexOf('\n') + 1));
        }
    }

    /** Sends shell text that does no harm however late it runs, and does not wait for it. */
    void tell(String script) {
        var unused = send(framed(script), System.nanoTime());
    }

    /** The braces keep text that arrives in part from running. */
    private String framed(String script) {
        return "{\n" + script + "\n} </dev/null 9>&2 2>&1; printf '\\n%s %s\\n' " + mark + " $?\n";
    }

    private CompletableFuture<Reply> send(String text, long lapse) {
        Request request = new Request(new CompletableFuture<>(), lapse);
        byte[] bytes = text.getBytes(UTF_8);
        synchronized (writer) {
            if (!broken) {
                unanswered.add(request);
                writer.execute(() -> write(request, bytes));
            }
        }
        return request.reply;
    }

    private void write(Request request, byte[] bytes) {
        int step = 1 << 15;
        try {
            for (int from = 0; from < bytes.length; from += step) {
                process.getOutputStream().write(bytes, from, Math.min(step, bytes.length - from));
                process.getOutputStream().flush();
                // A slow link is alive. But buffers take later requests even while the shell is stuck in an earlier
                // one.
                if (request.equals(unanswered.peek())) {
                    lastHeard = System.nanoTime();
                }
            }
        } catch (IOException e) {
            close();
        }
    }

    private Reply answer(CompletableFuture<Reply> reply) throws BrokenException {
        Optional<Reply> answer = awaitUntilSilentFor(reply, timing.quiet(), timing.quiet());
        if (answer.isEmpty()) {
            Log.warn(
                    SshSession.class,
                    "{} has not answered for {} s. After {} s the connection counts as broken.",
                    host,
                    timing.quiet().toSeconds(),
                    timing.silence.toSeconds());
            answer = awaitUntilSilentFor(reply, timing.silence.minus(timing.quiet()), timing.silence);
        }
        if (answer.isPresent()) {
            return answer.get();
        }
        close();
        throw new BrokenException("no answer for " + timing.silence.toSeconds() + " s. " + words());
    }

    /** Waits for the {@code first} time, and then for as long as the host was heard within the {@code silence}. */
    private Optional<Reply> awaitUntilSilentFor(CompletableFuture<Reply> reply, Duration first, Duration silence)
            throws BrokenException {
        Optional<Reply> answer = Optional.empty();
        for (Duration left = first;
                answer.isEmpty() && !left.isNegative();
                left = silence.minusNanos(System.nanoTime() - lastHeard)) {
            answer = await(reply, left);
        }
        return answer;
    }

    /** Waits for the exit code of a command that runs in the background, for as long as the command is given. */
    Optional<Integer> awaitEnd(Command command, CompletableFuture<Integer> end) throws BrokenException {
        boolean isLate = command.timeout().compareTo(timing.quiet()) > 0
                && await(end, timing.quiet()).isEmpty();
        return await(end, isLate ? command.tellOfDelay(timing.quiet()) : command.timeout());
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
            return Optional.of(future.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS));
        } catch (TimeoutException e) {
            return Optional.empty();
        } catch (ExecutionException | CancellationException e) {
            var unused = Uninterruptibles.awaitUninterruptibly(silent, Duration.ofSeconds(1));
            throw new BrokenException(words().isEmpty() ? NO_WORDS : words());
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
                    unanswered
                            .remove()
                            .reply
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
        synchronized (writer) {
            broken = true;
            writer.shutdownNow();
        }
        // At a prompt, ssh needs a moment to restore the terminal. One that is stopped ignores anything but KILL.
        ProcessHandle ssh = process.toHandle();
        if (ssh.destroy()) {
            CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS, Runnable::run)
                    .execute(ssh::destroyForcibly);
        }
        unanswered.forEach(request -> request.reply.cancel(false));
        commands.values().forEach(command -> command.cancel(false));
    }
}
