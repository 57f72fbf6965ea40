package io.github.jqsub.spi;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.variables.JobVariables;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * The facts about a dialect that never change, from which the engine writes the wrapper and works round what the dialect
 * lacks. The wrapper is the script that runs around each job's program. Start with {@link #of}, whose defaults suit a plain
 * scheduler, and state only what differs. Immutable.
 */
public final class Traits {
    /** What a scheduler can make a job wait for. For the rest, the engine submits the child held and releases it. */
    public enum Waiting {
        /** No other job. */
        NOTHING,
        /** Plain jobs and whole arrays. */
        WHOLE_JOBS,
        /** Also single tasks of an array. */
        TASKS
    }

    /** A way in which a scheduler differs from a plain one. */
    public enum Quirk {
        /** One task of an array cannot be held by itself, so jobs that start out held are not packed. */
        HOLDS_ONLY_WHOLE_JOBS,
        /** MPI cannot start in a task that has lost its index, so MPI jobs are not packed. */
        MPI_NEEDS_ITS_TASK,
        /** The time for which a job is suspended counts against its limit. */
        COUNTS_SUSPENSION,
        /** An interactive command line may exit with 0 though its command never started. The engine then checks. */
        INTERACTIVE_MAY_GIVE_UP,
        /** It cannot limit how many tasks run at once, so such an array goes in pieces of that size, one after another. */
        CANNOT_THROTTLE
    }

    private final String idExpression;
    private final String taskExpression;

    // These are written only before a copy is returned.
    private String cgroupExpression = "";
    private String prologue = "";
    private String submitDirectoryVariable = "";
    private JobVariables variables = JobVariables.NONE;
    private List<String> launcher = List.of("mpiexec", "-n", "{tasks}");
    private int arraySize = 1000;
    private Waiting waiting = Waiting.WHOLE_JOBS;
    private Predicate<Indices> ownIndices = indices -> false;
    private UnaryOperator<String> sharedPart = UnaryOperator.identity();
    private String leaveArray = "";
    private String taskLog = ".{task}.log";
    private Set<Integer> reservedExitCodes = Set.of();
    private Set<String> limitSignals = Set.of("XCPU");
    private Set<String> endSignals = Set.of();
    private String heraldSignal = "";
    private Duration signalLag = Duration.ZERO;
    private String memoryKillWords = "";
    private String stepSignal = "";
    private Set<Quirk> quirks = Set.of();

    private Traits(String idExpression, String taskExpression) {
        this.idExpression = idExpression;
        this.taskExpression = taskExpression;
    }

    /**
     * Returns the traits of a plain dialect: {@code mpiexec}, and arrays of 1,000 tasks, which can wait for whole jobs.
     *
     * @param idExpression shell text that, between double quotes in a job, expands to its id as {@link
     *     SchedulerAdapter#parse} reads it; in an array, to the task's
     * @param taskExpression shell text that, between double quotes in a task of an array, expands to its index
     */
    public static Traits of(String idExpression, String taskExpression) {
        return new Traits(idExpression, taskExpression);
    }

    private Traits changed(Consumer<Traits> change) {
        Traits copy = new Traits(idExpression, taskExpression);
        copy.cgroupExpression = cgroupExpression;
        copy.prologue = prologue;
        copy.submitDirectoryVariable = submitDirectoryVariable;
        copy.variables = variables;
        copy.launcher = launcher;
        copy.arraySize = arraySize;
        copy.waiting = waiting;
        copy.ownIndices = ownIndices;
        copy.sharedPart = sharedPart;
        copy.leaveArray = leaveArray;
        copy.taskLog = taskLog;
        copy.reservedExitCodes = reservedExitCodes;
        copy.limitSignals = limitSignals;
        copy.endSignals = endSignals;
        copy.heraldSignal = heraldSignal;
        copy.signalLag = signalLag;
        copy.memoryKillWords = memoryKillWords;
        copy.stepSignal = stepSignal;
        copy.quirks = quirks;
        change.accept(copy);
        return copy;
    }

    /**
     * Returns a copy with what a job finds around it.
     *
     * @param cgroupExpression shell text that expands to names, with blanks between, of which the job's cgroup has one. A
     *     name may be a shell pattern. It also matches after {@code job_} or {@code job-}, and before a dot or a bracket, so
     *     the job's number is often enough.
     * @param prologue shell lines that every job runs first, such as one that repairs the environment
     * @param submitDirectoryVariable the variable in which scripts expect the directory of submission, or empty
     */
    public Traits inJob(String cgroupExpression, String prologue, String submitDirectoryVariable) {
        return changed(copy -> {
            copy.cgroupExpression = cgroupExpression;
            copy.prologue = prologue;
            copy.submitDirectoryVariable = submitDirectoryVariable;
        });
    }

    /** Returns a copy with the variables by which the scheduler describes a job to its program. */
    public Traits withVariables(JobVariables variables) {
        return changed(copy -> copy.variables = variables);
    }

    /** Returns a copy with other words that start MPI ranks, as in {@link JobSpec#withLauncher}. */
    public Traits withLauncher(String... words) {
        return changed(copy -> copy.launcher = List.of(words));
    }

    /** Returns a copy with the tasks in an array that a cluster allows by default, or 1 for none, and what a job can wait for. */
    public Traits withArrays(int arraySize, Waiting waiting) {
        checkArgument(arraySize > 0, "array size must be positive, got %s", arraySize);
        return changed(copy -> {
            copy.arraySize = arraySize;
            copy.waiting = waiting;
        });
    }

    /** Returns a copy that knows which indices the header can write. A job script with such indices is submitted with them. */
    public Traits withOwnIndices(Predicate<Indices> canBeWritten) {
        return changed(copy -> copy.ownIndices = canBeWritten);
    }

