package io.github.jqsub.htcondor;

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
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code condor_submit}, and tells what its answer means. */
final class Submit {
    private static final Pattern RANGE = Pattern.compile("([1-9]\\d*)\\.0 - \\1\\.\\d+");
    private static final Pattern UNREACHED = Pattern.compile("Can't find address|Failed to connect to");
    private static final Pattern FULL = Pattern.compile("MAX_JOBS_PER_OWNER|MAX_JOBS_SUBMITTED");

    /** These also come when the connection breaks. They mean a refusal only if the scheduler's reason follows. */
    private static final Pattern UNEXPLAINED = Pattern.compile(
            "(?m)^.*(?:Failed to (?:commit|create|queue|set)|Failed submission|Cannot allocate|CEDAR|SECMAN).*$");

    private Submit() {}

    static Accepted submit(Transport transport, Submission submission, String script) {
        if (transport.user().equals("root")) {
            throw new JobRejectedException("HTCondor takes no jobs from root. Submit as an ordinary user.");
        }
        Submission.Tracking tracking = submission.tracking().orElseThrow();
        String description = Description.forSpool(submission);
        transport.files().write(tracking.directory() + "/" + Description.scriptName(tracking), script);
        CommandResult result = transport.run(Command.of("condor_submit", "-terse", "-")
                .withInput(description)
                .hiding(tracking.hiddenVariables())
                .withTimeout(Duration.ofSeconds(60 + submission.size() / 50)));
        return Accepted.read(
                        result,
                        line -> Optional.of(RANGE.matcher(line))
                                .filter(Matcher::matches)
                                .map(range -> range.group(1)))
                .filter(accepted -> result.succeeded())
                .orElseThrow(() -> failure(result));
    }

    private static SchedulerException failure(CommandResult result) {
        String words = result.stderr();
        if (!result.exitedWith(1) || RANGE.matcher(result.stdout()).find()) {
            return result.failure(SchedulerException::new);
        } else if (UNREACHED.matcher(words).find()) {
            return result.failure(SchedulerUnavailableException::new);
        } else if (FULL.matcher(words).find()) {
            return result.failure(QueueFullException::new);
        }
        String reason = UNEXPLAINED.matcher(words).replaceAll("");
        boolean isRefusal = reason.contains("ERROR") || reason.contains("MAX_JOBS_PER_SUBMISSION");
        return result.failure(isRefusal ? JobRejectedException::new : SchedulerException::new);
    }

    /** A dry run checks the description. It does not ask the scheduler, whose own rules may still refuse the job. */
    static Verification verify(Transport transport, Submission submission) {
        String description = "executable = /bin/sh\n"
                + String.join("\n", Description.settings(submission, submission.directives())) + "\nqueue\n";
        CommandResult result = transport.run(
                Command.of("condor_submit", "-dry-run", "/dev/null", "-").withInput(description));
        if (!result.succeeded() && !result.exitedWith(1)) {
            throw result.failure(SchedulerException::new);
        }
        return new Verification(result.succeeded(), result.stderr().strip());
    }
}
