package io.github.jqsub.lsf;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Run;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Writes a job's directives. Which of two equal options counts differs from option to option, so none is written twice. */
final class Header {
    static final String PREFIX = "#BSUB";
    static final int MAX_NAME = 200;

    /** Stands before the token in a job's description. */
    private static final String MARK = "jqsub:";

    private static final Pattern TOKEN = Pattern.compile(MARK + "([a-z][a-z0-9]{13})\\b");

    /** A script keeps any name that can be quoted, and that a listing gives back. */
    private static final Pattern OWN_NAME =
            Pattern.compile("(?!.*\\s\\s)[^\\p{Cntrl}\"\\[ ][^\\p{Cntrl}\"\\[]{0,999}(?<! )");

    /** Options with which jqsub would lose track of the job, each with what to use. */
    private static final Map<String, String> TAKEN = ImmutableMap.of(
            "oo?",
            "withStdout",
            "eo?",
            "withStderr",
            "is?",
            "withStdin",
            "cwd",
            "withDirectory",
            "K",
            "Job.await",
            "I\\w*",
            "Scheduler.interactive",
            "pack",
            "Scheduler.submitAll");

    private Header() {}

    static void describe(Request request, Cluster cluster, Directives out) {
        JobSpec spec = request.spec();
        boolean isBatch = !request.placement().isInteractive();
        List<Option> raw = Stream.concat(Options.of(request.placement().directives()), Options.raw(spec))
                .toList();
        Set<String> given = Set.copyOf(Lists.transform(raw, Option::name));
        if (isBatch) {
            raw.forEach(Header::check);
        }
        if (!given.contains("q")) {
            request.placement()
                    .queueToName()
                    .ifPresent(queue -> out.add(
                            Setting.QUEUE,
                            queue.contains(",") ? Options.quoted("q", queue.replace(',', ' ')) : "-q " + queue));
        }
        new Allocation(request, cluster, raw, out).write();
        if (!given.contains("P")) {
            spec.account().ifPresent(account -> out.add(Setting.ACCOUNT, "-P " + account));
        }
        spec.mail().ifPresent(mail -> {
            if (cluster.isVolclava()
                    && mail.events().contains(Mail.Event.FAIL)
                    && !mail.events().contains(Mail.Event.END)) {
                out.refuse(Setting.MAIL, "mail about failures alone", mail);
            }
            out.add(Setting.MAIL, "-u " + mail.address() + " " + mailOptions(mail.events()));
        });
        request.startTime().ifPresent(time -> out.add(begin(time, cluster)));
        if (isBatch && spec.isRerunnable()) {
            out.add("-r");
        } else if (isBatch && !cluster.isVolclava() && !given.contains("r")) {
            out.add("-rn");
        }
    }

    private static void check(Option option) {
        Optional<String> instead = option.name().equals("J") && option.value().contains("[")
                ? Optional.of("asArray")
                : Maps.filterKeys(TAKEN, option.name()::matches).values().stream()
                        .findAny();
        if (instead.isPresent()) {
            throw new JobRejectedException("The raw LSF option " + option.text()
                    + " would keep jqsub from following the job; use " + instead.get());
        } else if (option.text().endsWith("\\")) {
            throw new JobRejectedException("The raw LSF option " + option.text()
                    + " ends in a backslash, which would join the next line to it");
        }
    }

    static String mailOptions(Set<Mail.Event> events) {
        String end = events.contains(Mail.Event.END) ? "-N" : events.contains(Mail.Event.FAIL) ? "-Ne" : "";
        return ((events.contains(Mail.Event.BEGIN) ? "-B " : "") + end).strip();
    }

    /** volclava takes no year, and means the next time that the date comes round. */
    private static String begin(LocalDateTime time, Cluster cluster) {
        if (cluster.isVolclava()
                && time.isAfter(LocalDateTime.now(ZoneOffset.UTC).plusDays(360))) {
            throw JobRejectedException.unsupported(Lsf.DIALECT, "a start more than 360 days ahead on volclava", time);
        }
        return "-b "
                + DateTimeFormatter.ofPattern(cluster.isVolclava() ? "MM:dd:HH:mm" : "uuuu:MM:dd:HH:mm", Locale.ROOT)
                        .format(time.plusSeconds(59));
    }

    static List<String> lines(Submission job, Cluster cluster) {
        List<Option> options = new ArrayList<>(Options.of(job.directives()).toList());
        List<String> lines = new ArrayList<>();
        take(options, "J");
        lines.add(Options.quoted(
                "J",
                name(job)
                        + job.indices()
                                .map(Header::range)
                                .map(range -> range + throttle(job))
                                .orElse("")));
        Request request = job.request();
        request.spec().startTime().ifPresent(start -> {
            // A time that has passed when bsub reads it would be taken for next year's.
            Instant now = Instant.now();
            if (start.isBefore(now.plusSeconds(30))) {
                take(options, "b");
                if (start.isAfter(now)) {
                    lines.add(begin(LocalDateTime.ofInstant(now.plusSeconds(30), request.zone()), cluster));
                }
            }
        });
        if (job.held()) {
            lines.add("-H");
        }
        // With done(), the child of a failed job would wait for ever. The wrapper checks for success.
        String parents = parents(job);
        if (!parents.isEmpty()) {
            lines.add(Options.quoted(
                    "w", take(options, "w").map(own -> "(" + own + ") && ").orElse("") + parents));
        }
        job.tracking()
                .ifPresent(tracking -> lines.add(Options.quoted(
                        "Jd", take(options, "Jd").map(own -> own + " ").orElse("") + MARK + tracking.token())));
        lines.addAll(1, Options.withOneRequirement(options));
        return Lists.transform(lines, line -> PREFIX + " " + line);
    }

    /** Removes the options of a name, and returns the value of the last. */
    private static Optional<String> take(List<Option> options, String name) {
        Optional<String> value = last(options.stream(), name);
        options.removeIf(option -> option.name().equals(name));
        return value;
    }

    private static Optional<String> last(Stream<Option> options, String name) {
        return Streams.findLast(options.filter(option -> option.name().equals(name)))
                .map(Option::value);
    }

    static String name(Submission job) {
        return last(Options.of(job.directives()), "J").orElseGet(() -> job.label(MAX_NAME, OWN_NAME));
    }

    static String parents(Submission job) {
        return Stream.concat(job.afterSuccess().stream(), job.afterEnd().stream())
                .map(id -> "ended(" + Ids.format(id) + ")")
                .collect(joining(" && "));
    }

    private static String throttle(Submission job) {
        return job.throttle().isPresent() ? "%" + job.throttle().getAsInt() : "";
    }

    /** The list of indices is a part of the job's name, whose length is limited. */
    static boolean takes(Indices indices) {
        return indices.get(0) > 0 && range(indices).length() <= 255;
    }

    static String range(Indices indices) {
        return Run.of(indices).stream()
                .map(run -> run.first() == run.last() ? Integer.toString(run.first()) : run.toString())
                .collect(joining(",", "[", "]"));
    }

    /** Returns the last token in a text; empty text if there is none. */
    static String tokenIn(String text) {
        return Streams.findLast(TOKEN.matcher(text).results())
                .map(found -> found.group(1))
                .orElse("");
    }
}
