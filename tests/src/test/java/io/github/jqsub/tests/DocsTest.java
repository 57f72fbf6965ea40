package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the docs to the code: their Java is compiled, and their links lead somewhere. */
class DocsTest {
    private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

    private static List<Path> files(String ending) throws IOException {
        List<Path> found = new ArrayList<>();
        try (Stream<Path> top = Files.list(ROOT)) {
            for (Path entry : top.toList()) {
                Path sources = entry.endsWith("docs") || !Files.isDirectory(entry) ? entry : entry.resolve("src");
                try (Stream<Path> walk = Files.exists(sources) ? Files.walk(sources) : Stream.empty()) {
                    walk.filter(file -> file.toString().endsWith(ending)).forEach(found::add);
                }
            }
        }
        return found;
    }

    private static String squeezed(String text) {
        return CharMatcher.whitespace().removeFrom(text);
    }

    @Test
    void eachJavaBlockStandsInASourceFile() throws IOException {
        List<String> sources = new ArrayList<>();
        for (Path file : files(".java")) {
            sources.add(squeezed(Files.readString(file)));
        }
        int blocks = 0;
        for (Path page : files(".md")) {
            for (Matcher block = Pattern.compile("(?s)```java\\R(.*?)```").matcher(Files.readString(page));
                    block.find();
                    blocks++) {
                List<String> parts = Splitter.onPattern("\\R\\R|(?m)(?=^import )")
                        .splitToStream(block.group(1))
                        .map(DocsTest::squeezed)
                        .toList();
                assertThat(sources.stream().anyMatch(source -> parts.stream().allMatch(source::contains)))
                        .as("%s:\n%s", page, block.group(1))
                        .isTrue();
            }
        }
        assertThat(blocks).isGreaterThan(10);
    }

    @Test
    void eachLinkLeadsToAFileAndAHeading() throws IOException {
        List<String> broken = new ArrayList<>();
        int links = 0;
        for (Path page : files(".md")) {
            for (Matcher link = Pattern.compile("]\\(([^):#]*)(?:#([^)]+))?\\)").matcher(Files.readString(page));
                    link.find();
                    links++) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                if (!Files.exists(target)
                        || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
                    broken.add(ROOT.relativize(page) + ": " + link.group());
                }
            }
        }
        assertThat(links).isGreaterThan(100);
        assertThat(broken).isEmpty();
    }

    private static List<String> anchors(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.matches("#+ .*"))
                .map(line ->
                        Ascii.toLowerCase(line).replaceAll("^#+ |[^\\w -]", "").replace(' ', '-'))
                .toList();
    }
}
