package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.Submission;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A script that Slurm runs as {@code sbatch} would have it, with the options that it has and the {@code SBATCH_} variables that
 * outrank them.
 */
final class OwnScript {
    /** The options that jqsub must know of, by the variables that give them. Slurm alone applies the others. */
    private static final Map<String, String> VARIABLES = Map.of(
            "SBATCH_JOB_NAME",
            "job-name",
            "SBATCH_INPUT",
            "input",
            "SBATCH_OUTPUT",
            "output",
            "SBATCH_ERROR",
            "error",
            "SBATCH_OPEN_MODE",
            "open-mode",
            "SBATCH_SIGNAL",
            "signal");

    private static final Map<String, Aspect> FILES =
            ImmutableMap.of("input", Aspect.INPUT, "output", Aspect.OUTPUT, "error", Aspect.ERROR);

    /** Slurm warns the shell alone, writes a log anew when it requeues the job, and has made a log's folder since 23.02. */
    private static final String BEFORE = """
            jq_shell= jq_printed=/proc/$$/fd/1
            [ -z "${SLURM_RESTART_COUNT-}" ] || jq_first=1 jq_printed=
            jq_no_folder() { case $(sbatch --version 2>/dev/null) in *' '1* | *' '2[0-2].*) jq_needs_folder "$1" ;; *) mkdir -p "$1" ;; esac; }
            """;

    /** The controller is asked only when a log is about to be emptied. */
    private static final String SITE_MAY_APPEND = """
            if [ "$jq_first" = 1 ] && { { [ -s "$jq_out" ] && [ -z "$jq_keeps_out" ]; } || { [ -s "$jq_err" ] && [ -z "$jq_keeps_err" ]; }; } &&
                scontrol show config 2>/dev/null | grep -q '^JobFileAppend *= *[1Yy]'; then
                jq_keeps_out=${jq_to_out:+1} jq_keeps_err=${jq_to_err:+1}
            fi
            """;

    /** Slurm may kill the wrapper too. A driver then learns the cause from the script's log, which stands in for the spool's meanwhile. */
    private static final String LINK = """
            [ -d "$jq_cwd" ] || jq_refresh "$jq_cwd"
            [ -d "$jq_cwd" ] || jq_cwd=$PWD
            jq_oom= jq_slurm_log=$jq_dir/$jq_token%s.log
            jq_hold_logs() { command ln -sf "$jq_err" "$jq_slurm_log"; }
            [ -n "${SLURM_RESTART_COUNT-}" ] || jq_keeps_%s=1
            """;

    /** The script may have printed other jobs' messages, so only those with its own id count once it has ended. */
    private static final String UNLINK = """
            command rm -f "$jq_slurm_log"
            tail -c +$((jq_err_before + 1)) "$jq_err" 2>/dev/null | LC_ALL=C grep -a -E -e "error: [*]{3} JOB $SLURM_JOB_ID ON " \\
                -e "error: (Job |StepId=)$SLURM_JOB_ID([.][a-z0-9]+)? exceeded [a-z ]*memory limit" >"$jq_slurm_log"
            ! grep -q 'memory limit' "$jq_slurm_log" || jq_note OOM
            """;

    private static final String BEFORE_PASSING_ON = "jq_slurm_seen=$(wc -c </proc/$$/fd/1)\n";

    /** Copies what Slurm has said during the run from the spool's log to the script's. */
    private static final String PASS_ON = """
            tail -c +$((jq_slurm_seen + 1)) /proc/$$/fd/1 | LC_ALL=C grep -a -E '^(slurmstepd[^ ]*|[[][^ ]*]) error: ' >>"$jq_err"
            """;

    private final Submission submission;
    private final JobSpec spec;
    private final Map<String, String> written;

    /** The options that jqsub, the site or the caller have set otherwise than the script. They count like a command line's. */
    private final Set<String> replaced;

    private final Map<String, String> outranking = new HashMap<>();

