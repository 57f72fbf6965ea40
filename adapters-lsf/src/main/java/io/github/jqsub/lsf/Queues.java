package io.github.jqsub.lsf;

import com.google.common.base.Splitter;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the queues that the user may use from {@code bqueues -l}, which prints each limit under its heading. */
final class Queues {
    private static final Pattern QUEUE = Pattern.compile("(?m)^QUEUE: ");
    private static final Pattern DEFAULT = Pattern.compile("This is (?:one of )?the default queue");
    private static final Pattern CLOSED = Pattern.compile("\\d +Closed:");
    private static final Pattern LIMITS = Pattern.compile("(?m)^((?: +[A-Z_]+LIMIT\\w*)+) *\\R(.*)");
    private static final Pattern VALUE = Pattern.compile(
            "(\\d{1,9}(?:\\.\\d{1,9})?)(?: (min)(?: of \\S+)?| ([KMGT])\\b|(?: (\\d{1,9})\\b(?![.\\d]| [KMGTm])){0,2})");

    private Queues() {}

    static List<QueueInfo> read(Transport transport, Cluster cluster) {
        CommandResult result = transport.run(Commands.of("bqueues", "-l", "-u", transport.user()));
        Optional<List<String>> ownDefaults = Optional.ofNullable(
                        transport.environment().get("LSB_DEFAULTQUEUE"))
                .filter(names -> !names.isBlank())
                .map(Splitter.on(' ')::splitToList);
        List<QueueInfo> queues = QUEUE.splitAsStream("\n" + result.checkedStdout())
                .skip(1)
                .map(text -> queue(text, cluster))
                .map(queue -> queue.withDefault(
                        ownDefaults.map(names -> names.contains(queue.name())).orElse(queue.isDefault())))
                .toList();
        if (queues.isEmpty()) {
            throw result.failure(SchedulerException::new);
        }
        return queues;
    }

    private static QueueInfo queue(String text, Cluster cluster) {
        QueueInfo queue = QueueInfo.named(text.lines().findFirst().orElse("").strip())
                .withDefault(DEFAULT.matcher(text).find())
                .withAccess(access(text));
        int maxima = text.indexOf("\nMAXIMUM LIMITS:");
        for (Matcher limits = LIMITS.matcher(text); limits.find(); ) {
            Matcher value = VALUE.matcher(limits.group(2));
            for (String name : Splitter.on(' ').omitEmptyStrings().split(limits.group(1))) {
                if (value.find() && Double.parseDouble(value.group(1)) > 0) {
                    queue = withLimit(queue, (limits.start() < maxima ? "default " : "") + name, value, cluster);
                }
            }
        }
        return queue;
    }

    /** An inactive queue takes jobs, but may not start them for long. */
    private static QueueInfo.Access access(String text) {
        if (CLOSED.matcher(text).find()) {
            return QueueInfo.Access.CLOSED;
        } else if (text.contains(" ONLY_INTERACTIVE")) {
            return QueueInfo.Access.INTERACTIVE;
        }
        return text.contains(" Open:Active") || DEFAULT.matcher(text).find()
                ? QueueInfo.Access.OPEN
                : QueueInfo.Access.ON_REQUEST;
    }

    /** Where memory is reserved for each slot, the limit may be too. The lenient reading refuses no job that LSF would take. */
    private static QueueInfo withLimit(QueueInfo queue, String name, Matcher value, Cluster cluster) {
        Duration time = Duration.ofSeconds(Math.max(1, Math.round(Double.parseDouble(value.group(1)) * 60)));
        if (name.equals("RUNLIMIT") && value.group(2) != null) {
            return queue.withMaxWallTime(time)
                    .withDefaultWallTime(queue.defaultWallTime().orElse(time));
        } else if (name.equals("default RUNLIMIT") && value.group(2) != null) {
            return queue.withDefaultWallTime(time);
        } else if (name.equals("MEMLIMIT") && value.group(3) != null) {
            Memory memory = Memory.parse(value.group(1) + value.group(3));
            return cluster.reservesPerTask() ? queue.withMaxMemoryPerCpu(memory) : queue.withMaxMemory(memory);
        } else if (name.equals("PROCLIMIT") || name.equals("TASKLIMIT")) {
            // Of the least, the default and the most slots, the last is always given.
            return queue.withMaxCpus((int) Double.parseDouble(value.group(value.group(4) == null ? 1 : 4)));
        }
        return queue;
    }
}
