package io.github.jqsub.pbs;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.JobsNotReadyException;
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
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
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
import java.util.stream.Stream;

/** Torque, with Moab, Maui or its own scheduler, at the address {@code torque}. CPUs are asked for as {@code nodes:ppn}. */
public final class Torque extends PbsAdapter {
    static final String DIALECT = "torque";

    private static final String NODE_PROPERTY = "nodeProperty";
    private static final Pattern PROPERTY = Pattern.compile("[A-Za-z][\\w.-]*");
    private static final CharMatcher SHELL_SYNTAX =
            CharMatcher.anyOf(" \"'`\\$&|;<>(){}[]*?").or(CharMatcher.javaIsoControl());
    private static final String WITH_SCRIPT = "f=$(mktemp \"$HOME/.jqsub-XXXXXXXX\") || exit; trap 'rm -f \"$f\"' EXIT;"
            + " trap exit HUP INT TERM; printf '#!/bin/sh\\nexec %s\\n' \"$0\" >\"$f\" && chmod u+x \"$f\" && \"$@\" \"$f\"";
    private static final Pattern OWN_NAME = Pattern.compile("[\\w.+][\\w.+:=,@-]{0,229}");
    private static final int ARRAY_SIZE = 99_999;
    private static final Traits TRAITS = sharedTraits("PBS_ARRAYID")
            .withArrays(ARRAY_SIZE, Traits.Waiting.TASKS)
            .withOwnIndices(indices -> true)
            .withTaskLog(".log-{task}");
    private static final JobRows ROWS = new JobRows(Map.of(
            -4, Outcome.NODE_FAILED,
            -10, Outcome.OUT_OF_MEMORY,
            -11, Outcome.TIMED_OUT,
            -12, Outcome.TIMED_OUT));

    /** For the service loader. Programs call {@link #adapter}. */
    public Torque() {
        this(Version.LATEST);
    }

    private Torque(Version version) {
        super(version, ROWS, "-1");
    }

    /** Returns the adapter. */
    public static SchedulerAdapter adapter() {
        return new Torque();
    }

    /**
     * Returns an option that confines the job to nodes with a property, such as {@code ib}.
     *
     * @throws IllegalArgumentException unless it is a letter followed by letters, digits and {@code . _ -}
     */
    public static NativeOption nodeProperty(String property) {
        checkArgument(PROPERTY.matcher(property).matches(), "a node property must be one word, got \"%s\"", property);
        return new NativeOption(DIALECT, NODE_PROPERTY, property);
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
        return new Torque(Version.ask(transport, DIALECT));
    }

    @Override
    void allocate(Request request, Directives directives) {
        ResourceRequest resources = request.resources();
        String properties = suffixes(request, NODE_PROPERTY);
        Optional<Memory> memory = resources.totalMemory();
        if (resources.shape() == ResourceRequest.Shape.MPI
                && !Layout.countsNodes(resources)
                && resources.threadsPerTask() == 1
                && resources.gpus() == 0
                && properties.isEmpty()
                && Layout.nodeKinds(request).isEmpty()
                && memory.isPresent() == resources.memory().isPresent()) {
            // Only Moab and Maui can start such a job, so known nodes are counted instead.
            directives.add(Setting.CPUS, "-l procs=" + resources.tasks());
        } else {
            List<Chunk> chunks = resources.chunkList().isEmpty()
                    ? Layout.spread(resources, Layout.nodes(request, directives))
                    : resources.chunkList();
            directives.add(
                    Setting.CPUS,
                    chunks.stream()
                            .map(chunk -> nodes(request, chunk) + properties)
                            .collect(joining("+", "-l nodes=", "")));
            if (resources.memoryScope() == ResourceRequest.MemoryScope.NODE) {
                memory = resources
                        .memory()
                        .map(each -> each.times(
                                chunks.stream().mapToInt(Chunk::count).sum()));
            }
            if (resources.isMpi() && chunks.stream().anyMatch(chunk -> chunk.tasks() < chunk.cpus())) {
                directives.note("Torque lists a slot for each CPU, not for each rank: name a launcher that spreads"
                        + " the ranks with withLauncher.");
            }
        }
        if (resources.chunkList().stream().anyMatch(chunk -> chunk.memory().isPresent())) {
            chunkMemory(resources, directives);
        } else if (memory.isPresent()) {
            directives.add(Setting.MEMORY, "-l mem=" + Layout.size(memory.get()));
        } else if (resources.memory().isPresent()) {
            directives.refuse(
                    Setting.MEMORY,
                    "memory per CPU on nodes of unknown size",
                    resources.memory().get());
        }
        if (resources.isExclusive()) {
            exclusive(directives);
        }
    }

