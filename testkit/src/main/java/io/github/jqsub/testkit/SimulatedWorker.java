package io.github.jqsub.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pool's worker on the fake cluster. It reads and writes the spool's files as {@code worker.bash} does, and gives each task
 * the run that the test has scripted. The cluster's lock guards it.
 */
final class SimulatedWorker {
    private static final Splitter WORDS = Splitter.on(' ');
    private static final Duration LINGER = Duration.ofSeconds(3);

    private final FakeCluster cluster;
    private final MemoryFiles files;
    private final QueuedTask job;
    private final Map<String, String> settings;
    private final String pool;
    private final String name;
    private final Instant deadline;
    private final int cpus;
    private final long mib;

    private final Map<String, Deal> ready = new LinkedHashMap<>();
    private final Map<String, Deal> gated = new LinkedHashMap<>();
    private final Set<Slot> slots = new LinkedHashSet<>();
    private final Set<String> logsBegun = new HashSet<>();
    private long queueOffset;
    private int slotsUsed;
    private Instant busyAt;
    private boolean isRetired;
    private boolean isLookDue;
    private String tooLong = "";
    private String beat = "";

    private static final class Deal {
        final String name;
        final String batch;
        final int blocks;
        final int cpus;
        final long mib;
        final int gpus;
        final long seconds;
        final int attempt;
        int nextBlock;

        Deal(List<String> words) {
            name = words.get(1);
            batch = words.get(2);
            blocks = Integer.parseInt(words.get(3));
            cpus = Integer.parseInt(words.get(4));
            mib = Long.parseLong(words.get(5));
            gpus = Integer.parseInt(words.get(6));
            seconds = Long.parseLong(words.get(7));
            attempt = Integer.parseInt(words.get(8));
        }
    }

    /** A block that is being run. */
    private static final class Slot {
        final int number;
        final Deal deal;
        final Iterator<String> tasks;

        @Nullable
        PooledRun run;

        Slot(int number, Deal deal, Iterator<String> tasks) {
            this.number = number;
            this.deal = deal;
            this.tasks = tasks;
        }
    }

    SimulatedWorker(FakeCluster cluster, QueuedTask job, Optional<Duration> wallTime) {
        this.cluster = cluster;
        this.job = job;
        files = cluster.files;
        settings = job.task.spec().environment();
        pool = setting("");
        name = setting("_ROUND") + "." + job.task.arrayIndex().orElseThrow();
        busyAt = cluster.time.now();
        deadline = wallTime.map(busyAt::plus).orElse(Instant.MAX);
        cpus = requireNonNullElse(
                Ints.tryParse(setting("_CPUS")), Math.max(job.cpus(), Integer.parseInt(setting("_LEAST_CPUS"))));
        mib = requireNonNullElse(Longs.tryParse(setting("_MIB")), Long.MAX_VALUE);
    }

    static boolean isWorker(JobSpec spec) {
        return spec.environment().containsKey("JQSUB_POOL");
    }

    private String setting(String ending) {
        return requireNonNull(settings.get("JQSUB_POOL" + ending));
    }

    private String batchDirectory(String batch) {
        return pool.substring(0, pool.lastIndexOf("/pools/")) + "/jobs/" + batch;
    }

    private String file(Deal deal, String name) {
        return batchDirectory(deal.batch) + "/farm/" + name;
    }

    private void trail(String line) {
        files.append(pool + "/trail." + name, line + ";\n");
    }

    private void log(Deal deal, String line) {
        files.append(file(deal, "logs/" + name), line + ";\n");
    }

    private String stamp() {
        return BigDecimal.valueOf(cluster.time.now().toEpochMilli(), 3).toPlainString();
    }

    void start() {
        step(() -> trail("h " + cpus + " " + (mib == Long.MAX_VALUE ? 0 : mib)));
    }

    /** Has it look at its queue, if that is this file. */
    void changed(String file) {
        if (file.startsWith(pool)) {
            after(Duration.ZERO, () -> {});
        }
    }

    private void after(Duration delay, Runnable action) {
        cluster.later(cluster.time.now().plus(delay), () -> step(action));
    }

    private void step(Runnable action) {
        if (!job.isRunning()) {
            return;
        }
        try {
            action.run();
            readQueue();
            dispatch();
            cluster.changed(job);
            idle();
        } catch (SchedulerException e) {
            cluster.finish(job, FakeRun.exit(1), Outcome.FAILED);
        }
    }

