package io.github.jqsub.sge;

import static io.github.jqsub.sge.Jobs.SGE;
import static io.github.jqsub.sge.Jobs.TOKEN;
import static io.github.jqsub.sge.Jobs.directives;
import static io.github.jqsub.sge.Jobs.job;
import static io.github.jqsub.sge.Jobs.request;
import static io.github.jqsub.sge.Jobs.submission;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Request;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;

class GridEngineProperties {
    @Property(seed = "1")
    void anyNameGivesALegalOneThatKeepsTheToken(@ForAll String name) {
        String line = SGE.header(submission(name, 1, "/s", List.of())).stream()
                .filter(text -> text.startsWith("#$ -N "))
                .findFirst()
                .orElseThrow();
        assertThat(line).matches("#\\$ -N [A-Za-z][\\w.+-]{0,120}");
        assertThat(Header.tokenIn(line)).isEqualTo(TOKEN);
    }

    @Property(seed = "2")
    void noDirectoryAddsADirective(
            @ForAll @Chars({'#', '$', '\n', '\r', ' ', '-', 'V', '\'', ',', ':'}) String directory) {
        String script = String.join("\n", SGE.header(submission("a", 1, "/" + directory, List.of())));
        assertThat(script.lines().filter(line -> line.startsWith("#")))
                .hasSize(7)
                .allMatch(line -> line.matches("#\\$ -\\w+ [\\w./-]+"));
    }

    @Property(seed = "3")
    void sizesAndTimesReadBack(@ForAll @LongRange(min = 1, max = 1L << 32) long amount) {
        assertThat(Values.memory(Values.write(Memory.mib(amount)))).contains(Memory.mib(amount));
        assertThat(Values.time(Times.clock(Duration.ofSeconds(amount)))).contains(Duration.ofSeconds(amount));
    }

    @Property(seed = "4")
    void anOddNameSpoilsNoListing(
            @ForAll @Chars({'<', '>', '&', ';', 'a', '\u0001', '"', ']', '\uFFFE', '$', '\\'}) @StringLength(max = 40)
                    String name) {
        String rows = Answers.row(1, "r", "<JB_name>" + name + "</JB_name>") + Answers.row(2, "qw", "");
        assertThat(SGE.list(new ScriptedTransport().when("qstat", Answers.listing(rows)), JobFilter.all()))
                .extracting(Observation::job)
                .containsExactly("1", "2");
    }

    @Property(seed = "5", tries = 500)
    void aPlacedJobGetsItsSlotsAndMemoryWithinItsQueuesLimits(
            @ForAll @IntRange(max = 2) int siteNumber,
            @ForAll @IntRange(min = 1, max = 24) int tasks,
            @ForAll @IntRange(min = 1, max = 12) int threads,
            @ForAll @IntRange(min = 2050, max = 9000) int mibPerCpu) {
        Site site = SGE.sites().get(siteNumber);
        ResourceRequest resources =
                ResourceRequest.hybrid(tasks, threads).withMemory(Memory.mib((long) mibPerCpu * tasks * threads - 1));
        Request request;
        try {
            request = request(site, job(resources));
        } catch (JobRejectedException refusal) {
            assertThat(refusal).hasMessageContaining("would fit");
            return;
        }
        String options = String.join(" ", directives(request));
        Memory perSlot =
                Values.memory(Values.assignments(options).get("h_vmem")).orElseThrow();
        assertThat(perSlot.times((long) tasks * threads))
                .isGreaterThanOrEqualTo(resources.totalMemory().orElseThrow());
        assertThat(perSlot)
                .isLessThanOrEqualTo(request.placement()
                        .queue()
                        .orElseThrow()
                        .maxMemoryPerCpu()
                        .orElse(Memory.mib(mibPerCpu)));
        assertThat(options).matches(tasks * threads == 1 ? "(?!.*-pe).*" : ".*-pe \\S+ " + tasks * threads + " .*");
    }
}
