package io.github.jqsub.lsf;

import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the history, which is prose: a line that names a job, and then a line for each event. */
final class Bhist {
    /** Long lines are wrapped in the middle of a word, and go on after 21 blanks. */
    private static final Pattern WRAP = Pattern.compile("\\r?\\n {21}");

    private static final Pattern JOB = Pattern.compile("(?m)^(?=Job <)");
    private static final Pattern HEAD = Pattern.compile("Job <([^>]++)>, (?:Job Name <(.*?)>, )?User <([^>]*+)>.*");
    private static final Pattern EVENT = Pattern.compile("(?m)^\\w{3} \\w{3} [ \\d]\\d [\\d:]{8}(?: \\d{4})?: (.*)");
    private static final Pattern END = Pattern.compile(
            "Done successfully|Exited(?: with exit code (\\d{1,9})| by signal (\\d{1,9}))?|Completed <exit>");
    private static final Pattern REASON = Pattern.compile("TERM_[A-Z_]+:[^;]*");

    private Bhist() {}

    /** Many sites let no user read the event logs, which is as good as having none. */
    static Optional<List<Observation>> history(Transport transport, Set<String> jobs) {
        if (!transport.has("bhist")) {
            return Optional.empty();
        }
        List<Observation> rows = new ArrayList<>();
        for (List<String> ids : Ids.batches(jobs.stream().map(NativeId::of))) {
            CommandResult result =
                    transport.run(Commands.of("bhist", "-l", "-n", "0").withArguments(ids));
            if (Commands.gotNoAnswer(result)) {
                throw result.failure(SchedulerUnavailableException::new);
            } else if (!result.succeeded() && !result.words().contains("No matching job found")) {
                return Optional.empty();
            }
            rows.addAll(rows(result.stdout()));
        }
        return Optional.of(rows);
    }

    static List<Observation> rows(String text) {
        return JOB.splitAsStream(WRAP.matcher(text).replaceAll(""))
                .flatMap(job -> row(job).stream())
                .toList();
    }

    private static Optional<Observation> row(String text) {
        Matcher head = HEAD.matcher(text);
        Optional<NativeId> id = head.lookingAt() ? Ids.parse(head.group(1)) : Optional.empty();
        if (id.isEmpty()) {
            return Optional.empty();
        }
        // Only what happened since the job was last put into the queue counts.
        List<String> events = new ArrayList<>();
        EVENT.matcher(text).results().map(event -> event.group(1)).forEach(event -> {
            if (event.startsWith("Pending: Job has been requeued") || event.startsWith("Dispatched")) {
                events.clear();
            }
            events.add(event);
        });
        boolean wasKilled = events.stream().anyMatch(event -> event.startsWith("Signal <KILL> requested by user"));
        if (!wasKilled && events.stream().anyMatch(event -> event.startsWith("Signal <REQUEUE"))) {
            events.clear();
        }
        Optional<Matcher> end =
                events.stream().map(END::matcher).filter(Matcher::lookingAt).findFirst();
        boolean isDone = end.filter(found -> found.group().startsWith("Done")).isPresent();
        Observation.Builder row = Ids.row(
                        id.get(),
                        end.isEmpty() ? "" : isDone ? "DONE" : "EXIT",
                        requireNonNullElse(head.group(2), ""),
                        head.group(3),
                        "")
                .token(Header.tokenIn(head.group()));
        end.ifPresent(found -> {
            String reason = REASON.matcher(String.join(
                            ";",
                            events.stream()
                                    .filter(event -> END.matcher(event).lookingAt())
                                    .toList()))
                    .results()
                    .map(MatchResult::group)
                    .findFirst()
                    .orElse("");
            Endings.set(row.reason(reason), isDone, reason);
            // volclava gives no reasons.
            if (reason.isEmpty() && wasKilled) {
                row.ended(Outcome.CANCELLED);
            }
            Optional.ofNullable(found.group(1)).map(Integer::parseInt).ifPresent(row::exitCode);
            Optional.ofNullable(found.group(2)).map(Integer::parseInt).ifPresent(row::signal);
        });
        return Optional.of(row.build());
    }
}
