package io.github.jqsub.pbs;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.spi.variables.JobVariables.Meaning;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the two dialects share: the commands' names, most directives, and the form of ids and listings. */
abstract sealed class PbsAdapter implements SchedulerAdapter permits PbsPro, Torque {
    /** Both read a directive, or a list of parents, into a buffer of little more than this. */
    private static final int LONGEST_DIRECTIVE = 2000;

    /** Lists a job from within. A node may have no {@code qstat}, or no way to the server, and must not wait long for it. */
    static final String OWN_LISTING = "TZ=UTC0 timeout 5 qstat -f \"$PBS_JOBID\" 2>/dev/null";

    private static final DateTimeFormatter START = DateTimeFormatter.ofPattern("uuuuMMddHHmm.ss", Locale.ROOT);

    /** With these, qsub would not queue the script as one job, print its id and return. */
    private static final Pattern RESERVED = Pattern.compile("-[JtIz](?: .*)?|-W \"?(?:.*,)?block=[tTyY1].*");

    private static final Pattern KILLED =
            Pattern.compile("=>> PBS: job killed: (walltime|p?cput|p?v?mem) .*exceeded limit");
    private static final Pattern BROKEN_LINK = Pattern.compile(
            "protocol|end of file|premature|timed out|time-?out|reset by peer|broken pipe|socket|system error|internal",
            Pattern.CASE_INSENSITIVE);

    final Version version;
    private final JobRows rows;
    private final String unwrapped;

    /** Takes the flag with which {@code qstat -f} prints each value on one line. */
    PbsAdapter(Version version, JobRows rows, String unwrapped) {
        this.version = version;
        this.rows = rows;
        this.unwrapped = unwrapped;
    }

    /** Writes CPUs, nodes, GPUs and memory. */
    abstract void allocate(Request request, Directives directives);

    /** Returns the directives for the array and rerunning. */
    abstract List<String> identity(Submission submission);

    /** Returns the kind of dependency that waits for any end of this parent. */
    abstract String afterAny(NativeId parent);

    /** Returns the submit command, with the options that every call needs. */
    abstract Command qsub();

    /** Returns the options with which the job shows its token, as a rule in the name of its log. */
    abstract List<String> logging(Submission.Tracking tracking, boolean array);

    /** Returns the kind of refusal that an exit code of {@code qsub} stands for. */
    abstract Function<String, SchedulerException> refusal(int exitCode);

    /** Returns whether the site's own code has refused a job, in words that may be any at all. */
    abstract boolean isSitesRefusal(CommandResult qsub);

    /** Returns whether {@code qstat -f -u} is known to print full records rather than a table. */
    abstract boolean selectsByUser();

    /** Returns the command that lists every node. */
    abstract Command pbsnodes();

    /** Returns an interactive job's command line, changed to run a command in place of the user's shell. */
    abstract List<String> running(List<String> qsub, List<String> command);

    @Override
    public void describe(Request request, Directives directives) {
        ResourceRequest resources = request.resources();
        JobSpec spec = request.spec();
        List<String> raw = spec.options().stream()
                .filter(option -> option.isRaw() && option.dialect().equals(dialect()))
                .map(NativeOption::value)
                .toList();
        for (Option option : QsubReader.options(raw, dialect())) {
            if (!request.placement().isInteractive()
                    && RESERVED.matcher(option.text()).matches()) {
                throw new JobRejectedException(
                        "The raw option " + option.text() + " would keep jqsub from following the job");
            }
        }
        request.placement().queueToName().ifPresent(queue -> directives.add(Setting.QUEUE, "-q " + queue));
        resources.gpuType().ifPresent(type -> directives.refuse(Setting.GPUS, "a type of GPU", type));
        allocate(request, directives);
        resources.wallTime().ifPresent(time -> directives.add(Setting.WALL_TIME, "-l walltime=" + Times.clock(time)));
        resources
                .cpuTime()
                .ifPresent(time -> resources
                        .totalCpus()
                        .ifPresentOrElse(
                                cpus -> directives.add(
                                        Setting.CPU_TIME, "-l cput=" + Times.clock(time.multipliedBy(cpus))),
                                () -> directives.refuse(
                                        Setting.CPU_TIME,
                                        "CPU time per CPU on nodes of unknown size",
                                        Times.clock(time))));
        spec.account().ifPresent(account -> directives.add(Setting.ACCOUNT, "-A " + account));
        spec.mail().ifPresent(mail -> {
            directives.add(Setting.MAIL, "-M " + mail.address());
            directives.add(Setting.MAIL, Option.mailOption(mail.events()));
        });
        request.startTime().ifPresent(time -> directives.add("-a " + START.format(time)));
        if (spec.isRerunnable()) {
            directives.add("-r y");
        }
    }

