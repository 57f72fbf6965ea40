package io.github.jqsub.api;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a job script says beyond the settings of its {@link JobSpec}, so that its own scheduler runs it as written. {@code
 * JobScripts} makes it, and adapters read it. A change to the spec removes the aspects that it contradicts.
 *
 * @param dialect the script's own dialect; empty for a translation, which has none
 * @param aspects the texts of each aspect that the script has
 */
public record Origin(String dialect, Map<Aspect, List<String>> aspects) {
    /** A part of an origin. Those from {@link #LAYOUT} on count only on the script's own scheduler. */
    public enum Aspect {
        /** The job's name if the script gives none. */
        NAME,
        /** The script's arguments. */
        ARGUMENTS,
        /** No text: the output is added to its file. */
        APPENDS_OUTPUT,
        /** No text: the error output is added to its file. */
        APPENDS_ERROR,
        /** The OpenMP threads that the script's scheduler would set. */
        THREADS,
        /** The directives that make the job wait for others. */
        DEPENDENCIES,
        /** A related dialect, and then the raw options that it takes too. */
        SHARED,
        /** No text: nothing tells the script from one of that related dialect, which is then its own too. */
        AMBIGUOUS,
        /** The directives for CPUs, nodes and GPUs. */
        LAYOUT,
        /** The directives for memory. */
        MEMORY,
        /** The directives for both of these, in a dialect that cannot state them apart. */
        CHUNKS,
        /** The directives for time limits. */
        TIME,
        /** The directive with which the scheduler itself warns of the time limit. */
        WARNING,
        /** The directives that pass variables on. */
        EXPORTS,
        /** Further directives; absent if jqsub writes all of them itself. */
        DIRECTIVES,
        /** A shell word for the input file. */
        INPUT,
        /** A shell word for the output file, and perhaps one for its name if that is a directory, and one that is added if it is not. */
        OUTPUT,
        /** The same for the error output. */
        ERROR,
        /** Shell lines that give variables the values which the scheduler would have given them. */
        VARIABLES,
        /** No text: the job starts in the home directory unless it names another. */
        STARTS_AT_HOME,
        /** No text: the job does not get all the submitter's variables. */
        INHERITS_NOTHING,
        /** The set-up lines that only other schedulers need. */
        STAND_INS,
        /** Every option that the script has, each as a directive of its own. */
        OPTIONS,
        /** Those of the spec's raw options that came from the script. */
        KEPT,
        /** The lines of the script that the spec's program lacks, each after its number and a colon. */
        LINES,
        /** No text: the script leaves it to the scheduler whether the job may be run again. */
        RERUN_OPEN
    }

    /** Copies the aspects. */
    public Origin {
        EnumMap<Aspect, List<String>> copy = new EnumMap<>(Aspect.class);
        aspects.forEach((aspect, texts) -> copy.put(aspect, ImmutableList.copyOf(texts)));
        aspects = Collections.unmodifiableMap(copy);
    }

    /** Returns whether this is the script's own dialect. */
    public boolean isOf(String dialect) {
        return this.dialect.equals(dialect)
                || (has(Aspect.AMBIGUOUS) && get(Aspect.SHARED).indexOf(dialect) == 0);
    }

    /** Returns whether the script's own scheduler gets its directives as they are written, and passes on its variables. */
    public boolean isAsWritten() {
        return has(Aspect.DIRECTIVES);
    }

    /** Returns whether the script's own directives still state its CPUs, nodes, GPUs and memory. */
    public boolean statesAllocation() {
        return has(Aspect.CHUNKS) || (has(Aspect.LAYOUT) && has(Aspect.MEMORY));
    }

    /** Returns whether the script has an aspect. */
    public boolean has(Aspect aspect) {
        return aspects.containsKey(aspect);
    }

    /** Returns an aspect's texts; none if the script lacks it. */
    public List<String> get(Aspect aspect) {
        return aspects.getOrDefault(aspect, List.of());
    }

    Origin with(Aspect aspect, List<String> texts) {
        return new Origin(
                dialect,
                ImmutableMap.<Aspect, List<String>>builder()
                        .putAll(aspects)
                        .put(aspect, texts)
                        .buildKeepingLast());
    }

    Origin without(Set<Aspect> removed) {
        Map<Aspect, List<String>> rest = new EnumMap<>(Aspect.class);
        rest.putAll(aspects);
        return rest.keySet().removeAll(removed) ? new Origin(dialect, rest) : this;
    }

    /** Returns the aspects whose directives no longer state a request that was changed. */
    static Set<Aspect> outdated(ResourceRequest before, ResourceRequest after) {
        Set<Aspect> outdated = EnumSet.noneOf(Aspect.class);
        if (!layout(before).equals(layout(after))) {
            outdated.addAll(EnumSet.of(Aspect.LAYOUT, Aspect.MEMORY, Aspect.CHUNKS));
        }
        if (!before.memory().equals(after.memory()) || before.memoryScope() != after.memoryScope()) {
            outdated.addAll(EnumSet.of(Aspect.MEMORY, Aspect.CHUNKS));
        }
        if (!before.wallTime().equals(after.wallTime()) || !before.cpuTime().equals(after.cpuTime())) {
            outdated.addAll(EnumSet.of(Aspect.TIME, Aspect.WARNING));
        }
        return outdated;
    }

    private static List<Object> layout(ResourceRequest request) {
        return List.of(
                request.shape(),
                request.tasks(),
                request.threadsPerTask(),
                request.tasksPerNode(),
                request.minNodes(),
                request.maxNodes(),
                request.chunkList(),
                request.isExclusive(),
                request.gpus(),
                request.gpuType());
    }
}
