package io.github.jqsub.pbs;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A release of one of the two dialects. PBS Professional's years count from 2000, as OpenPBS's releases do. */
record Version(int major, int minor) {
    /** Stands for the release until the scheduler has been asked. */
    static final Version LATEST = new Version(Integer.MAX_VALUE, 0);

    private static final Map<String, Pattern> ANSWERS = ImmutableMap.of(
            PbsPro.DIALECT, Pattern.compile("(?m)^pbs_version = \\D*(\\d{1,4})\\.(\\d{1,4})"),
            Torque.DIALECT, Pattern.compile("(?m)^[Vv]ersion: (?:(\\d{1,4})\\.(\\d{1,4})|master)"));

    /**
     * Asks {@code qstat}, which answers while the server is down.
     *
     * @throws SchedulerException if it is another scheduler's
     */
    static Version ask(Transport transport, String dialect) {
        CommandResult result = transport.run(Command.of("qstat", "--version"));
        if (result.wasCutShort()) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        String found = "that of neither PBS Pro nor Torque";
        for (Map.Entry<String, Pattern> answer : ANSWERS.entrySet()) {
            Matcher version = answer.getValue().matcher(result.words());
            if (result.succeeded() && version.find()) {
                if (answer.getKey().equals(dialect)) {
                    return version.group(1) == null
                            ? LATEST
                            : new Version(
                                    Integer.parseInt(version.group(1)) % 2000, Integer.parseInt(version.group(2)));
                }
                found = "that of " + answer.getKey();
            }
        }
        String firstLine = Ascii.truncate(result.words().lines().findFirst().orElse(""), 200, " ...");
        throw new SchedulerException("Expected " + dialect + ", but the qstat here is " + found
                        + ": to --version it answers \"" + firstLine + "\"")
                .initCommand(result.command().toString(), result.exitCode(), result.words());
    }

    boolean isAtLeast(int major, int minor) {
        return this.major > major || (this.major == major && this.minor >= minor);
    }
}
