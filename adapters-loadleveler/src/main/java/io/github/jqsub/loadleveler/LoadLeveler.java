package io.github.jqsub.loadleveler;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.spi.variables.JobVariables.Meaning;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * IBM LoadLeveler, at the address {@code loadleveler}. Arrays and packed jobs are steps of one job. {@link BlueGene} has
 * the options of Blue Gene jobs.
 */
public final class LoadLeveler implements SchedulerAdapter {
    static final String DIALECT = "loadleveler";

    private static final LoadLeveler ADAPTER = new LoadLeveler();
    private static final Traits TRAITS = Traits.of("${LOADL_STEP_ID}", "$((${LOADL_STEP_ID##*.} + 1))")
            .inJob("", "", "LOADL_STEP_INITDIR")
            .withVariables(JobVariables.NONE
                    .with(Meaning.ID, "LOADL_STEP_ID")
                    .with(Meaning.TASK_FILE, "LOADL_HOSTFILE")
                    .with(Meaning.TASK_LIST, "LOADL_PROCESSOR_LIST")
                    .withAll("LOADL_\\w+|LOADLBATCH", "LOADL_CONFIG"))
            .withArrays(1000, Traits.Waiting.NOTHING);

    private static final Pattern SUBMITTED =
            Pattern.compile("llsubmit: The job \"([^\"]+)\"(?: with \\d+ job steps?)? has been submitted\\.?");

    // A site's filter prints words of its own. So LoadLeveler's are known by their form from the start of a line.
    private static final Pattern MAYBE_SUBMITTED = Pattern.compile("(?m)^llsubmit: The job .* has been submitted");
    private static final Pattern NOT_SUBMITTED = Pattern.compile("(?m)^llsubmit: .*has not been submitted");
    private static final Pattern NO_CONTACT = Pattern.compile("(?m)^[\\d/: ]*?(?:(?:ll|LoadL)\\w*: +)?2539-\\d{3} ");

    /** For {@link java.util.ServiceLoader}; programs call {@link #adapter}. */
    public LoadLeveler() {}

    /** Returns the adapter, for {@code Schedulers.builder}. */
    public static SchedulerAdapter adapter() {
        return ADAPTER;
    }

    @Override
    public String dialect() {
        return DIALECT;
    }

    @Override
    public Traits traits() {
        return TRAITS;
    }

    @Override
    public SchedulerAdapter connect(Transport transport) {
        if (!transport.has("llsubmit")) {
            throw new SchedulerException("LoadLeveler was not found: llsubmit is not on the PATH");
        }
        return this;
    }

    @Override
    public SchedulerAdapter identify(Transport transport) {
        connect(transport).list(transport, JobFilter.mine());
        return this;
    }

    @Override
    public List<Site> sites() {
        return List.of(Jubl.SITE);
    }

    @Override
    public Site discover(Transport transport) {
        CommandResult classes = transport.run(Queries.command("llclass", "-l"));
        String listing = classes.checkedStdout();
        String status = transport.has("llstatus")
                ? transport.run(Queries.command("llstatus")).stdout()
                : "";
        return Classes.site(listing, status, transport.user())
                .orElseThrow(() -> classes.failure(SchedulerException::new));
    }

    @Override
    public boolean needsDiscovery(JobSpec spec) {
        return Classes.matters(spec)
                || spec.resources().tasks() > 1
                || spec.resources().memory().isPresent();
    }

    @Override
    public void describe(Request request, Directives directives) {
        Keywords.describe(request, directives);
    }

    @Override
    public List<String> header(Submission submission) {
        return CommandFile.header(submission);
    }

    @Override
    public String nativeName(Submission submission) {
        return CommandFile.name(submission);
    }

    @Override
    public List<String> launch(Request request, List<String> launcher, List<String> command) {
        return Partition.of(request)
                .map(partition -> Mpirun.batch(request, partition, launcher, command))
                .orElseGet(() -> SchedulerAdapter.super.launch(request, launcher, command));
    }

