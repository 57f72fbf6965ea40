package io.github.jqsub.host;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Explains why an adapter cannot be found: the program lacks its module, or has lost the file that declares it. */
public final class Packaging {
    private static final Map<String, Adapter> ADAPTERS = Map.of(
            "slurm", new Adapter("slurm", "io.github.jqsub.slurm.SlurmAdapter"),
            "sge", new Adapter("sge", "io.github.jqsub.sge.GridEngine"),
            "pbspro", new Adapter("pbs", "io.github.jqsub.pbs.PbsPro"),
            "torque", new Adapter("pbs", "io.github.jqsub.pbs.Torque"),
            "loadleveler", new Adapter("loadleveler", "io.github.jqsub.loadleveler.LoadLeveler"),
            "lsf", new Adapter("lsf", "io.github.jqsub.lsf.Lsf"),
            "htcondor", new Adapter("htcondor", "io.github.jqsub.htcondor.HtCondor"));

    private record Adapter(String module, String type) {}

    private Packaging() {}

    /** Returns the dialects for which jqsub has a module, present or not. */
    public static Set<String> dialects() {
        return ADAPTERS.keySet();
    }

    /** Returns why one of {@link #dialects} is not among those that were found. */
    public static String whyMissing(String dialect, Set<String> found) {
        Adapter adapter = Objects.requireNonNull(ADAPTERS.get(dialect));
        return has(adapter.type)
                ? "The scheduler " + dialect + " cannot be used" + unmerged(found)
                : "The scheduler " + dialect + " needs the dependency io.github.jqsub:jqsub-adapters-" + adapter.module;
    }

    /** Returns an end for a message if the program has adapters that are not among those found, and otherwise nothing. */
    public static String unmerged(Set<String> found) {
        List<String> lost = ADAPTERS.entrySet().stream()
                .filter(entry -> !found.contains(entry.getKey()) && has(entry.getValue().type))
                .map(entry -> "jqsub-adapters-" + entry.getValue().module)
                .distinct()
                .sorted()
                .toList();
        return lost.isEmpty()
                ? ""
                : ". This program has the classes of " + String.join(", ", lost)
                        + ", but the files in META-INF/services were not merged when its jar was built."
                        + " Add ServicesResourceTransformer to Maven's Shade plugin, or mergeServiceFiles() to Gradle's Shadow plugin.";
    }

    static boolean has(String type) {
        try {
            Class.forName(type, false, Packaging.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException | LinkageError e) {
            return false;
        }
    }
}
