package io.github.jqsub.slurm;

import io.github.jqsub.transport.Command;
import java.util.regex.Pattern;

/** Builds Slurm's commands so that no variable of the user's filters or reformats their answers. */
final class Commands {
    /** Slurm's words for a request that may or may not have arrived. */
    static final Pattern LINK_TROUBLE = Pattern.compile(
            "Unable to contact|timed out|Zero Bytes|Connection re(?:set|fused)|Broken pipe|Transport endpoint"
                    + "|Communication \\w+ failure|Message (?:send|receive) failure|Unexpected message"
                    + "|Protocol authentication|Munge encode|I/O error writing",
            Pattern.CASE_INSENSITIVE);

    private static final Pattern FILTER = Pattern.compile("(SQUEUE|SACCT|SCANCEL|SINFO|SCONTROL)_.*");

    private Commands() {}

    static Command of(String program, String... arguments) {
        return on("", program).withArguments(arguments);
    }

    /** Names a cluster only where there is one, since that needs the accounting daemon. */
    static Command on(String cluster, String program) {
        return (cluster.isEmpty() ? Command.of(program) : Command.of(program, "--clusters=" + cluster))
                .hiding(FILTER.asMatchPredicate())
                .withVariable("SLURM_TIME_FORMAT", "%s")
                .withVariable("SLURM_BITSTR_LEN", "0");
    }
}