    /** Returns the values of a typed option, each after a colon. */
    static String suffixes(Request request, String option) {
        return request.spec().options().stream()
                .filter(each -> each.name().equals(option))
                .map(each -> ":" + each.value())
                .collect(joining());
    }

    @Override
    public List<String> header(Submission submission) {
        List<String> lines = new ArrayList<>(List.of("-N " + nativeName(submission)));
        lines.addAll(identity(submission));
        if (submission.held()) {
            lines.add("-h");
        }
        if (hasParents(submission)) {
            lines.add(dependencies(submission));
        }
        if (submission.tracking().isPresent()
                && submission.request().spec().mail().isEmpty()
                && !submission.request().placement().omits(Setting.MAIL)) {
            lines.add("-m n");
        }
        for (String directive : submission.directives()) {
            if (directive.length() > LONGEST_DIRECTIVE || directive.endsWith("\\")) {
                throw JobRejectedException.unsupported(
                        dialect(),
                        "a directive of over " + LONGEST_DIRECTIVE + " characters, or one that ends in a backslash",
                        Ascii.truncate(directive, 80, "..."));
            }
            lines.add(directive);
        }
        return lines.stream().map(line -> "#PBS " + line).toList();
    }

    static boolean hasParents(Submission submission) {
        return !submission.afterSuccess().isEmpty() || !submission.afterEnd().isEmpty();
    }

    /** Waits for any end, as the wrapper checks for success: {@code afterok} is wrong for arrays in both dialects. */
    private String dependencies(Submission submission) {
        Map<String, Set<String>> parents = new TreeMap<>();
        for (NativeId parent : Iterables.concat(submission.afterSuccess(), submission.afterEnd())) {
            parents.computeIfAbsent(afterAny(parent), kind -> new LinkedHashSet<>())
                    .add(format(parent));
        }
        return parents.entrySet().stream()
                .map(kind -> kind.getKey() + ":" + String.join(":", kind.getValue()))
                .collect(joining(",", "-W depend=", ""));
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        if (hasParents(submission)
                && QsubReader.options(submission.directives(), dialect()).stream()
                        .anyMatch(QsubReader::isDependency)) {
            throw new ParentGoneException(
                    "The job has a dependency of its own, which would replace that on its parents");
        }
        if (dependencies(submission).length() > LONGEST_DIRECTIVE) {
            throw new ParentGoneException("The job has more parents than one directive can name");
        }
        try {
            return send(transport, submitting(submission), script);
        } catch (QueueFullException full) {
            throw neverMet(transport, submission, full.output())
                    .map(quota -> new JobRejectedException(
                                    full.getMessage() + "\nThe job alone exceeds the quota " + quota + ".")
                            .initCommand(full.command().orElseThrow(), full.exitCode(), full.output()))
                    .orElse(full);
        }
    }

    /** The wrapper puts a script's logs where {@code -k} says. The log of PBS must still reach the spool. */
    private static boolean keepsLogs(Submission submission) {
        return submission.request().asWritten().isPresent()
                && submission.directives().stream().anyMatch(line -> line.startsWith("-k "));
    }

    private Optional<String> neverMet(Transport transport, Submission submission, String refusal) {
        try {
            return new Quotas(server(transport), queues(transport), words(submission.directives())).neverMet(refusal);
        } catch (SchedulerException e) {
            return Optional.empty(); // The next refusal brings another look.
        }
    }

    /** Neither dialect has a dry run, so the job's directives are submitted held, with no command, and deleted again. */
    @Override
    public Verification verify(Transport transport, Submission submission, String script) {
        Accepted trial;
        try {
            trial = send(
                    transport,
                    qsub().withArguments("-h", "-m", "n", "-j", "oe", "-o", "/dev/null"),
                    "#!/bin/sh\n" + String.join("\n", header(submission)) + "\nexit 0\n");
        } catch (JobRejectedException | QueueFullException e) {
            return new Verification(false, e.output());
        }
        try {
            control(transport, Action.CANCEL, List.of(NativeId.of(trial.job())))
                    .values()
                    .forEach(words -> {
                        throw new SchedulerException(words);
                    });
        } catch (SchedulerException e) {
            throw new SchedulerException(
                    "The held trial job " + trial.job() + " is still in the queue: " + e.getMessage(), e);
        }
        return new Verification(
                true, (trial.warning() + "\nAccepted as the held job " + trial.job() + ", which was deleted.").strip());
    }

