package io.github.jqsub.sge;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.MissingCommandException;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Reads the accounting file, of which every {@code qacct} command scans the whole. */
final class Qacct {
    /** The most jobs that are asked for by number, which takes a command each but finds any owner's. */
    private static final int MOST_BY_NUMBER = 3;

    private static final Duration CLOCK_MARGIN = Duration.ofMinutes(10);
    private static final Duration TIMEOUT = Duration.ofMinutes(5);
    private static final DateTimeFormatter BEGIN =
            DateTimeFormatter.ofPattern("uuuuMMddHHmm", Locale.ROOT).withZone(ZoneOffset.UTC);
    /** The file is also missing for a while on a new cell, and after each rotation. */
    private static final Pattern NO_RECORD =
            Pattern.compile("error: job.* not found|WALLCLOCK|no jobs running since startup|No such file or directory");

    private Qacct() {}

    static Optional<String> find(Transport transport, String token) {
        return records(transport, "-j", "*." + token).orElse(List.of()).stream()
                .map(record -> record.get("jobnumber"))
                .findFirst();
    }

    static Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        Instant earliest = Comparators.max(since.minus(CLOCK_MARGIN), Instant.EPOCH.plus(Duration.ofDays(1)));
        List<Fields> records = new ArrayList<>();
        Set<String> missing = new TreeSet<>(jobs);
        if (jobs.size() > 1) {
            Optional<List<Fields>> own = records(transport, "-o", transport.user(), "-b", BEGIN.format(earliest), "-j");
            if (own.isEmpty()) {
                return Optional.empty();
            }
            records.addAll(own.get());
            records.forEach(record -> missing.remove(record.get("jobnumber")));
        }
        for (String job : missing.size() <= MOST_BY_NUMBER ? missing : Set.<String>of()) {
            Optional<List<Fields>> found = records(transport, "-j", job);
            if (found.isEmpty()) {
                return Optional.empty();
            }
            records.addAll(found.get());
        }
        List<AccountingRecord> endings = records.stream()
                .map(AccountingRecord::new)
                .filter(record -> jobs.contains(record.job()))
                .filter(record -> record.isAnEnding() && !record.wasSubmittedBefore(earliest))
                .toList();
        Map<String, String> categories = AccountingFile.categories(
                transport,
                endings.stream()
                        .filter(AccountingRecord::lacksLimits)
                        .map(AccountingRecord::job)
                        .collect(toImmutableSet()),
                TIMEOUT);
        Map<String, Fields> queues = new HashMap<>();
        return Optional.of(endings.stream()
                .map(record -> record.observe(
                        categories.getOrDefault(record.job(), ""),
                        queue -> queues.computeIfAbsent(queue, name -> Discovery.queue(transport, name))))
                .toList());
    }

    /** Returns empty if this machine has no qacct, or the user may not read its file. */
    private static Optional<List<Fields>> records(Transport transport, String... options) {
        CommandResult result;
        try {
            result = transport.run(Command.of("qacct")
                    .withArguments(options)
                    .withVariable("TZ", "UTC0")
                    .withTimeout(TIMEOUT));
        } catch (MissingCommandException e) {
            return Optional.empty();
        }
        List<Fields> records = Fields.read(result.stdout(), "qname");
        if (result.succeeded() && !records.isEmpty()) {
            return Optional.of(records);
        }
        if (!result.wasCutShort()) {
            if (result.words().contains("Permission denied")) {
                return Optional.empty();
            }
            if (NO_RECORD.matcher(result.words()).find()) {
                return Optional.of(List.of());
            }
        }
        throw result.failure(SchedulerUnavailableException::new);
    }
}
