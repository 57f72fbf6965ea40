package io.github.jqsub.qcdoc.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.qcdoc.Counters;
import io.github.jqsub.qcdoc.ErrorLimits;
import io.github.jqsub.qcdoc.Judgement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ErrorLimitsTest {
    private static final ErrorLimits LIMITS = ErrorLimits.parse("SCU 100\nDRAM 5\n");

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SCU 100/DRAM 5               | TRUSTED | within
            SCU 101/DRAM 5               | RERUN   | SCU 101 is over its limit of 100
            SCU 60/scu 41/DRAM 0         | RERUN   | SCU 101
            SCU 101/DRAM 6               | RERUN   | DRAM 6
            SCU 0/DRAM 0/EDRAM 9         | TRUSTED | EDRAM 9 has no limit
            SCU 0                        | UNKNOWN | DRAM has a limit, but its counter is missing
            SCU 101                      | RERUN   | DRAM has a limit
            ''                           | UNKNOWN | missing
            SCU 0/DRAM -1                | UNKNOWN | line 2
            SCU 0/DRAM 0/connection lost | UNKNOWN | connection lost
            """)
    void judgesAndSaysWhy(String counters, Judgement.Trust trust, String why) {
        Judgement judgement = LIMITS.judge(Counters.parse(counters.replace('/', '\n')));

        assertThat(judgement.trust()).isEqualTo(trust);
        assertThat(judgement.toString()).contains(why);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\uFEFFSCU 100\r\nDRAM 5\r\n",
                "scu\t100\rDram\u00A0005",
                "# limits\n\n  SCU = 100 # links\nDRAM: 5\nSCU 100\n"
            })
    void readsLimitsAsPeopleTypeThem(String text) {
        assertThat(ErrorLimits.parse(text).limits()).isEqualTo(Map.of("SCU", 100L, "DRAM", 5L));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "# none", "SCU", "SCU 1,000", "SCU 1.5", "SCU 1\nSCU 2", "SCU 99999999999999999999"})
    void doubtfulLimitsTrustNothing(String text) {
        ErrorLimits limits = ErrorLimits.parse(text);

        assertThat(limits.fault()).isPresent();
        assertThat(limits.judge(Counters.parse("SCU 0")).trust()).isEqualTo(Judgement.Trust.UNKNOWN);
    }

    @Test
    void overrideReplacesThePartitionsFile() throws IOException {
        Path own = Files.writeString(directory.resolve("own"), "SCU 7");

        assertThat(ErrorLimits.fromEnvironment(Map.of("QMACHINE", "rack9", "ERRORLIMITSFILE", own.toString()))
                        .limits())
                .isEqualTo(Map.of("SCU", 7L));
        assertThat(ErrorLimits.fromEnvironment(Map.of("QMACHINE", "rack9", "ERRORLIMITSFILE", ""))
                        .fault())
                .hasValue("cannot read /qcdoc/machines/status/rack9/error_limits.dat: there is no such file");
    }

    @Test
    void hugeFileIsRefused() throws IOException {
        Path huge = Files.write(directory.resolve("huge"), new byte[(16 << 20) + 1]);

        assertThat(ErrorLimits.read(huge).fault().orElseThrow()).contains("larger than 16 MiB");
    }
}
