package io.github.jqsub.engine.launch;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.Request;
import java.util.List;

/**
 * What a site and a dialect made of a spec. Specs that ask for the same share one.
 *
 * @param request the first such spec, with its placement
 * @param directives the adapter's, then the site's, then the caller's raw ones
 * @param notes what a plan says besides the placement's notes
 * @param allocated what the job is told that it has: its request, with what its raw options add
 */
public record Placed(Request request, List<String> directives, List<String> notes, ResourceRequest allocated) {
    /** Returns the request of one of the specs. */
    public Request requestFor(JobSpec spec, String directory, String home) {
        return new Request(
                JobFiles.atHome(spec, home, request.site().dialect()),
                request.site(),
                request.placement(),
                JobFiles.directory(spec, directory, home),
                request.zone());
    }

    /** Returns a copy with more notes. */
    public Placed withNotes(List<String> more) {
        return new Placed(request, directives, ImmutableList.copyOf(Iterables.concat(notes, more)), allocated);
    }
}
