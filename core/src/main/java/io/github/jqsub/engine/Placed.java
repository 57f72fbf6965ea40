package io.github.jqsub.engine;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Request;
import java.util.List;

/**
 * What a site and a dialect made of a spec. Specs that ask for the same share one.
 *
 * @param request the first such spec, with its placement
 * @param directives the adapter's, then the site's, then the caller's raw ones
 * @param notes what a plan says besides the placement's notes
 */
record Placed(Request request, List<String> directives, List<String> notes) {
    /** Returns the request of one of the specs. */
    Request requestFor(JobSpec spec, String directory) {
        return new Request(
                spec, request.site(), request.placement(), Planner.directory(spec, directory), request.zone());
    }
}
