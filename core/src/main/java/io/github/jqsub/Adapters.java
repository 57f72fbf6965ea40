package io.github.jqsub;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.base.Ascii;
import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.host.Packaging;
import io.github.jqsub.local.LocalAdapter;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/** The dialects and built-in sites of the modules that are present. */
final class Adapters {
    static final String AUTO = "auto";

    private static final Supplier<List<SchedulerAdapter>> ALL = Suppliers.memoize(() -> ImmutableList.sortedCopyOf(
            Comparator.comparing(SchedulerAdapter::dialect),
            ServiceLoader.load(SchedulerAdapter.class, Adapters.class.getClassLoader())));
    private static final Supplier<List<Site>> SITES = Suppliers.memoize(() ->
            ALL.get().stream().flatMap(adapter -> adapter.sites().stream()).toList());

    private Adapters() {}

    static SchedulerAdapter named(String dialect) {
        if (dialect.equals(LocalAdapter.DIALECT)) {
            return new LocalAdapter(Runtime.getRuntime().availableProcessors());
        }
        return ALL.get().stream()
                .filter(adapter -> adapter.dialect().equals(dialect))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        Packaging.dialects().contains(dialect)
                                ? Packaging.whyMissing(dialect, dialects())
                                : "There is no scheduler \"" + dialect + "\". Use local, auto or one of "
                                        + new TreeSet<>(Sets.union(Packaging.dialects(), dialects()))));
    }

    private static Set<String> dialects() {
        return ALL.get().stream().map(SchedulerAdapter::dialect).collect(toImmutableSet());
    }

    /** Returns the one dialect that answers, connected. */
    static SchedulerAdapter identify(Transport transport) {
        List<SchedulerAdapter> found = new ArrayList<>();
        StringBuilder others = new StringBuilder();
        for (SchedulerAdapter adapter : ALL.get()) {
            try {
                found.add(adapter.identify(transport));
            } catch (SchedulerException e) {
                others.append("\n  ").append(adapter.dialect()).append(": ").append(e.getMessage());
            }
        }
        if (found.size() > 1) {
            throw new SchedulerException(
                    "Several schedulers answer on " + transport + ", so name one in the address, or with --on: "
                            + Lists.transform(found, SchedulerAdapter::dialect));
        } else if (found.isEmpty()) {
            String unmerged = unmerged();
            String none = unmerged.isEmpty() ? ": no adapter module is among the dependencies" : "";
            throw new SchedulerException("No scheduler answers on " + transport + unmerged
                    + (others.isEmpty() ? none : (unmerged.isEmpty() ? ":" : "") + others));
        }
        return found.get(0);
    }

    /** Returns an end for a message about something that no adapter has, if some could not be found. */
    static String unmerged() {
        return Packaging.unmerged(dialects());
    }

    static List<Site> sites() {
        return SITES.get();
    }

    static Optional<Site> site(String name) {
        return sites().stream()
                .filter(site -> Ascii.equalsIgnoreCase(site.name(), name.strip()))
                .findFirst();
    }
}
