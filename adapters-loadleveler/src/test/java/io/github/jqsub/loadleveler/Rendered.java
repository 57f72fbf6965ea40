package io.github.jqsub.loadleveler;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Program;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Shell;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** What the adapter writes for a job at a site. */
record Rendered(Request request, List<String> keywords, List<String> notes) {
    static final Site ANYWHERE = Site.of("anywhere", "loadleveler");

    static Rendered at(Site site, JobSpec spec) {
        Placement placement = site.place(spec);
        Request request = new Request(spec, site, placement, "/data/run", ZoneId.of("Europe/Berlin"));
        Directives directives = new Directives("loadleveler", placement);
        LoadLeveler.adapter().describe(request, directives);
        return new Rendered(request, directives.lines(), directives.notes());
    }

    Submission submission(String name, int size, OptionalInt throttle, boolean held) {
        List<String> directives = new ArrayList<>(keywords);
        request.spec().options().stream().filter(NativeOption::isRaw).forEach(raw -> directives.add(raw.value()));
        Submission.Tracking tracking = new Submission.Tracking("jqabcdefghijkl", "/spool/a $(b)", any -> false);
        return new Submission(
                request,
                directives,
                name,
                Submission.indicesFor(size),
                throttle,
                held,
                List.of(),
                List.of(),
                Optional.of(tracking));
    }

    List<String> header() {
        return LoadLeveler.adapter().header(submission("job", 1, OptionalInt.empty(), false));
    }

    String commandLine() {
        List<String> launcher =
                request.spec().launcher().or(request.site()::launcher).orElse(List.of("mpiexec"));
        return Shell.join(LoadLeveler.adapter().launch(request, launcher, command()));
    }

    List<String> interactive() {
        return LoadLeveler.adapter().interactive(request, keywords, command());
    }

    private List<String> command() {
        return ((Program.Exec) request.spec().program()).words();
    }
}