    private static String nodes(Request request, Chunk chunk) {
        return chunk.count()
                + (request.resources().totalCpus().isPresent() ? ":ppn=" + chunk.cpus() : "")
                + (chunk.gpus() > 0 && !request.placement().omits(Setting.GPUS) ? ":gpus=" + chunk.gpus() : "");
    }

    /** Torque shares a job's memory evenly among its CPUs. */
    private static void chunkMemory(ResourceRequest resources, Directives directives) {
        long shares = resources.chunkList().stream()
                .map(chunk -> chunk.memory().map(memory -> memory.dividedBy(chunk.cpus())))
                .distinct()
                .count();
        if (shares > 1) {
            directives.refuse(Setting.MEMORY, "chunks that differ in memory per CPU", resources);
        }
        directives.add(
                Setting.MEMORY, "-l mem=" + Layout.size(resources.totalMemory().orElseThrow()));
    }

    /** Moab reads the policy and keeps other jobs away; Torque reads the flag and gives the job every CPU. */
    private void exclusive(Directives directives) {
        directives.add(Setting.EXCLUSIVE, "-W x=NACCESSPOLICY:SINGLEJOB");
        if (version.isAtLeast(3, 0)) {
            directives.add(Setting.EXCLUSIVE, "-E");
        } else {
            directives.note("Torque before 3.0 has no -E: only Moab or Maui keeps other jobs off the node, and a"
                    + " cpuset may confine the job to the CPUs that it asks for.");
        }
    }

    @Override
    public String nativeName(Submission submission) {
        return submission.label(230, OWN_NAME);
    }

    @Override
    List<String> identity(Submission submission) {
        List<String> lines = new ArrayList<>();
        if (!submission.request().rerun().orElse(true)) {
            lines.add("-r n");
        }
        if (submission.isArray()) {
            OptionalInt throttle = submission.throttle();
            lines.add("-t " + submission.indices().orElseThrow()
                    + (throttle.isPresent() ? "%" + throttle.getAsInt() : ""));
            if (version.isAtLeast(6, 1)) {
                // Otherwise only 300 waiting tasks exist, and the rest can be neither listed nor deleted.
                lines.add("-i " + submission.size());
            }
        }
        return lines;
    }

    @Override
    String afterAny(NativeId parent) {
        return parent.task().isEmpty() && Ids.isArray(parent.job()) ? "afteranyarray" : "afterany";
    }

    @Override
    Command qsub() {
        return Command.of("qsub");
    }

    /** The node expands a log's path as a shell would, so a path that this would change could name another file. */
    @Override
    List<String> logging(Submission.Tracking tracking, boolean array) {
        return SHELL_SYNTAX.matchesAnyOf(tracking.directory())
                ? List.of("-j", "oe", "-o", "/dev/null", "-v", JobRows.TOKEN_VARIABLE + "=" + tracking.token())
                : List.of("-j", "oe", "-o", TRAITS.logFile(tracking.token(), Optional.empty()));
    }

    @Override
    Function<String, SchedulerException> refusal(int exitCode) {
        return switch (exitCode) {
            case 200, 228 -> QueueFullException::new;
            case 30, 187, 188, 214 -> SchedulerUnavailableException::new;
            case 153, 208 -> ParentGoneException::new;
            default -> JobRejectedException::new;
        };
    }

    @Override
    boolean isSitesRefusal(CommandResult qsub) {
        return Complaints.lines(qsub).stream()
                .anyMatch(line ->
                        line.contains("administratively rejected") || line.contains("submit filter returned an error"));
    }

