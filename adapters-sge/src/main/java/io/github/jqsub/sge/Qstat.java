package io.github.jqsub.sge;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the live queue. */
final class Qstat {
    private static final Pattern NUMBER = Pattern.compile("\\d{1,19}");
    private static final Pattern DETAIL = Pattern.compile("(?m)^(?:job_number: +(\\d+)|error reason +(\\d+): +(.*))");
    private static final CharMatcher SUSPENDED = CharMatcher.anyOf("sSTPN");
    private static final CharMatcher STARTED = CharMatcher.anyOf("rt");

    private Qstat() {}

    /** The users and states are always stated, since a {@code .sge_qstat} file may set others. */
    private static List<Fields> rows(Transport transport, String users, String states) {
        Command qstat =
                Command.of("qstat", "-xml", "-r", "-s", states, "-u", users).withVariable("TZ", "UTC0");
        return Xml.rows(transport.run(qstat), "job_list").stream()
                .filter(row -> NUMBER.matcher(job(row)).matches())
                .toList();
    }

    /** Also looks among the jobs that have just ended, which qacct may not have yet. */
    static Optional<String> find(Transport transport, String token) {
        List<Fields> rows = rows(transport, transport.user(), "prsz");
        return rows.stream()
                .filter(row -> Header.tokenIn(row.get("JB_name")).equals(token))
                .map(Qstat::job)
                .findFirst()
                .or(() -> findByContext(transport, rows, token));
    }

    /** A script that has ended cannot be found this way. It has then claimed its attempt, so that no second copy runs. */
    private static Optional<String> findByContext(Transport transport, List<Fields> rows, String token) {
        Set<String> unmarked = rows.stream()
                .filter(row -> Header.tokenIn(row.get("JB_name")).isEmpty()
                        && !row.get("state").contains("z"))
                .map(Qstat::job)
                .collect(toImmutableSet());
        for (List<String> batch : Command.batches(unmarked)) {
            CommandResult details = transport.run(Command.of("qstat", "-j", String.join(",", batch)));
            if (!details.succeeded() && !details.words().contains("do not exist")) {
                throw details.failure(SchedulerUnavailableException::new);
            }
            String job = "";
            for (String line : details.stdout().lines().toList()) {
                if (line.startsWith("job_number:")) {
                    job = line.substring("job_number:".length()).strip();
                } else if (line.startsWith("context:") && line.contains(Header.TOKEN_CONTEXT + token)) {
                    return Optional.of(job);
                }
            }
        }
        return Optional.empty();
    }

    /** One command, and more only for a wanted job that is in error or held, since the listing tells neither why. */
    static List<Observation> observe(Transport transport, String users, Predicate<String> wanted) {
        List<Fields> rows = rows(transport, users, "prs").stream()
                .filter(row -> wanted.test(job(row)))
                .toList();
        // qstat misreads these letters in any other order than hu, hs, ho: it takes "hohs" for every hold.
        Predicate<Fields> heldBesidesParents =
                listedAmong(transport, users, "huhsho", rows.stream().anyMatch(Qstat::waitsForParents));
        Predicate<Fields> held = row -> isHeld(row) && (!waitsForParents(row) || heldBesidesParents.test(row));
        Predicate<Fields> heldByAdministrator =
                listedAmong(transport, users, "hsho", rows.stream().anyMatch(held));
        Map<NativeId, String> errors = errors(
                transport,
                rows.stream().filter(Qstat::isInError).map(Qstat::job).collect(toImmutableSet()));
        List<Observation> observations = new ArrayList<>(rows.size());
        for (Fields row : rows) {
            Optional<Indices> tasks = tasks(row);
            String state = row.get("state");
            Observation.Builder observation = described(row);
            tasks.ifPresent(observation::tasks);
            if (tasks.isEmpty() && !row.get("tasks").isEmpty()) {
                observation.reason("its tasks are listed as " + row.get("tasks"));
            } else if (isInError(row)) {
                observation
                        .parked()
                        .reason(errors.getOrDefault(
                                NativeId.of(job(row), firstTask(row)), "it is in the error state " + state));
            } else if (SUSPENDED.matchesAnyOf(state)) {
                observation.state(JobState.SUSPENDED);
            } else if (STARTED.matchesAnyOf(state)) {
                observation.state(JobState.RUNNING);
            } else if (held.test(row)) {
                observation.state(JobState.HELD);
                if (heldByAdministrator.test(row)) {
                    observation.stuck().reason("an operator's or a system hold, which only an administrator can lift");
                }
            } else if (waitsForParents(row)) {
                observation.state(JobState.PENDING).reason("it waits for job " + parent(row));
            } else if (state.contains("q")) {
                observation.state(JobState.PENDING);
            }
            observations.add(observation.build());
        }
        return observations;
    }

