package io.github.jqsub.slurm;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

/** Makes what the engine hands an adapter. */
final class Submissions {
    static final String TOKEN = "k3v9x0aa1b2c3d";

    private Submissions() {}

    static Request request(JobSpec spec) {
        return request(spec, Site.of("here", "slurm"));
    }

    private static Request request(JobSpec spec, Site site) {
        return new Request(spec, site, site.place(spec), "/home/ada", ZoneId.of("Europe/Vienna"));
    }

    static List<String> describe(JobSpec spec) {
        return describe(spec, Site.of("here", "slurm"));
    }

    static List<String> describe(JobSpec spec, Site site) {
        Request request = request(spec, site);
        Directives directives = new Directives("slurm", request.placement());
        Slurm.adapter().describe(request, directives);
        spec.options().forEach(option -> directives.add(option.value()));
        return directives.lines();
    }

    static Submission of(JobSpec spec, String spool, List<NativeId> afterSuccess, List<NativeId> afterEnd) {
        return new Submission(
                request(spec),
                describe(spec),
                spec.name().orElse("job"),
                Submission.indicesFor(spec.taskCount()),
                spec.throttle(),
                spec.isHeld(),
                afterSuccess,
                afterEnd,
                Optional.of(new Submission.Tracking(TOKEN, spool, "DISPLAY"::equals)));
    }

    static Submission of(JobSpec spec) {
        return of(spec, "/spool", List.of(), List.of());
    }
}
