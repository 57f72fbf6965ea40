package io.github.jqsub.benchmarks;

import com.google.common.xml.XmlEscapers;
import java.util.List;
import java.util.Locale;

/** The figures as one self-contained SVG: a dot for each median on a logarithmic axis, and a line for its spread. */
final class Chart {
    private static final int WIDTH = 860;
    private static final int LEFT = 220;
    private static final int DECADE = 90;
    private static final int LINE = 16;
    private static final int TOP = 62;
    private static final List<String> TICKS = List.of("1 ms", "10 ms", "0.1 s", "1 s", "10 s", "100 s", "1,000 s");
    private static final String OURS = "#0072b2";
    private static final String PEER = "#d55e00";
    private static final String FLOOR = "#6e6e6e";

    private Chart() {}

    static String of(List<Figure.Row> rows) {
        StringBuilder marks = new StringBuilder();
        int y = TOP;
        for (Figure.Row row : rows) {
            List<Figure> figures = row.figures().stream()
                    .filter(figure -> row.timed() && !figure.seconds().isEmpty())
                    .toList();
            if (figures.isEmpty()) {
                continue;
            }
            y += LINE + 6;
            marks.append(String.format(
                    Locale.ROOT,
                    "<rect x='0' y='%d' width='%d' height='%d' fill='#f1f1f1'/>\n",
                    y - 13,
                    WIDTH,
                    LINE + 2));
            marks.append(text(10, y, "font-weight='bold'", row.title()));
            y += 2;
            for (Figure figure : figures) {
                y += LINE;
                String colour = switch (figure.runner().peer()) {
                    case JQSUB, COMMAND, PLUGIN -> OURS;
                    case BARE -> FLOOR;
                    default -> PEER;
                };
                marks.append(text(
                        LEFT - 14,
                        y,
                        "text-anchor='end' fill='" + colour + "'",
                        figure.runner().label()));
                marks.append(String.format(
                        Locale.ROOT,
                        "<path d='M%d %dH%d' stroke='%s' stroke-width='2'/><circle cx='%d' cy='%d' r='4' fill='%s'/>\n",
                        x(figure.least()),
                        y - 4,
                        x(figure.most()),
                        colour,
                        x(figure.median()),
                        y - 4,
                        colour));
                marks.append(text(x(figure.most()) + 9, y, "font-size='11'", Table.number(figure.median()) + " s"));
            }
        }
        int height = y + 34;
        StringBuilder svg = new StringBuilder(String.format(
                Locale.ROOT,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d' font-family='sans-serif' font-size='12' fill='#222'>\n",
                WIDTH,
                height));
        svg.append("<title>jqsub beside its peers</title>\n<rect width='100%' height='100%' fill='#fff'/>\n");
        svg.append(text(10, 22, "font-size='15' font-weight='bold'", "jqsub beside its peers and the bare commands"));
        svg.append(
                text(
                        10,
                        40,
                        "",
                        "Further left is faster. Each grid line is ten times the last. A dot is a median; its line runs from least to most."));
        for (int i = 0; i < TICKS.size(); i++) {
            int x = LEFT + i * DECADE;
            svg.append(String.format(Locale.ROOT, "<path d='M%d %dV%d' stroke='#ddd'/>\n", x, TOP + 4, y + 8));
            svg.append(text(x, TOP, "text-anchor='middle'", TICKS.get(i)));
            svg.append(text(x, y + 22, "text-anchor='middle'", TICKS.get(i)));
        }
        return svg.append(marks).append("</svg>\n").toString();
    }

    /** Places a time on the axis; one beyond it stands at its end. */
    static int x(double seconds) {
        return LEFT + (int) Math.round(DECADE * Math.min(TICKS.size() - 1, Math.log10(Math.max(1, seconds * 1000))));
    }

    private static String text(int x, int y, String attributes, String words) {
        return "<text x='" + x + "' y='" + y + "' " + attributes + ">"
                + XmlEscapers.xmlContentEscaper().escape(words) + "</text>\n";
    }
}
