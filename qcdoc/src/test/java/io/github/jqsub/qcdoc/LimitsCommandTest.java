package io.github.jqsub.qcdoc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import io.github.jqsub.qcdoc.support.Sandbox;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsCommandTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"SCU 7, 0, trusted", "SCU 8, 1, re-run", "DRAM 0, 2, unknown"})
    void mainExitsWithTheJudgement(String counters, int exitCode, String word) throws Exception {
        Sandbox sandbox = new Sandbox(directory);
        sandbox.program("qhdwcheck", "echo " + counters);
        sandbox.environment.put(
                "ERRORLIMITSFILE", sandbox.write("limits", "SCU 7").toString());

        assertThat(sandbox.startJava(ErrorLimits.class).waitFor()).isEqualTo(exitCode);
        assertThat(sandbox.read("main.log")).startsWith(word);
    }

    @ParameterizedTest
    @CsvSource({
        "--limits @limits @counters, 1, SCU 8",
        "- --limits @limits, 0, trusted",
        "--limits @limits @absent, 2, no such file",
        "--limits @limits, 2, qhdwcheck is not on the PATH",
        "@counters @limits, 2, usage",
        "--limits, 2, usage"
    })
    void commandLineNamesTheSources(String line, int exitCode, String words) throws IOException {
        Files.writeString(directory.resolve("limits"), "SCU 7");
        Files.writeString(directory.resolve("counters"), "SCU 8");
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        LimitsCommand command = new LimitsCommand(
                Map.of("PATH", directory.toString()),
                new ByteArrayInputStream("SCU 0".getBytes(UTF_8)),
                new PrintStream(out, true, UTF_8));

        assertThat(command.run(Lists.transform(
                        Splitter.on(' ').splitToList(line), word -> word.replace("@", directory + "/"))))
                .isEqualTo(exitCode);
        assertThat(out.toString(UTF_8)).contains(words);
    }
}
