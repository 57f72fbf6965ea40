package io.github.jqsub.sge;

import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code qsub} and judges its answer. */
final class Qsub {
    private static final Pattern ANSWER = Pattern.compile(
            "([1-9]\\d*)(?:\\.\\d+-\\d+:\\d+)?|Your job(?:-array)? ([1-9]\\d*)\\S* \\(.*\\) has been submitted\\.?");

    // A site's verifier puts words of its own after "Unable to run job:". So Grid Engine's messages are known by their
    // fixed form from the start of a line, and never by a phrase within one.
    private static final String START = "(?m)^(?:Unable to [a-z ]+: |error: |ERROR: )*";
    private static final Pattern ANSWER_LOST = Pattern.compile(START
            + "(?:failed receiving gdi request|Error reading answer list from qmaster"
            + "|commlib error: got (?:read error|read timeout|syncron message receive timeout))");
    private static final Pattern NOT_SENT = Pattern.compile(
            START + "(?:unable to (?:send message to|contact) qmaster using port \\d|cannot reach qmaster\\.?$)");
    private static final Pattern FULL = Pattern.compile(START
            + "job rejected: [Oo]nly \\d+ jobs are allowed per (?:user \\(current job count|cluster\\.?$|cluster \\()");
    private static final Pattern NO_QUEUE = Pattern.compile(START + "no suitable queues\\.?$");
    private static final String NOT_RUN = "Unable to run job";
    private static final Pattern REFUSED =
            Pattern.compile("(?m)" + NOT_RUN + "|Unable to read script|^qsub: |denied|rejected");
    private static final Pattern UNKNOWN_RESOURCE = Pattern.compile("job requests unknown resource \\(([\\w.-]+)\\)");
    private static final Pattern DIRECTIVE = Pattern.compile("(?m)^#\\$.*");
    private static final Pattern REQUEST = Pattern.compile("(?<=[\\s,])([\\w.-]+)=[^\\s,]+");

    /** These overrule a {@code .sge_request} file, which a directive in the script is read too late to do. */
    private static final List<String> AS_SCRIPT = List.of("-b", "n", "-C", "#$");

    /** What qsub needs to find its cluster and the user's credentials. */
    private static final Pattern NEEDED =
            Pattern.compile("SGE_.*|PATH|HOME|USER|LOGNAME|TZ|LD_LIBRARY_PATH|KRB5CCNAME");

    private Qsub() {}

    static Command submitting(Submission submission, String script) {
        // A .sge_request file may hold -V, which no option takes back.
        boolean inherits = submission.request().spec().inheritsEnvironment();
        Command anywhere = qsub(script, "-terse")
                .hiding(name -> !inherits && !NEEDED.matcher(name).matches());
        // A script's -cwd, and the .sge_request file that applies to it, go by where qsub runs.
        Request request = submission.request();
        Command plain =
                request.asWritten().isPresent() && request.spec().directory().isEmpty()
                        ? anywhere.in(request.directory())
                        : anywhere;
        return submission
                .tracking()
                .map(tracking -> plain.hiding(tracking.hiddenVariables()))
                .orElse(plain);
    }

    static Accepted submit(Transport transport, Submission submission, String script) {
        Command qsub = submitting(submission, script);
        CommandResult result = transport.run(qsub);
        if (result.succeeded() || !NO_QUEUE.matcher(result.words()).find() || !isRefusal(result)) {
            return accepted(result);
        }
        String reasons = trial(transport, script, "-w", "v").words();
        if (!missesOnlyALoadValue(transport, script, reasons)) {
            throw result.failure(message -> new JobRejectedException(message + "\n" + reasons));
        }
        return accepted(transport.run(qsub.withArguments("-w", "n")));
    }

    private static Accepted accepted(CommandResult result) {
        Optional<Accepted> accepted = Accepted.read(result, Qsub::idOfLine);
        if (result.succeeded()) {
            return accepted.orElseThrow(() -> result.failure(SchedulerException::new));
        }
        // What looks like an id may be a verifier's remark, if qsub itself says that it took no job.
        if ((accepted.isPresent() && !result.stderr().contains(NOT_RUN)) || !isRefusal(result)) {
            throw result.failure(SchedulerException::new);
        }
        throw result.failure(FULL.matcher(result.words()).find() ? QueueFullException::new : JobRejectedException::new);
    }

    /**
     * Grid Engine checks a request against an empty cluster, which has no load values. So it calls {@code mem_free} and
     * its like unknown, although the hosts report them and the job would run.
     */
    private static boolean missesOnlyALoadValue(Transport transport, String script, String reasons) {
        if (reasons.contains("because it only offers 0 slots") && passesWithoutLoadValues(transport, script)) {
            return true;
        }
        List<String> names = UNKNOWN_RESOURCE
                .matcher(reasons)
                .results()
                .map(found -> found.group(1))
                .distinct()
                .toList();
        if (names.isEmpty() || !transport.has("qhost")) {
            return false;
        }
        // A load value is printed after "hl:", or after "gl:" if it is the whole cluster's.
        String hosts = transport
                .run(Command.of("qhost", "-F", String.join(",", names)))
                .stdout();
        return names.stream().anyMatch(name -> hosts.contains("l:" + name + "="));
    }

    /** For a parallel job, the check names no resource. So it is repeated with a request that any host meets in place of each load value. */
    private static boolean passesWithoutLoadValues(Transport transport, String script) {
        if (!transport.has("qhost")) {
            return false;
        }
        String hosts = transport.run(Command.of("qhost", "-F")).stdout();
        String without = DIRECTIVE
                .matcher(script)
                .replaceAll(line -> Matcher.quoteReplacement(REQUEST.matcher(line.group())
                        .replaceAll(item -> hosts.contains("l:" + item.group(1) + "=")
                                        && !item.group(1).equals("arch")
                                ? "arch=*"
                                : "$0")));
        return !without.equals(script) && trial(transport, without, "-w", "v").succeeded();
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

    static Optional<String> idOfLine(String line) {
        Matcher answer = ANSWER.matcher(line);
        return answer.matches() ? Optional.of(requireNonNullElse(answer.group(1), answer.group(2))) : Optional.empty();
    }

    static Verification verify(Transport transport, String script) {
        CommandResult empty = trial(transport, script, "-w", "v");
        if (!empty.succeeded() && !isRefusal(empty)) {
            throw empty.failure(SchedulerUnavailableException::new);
        }
        String answer = "On an empty cluster (qsub -w v):\n" + empty.words();
        boolean measured = !empty.succeeded() && missesOnlyALoadValue(transport, script, empty.words());
        if (measured) {
            answer += "\nThat check leaves out the load values that the hosts report, so the job would be submitted.";
        }
        if (empty.succeeded() || measured) {
            answer += "\n\nUnder the present load (qsub -w p):\n"
                    + trial(transport, script, "-w", "p").words() + "\n\nThe job as qsub reads it (qsub -verify):\n"
                    + trial(transport, script, "-verify").words();
        }
        return new Verification(empty.succeeded() || measured, answer);
    }

    private static CommandResult trial(Transport transport, String script, String... options) {
        return transport.run(qsub(script, options));
    }

    private static Command qsub(String script, String... options) {
        return Command.of("qsub")
                .withArguments(options)
                .withArguments(AS_SCRIPT)
                .withInput(script);
    }
}
