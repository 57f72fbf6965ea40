package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.qcdoc.support.Quantities;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a command's output file, {@code COMMAND.JOBNAME.JOBID.out.P.R}.
 *
 * @param command the command, without dots
 * @param job the job
 * @param powerCycles P: how many power cycles came before
 * @param bootAttempt R: the attempt to boot in this cycle, 1 or 2; 0 before the first
 */
public record DiagnosticFile(String command, JobIdentity job, int powerCycles, int bootAttempt) {
    private static final Pattern COMMAND = Pattern.compile("[\\w-]+");
    private static final Pattern NAME =
            Pattern.compile("(" + COMMAND + ")\\.(.+)\\.([^.]+)\\.out\\.(\\d{1,9})\\.(\\d{1,9})");

    /** Checks that the name can be read back. */
    public DiagnosticFile {
        checkArgument(COMMAND.matcher(command).matches(), "command must be letters, digits, _ and -, got %s", command);
        Quantities.notNegative("power cycles", powerCycles);
        Quantities.notNegative("boot attempt", bootAttempt);
    }

    /** Reads a file's name, without its directory. Returns empty for a name of another form. */
    public static Optional<DiagnosticFile> parse(String fileName) {
        Matcher name = NAME.matcher(fileName);
        return name.matches()
                ? Optional.of(new DiagnosticFile(
                        name.group(1),
                        new JobIdentity(name.group(2), name.group(3)),
                        Integer.parseInt(name.group(4)),
                        Integer.parseInt(name.group(5))))
                : Optional.empty();
    }

    /** Returns the file's name. */
    @Override
    public String toString() {
        return command + "." + job.name() + "." + job.id() + ".out." + powerCycles + "." + bootAttempt;
    }
}
