package io.github.jqsub.lsf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.io.Resources;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The adapter for both products, volclava's recorded answers, and made-up answers in the form of IBM's. */
final class Fixtures {
    static final SchedulerAdapter IBM = Lsf.adapter();
    static final SchedulerAdapter VOLCLAVA =
            new Lsf(new Cluster(true, Optional.of("MB"), false, 1000, "/etc/lsf", "read from the cluster"));
    static final Site SITE = Site.of("test", "lsf");
    static final String TOKEN = "jqaaaaaaaaaaaa";

    private Fixtures() {}

    /** Returns a transport that gives the answers to these recorded commands in turn. */
    static ScriptedTransport recorded(String... commands) {
        ScriptedTransport transport = new ScriptedTransport();
        for (String command : commands) {
            Matcher answer = Pattern.compile(
                            "(?ms)^\\$ " + Pattern.quote(command) + "\n(.*?)(^stderr: .*?)??^\\[rc (\\d+)]")
                    .matcher(recording());
            if (!answer.find()) {
                throw new AssertionError("not recorded: " + command);
            }
            transport.then(
                    Integer.parseInt(answer.group(3)),
                    answer.group(1),
                    Strings.nullToEmpty(answer.group(2)).replace("stderr: ", ""));
        }
        return transport;
    }

    private static String recording() {
        try {
            return Resources.toString(Resources.getResource(Fixtures.class, "volclava.txt"), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the JSON for records such as {@code JOBID=1|STAT=RUN}. */
    static String json(String... records) {
        return Stream.of(records)
                .map(record -> Splitter.on('|')
                        .splitToStream(record)
                        .map(pair -> "      \"" + pair.replaceFirst("=", "\":\"") + "\"")
                        .collect(joining(",\n", "    {\n", "\n    }")))
                .collect(joining(
                        ",\n",
                        "{\n  \"COMMAND\":\"bjobs\",\n  \"JOBS\":" + records.length + ",\n  \"RECORDS\":[\n",
                        "\n  ]\n}\n"));
    }

    static JobSpec job(ResourceRequest resources) {
        return JobSpec.command("true").withResources(resources);
    }

    static Request request(Site site, JobSpec spec) {
        return new Request(spec, site, site.place(spec), "/home/tester", ZoneOffset.UTC);
    }

    static Directives describe(SchedulerAdapter adapter, Site site, JobSpec spec) {
        Request request = request(site, spec);
        Directives directives = new Directives("lsf", request.placement());
        adapter.describe(request, directives);
        return directives;
    }

    static Submission submission(
            SchedulerAdapter adapter, JobSpec spec, int size, String directory, List<NativeId> parents) {
        List<String> directives = new ArrayList<>(describe(adapter, SITE, spec).lines());
        spec.options().forEach(option -> directives.add(option.value()));
        return new Submission(
                request(SITE, spec),
                directives,
                spec.name().orElse("job"),
                Submission.indicesFor(size),
                spec.throttle(),
                spec.isHeld(),
                parents,
                List.of(),
                Optional.of(new Submission.Tracking(TOKEN, directory, "LSB_JOBID"::equals)));
    }

    static String header(SchedulerAdapter adapter, JobSpec spec) {
        return String.join(" ", adapter.header(submission(adapter, spec, 1, "/spool", List.of())))
                .replace("#BSUB ", "");
    }
}
