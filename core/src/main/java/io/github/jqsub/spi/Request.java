package io.github.jqsub.spi;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import io.github.jqsub.transport.Shell;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * A job placed at a site, ready to be written in a dialect.
 *
 * @param spec the job; its resources and queue are superseded by the placement's
 * @param site the site
 * @param placement what the site made of the job
 * @param directory the absolute directory in which the job runs
 * @param zone the zone in which the scheduler reads local times
 */
public record Request(JobSpec spec, Site site, Placement placement, String directory, ZoneId zone) {
    /** Returns the request to write. */
    public ResourceRequest resources() {
        return placement.resources();
    }

    /** Returns the origin of a job that came from a script in this site's dialect. */
    public Optional<Origin> ownScript() {
        return spec.origin().filter(origin -> origin.isOf(site.dialect()));
    }

    /** Returns the origin of a script that gets its directives {@linkplain Origin#isAsWritten as they are written}. */
    public Optional<Origin> asWritten() {
        return ownScript().filter(Origin::isAsWritten);
    }

    /** Returns whether the scheduler may run the job again; empty for a script that leaves this to its own scheduler. */
    public Optional<Boolean> rerun() {
        return !spec.isRerunnable()
                        && asWritten()
                                .filter(origin -> origin.has(Origin.Aspect.RERUN_OPEN))
                                .isPresent()
                ? Optional.empty()
                : Optional.of(spec.isRerunnable());
    }

    /** Returns the earliest start as the first whole second of local time that cannot be read as earlier, even when clocks go back. */
    public Optional<LocalDateTime> startTime() {
        return spec.startTime().map(time -> {
            ZonedDateTime local =
                    time.plusNanos(999_999_999).truncatedTo(ChronoUnit.SECONDS).atZone(zone);
            return local.equals(local.withEarlierOffsetAtOverlap())
                    ? local.toLocalDateTime()
                    : zone.getRules().getTransition(local.toLocalDateTime()).getDateTimeBefore();
        });
    }

    /** Returns {@code /bin/sh}, {@code -c} and a line that runs a command in the job's directory, or not at all. */
    public List<String> inDirectory(List<String> command) {
        return List.of("/bin/sh", "-c", "cd " + Shell.quote(directory) + " && exec " + Shell.join(command));
    }

    /** Returns the last value of a typed option. The engine has refused those of other dialects. */
    public Optional<String> option(String name) {
        String last = null;
        for (NativeOption option : spec.options()) {
            last = option.name().equals(name) ? option.value() : last;
        }
        return Optional.ofNullable(last);
    }
}
