package io.github.jqsub.sge;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobRejectedException;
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
 */
record ParallelEnvironment(String name, String rule) {
    /** The site's list of {@code name=rule}, the preferred first. With a dot and a queue's name, that queue's own list. */
    static final String PROPERTY = "sge.pe";

    private static final Pattern ITEM =
            Pattern.compile("([\\w.*?+-]+)=(\\$pe_slots|\\$fill_up|\\$round_robin|[1-9]\\d{0,8})");

    /** Every plan reads its site's list several times. */
    private static final Cache<String, List<ParallelEnvironment>> LISTS =
            CacheBuilder.newBuilder().maximumSize(100).build();

    static List<ParallelEnvironment> of(Site site, Optional<QueueInfo> queue) {
        String list = queue.flatMap(info -> site.property(PROPERTY + "." + info.name()))
                .or(() -> site.property(PROPERTY))
                .orElse("");
        return LISTS.asMap().computeIfAbsent(list, text -> parseAll(site, text));
    }

    private static List<ParallelEnvironment> parseAll(Site site, String list) {
        ImmutableList.Builder<ParallelEnvironment> environments = ImmutableList.builder();
        for (String item : Values.WORDS.split(list)) {
            environments.add(parse(item)
                    .orElseThrow(() -> new JobRejectedException("The property " + PROPERTY + " of " + site.name()
                            + " must list items such as smp=$pe_slots, mpi=$fill_up or mpi8=8, got \"" + item + "\"")));
        }
        return environments.build();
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

    /** Returns the fixed number of slots on each host, or 0. */
    int slotsPerHost() {
        return Values.count(rule);
    }

    boolean isOpenMpi() {
        return name.contains("openmpi") || name.startsWith("orte");
    }

    @Override
    public String toString() {
        return name + "=" + rule;
    }
}
