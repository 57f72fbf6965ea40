package io.github.jqsub.lsf;

import static io.github.jqsub.lsf.Fixtures.IBM;
import static io.github.jqsub.lsf.Fixtures.SITE;
import static io.github.jqsub.lsf.Fixtures.header;
import static io.github.jqsub.lsf.Fixtures.job;
import static io.github.jqsub.lsf.Fixtures.json;
import static io.github.jqsub.lsf.Fixtures.submission;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Ints;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.testkit.JobArbitraries;
import io.github.jqsub.testkit.ScriptedTransport;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;

class LsfProperties {
    @Provide
    Arbitrary<ResourceRequest> requests() {
        return JobArbitraries.requests();
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.oneOf(
                        JobArbitraries.texts(),
                        Arbitraries.of("[1-9]", "\n#BSUB -H", "\" -H \"", "\"}", "\",\"JOBID\":\"9"))
                .list()
                .ofMaxSize(4)
                .map(parts -> "x" + String.join("", parts));
    }

    @Provide
    Arbitrary<String> directives() {
        return Arbitraries.of(
                        "-n",
                        "-R",
                        "-J",
                        "-W",
                        "-M",
                        "-c",
                        "-gpu",
                        "-b",
                        "-o",
                        "-x",
                        "-u",
                        "-N",
                        "-q",
                        "-cwd",
                        "0",
                        "4",
                        "999999999",
                        "1:30",
                        "a[1-3]",
                        "[5-1]%2",
                        "\"",
                        "'",
                        "%I",
                        "\\",
                        "#",
                        "span[ptile=3]",
                        "span[block=2]",
                        "rusage[mem=0GB]",
                        "rusage[mem=999999999PB/task]",
                        "num=9999/task",
                        "2GB",
                        "\"\"")
                .list()
                .ofMaxSize(6)
                .map(words -> String.join(" ", words));
    }

    private static long number(String header, String pattern, long otherwise) {
        return Pattern.compile(pattern)
                .matcher(header)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .findFirst()
                .orElse(otherwise);
    }

    @Property(seed = "1", tries = 500)
    void aJobGetsItsSlotsNodesAndMemoryOrIsRefused(
            @ForAll("requests") ResourceRequest request, @ForAll boolean perTask) {
        String header;
        try {
            header = header(new Lsf(new Cluster(false, Optional.empty(), perTask, 1000, "", "")), job(request));
        } catch (JobRejectedException refusal) {
            assertThat(refusal).hasMessageContaining("lsf");
            return;
        }
        long slots = number(header, "-n (\\d+)", 0);
        long perHost = number(header, "ptile=(\\d+)", slots);
        long hosts = (slots + perHost - 1) / perHost;
        assertThat(slots).isEqualTo(request.totalCpus().orElse(request.tasks()));
        assertThat(perHost % request.threadsPerTask()).isZero();
        assertThat(hosts).isBetween((long) request.minNodes().orElse(1), (long)
                request.maxNodes().orElse(Integer.MAX_VALUE));
        request.totalMemory().ifPresent(total -> {
            boolean forEachSlot = header.contains("MB/task") || (perTask && !header.contains("MB/host"));
            assertThat(number(header, "mem=(\\d+)MB", 0) * (forEachSlot ? slots : hosts))
                    .isBetween(total.toMib(), 2 * total.toMib() + slots);
            assertThat(number(header, "-M (\\d+)MB", 0)).isEqualTo(total.toMib());
        });
    }

    @Property(seed = "2")
    void noNameAddsAnOptionOrAnArray(@ForAll("texts") String name, @ForAll boolean isScript) {
        JobSpec spec =
                (isScript ? JobScripts.parse("#BSUB -J a\ntrue\n").spec() : JobSpec.command("true")).withName(name);
        Submission job = submission(IBM, spec, 1, "/spool", List.of());
        List<String> lines = IBM.header(job);
        assertThat(String.join("\n", lines).lines()).hasSize(4);
        assertThat(Options.of(List.of(lines.get(0).substring(6))))
                .singleElement()
                .extracting(Option::value)
                .isEqualTo(IBM.nativeName(job))
                .asString()
                .doesNotContain("[");
    }

    @Property(seed = "3")
    void anyNameComesBackFromAListing(@ForAll("texts") String name) {
        String escaped = name.chars()
                .mapToObj(c -> c == '"' || c == '\\' || c == '/'
                        ? "\\" + (char) c
                        : c < ' ' || c == '|' || c == '$' ? String.format("\\u%04x", c) : "" + (char) c)
                .collect(joining());
        assertThat(IBM.list(
                        ScriptedTransport.printing(
                                json("JOBID=1|JOB_NAME=" + escaped + "|STAT=RUN", "JOBID=2|JOB_NAME=b|STAT=PEND")),
                        JobFilter.all()))
                .map(row -> row.job() + row.name() + row.nativeState())
                .containsExactly("1" + name + "RUN", "2bPEND");
    }

    @Property(seed = "4")
    void anIdThatIsReadNamesOneJob(
            @ForAll @Chars({'0', '1', '9', '[', ']', ' ', '-'}) @StringLength(max = 5) String text) {
        IBM.parse(text).ifPresent(id -> {
            assertThat(Integer.parseInt(id.job())).isPositive();
            assertThat(IBM.parse(IBM.format(id))).contains(id);
        });
    }

    @Property(seed = "5")
    void indicesReadBack(@ForAll @Size(min = 1, max = 20) List<@IntRange(min = 1, max = 50) Integer> list) {
        Indices indices = Indices.of(Ints.toArray(list));
        assertThat(JobScripts.parse("#BSUB -J a" + Header.range(indices) + "\ntrue\n")
                        .spec()
                        .array())
                .contains(indices);
    }

    @Property(seed = "6", tries = 2000)
    void anyDirectiveIsPlannedOrRefusedWithItsLine(@ForAll("directives") String directive) {
        JobScript script;
        try {
            script = JobScripts.parse("#BSUB -J a\n#BSUB " + directive + "\n\ntrue\n");
        } catch (MalformedScriptException refusal) {
            assertThat(refusal.line()).isEqualTo(2);
            return;
        }
        assertThat(Schedulers.plan(SITE, script.spec()).script()).startsWith("#!/bin/sh\n#BSUB -J ");
    }
}
