package io.github.jqsub.qcdoc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.qcdoc.controller.Wording;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class TextProperties {
    @Provide
    Arbitrary<String> awkward() {
        return Arbitraries.oneOf(
                        Arbitraries.strings().ofMinLength(1).ofMaxLength(5),
                        Arbitraries.of("\n", "\r\n", "\n\n", ".", "\n.\n", "Bcc: x@example.org", ".out.1.2", "/", "=?"),
                        Arbitraries.just("é".repeat(1200)))
                .list()
                .ofMinSize(1)
                .ofMaxSize(8)
                .map(parts -> String.join("", parts));
    }

    @Property(seed = "1")
    void onlyACountOverItsLimitAsksForARerun(
            @ForAll @LongRange(max = 999_999_999_999_999_998L) long limit,
            @ForAll @IntRange(min = -1, max = 1) int above) {
        Counters counters = Counters.parse("SCU " + Math.max(0, limit + above));

        assertThat(ErrorLimits.parse("SCU " + limit).judge(counters).trust())
                .isEqualTo(above > 0 ? Judgement.Trust.RERUN : Judgement.Trust.TRUSTED);
    }

    @Property(seed = "2")
    void diagnosticNamesReadBack(
            @ForAll("awkward") String name,
            @ForAll @IntRange(max = 1000) int cycles,
            @ForAll @IntRange(max = 2) int attempt) {
        DiagnosticFile file = new DiagnosticFile("qinit", new JobIdentity(name, "12[3].server"), cycles, attempt);

        assertThat(DiagnosticFile.parse(file.toString())).hasValue(file);
        assertThat(file.toString()).doesNotContain("/").hasSizeLessThan(256);
    }

    @Example
    void documentedDiagnosticNameIsRead() {
        assertThat(DiagnosticFile.parse("qreset_boot.qbatch.1112.out.2.1"))
                .hasValue(new DiagnosticFile("qreset_boot", new JobIdentity("qbatch", "1112"), 2, 1));
        assertThat(DiagnosticFile.parse("qbatch.o1112")).isEmpty();
    }

    @Property(seed = "3")
    void nothingForgesAMailHeader(@ForAll("awkward") String name, @ForAll("awkward") String output) {
        String message = Sendmail.message(
                List.of("user"),
                new JobIdentity(name, "1"),
                new Event.BootFailed(new Failure(output, output)),
                Wording.QCDOC);
        List<String> lines = message.lines().toList();

        assertThat(lines.stream().takeWhile(line -> !line.isEmpty()).map(line -> line.replaceAll(":.*", "")))
                .containsExactly(
                        "To",
                        "Subject",
                        "X-Jqsub-Event",
                        "Auto-Submitted",
                        "MIME-Version",
                        "Content-Type",
                        "Content-Transfer-Encoding");
        assertThat(lines.stream().dropWhile(line -> !line.isEmpty()))
                .allMatch(line -> line.isEmpty() || line.startsWith(" "));
        assertThat(lines).allMatch(line -> line.getBytes(UTF_8).length <= 998);
    }
}
