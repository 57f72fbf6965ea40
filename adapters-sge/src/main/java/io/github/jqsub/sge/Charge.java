package io.github.jqsub.sge;

import static java.util.stream.Collectors.joining;

import io.github.jqsub.api.Memory;
import io.github.jqsub.site.Site;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A resource through which a site counts memory or GPUs.
 *
 * @param per what Grid Engine multiplies the requested amount by: {@code slot}, {@code host} or {@code job}
 */
record Charge(String resource, String per) {
    /** The site's list of {@code resource/per} for memory. */
    static final String MEMORY = "sge.memory";

    /** The site's list of {@code resource/per} for GPUs. */
    static final String GPUS = "sge.gpus";

    private static final Pattern ITEM = Pattern.compile("([\\w.-]+)/(slot|host|job)");
    private static final SiteList<Charge> LISTS = new SiteList<>(Charge::parse, "NAME/slot, NAME/host or NAME/job");
    private static final List<Charge> USUAL_MEMORY = List.of(new Charge("h_vmem", "slot"));

    static List<Charge> forMemory(Site site) {
        return site.property(MEMORY).isPresent() ? of(site, MEMORY) : USUAL_MEMORY;
    }

    static List<Charge> of(Site site, String property) {
        return LISTS.read(site, property);
    }

    private static Optional<Charge> parse(String item) {
        Matcher parts = ITEM.matcher(item);
        return parts.matches() ? Optional.of(new Charge(parts.group(1), parts.group(2))) : Optional.empty();
    }

    /** Returns the {@code -l} directive that asks for a job's whole memory. */
    static String directive(List<Charge> charges, Memory total, Layout layout) {
        return charges.stream()
                .map(charge -> charge.resource + "=" + Values.write(total.dividedBy(charge.parts(layout, total))))
                .collect(joining(",", "-l ", ""));
    }

    /** Returns into how many shares a job's whole amount is divided. */
    int parts(Layout layout, Object amount) {
        return switch (per) {
            case "slot" -> layout.slots();
            case "host" -> layout.knownHosts(resource + " per host", amount);
            default -> 1;
        };
    }
}
