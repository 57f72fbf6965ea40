package io.github.jqsub.call;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A farm's worker whose tasks are calls. It keeps to the protocol of {@code worker.bash}, as one lane with many threads. */
final class CallWorker {
    private static final long WATCH_MILLIS = 250;
    private static final int IDLE_LOOKS = 4;

    private final Calls calls;
    private final int threads;
    private final Path round = Path.of(requireNonNull(System.getenv("JQSUB_FARM")));
    private final Path farm = requireNonNull(round.getParent());
    private final int blocks = Integer.parseInt(System.getenv("JQSUB_FARM_BLOCKS"));
    private final String name = System.getenv("JQSUB_FARM_ROUND") + "." + System.getenv("JQSUB_INDEX");
    private final File logFile = farm.resolve("logs").resolve(name).toFile();
    private final OutputStream log = new java.io.FileOutputStream(logFile, true);

    /** The tasks that this worker may take next. */
    private final Deque<Integer> tasks = new ArrayDeque<>();

    private final Map<Integer, Thread> running = new HashMap<>();
    private final Set<String> seenOffers = new HashSet<>();
    private final BitSet cancelled = new BitSet();
    private final StringBuilder unwritten = new StringBuilder();
    private final File cancelFile = farm.resolve("cancel").toFile();
    private final RandomAccessFile cancellations = new RandomAccessFile(cancelFile, "r");
    /** The logs of the workers that a driver has given up, which have not been read yet. */
    private final List<Path> gone = new ArrayList<>();

    /** The tasks that such workers have started. */
    private final BitSet taken = new BitSet();

    /** Whether this machine holds back what it writes, and what others write, until a file is closed or opened. */
    private final boolean isCached = Files.getFileStore(farm).type().startsWith("nfs");

    private long cancelOffset;
    private int block = -1;
    private long stamped;
    private String stamp = "";

    /** Whether tasks are claimed one by one, since others may take them too. */
    private boolean shared;

    private volatile boolean failed;

    CallWorker(Calls calls, int cpusPerCall) throws IOException {
        this.calls = calls;
        threads = Math.max(1, Runtime.getRuntime().availableProcessors() / cpusPerCall);
    }

