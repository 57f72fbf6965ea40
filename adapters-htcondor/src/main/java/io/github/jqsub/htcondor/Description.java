package io.github.jqsub.htcondor;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.spi.Submission;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Writes the submit description, the text that {@code condor_submit} reads. */
final class Description {
    private static final Pattern AMOUNT = Pattern.compile("(request_(?:cpus|memory|gpus)|allowed_job_duration) = \\d+");

    /** A later line would replace an earlier one, so the conditions of jqsub, the site and the caller are joined. */
    private static final Map<String, String> CONDITIONS =
            ImmutableMap.of("requirements", " && ", "periodic_remove", " || ");

    private Description() {}

    /** Returns a line without its value if that may differ between the jobs of one submission. */
    static String sharedPart(String line) {
        Matcher amount = AMOUNT.matcher(line);
        return amount.matches() ? amount.group(1) : line;
    }

    static String name(Submission submission) {
        return submission.label(100);
    }

    static String scriptName(Submission.Tracking tracking) {
        return tracking.token() + ".sh";
    }

    /** Returns the lines that say what the first job asks for. */
    static List<String> forPeople(Submission submission) {
        List<String> lines = settings(submission, submission.directives());
        lines.add(submission.isArray() ? "queue " + submission.size() : "queue");
        return lines;
    }

    /** Returns the whole description, which runs the script in the spool. Amounts that differ between jobs go in a table. */
    static String forSpool(Submission submission) {
        Submission.Tracking tracking = submission.tracking().orElseThrow();
        List<List<String>> rows = submission.taskDirectives();
        List<String> shared = new ArrayList<>(submission.directives());
        List<Integer> columns = IntStream.range(0, shared.size())
                .filter(i -> rows.stream().anyMatch(row -> !row.get(i).equals(shared.get(i))))
                .boxed()
                .toList();
        columns.forEach(i -> shared.set(i, sharedPart(shared.get(i)) + " = $(jqsub" + i + ")"));

        boolean isArray = submission.isArray();
        String log = tracking.token() + (isArray ? ".$INT(jqsub_task).log" : ".log");
        List<String> lines = new ArrayList<>(List.of(
                "universe = vanilla",
                "should_transfer_files = NO",
                "transfer_executable = false",
                "initialdir = " + literal(tracking.directory()),
                "executable = /bin/sh",
                "arguments = " + scriptName(tracking)
                        + (isArray ? " $(Cluster).$(Process) $INT(jqsub_task)" : " $(Cluster) 1"),
                "output = " + log,
                "error = " + log,
                "getenv = HOME, USER, LOGNAME",
                "MY.JqsubToken = \"" + tracking.token() + "\""));
        if (isArray) {
            lines.add(0, "jqsub_task = $(Process) + 1");
        }
        lines.addAll(settings(submission, shared));
        if (columns.isEmpty()) {
            lines.add("queue " + submission.size());
        } else {
            lines.add(columns.stream().map(i -> "jqsub" + i).collect(joining(",", "queue ", " from (")));
            rows.forEach(row ->
                    lines.add(columns.stream().map(i -> value(row.get(i))).collect(joining(" "))));
            lines.add(")");
        }
        return String.join("\n", lines) + "\n";
    }

    static List<String> settings(Submission submission, List<String> directives) {
        List<String> lines = new ArrayList<>(List.of("batch_name = " + name(submission)));
        ListMultimap<String, String> conditions = ArrayListMultimap.create();
        for (String line : directives) {
            String keyword =
                    Ascii.toLowerCase(line.substring(0, line.indexOf('=')).strip());
            if (!CONDITIONS.containsKey(keyword)) {
                lines.add(line);
            } else if (!value(line).isEmpty()) {
                conditions.put(keyword, "(" + value(line) + ")");
            }
        }
        CONDITIONS.forEach((keyword, operator) -> {
            if (conditions.containsKey(keyword)) {
                lines.add(keyword + " = " + String.join(operator, conditions.get(keyword)));
            }
        });
        if (submission.held()) {
            lines.add("hold = true");
        }
        return lines;
    }

    /** Returns a path as a value in which no macro is expanded. There is no way to write two dollar signs in a row. */
    private static String literal(String path) {
        if (path.contains("$$") || CharMatcher.javaIsoControl().matchesAnyOf(path)) {
            throw JobRejectedException.unsupported(
                    HtCondor.DIALECT, "$$ or a control character in the path of the spool", path);
        }
        return path.replace("$", "$(DOLLAR)");
    }

    private static String value(String line) {
        return line.substring(line.indexOf('=') + 1).strip();
    }
}
