package io.github.jqsub.engine.plan;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.base.Turn;
import io.github.jqsub.host.Log;
import io.github.jqsub.script.RawOptions;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The site's planner: from its profile, or from one reading of the cluster. */
public final class Sites {
    private static final Duration REDISCOVERY = Duration.ofMinutes(5);

    private final Settings settings;
    /** For jobs that the scheduler places by itself. */
    private final Planner plain;

    private volatile @Nullable Planner known;
    private final Turn discovery = new Turn();
    private volatile @Nullable Planner failed;
    private Instant nextTry = Instant.MIN;

    /** The profile that the connection was given, or that was stored with a batch. */
    private final Optional<Site> site;

    private final Supplier<List<String>> fields;
    private final Supplier<Optional<String>> nodeObstacle;

    /** Those of other drivers' batches, by their fields. */
    private final Map<List<String>, Sites> stored = new ConcurrentHashMap<>();

    public Sites(Settings settings) {
        this(settings, settings.site());
    }

    private Sites(Settings settings, Optional<Site> site) {
        this.settings = settings;
        this.site = site;
        nodeObstacle = Suppliers.memoize(
                () -> settings.adapter().nodeCommands().flatMap(commands -> commands.obstacle(settings.transport())));
        fields = Suppliers.memoize(
                () -> site.map(it -> it.toFields(settings.adapter().sites())).orElse(List.of()));
        plain = planner(
                site.orElseGet(() -> Site.of("this cluster", settings.adapter().dialect())));
        known = site.isPresent() && !needsQueues(site.get()) ? plain : null;
    }

    /** A profile's directive may name the queue, which then leaves nothing to choose, even for a job as demanding as this one. */
    private boolean needsQueues(Site profile) {
        return profile.takesDiscoveredQueues()
                && settings.adapter()
                        .needsDiscovery(JobSpec.command("true")
                                .withResources(ResourceRequest.mpi(2))
                                .withOptions(profile.directives().stream()
                                        .map(raw -> NativeOption.raw(profile.dialect(), raw))
                                        .toArray(NativeOption[]::new)));
    }

    /** As {@link Planner#charged}. */
    public JobSpec charged(JobSpec spec) {
        return plain.charged(spec);
    }

    /** Returns why the cluster's nodes may not submit jobs. The scheduler is asked until it has answered once. */
    public Optional<String> whyNodesCannotSubmit() {
        try {
            return nodeObstacle.get();
        } catch (SchedulerException e) {
            return Optional.of("it is unknown whether the nodes may submit (" + e.getMessage() + ")");
        }
    }

    /** Returns what a batch stores of the site. */
    public List<String> fields() {
        return fields.get();
    }

    /**
     * Returns the site that a batch has stored, so that its retries run as its first attempts did.
     *
     * @throws JobRejectedException if that site has code of its own, which this connection's lacks
     */
    public Sites of(@Nullable List<String> its) {
        return its == null || its.equals(fields())
                ? this
                : stored.computeIfAbsent(
                        its,
                        key -> new Sites(
                                settings,
                                key.isEmpty()
                                        ? Optional.empty()
                                        : Optional.of(Site.fromFields(
                                                key, settings.adapter().sites(), site))));
    }

    private Planner planner(Site site) {
        return new Planner(
                settings.adapter(),
                site,
                settings.directory(),
                settings.transport().home(),
                settings.transport().zone());
    }

    /** Returns the planner for a submission, which costs no command unless the job, or {@code thorough}, needs the queues. */
    public Planner plannerFor(JobSpec spec, boolean thorough) {
        Planner planner = known;
        if (planner != null) {
            return planner;
        }
        return thorough || spec.warningBefore().isPresent() || needsDiscovery(spec) ? planner() : plain;
    }

    private boolean needsDiscovery(JobSpec spec) {
        SchedulerAdapter adapter = settings.adapter();
        return adapter.needsDiscovery(spec)
                || (!spec.options().isEmpty()
                        && adapter.needsDiscovery(spec.withResources(
                                RawOptions.of(spec, adapter.dialect()).resources())));
    }

    public Planner planner() {
        Planner planner = known;
        return planner != null ? planner : discover();
    }

    private Site adjusted(Site discovered) {
        return site.map(profile -> profile.over(discovered)).orElse(discovered);
    }

    /** Of the threads that need the queues at once, one asks and the others wait for its answer. */
    private Planner discover() {
        discovery.run(this::discoverIfDue);
        return requireNonNull(known != null ? known : failed);
    }

    private void discoverIfDue() {
        if (known != null) {
            return;
        }
        if (failed == null || settings.timeline().now().isAfter(nextTry)) {
            try {
                known = planner(adjusted(settings.adapter().discover(settings.transport())));
            } catch (SchedulerException e) {
                Log.warn(Sites.class, "Cannot read the cluster's queues, so its defaults apply: {}", e.getMessage());
                failed = planner(
                        adjusted(Site.undiscovered(settings.adapter().dialect(), String.valueOf(e.getMessage()))));
                nextTry = settings.timeline().now().plus(REDISCOVERY);
            }
        }
    }
}
