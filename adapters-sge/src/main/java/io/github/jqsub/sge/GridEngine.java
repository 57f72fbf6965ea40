package io.github.jqsub.sge;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.format.Times;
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
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The dialect {@code sge}: Sun, Son of, Open and Univa or Altair Grid Engine. Also makes the options that only Grid
 * Engine has, for {@link JobSpec#withOptions}, and the built-in sites.
 */
public final class GridEngine implements SchedulerAdapter {
    static final String DIALECT = "sge";

    private static final Pattern ID = Pattern.compile("([1-9]\\d{0,18})(?:\\.(?:([1-9]\\d{0,8})|undefined))?");
    private static final Pattern FAMILY = Pattern.compile("(?m)^(?:SGE|GE|OGS/GE|UGE|AGE|OCS|GCS) \\d|\\[-g c]");
    private static final Pattern NAME = Pattern.compile("[\\w*?][\\w.*?+-]*");

    /** A job within these bounds fits an ordinary queue anywhere, soft limits included. */
    private static final Duration MODEST_TIME = Duration.ofHours(4);

    private static final Memory MODEST_MEMORY = Memory.gib(4);

    /** Open Cluster Scheduler's are like {@code ocs6444.12.scope}, and {@code ocs6444-jobs-12.slice} for a parallel job. */
    private static final String CGROUPS = "$JOB_ID *.$JOB_ID *-jobs-$JOB_ID";

    private static final JobVariables VARIABLES = JobVariables.NONE
            .with(Meaning.ID, "JOB_ID")
            .with(Meaning.MARK, "SGE_TASK_ID", "SGE_JOB_SPOOL_DIR")
            .with(Meaning.INDEX, "SGE_TASK_ID")
            .with(Meaning.SLOT_FILE, "PE_HOSTFILE")
            .with(Meaning.JOB_CPUS, "NSLOTS")
            .withAll(
                    "SGE_\\w+|JOB_(NAME|SCRIPT)|NHOSTS|NQUEUES|PE|QUEUE|REQUEST|REQNAME|RESTARTED|ENVIRONMENT|ARC",
                    "SGE_(ROOT|CELL|CLUSTER_NAME|QMASTER_PORT|EXECD_PORT)");

    /**
     * MPI starts its ranks through {@code qrsh -inherit}, which finds the job's slots by the number of its task. If one of its polls
     * finds an interactive job on its way to the node, {@code qrsh} takes it for finished.
     */
    private static final Traits TRAITS = Traits.of("$JOB_ID.$SGE_TASK_ID", "$SGE_TASK_ID")
            .inJob(CGROUPS, "", "SGE_O_WORKDIR")
            .withArrays(75_000, Traits.Waiting.WHOLE_JOBS)
            .withMeanings(Set.of(99, 100), Set.of("USR1", "XCPU"))
            .withEndSignals("USR2")
            .withVariables(VARIABLES)
            .withOwnIndices(indices -> indices.get(0) > 0 && indices.step().isPresent())
            .withLeavingArray(
                    "export JQSUB_TASK=\"$SGE_TASK_ID\" SGE_TASK_ID=undefined SGE_TASK_FIRST=undefined SGE_TASK_LAST=undefined SGE_TASK_STEPSIZE=undefined")
            .withQuirks(
                    Traits.Quirk.MPI_NEEDS_ITS_TASK,
                    Traits.Quirk.COUNTS_SUSPENSION,
                    Traits.Quirk.INTERACTIVE_MAY_GIVE_UP);

    /** For {@link ServiceLoader}; call {@link #adapter}. */
    public GridEngine() {}

    /** Returns the adapter. */
    public static SchedulerAdapter adapter() {
        return new GridEngine();
    }

    /** Returns the Smithsonian's Hydra, as documented in September 2019. */
    public static Site hydra() {
        return Hydra.SITE;
    }

    /** Returns Leo3 of the University of Innsbruck. */
    public static Site leo3() {
        return Leo.LEO3;
    }

    /** Returns Leo3e of the University of Innsbruck. */
    public static Site leo3e() {
        return Leo.LEO3E;
    }

    /** Returns the option that takes the job's CPUs from this parallel environment, or wildcard, instead of a chosen one. */
    public static NativeOption parallelEnvironment(String name) {
        checkArgument(
                NAME.matcher(name).matches(),
                "a parallel environment's name must be letters, digits and . _ + - * ?, got \"%s\"",
                name);
        return new NativeOption(DIALECT, Layout.NAMED_ENVIRONMENT, name);
    }

    /** Returns the option {@code h_stack}: the stack for each slot. */
    public static NativeOption stack(Memory size) {
        return new NativeOption(DIALECT, "h_stack", Values.write(size));
    }

    /** Returns the option {@code s_rt}: after this time the job gets {@code SIGUSR1}, and ends as timed out. */
    public static NativeOption softWallTime(Duration time) {
        return timeLimit("s_rt", time);
    }

    /** Returns the option {@code h_cpu}: after this processor time for each slot, the job is killed. */
    public static NativeOption hardCpuTime(Duration time) {
        return timeLimit("h_cpu", time);
    }

    private static NativeOption timeLimit(String resource, Duration time) {
        checkArgument(time.compareTo(Duration.ZERO) > 0, "%s must be positive, got %s", resource, time);
        return new NativeOption(DIALECT, resource, Times.clock(time));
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
        CommandResult help = transport.run(Command.of("qstat", "-help"));
        if (!FAMILY.matcher(help.words()).find()) {
            throw help.failure(
                    words -> new SchedulerException("This qstat does not answer as Grid Engine's: " + words));
        }
        return this;
    }

    @Override
    public List<Site> sites() {
        return List.of(hydra(), leo3(), leo3e());
    }

    @Override
    public Site discover(Transport transport) {
        return Discovery.read(transport);
    }

    @Override
    public boolean needsDiscovery(JobSpec spec) {
        ResourceRequest request = spec.resources();
        return spec.queue().isPresent()
                || !request.totalCpus().equals(OptionalInt.of(1))
                || request.isExclusive()
                || request.gpus() > 0
                || request.totalMemory().orElse(MODEST_MEMORY).compareTo(MODEST_MEMORY) > 0
                || request.wallTime().orElse(MODEST_TIME).compareTo(MODEST_TIME) > 0
                || request.cpuTime().orElse(MODEST_TIME).compareTo(MODEST_TIME) > 0;
    }

    @Override
    public void describe(Request request, Directives directives) {
        Header.describe(request, directives);
    }

    @Override
    public List<String> header(Submission submission) {
        return Header.lines(submission);
    }

    @Override
    public String nativeName(Submission submission) {
        return Header.name(submission);
    }

    /** Every job gets them, since a default file or a verifier may add {@code -notify}. */
    @Override
    public Optional<NodeCommands> nodeCommands() {
        return Optional.of(new FromNode());
    }

    @Override
    public NodeSteps nodeSteps(Submission submission) {
        return OwnScript.of(submission)
                .map(script -> script.steps(Announcements.STEPS))
                .orElse(Announcements.STEPS);
    }

    /** Open MPI would start a rank on every slot of the first hosts, and leave none for the ranks' threads. */
    @Override
    public List<String> launch(Request request, List<String> launcher, List<String> command) {
        List<String> words = new ArrayList<>(launcher);
        if (request.spec().launcher().isEmpty() && request.site().launcher().isEmpty()) {
            int threads = request.resources().threadsPerTask();
            Layout.of(request.site(), request.spec(), request.placement())
                    .environment()
                    .filter(environment -> threads > 1 && environment.isOpenMpi() && environment.slotsPerHost() > 0)
                    .ifPresent(environment ->
                            words.addAll(List.of("-npernode", String.valueOf(environment.slotsPerHost() / threads))));
        }
        words.addAll(command);
        return words;
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        return Qsub.submit(transport, submission, script);
    }

    @Override
    public Verification verify(Transport transport, Submission submission, String script) {
        return Qsub.verify(transport, script);
    }

    @Override
    public int arrayLimit(Transport transport) {
        return Discovery.arrayLimit(transport);
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        return Qstat.find(transport, token).or(() -> Qacct.find(transport, token));
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return Qstat.observe(transport, anyOwner ? "*" : transport.user(), jobs::contains);
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        return Qstat.observe(
                transport, filter.everyone() ? "*" : filter.user().orElseGet(transport::user), job -> true);
    }

    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        return Qacct.history(transport, jobs, since);
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        for (NativeId id : ids) {
            // These commands would take anything else for a pattern of job names.
            checkArgument(parse(id.job()).equals(Optional.of(NativeId.of(id.job()))), "not a job number: %s", id.job());
        }
        return Control.apply(transport, action, ids);
    }

    @Override
    public List<String> interactive(Request request, List<String> directives, List<String> command) {
        return Interactive.commandLine(request, directives, command);
    }

    @Override
    public String format(NativeId id) {
        return id.job() + (id.task().isPresent() ? "." + id.task().getAsInt() : "");
    }

    @Override
    public Optional<NativeId> parse(String id) {
        Matcher parts = ID.matcher(id.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        return Optional.of(
                parts.group(2) == null
                        ? NativeId.of(parts.group(1))
                        : NativeId.of(parts.group(1), Integer.parseInt(parts.group(2))));
    }
}