    /** The server counts from the start, and so errs early after a suspension. */
    @Override
    String secondsLeft() {
        return "sed -n 's/^ *Walltime\\.Remaining = //p'";
    }

    @Override
    public int arrayLimit(Transport transport) {
        Attributes server = server(transport);
        return Math.min(
                server.positive("max_job_array_size").orElse(ARRAY_SIZE),
                server.positive("idle_slot_limit").orElse(ARRAY_SIZE));
    }

    @Override
    boolean selectsByUser() {
        return version.isAtLeast(6, 0);
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        return new TorqueTasks(this, transport, jobs).rows();
    }

    /** Only deleting a whole array reaches the tasks that do not exist yet. The other commands pass over them in silence. */
    @Override
    Map<NativeId, String> act(Transport transport, Action action, List<NativeId> ids) {
        TorqueTasks tasks = tasksOf(transport, action, ids);
        Map<String, Map<NativeId, JobState>> live = tasks.live();
        Map<NativeId, NativeId> askedAs = new LinkedHashMap<>();
        for (NativeId id : ids) {
            if (tasks.isBeingCreated(id.job())
                    && (action != Action.CANCEL || id.task().isPresent())) {
                throw new JobsNotReadyException("Torque is still creating the tasks of " + id.job());
            }
            targets(action, id, tasks, live.getOrDefault(id.job(), Map.of()))
                    .forEach(target -> askedAs.put(target, id));
        }
        // qrls cannot name the throttle's hold. Without that hold, the server still starts no task beyond the throttle.
        Map<NativeId, String> refusals = new LinkedHashMap<>();
        Multimaps.index(askedAs.keySet(), id -> action == Action.RELEASE && tasks.isStranded(id.job()))
                .asMap()
                .forEach((stranded, targets) -> runOn(
                                transport, stranded ? Command.of("qalter", "-h", "n") : command(action), targets)
                        .forEach((id, words) -> refusals.put(requireNonNull(askedAs.get(id)), words)));
        return refusals;
    }

    /** A listing that fails must not keep a whole array from being deleted. */
    private TorqueTasks tasksOf(Transport transport, Action action, List<NativeId> ids) {
        try {
            return new TorqueTasks(
                    this,
                    transport,
                    ids.stream().map(NativeId::job).filter(Ids::isArray).collect(toImmutableSet()));
        } catch (SchedulerUnavailableException e) {
            if (action != Action.CANCEL || ids.stream().anyMatch(id -> id.task().isPresent())) {
                throw e;
            }
            return new TorqueTasks(this, transport, Set.of());
        }
    }

    /**
     * Returns what a command must name to reach all of a job. An array's id does not reach its detached tasks, and its release
     * stops at the first live task that is not held.
     */
    private static List<NativeId> targets(Action action, NativeId id, TorqueTasks tasks, Map<NativeId, JobState> live) {
        if (id.task().isPresent()) {
            return List.of(id);
        }
        List<NativeId> detached =
                live.keySet().stream().filter(tasks::isDetached).toList();
        List<NativeId> held =
                List.copyOf(Maps.filterValues(live, JobState.HELD::equals).keySet());
        if (action == Action.RELEASE
                && (held.size() < live.size() || !detached.isEmpty() || tasks.isStranded(id.job()))) {
            return held;
        }
        return Stream.concat(Stream.of(id), detached.stream()).toList();
    }

    /** Torque has no history but its queue, in which a job that has ended stays for {@code keep_completed} seconds. */
    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        return Optional.empty();
    }

    @Override
    Command pbsnodes() {
        return Command.of("pbsnodes", "-a");
    }

    /** Its {@code -x} takes only a script, so the command is put into one, in the home directory, while the job lasts. */
    @Override
    List<String> running(List<String> qsub, List<String> command) {
        return ImmutableList.<String>builder()
                .add("sh", "-c", WITH_SCRIPT, Shell.join(command))
                .addAll(qsub)
                .add("-x")
                .build();
    }
}
