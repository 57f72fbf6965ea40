package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.Quantiles;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/** The figures as Markdown. */
final class Table {
    static final String BEGIN = "<!-- figures: written by scripts/benchmark peers -->\n";
    static final String END = "<!-- end of figures -->\n";

    private Table() {}

    static String of(List<Figure.Row> rows) {
        StringBuilder text = new StringBuilder("""
                | Work | Runner | Median, s | Least to most | Time ÷ jqsub's | Commands | Runs |
                |---|---|--:|--:|--:|--:|---|
                """);
        for (Figure.Row row : rows) {
            Figure base = row.figures().get(0);
            boolean compared =
                    base.runner().peer() == Peer.JQSUB && !base.seconds().isEmpty();
            String title = row.title();
            for (Figure figure : row.figures()) {
                boolean timed = row.timed() && !figure.seconds().isEmpty();
                String label = figure.runner().label();
                text.append(String.join(
                        " | ",
                        "| " + title,
                        figure.runner().peer().isOurs() ? "**" + label + "**" : label,
                        timed ? number(figure.median()) : "",
                        timed && figure.seconds().size() > 1
                                ? number(figure.least()) + " to " + number(figure.most())
                                : "",
                        timed && compared ? number(figure.median() / base.median()) : "",
                        figure.commands().isPresent()
                                ? Long.toString(figure.commands().getAsLong())
                                : "",
                        figure.seconds().size() + (figure.note().isEmpty() ? "" : ", " + figure.note()) + " |\n"));
                title = "";
            }
        }
        return text.toString();
    }

    /** Returns the page with other text between its two marks. */
    static String inPage(String page, String figures) {
        int begin = page.indexOf(BEGIN);
        int end = page.indexOf(END);
        checkArgument(
                begin >= 0 && end > begin,
                "The page needs the line %s and later the line %s",
                BEGIN.strip(),
                END.strip());
        return page.substring(0, begin) + BEGIN + "\n" + figures + "\n" + page.substring(end);
    }

    /** Returns the median of some values, with their number and range. */
    static String spread(Collection<Double> values) {
        return number(Quantiles.median().compute(values)) + " (median of " + values.size() + "; "
                + number(Collections.min(values)) + " to " + number(Collections.max(values)) + ")";
    }

    /** Rounds to three digits. */
    static String number(double value) {
        return BigDecimal.valueOf(value)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }
}
