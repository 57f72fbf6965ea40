package io.github.jqsub.view;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Jobs that did not succeed, for one cause. Failed programs share a cause if they have the same exit code, and their
 * last lines of error output differ only in words that hold a digit or a slash. Other jobs do if their outcome is the
 * same.
 *
 * @param outcome how they ended
 * @param cause the cause in one line, as the first of them gives it
 * @param jobs the jobs, in the group's order
 */
public record Failure(Outcome outcome, String cause, List<Job> jobs) {
    private static final int WIDTH = 200;
    private static final Pattern PARTICULAR = Pattern.compile("(?<!\\S)[^\\s\\d/]*+[\\d/]\\S*+");
    private static final Pattern LOG_FILE = Pattern.compile("(Output|Error output): /.*");
    private static final Pattern STACK_FRAME = Pattern.compile("\\s+(at \\S+\\(.*\\)|\\.\\.\\. \\d+ .*)");

    /** Copies the jobs. */
    public Failure {
        jobs = List.copyOf(jobs);
    }

    /** Groups the jobs that ended without success, the commonest cause first. */
    static List<Failure> among(List<Seen> jobs) {
        return jobs.stream()
                .filter(job ->
                        job.result().filter(result -> !result.succeeded()).isPresent())
                .collect(groupingBy(job -> key(job.result().orElseThrow()), LinkedHashMap::new, toList()))
                .values()
                .stream()
                .map(Failure::of)
                .sorted(comparingInt(failure -> -failure.jobs.size()))
                .toList();
    }

    private static Failure of(List<Seen> alike) {
        JobResult first = alike.get(0).result().orElseThrow();
        return new Failure(
                first.outcome(), cause(first), alike.stream().map(Seen::job).toList());
    }

    private static List<Object> key(JobResult result) {
        return result.outcome() == Outcome.FAILED
                ? List.of(result.exitCode(), PARTICULAR.matcher(cause(result)).replaceAll("#"))
                : List.of(result.outcome());
    }

    /** An explanation is the cause in words, and then the end of a log and the paths of the logs. */
    private static String cause(JobResult result) {
        List<String> lines = result.explanation()
                .lines()
                .filter(line -> !line.isBlank()
                        && !STACK_FRAME.matcher(line).matches()
                        && !LOG_FILE.matcher(line).matches())
                .toList();
        if (lines.isEmpty()) {
            return "no cause is known";
        }
        String words = Words.line(lines.get(0), WIDTH);
        return result.outcome() == Outcome.FAILED && lines.size() > 1
                ? words + " " + Words.line(lines.get(lines.size() - 1), WIDTH)
                : words;
    }
}
