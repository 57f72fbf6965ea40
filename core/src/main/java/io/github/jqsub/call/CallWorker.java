package io.github.jqsub.call;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A farm's worker whose tasks are calls. It keeps to the protocol of {@code worker.bash}, as one slot with many threads. */
final class CallWorker {
    private static final long WATCH_MILLIS = 50;

    /** A driver needs about this long to deal again what waits behind a long call. */
    private static final long LINGER_MILLIS = 2000;

    private final Calls calls;
    private final int threads;
    private final Path pool = Path.of(requireNonNull(System.getenv("JQSUB_POOL")));
    private final String name = System.getenv("JQSUB_POOL_ROUND") + "." + System.getenv("JQSUB_INDEX");
    private final long idleMillis = 1000 * Long.parseLong(System.getenv("JQSUB_POOL_IDLE"));
    private final String batch = String.valueOf(pool.getFileName());
    private final Path farm = pool.resolve("../../jobs").resolve(batch).resolve("farm");
    private final GrowingFile trail = new GrowingFile(pool.resolve("trail." + name));
    private final GrowingFile queue = new GrowingFile(pool.resolve("queue"));
    private final GrowingFile log = new GrowingFile(farm.resolve("logs").resolve(name));
    private final GrowingFile fence = new GrowingFile(farm.resolve("cancel"));

    /** The deals whose tasks may run, in order, and those that wait for parents. */
    private final Map<String, Deal> ready = new LinkedHashMap<>();

    private final Map<String, Deal> gated = new HashMap<>();

    /** The rest of the block that was claimed last, and its deal. */
    private final Deque<Integer> tasks = new ArrayDeque<>();

    private Deal deal = new Deal("", 0, 0);
    private final Map<Integer, Thread> running = new HashMap<>();
    private final BitSet cancelled = new BitSet();

    /** The deal to which each task was last moved, by its index and attempt. */
    private final Map<List<Integer>, String> moves = new HashMap<>();

    /** The indices and attempts of the tasks that dead workers have started. */
    private final Set<List<Integer>> startedElsewhere = new HashSet<>();

    private final StringBuilder unwritten = new StringBuilder();
    private long busyAt = System.nanoTime();
    private long stamped;
    private String stamp = "";
    private boolean isRetired;
    private volatile boolean failed;

    private static final class Deal {
        final String name;
        final int blocks;
        final int attempt;
        int nextBlock;

        Deal(String name, int blocks, int attempt) {
            this.name = name;
            this.blocks = blocks;
            this.attempt = attempt;
        }
    }

    CallWorker(Calls calls, int cpusPerCall) throws IOException {
        this.calls = calls;
        threads = Math.max(1, Runtime.getRuntime().availableProcessors() / cpusPerCall);
    }

    /** Returns the exit code, once no task is left for this worker. */
    int work() throws IOException, InterruptedException {
        log.append("h - 0 " + System.getenv("JQSUB_HOST") + ";\n");
        trail.append("h " + Runtime.getRuntime().availableProcessors() + " 0;\nt " + batch + " - -;\n");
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
        return failed ? 1 : 0;
    }

    private void runTasks() {
        try {
            for (int task = await(); task >= 0; task = await()) {
                while (task >= 0) {
                    task = run(task);
                }
            }
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            failed = true;
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
        }
    }

