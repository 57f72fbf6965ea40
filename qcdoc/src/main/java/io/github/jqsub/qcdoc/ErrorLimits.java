package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.qcdoc.limits.CountLines;
import io.github.jqsub.qcdoc.support.TextFiles;
import io.github.jqsub.qcdoc.support.TextSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The most hardware errors of each type with which a run's results can still be trusted. Immutable. Limits that could
 * not be read are a value too: they judge every run as unknown, and say why.
 */
public final class ErrorLimits {
    private final ImmutableMap<String, Long> limits;
    private final List<String> faults;

    private ErrorLimits(Map<String, Long> limits, List<String> faults) {
        this.limits = ImmutableMap.copyOf(limits);
        this.faults = faults;
    }

    /** Returns these limits. The case of a type does not matter. */
    public static ErrorLimits of(Map<String, Long> limits) {
        ErrorLimits parsed = parse(CountLines.format(limits), "the limits");
        checkArgument(parsed.faults.isEmpty(), "%s", String.join("; ", parsed.faults));
        return parsed;
    }

    /** Reads {@code TYPE COUNT} lines; {@code #} starts a comment. */
    public static ErrorLimits parse(String text) {
        return parse(text, "the limits");
    }

    private static ErrorLimits parse(String text, String source) {
        Map<String, Long> limits = new LinkedHashMap<>();
        Set<String> twice = new TreeSet<>();
        return CountLines.parse(text, (type, limit) -> {
                    Long earlier = limits.put(type, limit);
                    if (earlier != null && !earlier.equals(limit)) {
                        twice.add(type);
                    }
                })
                .or(() -> twice.stream().findFirst().map(type -> "where " + type + " has two different limits"))
                .or(() -> limits.isEmpty() ? Optional.of("where no limit is given") : Optional.empty())
                .map(fault -> unknown(source + ", " + fault))
                .orElseGet(() -> new ErrorLimits(limits, List.of()));
    }

    /** Reads a file of at most 16 MiB, as {@link #parse(String)} does. */
    public static ErrorLimits read(Path file) {
        try {
            return parse(TextFiles.read(file), file.toString());
        } catch (IOException e) {
            return unknown(TextFiles.cannotRead(file, e));
        }
    }

    /** Reads the file that {@code ERRORLIMITSFILE} names, or else the limits of the partition {@code QMACHINE}. */
    public static ErrorLimits fromEnvironment(Map<String, String> environment) {
        return fromSettings(new TextSettings(environment), Path.of(""));
    }

    static ErrorLimits fromSettings(TextSettings settings, Path directory) {
        return settings.text("ERRORLIMITSFILE")
                .or(() -> settings.text("QMACHINE").map(name -> "/qcdoc/machines/status/" + name + "/error_limits.dat"))
                .map(file -> read(directory.resolve(file)))
                .orElseGet(() -> unknown("there are no limits: neither ERRORLIMITSFILE nor QMACHINE is set"));
    }

    private static ErrorLimits unknown(String reason) {
        return new ErrorLimits(Map.of(), List.of(reason));
    }

    /** Returns the limit of each type, in upper case; empty if the limits could not be read. */
    public Map<String, Long> limits() {
        return limits;
    }

    /** Returns why the limits could not be read, if they could not. */
    public Optional<String> fault() {
        return faults.stream().findFirst();
    }

    /**
     * Compares counters with the limits. A count equal to its limit passes, and a type without a limit is not judged.
     * A count over its limit means a re-run, whatever else is missing. Otherwise, a type that has a limit and no sound
     * count makes the result unknown, unless the machine has no such device.
     */
    public Judgement judge(Counters counters) {
        List<Judgement.Excess> exceeded = new ArrayList<>();
        List<String> unknown = new ArrayList<>(faults);
        List<String> unchecked = new ArrayList<>();
        Set<String> missing = new LinkedHashSet<>(limits.keySet());
        boolean blind = Collections.disjoint(counters.counts().keySet(), missing);
        for (Map.Entry<String, Long> count : counters.counts().entrySet()) {
            Long limit = limits.get(count.getKey());
            missing.remove(count.getKey());
            if (limit == null) {
                unchecked.add(count.getKey() + " " + count.getValue() + " has no limit");
            } else if (count.getValue() > limit) {
                exceeded.add(new Judgement.Excess(count.getKey(), count.getValue(), limit));
            }
        }
        for (Counters.Gap gap : counters.gaps()) {
            Set<String> types = gap.types().isEmpty() ? limits.keySet() : gap.types();
            boolean matters = gap.types().isEmpty() || !Collections.disjoint(limits.keySet(), types);
            missing.removeAll(types);
            blind |= matters && gap.kind() == Counters.Gap.Kind.NO_COUNTER;
            (matters && gap.kind() == Counters.Gap.Kind.UNKNOWN ? unknown : unchecked).add(gap.reason());
        }
        missing.forEach(type -> unknown.add(type + " has a limit, but its counter is missing"));
        Judgement.Trust trust = !exceeded.isEmpty()
                ? Judgement.Trust.RERUN
                : blind || !unknown.isEmpty() ? Judgement.Trust.UNKNOWN : Judgement.Trust.TRUSTED;
        return new Judgement(trust, exceeded, unknown, unchecked);
    }

    /**
     * Judges counters, prints the judgement, and exits with 0 for trusted, 1 for re-run or 2 for unknown.
     *
     * <p>The arguments are {@code [--limits FILE] [COUNTERS | -]}. Without {@code --limits}, the limits are those of {@link
     * #fromEnvironment}. The counters come from a file, from standard input for {@code -}, or else from a run of
     * {@code qhdwcheck}.
     */
    public static void main(String[] args) {
        int exitCode = 2;
        try {
            exitCode = new LimitsCommand(System.getenv(), System.in, System.out).run(List.of(args));
        } finally {
            System.exit(exitCode); // A crash would otherwise exit with 1, and so ask for a re-run.
        }
    }

    /** Returns the limits as {@link #parse(String)} reads them. */
    @Override
    public String toString() {
        return CountLines.format(limits);
    }
}
