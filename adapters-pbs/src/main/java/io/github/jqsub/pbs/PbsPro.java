package io.github.jqsub.pbs;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Comparator.comparingInt;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Multimaps;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** PBS Professional and OpenPBS, at the address {@code pbspro}. Resources are asked for in {@code select} chunks. */
public final class PbsPro extends PbsAdapter {
    static final String DIALECT = "pbspro";

    /** The site property that is {@code true} where all vnodes are parts of one host, so that a node means a vnode. */
    static final String SINGLE_HOST = "pbspro.singleHost";

    private static final String CHUNK_RESOURCE = "chunkResource";
    private static final Pattern RESOURCE = Pattern.compile("[A-Za-z][\\w-]*=[\\w.-]+");
    private static final Pattern OWN_NAME = Pattern.compile("[\\w.+][\\w.+-]{0,229}");
    private static final int ARRAY_SIZE = 10_000;
    private static final int REFUSED_BY_HOOK = 32;
    /** The node signals a job's processes one by one, children first, and on a busy node may be preempted between them. */
    private static final Traits TRAITS = sharedTraits("PBS_ARRAY_INDEX")
            .withArrays(ARRAY_SIZE, Traits.Waiting.WHOLE_JOBS)
            .withOwnIndices(indices -> indices.size() > 1 && indices.step().isPresent())
            .withSignalLag(Duration.ofMillis(500))
            .withQuirks(Traits.Quirk.HOLDS_ONLY_WHOLE_JOBS);

    private static final JobRows ROWS = new JobRows(Map.of(
            -4, Outcome.NODE_FAILED,
            -14, Outcome.NODE_FAILED,
            -20, Outcome.NODE_FAILED,
            -26, Outcome.OUT_OF_MEMORY,
            -27, Outcome.OUT_OF_MEMORY,
            -28, Outcome.TIMED_OUT,
            -29, Outcome.TIMED_OUT));

    /** For the service loader. Programs call {@link #adapter}. */
    public PbsPro() {
        this(Version.LATEST);
    }

    private PbsPro(Version version) {
        super(version, ROWS, "-w");
    }

    /** Returns the adapter. */
    public static SchedulerAdapter adapter() {
        return new PbsPro();
    }

    /**
     * Returns an option that adds a resource to each chunk of the job, such as {@code ("gpu_model", "a100")}.
     *
     * @throws IllegalArgumentException unless both are words of letters, digits and {@code _ -}; a value may hold dots
     */
    public static NativeOption chunkResource(String name, String value) {
        String resource = name + "=" + value;
        checkArgument(
                RESOURCE.matcher(resource).matches(),
                "a chunk resource must be a word with a word as its value, got \"%s\"",
                resource);
        return new NativeOption(DIALECT, CHUNK_RESOURCE, resource);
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
        return new PbsPro(Version.ask(transport, DIALECT));
    }

    @Override
    public List<Site> sites() {
        return List.of(Mach.SITE);
    }

    @Override
    void allocate(Request request, Directives directives) {
        Select.write(request, suffixes(request, CHUNK_RESOURCE), directives);
    }

    @Override
    public String nativeName(Submission submission) {
        return version.isAtLeast(13, 0) ? submission.label(230, OWN_NAME) : submission.label(15);
    }

    @Override
    List<String> identity(Submission submission) {
        if (!submission.isArray()) {
            return submission.request().rerun().orElse(true) ? List.of() : List.of("-r n");
        }
        OptionalInt throttle = submission.throttle();
        if (throttle.isPresent() && !version.isAtLeast(21, 0)) {
            throw JobRejectedException.unsupported(DIALECT, "a throttle before release 2021", throttle.getAsInt());
        }
        // An array that may not be rerun is refused.
        return List.of("-J " + submission.range() + (throttle.isPresent() ? "%" + throttle.getAsInt() : ""));
    }

    @Override
    String afterAny(NativeId parent) {
        return "afterany";
    }

    /** Without {@code -f}, it leaves a process behind, which serves later calls. */
    @Override
    Command qsub() {
        return version.isAtLeast(12, 0) ? Command.of("qsub", "-f") : Command.of("qsub");
    }

    @Override
    List<String> logging(Submission.Tracking tracking, boolean array) {
        return List.of("-j", "oe", "-o", tracking.token() + (array ? ".^array_index^" : "") + ".log");
    }

    @Override
    public Accepted submit(Transport transport, Submission submission, String script) {
        if (!submission.afterEnd().isEmpty()) {
            throw new ParentGoneException("PBS Pro never starts the child of a job that was deleted while it waited");
        }
        Accepted accepted = super.submit(transport, submission, script);
        if (hasParents(submission) && wasRemoved(transport, accepted.job())) {
            throw new ParentGoneException("PBS Pro removed job " + accepted.job() + ", as a parent of it is unknown");
        }
        return accepted;
    }

    /** The child of a job that the server has forgotten is accepted, and removed at once. */
    private boolean wasRemoved(Transport transport, String job) {
        CommandResult result = transport.run(qstat().withArguments(job));
        return result.stdout().isBlank() && Complaints.lines(result).stream().anyMatch(Complaints::isGone);
    }

