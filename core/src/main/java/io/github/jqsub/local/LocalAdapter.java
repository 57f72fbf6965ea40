package io.github.jqsub.local;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.api.Verification;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Setting;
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
import io.github.jqsub.spi.inprocess.InProcessBackEnd;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.transport.MissingCommandException;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs jobs as processes of this machine. The engine makes children wait for their parents. */
public final class LocalAdapter implements InProcessBackEnd {
    /** The address word. */
    public static final String DIALECT = "local";

    private static final Pattern ID = Pattern.compile("(l[a-z0-9]{1,13}n\\d{1,18})(?:_(\\d{1,9}))?");
    static final Traits TRAITS = Traits.of("$JQSUB_LOCAL_ID", "$JQSUB_LOCAL_TASK")
            .withVariables(JobVariables.NONE.with(JobVariables.Meaning.ID, "JQSUB_LOCAL_ID"))
            .withArrays(Indices.MAX_SIZE, Traits.Waiting.NOTHING);

    private final int cpus;
    private final LocalQueue queue;

    /** Makes one in which the jobs of each connection share this many CPUs. */
    public LocalAdapter(int cpus) {
        checkArgument(cpus > 0, "CPUs must be positive, got %s", cpus);
        this.cpus = cpus;
        queue = new LocalQueue(cpus);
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
        if (transport.isRemote()) {
            throw new SchedulerException("The local scheduler runs jobs on this machine, not on " + transport);
        }
        if (!transport.has("bash")) {
            throw new MissingCommandException("bash", transport.toString());
        }
        return new LocalAdapter(cpus); // A queue tells one engine of its jobs.
    }

    @Override
    public Site discover(Transport transport) {
        NodeKind machine = new NodeKind(1, cpus, Optional.empty(), Map.of());
        return Site.of("this machine", DIALECT)
                .withQueue(QueueInfo.named(DIALECT).withDefault(true).withNodes(List.of(machine)));
    }

    /** The lines only show in a plan, and keep jobs with different limits in different arrays. */
    @Override
    public void describe(Request request, Directives directives) {
        JobSpec spec = request.spec();
        ResourceRequest resources = request.resources();
        spec.account().ifPresent(account -> directives.refuse(Setting.ACCOUNT, "an account", account));
        spec.mail().ifPresent(mail -> directives.refuse(Setting.MAIL, "mail", mail.address()));
        if (resources.gpus() > 0) {
            directives.refuse(Setting.GPUS, "GPUs", resources.gpus());
        }
        spec.options().stream()
                .filter(option -> option.dialect().equals(DIALECT))
                .findAny()
                .ifPresent(option -> {
                    throw JobRejectedException.unsupported(DIALECT, "a native option", option.value());
                });
        Limits limits = Limits.of(request, cpus);
        if (limits.cpus() > cpus) {
            throw new JobRejectedException("The job needs " + limits.cpus() + " CPUs, but this machine has " + cpus);
        }
        directives.add("cpus=" + limits.cpus());
        limits.wallTime().ifPresent(time -> directives.add("time=" + Times.clock(time)));
        limits.cpuTime().ifPresent(time -> directives.add("cpu-time=" + Times.clock(time)));
        limits.memory().ifPresent(memory -> directives.add("memory=" + memory));
        spec.startTime().ifPresent(time -> directives.add("start=" + time));
        if (limits.memory().isPresent() && !Limits.SEES_MEMORY) {
            directives.note("This system does not show the memory of processes, so the limit is not enforced.");
        }
    }

    @Override
    public List<String> header(Submission submission) {
        return Lists.transform(submission.directives(), line -> "# local: " + line);
    }

    @Override
    public Optional<Outcome> outcomeInLog(String tail) {
        return Breach.in(tail).map(breach -> breach.outcome);
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        Submission.Tracking tracking = submission.tracking().orElseThrow();
        String file = tracking.directory() + "/" + tracking.token() + ".sh";
        transport.files().write(file, script);
        return new Accepted(
                queue.add(id ->
                        new LocalJob(this, id, transport, submission, file, Limits.of(submission.request(), cpus))),
                "");
    }

    @Override
    public Verification verify(Transport transport, Submission submission, String script) {
        return new Verification(true, "It fits this machine");
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        return queue.rows(job -> job.token.equals(token)).stream()
                .map(Observation::job)
                .findAny();
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return queue.query(jobs, this);
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        return filter.user().orElse(transport.user()).equals(transport.user())
                ? queue.rows(job -> true).stream()
                        .filter(row -> !row.hasEnded())
                        .toList()
                : List.of();
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        // A job that another program started is known only once it has been asked about.
        var unused = queue.query(Set.copyOf(Lists.transform(ids, NativeId::job)), this);
        queue.control(action, ids);
        return Map.of();
    }

    @Override
    public void signal(Transport transport, Signal signal, List<NativeId> ids) {
        queue.running(ids).forEach(task -> task.signal(signal));
    }

    @Override
    public List<String> interactive(Request request, List<String> directives, List<String> command) {
        return command.isEmpty() ? List.of("bash") : request.inDirectory(command);
    }

    @Override
    public Optional<NativeId> parse(String id) {
        Matcher parts = ID.matcher(id);
        return !parts.matches()
                ? Optional.empty()
                : Optional.of(
                        parts.group(2) == null
                                ? NativeId.of(id)
                                : NativeId.of(parts.group(1), Integer.parseInt(parts.group(2))));
    }

    @Override
    public void push(Consumer<Observation> listener) {
        queue.listen(listener);
    }
}
