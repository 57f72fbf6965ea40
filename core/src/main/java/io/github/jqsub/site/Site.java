package io.github.jqsub.site;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.google.common.math.LongMath;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster as jobs see it: its queues with their nodes and limits, the unit in which it hands out CPUs, its storage,
 * and the spelling that it demands. Immutable.
 */
public final class Site {
    final Fields f;
    private final QueueChooser chooser;

    /** Written only before it is handed to the constructor. */
    static final class Fields implements Cloneable {
        String name = "";
        String dialect = "";
        String origin = "";
        ImmutableList<QueueInfo> queues = ImmutableList.of();
        boolean namesDefaultQueue = true;
        boolean takesDiscoveredQueues;
        int unitCpus = 1;

        @Nullable
        Memory unitMemory;

        ImmutableList<StorageArea> storage = ImmutableList.of();
        ImmutableList<String> directives = ImmutableList.of();
        ImmutableSet<Setting> omitted = ImmutableSet.of();

        @Nullable
        ImmutableList<String> launcher;

        ImmutableList<String> prefix = ImmutableList.of();
        ImmutableMap<String, String> properties = ImmutableMap.of();

        /** Only its account, set-up lines and variables count. */
        JobSpec defaults = JobSpec.command("true");

        @Nullable
        Path file;

        ImmutableList<SiteRules> rules = ImmutableList.of();
        UnaryOperator<ResourceRequest> layout = UnaryOperator.identity();

        @Nullable
        QueuePolicy policy;

