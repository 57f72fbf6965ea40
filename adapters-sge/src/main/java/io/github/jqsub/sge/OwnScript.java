package io.github.jqsub.sge;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.transport.Shell;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A script that Grid Engine runs as {@code qsub} would have it: in its own shell and, where that is possible, with its own logs. */
final class OwnScript {
    /** The shells that can run the wrapper, or hand it to {@code sh}. Each reads the profile of its own kind first. */
    private static final Pattern SHELLS = Pattern.compile("[\\w/.-]*/(ba|da|k|z|c|tc)?sh");

    /** The first line is true in csh alone. */
    private static final List<String> HAND_OVER = List.of(
            "test \"$?status\" = 1 && exec /bin/sh \"$JOB_SCRIPT\"",
            "[ -z \"${ZSH_VERSION-}\" ] || exec /bin/sh \"$JOB_SCRIPT\"");

    /**
     * The queue says whether the first line counts. Otherwise the script would have run in the login shell itself, so it is handed what
     * the profile has defined there without exporting it. Grid Engine acts on the exit codes 99 and 100.
     */
    private static final String BEFORE = """
            jq_reserved=, jq_rerun=1
            jq_no_folder() { jq_needs_folder "$1"; }
            jq_sge_setting() { sed -n "s/^$1=//p" "${SGE_JOB_SPOOL_DIR-}/config" 2>/dev/null; }
            if [ "$(jq_sge_setting shell_start_mode)" = unix_behavior ]; then
                JQSUB_SHELL=$(sed -n '1s/^[#]!//p' "$jq_script")
                export JQSUB_SHELL="${JQSUB_SHELL:-/bin/sh}"
            else
                export JQSUB_SHELL="${jq_sge_shell:-$(jq_sge_setting shell_path)}"
                if [ "${JQSUB_SHELL##*/}" = bash ] && [ -n "${BASH_VERSION-}" ] && shopt -q login_shell; then
                    jq_sge_private() { compgen -A "$1" | grep -vxF -e "$(BASH_ENV= "$BASH" -c "compgen -A $1" 2>/dev/null)" | grep -vE '^(jq_|BASH|FUNCNAME$|PIPESTATUS$)'; }
                    jq_sge_profile=$(for jq_s in $(jq_sge_private variable); do declare -p "$jq_s"; done 2>/dev/null
                        for jq_s in $(jq_sge_private function); do declare -f "$jq_s"; done)
                    exec 8<<jq_end
            exec 8<&-; $(declare -p BASH_ENV 2>/dev/null || echo unset BASH_ENV)
            $jq_sge_profile
            jq_end
                    JQSUB_SHELL="/usr/bin/env BASH_ENV=/dev/fd/8 $JQSUB_SHELL"
                fi
            fi
            """;

    /** The job's own files for defaults, and the site's, may have had a say in these. */
    private static final String NATIVE_LOGS = """
            jq_cwd=$PWD jq_join=
            jq_log out "$SGE_STDOUT_PATH"
            jq_log err "$SGE_STDERR_PATH"
            """;

    private final Submission submission;
    private final JobSpec spec;
    private final Origin origin;
    private final Map<String, Option> last = new HashMap<>();

    private OwnScript(Submission submission, Origin origin) {
        this.submission = submission;
        this.origin = origin;
        spec = submission.request().spec();
        QsubReader.options(origin.get(Aspect.OPTIONS)).forEach(option -> last.put(option.name(), option));
    }

    /** Returns the script of a submission, if it has one of Grid Engine's. */
    static Optional<OwnScript> of(Submission submission) {
        return submission
                .request()
                .asWritten()
                .filter(origin -> submission.tracking().isPresent())
                .map(origin -> new OwnScript(submission, origin));
    }

    boolean clearsDefaults() {
        return last.containsKey("clear");
    }

    /** Returns the script's interpreter if it is one that cannot start the wrapper. */
    private Optional<String> foreignShell() {
        return Optional.ofNullable(last.get("S"))
                .map(shell -> QsubReader.withoutHost(shell.value()))
                .filter(shell -> !SHELLS.matcher(shell).matches());
    }

    /** Returns the directive for the shell; none where the queue's is to run. */
    Optional<String> shell() {
        return foreignShell().isPresent()
                ? Optional.of("-S /bin/sh")
                : Optional.ofNullable(last.get("S")).map(Option::text);
    }

    /** Returns whether Grid Engine is given the script's logs and directory. It only ever adds to a log, so a second copy does no harm. */
    boolean hasNativeLogs() {
        return origin.has(Aspect.OUTPUT)
                && (origin.has(Aspect.ERROR) || spec.joinsOutput())
                && submission.indices().equals(spec.array())
                && (spec.directory().isEmpty()
                        || Header.isPlain(submission.request().directory()));
    }

    /** Returns the directives for the directory and the logs. Without a directory of its own, qsub runs in the job's. */
    List<String> logs() {
        List<String> lines = new ArrayList<>();
        if (spec.directory().isPresent()) {
            lines.add("-wd " + submission.request().directory());
        } else if (!origin.has(Aspect.STARTS_AT_HOME)) {
            lines.add("-cwd");
        }
        Stream.of("o", "e", "j").map(last::get).filter(Objects::nonNull).forEach(option -> lines.add(option.text()));
        if (!origin.has(Aspect.ERROR)) {
            lines.add("-j y");
        }
        return lines;
    }

    static List<String> handOver() {
        return HAND_OVER;
    }

    NodeSteps steps(NodeSteps common) {
        return common.forScript(
                "jq_sge_shell=" + Shell.quote(foreignShell().orElse("")) + "\n"
                        + foreignShell()
                                .map(shell -> "export SHELL=$jq_sge_shell\n")
                                .orElse("")
                        + BEFORE + (hasNativeLogs() ? NATIVE_LOGS : "jq_printed=/proc/$$/fd/1\n"),
                "[ \"$jq_code\" != 99 ] || jq_note ASK");
    }
}
