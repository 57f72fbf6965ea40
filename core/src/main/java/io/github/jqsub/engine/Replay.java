package io.github.jqsub.engine;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toCollection;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.slf4j.LoggerFactory;

/** Reads the journals that {@link Journal} writes. */
final class Replay {
    private Replay() {}

    /** Brings a batch that was just read, and that nobody else sees yet, to the state that all drivers' journals show. */
    static void replay(Batch batch, List<String> journals) {
        Map<String, Allocation> allocations = new HashMap<>();
        List<List<String>> drops = new ArrayList<>();
        List<List<String>> lines = journals.stream().flatMap(Lines::read).collect(toCollection(ArrayList::new));
        lines.sort(comparingLong(Replay::millis));
        lines.forEach(line -> unlessDamaged(batch, () -> replay(batch, line, allocations, drops)));
        // Another driver may have submitted a job before the line that gave it up could be written.
        drops.forEach(line -> unlessDamaged(batch, () -> {
            Run run = batch.run(Integer.parseInt(line.get(2)));
            if (run.allocation == null && run.doubted.isEmpty()) {
                replayEnd(run, line);
            }
        }));
    }

    /** Under the lock: applies the lines of a part of a journal that cancel jobs, and returns the jobs that they cancel. */
    static List<Run> cancels(Batch batch, String text) {
        List<Run> cancelled = new ArrayList<>();
        Lines.read(text)
                .forEach(line -> unlessDamaged(batch, () -> {
                    if (line.get(1).equals("cancel") || line.get(1).equals("keep")) {
                        runs(batch, line.get(2)).stream()
                                .filter(run -> !run.cancelled)
                                .forEach(cancelled::add);
                        replay(batch, line, Map.of(), List.of());
                    }
                }));
        cancelled.removeIf(run -> !run.cancelled || run.hasEnded());
        return cancelled;
    }

    /** A line that is left out costs little: the jobs' own records tell what ran, and a claim keeps a job from running again. */
    private static void unlessDamaged(Batch batch, Runnable step) {
        try {
            step.run();
        } catch (IllegalArgumentException | IndexOutOfBoundsException | ClassCastException e) {
            LoggerFactory.getLogger(Replay.class)
                    .warn("A line of a journal in {} is damaged, and is left out: {}", batch.directory, e.toString());
        }
    }

    /** Returns a line's time, whatever a crash has left ahead of it. */
    private static long millis(List<String> line) {
        return requireNonNullElse(Longs.tryParse(CharMatcher.is('\0').trimLeadingFrom(line.get(0))), 0L);
    }

    private static void replay(
            Batch batch, List<String> line, Map<String, Allocation> allocations, List<List<String>> drops) {
        checkArgument(millis(line) > 0, "it has no time");
        batch.lastMillis = Math.max(batch.lastMillis, millis(line) + 1);
        switch (line.get(1)) {
            case "submit" -> {
                List<Run> runs = runs(batch, line.get(4));
                Allocation allocation = new Allocation(line.get(2), Instant.ofEpochMilli(millis(line)), runs.size());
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