    /** Returns a test for rows in these states. Tasks share a row only if they are held alike, so the first speaks for all. */
    private static Predicate<Fields> listedAmong(Transport transport, String users, String states, boolean needed) {
        Map<String, Set<Integer>> listed = new HashMap<>();
        if (needed) {
            for (Fields row : rows(transport, users, states)) {
                tasks(row).orElse(Indices.of(1)).stream()
                        .forEach(listed.computeIfAbsent(job(row), job -> new HashSet<>())::add);
            }
        }
        return row -> listed.getOrDefault(job(row), Set.of()).contains(firstTask(row));
    }

    private static int firstTask(Fields row) {
        return tasks(row).map(indices -> indices.get(0)).orElse(1);
    }

    private static boolean isHeld(Fields row) {
        return row.get("state").contains("h") && row.get("state").contains("q");
    }

    private static Observation.Builder described(Fields row) {
        // Son of Grid Engine misspells this entity.
        String name = row.get("JB_name").replace("%lt;", "<");
        String instance = row.get("queue_name");
        int at = instance.indexOf('@');
        String queue = instance.isEmpty() ? row.get("hard_req_queue") : instance;
        return Observation.of(job(row), row.get("state"))
                .token(Header.tokenIn(name))
                .listedAs(
                        name,
                        row.get("JB_owner"),
                        Splitter.on('@').split(queue).iterator().next())
                .usage(new Usage(
                        time(row.get("JB_submission_time")),
                        time(row.get("JAT_start_time")),
                        Optional.empty(),
                        at < 0 ? List.of() : List.of(instance.substring(at + 1)),
                        Optional.empty(),
                        Optional.empty()));
    }

    private static String job(Fields row) {
        return row.get("JB_job_number");
    }

    private static boolean isInError(Fields row) {
        return row.get("state").contains("E") && row.get("state").contains("q");
    }

    private static String parent(Fields row) {
        return row.values().getOrDefault("predecessor_jobs", row.get("ad_predecessor_jobs"));
    }

    private static boolean waitsForParents(Fields row) {
        return row.get("state").contains("h") && !parent(row).isEmpty();
    }

    private static Optional<Indices> tasks(Fields row) {
        try {
            return Optional.of(row.get("tasks")).filter(text -> !text.isEmpty()).map(Indices::parse);
        } catch (IllegalArgumentException unreadable) {
            return Optional.empty();
        }
    }

    private static Optional<Instant> time(String text) {
        try {
            return text.isEmpty()
                    ? Optional.empty()
                    : Optional.of(LocalDateTime.parse(text).toInstant(ZoneOffset.UTC));
        } catch (DateTimeParseException unreadable) {
            return Optional.empty();
        }
    }

    /** A plain job's reason stands under task 1. A job that has gone meanwhile has none. */
    private static Map<NativeId, String> errors(Transport transport, Set<String> jobs) {
        Map<NativeId, String> reasons = new HashMap<>();
        for (List<String> batch : Command.batches(jobs)) {
            Matcher line = DETAIL.matcher(transport
                    .run(Command.of("qstat", "-j", String.join(",", batch)))
                    .stdout());
            String job = "";
            while (line.find()) {
                if (line.group(1) != null) {
                    job = line.group(1);
                } else {
                    reasons.putIfAbsent(
                            NativeId.of(job, Values.count(line.group(2))),
                            line.group(3).strip());
                }
            }
        }
        return reasons;
    }
}