        Fields copy() {
            try {
                return (Fields) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    private Site(Fields fields) {
        f = fields;
        chooser = new QueueChooser(f.name, f.queues, f.namesDefaultQueue, f.origin);
    }

    Site with(Consumer<Fields> change) {
        Fields copy = f.copy();
        change.accept(copy);
        return new Site(copy);
    }

    /** Returns a site with no known queues, at which the scheduler decides everything. */
    public static Site of(String name, String dialect) {
        Fields fields = new Fields();
        fields.name = requireNonNull(name, "name");
        fields.dialect = requireNonNull(dialect, "dialect");
        fields.origin = "no queues are known for " + name;
        return new Site(fields);
    }

    /** Returns a site as read from a live cluster. A job that fits its default queue names none, so the site's own routing applies. */
    public static Site discovered(String dialect, List<QueueInfo> queues) {
        return of("this cluster", dialect).with(f -> {
            f.queues = ImmutableList.copyOf(queues);
            f.namesDefaultQueue = false;
        });
    }

    /** Returns the site of a cluster that could not be read, whose plans say so. */
    public static Site undiscovered(String dialect, String cause) {
        return of("this cluster", dialect)
                .with(f -> f.origin = "the cluster's queues could not be read (" + cause + ")");
    }

    /**
     * Reads a site from a properties file of at most 1 MiB, which describes one ({@code dialect = slurm}) or adjusts a
     * built-in one ({@code base = hydra}).
     *
     * @param builtIn finds a built-in site by its name in lower case
     * @throws SchedulerException naming the file, the key and what is wrong with it
     */
    public static Site read(Path file, Function<String, Optional<Site>> builtIn) {
        return SiteFile.read(file, builtIn);
    }

    /**
     * Returns the addresses that a site's file says it is for, without judging its other keys.
     *
     * @throws SchedulerException if it cannot be read as a properties file
     */
    public static List<String> addressesIn(Path file) {
        return SiteFile.addresses(file);
    }

    /**
     * Returns a copy for which a connection reads the cluster's queues, as it does without a site, unless the copy has queues
     * of its own or takes no queue directive. Sites from files are like this.
     */
    public Site withDiscoveredQueues() {
        return with(f -> f.takesDiscoveredQueues = true);
    }

    /** Returns whether a connection reads the cluster's queues for this site, and goes on with {@link #over}. */
    public boolean takesDiscoveredQueues() {
        return f.takesDiscoveredQueues && f.queues.isEmpty() && !f.omitted.contains(Setting.QUEUE);
    }

    /** Returns a discovered site with this one's settings added. Where both have a value, this one's counts. */
    public Site over(Site discovered) {
        Site site = with(own -> {
            own.origin = discovered.f.origin;
            own.queues = discovered.f.queues;
            own.namesDefaultQueue = discovered.f.namesDefaultQueue;
            own.policy = own.policy == null ? discovered.f.policy : own.policy;
            own.launcher = own.launcher == null ? discovered.f.launcher : own.launcher;
            own.directives = ImmutableList.copyOf(Iterables.concat(discovered.f.directives, own.directives));
            own.omitted = Sets.immutableEnumSet(Sets.union(discovered.f.omitted, own.omitted));
            own.rules = ImmutableList.copyOf(Iterables.concat(discovered.f.rules, own.rules));
            own.properties = ImmutableMap.<String, String>builder()
                    .putAll(discovered.f.properties)
                    .putAll(own.properties)
                    .buildKeepingLast();
        });
        return f.unitCpus == 1 && f.unitMemory == null
                ? site.withAllocationUnit(discovered.unitCpus(), discovered.unitMemory())
                : site;
    }

    /**
     * Returns the site as text, for the spool. Its rules, layout and policy are code, and are only named.
     *
     * @param builtIn the sites whose code any program has
     */
    public List<String> toFields(List<Site> builtIn) {
        return SiteCodec.encode(this, builtIn);
    }

    /**
     * Reads what {@link #toFields} gave.
     *
     * @param own a site that may have the code which the fields name, if no built-in one has
     * @throws JobRejectedException if none has
     */
    public static Site fromFields(List<String> fields, List<Site> builtIn, Optional<Site> own) {
        return SiteCodec.decode(fields, builtIn, own);
    }

    /** Returns a copy with another name. */
    public Site withName(String name) {
        return with(f -> f.name = name);
    }

    /** Returns a copy with one more queue, or with this in place of the queue of the same name. */
    public Site withQueue(QueueInfo queue) {
        Map<String, QueueInfo> queues = new LinkedHashMap<>();
        f.queues.forEach(old -> queues.put(old.name(), queue.isDefault() ? old.withDefault(false) : old));
        queues.put(queue.name(), queue);
        return with(f -> f.queues = ImmutableList.copyOf(queues.values()));
    }

    /** Returns a copy in which one queue is changed, as in {@code withQueue("long", q -> q.withMaxNodes(8))}. */
    public Site withQueue(String name, UnaryOperator<QueueInfo> change) {
        return withQueue(change.apply(queue(name)
                .orElseThrow(() -> new IllegalArgumentException(f.name + " has no queue \"" + name + "\""))));
    }

    /** Returns a copy that hands out CPUs, and the memory with them, only in pieces of this size. */
    public Site withAllocationUnit(int cpus, Optional<Memory> memory) {
        checkArgument(cpus > 0, "allocation unit must be positive, got %s", cpus);
        return with(f -> {
            f.unitCpus = cpus;
            f.unitMemory = memory.orElse(null);
        });
    }

    /** Returns a copy with one more storage area, or with this in place of the one of the same name. */
    public Site withStorage(StorageArea area) {
        return with(f -> f.storage = Stream.concat(
                        f.storage.stream().filter(old -> !old.name().equals(area.name())), Stream.of(area))
                .collect(toImmutableList()));
    }

    /** Returns a copy whose jobs all carry this raw directive. */
    public Site withDirective(String directive) {
        String checked = NativeOption.raw(f.dialect, directive).value();
        return with(f -> f.directives = ImmutableList.<String>builder()
                .addAll(f.directives)
                .add(checked)
                .build());
    }

    /** Returns a copy at which jqsub writes no directive of this kind, as the site forbids it. The plan says so. */
    public Site omitting(Setting setting) {
        return with(f -> f.omitted = Sets.immutableEnumSet(Sets.union(f.omitted, Set.of(setting))));
    }

    /** Returns a copy whose MPI jobs are started by these words, under the rules of {@link JobSpec#withLauncher}. */
    public Site withLauncher(String... words) {
        return with(f -> f.launcher = ImmutableList.copyOf(words));
    }

    /** Returns a copy whose programs are started through these words, unless a spec has a prefix of its own. */
    public Site withPrefix(String... words) {
        return with(f -> f.prefix = ImmutableList.copyOf(words));
    }

    /** Returns a copy that charges the jobs which name no account to this one. The local scheduler has no accounts, and ignores it. */
    public Site withAccount(String account) {
        return with(f -> f.defaults = f.defaults.withAccount(account));
    }

    /** Returns a copy with more set-up lines, which every batch job runs before {@linkplain JobSpec#withSetup its own}. */
    public Site withSetup(String... lines) {
        return with(f -> f.defaults = f.defaults.withSetup(lines));
    }

    /** Returns a copy with more variables for every batch job that does not set them itself. A plan does not show their values. */
    public Site withEnvironment(Map<String, String> variables) {
        return with(f -> f.defaults = f.defaults.withEnvironment(variables));
    }

    /** Returns a copy with a setting that the dialect's adapter reads, such as the name of its memory resource. */
    public Site withProperty(String name, String value) {
        return with(f -> f.properties = ImmutableMap.<String, String>builder()
                .putAll(f.properties)
                .put(name, value)
                .buildKeepingLast());
    }

    /** Returns a copy that chooses the queue for a request as the site would lay it out, such as with full nodes. */
    public Site withLayout(UnaryOperator<ResourceRequest> layout) {
        return with(f -> f.layout = layout);
    }

    /** Returns a copy that chooses among its queues as this policy makes them for each job. */
    public Site withPolicy(QueuePolicy policy) {
        return with(f -> f.policy = policy);
    }

    /** Returns a copy with more rules, which apply after the queue is chosen and after the earlier rules. */
    public Site withRules(SiteRules rules) {
        return with(f -> f.rules =
                ImmutableList.<SiteRules>builder().addAll(f.rules).add(rules).build());
    }

    /**
     * Picks the job's queue, or checks the one that it names, and applies the site's rules.
     *
     * @throws JobRejectedException naming the limit, and the nearest request that would fit
     */
    public Placement place(JobSpec spec) {
        return place(spec, false);
    }

    /** As {@link #place(JobSpec)}, for a job on the caller's terminal. */
    public Placement placeInteractive(JobSpec spec) {
        return place(spec, true);
    }

    private Placement place(JobSpec spec, boolean interactive) {
        try {
            return tryToPlace(spec, interactive);
        } catch (JobRejectedException e) {
            Optional<ResourceRequest> nearest = NearestFit.find(spec.resources(), request -> {
                try {
                    tryToPlace(spec.withResources(request), interactive);
                    return true;
                } catch (JobRejectedException alsoRefused) {
                    return false;
                }
            });
            throw nearest.map(request -> new JobRejectedException(
                            e.getMessage() + "\nThe nearest request that would fit: " + request + "."))
                    .orElse(e);
        }
    }

    private Placement tryToPlace(JobSpec spec, boolean interactive) {
        ResourceRequest laidOut = f.layout.apply(spec.resources());
        JobSpec placed = laidOut.equals(spec.resources()) ? spec : spec.withResources(laidOut);
        Placement.Choice choice =
                f.policy == null ? chooser.choose(placed, interactive) : chooser.choose(placed, interactive, f.policy);
        Placement placement = new Placement(
                choice,
                choice.queue().map(queue -> spelledFor(queue, spec.resources())).orElse(spec.resources()),
                f.directives,
                f.omitted.asList(),
                ImmutableList.of());
        for (String directive : placement.queue().map(QueueInfo::directives).orElse(List.of())) {
            placement = placement.withDirective(directive);
        }
        for (Setting setting : f.omitted) {
            placement = placement.withNote(f.name + " takes no "
                    + Ascii.toLowerCase(setting.name()).replace('_', ' ') + " directive, so none is written.");
        }
        long asked = spec.resources().totalCpus().orElse(0);
        long held = heldCpus(spec.resources());
        if (held > asked) {
            placement = placement.withNote(f.name + " hands out CPUs in units of " + f.unitCpus
                    + unitMemory().map(memory -> " with " + memory).orElse("") + ", so " + (held - asked) + " of "
                    + held + " CPUs stand idle.");
        }
        if (choice.queue().filter(QueueInfo::hasWholeNodes).isPresent()
                && !spec.resources().isExclusive()) {
            placement = placement.withNote(wholeNodeNote(choice.queue().get(), spec.resources()));
        }
        for (SiteRules rules : f.rules) {
            placement = rules.apply(this, spec, placement);
        }
        return placement;
    }

    /** A GPU type is matched in any letter case, but schedulers know only their own spelling. */
    private static ResourceRequest spelledFor(QueueInfo queue, ResourceRequest request) {
        if (request.gpuType().isEmpty()) {
            return request;
        }
        String asked = request.gpuType().get();
        List<String> spellings = queue.nodes().stream()
                .flatMap(kind -> kind.gpus().keySet().stream())
                .filter(asked::equalsIgnoreCase)
                .toList();
        return spellings.isEmpty() || spellings.contains(asked)
                ? request
                : request.withGpus(request.gpus(), spellings.get(0));
    }

    private static String wholeNodeNote(QueueInfo queue, ResourceRequest request) {
        int asked = request.totalCpus().orElse(0);
        int smallest = queue.nodes().stream().mapToInt(NodeKind::cpus).min().orElse(0);
        return "The queue hands out whole nodes, so the job takes "
                + (request.nodes().orElse(0) == 1 ? "a whole node" : "all of each node that it runs on")
                + (asked < smallest ? ": at least " + smallest + " CPUs, of which it asks for " + asked + "." : ".");
    }

    /** Returns the CPUs that a request takes away from other jobs here; 0 for whole nodes of unknown size. */
    public long heldCpus(ResourceRequest request) {
        int cpus = request.totalCpus().orElse(0);
        if (cpus == 0 || f.unitCpus == 1) {
            return cpus;
        }
        int tasksPerUnit = f.unitCpus / request.threadsPerTask();
        long units =
                tasksPerUnit > 0 && f.unitMemory == null && request.chunkList().isEmpty()
                        ? LongMath.divide(request.tasks(), tasksPerUnit, RoundingMode.CEILING)
                        : LongMath.divide(cpus, f.unitCpus, RoundingMode.CEILING);
        if (f.unitMemory != null) {
            units = Math.max(
                    units,
                    LongMath.divide(
                            request.totalMemory().map(Memory::toMib).orElse(0L),
                            f.unitMemory.toMib(),
                            RoundingMode.CEILING));
        }
        return Math.max(units, request.nodes().orElse(1)) * f.unitCpus;
    }

    /** Returns the name. */
    public String name() {
        return f.name;
    }

    /** Returns the address word of the site's scheduler. */
    public String dialect() {
        return f.dialect;
    }

    /** Returns the queues. */
    public List<QueueInfo> queues() {
        return f.queues;
    }

    /** Returns the queue of this name. */
    public Optional<QueueInfo> queue(String name) {
        return f.queues.stream().filter(queue -> queue.name().equals(name)).findFirst();
    }

    /** Returns the CPUs of the unit of allocation. */
    public int unitCpus() {
        return f.unitCpus;
    }

    /** Returns the memory that comes with a unit, where more memory means more units. */
    public Optional<Memory> unitMemory() {
        return Optional.ofNullable(f.unitMemory);
    }

    /** Returns the raw directives that all its jobs carry. */
    public List<String> directives() {
        return f.directives;
    }

    /** Returns the storage areas. */
    public List<StorageArea> storage() {
        return f.storage;
    }

    /** Returns the site's MPI launcher, if it has its own. */
    public Optional<List<String>> launcher() {
        return Optional.ofNullable(f.launcher);
    }

    /** Returns the words that stand before every program. */
    public List<String> prefix() {
        return f.prefix;
    }

    /** Returns the account of the jobs that name none. */
    public Optional<String> account() {
        return f.defaults.account();
    }

    /** Returns the set-up lines that run before each job's own. */
    public List<String> setup() {
        return f.defaults.setup();
    }

    /** Returns the variables of the jobs that do not set them. */
    public Map<String, String> environment() {
        return f.defaults.environment();
    }

    /** Returns the file from which this program read the site. */
    public Optional<Path> file() {
        return Optional.ofNullable(f.file);
    }

    /** Returns a setting for the dialect's adapter. */
    public Optional<String> property(String name) {
        return Optional.ofNullable(f.properties.get(name));
    }

    @Override
    public String toString() {
        return f.name + " (" + f.dialect + ")";
    }
}
