package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.Iterables;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** Reading what was rendered gives the same request on every dialect. */
class RoundTripProperties {
    @Provide
    Arbitrary<String> dialects() {
        return Arbitraries.of(SampleScriptsTest.DIALECTS);
    }

    /** Amounts are whole minutes and whole shares for each CPU, which no dialect rounds. */
    @Provide
    Arbitrary<String> slurmScripts() {
        return Combinators.combine(
                        Arbitraries.integers().between(1, 6),
                        Arbitraries.integers().between(1, 8),
                        Arbitraries.integers().between(1, 8),
                        Arbitraries.integers().between(1, 9000),
                        Arbitraries.integers().between(1, 9000),
                        Arbitraries.of("", " -a 1-5", " -a 2-8:3%2", " -a 0,1,7"),
                        Arbitraries.of(
                                "",
                                " -H",
                                " --requeue -A p1 -p long",
                                " --mail-user=me --mail-type=ALL",
                                " -b 2031-05-06T07:08"),
                        Arbitraries.of("", " -o out.txt -e err.txt", " -o both.txt"))
                .as((nodes, perNode, threads, mib, minutes, array, more, files) ->
                        "#!/bin/sh\n#SBATCH -J job -N " + nodes
                                + " --ntasks-per-node=" + perNode + " -c " + threads + " --mem-per-cpu=" + mib + " -t "
                                + minutes
                                + array + more + files + "\ntrue\n");
    }

    private static List<Object> essence(JobSpec spec) {
        ResourceRequest request = spec.resources();
        return List.of(
                request.totalCpus(),
                request.nodes(),
                request.totalMemory(),
                request.wallTime(),
                spec.queue(),
                spec.account(),
                spec.mail(),
                spec.startTime(),
                spec.isHeld(),
                spec.isRerunnable(),
                spec.taskCount(),
                spec.throttle());
    }

    @Property(seed = "21", tries = 400, edgeCases = EdgeCasesMode.NONE)
    void aTranslationReadsAsTheSameJob(
            @ForAll("slurmScripts") String text, @ForAll("dialects") String first, @ForAll("dialects") String second) {
        JobScript original = JobScripts.parse(text);
        JobScript script = original;
        for (String dialect : List.of(first, second)) {
            script = JobScripts.parse(JobScripts.translate(script, dialect).text());
            assertThat(script.dialect()).isEqualTo(dialect);
            assertThat(essence(script.spec())).as(script.text()).isEqualTo(essence(original.spec()));
            assertThat(script.spec().name()).hasValue("job");
            assertThat(script.spec().joinsOutput()).isEqualTo(original.spec().joinsOutput());
        }
    }

    @Provide
    Arbitrary<Site> sites() {
        return Arbitraries.of(Schedulers.sites());
    }

    private static Optional<Plan> plan(Site site, boolean mpi, int cpus, int mibPerCpu, int minutes) {
        ResourceRequest request = (mpi ? ResourceRequest.mpi(cpus) : ResourceRequest.threads(cpus))
                .withMemoryPerCpu(Memory.mib(mibPerCpu))
                .withWallTime(Duration.ofMinutes(minutes));
        try {
            return Optional.of(Schedulers.plan(site, JobSpec.command("./a").withResources(request)));
        } catch (JobRejectedException refused) {
            return Optional.empty();
        }
    }

    @Property(seed = "23", tries = 1000)
    void aPlansScriptReadsAsItsRequest(
            @ForAll("sites") Site site,
            @ForAll boolean mpi,
            @ForAll @IntRange(min = 1, max = 40) int cpus,
            @ForAll @IntRange(min = 1, max = 9000) int mibPerCpu,
            @ForAll @IntRange(min = 1, max = 90_000) int minutes) {
        Optional<Plan> plan = plan(site, mpi, cpus, mibPerCpu, minutes);
        Assume.that(plan.isPresent());
        String text = plan.orElseThrow().script();
        JobScript script = JobScripts.parse(text);
        ResourceRequest read = script.spec().resources();
        assertThat(script.dialect()).isEqualTo(site.dialect());
        assertThat(script.spec().queue()).as(text).isEqualTo(plan.orElseThrow().queue());
        assertThat(read.wallTime()).as(text).contains(Duration.ofMinutes(minutes));
        // Blue Gene's keywords count a partition's nodes, and some sites leave memory unsaid.
        if (!site.name().equals("jubl")) {
            assertThat(read.totalCpus()).as(text).hasValue(cpus);
            assertThat(read.totalMemory())
                    .as(text)
                    .isIn(Optional.empty(), Optional.of(Memory.mib((long) cpus * mibPerCpu)));
        }
    }

    @Property(seed = "24", tries = 1000)
    void aBuiltInSiteThatTakesARequestTakesASmallerOne(
            @ForAll("sites") Site site,
            @ForAll boolean mpi,
            @ForAll @IntRange(min = 1, max = 100) int cpus,
            @ForAll @IntRange(min = 1, max = 12_000) int mibPerCpu,
            @ForAll @IntRange(min = 1, max = 100) int percent) {
        Assume.that(plan(site, mpi, cpus, mibPerCpu, 1000).isPresent());
        assertThat(plan(site, mpi, Math.max(1, cpus * percent / 100), mibPerCpu, 1000))
                .isPresent();
        assertThat(plan(site, mpi, cpus, Math.max(1, mibPerCpu * percent / 100), 10 * percent))
                .isPresent();
    }

    @Property(seed = "22", tries = 2000)
    void aDamagedScriptIsReadAndTranslatedOrElseRefused(
            @ForAll("samples") String sample,
            @ForAll @IntRange(max = 400) int place,
            @ForAll("damage") String damage,
            @ForAll("dialects") String target) {
        int at = place % sample.length();
        String text = sample.substring(0, at) + damage + sample.substring(at + place % 2);
        Throwable refusal = catchThrowable(() -> JobScripts.translate(JobScripts.parse(text), target));
        if (refusal != null) {
            assertThat(refusal).isInstanceOf(JobRejectedException.class);
        }
    }

    @Provide
    Arbitrary<String> samples() throws IOException {
        List<String> samples = new ArrayList<>();
        for (String row : Iterables.skip(Files.readAllLines(SampleScriptsTest.SAMPLES.resolve("expected.tsv")), 1)) {
            samples.add(Files.readString(SampleScriptsTest.SAMPLES.resolve(row.substring(0, row.indexOf('\t')))));
        }
        return Arbitraries.of(samples);
    }

    @Provide
    Arbitrary<String> damage() {
        return Arbitraries.of(
                "",
                " ",
                "\n",
                "\r",
                "\t",
                "0",
                "99999",
                "999999999",
                "-",
                "=",
                ":",
                ",",
                "+",
                "%",
                "\"",
                "'",
                "\\",
                "#",
                "$",
                "$(",
                "(",
                "{index}",
                "\u00a0");
    }
}
