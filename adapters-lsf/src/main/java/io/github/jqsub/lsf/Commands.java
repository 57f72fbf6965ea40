package io.github.jqsub.lsf;

import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import java.util.regex.Pattern;

/** What all of LSF's commands have in common. */
final class Commands {
    /** The shell line that keeps the setting of {@link #of} from a job's own commands. */
    static final String RESTORE = "unset LSB_NTRIES";

    /** No connection was made, so nothing was done. */
    static final Pattern UNREACHED = Pattern.compile(
            "Connection refused by server|Timeout on connect call|LIM is down|Cannot locate (?:master|management) |LSF is down");

    /** The exchange broke off, at an unknown point. */
    static final Pattern BROKEN = Pattern.compile(
            "(?i)library call|Communication time ?out|End of file|XDR |protocol error|internal error|System call failed|not responding");

    private Commands() {}

    /** Returns a command that gives up when the daemon is down or a quota is full. By default it would try for ever. */
    static Command of(String... words) {
        return Command.of(words).withVariable("LSB_NTRIES", "1");
    }

    /** Returns whether a command failed for want of an answer, whatever else it printed. */
    static boolean gotNoAnswer(CommandResult result) {
        return result.wasCutShort()
                || UNREACHED.matcher(result.stderr()).find()
                || BROKEN.matcher(result.stderr()).find();
    }
}