    @Override
    public List<String> interactive(Request request, List<String> directives, List<String> command) {
        return Partition.of(request)
                .map(partition -> Mpirun.interactive(request, partition, directives, command))
                .orElseGet(() -> SchedulerAdapter.super.interactive(request, directives, command));
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        Command llsubmit = Queries.command("llsubmit", "-").withInput(script);
        CommandResult result = transport.run(submission
                .tracking()
                .map(tracking -> llsubmit.in(tracking.directory()).hiding(tracking.hiddenVariables()))
                .orElse(llsubmit));
        return Accepted.read(result, LoadLeveler::submitted).orElseThrow(() -> result.failure(failureOf(result)));
    }

    private static Optional<String> submitted(String line) {
        Matcher answer = SUBMITTED.matcher(line);
        return answer.matches() ? Ids.parse(answer.group(1)).map(id -> answer.group(1)) : Optional.empty();
    }

    private static Function<String, SchedulerException> failureOf(CommandResult result) {
        boolean notSubmitted = NOT_SUBMITTED.matcher(result.words()).find();
        if (result.wasCutShort() || MAYBE_SUBMITTED.matcher(result.words()).find()) {
            return SchedulerException::new;
        }
        if (NO_CONTACT.matcher(result.words()).find()) {
            return notSubmitted ? SchedulerUnavailableException::new : SchedulerException::new;
        }
        // A site's filter refuses in its own words. Silence, or death by a signal, proves nothing.
        int code = result.exitCode().orElseThrow();
        boolean refused =
                code != 0 && (code < 128 || code == 255) && !result.words().isEmpty();
        return notSubmitted || refused ? JobRejectedException::new : SchedulerException::new;
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        return list(transport, JobFilter.mine()).stream()
                .filter(row -> row.token().equals(token))
                .map(Observation::job)
                .findFirst();
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return new Queries(transport).live(jobs, anyOwner);
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        Queries queries = new Queries(transport);
        return Steps.observe(
                filter.everyone()
                        ? queries.ofEveryone()
                        : queries.ofUser(filter.user().orElseGet(transport::user)));
    }

    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        return new Queries(transport).history(jobs);
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        Command command = switch (action) {
            case CANCEL -> Queries.command("llcancel");
            case HOLD -> Queries.command("llhold");
            case RELEASE -> Queries.command("llhold", "-r");
        };
        Map<NativeId, String> refused = new LinkedHashMap<>();
        for (List<String> batch : Command.batches(Lists.transform(ids, Ids::format))) {
            CommandResult result = transport.run(command.withArguments(batch));
            if (result.wasCutShort() || (!result.succeeded() && Queries.lostContact(result))) {
                throw result.failure(SchedulerUnavailableException::new);
            }
            if (!result.succeeded()) {
                batch.forEach(id -> refused.put(Ids.parse(id).orElseThrow(), result.words()));
            }
        }
        if (!refused.isEmpty()) {
            refused.keySet().retainAll(notActedOn(transport, action, refused.keySet()));
        }
        return refused;
    }

    /** A failed command does not say in any fixed words which ids it failed for, so the queue is asked. */
    private Set<NativeId> notActedOn(Transport transport, Action action, Set<NativeId> ids) {
        Set<NativeId> left = new HashSet<>();
        for (Observation row : query(transport, ids.stream().map(NativeId::job).collect(toImmutableSet()), true)) {
            boolean held = row.state().equals(Optional.of(JobState.HELD));
            if (!row.hasEnded() && (action == Action.CANCEL || held == (action == Action.RELEASE))) {
                left.add(NativeId.of(row.job()));
                left.add(NativeId.of(
                        row.job(), row.tasks().map(tasks -> tasks.get(0)).orElse(1)));
            }
        }
        return left;
    }

    @Override
    public String format(NativeId id) {
        return Ids.format(id);
    }

    @Override
    public Optional<NativeId> parse(String id) {
        return Ids.parse(id.strip());
    }
}
