package io.github.jqsub.loadleveler;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.spi.Submission;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes the keyword lines of a job command file, with a step for each task of a submission. */
final class CommandFile {
    /** A step's name carries the token, since {@code llq -r} shows no comment and the job's name is the user's. */
    private static final Pattern STEP_NAME = Pattern.compile("jq_([a-z][a-z0-9]{13})(_\\d+)?");

    /** Keywords that would take a step away from jqsub, with what to use instead. */
    private static final Map<String, String> RESERVED = Map.of(
            "executable", "JobSpec.command",
            "arguments", "JobSpec.command",
            "initialdir", "withDirectory",
            "input", "withStdin",
            "output", "withStdout",
            "error", "withStderr",
            "hold", "withHold",
            "step_name", "withName",
            "dependency", "afterSuccessOf");

    private CommandFile() {}

    /** Reads a directive, and refuses one that jqsub must write itself. */
    static Keyword checked(String directive) {
        Keyword keyword = Keyword.parse(directive);
        if (RESERVED.containsKey(keyword.key())) {
            throw new JobRejectedException("The LoadLeveler keyword " + keyword.key() + " cannot be a raw option; use "
                    + RESERVED.get(keyword.key()));
        }
        return keyword;
    }

    static List<String> header(Submission submission) {
        checkArgument(
                submission.afterSuccess().isEmpty() && submission.afterEnd().isEmpty(),
                "LoadLeveler cannot wait for another job");
        Map<String, Keyword> keywords = keywords(submission);
        List<String> lines = new ArrayList<>();
        lines.add(String.valueOf(keywords.remove("job_name")));
        // Not every keyword is inherited, and versions differ on which, so each step has them all.
        List<String> shared = keywords.values().stream().map(Keyword::toString).toList();
        for (int task = 1; task <= submission.size(); task++) {
            lines.addAll(shared);
            step(submission, task, lines);
        }
        return lines.stream().map(line -> "# @ " + line).toList();
    }

    /** Returns the job's name; empty if a raw keyword gives one that LoadLeveler may expand or unquote. */
    static String name(Submission submission) {
        String name = requireNonNull(keywords(submission).get("job_name")).value();
        return CharMatcher.anyOf("$\"'#").matchesAnyOf(name) ? "" : name;
    }

    private static Map<String, Keyword> keywords(Submission submission) {
        Map<String, Keyword> keywords = new LinkedHashMap<>();
        keywords.put("job_name", new Keyword("job_name", submission.label(200)));
        keywords.put("shell", new Keyword("shell", "/bin/sh"));
        for (String directive : submission.directives()) {
            Keyword keyword = checked(directive);
            // Partition has read these from the raw options, and the first of each is its checked and rounded form.
            keywords.merge(keyword.key(), keyword, (first, later) -> first.key().startsWith("bg_") ? first : later);
        }
        return keywords;
    }

    private static void step(Submission submission, int task, List<String> lines) {
        Optional<String> token = submission.tracking().map(Submission.Tracking::token);
        String stem = token.map(word -> "jq_" + word).orElse("task");
        if (submission.isArray() || token.isPresent()) {
            lines.add("step_name = " + stem + (submission.isArray() ? "_" + task : ""));
        }
        int before = task - submission.throttle().orElse(task);
        if (before > 0) {
            String step = stem + "_" + before;
            lines.add("dependency = (" + step + " == 0) || (" + step + " != 0)");
        }
        if (submission.held()) {
            lines.add("hold = user");
        }
        // A value cannot be escaped, so the log is named from the directory in which llsubmit runs.
        String log = token.map(word -> LoadLeveler.adapter()
                        .traits()
                        .logFile(word, submission.indices().map(all -> Integer.toString(task))))
                .orElse("$(job_name).$(jobid).$(stepid).out");
        Collections.addAll(lines, "output = " + log, "error = " + log, "queue");
    }

    /** Returns the token in a step's name; empty text if jqsub did not name the step. */
    static String token(String stepName) {
        Matcher name = STEP_NAME.matcher(stepName);
        return name.matches() ? name.group(1) : "";
    }

    /** Returns whether a step of this name is a task of one of jqsub's arrays. */
    static boolean isTask(String stepName) {
        Matcher name = STEP_NAME.matcher(stepName);
        return name.matches() && name.group(2) != null;
    }
}
