package io.github.jqsub.view;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.Outcome;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;

/** What came of a group so far: its outcomes, its failures by cause, and its requests against their use. Immutable. */
public final class Summary {
    private static final int MOST_ENTRIES = 10;
    private static final int MOST_NAMES = 3;

    private final Multiset<Outcome> outcomes = EnumMultiset.create(Outcome.class);
    private final int total;
    private final List<Failure> failures;
    private final List<Fit> fits;

    private Summary(List<Seen> jobs) {
        jobs.forEach(job -> job.result().ifPresent(result -> outcomes.add(result.outcome())));
        total = jobs.size();
        failures = Failure.among(jobs);
        fits = Fit.among(jobs);
    }

    /** Sums up the group without waiting. An array counts as its tasks, and a retried job by its last attempt. */
    public static Summary of(JobGroup group) {
        return new Summary(Seen.in(group));
    }

    /** Returns how many jobs ended this way. */
    public int count(Outcome outcome) {
        return outcomes.count(outcome);
    }

    /** Returns the jobs that did not succeed, by cause, the commonest first. */
    public List<Failure> failures() {
        return failures;
    }

    /** Returns each request with what was used of it, the commonest first. */
    public List<Fit> fits() {
        return fits;
    }

    /** Returns the summary as plain text, with the ten commonest causes and requests. */
    @Override
    public String toString() {
        StringJoiner counts = new StringJoiner(", ", ": ", "").setEmptyValue("");
        outcomes.forEachEntry((outcome, count) -> counts.add(Words.number(count) + " " + Words.of(outcome)));
        if (outcomes.size() < total) {
            counts.add(Words.number(total - outcomes.size()) + " not ended");
        }
        return Words.jobs(total)
                + counts
                + section("Failures", failures, Summary::describe)
                + section("Requests", fits, Fit::toString);
    }

    private static <T> String section(String heading, List<T> entries, Function<T, String> words) {
        if (entries.isEmpty()) {
            return "";
        }
        String shown = entries.stream().limit(MOST_ENTRIES).map(words).collect(joining("\n"));
        return "\n\n" + heading + "\n"
                + (shown + more("\n", entries.size() - MOST_ENTRIES)).indent(2).stripTrailing();
    }

    private static String describe(Failure failure) {
        String names = failure.jobs().stream()
                .limit(MOST_NAMES)
                .map(job -> Words.label(job, 40))
                .collect(joining(", "));
        return Words.number(failure.jobs().size()) + " " + Words.of(failure.outcome()) + ": " + names
                + more(" ", failure.jobs().size() - MOST_NAMES) + "\n  " + failure.cause();
    }

    private static String more(String separator, int count) {
        return count > 0 ? separator + "and " + Words.number(count) + " more" : "";
    }
}
