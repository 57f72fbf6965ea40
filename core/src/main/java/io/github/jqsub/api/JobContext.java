package io.github.jqsub.api;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.github.jqsub.format.HostList;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.spi.variables.JobVariables.Meaning;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * What a program can know of the job that it runs in, on any of the schedulers, whoever submitted it. Outside a job
 * it describes the machine. In a job that jqsub did not submit, it needs that scheduler's adapter among the dependencies.
 *
 * <p>Two threads per core, on whatever node: {@code Executors.newFixedThreadPool(2 * JobContext.current().cpus())}.
 */
public final class JobContext {
    private static final Splitter WORDS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();

    private final Map<String, String> variables;
    private final JobVariables scheduler;
    private final int visibleCpus;
    private final LongSupplier visibleMib;

    JobContext(Map<String, String> variables, int visibleCpus, LongSupplier visibleMib) {
        this.variables = variables;
        JobVariables passed = JobVariables.parse(variables.getOrDefault(JobVariables.PASSED_IN, ""));
        scheduler = passed.areSetIn(variables)
                ? passed
                : JobVariables.installed().stream()
                        .filter(each -> each.areSetIn(variables))
                        .findFirst()
                        .orElse(JobVariables.NONE);
        this.visibleCpus = visibleCpus;
        this.visibleMib = visibleMib;
    }

    /** Returns the context of this process. */
    public static JobContext current() {
        return of(System.getenv());
    }

    /** Returns the context that this process would have with these environment variables. */
    public static JobContext of(Map<String, String> variables) {
        return new JobContext(
                Map.copyOf(variables), Runtime.getRuntime().availableProcessors(), JobContext::machineMib);
    }

    /** Only {@link #memory} asks, since this loads the JDK's management classes. */
    private static long machineMib() {
        long bytes = ((com.sun.management.OperatingSystemMXBean)
                        java.lang.management.ManagementFactory.getOperatingSystemMXBean())
                .getTotalMemorySize();
        return Math.max(1, bytes >> 20);
    }

    private Optional<String> first(String name) {
        return Optional.ofNullable(variables.get(name)).filter(value -> !value.isEmpty());
    }

    private Optional<String> first(Meaning meaning) {
        return scheduler.values(meaning, variables).findFirst();
    }

    private Optional<Long> number(String name) {
        return firstNumber(first(name).stream());
    }

    private Optional<Long> number(Meaning meaning) {
        return firstNumber(scheduler.values(meaning, variables));
    }

    private static Optional<Long> firstNumber(Stream<String> values) {
        return values.map(Longs::tryParse)
                .filter(value -> value != null && value >= 0)
                .findFirst();
    }

    /** Returns whether this process belongs to a job. */
    public boolean isInJob() {
        return jobId().isPresent();
    }

    /** Returns the id that {@link Scheduler#attach} takes: jqsub's if it submitted the job, and otherwise the scheduler's. */
    public Optional<JobId> jobId() {
        return first("JQSUB_JOB_ID").or(this::nativeId).map(JobId::parse);
    }

    /** Returns the scheduler's id of the job; in a farm, of the worker. */
    public Optional<String> nativeId() {
        return first(Meaning.ID);
    }

    /** Returns the index, in a task of an array. Jobs that jqsub merely packed have none. */
    public OptionalInt arrayIndex() {
        Optional<Long> index = variables.containsKey("JQSUB_JOB_ID") ? number("JQSUB_INDEX") : number(Meaning.INDEX);
        return index.stream().mapToInt(Ints::saturatedCast).findFirst();
    }

    /** Returns which of its {@linkplain Retry attempts} this is, from 1. */
    public int attempt() {
        return Ints.saturatedCast(number("JQSUB_ATTEMPT").orElse(1L));
    }

    /** Returns the job's nodes, each once; just this machine where the scheduler lists none. */
    public List<String> hosts() {
        List<String> hosts = first(Meaning.HOST_RANGES)
                .map(HostList::expand)
                .orElseGet(() ->
                        hostLines().stream().map(line -> line.get(0)).distinct().toList());
        return hosts.isEmpty() ? List.of(first("JQSUB_HOST").orElseGet(JobContext::thisHost)) : hosts;
    }

    private static String thisHost() {
        try {
            return java.net.InetAddress.getLocalHost().getHostName();
        } catch (java.net.UnknownHostException e) {
            return "localhost";
        }
    }

    /** Returns the words of each line of the scheduler's host file. */
    private List<List<String>> hostLines() {
        Stream<String> lines = first(Meaning.SLOT_FILE)
                .or(() -> first(Meaning.CPU_FILE))
                .or(() -> first(Meaning.TASK_FILE))
                .map(JobContext::lines)
                .orElseGet(() -> WORDS.splitToStream(first(Meaning.TASK_LIST).orElse("")));
        return lines.map(WORDS::splitToList).filter(words -> !words.isEmpty()).toList();
    }

