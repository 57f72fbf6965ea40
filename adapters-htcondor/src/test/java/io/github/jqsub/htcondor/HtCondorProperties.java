package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.testkit.JobArbitraries;
import io.github.jqsub.testkit.ScriptedTransport;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;

class HtCondorProperties {
    @Provide
    Arbitrary<ResourceRequest> requests() {
        return JobArbitraries.requests();
    }

    @Property(seed = "1", tries = 1000)
    void aRequestIsRefusedOrGetsAllThatItAsksFor(@ForAll("requests") ResourceRequest request) {
        String script;
        try {
            script = Schedulers.plan(
                            SubmitTest.ANYWHERE, JobSpec.command("true").withResources(request))
                    .script();
        } catch (JobRejectedException refusal) {
            assertThat(request.isMpi()
                            || request.isExclusive()
                            || request.gpuType().isPresent()
                            || request.cpuTime().isPresent())
                    .isTrue();
            return;
        }
        assertThat(script).contains("request_cpus = " + request.totalCpus().orElseThrow() + "\n");
        request.totalMemory()
                .ifPresent(memory -> assertThat(script).contains("request_memory = " + memory.toMib() + "\n"));
        assertThat(script.contains("request_memory")).isEqualTo(request.memory().isPresent());
        assertThat(script.contains("request_gpus = " + request.gpus() + "\n")).isEqualTo(request.gpus() > 0);
        assertThat(script.contains("allowed_job_duration"))
                .isEqualTo(request.wallTime().isPresent());
    }

    @Property(seed = "2")
    void anIdReadsBack(@ForAll @IntRange(min = 1) int cluster, @ForAll @IntRange(max = 1_000_000) int task) {
        NativeId id = task == 0 ? NativeId.of("" + cluster) : NativeId.of("" + cluster, task);
        assertThat(HtCondor.adapter().parse(HtCondor.adapter().format(id))).contains(id);
    }

    @Property(seed = "3", tries = 1000)
    void noValueInAColumnSpoilsAListing(
            @ForAll @IntRange(min = 2, max = 20) int column,
            @ForAll @Chars({'-', '0', '9', '5', 'e', '.', '@'}) @StringLength(max = 21) String value) {
        String answer = Recording.V23
                .stdout("history")
                .replaceAll("(?m)^((?:[^\t\n]*\t){" + column + "})[^\t\n]*", "$1" + value);
        assertThat(HtCondor.adapter().list(ScriptedTransport.printing(answer), JobFilter.all()))
                .hasSize(8);
    }

    @Property(seed = "4")
    void quotedWordsReadBack(
            @ForAll List<@Chars({'a', ' ', '\t', '\'', '"', '\\'}) @StringLength(max = 6) String> words) {
        String list = words.stream()
                .map(word -> "'" + word.replace("'", "''").replace("\"", "\"\"") + "'")
                .collect(Collectors.joining(" ", "\"", "\""));
        assertThat(Statements.quotedWords(new Option(new Line("f", 1, list), "arguments", list, list)))
                .isEqualTo(words);
    }

    @Property(seed = "5", tries = 2000)
    void aDamagedSubmitFileIsReadOrRefusedClearly(
            @ForAll @IntRange(max = 999) int place,
            @ForAll @Chars({'$', '(', ')', '"', '\'', '\\', '\n', '=', '9', ' ', ':'}) @StringLength(max = 4)
                    String damage) {
        String text = new StringBuilder(SubmitFilesTest.SWEEP)
                .insert(place % SubmitFilesTest.SWEEP.length(), damage)
                .toString();
        try {
            assertThat(JobScripts.parse(text).dialect()).isEqualTo("htcondor");
        } catch (MalformedScriptException refusal) {
            assertThat(refusal).hasMessageStartingWith("script:").hasMessageNotContaining("\0");
        }
    }
}
