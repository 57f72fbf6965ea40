package io.github.jqsub.lsf;

import com.google.common.primitives.Ints;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The settings on which the meaning of a directive depends.
 *
 * @param isVolclava whether this is volclava, which lacks LSF's newer options
 * @param memoryUnit the unit of a bare number, where memory cannot be written with a unit of its own
 * @param reservesPerTask whether a reservation counts for each slot, and not for each host
 * @param arraySize the most tasks of an array
 * @param settings the directory of {@code lsf.conf}; empty text if there is no connection
 * @param source where these come from, for the plan
 */
record Cluster(
        boolean isVolclava,
        Optional<String> memoryUnit,
        boolean reservesPerTask,
        int arraySize,
        String settings,
        String source) {
    static final Cluster USUAL = new Cluster(false, Optional.empty(), false, 1000, "", "LSF's default");

    private static final Pattern PRODUCT = Pattern.compile("(?m)^(?:(volclava) |IBM Spectrum LSF\\b)");

    static Cluster read(Transport transport) {
        CommandResult lsid = transport.run(Commands.of("lsid"));
        Matcher product = PRODUCT.matcher(lsid.words());
        if (!product.find()) {
            throw lsid.failure(words -> new SchedulerException(
                    "This lsid does not answer as that of IBM Spectrum LSF 10.1 or volclava: " + words));
        }
        boolean isVolclava = product.group(1) != null;
        String parameters =
                transport.run(Commands.of("bparams", isVolclava ? "-l" : "-a")).checkedStdout();
        String settings = transport.environment().getOrDefault("LSF_ENVDIR", "/etc");
        return new Cluster(
                isVolclava,
                isVolclava ? Optional.of(unit(transport, settings + "/lsf.conf")) : Optional.empty(),
                value(parameters, "RESOURCE_RESERVE_PER_(?:TASK|SLOT)", "[Yy]").isPresent(),
                value(parameters, "MAX_JOB_ARRAY_SIZE", "[1-9]\\d*")
                        .map(Ints::tryParse)
                        .orElse(USUAL.arraySize),
                settings,
                "read from the cluster");
    }

    /** volclava knows no unit below MB, and takes that for any other word. */
    private static String unit(Transport transport, String file) {
        String settings = transport
                .files()
                .read(file)
                .orElseThrow(() -> new SchedulerException(
                        "Cannot read " + file + ", which gives the unit of memory; set LSF_ENVDIR"));
        return value(settings, "LSF_UNIT_FOR_LIMITS", "(?i:[MGTP]B?)\\b").orElse("MB");
    }

    /** Returns the last value of a setting {@code NAME = value} that has a form. */
    private static Optional<String> value(String text, String name, String form) {
        return Pattern.compile("(?m)^\\uFEFF?\\h*" + name + "\\h*=\\h*\"?(" + form + ")")
                .matcher(text)
                .results()
                .map(found -> found.group(1))
                .reduce((earlier, later) -> later);
    }
}
