package io.github.jqsub.nextflow;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.Schedulers;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The settings in the configuration's scope {@code jqsub}. A bad one throws {@link IllegalArgumentException}, which names it. */
final class JqsubScope {
    /** As for Nextflow's own executors. */
    private static final int QUEUE_SIZE = 100;

    private final Map<?, ?> settings;

    private JqsubScope(Map<?, ?> settings) {
        this.settings = settings;
    }

    static JqsubScope of(@Nullable Object scope) {
        return new JqsubScope(block("jqsub", scope, "address", "site"));
    }

    private static Map<?, ?> block(String name, @Nullable Object value, String... known) {
        if (value == null) {
            return Map.of();
        }
        checkArgument(value instanceof Map, "%s must be a block of settings, got %s", name, value);
        Map<?, ?> block = (Map<?, ?>) value;
        for (Object key : block.keySet()) {
            checkArgument(
                    List.of(known).contains(key.toString()),
                    "there is no setting %s.%s, only %s",
                    name,
                    key,
                    List.of(known));
        }
        return block;
    }

    /** Starts the connection that the settings describe. */
    Schedulers.Builder builder(Optional<String> account) {
        Schedulers.Builder builder =
                Schedulers.builder(Values.text(settings.get("address")).orElse("auto"));
        Values.text(settings.get("site"))
                .map(site -> site.contains("/") || site.contains(".")
                        ? Schedulers.site(Path.of(site))
                        : Schedulers.site(site))
                .ifPresent(builder::withSite);
        return builder;
    }

    /** Returns how many tasks Nextflow hands over at once, unless {@code executor.queueSize} says so. */
    int defaultQueueSize() {
        return QUEUE_SIZE;
    }
}
