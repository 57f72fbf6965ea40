package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.api.Verification;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.spi.variables.JobVariables.Meaning;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.MissingCommandException;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Speaks to Slurm through its commands. It is public for {@link ServiceLoader}; programs call {@link Slurm#adapter}. */
public final class SlurmAdapter implements SchedulerAdapter {
    /** From 26.05 on, a job's cgroup is named by its SLUID unless the site says otherwise. */
    private static final String CGROUPS = "$SLURM_JOB_ID${SLURM_JOB_SLUID:+ $SLURM_JOB_SLUID}";

    /** Steps get the job's environment whatever the job inherited, and its threads, which some releases do not pass on. */
    private static final String PROLOGUE = """
            export SLURM_EXPORT_ENV=ALL
            [ -z "${SLURM_CPUS_PER_TASK-}" ] || export SRUN_CPUS_PER_TASK="$SLURM_CPUS_PER_TASK"
            """;

    private static final Pattern SHELL_SIGNAL = Pattern.compile("R?BR?:(?:SIG)?([A-Z0-9]+)(?:@\\d+)?");

    private static final JobVariables VARIABLES = JobVariables.NONE
            .with(Meaning.ID, "SLURM_JOB_ID")
            .with(Meaning.INDEX, "SLURM_ARRAY_TASK_ID")
            .with(Meaning.HOST_RANGES, "SLURM_JOB_NODELIST")
            .with(Meaning.NODE_CPUS, "SLURM_CPUS_ON_NODE")
            .with(Meaning.NODE_MIB, "SLURM_MEM_PER_NODE")
            .with(Meaning.CPU_MIB, "SLURM_MEM_PER_CPU")
            .with(Meaning.END_TIME, "SLURM_JOB_END_TIME")
            .with(Meaning.SCRATCH, "SLURM_TMPDIR")
            .withAll("SLURMD?_\\w+|SRUN_\\w+|ENVIRONMENT", "SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT)");

    private static final Traits TRAITS = Traits.of(NodeScript.JOB, "$SLURM_ARRAY_TASK_ID")
            .inJob(CGROUPS, PROLOGUE, "SLURM_SUBMIT_DIR")
            .withLauncher("srun")
            .withStepSignal(NodeScript.SIGNAL_STEPS)
            .withVariables(VARIABLES)
            .withArrays(1000, Traits.Waiting.TASKS)
            .withOwnIndices(indices -> true)
            .withLeavingArray(
                    "unset SLURM_ARRAY_JOB_ID SLURM_ARRAY_TASK_ID SLURM_ARRAY_TASK_MIN SLURM_ARRAY_TASK_MAX SLURM_ARRAY_TASK_STEP SLURM_ARRAY_TASK_COUNT")
            .withHeraldSignal("CONT")
            .withMemoryKillWords(States.OVER_MEMORY);

    /** The variables that give {@code sbatch} options, once the adapter is connected. */
    private final Map<String, String> environment;

    /** Makes the adapter, which has no state. */
    public SlurmAdapter() {
        this(Map.of());
    }

    private SlurmAdapter(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public String dialect() {
        return Slurm.DIALECT;
    }

    @Override
    public Traits traits() {
        return TRAITS;
    }

    @Override
    public SchedulerAdapter connect(Transport transport) {
        for (String program : List.of("sbatch", "squeue", "scancel", "scontrol")) {
            if (!transport.has(program)) {
                throw new MissingCommandException(program, transport.toString());
            }
        }
        Map<String, String> options =
                ImmutableMap.copyOf(Maps.filterKeys(transport.environment(), name -> name.startsWith("SBATCH_")));
        return options.equals(environment) ? this : new SlurmAdapter(options);
    }

    /** Asks the controller, since the commands are also installed on machines that belong to no cluster. */
    @Override
    public SchedulerAdapter identify(Transport transport) {
        SchedulerAdapter connected = connect(transport);
        CommandResult ping = transport.run(Commands.of("scontrol", "ping"));
        if (!ping.stdout().contains(" is UP")) {
            throw ping.failure(words -> new SchedulerException("No Slurm controller answers here: " + words));
        }
        return connected;
    }

    @Override
    public List<Site> sites() {
        return List.of(Slurm.vsc3());
    }

    @Override
    public Site discover(Transport transport) {
        return Discovery.site(transport);
    }

    /** A raw option that names a partition or a cluster takes the choice out of jqsub's hands. */
    @Override
    public boolean needsDiscovery(JobSpec spec) {
        Map<String, String> raw = Options.raw(spec);
        return !raw.containsKey("partition") && !raw.containsKey("clusters");
    }

    @Override
    public void describe(Request request, Directives directives) {
        Header.describe(request, directives);
    }

    @Override
    public List<String> header(Submission submission) {
        List<String> lines = new ArrayList<>(Lists.transform(Header.directives(submission), "#SBATCH "::concat));
        submission
                .tracking()
                .flatMap(tracking -> OwnScript.of(submission, environment))
                .ifPresent(script -> lines.addAll(script.commands()));
        return lines;
    }

    @Override
    public String nativeName(Submission submission) {
        return Header.name(submission, OwnScript.of(submission, environment));
    }

    @Override
    public Optional<NodeCommands> nodeCommands() {
        return Optional.of(new FromNode());
    }

    @Override
    public NodeSteps nodeSteps(Submission submission) {
        Optional<OwnScript> script = OwnScript.of(submission, environment);
        Matcher signal = SHELL_SIGNAL.matcher(Ascii.toUpperCase(script.flatMap(own -> own.outranking("signal"))
                .orElseGet(() -> Options.read(submission.directives()).getOrDefault("signal", ""))));
        NodeSteps steps = NodeScript.at(
                submission.request().site(),
                !signal.matches() ? "" : signal.group(1).equals("15") ? "TERM" : signal.group(1));
        return script.map(own -> own.steps(steps)).orElse(steps);
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        return Sbatch.submit(transport, submission, script);
    }

    @Override
    public Verification verify(Transport transport, Submission submission, String script) {
        return Sbatch.verify(transport, submission, script);
    }

    @Override
    public int arrayLimit(Transport transport) {
        Config config = Config.read(transport);
        // MaxArraySize is one more than the highest index, and jqsub's arrays count from 1.
        int byIndex = requireNonNullElse(Ints.tryParse(config.get("MaxArraySize")), TRAITS.arraySize() + 1) - 1;
        String byCount = Fields.settings(config.get("SchedulerParameters").replace(',', ' '))
                .getOrDefault("max_array_tasks", "");
        return Math.max(1, Math.min(byIndex, requireNonNullElse(Ints.tryParse(byCount), byIndex)));
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        return withToken(Squeue.list(transport, JobFilter.mine()), token)
                .or(() -> withToken(Sacct.recent(transport, since), token));
    }

    /** A submission that Slurm refused can leave a failed job that never got a node. */
    private static Optional<String> withToken(List<Observation> rows, String token) {
        return rows.stream()
                .filter(row -> row.token().equals(token))
                .filter(row -> !row.nativeState().equals("FAILED")
                        || !row.usage().hosts().isEmpty())
                .map(Observation::job)
                .findFirst();
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return Squeue.query(transport, jobs, anyOwner);
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        return Squeue.list(transport, filter);
    }

    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        return Sacct.history(transport, jobs, since);
    }

    @Override
    public Optional<Outcome> outcomeInLog(String tail) {
        return States.inLog(tail);
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        return Control.act(transport, action, ids);
    }

    @Override
    public void signal(Transport transport, Signal signal, List<NativeId> ids) {
        Control.signal(transport, signal, ids);
    }

    /** A terminal reaches only the first task, so an MPI command gets none. */
    @Override
    public List<String> interactive(Request request, List<String> directives, List<String> command) {
        List<String> words = new ArrayList<>(List.of("srun"));
        directives.forEach(directive -> words.addAll(Options.words(directive)));
        request.spec().name().ifPresent(name -> words.add("--job-name=" + name));
        if (command.isEmpty() || !request.resources().isMpi()) {
            words.add("--pty");
        }
        words.addAll(command.isEmpty() ? List.of("bash") : request.inDirectory(command));
        return words;
    }

    @Override
    public String format(NativeId id) {
        return Ids.format(id);
    }

    @Override
    public Optional<NativeId> parse(String id) {
        return Ids.parse(id);
    }
}
