package io.github.jqsub.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

class FiguresTest {
    private static final Runner OURS = Runner.of(Peer.JQSUB, "jqsub");
    private static final Runner SLOW =
            Runner.of(Peer.XENON, "slow & <odd>").runs(2).oneJobIn(10);
    private static final Race RACE = new Race("id", "queue", "slurm", 500, List.of(), List.of(OURS, SLOW));

    private static Map<String, Lap> run(double seconds, int commands) {
        return Map.of("submit", new Lap(seconds, commands));
    }

    private static List<Figure.Row> rows() {
        return List.of(new Figure.Row(
                "Submit",
                true,
                List.of(
                        Figure.of(RACE, OURS, "submit", List.of(run(0.9, 2), run(0.1, 0), run(0.2, 0))),
                        Figure.of(RACE, SLOW, "submit", List.of(run(1.2345, 50), Map.of())))));
    }

    @Test
    void aLapCountsOnlyTheCommandsSinceItsStart() {
        assertThat(Lap.parse(List.of(
                        "command",
                        "start 1798860000.25",
                        "command",
                        "command",
                        "submit 1798860000.251",
                        "command",
                        "start 1798860001",
                        "cancel 1798860003.5")))
                .isEqualTo(Map.of("submit", new Lap(0.001, 2), "cancel", new Lap(2.5, 0)));
    }

    @Test
    void wakingWithoutAJobThatEndedIsNoFigure() {
        assertThatThrownBy(() -> Lap.parse(List.of("wake 12.5"))).hasMessageContaining("before any start");
    }

    @Test
    void theTableOwnsUpToScalingAndFailures() {
        assertThat(Table.of(rows()).lines().skip(2))
                .containsExactly(
                        "| Submit | **jqsub** | 0.2 | 0.1 to 0.9 | 1 | 2 | 3 |",
                        "|  | slow & <odd> | 12.3 |  | 61.7 | 500 | 1, scaled from 50 jobs, 1 failed |");
    }

    @Test
    void theChartPutsEachMedianOnALogarithmicAxis() throws Exception {
        NodeList dots = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(Chart.of(rows()).getBytes(UTF_8)))
                .getElementsByTagName("circle");
        assertThat(IntStream.range(0, dots.getLength())
                        .map(i -> Integer.parseInt(((Element) dots.item(i)).getAttribute("cx"))))
                .containsExactly(Chart.x(0.2), Chart.x(12.345));
        assertThat(Chart.x(10) - Chart.x(1)).isPositive().isEqualTo(Chart.x(0.1) - Chart.x(0.01));
    }

    @Test
    void theOrderAlternatesAndSlowRunnersDropOut() {
        assertThat(IntStream.range(0, 3).mapToObj(RACE::order))
                .containsExactly(List.of(OURS, SLOW), List.of(SLOW, OURS), List.of(OURS));
    }

    @Test
    void newFiguresReplaceTheOldOnesInThePage() throws IOException {
        String page = Files.readString(Path.of("../docs/performance.md"));
        assertThat(Table.inPage(Table.inPage(page, "first figures\n"), "second figures\n"))
                .contains("second figures")
                .doesNotContain("first figures")
                .startsWith(page.substring(0, page.indexOf(Table.BEGIN)))
                .endsWith(page.substring(page.indexOf(Table.END)));
        assertThatThrownBy(() -> Table.inPage("# A page", "")).hasMessageContaining("needs the line");
    }

    @Test
    void aBadOptionIsNamed() {
        assertThatThrownBy(() -> SideBySide.main(new String[] {"--row", "farm"}))
                .hasMessageContaining("no option --row");
        assertThatThrownBy(() -> SideBySide.main(new String[] {"--rows", "farm,frm"}))
                .hasMessageContaining("no \"frm\"");
        assertThatThrownBy(() -> SideBySide.main(new String[] {"--divide", "0"}))
                .hasMessageContaining("positive");
    }
}
