package io.github.jqsub.loadleveler;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads listings of steps, in time that grows with their length. A line that names no step is passed over. */
final class Steps {
    /** The fields of {@code llq -r}. The job's name is free text, and so comes last. */
    static final List<String> FIELDS = List.of("%id", "%st", "%cc", "%sn", "%o", "%c", "%dq", "%dd", "%h", "%jn");

    private static final Splitter RAW = Splitter.on('!').trimResults().limit(FIELDS.size());
    private static final Pattern RULE = Pattern.compile("^-++(?: -++){3,} *\\r?$", Pattern.MULTILINE);
    private static final Pattern COLUMN = Pattern.compile("-+");
    private static final Pattern SHORT_DATE =
            Pattern.compile("(\\d\\d?)/(\\d\\d?)/(\\d{4}) (\\d\\d):(\\d\\d)(?::(\\d\\d))?");
    private static final Pattern LONG_DATE =
            Pattern.compile("\\w{3} (\\w{3}) +(\\d\\d?) (\\d\\d):(\\d\\d):(\\d\\d) (?:\\S+ )?(\\d{4})");
    private static final List<String> MONTHS =
            List.of("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec");

    private Steps() {}

    /** Reads any of the three forms of {@code llq}: long, raw, or the table that it prints by default. */
    static List<Step> read(String text, ZoneId zone) {
        List<Step> steps = new ArrayList<>();
        Stanzas.read(text, stanza -> stepId(stanza.name()).ifPresent(id -> steps.add(ofStanza(id, stanza, zone))));
        if (steps.isEmpty()) {
            Matcher rule = RULE.matcher(text);
            Function<String, List<String>> fields = rule.find() ? columns(rule.group()) : RAW::splitToList;
            text.lines()
                    .map(fields)
                    .forEach(row -> stepId(row.get(0)).ifPresent(id -> steps.add(ofRow(id, row, zone))));
        }
        return steps;
    }

    /** Returns the steps as plain jobs, or as tasks where a job has several. */
    static List<Observation> observe(List<Step> steps) {
        Set<String> severalSteps = steps.stream()
                .filter(step -> step.task() > 1)
                .map(step -> step.id().job())
                .collect(Collectors.toSet());
        return steps.stream()
                .map(step ->
                        step.observe(severalSteps.contains(step.id().job()) || CommandFile.isTask(step.stepName())))
                .toList();
    }

    private static Optional<NativeId> stepId(String text) {
        return Ids.parse(text).filter(id -> id.task().isPresent() && id.job().contains("."));
    }

    /** Cuts the table's Id, Owner, Submitted, ST, PRI, Class and Running On into the order of {@link #FIELDS}. */
    private static Function<String, List<String>> columns(String rule) {
        int[] starts = COLUMN.matcher(rule)
                .results()
                .mapToInt(dashes -> dashes.start())
                .toArray();
        return line -> {
            // An id that is too long for its column pushes the others to the right.
            int shift = Math.max(0, line.indexOf(' ') + 1 - starts[1]);
            IntFunction<Integer> start = column -> column == 0
                    ? 0
                    : Math.min(line.length(), column < starts.length ? starts[column] + shift : line.length());
            IntFunction<String> cell = column ->
                    line.substring(start.apply(column), start.apply(column + 1)).strip();
            return List.of(cell.apply(0), cell.apply(3), "", "", cell.apply(1), cell.apply(5), "", "", cell.apply(6));
        };
    }

    /** A row that is cut short still shows that its step is there. */
    private static Step ofRow(NativeId id, List<String> row, ZoneId zone) {
        IntFunction<String> field = index -> index < row.size() ? row.get(index) : "";
        return new Step(
                id,
                field.apply(1),
                field.apply(2),
                field.apply(3),
                field.apply(9),
                field.apply(4),
                field.apply(5),
                usage(field.apply(6), field.apply(7), "", List.of(field.apply(8)), zone),
                Optional.empty());
    }

    private static Step ofStanza(NativeId id, Stanzas.Stanza stanza, ZoneId zone) {
        return new Step(
                id,
                stanza.get("status"),
                stanza.get("completion code"),
                stanza.get("step name"),
                stanza.get("job name"),
                stanza.get("owner"),
                stanza.get("class"),
                usage(
                        stanza.get("queue date"),
                        stanza.get("dispatch time"),
                        stanza.get("completion date"),
                        Iterables.concat(
                                stanza.values().get("allocated host"),
                                stanza.values().get("allocated hosts")),
                        zone),
                stanza.limit("wall clk hard limit"));
    }

    private static Usage usage(String queued, String started, String ended, Iterable<String> hosts, ZoneId zone) {
        List<String> names = Streams.stream(hosts)
                .map(host -> Splitter.on(':').split(host).iterator().next())
                .filter(host -> !host.isEmpty() && !host.startsWith("("))
                .distinct()
                .toList();
        return new Usage(
                time(queued, zone), time(started, zone), time(ended, zone), names, Optional.empty(), Optional.empty());
    }

    /** A date's zone name is ambiguous where it has one, so the cluster's zone counts. */
    private static Optional<Instant> time(String text, ZoneId zone) {
        Matcher brief = SHORT_DATE.matcher(text);
        Matcher full = LONG_DATE.matcher(text);
        try {
            LocalDateTime time;
            if (brief.matches()) {
                time = LocalDate.of(number(brief, 3), number(brief, 1), number(brief, 2))
                        .atTime(number(brief, 4), number(brief, 5), number(brief, 6));
            } else if (full.matches()) {
                time = LocalDate.of(number(full, 6), MONTHS.indexOf(full.group(1)) + 1, number(full, 2))
                        .atTime(number(full, 3), number(full, 4), number(full, 5));
            } else {
                return Optional.empty();
            }
            return Optional.of(time.atZone(zone).toInstant());
        } catch (DateTimeException noDate) {
            return Optional.empty();
        }
    }

    private static int number(Matcher date, int group) {
        return date.group(group) == null ? 0 : Integer.parseInt(date.group(group));
    }
}
