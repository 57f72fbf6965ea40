package io.github.jqsub.slurm;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code sbatch}, and tells apart a refusal, an absent controller, a full queue and an unknown fate. */
final class Sbatch {
    private static final Pattern ANSWER =
            Pattern.compile("(?:Submitted batch job )?([1-9]\\d{0,9})(?:(?:;| on cluster )([\\w.-]+))?");
    private static final String FILTER_REFUSED = "cli_filter plugin terminated with error";
    private static final Pattern OWN_WORDS =
            Pattern.compile("(?m)^(?:.*: error: Batch job submission failed|allocation failure): (.*)");
    private static final Pattern LIMIT_WORD = Pattern.compile("(?m)^sbatch: error: (\\w*(?:Max|Grp)SubmitJob\\w*)$");
    private static final Pattern FULL = Pattern.compile(
            "(?:Max|Grp)SubmitJob|Resource temporarily unavailable|temporarily unable to accept job|job queue full"
                    + "|Unable to create job record");
    private static final Pattern NOT_SENT =
            Pattern.compile("\\(connect failure\\)|in standby mode|System submissions disabled|Rate limit exceeded"
                    + "|Requested operation is presently disabled");

    /** Variables that would change how a job is followed, whatever it asks for. */
    private static final Set<String> ALWAYS_CLEARED =
            Set.of("SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_INPUT", "SBATCH_WAIT");

    /** Options and variables, in the variables' spelling, of which any one outranks or contradicts the others. */
    private static final List<Set<String>> RIVALS = List.of(
            Set.of("TIME", "TIMELIMIT"),
            Set.of("MEM", "MEM_PER_NODE", "MEM_PER_CPU", "MEM_PER_GPU"),
            Set.of("GRES", "GPUS", "GPUS_PER_NODE", "GPUS_PER_SOCKET", "GPUS_PER_TASK"),
            Set.of("REQUEUE", "NO_REQUEUE"),
            Set.of("CPUS_PER_TASK", "CPUS_PER_GPU"),
            Set.of("SWITCHES", "REQ_SWITCH"),
            Set.of("CPU_FREQ", "CPU_FREQ_REQ"),
            Set.of("BB", "BURST_BUFFER"));

    /** On a full cluster, sbatch tries for two minutes before it says so. Killing it sooner would leave the job in doubt. */
    private static final Duration TIMEOUT = Duration.ofSeconds(150);

    private Sbatch() {}

    /** A job may end between a refusal and the reading of the limits, so a limit of 0 is believed only after one more try. */
    static Accepted submit(Transport transport, Submission submission, String script) {
        if (Header.hasParents(submission) && Header.waitsForAny(submission)) {
            throw new ParentGoneException("Slurm cannot add the job's parents to a dependency with a question mark");
        }
        CommandResult result = run(transport, submission, script);
        if (hitsLimitOfZero(transport, submission, result)) {
            result = run(transport, submission, script);
            if (hitsLimitOfZero(transport, submission, result)) {
                throw result.failure(words -> new JobRejectedException(words
                        + "\nThat limit is 0, so waiting would not help. Name another account, QOS or partition."));
            }
        }
        return read(result, submission);
    }

    private static boolean hitsLimitOfZero(Transport transport, Submission submission, CommandResult result) {
        return result.exitedWith(1)
                && result.stdout().isBlank()
                && SubmitLimits.onlyZeroExplains(transport, cause(result), submission);
    }

    private static CommandResult run(Transport transport, Submission submission, String script) {
        return transport.run(submitting(transport, submission, script));
    }

    static Command submitting(Transport transport, Submission submission, String script) {
        Command command = command(transport, submission, script)
                .withArguments("--parsable")
                .withTimeout(TIMEOUT);
        if (submission.tracking().isPresent()) {
            Submission.Tracking tracking = submission.tracking().get();
            // A directive cannot carry every path, and an argument can.
            String log = logPattern(tracking, submission.isArray());
            command = command.hiding(tracking.hiddenVariables()).withArguments("--open-mode=append", "--output=" + log);
            Optional<OwnScript> own = OwnScript.of(submission, transport.environment());
            if (own.isPresent()) {
                command =
                        command.withArguments("--error=" + own.get().errorLog().orElse(log));
            }
        }
        return command;
    }

