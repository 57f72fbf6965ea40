package io.github.jqsub.lsf;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the queue: as JSON from LSF, and as a table from volclava, whose {@code bjobs -o} crashes. */
final class Bjobs {
    private static final String FIELDS =
            "jobid jobindex stat user queue job_name job_description exit_code exit_reason pend_reason exec_host max_mem cpu_used";

    /** All values are strings. A quote that LSF did not escape is taken as text, unless the value can end there. */
    private static final Pattern PAIR =
            Pattern.compile("\"([A-Z_]++)\"\\s*+:\\s*+\"((?:[^\"\\\\\\n]++|\\\\.|\"(?!\\s*+(?:,\\s*+\"|})))*+)\"");

    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");
    private static final Pattern COMPLETE = Pattern.compile("(?s)\"RECORDS\".*]\\s*+}\\s*+\\z");
    private static final Pattern ROW = Pattern.compile(
            "(?m)^(\\d++) ++(\\S++) ++([A-Z]++) ++(\\S++) ++\\S++ ++(\\S++) ++(.*?(?:\\[(\\d{1,9})])?) ++\\w{3} ++\\d++ \\d\\d:\\d\\d(?: \\d{4})? *+$");
    private static final Pattern NOT_FOUND = Pattern.compile("Job <.*> is not found|No (?:\\w+ )?job found.*");
    private static final Pattern STUCK = Pattern.compile("(?i)Dependency condition invalid or never satisfied");
    private static final Pattern SIZE = Pattern.compile("(?=.*[1-9])(\\d{1,6}(?:\\.\\d{1,9})? [KMGT])bytes");
    private static final Pattern TIME =
            Pattern.compile("(?:(\\d{1,9}):(\\d\\d):)?(\\d{1,12})(?:\\.(\\d))?(?: second\\(s\\))?");

    /** Nothing is known of a job that is UNKWN or ZOMBI, whose host does not answer. */
    private static final Map<String, JobState> STATES = Map.of(
            "PEND",
            JobState.PENDING,
            "WAIT",
            JobState.PENDING,
            "PROV",
            JobState.PENDING,
            "PSUSP",
            JobState.HELD,
            "RUN",
            JobState.RUNNING,
            "USUSP",
            JobState.SUSPENDED,
            "SSUSP",
            JobState.SUSPENDED);

    private Bjobs() {}

    static List<Observation> list(Transport transport, Cluster cluster, JobFilter filter) {
        String user = filter.everyone() ? "all" : filter.user().orElseGet(transport::user);
        return read(
                transport,
                cluster,
                filter.states().contains(JobState.ENDED) ? List.of("-a", "-u", user) : List.of("-u", user));
    }

    static List<Observation> query(Transport transport, Cluster cluster, Set<String> jobs) {
        return Ids.batches(jobs.stream().map(NativeId::of)).stream()
                .flatMap(ids ->
                        read(
                                transport,
                                cluster,
                                ImmutableList.<String>builder()
                                        .add("-a")
                                        .addAll(ids)
                                        .build())
                                .stream())
                .toList();
    }

    /** volclava shows a job's description only in its long form. */
    static Optional<String> find(Transport transport, Cluster cluster, String token) {
        List<String> mine = List.of("-a", "-u", transport.user());
        List<Observation> rows = cluster.isVolclava()
                ? Bhist.rows(
                        run(transport, Commands.of("bjobs", "-UF").withArguments(mine), text -> text.contains("Job <")))
                : read(transport, cluster, mine);
        return rows.stream()
                .filter(row -> row.token().equals(token))
                .map(Observation::job)
                .findFirst();
    }

    private static List<Observation> read(Transport transport, Cluster cluster, List<String> arguments) {
        return cluster.isVolclava()
                ? table(run(
                        transport,
                        Commands.of("bjobs", "-w").withArguments(arguments),
                        text -> text.startsWith("JOBID ")))
                : json(run(
                        transport,
                        Commands.of("bjobs", "-o", FIELDS, "-json").withArguments(arguments),
                        COMPLETE.asPredicate()));
    }

    /** The exit code says little, since an unknown id or an empty queue may count as a failure. Without its daemon, bjobs can print an empty list. */
    private static String run(Transport transport, Command bjobs, Predicate<String> isListing) {
        CommandResult result = transport.run(bjobs);
        if (Commands.gotNoAnswer(result)) {
            throw result.failure(SchedulerUnavailableException::new);
        } else if (NOT_FOUND.matcher(result.words()).lookingAt()
                && result.words().lines().allMatch(NOT_FOUND.asMatchPredicate())) {
            return "";
        }
        boolean onlyMisses = (result.exitedWith(254) || result.exitedWith(255))
                && result.stderr().strip().lines().allMatch(NOT_FOUND.asMatchPredicate());
        if (!(result.succeeded() || onlyMisses) || !isListing.test(result.stdout())) {
            throw result.failure(SchedulerException::new);
        }
        return result.stdout();
    }

