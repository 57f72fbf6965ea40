package io.github.jqsub.engine.spool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class SpoolTextProperties {
    @Provide
    Arbitrary<String> text() {
        return Arbitraries.strings().withChars("a;=\\\t\r\n'\"$`# tné!*").ofMaxLength(12);
    }

    @Property(seed = "1")
    void aTornFileGivesItsWholeLinesAndNoOther(
            @ForAll @net.jqwik.api.constraints.Size(min = 1, max = 4) List<@net.jqwik.api.From("text") String> fields,
            @ForAll @IntRange(max = 80) int cut) {
        String line = Lines.write(new StringBuilder(), fields).toString();
        assertThat(Lines.read(line + line)).containsExactly(fields, fields);
        String torn = line.substring(0, Math.min(cut, line.length() - 2));
        assertThat(Lines.read(line + torn + "\n" + line)).containsExactly(fields, fields);
    }

    @Property(seed = "2")
    void aSpecReadsBackEqual(@ForAll("text") String text, @ForAll @IntRange(max = 3) int kind) {
        JavaPath path = new JavaPath(List.of("/a.jar"), List.of());
        Program program = List.of(
                        new Program.Exec(List.of("x", text)),
                        new Program.Bash("x" + text),
                        new Program.Script(List.of("perl"), "x" + text),
                        new Program.Java("m/A", List.of(text), List.of("-D" + text), path))
                .get(kind);
        ResourceRequest resources = List.of(
                        ResourceRequest.serial(),
                        ResourceRequest.hybrid(4, 2).withNodes(1, 2).withGpus(2, "a100"),
                        ResourceRequest.wholeNodes(2),
                        ResourceRequest.threads(2).withExclusiveNodes())
                .get(kind);
        JobSpec spec = JobSpec.of(program)
                .withResources(resources.withMemoryPerNode(Memory.gib(1)).withWallTime(Duration.ofHours(1)))
                .withName("n" + text)
                .withKey("k" + text)
                .withEnvironment("V", text)
                .withTag("t" + text, text)
                .withSetup("s" + text)
                .withLauncher()
                .withPrefix("p", text)
                .asArray(1, 9, 2)
                .withThrottle(2)
                .withRetry(Retry.untilDone(3))
                .withWarningBefore(Duration.ofMinutes(1))
                .withMail("a@example.org")
                .withJoinedOutput()
                .afterEndOf(JobId.parse("17"))
                .withNativeOption("slurm", "--x");
        String stored = Lines.write(
                        new StringBuilder(),
                        SpecCodec.encode(
                                spec, parent -> parent.id().orElseThrow().toString()))
                .toString();
        assertThat(SpecCodec.decode(Lines.read(stored).findFirst().orElseThrow(), path))
                .isEqualTo(spec);
    }

    @Property(seed = "3", tries = 30)
    void quotedWordsReachAProgramWholeAndShowNoDirective(
            @ForAll @net.jqwik.api.constraints.Size(min = 1, max = 20) List<@net.jqwik.api.From("text") String> words) {
        String script = "printf '%s\\0' " + Shell.join(words);
        assertThat(script).doesNotContain("\r", "\n#");
        assertThat(Transport.local().run(Command.of("sh").withInput(script)).stdout())
                .isEqualTo(String.join("\0", words) + "\0");
    }

    @Property(seed = "4")
    void onlyAWholeRecordShowsAnExit(@ForAll @IntRange(max = 255) int code, @ForAll @IntRange(max = 80) int cut) {
        String text = ExitRecord.startLine("token", "7_1", Instant.EPOCH, "node")
                + ExitRecord.endLine(code, Instant.ofEpochMilli(1500));
        assertThat(ExitRecord.parse(text).exit().code()).isEqualTo(code);
        assertThat(ExitRecord.parse(text.substring(0, Math.min(cut, text.length() - 2)))
                        .exit())
                .isNull();
    }
}