    private static Accepted read(CommandResult result, Submission submission) {
        Optional<Accepted> accepted = Accepted.read(result, Sbatch::id);
        if (result.succeeded()) {
            return accepted.orElseThrow(() ->
                    result.failure(words -> new SchedulerException("The answer holds no single job id: " + words)));
        }
        if (accepted.isPresent() || isInDoubt(result)) {
            throw result.failure(SchedulerException::new);
        }
        String cause = cause(result);
        if (FULL.matcher(cause).find()) {
            throw result.failure(QueueFullException::new);
        }
        if (NOT_SENT.matcher(cause).find()) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        if (Header.hasParents(submission) && cause.contains("Job dependency problem")) {
            throw result.failure(ParentGoneException::new);
        }
        throw result.failure(JobRejectedException::new);
    }

    static Verification verify(Transport transport, Submission submission, String script) {
        CommandResult result =
                transport.run(command(transport, submission, script).withArguments("--test-only"));
        if (!result.succeeded()
                && (isInDoubt(result) || NOT_SENT.matcher(cause(result)).find())) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        return new Verification(result.succeeded(), result.words());
    }

    static Optional<String> id(String line) {
        Matcher answer = ANSWER.matcher(line);
        return answer.matches()
                ? Optional.of(Ids.onCluster(answer.group(1), Strings.nullToEmpty(answer.group(2))))
                : Optional.empty();
    }

    /**
     * Returns Slurm's own words for a failure, with the limit that it names. What a site's filter printed before them may
     * say anything, such as "timed out" or "try again", and decides nothing.
     */
    private static String cause(CommandResult result) {
        String words = result.words();
        if (words.contains(FILTER_REFUSED)) {
            return FILTER_REFUSED;
        }
        return OWN_WORDS
                .matcher(words)
                .results()
                .reduce((earlier, later) -> later)
                .map(own -> own.group(1)
                        + LIMIT_WORD
                                .matcher(words)
                                .results()
                                .map(limit -> " " + limit.group(1))
                                .collect(joining()))
                .orElse(words);
    }

    /** A site's filter refuses in words of its own, so any failure that has words and is no known trouble is a refusal. */
    private static boolean isInDoubt(CommandResult result) {
        String words = cause(result);
        return result.wasCutShort()
                || words.isEmpty()
                || (Commands.LINK_TROUBLE.matcher(words).find()
                        && !NOT_SENT.matcher(words).find()
                        && !FULL.matcher(words).find());
    }

    private static Command command(Transport transport, Submission submission, String script) {
        Optional<OwnScript> own = OwnScript.of(submission, transport.environment());
        Set<String> cleared = overriding(own.map(OwnScript::replaced)
                .orElseGet(() -> Options.read(Header.directives(submission)).keySet()));
        Command sbatch = Command.of("sbatch").withInput(script);
        if (own.isEmpty()) {
            cleared.addAll(ALWAYS_CLEARED);
            return sbatch.hiding(cleared::contains);
        }
        if (transport.environment().containsKey("SBATCH_ARRAY_INX")) {
            throw new JobRejectedException(
                    "SBATCH_ARRAY_INX would make the script an array that jqsub does not know of; unset it, and use asArray");
        }
        cleared.add("SBATCH_WAIT");

        Request request = submission.request();
        // Other options may name files from the directory of submission.
        return (request.spec().directory().isEmpty()
                        ? sbatch.in(request.directory())
                        : sbatch.withArguments("--chdir=" + request.directory()))
                .hiding(cleared::contains);
    }

    /** Returns the variables that would outrank these options. A site's defaults for other options stay. */
    private static Set<String> overriding(Set<String> options) {
        Set<String> variables = new HashSet<>();
        for (String option : options) {
            String name = Ascii.toUpperCase(option).replace('-', '_');
            RIVALS.stream()
                    .filter(rivals -> rivals.contains(name))
                    .findFirst()
                    .orElse(Set.of(name))
                    .forEach(rival -> variables.add("SBATCH_" + rival));
        }
        Sets.intersection(options, Set.of("clusters", "hint"))
                .forEach(option -> variables.add("SLURM_" + Ascii.toUpperCase(option)));
        return variables;
    }

    /** A backslash anywhere in the path turns Slurm's patterns off, so the tasks of an array then share one log. */
    private static String logPattern(Submission.Tracking tracking, boolean array) {
        String directory = tracking.directory();
        return (directory.contains("\\") ? directory.replace("\\", "\\\\") : directory.replace("%", "%%")) + "/"
                + tracking.token() + (array ? ".%a" : "") + ".log";
    }
}
