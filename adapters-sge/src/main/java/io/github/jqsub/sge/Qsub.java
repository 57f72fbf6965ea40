package io.github.jqsub.sge;

import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code qsub} and judges its answer. */
final class Qsub {
    private static final Pattern ANSWER = Pattern.compile(
            "([1-9]\\d*)(?:\\.\\d+-\\d+:\\d+)?|Your job(?:-array)? ([1-9]\\d*)\\S* \\(.*\\) has been submitted\\.?");
    private static final Pattern ANSWER_LOST =
            Pattern.compile("failed receiving gdi|reading answer list|receive timeout|got read error");
    private static final Pattern NOT_SENT =
            Pattern.compile("unable to send message to qmaster|unable to contact qmaster|cannot reach qmaster");
    private static final Pattern FULL = Pattern.compile("(?i)only \\d+ jobs are allowed per");
    private static final Pattern REFUSED =
            Pattern.compile("(?m)Unable to run job|Unable to read script|^qsub: |denied|rejected");
    private static final String NO_QUEUE = "no suitable queues";

    /** What qsub needs to find its cluster and the user's credentials. */
    private static final Pattern NEEDED =
            Pattern.compile("SGE_.*|PATH|HOME|USER|LOGNAME|TZ|LD_LIBRARY_PATH|KRB5CCNAME");

    private Qsub() {}

    static Accepted submit(Transport transport, Submission submission, String script) {
        // A .sge_request file may hold -V, which no option takes back.
        boolean inherits = submission.request().spec().inheritsEnvironment();
        Command qsub = Command.of("qsub", "-terse")
                .withInput(script)
                .hiding(name -> !inherits && !NEEDED.matcher(name).matches());
        CommandResult result = transport.run(submission
                .tracking()
                .map(tracking -> qsub.hiding(tracking.hiddenVariables()))
                .orElse(qsub));
        Optional<Accepted> accepted = Accepted.read(result, Qsub::idOfLine);
        if (result.succeeded() && accepted.isPresent()) {
            return accepted.get();
        }
        String words = result.words();
        if (result.succeeded() || accepted.isPresent() || !isRefusal(result)) {
            throw result.failure(SchedulerException::new);
        }
        if (FULL.matcher(words).find()) {
            throw result.failure(QueueFullException::new);
        }
        String reasons = words.contains(NO_QUEUE)
                ? "\n" + trial(transport, script, "-w", "v").words()
                : "";
        throw result.failure(message -> new JobRejectedException(message + reasons));
    }

    /** @throws SchedulerUnavailableException if the request certainly did not reach qmaster */
    private static boolean isRefusal(CommandResult result) {
        if (result.wasCutShort() || ANSWER_LOST.matcher(result.words()).find()) {
            return false;
        }
        if (NOT_SENT.matcher(result.words()).find()) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        return REFUSED.matcher(result.words()).find();
    }

    private static Optional<String> idOfLine(String line) {
        Matcher answer = ANSWER.matcher(line);
        return answer.matches() ? Optional.of(requireNonNullElse(answer.group(1), answer.group(2))) : Optional.empty();
    }

    static Verification verify(Transport transport, String script) {
        CommandResult empty = trial(transport, script, "-w", "v");
        if (!empty.succeeded() && !isRefusal(empty)) {
            throw empty.failure(SchedulerUnavailableException::new);
        }
        String answer = "On an empty cluster (qsub -w v):\n" + empty.words();
        if (empty.succeeded()) {
            answer += "\n\nUnder the present load (qsub -w p):\n"
                    + trial(transport, script, "-w", "p").words() + "\n\nThe job as qsub reads it (qsub -verify):\n"
                    + trial(transport, script, "-verify").words();
        }
        return new Verification(empty.succeeded(), answer);
    }

    private static CommandResult trial(Transport transport, String script, String... options) {
        return transport.run(Command.of("qsub").withArguments(options).withInput(script));
    }
}