    private Accepted send(Transport transport, Command qsub, String script) {
        CommandResult result = transport.run(qsub.hiding("PBS_DPREFIX"::equals).withInput(script));
        Optional<Accepted> accepted = Accepted.read(result, PbsAdapter::jobIn);
        if (result.succeeded() && accepted.isPresent()) {
            return accepted.get();
        }
        if (accepted.isEmpty() && !result.wasCutShort() && isSitesRefusal(result)) {
            throw result.failure(JobRejectedException::new);
        }
        if (Complaints.isUnreachable(result) && !result.wasCutShort()) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        boolean inDoubt = result.succeeded()
                || result.wasCutShort()
                || accepted.isPresent()
                || result.words().isEmpty()
                || BROKEN_LINK.matcher(result.stderr()).find();
        throw result.failure(
                inDoubt ? SchedulerException::new : refusal(result.exitCode().orElseThrow()));
    }

    @Override
    public Optional<Outcome> outcomeInLog(String tail) {
        return KILLED.matcher(tail)
                .results()
                .reduce((first, last) -> last)
                .map(limit -> limit.group(1).endsWith("mem") ? Outcome.OUT_OF_MEMORY : Outcome.TIMED_OUT);
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        // An array's own row is there before its tasks are.
        return withToken(listOf(transport, qstat(), transport.user()), token);
    }

    static Optional<String> withToken(List<Observation> rows, String token) {
        return rows.stream()
                .filter(row -> row.token().equals(token))
                .map(Observation::job)
                .findFirst();
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        if (filter.everyone()) {
            return read(transport.run(qstat("-t")), List.of());
        }
        return listOf(transport, qstat("-t"), filter.user().orElse(transport.user()));
    }

    final List<Observation> listOf(Transport transport, Command qstat, String user) {
        Command command = selectsByUser() ? qstat.withArguments("-u", user) : qstat;
        return read(transport.run(command), List.of()).stream()
                .filter(row -> row.user().equals(user))
                .toList();
    }

    /** Returns a full listing's command, with times in UTC and without the variables that hide jobs. */
    final Command qstat(String... flags) {
        return Command.of("qstat")
                .withArguments(flags)
                .withArguments("-f", unwrapped)
                .withVariable("TZ", "UTC0")
                .hiding(name -> name.startsWith("PBS_QSTAT_"));
    }

    /** Reads a listing, spelling the jobs that were asked for as they were asked for. */
    final List<Observation> read(CommandResult result, List<String> asked) {
        return read(rows, result, asked);
    }

    static List<Observation> read(JobRows rows, CommandResult result, List<String> asked) {
        Set<String> exact = new HashSet<>(asked);
        Map<String, String> byLocalId = new HashMap<>();
        asked.forEach(job -> byLocalId.put(Ids.local(job), job));
        return rows.read(
                Complaints.complete(result),
                job -> exact.contains(job) ? job : byLocalId.getOrDefault(Ids.local(job), job));
    }

    /** Acts on jobs with the dialect's own commands, and returns the words for those that it would not act on. */
    abstract Map<NativeId, String> act(Transport transport, Action action, List<NativeId> ids);