    /** Waits for a task, and returns -1 once none is to be expected. */
    private synchronized int await() throws IOException, InterruptedException {
        int task = next();
        while (task < 0
                && !isRetired
                && (!running.isEmpty()
                        || (System.nanoTime() - busyAt) / 1_000_000 < (gated.isEmpty() ? LINGER_MILLIS : idleMillis))) {
            wait(20 * WATCH_MILLIS);
            task = next();
        }
        return task;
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
            if (next < 0) {
                busyAt = System.nanoTime();
            }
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
            log.append(unwritten.toString());
            unwritten.setLength(0);
        }
    }

    /** Takes a task and logs its start; or returns -1 if there is none for now. */
    private int next() throws IOException {
        while (!tasks.isEmpty() || claimBlock()) {
            int task = tasks.remove();
            if (!cancelled.get(task) && !isMoved(task)) {
                unwritten
                        .append("s 0 ")
                        .append(task)
                        .append(stamp(System.currentTimeMillis()))
                        .append(' ')
                        .append(deal.attempt)
                        .append(";\n");
                flush();
                readFence();
                if (cancelled.get(task)) {
                    noteEnd(task, " c", System.currentTimeMillis(), Answer.NONE);
                } else if (isMoved(task)) {
                    unwritten.append("w 0 ").append(task).append(";\n");
                } else if (!startedElsewhere.isEmpty() && startedElsewhere.contains(List.of(task, deal.attempt))) {
                    noteEnd(task, " LOST", System.currentTimeMillis(), Answer.NONE);
                } else {
                    running.put(task, Thread.currentThread());
                    return task;
                }
                flush();
            }
        }
        return -1;
    }

    private boolean isMoved(int task) {
        return !moves.isEmpty() && !deal.name.equals(moves.getOrDefault(List.of(task, deal.attempt), deal.name));
    }

    private boolean claimBlock() throws IOException {
        readQueue();
        for (Iterator<Deal> each = ready.values().iterator(); each.hasNext() && !isRetired; each.remove()) {
            deal = each.next();
            while (deal.nextBlock < deal.blocks) {
                int block = deal.nextBlock++;
                if (deal.nextBlock == deal.blocks) {
                    trail.append("\nt " + batch + " " + deal.name + " last;\n");
                }
                if (farm.resolve(deal.name + ".c" + block).toFile().createNewFile()) {
                    for (String line : Files.readString(farm.resolve(deal.name + ".b" + block), ISO_8859_1)
                            .split("\n", 0)) {
                        tasks.add(Integer.valueOf(line));
                    }
                    readFence();
                    return true;
                }
            }
        }
        return false;
    }

    private void readQueue() throws IOException {
        for (String[] words : queue.newLines()) {
            switch (words[0]) {
                case "deal" ->
                    (words[9].equals("ready") ? ready : gated)
                            .put(words[1], new Deal(words[1], Integer.parseInt(words[3]), Integer.parseInt(words[8])));
                case "open" ->
                    Optional.ofNullable(gated.remove(words[1])).ifPresent(opened -> ready.put(opened.name, opened));
                case "done" -> {
                    gated.remove(words[1]);
                    ready.remove(words[1]);
                }
                case "retire" -> isRetired |= words[1].equals(name);
                case "gone" -> {
                    if (words[1].equals(name)) {
                        throw new IOException("A driver has given this worker up");
                    }
                }
                default -> {}
            }
            notifyAll();
        }
    }

    private void readFence() throws IOException {
        for (String[] words : fence.newLines()) {
            if (words.length == 1 && words[0].matches("\\d{1,9}")) {
                cancelled.set(Integer.parseInt(words[0]));
            }
            if (words[0].equals("gone")) {
                readGone(words[1]);
            }
            for (int i = 3; i < words.length && words[0].equals("m"); i++) {
                moves.put(List.of(Integer.valueOf(words[i]), Integer.valueOf(words[2])), words[1]);
            }
        }
    }

    /** A driver may have seen only a part of a dead worker's log. So the log itself decides which tasks that worker has started. */
    private void readGone(String worker) throws IOException {
        Path other = farm.resolve("logs").resolve(worker);
        if (worker.equals(name)) {
            throw new IOException("A driver has given this worker up");
        }
        Map<Integer, Integer> attempts = new HashMap<>();
        for (String[] words : Files.exists(other) ? new GrowingFile(other).newLines() : List.<String[]>of()) {
            if (words[0].equals("s")) {
                attempts.put(Integer.valueOf(words[2]), words.length > 4 ? Integer.parseInt(words[4]) : 1);
            } else if (words[0].equals("w")) {
                attempts.remove(Integer.valueOf(words[2]));
            }
        }
        attempts.forEach((task, attempt) -> startedElsewhere.add(List.of(task, attempt)));
    }

    private synchronized void watch() throws IOException {
        readQueue();
        readFence();
        running.forEach((task, thread) -> {
            if (cancelled.get(task)) {
                thread.interrupt();
            }
        });
    }
}
