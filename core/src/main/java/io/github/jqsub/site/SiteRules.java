package io.github.jqsub.site;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;

/** What a site demands beyond its queues' limits: rounding, its own spelling, and refusals of its own. */
@FunctionalInterface
public interface SiteRules {
    /**
     * Returns the placement as the site wants it. The result may depend on the spec's resources, queue, account and
     * options, and on nothing else of it.
     *
     * @param site the site, with any changes that the user made to it
     * @throws JobRejectedException if the site cannot run the job
     */
    Placement apply(Site site, JobSpec spec, Placement placement);
}
