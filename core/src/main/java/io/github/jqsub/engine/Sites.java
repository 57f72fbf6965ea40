package io.github.jqsub.engine;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Site;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The site's planner: from its profile, or from one reading of the cluster. */
final class Sites {
    private static final Logger LOG = LoggerFactory.getLogger(Sites.class);
    private static final Duration REDISCOVERY = Duration.ofMinutes(5);

    private final Settings settings;
    /** For jobs that the scheduler places by itself. */
    private final Planner plain;

    private volatile @Nullable Planner known;
    private @Nullable Planner failed;
    private Instant nextTry = Instant.MIN;

    Sites(Settings settings) {
        this.settings = settings;
        plain = planner(Site.of("this cluster", settings.adapter().dialect()));
        known = settings.site().map(this::planner).orElse(null);
    }

    private Planner planner(Site site) {
        return new Planner(
                settings.adapter(),
                site,
                settings.directory(),
                settings.transport().zone());
    }

    /** Returns the planner for a submission, which costs no command unless the job, or {@code thorough}, needs the queues. */
    Planner plannerFor(JobSpec spec, boolean thorough) {
        Planner planner = known;
        if (planner != null) {
            return planner;
        }
        return thorough
                        || spec.warningBefore().isPresent()
                        || settings.adapter().needsDiscovery(spec)
                ? planner()
                : plain;
    }

    Planner planner() {
        Planner planner = known;
        return planner != null ? planner : discover();
    }

    private synchronized Planner discover() {
        if (known != null) {
            return known;
        }
        if (failed == null || settings.timeline().now().isAfter(nextTry)) {
            try {
                known = planner(settings.adapter().discover(settings.transport()));
                return known;
            } catch (SchedulerException e) {
                LOG.warn("Cannot read the cluster's queues, so its defaults apply: {}", e.getMessage());
                failed = planner(Site.undiscovered(settings.adapter().dialect(), String.valueOf(e.getMessage())));
                nextTry = settings.timeline().now().plus(REDISCOVERY);
            }
        }
        return failed;
    }
}
