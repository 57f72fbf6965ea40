package io.github.jqsub.view;

import static io.github.jqsub.api.Outcome.CANCELLED;
import static io.github.jqsub.api.Outcome.FAILED;
import static io.github.jqsub.api.Outcome.SUCCEEDED;
import static io.github.jqsub.view.Stubs.SPEC;
import static io.github.jqsub.view.Stubs.ended;
import static io.github.jqsub.view.Stubs.group;
import static io.github.jqsub.view.Stubs.live;
import static io.github.jqsub.view.Stubs.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobState;
import java.io.ByteArrayInputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.NodeList;

class TimelineSvgTest {
    static List<String> texts(String svg, String element) throws Exception {
        NodeList nodes = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(svg.getBytes(UTF_8)))
                .getElementsByTagName(element);
        return IntStream.range(0, nodes.getLength())
                .mapToObj(i -> nodes.item(i).getTextContent())
                .toList();
    }

    @Test
    void namesStayText() throws Exception {
        String name = "<script>&\"x\"</script>";
        String svg = TimelineSvg.render(group(ended(SPEC.withName(name), result(SUCCEEDED, 2, 5))), "a]]><b>");
        assertThat(texts(svg, "script")).isEmpty();
        assertThat(texts(svg, "text")).contains(name, "a]]><b>");
    }

    @Test
    void aRowHasEveryAttemptAndLiveJobsAreCounted() throws Exception {
        Job retried = ended(SPEC, result(FAILED, 2, 5), result(SUCCEEDED, 6, 70));
        String svg =
                TimelineSvg.render(group(retried, ended(SPEC, result(CANCELLED, -1, 9)), live(JobState.RUNNING)), "t");
        assertThat(texts(svg, "title"))
                .containsExactly(
                        "t",
                        "job: failed, waited 2 s, ran 3 s; succeeded, waited 6 s, ran 1 min 4 s",
                        "job: cancelled, waited 9 s");
        assertThat(svg).contains("1 more not ended");
        assertThat(TimelineSvg.render(group(), "t")).contains("No job has ended");
    }

    @Test
    void oneShortFailureAmongTenThousandJobsShowsInASmallFile() throws Exception {
        List<Job> jobs = IntStream.range(0, 10_000)
                .mapToObj(n -> ended(SPEC, n == 5000 ? result(FAILED, n, n) : result(SUCCEEDED, n, n + 37)))
                .toList();
        String svg = TimelineSvg.render(group(jobs), "t");
        assertThat(svg).hasSizeLessThan(100_000).contains("height=\"668\"");
        assertThat(svg.substring(svg.lastIndexOf("#3d8bc4")))
                .as("drawn over the successes")
                .containsPattern("#d03a1e\" d=\"M\\d+ \\d+h8v1");
        assertThat(texts(svg, "text"))
                .as("the legend, and the most at once")
                .contains("9,999 succeeded", "1 failed", "37");
    }

    @Test
    void aFileThatCannotBeWrittenIsNamed(@TempDir Path folder) {
        assertThatThrownBy(() -> TimelineSvg.write(group(), "t", folder.resolve("none/t.svg")))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("none/t.svg");
    }
}
