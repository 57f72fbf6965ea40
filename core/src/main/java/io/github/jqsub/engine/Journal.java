package io.github.jqsub.engine;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Action;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What this driver did to jobs and learnt of them, appended to a file of its own in each batch. */
final class Journal {
    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);

    private final Engine engine;
    private final Object writing = new Object();
    /** Holds the batches, so that none is read back from the spool while lines are missing there. */
    private Map<Batch, StringBuilder> unwritten = new LinkedHashMap<>();

    private long lastMillis;

    Journal(Engine engine) {
        this.engine = engine;
    }

    private synchronized void add(Batch batch, Object... fields) {
        lastMillis = Math.max(lastMillis, engine.timeline.now().toEpochMilli());
        // The leading newline closes a line that a full disk has torn.
        Lines.write(unwritten.computeIfAbsent(batch, key -> new StringBuilder("\n")), Lists.asList(lastMillis, fields));
    }

    private static Indices indices(List<Run> runs) {
        return Indices.of(runs.stream().mapToInt(run -> run.index).toArray());
    }

    /** Notes that a driver follows a batch. */
    void joined(Batch batch) {
        add(batch, "join");
    }

    /** Notes that a submit command is about to run for these jobs, which are in the order of their indices. */
    void submitting(Allocation allocation, List<Run> runs) {
        Run first = runs.get(0);
        add(
                first.batch(),
                "submit",
                allocation.token,
                first.attempt(),
                indices(runs),
                first.gated ? "gated" : "free",
                allocation.name);
    }

    void accepted(Batch batch, Allocation allocation) {
        add(batch, "accept", allocation.token, allocation.job, allocation.warning);
    }

    /** Notes that a submission certainly did not arrive. */
    void refused(Batch batch, Allocation allocation) {
        add(batch, "refuse", allocation.token);
    }

    /** Notes what the caller wants of jobs, or that the scheduler refused it. */
    void asked(Action action, List<Run> runs, boolean stands) {
        String wish = action == Action.CANCEL
                ? (stands ? "cancel" : "keep")
                : (action == Action.HOLD) == stands ? "hold" : "release";
        runs.stream()
                .filter(run -> !run.isForeign())
                .collect(groupingBy(Run::batch))
                .forEach((batch, some) -> add(batch, wish, indices(some)));
    }

    /** Notes the result of an attempt: {@code final}, {@code retry} or {@code dropped}. */
    void ended(Run run, JobResult result, String kind) {
        Usage usage = result.usage();
        add(
                run.batch(),
                "end",
                run.index,
                result.attempt(),
                kind,
                result.outcome(),
                text(result.exitCode()),
                text(result.signal()),
                text(usage.submitTime().map(Instant::toEpochMilli)),
                text(usage.startTime().map(Instant::toEpochMilli)),
                text(usage.endTime().map(Instant::toEpochMilli)),
                String.join(",", usage.hosts()),
                text(usage.cpuTime().map(Duration::toMillis)),
                text(usage.peakMemory().map(Memory::toMib)),
                result.explanation());
    }

    private static String text(OptionalInt value) {
        return value.isPresent() ? Integer.toString(value.getAsInt()) : "";
    }

    private static String text(Optional<Long> value) {
        return value.map(Object::toString).orElse("");
    }

    /** Writes what has been noted. What cannot be written is kept for the next call. */
    void flush() {
        synchronized (writing) {
            Map<Batch, StringBuilder> taken;
            synchronized (this) {
                taken = unwritten;
                unwritten = new LinkedHashMap<>();
            }
            try {
                for (Iterator<Map.Entry<Batch, StringBuilder>> each =
                                taken.entrySet().iterator();
                        each.hasNext();
                        each.remove()) {
                    Map.Entry<Batch, StringBuilder> lines = each.next();
                    write(lines.getKey(), lines.getValue().toString());
                }
            } finally {
                synchronized (this) {
                    unwritten.forEach((batch, later) -> taken.merge(batch, later, StringBuilder::append));
                    unwritten = taken;
                }
            }
        }
    }

    private void write(Batch batch, String text) {
        ClusterFiles files = engine.spool.files;
        try {
            files.append(engine.spool.journals(batch.token) + "/" + engine.spool.driver, text);
        } catch (SchedulerException e) {
            if (files.sizes(List.of(engine.spool.specs(batch.token))).get(0) >= 0) {
                throw e;
            }
            LOG.debug("The batch {} has been removed from the spool", batch.token);
        }
    }

    /** As {@link #flush}, where the jobs' own records stand in until the lines are written. */
    void flushQuietly() {
        try {
            flush();
        } catch (SchedulerException e) {
            LOG.warn("Cannot write the journal for now: {}", e.getMessage());
        }
    }

    /** Brings a batch that was just read, and that nobody else sees yet, to the state that all drivers' journals show. */
    static void replay(Batch batch, List<String> journals) {
        Map<String, Allocation> allocations = new HashMap<>();

        List<List<String>> drops = new ArrayList<>();
        List<List<String>> lines = journals.stream().flatMap(Lines::read).toList();
        for (List<String> line : journals.size() > 1
                ? lines.stream()
                        .sorted(comparingLong(it -> Long.parseLong(it.get(0))))
                        .toList()
                : lines) {
            switch (line.get(1)) {
                case "submit" -> {
                    List<Run> runs = runs(batch, line.get(4));
                    Allocation allocation =
                            new Allocation(line.get(2), Instant.ofEpochMilli(Long.parseLong(line.get(0))), runs.size());
                    if (allocations.putIfAbsent(allocation.token, allocation) == null) {
                        allocation.members = runs;
                        allocation.name = line.size() > 6 ? line.get(6) : "";
                        replaySubmit(
                                allocation,
                                runs,
                                Integer.parseInt(line.get(3)),
                                line.get(5).equals("gated"));
                    }
                }
                case "accept", "refuse" -> {
                    Allocation allocation = allocations.get(line.get(2));
                    if (allocation != null) {
                        replayAnswer(allocation, line);
                    }
                }
                case "cancel", "keep" ->
                    runs(batch, line.get(2))
                            .forEach(run -> run.cancelled = line.get(1).equals("cancel"));
                case "hold", "release" ->
                    runs(batch, line.get(2))
                            .forEach(run -> run.heldByUser = line.get(1).equals("hold"));
                case "end" -> {
                    if (line.get(4).equals("dropped")) {
                        drops.add(line);
                    } else {
                        replayEnd(batch.run(Integer.parseInt(line.get(2))), line);
                    }
                }
                default -> {}
            }
        }
        // Another driver may have submitted a job before the line that gave it up could be written.
        for (List<String> line : drops) {
            Run run = batch.run(Integer.parseInt(line.get(2)));
            if (run.allocation == null && run.doubted.isEmpty()) {
                replayEnd(run, line);
            }
        }
    }

    private static void replaySubmit(Allocation allocation, List<Run> runs, int attempt, boolean gated) {
        ImmutableList<Allocation> alone = ImmutableList.of(allocation);
        for (int i = 0; i < runs.size(); i++) {
            Run run = runs.get(i);
            if (run.attempt() == attempt && !run.hasEnded()) {
                allocation.live.put(allocation.taskAt(i), run);
                run.doubted = run.doubted.isEmpty() ? alone : Ledger.plus(run.doubted, allocation);
                run.gated = gated;
            }
        }
    }

    private static void replayAnswer(Allocation allocation, List<String> line) {
        List<Run> runs = allocation.members;
        boolean accepted = line.get(1).equals("accept");
        if (accepted) {
            allocation.job = line.get(3);
            allocation.warning = line.get(4);
        }
        for (int i = 0; i < runs.size(); i++) {
            Run run = runs.get(i);
            if (run.doubted.contains(allocation)) {
                run.doubted = Ledger.minus(run.doubted, allocation);
                if (accepted) {
                    if (run.allocation != null) {
                        run.doubted = Ledger.plus(run.doubted, run.allocation);
                    }
                    run.allocation = allocation;
                    run.task = allocation.taskAt(i);
                    run.phase = Run.Phase.SENT;
                }
            }
        }
        allocation.live.clear();
    }

    private static void replayEnd(Run run, List<String> line) {
        int attempt = Integer.parseInt(line.get(3));
        if (!run.hasEnded()
                && attempt == run.attempt() - 1
                && line.get(4).equals("final")
                && run.allocation == null
                && run.doubted.isEmpty()) {
            Ledger.takeBackRetry(run);
        }
        if (run.hasEnded() || run.attempt() != attempt) {
            return;
        }
        if (run.allocation != null) {
            run.allocation.adopted++;
        }
        Usage usage = new Usage(
                number(line.get(8)).map(Instant::ofEpochMilli),
                number(line.get(9)).map(Instant::ofEpochMilli),
                number(line.get(10)).map(Instant::ofEpochMilli),
                Splitter.on(',').omitEmptyStrings().splitToList(line.get(11)),
                number(line.get(12)).map(Duration::ofMillis),
                number(line.get(13)).map(Memory::mib));
        // A driver that did not know of another's cancel only saw the job vanish.
        boolean wasCancelled = run.cancelled && Outcome.valueOf(line.get(5)) == Outcome.LOST;
        JobResult result = new JobResult(
                run.id(),
                run.original().name(),
                run.attempt(),
                wasCancelled ? Outcome.CANCELLED : Outcome.valueOf(line.get(5)),
                small(line.get(6)),
                small(line.get(7)),
                wasCancelled ? Judge.cause(Outcome.CANCELLED) : line.get(14),
                usage);
        if (line.get(4).equals("retry")) {
            Ledger.startOver(run, result);
        } else {
            run.dropped = line.get(4).equals("dropped");
            Ledger.setEnded(run, result);
        }
    }

    private static List<Run> runs(Batch batch, String indices) {
        return Indices.parse(indices).stream().mapToObj(batch::run).toList();
    }

    private static Optional<Long> number(String text) {
        return text.isEmpty() ? Optional.empty() : Optional.of(Long.parseLong(text));
    }

    private static OptionalInt small(String text) {
        return text.isEmpty() ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(text));
    }
}