    /**
     * Returns a copy in which the tasks of one submission may differ in some directives, which {@link Submission#taskDirectives} then
     * gives for each. All tasks have as many directives, in the same order.
     *
     * @param sharedPart returns the part of a directive in which the tasks must agree; by default that is all of it
     */
    public Traits withDirectivesPerTask(UnaryOperator<String> sharedPart) {
        return changed(copy -> copy.sharedPart = sharedPart);
    }

    /** Returns a copy with the shell lines after which a job that was packed into an array sees the variables of a plain job. */
    public Traits withLeavingArray(String lines) {
        return changed(copy -> copy.leaveArray = lines);
    }

    /** Returns a copy in which the name of a task's log has this after the token; by default {@code .{task}.log}. */
    public Traits withTaskLog(String ending) {
        return changed(copy -> copy.taskLog = ending);
    }

    /**
     * Returns a copy with what the scheduler gives a meaning.
     *
     * @param reservedExitCodes exit codes that it would act on, and that therefore must not reach it
     * @param limitSignals signals, by name, with which it warns of a time limit; by default {@code XCPU}
     */
    public Traits withMeanings(Set<Integer> reservedExitCodes, Set<String> limitSignals) {
        return changed(copy -> {
            copy.reservedExitCodes = Set.copyOf(reservedExitCodes);
            copy.limitSignals = Set.copyOf(limitSignals);
        });
    }

    /** Returns a copy with the signals, by name, that announce a job's end besides {@code TERM}, {@code HUP} and {@code INT}. */
    public Traits withEndSignals(String... names) {
        return changed(copy -> copy.endSignals = Set.of(names));
    }

    /** Returns a copy with a signal that comes just ahead of {@code TERM}, but also alone. The wrapper then waits to see which it was. */
    public Traits withHeraldSignal(String name) {
        return changed(copy -> copy.heraldSignal = name);
    }

    /**
     * Returns a copy in which the wrapper may get the signal that ends a job this long after the program. The wrapper waits that
     * long before it records an end, or a program that answers the signal with exit 0 would pass for a success.
     */
    public Traits withSignalLag(Duration lag) {
        return changed(copy -> copy.signalLag = lag);
    }

    /**
     * Returns a copy with the words by which the scheduler tells, in its {@linkplain #logFile log}, that it has killed a part of a
     * job for its memory. The job is then out of memory, even if its program goes on and exits with 0.
     */
    public Traits withMemoryKillWords(String words) {
        return changed(copy -> copy.memoryKillWords = words);
    }

    /** Returns a copy with a shell command that sends the signal {@code $1} to the ranks of its {@linkplain #withLauncher launcher}, which would end them at it. */
    public Traits withStepSignal(String command) {
        return changed(copy -> copy.stepSignal = command);
    }

    /** Returns what {@link #withStepSignal} was given. */
    public String stepSignal() {
        return stepSignal;
    }

    /** Returns a copy with these quirks. */
    public Traits withQuirks(Quirk... quirks) {
        return changed(copy -> copy.quirks = Set.of(quirks));
    }

    /** Returns whether the scheduler has a quirk. */
    public boolean has(Quirk quirk) {
        return quirks.contains(quirk);
    }

    /** Returns whether an array can be submitted with these indices. */
    public boolean takesIndices(Indices indices) {
        return ownIndices.test(indices);
    }

    /** Returns what must be equal for jobs with these directives to go in one submission. */
    public List<String> sharedParts(List<String> directives) {
        return directives.stream().map(sharedPart).toList();
    }

    /** Returns the name, in the tracking directory, of the scheduler's own log of a plain job or a task. */
    public String logFile(String token, Optional<String> task) {
        return token + task.map(index -> taskLog.replace("{task}", index)).orElse(".log");
    }

    /** Returns what {@link #of} was given. */
    public String idExpression() {
        return idExpression;
    }

    /** Returns what {@link #of} was given. */
    public String taskExpression() {
        return taskExpression;
    }

    /** Returns what {@link #inJob} was given. */
    public String cgroupExpression() {
        return cgroupExpression;
    }

    /** Returns what {@link #inJob} was given. */
    public String prologue() {
        return prologue;
    }

    /** Returns what {@link #inJob} was given. */
    public String submitDirectoryVariable() {
        return submitDirectoryVariable;
    }

    /** Returns what {@link #withVariables} was given. */
    public JobVariables variables() {
        return variables;
    }

    /** Returns what {@link #withLauncher} was given. */
    public List<String> launcher() {
        return launcher;
    }

    /** Returns what {@link #withArrays} was given. */
    public int arraySize() {
        return arraySize;
    }

    /** Returns what {@link #withArrays} was given. */
    public Waiting waiting() {
        return waiting;
    }

    /** Returns what {@link #withLeavingArray} was given. */
    public String leaveArray() {
        return leaveArray;
    }

    /** Returns what {@link #withMeanings} was given. */
    public Set<Integer> reservedExitCodes() {
        return reservedExitCodes;
    }

    /** Returns what {@link #withMeanings} was given. */
    public Set<String> limitSignals() {
        return limitSignals;
    }

    /** Returns what {@link #withEndSignals} was given. */
    public Set<String> endSignals() {
        return endSignals;
    }

    /** Returns what {@link #withHeraldSignal} was given. */
    public String heraldSignal() {
        return heraldSignal;
    }

    /** Returns what {@link #withSignalLag} was given. */
    public Duration signalLag() {
        return signalLag;
    }

    /** Returns what {@link #withMemoryKillWords} was given. */
    public String memoryKillWords() {
        return memoryKillWords;
    }
}