    /** Returns the exit code, once no task is left for this worker. */
    int work() throws IOException, InterruptedException {
        write("h - 0 " + System.getenv("JQSUB_HOST"));
        List<Thread> all = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            all.add(new Thread(this::runTasks, "jqsub-call-" + i));
        }
        all.forEach(Thread::start);
        for (Thread thread : all) {
            for (thread.join(WATCH_MILLIS); thread.isAlive() && !failed; thread.join(WATCH_MILLIS)) {
                watch();
            }
        }
        log.close();
        return failed ? 1 : 0;
    }

    private void runTasks() {
        try {
            for (int idle = 0; idle < IDLE_LOOKS && !exists(farm, "done"); idle++) {
                for (int task = next(); task >= 0; task = run(task)) {
                    idle = 0;
                }
                Thread.sleep(100L << idle);
            }
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            failed = true;
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
        }
    }

    /** Runs a task, and returns the next one. Its end and the next start take one write. */
    private int run(int task) throws IOException {
        Answer answer;
        try {
            answer = calls.run(task - 1);
        } catch (OutOfMemoryError e) {
            answer = Answer.NONE;
        }
        long time = System.currentTimeMillis();
        synchronized (this) {
            running.remove(task);
            Thread.interrupted();
            if (cancelled.get(task)) {
                noteEnd(task, " c", time, Answer.NONE);
            } else {
                noteEnd(task, answer.isValue() ? " 0" : answer.isNone() ? " m1" : " 1", time, answer);
            }
            int next = next();
            flush();
            return next;
        }
    }

    private void noteEnd(int task, String code, long time, Answer answer) {
        unwritten.append("e 0 ").append(task).append(code).append(stamp(time));
        unwritten
                .append(answer.isNone() ? " - -" : " - - ")
                .append(answer.text())
                .append(";\n");
    }

    /** Returns a time in seconds, after a blank. Short calls share their milliseconds. */
    private String stamp(long millis) {
        if (millis != stamped) {
            stamped = millis;
            stamp = " " + millis / 1000 + "."
                    + Long.toString(1000 + millis % 1000).substring(1);
        }
        return stamp;
    }

    private void flush() throws IOException {
        if (!unwritten.isEmpty()) {
            log.write(unwritten.toString().getBytes(ISO_8859_1));
            unwritten.setLength(0);
            if (isCached) {
                new java.io.FileOutputStream(logFile, true).close();
            }
        }
    }

    private void write(String line) throws IOException {
        unwritten.append(line).append(";\n");
        flush();
    }

    /** Takes a task and notes its start; or returns -1 if there is none for now. */
    private synchronized int next() throws IOException {
        while (!tasks.isEmpty() || refill()) {
            int task = tasks.remove();
            if (!cancelled.get(task) && !taken.get(task) && (!shared || claim("claims/t" + task))) {
                unwritten
                        .append("s 0 ")
                        .append(task)
                        .append(stamp(System.currentTimeMillis()))
                        .append(";\n");
                flush();
                readCancellations();
                if (!cancelled.get(task)) {
                    running.put(task, Thread.currentThread());
                    return task;
                }
                noteEnd(task, " c", System.currentTimeMillis(), Answer.NONE);
                flush();
            }
        }
        return -1;
    }

    private boolean claim(String name) throws IOException {
        return round.resolve(name).toFile().createNewFile();
    }

    private boolean refill() throws IOException {
        while (!shared && block + 1 < blocks) {
            if (claim("claims/b" + ++block)) {
                write("b 0 " + block);
                load(block, 0);
                return true;
            }
        }
        shared = true;
        claim("hungry");
        for (String offer : requireNonNull(round.resolve("offers").toFile().list())) {
            if (seenOffers.add(offer)) {
                int dot = offer.indexOf('.');
                load(Integer.parseInt(offer, 0, dot, 10), Integer.parseInt(offer.substring(dot + 1)));
            }
        }
        return !tasks.isEmpty();
    }

    /** A gone worker's own log says what it has started, and not what a driver has seen of it. */
    private void skipStarted() throws IOException {
        readCancellations();
        for (Path other : gone) {
            try (Stream<String> lines = Files.lines(other, ISO_8859_1)) {
                lines.filter(line -> line.matches("s 0 \\d{1,9} .*;"))
                        .forEach(line -> taken.set(Integer.parseInt(line, 4, line.indexOf(' ', 4), 10)));
            } catch (NoSuchFileException e) {
                // That worker never began.
            }
        }
        gone.clear();
    }

    private void load(int number, int after) throws IOException {
        skipStarted();
        for (String line :
                Files.readString(round.resolve("b" + number), ISO_8859_1).split("\n", 0)) {
            int task = Integer.parseInt(line);
            if (task > after) {
                tasks.add(task);
            }
        }
    }

    private void readCancellations() throws IOException {
        if (isCached) {
            new java.io.FileInputStream(cancelFile).close();
        }
        long length = cancellations.length();
        if (length > cancelOffset) {
            byte[] bytes = new byte[Math.toIntExact(length - cancelOffset)];
            cancellations.seek(cancelOffset);
            cancellations.readFully(bytes);
            String text = new String(bytes, ISO_8859_1);
            String whole = text.substring(0, text.lastIndexOf('\n') + 1);
            cancelOffset += whole.length();
            for (String line : whole.lines().toList()) {
                if (line.matches("\\d{1,9};")) {
                    cancelled.set(Integer.parseInt(line, 0, line.length() - 1, 10));
                } else if (line.equals("gone " + name + " .")) {
                    throw new IOException("A driver has given this worker up");
                } else if (line.matches("gone [\\d.]+ \\.")) {
                    gone.add(farm.resolve("logs").resolve(line.substring("gone ".length(), line.length() - 2)));
                }
            }
        }
    }

    /** On NFS, a name that was missing stays so until its directory is opened. */
    private static boolean exists(Path directory, String name) throws IOException {
        java.nio.channels.FileChannel.open(directory).close();
        return Files.exists(directory.resolve(name));
    }

    private synchronized void watch() throws IOException {
        readCancellations();
        running.forEach((task, thread) -> {
            if (cancelled.get(task)) {
                thread.interrupt();
            }
        });
        if (!shared && !tasks.isEmpty() && exists(round, "hungry")) {
            shared = true;
            claim("offers/" + block + "." + (tasks.element() - 1));
        }
    }
}
