package io.github.jqsub.sge;

import java.util.List;
import java.util.regex.Pattern;

/**
 * A resource as {@code qconf -sc} defines it.
 *
 * @param forced whether only jobs that ask for it get the queues and hosts that have it
 * @param consumable {@code NO}, or {@code YES}, {@code JOB} or {@code HOST} for what it is counted per
 */
record Complex(String name, String type, String relation, boolean forced, String consumable) {
    private static final Pattern LINE =
            Pattern.compile("(?m)^([\\w.-]+) +\\S+ +([A-Z]+) +([=<>!]+|EXCL) +(YES|NO|FORCED) +([A-Z]+) ");
    private static final Pattern GPUS = Pattern.compile("(?i)(?:n|num_?|nvidia_)?gpus?(?:_card)?");

    static List<Complex> read(String text) {
        return LINE.matcher(text)
                .results()
                .map(line -> new Complex(
                        line.group(1),
                        line.group(2),
                        line.group(3),
                        line.group(4).equals("FORCED"),
                        line.group(5)))
                .toList();
    }

    boolean isConsumable() {
        return !consumable.equals("NO");
    }

    boolean countsMemory() {
        return type.equals("MEMORY")
                && isConsumable()
                && (name.contains("mem") || name.equals("mres") || name.equals("virtual_free"));
    }

    boolean countsGpus() {
        return isConsumable() && GPUS.matcher(name).matches();
    }

    /** Returns this as an item of a site's property, for {@link Charge}. */
    String asCharge() {
        return name
                + switch (consumable) {
                    case "JOB" -> "/job";
                    case "HOST" -> "/host";
                    default -> "/slot";
                };
    }
}
