package io.github.jqsub.cli;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A table whose columns are as wide as their cells. A column with no text is left out. */
final class Columns {
    private static final int WIDEST = 60;

    private final String[] headings;
    private final int[] widths;
    private final List<Row> rows = new ArrayList<>();

    private record Row(Screen.Colour colour, List<String> cells) {}

    Columns(String... headings) {
        this.headings = headings;
        widths = new int[headings.length];
    }

    /** Adds a row, whose second cell gets the colour. */
    void add(Screen.Colour colour, String... cells) {
        for (int i = 0; i < cells.length; i++) {
            cells[i] = Screen.line(cells[i]);
            if (!cells[i].isEmpty()) {
                widths[i] = Math.max(widths[i], Math.max(headings[i].length(), Math.min(WIDEST, cells[i].length())));
            }
        }
        rows.add(new Row(colour, Arrays.asList(cells)));
    }

    void print(Screen screen) {
        if (!rows.isEmpty()) {
            print(screen, new Row(Screen.Colour.PLAIN, List.of(headings)));
            rows.forEach(row -> print(screen, row));
        }
    }

    private void print(Screen screen, Row row) {
        StringBuilder text = new StringBuilder(160);
        int gap = 0;
        for (int i = 0; i < widths.length; i++) {
            String cell = row.cells.get(i);
            if (widths[i] > 0) {
                if (!cell.isEmpty()) {
                    text.append(" ".repeat(gap)).append(i == 1 ? screen.paint(row.colour, cell) : cell);
                    gap = 0;
                }
                gap += Math.max(0, widths[i] - cell.length()) + 2;
            }
        }
        screen.verbatim(text.append('\n').toString());
    }
}