    private static Stream<String> lines(String file) {
        try {
            return Files.readAllLines(Path.of(file), ISO_8859_1).stream();
        } catch (IOException e) {
            return Stream.empty(); // Only the job's first node has a host file.
        }
    }

    /** Returns a directory for temporary files: the job's own where the scheduler makes one. */
    public Path scratchDirectory() {
        return Path.of(first(Meaning.SCRATCH).or(() -> first("TMPDIR")).orElse(System.getProperty("java.io.tmpdir")));
    }

    /** Returns the time until the wall time runs out, where that is known. It is never negative. */
    public Optional<Duration> timeLeft() {
        Optional<Long> own = number("JQSUB_START")
                .flatMap(start -> number("JQSUB_WALL_SECONDS").map(limit -> start + limit));
        return Stream.concat(own.stream(), number(Meaning.END_TIME).stream())
                .min(Comparator.naturalOrder())
                .map(end ->
                        Comparators.max(Duration.ZERO, Duration.between(Instant.now(), Instant.ofEpochSecond(end))));
    }

    /** Has an action run, on a thread of its own, at the warning of {@link JobSpec#withWarningBefore}. Without one, that signal ends a JVM. */
    public void onWarning(Runnable action) {
        // The compiler warns of any mention of these classes, although the JDK keeps them for this use.
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            var run = java.lang.invoke.MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", java.lang.invoke.MethodType.methodType(void.class))
                    .bindTo(action);
            Object onSignal = java.lang.invoke.MethodHandleProxies.asInterfaceInstance(
                    handler, java.lang.invoke.MethodHandles.dropArguments(run, 0, signal));
            signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance("USR1"), onSignal);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JVM cannot catch SIGUSR1", e);
        }
    }

    private boolean isExclusive() {
        return variables.containsKey("JQSUB_EXCLUSIVE");
    }

    /**
     * Returns how many CPUs the job may use on this node: what it asked for on a shared node, and all on an exclusive
     * one or outside a job. It is never more than a cpuset leaves to this process.
     */
    public int cpus() {
        if (isExclusive()) {
            return visibleCpus;
        }
        long granted = Stream.concat(number("JQSUB_CPUS").stream(), grantedCpus().stream())
                .min(Comparator.naturalOrder())
                .orElse((long) visibleCpus);
        return (int) Math.max(1, Math.min(granted, visibleCpus));
    }

    private Optional<Long> grantedCpus() {
        // A scheduler's count for the node may be 1 for a request in total CPUs, whose host file is right.
        return Stream.concat(number(Meaning.NODE_CPUS).stream(), listedCpus().stream())
                .max(Comparator.naturalOrder())
                .or(() -> number(Meaning.JOB_CPUS));
    }

    private Optional<Long> listedCpus() {
        List<List<String>> lines = hostLines();
        boolean hasCounts = first(Meaning.SLOT_FILE).isPresent();
        boolean countsTasksOnly =
                first(Meaning.TASK_FILE).or(() -> first(Meaning.TASK_LIST)).isPresent()
                        && variables.containsKey("JQSUB_CPUS")
                        && lines.size() == 1;
        return countsTasksOnly
                ? Optional.empty()
                : lines.stream()
                        .filter(line -> line.get(0).equals(lines.get(0).get(0)))
                        .map(line -> hasCounts && line.size() > 1
                                ? Objects.requireNonNullElse(Longs.tryParse(line.get(1)), 1L)
                                : 1L)
                        .reduce(Long::sum);
    }

    /** Returns the memory that the job may use on this node: its share of what it asked for, or else what this process can see. */
    public Memory memory() {
        Optional<Long> asked = number("JQSUB_MEMORY_MIB").map(this::shareOf);
        Optional<Long> granted = number(Meaning.NODE_MIB)
                .or(() ->
                        number(Meaning.CPU_MIB).map(each -> each * grantedCpus().orElse(1L)));
        return Memory.mib(Stream.concat(asked.stream(), granted.stream())
                .filter(mib -> mib > 0)
                .reduce(visibleMib.getAsLong(), Math::min));
    }

    /** Memory goes with the CPUs. An exclusive node may show more of those than were asked for, so there it goes by node too. */
    private long shareOf(long total) {
        long byCpus = number("JQSUB_CPUS")
                .filter(all -> all > 0)
                .flatMap(all -> grantedCpus().map(here -> total * Math.min(here, all) / all))
                .orElse(total);
        return isExclusive() ? Math.min(byCpus, total / hosts().size()) : byCpus;
    }

    @Override
    public String toString() {
        return jobId().map(id -> "job " + id).orElse("no job") + ", " + cpus() + " CPUs, " + memory();
    }
}
