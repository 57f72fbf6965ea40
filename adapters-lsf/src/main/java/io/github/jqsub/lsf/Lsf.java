package io.github.jqsub.lsf;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.api.Verification;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.spi.variables.JobVariables.Meaning;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;

/** The dialect {@code lsf}: IBM Spectrum LSF 10.1 from fix pack 2, and its open relative volclava. */
public final class Lsf implements SchedulerAdapter {
    static final String DIALECT = "lsf";

    private static final JobVariables VARIABLES = JobVariables.NONE
            .with(Meaning.ID, "LSB_JOBID")
            .with(Meaning.INDEX_OR_ZERO, "LSB_JOBINDEX")
            .with(Meaning.CPU_FILE, "LSB_DJOB_HOSTFILE")
            .with(Meaning.TASK_LIST, "LSB_HOSTS")
            .with(Meaning.JOB_CPUS, "LSB_DJOB_NUMPROC")
            .withAll(
                    "LSB_\\w+|LS_(SUBCWD|EXECCWD|EXEC_T|JOBPID)|LSF_(EAUTH|JOB)_\\w+|LSFUSER",
                    "LSB_(DEFAULT\\w+|SHAREDIR|CONFDIR|\\w+_PORT)");

    /** {@code blaunch}, through which MPI starts its ranks, finds the job's hosts by its id and index. */
    private static final Traits TRAITS = Traits.of("${LSB_JOBID}[${LSB_JOBINDEX:-0}]", "$LSB_JOBINDEX")
            .inJob("job.$LSB_JOBID", Commands.RESTORE, "LS_SUBCWD")
            .withVariables(VARIABLES)
            .withMeanings(Set.of(), Set.of("USR2", "XCPU"))
            .withEndSignals("USR2")
            .withLeavingArray(
                    "export LSB_JOBINDEX=0 LSB_JOBNAME=\"${LSB_JOBNAME%%[[]*}\"; unset LSB_JOBINDEX_END LSB_JOBINDEX_STEP")
            .withQuirks(Traits.Quirk.MPI_NEEDS_ITS_TASK);

    /** Every kill begins with INT. A job that answers it with exit 0 would be DONE, and nothing would say that it was killed. */
    private static final NodeSteps STEPS =
            new NodeSteps("if [ $jq_code = 0 ] && jq_noted INT; then jq_code=130; fi", "", "");

    private final Cluster cluster;
    private final Traits traits;

    /** For {@link ServiceLoader}; call {@link #adapter}. */
    public Lsf() {
        this(Cluster.USUAL);
    }

    Lsf(Cluster cluster) {
        this.cluster = cluster;
        // volclava can start a new job before it first looks at what the job waits for.
        traits = TRAITS.withArrays(
                        cluster.arraySize(), cluster.isVolclava() ? Traits.Waiting.NOTHING : Traits.Waiting.TASKS)
                .withOwnIndices(
                        indices -> Header.takes(indices) && indices.get(indices.size() - 1) <= cluster.arraySize());
    }

    /** Returns the adapter. Until it is connected, it assumes IBM's LSF with its default settings. */
    public static SchedulerAdapter adapter() {
        return new Lsf();
    }

    @Override
    public String dialect() {
        return DIALECT;
    }

    @Override
    public Traits traits() {
        return traits;
    }

    @Override
    public SchedulerAdapter connect(Transport transport) {
        return new Lsf(Cluster.read(transport));
    }

    @Override
    public Site discover(Transport transport) {
        return Site.discovered(DIALECT, Queues.read(transport, cluster));
    }

    @Override
    public boolean needsDiscovery(JobSpec spec) {
        return Options.raw(spec).noneMatch(option -> option.name().equals("q"))
                && (spec.queue().isPresent() || !spec.resources().equals(ResourceRequest.serial()));
    }

    @Override
    public void describe(Request request, Directives directives) {
        Header.describe(request, cluster, directives);
    }

    @Override
    public List<String> header(Submission submission) {
        return Header.lines(submission, cluster);
    }

    @Override
    public String nativeName(Submission submission) {
        return Header.name(submission);
    }

    @Override
    public NodeSteps nodeSteps(Submission submission) {
        return STEPS;
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        return Bsub.submit(transport, submission, script, traits);
    }

    @Override
    public Verification verify(Transport transport, Submission submission, String script) {
        return Bsub.verify(transport, header(submission));
    }

    @Override
    public List<String> interactive(Request request, List<String> directives, List<String> command) {
        return Bsub.interactive(request, cluster, directives, command);
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        return Bjobs.list(transport, cluster, filter);
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return Bjobs.query(transport, cluster, jobs);
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        return Bjobs.find(transport, cluster, token);
    }

    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        return Bhist.history(transport, jobs);
    }

    @Override
    public Optional<Outcome> outcomeInLog(String tail) {
        return Endings.inLog(tail);
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        return switch (action) {
            case CANCEL -> Control.run(transport, ids, "bkill");
            case HOLD -> Control.hold(transport, cluster, ids);
            case RELEASE -> Control.run(transport, ids, "bresume");
        };
    }

    @Override
    public void signal(Transport transport, Signal signal, List<NativeId> ids) {
        Map<NativeId, String> refused = Control.run(transport, ids, "bkill", "-s", signal.name());
        if (!refused.isEmpty()) {
            throw new SchedulerException("bkill did not send " + signal + ": " + String.join("; ", refused.values()));
        }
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
