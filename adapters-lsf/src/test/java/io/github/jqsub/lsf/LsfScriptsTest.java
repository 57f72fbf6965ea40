package io.github.jqsub.lsf;

import static io.github.jqsub.lsf.Fixtures.SITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LsfScriptsTest {
    private static final String SCRIPT = """
            #!/bin/bash
            #BSUB -J "sweep[2-8:3]%2" -q long -P study   # a comment
            #BSUB -n 4 -R "select[model=='x'] span[hosts=1] rusage[mem=8GB]"
            ##BSUB -H
            #BSUB -W 1:30 \\
               -gpu "num=2"
            echo $LSB_JOBINDEX
            # BSUB -oo out.%J.%I
            """;

    private static JobScript parse(String directives) {
        return JobScripts.parse("#!/bin/sh\n#BSUB " + directives + "\ntrue\n");
    }

    private static List<String> directives(JobScript script) {
        return Schedulers.plan(SITE, script.spec())
                .script()
                .lines()
                .filter(line -> line.startsWith("#BSUB "))
                .map(line -> line.substring(6))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n"})
    void directivesCountAnywhere(String lineEnd) {
        JobScript script = JobScripts.parse(SCRIPT.replace("\n", lineEnd));
        JobSpec spec = script.spec();
        assertThat(script.dialect()).isEqualTo("lsf");
        assertThat(List.of(spec.name(), spec.queue(), spec.account()))
                .map(Optional::orElseThrow)
                .containsExactly("sweep", "long", "study");
        assertThat(spec.array()).contains(Indices.of(2, 5, 8));
        assertThat(spec.throttle()).hasValue(2);
        assertThat(spec.isHeld()).isFalse();
        assertThat(spec.joinsOutput()).isTrue();
        assertThat(spec.resources())
                .isEqualTo(ResourceRequest.threads(4)
                        .withMemoryPerNode(Memory.gib(8))
                        .withWallTime(Duration.ofMinutes(90))
                        .withGpus(2));
        assertThat(spec.origin().orElseThrow().has(Origin.Aspect.APPENDS_OUTPUT))
                .isFalse();
    }

    @Test
    void onLsfAScriptGainsNoCountAndNoLimit() {
        assertThat(directives(parse("-J \"a b\" -n 2,8 -R rusage[mem=1GB] -W 90/model -app x")))
                .containsExactlyInAnyOrder(
                        "-J \"a b\"", "-n 2,8", "-R \"rusage[mem=1GB]\"", "-W 90/model", "-app x", "-rn");
        assertThat(directives(parse("-J a -r"))).containsExactly("-J \"a\"", "-r");
    }

    @Test
    void aBareAmountOfMemoryIsPassedOnAndNotGuessed() {
        JobScript script = parse("-M 4000 -R rusage[mem=4000]");
        assertThat(script.spec().resources().memory()).isEmpty();
        assertThat(script.notes())
                .anyMatch(note -> note.line() == 2 && note.text().contains("unit that each site chooses"));
        assertThat(directives(script)).contains("-M 4000", "-R \"rusage[mem=4000]\"");
        JobSpec larger = script.spec().withResources(ResourceRequest.serial().withMemory(Memory.gib(16)));
        assertThatThrownBy(() -> Schedulers.plan(SITE, larger)).hasMessageContaining("cannot replace");
    }

    @Test
    void gpusAreCountedForEachHost() {
        JobScript script = parse("-n 8 -R span[ptile=4] -gpu num=2:mode=exclusive_process");
        assertThat(script.spec().resources())
                .isEqualTo(ResourceRequest.mpi(8).withTasksPerNode(4).withGpus(4));
        assertThat(script.notes()).anyMatch(note -> note.text().contains("loses :mode=exclusive_process"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-R \"2*{span[hosts=1]} + 4*{span[ptile=2]}\"",
                "-R \"rusage[mem=1GB] || rusage[swp=1GB]\"",
                "-R \"rusage[mem=1GB:duration=5]\"",
                "-gpu \"num=1:mps=yes\"",
                "-w \"done(first)\"",
                "-b 20:00",
                "-q \"a b\""
            })
    void whatOnlyLsfUnderstandsStaysWhole(String directive) {
        assertThat(directives(parse(directive))).containsOnlyOnce(directive);
    }

    @Test
    void aChangedSpecReplacesTheScriptsOwnDirectives() {
        JobSpec spec = parse("-n 4 -R span[hosts=1] -M 1GB").spec().withResources(ResourceRequest.mpi(16));
        assertThat(Schedulers.plan(SITE, spec).script()).contains("-n 16").doesNotContain("-n 4", "span", "1GB");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-n many",
                "-n 0",
                "-W 1:00:00",
                "-J a[0-3]",
                "-J a[3-",
                "-M lots",
                "-zz 1",
                "-q",
                "-J \"a",
                "-n 4 cores",
                "-b 2030:13:01:00:00",
                "-cwd run.%J"
            })
    void aMalformedDirectiveGetsItsLine(String directive) {
        assertThatThrownBy(() -> parse(directive))
                .isInstanceOfSatisfying(
                        MalformedScriptException.class,
                        e -> assertThat(e.line()).isEqualTo(2));
    }

    @Test
    void aPastedDashGetsANote() {
        assertThat(parse("\u2013n 4").notes())
                .singleElement()
                .matches(note -> note.kind() == JobScript.Kind.IGNORED && note.line() == 2);
    }

    @Test
    void aScriptIsWrittenAgain() {
        assertThat(JobScripts.translate(JobScripts.parse(SCRIPT), "lsf").text()).isEqualTo("""
                #!/bin/bash
                #BSUB -J "sweep[2-8:3]%2"
                #BSUB -q long
                #BSUB -n 4
                #BSUB -M 8192MB
                #BSUB -gpu "num=2:j_exclusive=yes"
                #BSUB -W 1:30
                #BSUB -P study
                #BSUB -rn
                #BSUB -R "span[hosts=1] rusage[mem=8192MB] select[model=='x']"
                #BSUB -oo out.%J.%I

                ##BSUB -H
                echo $LSB_JOBINDEX
                """);
    }
}
