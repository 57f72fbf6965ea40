package io.github.jqsub.lsf;

import com.google.common.collect.Streams;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code bsub} and judges its answer. It exits with 255 whatever went wrong, so only its words tell. */
final class Bsub {
    private static final Pattern ANSWER =
            Pattern.compile("Job <([1-9]\\d*)> is submitted to (?:default )?queue <[^>]*>\\.?");
    private static final Pattern VERDICT =
            Pattern.compile("(?m)^.*Job not submitted\\.?\\h*$|^bsub: (?:illegal |invalid )?option.*");
    private static final Pattern FULL = Pattern.compile("(?i)Pending job (?:slots )?threshold reached");
    private static final Pattern PARENT_GONE = Pattern.compile("No matching job found|Dependency condition invalid");

    /** What bsub needs to find its cluster and the user's credentials. */
    private static final Pattern NEEDED =
            Pattern.compile("(LSF|LSB|EGO)_.*|PATH|HOME|USER|LOGNAME|TZ|LD_LIBRARY_PATH|KRB5CCNAME");

    /** A longer condition might be cut short, which leaves room for the caller's own in the 4,094 characters of an option. */
    private static final int MAX_CONDITION = 3000;

    private Bsub() {}

    static Accepted submit(Transport transport, Submission job, String script, Traits traits) {
        if (Header.parents(job).length() > MAX_CONDITION) {
            throw new ParentGoneException("bsub cannot name this many jobs to wait for");
        }
        Submission.Tracking tracking = job.tracking().orElseThrow();
        String log = traits.logFile(tracking.token(), job.indices().map(all -> "%I"));
        // LSF hands the path to a shell, and has no way to escape a percent sign. It takes a directory of any name to
        // start in.
        Command bsub = tracking.directory().matches("[\\w/.+@=,:-]*")
                ? bsub(script, "-o", tracking.directory() + "/" + log)
                : bsub(script, "-o", log).in(tracking.directory());
        boolean inherits = job.request().spec().inheritsEnvironment();
        return accepted(transport.run(bsub.hiding(tracking.hiddenVariables())
                .hiding(name -> !inherits && !NEEDED.matcher(name).matches())));
    }

    /** Directives count only in a script that is the input. {@code BSUB_QUIET} would remove the answer. */
    private static Command bsub(String script, String... options) {
        return Commands.of("bsub").withArguments(options).withInput(script).hiding(name -> name.startsWith("BSUB_"));
    }

    private static Accepted accepted(CommandResult result) {
        Optional<Accepted> accepted = Accepted.read(
                result,
                line -> Optional.of(ANSWER.matcher(line))
                        .filter(Matcher::matches)
                        .map(answer -> answer.group(1)));
        String verdict = Streams.findLast(VERDICT.matcher(result.words()).results())
                .map(MatchResult::group)
                .orElse("");
        if (verdict.isEmpty() && accepted.isPresent()) {
            return accepted.get();
        } else if (verdict.isEmpty() || accepted.isPresent() || result.wasCutShort()) {
            throw result.failure(SchedulerException::new);
        } else if (Commands.UNREACHED.matcher(verdict).find()) {
            throw result.failure(SchedulerUnavailableException::new);
        } else if (Commands.BROKEN.matcher(verdict).find()) {
            // It says "not submitted" also when only the daemon's answer was lost.
            throw result.failure(SchedulerException::new);
        } else if (FULL.matcher(verdict).find()) {
            throw result.failure(QueueFullException::new);
        }
        throw result.failure(
                PARENT_GONE.matcher(verdict).find() ? ParentGoneException::new : JobRejectedException::new);
    }

    /** LSF has no trial submission, so this submits a held job that would do nothing, and removes it. */
    static Verification verify(Transport transport, List<String> header) {
        CommandResult result =
                transport.run(bsub("#!/bin/sh\n" + String.join("\n", header) + "\ntrue\n", "-H", "-o", "/dev/null"));
        try {
            Control.run(transport, List.of(NativeId.of(accepted(result).job())), "bkill");
            return new Verification(true, result.words());
        } catch (JobRejectedException e) {
            return new Verification(false, result.words());
        }
    }

    /** bsub quotes several words in a way of its own, but hands a single one to a shell as it is. */
    static List<String> interactive(Request request, Cluster cluster, List<String> directives, List<String> command) {
        List<String> words = new ArrayList<>();
        if (!cluster.settings().isEmpty()) {
            // Over SSH the line runs without the login's profile.
            words.addAll(List.of("env", "LSB_NTRIES=1", "LSF_ENVDIR=" + cluster.settings()));
        }
        words.addAll(List.of("bsub", "-Is"));
        Options.of(Options.withOneRequirement(Options.of(directives).toList())).forEach(option -> {
            words.add("-" + option.name());
            if (!option.text().equals("-" + option.name())) {
                words.add(option.value());
            }
        });
        words.add(Shell.join(request.inDirectory(
                command.isEmpty() ? List.of("/bin/sh", "-c", "exec \"${SHELL:-/bin/sh}\"") : command)));
        return words;
    }
}
