package io.github.jqsub.pbs;

import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.transport.CommandResult;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Reads what PBS's commands print on standard error. Both dialects name the job in the line about it. */
final class Complaints {
    private static final Pattern GONE = Pattern.compile("Unknown Job Id|Unknown Array ID|nonexistent job id"
            + "|Job has finished|finished array subjob|invalid state for job - (?:COMPLETE|EXITING)");
    private static final Pattern UNREACHABLE =
            Pattern.compile("cannot connect to (?:specified )?server", Pattern.CASE_INSENSITIVE);

    /** The exit code for an unknown id, with which Torque's {@code qhold} and {@code qrls} print nothing. */
    private static final int UNKNOWN_ID = 153;

    private Complaints() {}

    /** Returns whether the command never reached the server. */
    static boolean isUnreachable(CommandResult result) {
        return UNREACHABLE.matcher(result.stderr()).find();
    }

    /** Returns whether the line says that a job has ended or is unknown. */
    static boolean isGone(String line) {
        return GONE.matcher(line).find();
    }

    /** Returns the id, without its server, in which a line about a job ends. */
    static String subject(String line) {
        String words = line.strip();
        return Ids.local(words.substring(words.lastIndexOf(' ') + 1));
    }

    /** Returns the lines in which the command itself speaks, as a site's wrapper may print others. */
    static List<String> lines(CommandResult result) {
        String program = result.command().words().get(0) + ":";
        return result.stderr().lines().filter(line -> line.startsWith(program)).toList();
    }

    /**
     * Returns a status command's answer if it leaves out no job but those that are gone.
     *
     * @throws SchedulerUnavailableException otherwise, whatever the exit code
     */
    static CommandResult complete(CommandResult result) {
        List<String> lines = lines(result);
        boolean explained = result.succeeded() || (!lines.isEmpty() && !result.wasCutShort());
        if (!explained || !lines.stream().allMatch(Complaints::isGone)) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        return result;
    }

    /**
     * Returns the words about each id that a command would not act on. Words that name no id count for all.
     *
     * @param harmless which other lines than those about jobs that are gone mean no failure
     */
    static Map<String, String> refusals(CommandResult result, List<String> ids, Predicate<String> harmless) {
        List<String> lines = lines(result);
        boolean explained = result.succeeded() || result.exitedWith(UNKNOWN_ID) || !lines.isEmpty();
        if (result.wasCutShort() || isUnreachable(result) || !explained) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        Map<String, String> byLocalId = new HashMap<>();
        ids.forEach(id -> byLocalId.put(Ids.local(id), id));
        Map<String, String> refusals = new LinkedHashMap<>();
        String general = "";
        for (String line : lines) {
            if (!isGone(line) && !harmless.test(line)) {
                String words = line.strip();
                String id = byLocalId.get(subject(words));
                if (id == null) {
                    general = words;
                } else {
                    refusals.put(id, words);
                }
            }
        }
        for (String id : general.isEmpty() ? List.<String>of() : ids) {
            refusals.putIfAbsent(id, general);
        }
        return refusals;
    }
}
