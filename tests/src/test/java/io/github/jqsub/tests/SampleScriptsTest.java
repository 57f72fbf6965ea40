package io.github.jqsub.tests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** Reads the sample scripts, and translates each into every dialect. */
class SampleScriptsTest {
    static final Path SAMPLES = Path.of("src/test/resources/scripts");
    static final List<String> DIALECTS = List.of("slurm", "sge", "pbspro", "torque", "loadleveler", "lsf");

    @ParameterizedTest
    @CsvFileSource(resources = "/scripts/expected.tsv", delimiter = '\t', numLinesToSkip = 1, nullValues = "-")
    void readsAsExpectedHoweverTheFileWasSaved(
            String file,
            String dialect,
            String name,
            String queue,
            Long seconds,
            Integer cpus,
            Long mib,
            Integer tasks,
            String note,
            @TempDir Path directory)
            throws IOException {
        String clean = Files.readString(SAMPLES.resolve(file)).replace("\r", "").replace("\uFEFF", "");
        Path fromWindows = Files.writeString(directory.resolve(file), "\uFEFF" + clean.replace("\n", " \r\n"));
        Path withCr = Files.writeString(directory.resolve("cr-" + file), clean.replace('\n', '\r'));
        for (Path path : List.of(SAMPLES.resolve(file), fromWindows, withCr)) {
            if (name.equals("ERROR")) {
                assertThatThrownBy(() -> JobScripts.read(path))
                        .isInstanceOf(MalformedScriptException.class)
                        .hasMessageStartingWith(path + ":" + note.replaceFirst("line (\\d+).*", "$1") + ": ");
                continue;
            }
            JobScript script = JobScripts.read(path);
            ResourceRequest request = script.spec().resources();
            assertThat(script.dialect()).isEqualTo(dialect);
            assertThat(script.spec().name()).hasValue(name);
            assertThat(script.spec().queue()).isEqualTo(Optional.ofNullable(queue));
            assertThat(request.wallTime().map(Duration::toSeconds)).isEqualTo(Optional.ofNullable(seconds));
            assertThat(request.totalCpus()).hasValue(requireNonNullElse(cpus, 1));
            assertThat(request.totalMemory().map(Memory::toMib)).isEqualTo(Optional.ofNullable(mib));
            assertThat(script.spec().taskCount()).isEqualTo(requireNonNullElse(tasks, 1));
            for (String target : DIALECTS) {
                JobScript again =
                        JobScripts.parse(JobScripts.translate(script, target).text());
                assertThat(again.dialect()).isEqualTo(target);
                assertThat(again.spec().resources().totalCpus()).as(target).isEqualTo(request.totalCpus());
                assertThat(again.spec().taskCount())
                        .as(target)
                        .isEqualTo(script.spec().taskCount());
                assertThat(again.spec().queue())
                        .as(target)
                        .isEqualTo(script.spec().queue());
            }
        }
    }

    @Test
    void refusesWhatIsNoJobScript(@TempDir Path directory) throws IOException {
        Map<String, byte[]> files = Map.of(
                "over the size limit of 4 MiB", new byte[(4 << 20) + 1],
                "not UTF-8", "#SBATCH -J m\u00fc".getBytes(ISO_8859_1),
                "NUL", "#SBATCH -J a\0".getBytes(UTF_8),
                "has no directive", "#!/bin/sh\n#$Id$\n# @author me\ntrue\n".getBytes(UTF_8));
        for (Map.Entry<String, byte[]> each : files.entrySet()) {
            Path file = Files.write(directory.resolve("job"), each.getValue());
            assertThatThrownBy(() -> JobScripts.read(file))
                    .isInstanceOf(SchedulerException.class)
                    .hasMessageStartingWith(file.toString())
                    .hasMessageContaining(each.getKey());
        }
        assertThatThrownBy(() -> JobScripts.read(directory.resolve("none"))).hasMessageContaining("does not exist");
    }

    @Test
    void theDialectWithMostDirectivesWinsAndAHereDocumentDoesNotCount() {
        JobScript script =
                JobScripts.parse("#PBS -N a\n#SBATCH -J b\n#SBATCH -c 2\ncat <<EOF\n#$ -N c\n#$ -cwd\n#$ -V\nEOF\n");
        assertThat(script.dialect()).isEqualTo("slurm");
        assertThat(script.notes())
                .map(Object::toString)
                .containsExactly(
                        "line 1: #PBS -N a is read by sbatch as --job-name=a",
                        "line 2: -J b is ignored: line 1 replaces it");
        assertThat(JobScripts.parse("#PBS -N a\n#SBATCH --ignore-pbs\n#SBATCH -c 2\ntrue")
                        .notes())
                .first()
                .hasToString("line 1: #PBS -N a is ignored: it is no directive of slurm");
        assertThat(JobScripts.translate(script, "pbspro").text()).contains("##PBS -N a\n", "<<EOF\n#$ -N c\n");
        assertThat(JobScripts.translate(script, "sge").notes())
                .extracting(JobScript.Note::line)
                .contains(5, 6, 7);
    }
}
