package io.github.jqsub.htcondor;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.Verification;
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
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The dialect {@code htcondor}, for pools whose machines share a file system with the one that submits. */
public final class HtCondor implements SchedulerAdapter {
    static final String DIALECT = "htcondor";

    private static final Pattern ID = Pattern.compile("([1-9]\\d{0,9})(?:\\.(0|[1-9]\\d{0,8}))?");

    private static final Traits TRAITS = Traits.of("$JQSUB_CONDOR_ID", "$JQSUB_CONDOR_TASK")
            .inJob(Node.CGROUPS, Node.PROLOGUE, "")
            .withVariables(Node.VARIABLES)
            .withArrays(Pool.USUAL_ARRAY_LIMIT, Traits.Waiting.NOTHING)
            .withDirectivesPerTask(Description::sharedPart)
            .withQuirks(Traits.Quirk.COUNTS_SUSPENSION, Traits.Quirk.CANNOT_THROTTLE);

    private final Pool pool;

    /** For {@link ServiceLoader}; call {@link #adapter}. */
    public HtCondor() {
        this(Pool.UNKNOWN);
    }

    private HtCondor(Pool pool) {
        this.pool = pool;
    }

    /** Returns the adapter. */
    public static SchedulerAdapter adapter() {
        return new HtCondor();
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
        return new HtCondor(Pool.read(transport));
    }

    /** A machine that only runs jobs has the commands too, but no queue. */
    @Override
    public SchedulerAdapter identify(Transport transport) {
        var unused = Queries.query(transport, Set.of("1"));
        return connect(transport);
    }

    @Override
    public Site discover(Transport transport) {
        return pool.site(transport);
    }

    @Override
    public int arrayLimit(Transport transport) {
        return pool.arrayLimit();
    }

    @Override
    public void describe(Request request, Directives directives) {
        Keywords.describe(request, directives);
    }

    /** HTCondor reads no directives. These comments show what {@link #submit} tells it. */
    @Override
    public List<String> header(Submission submission) {
        return Description.forPeople(submission).stream()
                .map(line -> "# " + line)
                .toList();
    }

    @Override
    public String nativeName(Submission submission) {
        return Description.name(submission);
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        pool.checkShares(submission.tracking().orElseThrow().directory());
        return Submit.submit(transport, submission, script);
    }

    @Override
    public Verification verify(Transport transport, Submission submission, String script) {
        return Submit.verify(transport, submission);
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        return Queries.list(transport, filter);
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return Queries.query(transport, jobs);
    }

    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        return Queries.history(transport, jobs, since);
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        return Queries.find(transport, token, since);
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        for (NativeId id : ids) {
            // The commands would take a word for a user's name, and act on all of that user's jobs.
            checkArgument(parse(format(id)).equals(Optional.of(id)), "not the id of a job: %s", id);
        }
        return Control.apply(transport, action, ids);
    }

    @Override
    public String format(NativeId id) {
        return text(id);
    }

    /** Tasks count from 1, and HTCondor's processes from 0. */
    static String text(NativeId id) {
        return id.job() + (id.task().isPresent() ? "." + (id.task().getAsInt() - 1) : "");
    }

    @Override
    public Optional<NativeId> parse(String id) {
        Matcher parts = ID.matcher(id.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        String cluster = parts.group(1);
        return Optional.of(
                parts.group(2) == null
                        ? NativeId.of(cluster)
                        : NativeId.of(cluster, Integer.parseInt(parts.group(2)) + 1));
    }
}
