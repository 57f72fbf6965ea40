package io.github.jqsub.engine.pool;

import com.google.common.base.Joiner;
import com.google.common.collect.Lists;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.transport.ClusterFiles;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The file by which drivers take a batch's tasks away from the deals that they are in. A slot logs a start, then reads this
 * file, and only then runs the task. So a task of which no log shows a start after a line is written here will not run
 * under any earlier deal. Callers hold the lock of the workers.
 */
final class Fence {
    /** A worker reads a whole line at once. */
    private static final int PER_LINE = 1000;

    private final SharedLines lines;
    private final String hold;
    private final BitSet cancelled = new BitSet();

    /** The deal to which each task was last moved, by its index and attempt. */
    private final Map<List<Integer>, String> moves = new HashMap<>(0);

    Fence(ClusterFiles files, String directory, String driver) {
        lines = new SharedLines(files, directory + "/cancel");
        hold = "-" + driver;
    }

    String file() {
        return lines.file;
    }

    boolean isShorterThan(long size) {
        return lines.isShorterThan(size);
    }

    void cancel(TrackedJob task) {
        lines.add(Integer.toString(task.index()));
    }

    /** Moves a task to a deal that does not exist. */
    void hold(TrackedJob task) {
        move(hold, task.attempt(), List.of(task));
    }

    /** Makes one deal the only one under which these tasks' attempt may run. */
    void move(String deal, int attempt, List<TrackedJob> tasks) {
        Lists.partition(tasks, PER_LINE)
                .forEach(some -> lines.add("m " + deal + " " + attempt + " "
                        + Joiner.on(' ').join(Lists.transform(some, TrackedJob::index))));
    }

    /** Tells all slots that a worker has been given up. It then starts no task, and the others leave out those that its log shows as started. */
    void dismiss(Worker worker) {
        lines.add("gone " + worker.name);
        if (worker.isLegacy) {
            lines.add("gone " + worker.name + " .\n"); // This is the form before spool format 3.
        }
    }

    /** Writes what has been noted, and reads what any driver has written. */
    void sync() {
        lines.flush();
        lines.read(words -> {
            if (words.get(0).equals("m")) {
                words.stream()
                        .skip(3)
                        .forEach(index -> moves.put(
                                List.of(Integer.valueOf(index), Integer.valueOf(words.get(2))), words.get(1)));
            } else if (words.size() == 1 && !words.get(0).isEmpty()) {
                cancelled.set(Integer.parseInt(words.get(0)));
            }
        });
    }

    boolean isCancelled(TrackedJob task) {
        return cancelled.get(task.index());
    }

    /** Returns whether a deal that has a task may run it. */
    boolean allows(Deal deal, TrackedJob task) {
        return deal.name.equals(moves.getOrDefault(List.of(task.index(), task.attempt()), deal.name));
    }

    /** Returns whether another driver has held a task. */
    boolean isHeldByAnother(TrackedJob task) {
        String deal = moves.getOrDefault(List.of(task.index(), task.attempt()), "");
        return deal.startsWith("-") && !deal.equals(hold);
    }
}