    private static List<Observation> table(String text) {
        return ROW.matcher(text)
                .results()
                .flatMap(row -> row(Map.of(
                                "JOBID",
                                row.group(1),
                                "USER",
                                row.group(2),
                                "STAT",
                                row.group(3),
                                "QUEUE",
                                row.group(4),
                                "EXEC_HOST",
                                row.group(5),
                                "JOB_NAME",
                                row.group(6),
                                "JOBINDEX",
                                requireNonNullElse(row.group(7), "0")))
                        .stream())
                .toList();
    }

    /** Each record starts with the first of the fields that were asked for. */
    private static List<Observation> json(String text) {
        List<Observation> rows = new ArrayList<>();
        Map<String, String> fields = new HashMap<>();
        for (Matcher pair = PAIR.matcher(text); pair.find(); ) {
            if (pair.group(1).equals("JOBID")) {
                row(fields).ifPresent(rows::add);
                fields.clear();
            }
            fields.put(pair.group(1), unescaped(pair.group(2)));
        }
        row(fields).ifPresent(rows::add);
        return rows;
    }

    private static String unescaped(String value) {
        return value.indexOf('\\') < 0
                ? value
                : ESCAPE.matcher(value)
                        .replaceAll(escape -> Matcher.quoteReplacement(
                                escape.group(1) != null
                                        ? Character.toString(Integer.parseInt(escape.group(1), 16))
                                        : ("\\" + escape.group(2))
                                                .replaceFirst("\\\\([^bfnrt\\\\])", "$1")
                                                .translateEscapes()));
    }

    private static Optional<Observation> row(Map<String, String> fields) {
        UnaryOperator<String> field = name -> fields.getOrDefault(name, "");
        if (fields.containsKey("ERROR")) {
            if (!NOT_FOUND.matcher(field.apply("ERROR")).matches()) {
                throw new SchedulerException(
                        "bjobs cannot tell of job " + field.apply("JOBID") + ": " + field.apply("ERROR"));
            }
            return Optional.empty();
        }
        String index = field.apply("JOBINDEX");
        return Ids.parse(field.apply("JOBID") + (index.isEmpty() ? "" : "[" + index + "]"))
                .map(id -> {
                    String state = field.apply("STAT");
                    String reason = field.apply(state.equals("PEND") ? "PEND_REASON" : "EXIT_REASON")
                            .strip();
                    Observation.Builder row = Ids.row(
                                    id, state, field.apply("JOB_NAME"), field.apply("USER"), field.apply("QUEUE"))
                            .token(Header.tokenIn(field.apply("JOB_DESCRIPTION")))
                            .reason(reason)
                            .usage(usage(field));
                    if (state.equals("EXIT") && !fields.containsKey("EXIT_REASON")) {
                        // The table does not say how it ended, which leaves that to the history.
                        row.state(JobState.ENDED);
                    } else if (state.equals("DONE") || state.equals("EXIT")) {
                        Endings.set(row, state.equals("DONE"), reason);
                        Optional.ofNullable(Ints.tryParse(field.apply("EXIT_CODE")))
                                .ifPresent(row::exitCode);
                    } else {
                        Optional.ofNullable(STATES.get(state)).ifPresent(row::state);
                    }
                    return (STUCK.matcher(reason).find() ? row.stuck() : row).build();
                });
    }

    /** Times are left out, since they come without year, seconds or zone. Hosts are listed as {@code 4*a:b}. */
    private static Usage usage(UnaryOperator<String> field) {
        List<String> hosts = Splitter.on(':')
                .omitEmptyStrings()
                .splitToStream(field.apply("EXEC_HOST"))
                .map(host -> host.substring(host.indexOf('*') + 1))
                .filter(host -> !host.equals("-"))
                .distinct()
                .toList();
        Optional<Duration> cpuTime = Optional.of(TIME.matcher(field.apply("CPU_USED")))
                .filter(Matcher::matches)
                .map(time -> Duration.ofHours(Option.group(time, 1))
                        .plusMinutes(Option.group(time, 2))
                        .plusSeconds(Option.group(time, 3))
                        .plusMillis(100 * Option.group(time, 4)));
        Optional<Memory> peak = Optional.of(SIZE.matcher(field.apply("MAX_MEM")))
                .filter(Matcher::matches)
                .map(size -> Memory.parse(size.group(1)));
        return new Usage(Optional.empty(), Optional.empty(), Optional.empty(), hosts, cpuTime, peak);
    }
}
