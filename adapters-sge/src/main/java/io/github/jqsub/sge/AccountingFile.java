package io.github.jqsub.sge;

import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads jobs' requests from the file behind {@code qacct}. Every version stores them there as the category, but Open
 * Cluster Scheduler, Open Grid Scheduler and Sun's own do not print them.
 */
final class AccountingFile {
    /** The default root is that of Debian's packages, whose commands work without the variable. */
    private static final String SEARCH = "cd \"${SGE_ROOT:-/var/lib/gridengine}/${SGE_CELL:-default}/common\" &&"
            + " LC_ALL=C grep -h -s -E \"^([^:]*:){5}($1):|\\\"job_number\\\":($1),\" accounting accounting.jsonl";

    /** The two formats, each with the job's number and its category: a JSON object, or fields between colons. */
    private static final List<Pattern> FORMATS = List.of(
            Pattern.compile("\\{.*?\"job_number\":(\\d+),.*?\"category\":\"([^\"]*)"),
            Pattern.compile("(?:[^:]*:){5}(\\d+):(?:[^:]*:){33}(.*?)(?::[^:]*){5}$"));

    private AccountingFile() {}

    /** Returns the category of each job's latest record. A job is left out if the file is elsewhere or unreadable. */
    static Map<String, String> categories(Transport transport, Set<String> jobs, Duration timeout) {
        Map<String, String> categories = new HashMap<>();
        for (List<String> batch : Command.batches(jobs)) {
            CommandResult result = transport.run(Command.of("sh", "-c", SEARCH, "sh", String.join("|", batch))
                    .withTimeout(timeout));
            if (result.wasCutShort()) {
                throw result.failure(SchedulerUnavailableException::new);
            }
            result.stdout()
                    .lines()
                    .forEach(line -> FORMATS.stream()
                            .map(format -> format.matcher(line))
                            .filter(Matcher::lookingAt)
                            .findFirst()
                            .ifPresent(parts -> categories.put(parts.group(1), parts.group(2))));
        }
        return categories;
    }
}