    @Override
    Function<String, SchedulerException> refusal(int exitCode) {
        return switch (exitCode) {
            case 38, 39, 198 -> QueueFullException::new;
            case 104, 185, 186, 212 -> SchedulerUnavailableException::new;
            case 125, 206 -> ParentGoneException::new;
            default -> JobRejectedException::new;
        };
    }

    @Override
    boolean isSitesRefusal(CommandResult qsub) {
        return qsub.exitedWith(REFUSED_BY_HOOK);
    }

    /**
     * The server may requeue any task of an array, with the signal that also deletes one. Once the wrapper has refused the
     * second run, nothing tells the two apart, so it asks now whether the task is queued or on its way there.
     */
    @Override
    String epilogue(Request request) {
        return request.rerun().orElse(true)
                ? ""
                : "if [ -n \"${PBS_ARRAY_INDEX-}\" ] && { jq_noted TERM || [ \"$jq_code\" = 143 ]; } && " + OWN_LISTING
                        + " | grep -Eq '^ +(substate = 6[0-3]|job_state = Q)$'; then jq_note PREEMPTED; fi";
    }

    /** The time used that the server shows may be minutes old, so this counts from the start, and errs early after a suspension. */
    @Override
    String secondsLeft() {
        return """
                { jq_limit= jq_since=
                while read -r jq_key jq_equals jq_value; do
                    case $jq_key in Resource_List.walltime) jq_limit=$jq_value ;; stime) jq_since=$jq_value ;; esac
                done
                [ -n "$jq_since" ] && jq_since=$(LC_ALL=C date -u -d "$jq_since" +%s 2>/dev/null) &&
                    echo "$jq_limit:$(($(date +%s) - jq_since))" | awk -F: 'NF == 4 { printf "%d\\n", $1 * 3600 + $2 * 60 + $3 - $4 }'; }""";
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        List<Observation> found = new ArrayList<>();
        for (List<String> batch : Command.batches(jobs)) {
            found.addAll(read(transport.run(qstat("-t").withArguments(batch)), batch));
        }
        return found;
    }

    @Override
    public int arrayLimit(Transport transport) {
        return server(transport).positive("max_array_size").orElse(ARRAY_SIZE);
    }

    @Override
    boolean selectsByUser() {
        return version.isAtLeast(22, 0);
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        Optional<String> live = super.find(transport, token, since);
        if (live.isPresent() || !selectsByUser()) {
            return live;
        }
        CommandResult result = transport.run(qstat("-x").withArguments("-u", transport.user()));
        return keepsNoHistory(result) ? Optional.empty() : withToken(read(result, List.of()), token);
    }

    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        List<Observation> found = new ArrayList<>();
        for (List<String> batch : Command.batches(jobs)) {
            CommandResult result = transport.run(qstat("-x", "-t").withArguments(batch));
            if (keepsNoHistory(result)) {
                return Optional.empty();
            }
            found.addAll(read(version.isAtLeast(19, 0) ? ROWS.keepingTasks() : ROWS, result, batch));
        }
        return Optional.of(found);
    }

    private static boolean keepsNoHistory(CommandResult result) {
        return result.stderr().contains("not configured to maintain job history");
    }

    /** Deletes one job, or one run of an array's tasks, in each command: a list of ids has crashed OpenPBS's server. */
    @Override
    Map<NativeId, String> act(Transport transport, Action action, List<NativeId> ids) {
        if (action != Action.CANCEL) {
            return runOn(transport, command(action), ids);
        }
        Map<NativeId, String> refusals = new LinkedHashMap<>();
        List<NativeId> sorted = ids.stream()
                .distinct()
                .sorted(comparingInt((NativeId id) -> id.task().orElse(-1)))
                .toList();
        Multimaps.index(sorted, NativeId::job).asMap().values().forEach(same -> {
            List<NativeId> run = new ArrayList<>();
            for (NativeId id : same) {
                if (!run.isEmpty()
                        && run.get(run.size() - 1).task().orElse(-2) + 1
                                != id.task().orElse(-2)) {
                    delete(transport, run, refusals);
                    run.clear();
                }
                run.add(id);
            }
            delete(transport, run, refusals);
        });
        return refusals;
    }

    private static void delete(Transport transport, List<NativeId> run, Map<NativeId, String> refusals) {
        NativeId first = run.get(0);
        String id = first.task().isEmpty()
                ? first.job()
                : Ids.tasks(first.job(), first.task().getAsInt(), first.task().getAsInt() + run.size() - 1);
        Complaints.refusals(transport.run(Command.of("qdel", id)), List.of(id), line -> false)
                .forEach((text, words) -> run.forEach(each -> refusals.put(each, words)));
    }

    @Override
    Command pbsnodes() {
        return Command.of("pbsnodes", "-a", "-v");
    }

    /** The node searches no path for the program, and starts it in the home directory. */
    @Override
    List<String> running(List<String> qsub, List<String> command) {
        return ImmutableList.<String>builder()
                .addAll(qsub)
                .add("--")
                .addAll(command)
                .build();
    }
}