    private OwnScript(Submission submission, Origin origin, Map<String, String> environment) {
        this.submission = submission;
        spec = submission.request().spec();
        written = Options.read(origin.get(Aspect.OPTIONS));
        replaced = new HashSet<>(Maps.filterEntries(
                        Options.read(submission.directives()),
                        option -> !option.getValue().equals(written.get(option.getKey())))
                .keySet());
        if (spec.queue().isEmpty() && !Options.raw(spec).containsKey("partition")) {
            replaced.remove("partition");
        }
        spec.name().filter(name -> !name.equals(written.get("job-name"))).ifPresent(name -> replaced.add("job-name"));
        Map.of("input", spec.stdin(), "output", spec.stdout(), "error", spec.stderr())
                .forEach((name, file) -> {
                    if (file.isPresent() && !origin.has(requireNonNull(FILES.get(name)))) {
                        replaced.add(name);
                    }
                });
        VARIABLES.forEach((variable, option) -> {
            if (!replaced.contains(option)
                    && !environment.getOrDefault(variable, "").isEmpty()) {
                outranking.put(option, environment.get(variable));
            }
        });
    }

    /** Returns the script of a submission, if it has one of Slurm's. The submit command has the given variables. */
    static Optional<OwnScript> of(Submission submission, Map<String, String> environment) {
        return submission.request().asWritten().map(origin -> new OwnScript(submission, origin, environment));
    }

    Set<String> replaced() {
        return replaced;
    }

    /** Returns the value that a variable gives one of the options that jqsub must know of. */
    Optional<String> outranking(String option) {
        return Optional.ofNullable(outranking.get(option));
    }

    private Optional<String> value(String option) {
        return outranking(option).or(() -> Optional.ofNullable(written.get(option)));
    }

    private boolean joins() {
        return spec.joinsOutput() && outranking("error").isEmpty();
    }

    /**
     * Returns the pattern of the script's error log, if Slurm is to write its own messages there. The name must hold the job's id:
     * those messages decide how a job has ended, and so must not be mixed with another's.
     */
    Optional<String> errorLog() {
        String option = joins() ? "output" : "error";
        boolean isArray = spec.array().isPresent();
        return value(option)
                .or(() -> Optional.of(SbatchOrigin.defaultLog(written.containsKey("array")))
                        .filter(log -> joins()))
                .filter(log -> !replaced.contains(option) && !log.matches("(?i)none|/dev/.*"))
                .filter(log -> !log.contains("\\")
                        && (has(log, "jJ") || (has(log, "A") && (!submission.isArray() || has(log, "a")))))
                .filter(log ->
                        !isArray || !has(log, "Aa") || submission.indices().equals(spec.array()));
    }

    private static boolean has(String pattern, String placeholders) {
        return pattern.replace("%%", "").matches(".*%\\d*[" + placeholders + "].*");
    }

    /** Returns the lines that follow the directives. What the wrapper itself says is no part of the script's log. */
    List<String> commands() {
        return errorLog().isPresent() ? List.of("exec 2>&1") : List.of();
    }

    NodeSteps steps(NodeSteps common) {
        StringBuilder before = new StringBuilder(BEFORE);

        outranking("input").ifPresent(file -> before.append("jq_path in " + SbatchOrigin.word(file) + "\n"));
        outranking("output").ifPresent(file -> before.append("jq_log out " + SbatchOrigin.word(file) + "\n"));
        outranking("error").ifPresent(file -> before.append("jq_join=\njq_log err " + SbatchOrigin.word(file) + "\n"));
        Optional<String> mode = value("open-mode").map(SbatchOrigin::mode);
        // The option with which jqsub keeps the logs would otherwise also count for the script's steps.
        before.append(mode.map("export SLURM_OPEN_MODE="::concat).orElse("unset SLURM_OPEN_MODE"))
                .append('\n');
        mode.ifPresent(given -> before.append(
                given.equals("a")
                        ? "jq_keeps_out=${jq_to_out:+1} jq_keeps_err=${jq_to_err:+1}\n"
                        : "jq_keeps_out= jq_keeps_err=\n"));
        // Where Slurm writes the log, it has also made the directory, or has started the job in /tmp and said so.
        before.append(
                errorLog().isPresent()
                        ? LINK.formatted(submission.isArray() ? ".$SLURM_ARRAY_TASK_ID" : "", joins() ? "out" : "err")
                        : BEFORE_PASSING_ON);
        before.append(mode.isEmpty() ? SITE_MAY_APPEND : "");
        return common.forScript(before.toString(), errorLog().isPresent() ? UNLINK : PASS_ON);
    }
}