    /** Neither dialect tells a release that leaves a job held from that of a job that was not, so the queue is asked. */
    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        Map<NativeId, String> refusals = new LinkedHashMap<>(act(transport, action, ids));
        if (action != Action.RELEASE) {
            return refusals;
        }
        Set<NativeId> released = new LinkedHashSet<>(ids);
        released.removeAll(refusals.keySet());
        Set<String> jobs = released.stream().map(NativeId::job).collect(toImmutableSet());
        for (Observation row : query(transport, jobs, false)) {
            if (row.state().equals(Optional.of(JobState.HELD))) {
                Stream.of(NativeId.of(row.job()), Ids.of(row))
                        .filter(released::contains)
                        .forEach(id -> refusals.putIfAbsent(id, ("It is still held. " + row.reason()).strip()));
            }
        }
        return refusals;
    }

    static Command command(Action action) {
        return Command.of(
                switch (action) {
                    case CANCEL -> "qdel";
                    case HOLD -> "qhold";
                    case RELEASE -> "qrls";
                });
    }

    /** Runs a command on many jobs at once, and returns the words for those that it would not act on. */
    final Map<NativeId, String> runOn(Transport transport, Command command, Collection<NativeId> ids) {
        Map<String, NativeId> byText = new LinkedHashMap<>();
        ids.forEach(id -> byText.put(format(id), id));
        Map<NativeId, String> refusals = new LinkedHashMap<>();
        for (List<String> batch : Command.batches(byText.keySet())) {
            // Torque blames an array's slot limit when the user has no hold on the job.
            Complaints.refusals(transport.run(command.withArguments(batch)), batch, line -> line.contains("slot limit"))
                    .forEach((id, words) -> refusals.put(requireNonNull(byText.get(id)), words));
        }
        return refusals;
    }

    @Override
    public Site discover(Transport transport) {
        return new Queues(
                        server(transport),
                        nodes(transport),
                        transport.user(),
                        Suppliers.memoize(() ->
                                transport.run(Command.of("id", "-gn")).stdout().strip()))
                .site(dialect(), queues(transport));
    }

    private List<Attributes> queues(Transport transport) {
        return records(transport, "-Q", "Queue: ");
    }

    /** Some sites keep {@code pbsnodes} from users, and a cluster that starts nodes on demand may list none. */
    private Nodes nodes(Transport transport) {
        return new Nodes(transport.has("pbsnodes") ? nodeListing(transport.run(pbsnodes())) : "");
    }

    private static String nodeListing(CommandResult result) {
        return result.succeeded() ? result.stdout() : "";
    }

    final Attributes server(Transport transport) {
        return records(transport, "-B", "Server: ").get(0);
    }

    private List<Attributes> records(Transport transport, String flag, String heading) {
        CommandResult result = transport.run(qstat(flag));
        List<Attributes> records = Attributes.all(result.checkedStdout(), heading);
        if (records.isEmpty()) {
            throw result.failure(words -> new SchedulerUnavailableException("No record could be read: " + words));
        }
        return records;
    }

    @Override
    public List<String> interactive(Request request, List<String> directives, List<String> command) {
        List<String> words = new ArrayList<>(List.of("qsub", "-I"));
        words.addAll(words(directives));
        return command.isEmpty() ? List.copyOf(words) : running(words, request.inDirectory(command));
    }

    /** Returns directives as they would stand on a command line. */
    private static List<String> words(List<String> directives) {
        return directives.stream()
                .flatMap(directive -> QsubReader.line(directive).words().stream())
                .toList();
    }

    /** The log is named relative to where qsub runs, as -o cannot carry every path. */
    final Command submitting(Submission submission) {
        Submission.Tracking tracking = submission.tracking().orElseThrow();
        return qsub().withArguments(logging(tracking, submission.isArray()))
                .withArguments(keepsLogs(submission) ? List.of("-k", "n") : List.of())
                .in(tracking.directory())
                .hiding(tracking.hiddenVariables());
    }

    static Optional<String> jobIn(String line) {
        return Ids.parse(line).filter(id -> id.task().isEmpty()).map(NativeId::job);
    }

    @Override
    public Optional<NodeCommands> nodeCommands() {
        return Optional.of(new FromNode(this));
    }

    /** Both stop a suspended job's clock. */
    @Override
    public NodeSteps nodeSteps(Submission submission) {
        Request request = submission.request();
        NodeSteps steps = new NodeSteps(epilogue(request), OWN_LISTING + " | " + secondsLeft(), "");
        return request.asWritten()
                .map(origin -> OwnScript.steps(request, origin, steps))
                .orElse(steps);
    }

    /** Returns what the wrapper must run after the program. */
    String epilogue(Request request) {
        return "";
    }

    /** Returns a filter that makes the seconds left of a running job's full listing, with its times in UTC. */
    abstract String secondsLeft();

    @Override
    public String format(NativeId id) {
        return Ids.format(id);
    }

    @Override
    public Optional<NativeId> parse(String id) {
        return Ids.parse(id);
    }

    /** Returns the traits that both dialects have, given the variable with a task's index. */
    static Traits sharedTraits(String index) {
        return Traits.of("$PBS_JOBID", "$" + index)
                .inJob("${PBS_JOBID%%[!0-9]*}", "", "PBS_O_WORKDIR")
                .withVariables(JobVariables.NONE
                        .with(Meaning.ID, "PBS_JOBID")
                        .with(Meaning.INDEX, "PBS_ARRAY_INDEX", "PBS_ARRAYID")
                        .with(Meaning.CPU_FILE, "PBS_NODEFILE")
                        .with(Meaning.NODE_CPUS, "NCPUS", "PBS_NUM_PPN")
                        .withAll("PBS_\\w+|ENVIRONMENT", "PBS_(SERVER|DEFAULT|CONF_FILE|HOME|EXEC)"))
                .withLeavingArray("unset PBS_ARRAY_INDEX PBS_ARRAY_ID PBS_ARRAYID");
    }
}
