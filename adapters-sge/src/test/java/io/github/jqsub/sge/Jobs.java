package io.github.jqsub.sge;

import static io.github.jqsub.sge.Jobs.assertOptions;
import static io.github.jqsub.sge.Jobs.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Takes a job through a site and the adapter. */
final class Jobs {
    static final SchedulerAdapter SGE = GridEngine.adapter();
    static final String TOKEN = "abcdefghij1234";

    private Jobs() {}

    static JobSpec job(ResourceRequest resources) {
        return JobSpec.command("true").withResources(resources);
    }

    static Request request(Site site, JobSpec spec) {
        return new Request(spec, site, site.place(spec), "/home/tester", ZoneId.of("Europe/Vienna"));
    }

    static List<String> directives(Request request) {
        Directives directives = new Directives("sge", request.placement());
        SGE.describe(request, directives);
        return ImmutableList.copyOf(
                Iterables.concat(directives.lines(), request.placement().directives()));
    }

    static String interactive(Site site, ResourceRequest resources, String... command) {
        JobSpec spec = job(resources);
        Request request = new Request(spec, site, site.placeInteractive(spec), "/home/tester", ZoneOffset.UTC);
        return String.join(" ", SGE.interactive(request, directives(request), List.of(command)));
    }

    static Submission submission(String name, int size, String directory, List<NativeId> parents) {
        Request request = request(Site.of("test", "sge"), job(ResourceRequest.serial()));
        Submission.Tracking tracking = new Submission.Tracking(TOKEN, directory, "JOB_ID"::equals);
        return new Submission(
                request,
                directives(request),
                name,
                Submission.indicesFor(size),
                OptionalInt.empty(),
                false,
                parents,
                List.of(),
                Optional.of(tracking));
    }

    /** Expects these options in any order, apart from the time limits, which only repeat the request. */
    static void assertOptions(Site site, JobSpec spec, String expected) {
        assertThat(items(String.join(" ", directives(request(site, spec)))))
                .filteredOn(item -> !item.matches("-r n|-l (h_rt|s_cpu)=.*"))
                .containsExactlyInAnyOrderElementsOf(items(expected));
    }

    static void assertOptions(Site site, ResourceRequest resources, String expected) {
        assertOptions(site, job(resources), expected);
    }

    static void assertRefused(Site site, JobSpec spec, String... words) {
        assertThatThrownBy(() -> directives(request(site, spec)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll(words);
    }

    static void assertRefused(Site site, ResourceRequest resources, String... words) {
        assertRefused(site, job(resources), words);
    }

    private static List<String> items(String options) {
        return Splitter.onPattern(" (?=-)")
                .omitEmptyStrings()
                .splitToStream(options)
                .flatMap(option -> option.startsWith("-l ")
                        ? Splitter.on(',').splitToStream(option.substring(3)).map(item -> "-l " + item)
                        : Stream.of(option))
                .toList();
    }
}
