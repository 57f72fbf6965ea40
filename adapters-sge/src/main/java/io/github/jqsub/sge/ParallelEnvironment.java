package io.github.jqsub.sge;

import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Site;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A way in which a cluster hands out several slots.
 *
 * @param rule its {@code allocation_rule}: {@code $pe_slots}, {@code $fill_up}, {@code $round_robin} or a number
 * @param slotsPerHost that number, or 0
 */
record ParallelEnvironment(String name, String rule, int slotsPerHost) {
    /** The site's list of {@code name=rule}, the preferred first. With a dot and a queue's name, that queue's own list. */
    static final String PROPERTY = "sge.pe";

    private static final Pattern ITEM =
            Pattern.compile("([\\w.*?+-]+)=(\\$pe_slots|\\$fill_up|\\$round_robin|[1-9]\\d{0,8})");

    private static final SiteList<ParallelEnvironment> LISTS =
            new SiteList<>(ParallelEnvironment::parse, "smp=$pe_slots, mpi=$fill_up or mpi8=8");

    ParallelEnvironment(String name, String rule) {
        this(name, rule, Values.count(rule));
    }

    static List<ParallelEnvironment> of(Site site, Optional<QueueInfo> queue) {
        String own = queue.isPresent() ? PROPERTY + "." + queue.get().name() : PROPERTY;
        return LISTS.read(site, site.property(own).isPresent() ? own : PROPERTY);
    }

    static Optional<ParallelEnvironment> parse(String item) {
        Matcher parts = ITEM.matcher(item);
        return parts.matches()
                ? Optional.of(new ParallelEnvironment(parts.group(1), parts.group(2)))
                : Optional.empty();
    }

    boolean isOneHost() {
        return rule.equals("$pe_slots");
    }

    boolean isOpenMpi() {
        return name.contains("openmpi") || name.startsWith("orte");
    }

    @Override
    public String toString() {
        return name + "=" + rule;
    }
}