    /** Ends the tasks that were running when the worker ended. */
    void ended(Outcome outcome) {
        slots.stream().map(slot -> slot.run).filter(Objects::nonNull).forEach(run -> {
            run.endTime = cluster.time.now();
            run.outcome = outcome;
        });
    }

    private static Stream<List<String>> lines(String text) {
        return text.lines()
                .filter(line -> line.endsWith(";"))
                .map(line -> WORDS.splitToList(line.substring(0, line.length() - 1)));
    }

    private void readQueue() {
        String text;
        try (InputStream in = files.open(pool + "/queue", queueOffset)) {
            text = new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        text = text.substring(0, text.lastIndexOf('\n') + 1);
        queueOffset += text.length();
        lines(text).forEach(words -> {
            String subject = words.get(1);
            switch (words.get(0)) {
                case "deal" -> (words.get(9).equals("ready") ? ready : gated).put(subject, new Deal(words));
                case "open" -> Optional.ofNullable(gated.remove(subject)).ifPresent(deal -> ready.put(subject, deal));
                case "done" -> {
                    gated.remove(subject);
                    ready.remove(subject);
                }
                case "stop" -> running(words).ifPresent(slot -> end(slot, Outcome.CANCELLED, "c143"));
                case "signal" -> running(words).ifPresent(slot -> signal(slot, Signal.valueOf(words.get(3))));
                case "retire" -> isRetired |= subject.equals(name);
                case "gone" -> {
                    if (subject.equals(name)) {
                        throw new SchedulerException("A driver has given this worker up");
                    }
                }
                default -> {}
            }
        });
    }

    private Optional<Slot> running(List<String> words) {
        String id = words.get(1) + "-" + words.get(2);
        return slots.stream()
                .filter(slot ->
                        slot.run != null && slot.run.task.id().toString().equals(id))
                .findAny();
    }

    private void signal(Slot slot, Signal signal) {
        requireNonNull(slot.run).signals.add(signal);
        FakeCluster.exitCodeAfter(signal).ifPresent(code -> end(slot, Outcome.FAILED, Integer.toString(code)));
    }

    private boolean hasTimeFor(Deal deal) {
        return !cluster.time.now().plusSeconds(deal.seconds).isAfter(deadline);
    }

    private boolean hasRoomFor(Deal deal) {
        return slots.isEmpty()
                || (slots.stream().mapToLong(slot -> slot.deal.cpus).sum() + deal.cpus <= cpus
                        && slots.stream().mapToLong(slot -> slot.deal.mib).sum() + deal.mib <= mib
                        && slots.stream().mapToLong(slot -> slot.deal.gpus).sum() + deal.gpus
                                <= Integer.parseInt(setting("_GPUS")));
    }

    private boolean exists(String file) {
        return files.sizes(List.of(file)).get(0) >= 0;
    }

    private void dispatch() {
        for (Iterator<Deal> each = ready.values().iterator(); each.hasNext() && !isRetired; each.remove()) {
            Deal deal = each.next();
            for (; deal.nextBlock < deal.blocks; deal.nextBlock++) {
                String claim = file(deal, deal.name + ".c" + deal.nextBlock);
                if (exists(claim)) {
                    continue;
                } else if (!hasTimeFor(deal)) {
                    tooLong = file(deal, deal.name + ".c" + (deal.blocks - 1));
                    break;
                } else if (!hasRoomFor(deal)) {
                    return;
                }
                if (logsBegun.add(deal.batch)) {
                    log(deal, "h - 1 " + QueuedTask.HOST);
                }
                trail("t " + deal.batch + " " + deal.name + (deal.nextBlock + 1 == deal.blocks ? " last" : " -"));
                files.create(claim, "");
                Slot slot = new Slot(
                        slotsUsed++,
                        deal,
                        files.read(file(deal, deal.name + ".b" + deal.nextBlock))
                                .orElse("")
                                .lines()
                                .iterator());
                slots.add(slot);
                next(slot);
            }
        }
    }

    private boolean isFencedOff(Deal deal, String task) {
        String attempt = Integer.toString(deal.attempt);
        String owner = deal.name;
        for (List<String> words :
                lines(files.read(file(deal, "cancel")).orElse("")).toList()) {
            if (words.equals(List.of(task))) {
                return true;
            } else if (words.get(0).equals("m")
                    && words.get(2).equals(attempt)
                    && words.subList(3, words.size()).contains(task)) {
                owner = words.get(1);
            }
        }
        return !owner.equals(deal.name);
    }

    /** Starts a slot's next task, or frees the slot. */
    private void next(Slot slot) {
        busyAt = cluster.time.now();
        while (slot.tasks.hasNext() && hasTimeFor(slot.deal)) {
            String index = slot.tasks.next();
            if (!isFencedOff(slot.deal, index)) {
                log(slot.deal, "s " + slot.number + " " + index + " " + stamp() + " " + slot.deal.attempt);
                run(slot, cluster.startPooled(JobId.parse(slot.deal.batch + "-" + index), slot.deal.attempt));
                return;
            }
        }
        slots.remove(slot);
    }

    private void run(Slot slot, PooledRun run) {
        slot.run = run;
        run.queue = job.task.placement().queueName();
        FakeRun script = cluster.scriptOf(run.snapshot());
        cluster.print(script, run.task.stdout(), run.task.stderr());
        ResourceRequest asked = run.task.spec().resources();
        FakeRun.Course course = script.within(run.task.spec(), asked.wallTime(), asked);
        after(course.time(), () -> {
            if (run.equals(slot.run)) {
                boolean exits = course.outcome() == Outcome.SUCCEEDED || course.outcome() == Outcome.FAILED;
                if (exits) {
                    cluster.leaveFiles(script, run.task.spec());
                }
                end(
                        slot,
                        course.outcome(),
                        exits
                                ? Integer.toString(script.exitCode)
                                : course.outcome().name());
            }
        });
    }

    private void end(Slot slot, Outcome outcome, String code) {
        PooledRun run = requireNonNull(slot.run);
        log(slot.deal, "e " + slot.number + " " + run.task.id().index() + " " + code + " " + stamp() + " f f");
        run.endTime = cluster.time.now();
        run.outcome = outcome;
        slot.run = null;
        next(slot);
        if (beat.startsWith("closed")) {
            openGates();
        }
    }

    /** Ends the worker if it is no longer needed, and otherwise has it look again for as long as that may change by itself. */
    private void idle() {
        Duration idle = Duration.between(busyAt, cluster.time.now());
        boolean isClosed = beat.startsWith("closed") || !setting("_IS_FARM").isEmpty();
        if (slots.isEmpty()
                && (isRetired
                        || idle.toSeconds() > Long.parseLong(setting("_IDLE"))
                        || (gated.isEmpty()
                                && ((!tooLong.isEmpty() && !exists(tooLong))
                                        || (isClosed && idle.compareTo(LINGER) >= 0))))) {
            cluster.finish(job, FakeRun.success(), Outcome.SUCCEEDED);
        } else if (!isLookDue && (slots.isEmpty() || !gated.isEmpty())) {
            isLookDue = true;
            after(LINGER, () -> {
                isLookDue = false;
                String now = files.read(pool + "/beat").orElse("");
                if (now.equals(beat)) {
                    openGates();
                }
                beat = now;
            });
        }
    }

    /** Does without a driver what it would. Tasks whose parents have failed are left to the next one. */
    private void openGates() {
        for (Deal deal : List.copyOf(gated.values())) {
            if (files.read(file(deal, deal.name + ".parents"))
                    .orElse("- 0 end retries")
                    .lines()
                    .map(WORDS::splitToList)
                    .allMatch(this::letsGo)) {
                ready.put(deal.name, requireNonNull(gated.remove(deal.name)));
            }
        }
    }

    private boolean letsGo(List<String> parent) {
        String directory = batchDirectory(parent.get(0));
        List<String> codes = Stream.concat(
                        files.list(directory + "/farm/logs").stream()
                                .flatMap(log -> lines(files.read(directory + "/farm/logs/" + log)
                                        .orElse("")))
                                .filter(words ->
                                        words.get(0).equals("e") && words.get(2).equals(parent.get(1)))
                                .map(words -> words.get(3)),
                        lines(files.read(directory + "/" + parent.get(1) + ".1").orElse(""))
                                .filter(words -> words.get(0).equals("end"))
                                .map(words -> words.get(1)))
                .toList();
        return codes.contains("0")
                || (!codes.isEmpty()
                        && parent.get(2).equals("end")
                        && parent.get(3).equals("once"));
    }
}
