package io.github.jqsub.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JavaPath;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.xml.sax.InputSource;

/** Follows {@code docs/tutorial.md}. */
@Timeout(300)
class TutorialTest {
    private static final String RUN = "mvn -q compile exec:java -Dexec.args=slurm";

    /** Returns the page's fenced blocks of one kind. */
    private static List<String> blocks(String kind) throws IOException {
        return Pattern.compile("(?s)```" + kind + "\\R(.*?)```")
                .matcher(Files.readString(Path.of("..", "docs", "tutorial.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    private static String find(String pom, String path) throws XPathExpressionException {
        String value = XPathFactory.newInstance()
                .newXPath()
                .evaluate(path, new InputSource(new StringReader(pom.replaceFirst("<project[^>]*>", "<project>"))));
        assertThat(value).as(path).isNotEmpty();
        return value;
    }

    private static String versionOf(String artifact) {
        return "//*[artifactId='" + artifact + "']/version";
    }

    @Test
    void itsPomHasTheVersionsOfTheBuild() throws Exception {
        String shown = blocks("xml").get(0);
        String build = Files.readString(Path.of("..", "pom.xml"));

        assertThat(find(shown, versionOf("jqsub-adapters-slurm"))).isEqualTo(find(build, "/project/version"));
        assertThat(find(shown, versionOf("slf4j-simple"))).isEqualTo(find(build, "//slf4j.version"));
        for (String path : List.of(
                versionOf("maven-compiler-plugin"), versionOf("exec-maven-plugin"), "//maven.compiler.release")) {
            assertThat(find(shown, path)).isEqualTo(find(build, path));
        }
        assertThat(find(shown, "//exec.mainClass")).isEqualTo(Primes.class.getSimpleName());
    }

    /** Leaves out what differs between runs and machines: ids, the directory and the words of {@code seq}. */
    private static String steady(String printed) {
        return printed.replaceAll("jq\\w{12}", "ID")
                .replaceAll(": /.*/\\.jqsub/", ": .jqsub/")
                .replaceAll("(?m)^    .*\\R", "");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void itsCommandsPrintWhatItShows(@TempDir Path directory) throws Exception {
        String steps = blocks("sh").stream()
                .dropWhile(block -> !block.contains(".limit"))
                .collect(Collectors.joining())
                .replace(
                        RUN,
                        "\"$JAVA\" -XX:TieredStopAtLevel=1 " + Primes.class.getName()
                                + " local; cat report.txt >>reports 2>&- || :");
        ProcessBuilder shell = new ProcessBuilder("sh", "-ec", steps)
                .directory(directory.toFile())
                .redirectError(directory.resolve("errors").toFile());
        shell.environment().put("JAVA", System.getProperty("java.home") + "/bin/java");
        shell.environment()
                .put("CLASSPATH", String.join(":", JavaPath.of(Primes.class).classPath()));

        Process process = shell.start();
        String printed = new String(process.getInputStream().readAllBytes(), UTF_8);

        assertThat(process.waitFor())
                .as(Files.readString(directory.resolve("errors")))
                .isZero();
        assertThat(steady(printed)).isEqualTo(steady(String.join("", blocks("text"))));
        assertThat(directory.resolve("reports"))
                .content()
                .startsWith(blocks("console").get(1).replace("$ cat report.txt\n", ""))
                .endsWith("small.count:41538\n");
    }
}
