package io.github.jqsub.script;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Syntax;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A script's lines, and what can be told of them without knowing the dialect. */
final class Source {
    private static final Pattern HERE_DOCUMENT = Pattern.compile("(?<!<)<<-?[ \\t]?['\"\\\\]?([A-Za-z_]\\w*+)");
    private static final Pattern MPI = Pattern.compile("\\b(?:mpirun|mpiexec|aprun|ibrun|mpirun_rsh|orterun)\\b");
    private static final Pattern CD = Pattern.compile("(?:^|[\\s;&(])(?:cd|pushd)\\s");

    /** The directives that a dialect's submit command reads and those that it skips, the lines that hold the former, and its first command. */
    record Scan(List<Line> directives, List<Line> late, List<Line> misplaced, BitSet lines, int firstCommand) {}

    final String name;
    final String text;
    final List<Line> lines = new ArrayList<>();
    private final BitSet quoted = new BitSet();

    Source(String name, String text) {
        this.name = name;
        this.text = text;
        for (String content : Splitter.on('\n').split(text)) {
            Line line = new Line(name, lines.size() + 1, content);
            if (content.indexOf('\0') >= 0) {
                throw line.refuse("a NUL character: this is not a text file in UTF-8");
            }
            lines.add(line);
        }
        markHereDocuments();
    }

    private void markHereDocuments() {
        String end = null;
        int start = 0;
        Matcher opening = HERE_DOCUMENT.matcher("");
        for (Line line : lines) {
            if (end == null && isCommand(line) && opening.reset(line.text()).find()) {
                end = opening.group(1);
                start = line.number() + 1;
            } else if (line.text().strip().equals(end)) {
                quoted.set(start, line.number());
                end = null;
            }
        }
    }

    static boolean isCommand(Line line) {
        return !line.text().isBlank() && !line.text().stripLeading().startsWith("#");
    }

    Stream<Line> commands() {
        return lines.stream().filter(Source::isCommand);
    }

    boolean inHereDocument(Line line) {
        return quoted.get(line.number());
    }

    boolean startsRanks() {
        return commands().anyMatch(line -> MPI.matcher(line.text()).find());
    }

    boolean changesDirectory() {
        return commands().anyMatch(line -> CD.matcher(line.text()).find());
    }

    /** Returns the {@code #!} line, which may follow blank ones. */
    Optional<Line> interpreter() {
        return lines.stream()
                .filter(line -> !line.text().isBlank())
                .findFirst()
                .filter(line -> line.text().stripLeading().startsWith("#!"));
    }

    Scan scan(Syntax syntax) {
        List<Line> directives = new ArrayList<>();
        List<Line> late = new ArrayList<>();
        List<Line> misplaced = new ArrayList<>();
        BitSet taken = new BitSet();
        int firstCommand = 0;
        Matcher marker = syntax.marker().matcher("");
        Iterator<Line> rest = lines.iterator();
        while (rest.hasNext()) {
            Line line = rest.next();
            firstCommand = firstCommand == 0 && isCommand(line) ? line.number() : firstCommand;
            boolean counts = syntax.wholeFile() || firstCommand == 0;
            if (!counts && inHereDocument(line)) {
                continue;
            }
            if (!marker.reset(line.text()).lookingAt()) {
                if (isCommand(line)) {
                    continue;
                }
                String tidied = Ascii.toUpperCase(line.text().stripLeading());
                if (tidied.startsWith("#")
                        && marker.reset(tidied).lookingAt()
                        && tidied.substring(marker.end()).strip().startsWith("-")) {
                    misplaced.add(line);
                }
            } else if (counts) {
                StringBuilder directive =
                        new StringBuilder(line.text().substring(marker.end()).strip());
                int last = line.number();
                while (syntax.continues()
                        && !directive.isEmpty()
                        && directive.charAt(directive.length() - 1) == '\\'
                        && rest.hasNext()) {
                    Line next = rest.next();
                    directive.setLength(directive.length() - 1);
                    directive.append(continued(next, marker));
                    last = next.number();
                }
                directives.add(line.with(directive.toString()));
                taken.set(line.number(), last + 1);
            } else {
                late.add(line);
            }
        }
        return new Scan(directives, late, misplaced, taken, firstCommand);
    }

    private static String continued(Line line, Matcher marker) {
        String text = marker.reset(line.text()).lookingAt() ? " " + line.text().substring(marker.end()) : line.text();
        return (text.startsWith("#") ? text.substring(1) : text).stripTrailing();
    }
}
