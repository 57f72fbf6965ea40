package io.github.jqsub.pbs;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.script.Option;
import java.nio.file.Path;
import java.util.List;

/**
 * The steps of a script that PBS runs as {@code qsub} would have it. PBS copies a job's logs over whatever is there when the job ends,
 * so a second copy of the job would erase them. The wrapper therefore writes them, and PBS keeps a log in the spool.
 */
final class OwnScript {
    /** A log whose folder is missing waits in the spool. The wrapper holds the logs open, since the script may remove them. */
    private static final String BEFORE = """
            jq_printed=/proc/$$/fd/1
            jq_no_folder() { :; }
            jq_hold_logs() {
                true >>"$jq_out"; true >>"$jq_err"
                [ ! -f "$jq_out" ] || [ ! -r "$jq_out" ] || exec 6<"$jq_out"
                [ ! -f "$jq_err" ] || [ ! -r "$jq_err" ] || exec 7<"$jq_err"
            }
            """;

    /** Without a directory of its own, the job starts where PBS and the login have put it, which may be a sandbox. */
    private static final String AT_HOME = "jq_cwd=$PWD\n";

    /** A script without a first line of its own is read by the login shell. */
    private static final String LOGIN_SHELL = "export JQSUB_SHELL=\"${SHELL-}\"\n";

    /** Passes on what PBS has said of a limit, and delivers a log whose folder the script has made. */
    private static final String AFTER = """
            [ ! -f "$jq_printed" ] || sed -n '/^=>> PBS: /p' "$jq_printed" >>"$jq_err"
            jq_pbs_deliver() { [ ! -d "${2%/*}/" ] || [ -z "$2" ] || [ ! -f "$1" ] || [ "$1" -ef "$2" ] || cat "$1" >"$2"; }
            jq_pbs_deliver /proc/$$/fd/6 "$jq_to_out"
            [ -n "$jq_join" ] || jq_pbs_deliver /proc/$$/fd/7 "$jq_to_err"
            """;

    /** For {@code -R}. The driver still reads the log, in the spool. */
    private static final String REMOVE = """
            if [ "$jq_code" = 0 ] && [ -f "$jq_to_%1$s" ]; then
                jq_%1$s=$jq_dir/$jq_index.%1$s
                [ ! -L "$jq_%1$s" ] || rm -f "$jq_%1$s"
                mv -f "$jq_to_%1$s" "$jq_%1$s"
            fi
            """;

    private OwnScript() {}

    /** Torque's {@code -w} names the directory that the script is told of, but does not start it there. */
    private static boolean startsAtHome(JobSpec spec, Origin origin) {
        List<Option> options = QsubReader.options(origin.get(Aspect.OPTIONS), Torque.DIALECT);
        return spec.directory()
                .map(directory ->
                        options.stream().noneMatch(option -> option.name().equals("d"))
                                && options.stream()
                                        .anyMatch(option -> option.name().equals("w")
                                                && Path.of(option.value()).equals(directory)))
                .orElse(true);
    }

    static NodeSteps steps(Request request, Origin origin, NodeSteps common) {
        String removed = origin.get(Aspect.OPTIONS).stream()
                .filter(text -> text.startsWith("-R "))
                .reduce("", (earlier, later) -> later);
        boolean namesInterpreter = origin.get(Aspect.LINES).stream().anyMatch(line -> line.matches("\\d+:\\s*#!.*"));
        return common.forScript(
                BEFORE + (startsAtHome(request.spec(), origin) ? AT_HOME : "") + (namesInterpreter ? "" : LOGIN_SHELL),
                AFTER
                        + (removed.contains("o") ? REMOVE.formatted("out") : "")
                        + (removed.contains("e") ? REMOVE.formatted("err") : ""));
    }
}
