package io.github.jqsub.pbs;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Builds what the engine hands to an adapter. */
final class Fixtures {
    static final SchedulerAdapter PRO = PbsPro.adapter();
    static final SchedulerAdapter TORQUE = Torque.adapter();
    static final String TOKEN = "k3x9q2m7a1b5c8";
    static final JobSpec JOB = JobSpec.command("true");

    private Fixtures() {}

    /** Returns the adapter that reads a recording. */
    static SchedulerAdapter adapterOf(String recording) {
        return recording.startsWith("torque") ? TORQUE : PRO;
    }

    /** Puts a shell script into a directory, under a program's name. */
    static void standIn(Path bin, String program, String script) throws IOException {
        Path file = Files.createDirectories(bin).resolve(program);
        Files.writeString(file, "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    static Site anywhere(SchedulerAdapter adapter) {
        return Site.of("anywhere", adapter.dialect());
    }

    static Request request(Site site, JobSpec spec) {
        return new Request(spec, site, site.place(spec), "/home/me", ZoneId.of("Europe/Vienna"));
    }

    static Directives describe(SchedulerAdapter adapter, Site site, JobSpec spec) {
        Request request = request(site, spec);
        Directives directives = new Directives(adapter.dialect(), request.placement());
        adapter.describe(request, directives);
        return directives;
    }

    static String options(SchedulerAdapter adapter, Site site, ResourceRequest resources) {
        return String.join(
                " ", describe(adapter, site, JOB.withResources(resources)).lines());
    }

    static Submission submission(SchedulerAdapter adapter, JobSpec spec, NativeId... parents) {
        return submission(adapter, spec, "/home/me/.jqsub", List.of(parents), List.of());
    }

    static Submission submission(
            SchedulerAdapter adapter,
            JobSpec spec,
            String spool,
            List<NativeId> afterSuccess,
            List<NativeId> afterEnd) {
        Site site = anywhere(adapter);
        List<String> directives = new ArrayList<>(describe(adapter, site, spec).lines());
        spec.options().stream().filter(NativeOption::isRaw).forEach(option -> directives.add(option.value()));
        return new Submission(
                request(site, spec),
                directives,
                spec.name().orElse("job"),
                Submission.indicesFor(spec.taskCount()),
                spec.throttle(),
                spec.isHeld(),
                afterSuccess,
                afterEnd,
                Optional.of(new Submission.Tracking(TOKEN, spool, "PBS_JOBID"::equals)));
    }
}
