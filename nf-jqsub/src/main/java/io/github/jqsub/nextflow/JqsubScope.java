package io.github.jqsub.nextflow;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Ints;
import groovy.lang.Closure;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Pool;
import io.github.jqsub.site.Site;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import nextflow.processor.TaskConfig;
import nextflow.util.MemoryUnit;
import org.jspecify.annotations.Nullable;

/** The settings in the configuration's scope {@code jqsub}. A bad one throws {@link IllegalArgumentException}, which names it. */
final class JqsubScope {
    /** As for Nextflow's own executors. */
    private static final int QUEUE_SIZE = 100;

    /** The directives in which a task must agree with the workers to run in one. */
    private static final ImmutableList<String> SHARED = ImmutableList.of("queue", "clusterOptions", "penv");

    private static final ImmutableList<String> POOL = ImmutableList.<String>builder()
            .add("cpus", "workers", "memory", "time", "accelerator", "idleTime")
            .addAll(SHARED)
            .build();

    private static final Site GRID_ENGINE = Site.of("this cluster", "sge").withDiscoveredQueues();

    private final Map<String, Object> settings;
    private final Map<String, Object> pool;

    /** Reads the settings from the whole configuration. */
    JqsubScope(Map<?, ?> configuration) {
        settings = block("jqsub", configuration.get("jqsub"), List.of("address", "site", "pool"));
        pool = block("jqsub.pool", settings.get("pool"), POOL);
        if (!pool.isEmpty() && configuration.get("process") instanceof Map<?, ?> process) {
            for (String name : SHARED) {
                if (process.containsKey(name) && !(process.get(name) instanceof Closure)) {
                    pool.putIfAbsent(name, process.get(name));
                }
            }
        }
    }

    private static Map<String, Object> block(String name, @Nullable Object value, List<String> known) {
        Map<String, Object> block = new HashMap<>();
        if (value instanceof Map<?, ?> entries) {
            entries.forEach((key, setting) -> {
                checkArgument(known.contains(key.toString()), "there is no setting %s.%s, only %s", name, key, known);
                if (setting != null) {
                    block.put(key.toString(), setting);
                }
            });
        } else {
            checkArgument(value == null, "%s must be a block of settings, got %s", name, value);
        }
        return block;
    }

    String address() {
        return Values.text(settings.get("address")).orElse("auto");
    }

    /** Returns the site that the settings name, or else the user's file for the address, with what a dialect needs to act as under Nextflow's own executor. */
    Optional<Site> site(String dialect) {
        return Values.text(settings.get("site"))
                .map(site -> site.contains("/") || site.contains(".")
                        ? Schedulers.site(Path.of(site))
                        : Schedulers.site(site))
                .or(() -> {
                    Optional<Site> found = Schedulers.findSite(address().replaceFirst("^[^+]*", dialect));
                    return dialect.equals("sge") ? Optional.of(withUsedMemory(found.orElse(GRID_ENGINE))) : found;
                });
    }

    /** Pipelines state the memory that they use. Their JVMs would not start if it limited address space, as {@code h_vmem} does. */
    private static Site withUsedMemory(Site site) {
        return site.takesDiscoveredQueues() && site.property("sge.memory").isEmpty()
                ? site.withProperty("sge.memory", "h_rss/job, mem_free/job")
                : site;
    }

    boolean hasPool() {
        return !pool.isEmpty();
    }

    /** Returns the pool. Its workers are described by the same directives as a process. */
    Pool pool(Directives directives) {
        Map<String, Object> stated = new HashMap<>(pool);
        stated.put("cpus", count("cpus"));
        check("memory", MemoryUnit::of, "an amount such as '32 GB'");
        check("time", JqsubScope::duration, "a time such as '4h'");
        check("idleTime", JqsubScope::duration, "a time such as '1m'");
        JobSpec worker = directives.apply(new TaskConfig(stated), JobSpec.command("true"));
        Pool workers = Pool.of(worker.resources(), workers())
                .withOptions(worker.options().toArray(NativeOption[]::new));
        workers = worker.queue().map(workers::withQueue).orElse(workers);
        workers = worker.account().map(workers::withAccount).orElse(workers);
        return Values.text(pool.get("idleTime"))
                .map(JqsubScope::duration)
                .map(workers::withIdleTime)
                .orElse(workers);
    }

    /** Returns how many tasks Nextflow hands over at once, unless {@code executor.queueSize} says so. It keeps all workers busy. */
    int defaultQueueSize() {
        return hasPool() ? Math.max(QUEUE_SIZE, Ints.saturatedCast(2L * count("cpus") * workers())) : QUEUE_SIZE;
    }

    private int workers() {
        return pool.containsKey("workers") ? count("workers") : 1;
    }

    private int count(String name) {
        String text = Values.text(pool.get(name)).orElse("none");
        checkArgument(
                text.matches("[1-9]\\d{0,8}"), "jqsub.pool.%s must be a positive whole number, got %s", name, text);
        return Integer.parseInt(text);
    }

    /** Nextflow would take a bare number as bytes or milliseconds, which nobody means for a worker. */
    private void check(String name, Consumer<String> parser, String form) {
        Values.text(pool.get(name)).ifPresent(text -> {
            String complaint = "jqsub.pool." + name + " must be " + form + ", got " + text;
            checkArgument(!text.matches("[-\\d.]+"), complaint);
            try {
                parser.accept(text);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(complaint, e);
            }
        });
    }

    private static Duration duration(String text) {
        return Duration.ofMillis(nextflow.util.Duration.of(text).toMillis());
    }
}
