package io.github.jqsub.view;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.google.common.math.LongMath;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** What the jobs that made one request used of it. Covers jobs that ran and have ended. Immutable. */
public final class Fit {
    private static final long TIME_STEP_MILLIS = 60_000;
    private static final long MEMORY_STEP_MIB = 64;

    private final ResourceRequest requested;
    private final List<JobResult> results;

    private Fit(ResourceRequest requested, List<JobResult> results) {
        this.requested = requested;
        this.results = results;
    }

    /** Groups the jobs by their request, the commonest first. */
    static List<Fit> among(List<Seen> jobs) {
        return jobs.stream()
                .filter(job -> job.job().spec().isPresent()
                        && job.result().flatMap(JobResult::wallTime).isPresent())
                .collect(groupingBy(
                        job -> job.job().spec().orElseThrow().resources(),
                        LinkedHashMap::new,
                        mapping(job -> job.result().orElseThrow(), toList())))
                .entrySet()
                .stream()
                .map(alike -> new Fit(alike.getKey(), alike.getValue()))
                .sorted(comparingInt(fit -> -fit.jobCount()))
                .toList();
    }

    /** Returns the request. */
    public ResourceRequest requested() {
        return requested;
    }

    /** Returns how many jobs made it. */
    public int jobCount() {
        return results.size();
    }

    /** Returns the longest that one of them ran. */
    public Duration longestRun() {
        return most(JobResult::wallTime).orElseThrow();
    }

    /** Returns the most memory that one of them used, where that is known. */
    public Optional<Memory> peakMemory() {
        return most(JobResult::peakMemory);
    }

    /** Returns whether a job was ended for time or memory, so that its need is unknown and {@link #fitting} is a guess. */
    public boolean hitALimit() {
        return any(Outcome.TIMED_OUT) || any(Outcome.OUT_OF_MEMORY);
    }

    /**
     * Returns the request that would have fitted: a quarter above the most that a job that succeeded used, rounded up to
     * a minute and to 64 MiB, but not above a request that was enough. Any other job may have stopped short of its need,
     * so it is no ground for advice; if it used more than that already, the request is kept. A limit that a job hit is
     * doubled, and then nothing shrinks. Memory shrinks only for jobs on one node, since only one is measured.
     */
    public ResourceRequest fitting() {
        return withFittingMemory(withFittingTime());
    }

    private ResourceRequest withFittingTime() {
        Optional<Long> asked = requested.wallTime().map(Duration::toMillis);
        if (any(Outcome.TIMED_OUT)) {
            ResourceRequest longer = requested.withWallTime(
                    Duration.ofMillis(doubled(asked, longestRun().toMillis(), TIME_STEP_MILLIS)));
            return requested
                    .cpuTime()
                    .map(limit -> longer.withCpuTime(limit.multipliedBy(2)))
                    .orElse(longer);
        }
        return advised(asked, result -> result.wallTime().map(Duration::toMillis), TIME_STEP_MILLIS)
                .map(millis -> requested.withWallTime(Duration.ofMillis(millis)))
                .orElse(requested);
    }

    private ResourceRequest withFittingMemory(ResourceRequest request) {
        boolean oneNode =
                requested.nodes().orElse(0) == 1 && requested.chunkList().isEmpty();
        Function<JobResult, Optional<Long>> used =
                result -> result.peakMemory().filter(peak -> oneNode).map(Memory::toMib);
        Optional<Long> asked = requested.totalMemory().map(Memory::toMib);
        if (!any(Outcome.OUT_OF_MEMORY)) {
            return advised(asked, used, MEMORY_STEP_MIB)
                    .map(mib -> request.withMemory(Memory.mib(mib)))
                    .orElse(request);
        }
        return requested
                .memory()
                .map(memory -> request.withMemory(memory.times(2), requested.memoryScope()))
                .or(() -> most(used).map(mib -> request.withMemory(Memory.mib(doubled(asked, mib, MEMORY_STEP_MIB)))))
                .orElse(request);
    }

    private Optional<Long> advised(Optional<Long> asked, Function<JobResult, Optional<Long>> figure, long step) {
        return ofSuccesses(figure)
                .max(Comparator.naturalOrder())
                .map(used -> enough(asked, used, step))
                .filter(amount -> !hitALimit() && amount >= most(figure).orElseThrow());
    }

    private <T> Stream<T> ofSuccesses(Function<JobResult, Optional<T>> figure) {
        return results.stream().filter(JobResult::succeeded).flatMap(result -> figure.apply(result).stream());
    }

    private static long enough(Optional<Long> asked, long used, long step) {
        long roomy = roundedUp(used + used / 4, step);
        return asked.filter(limit -> used <= limit && limit < roomy).orElse(roomy);
    }

    private static long doubled(Optional<Long> asked, long used, long step) {
        return roundedUp(2 * asked.orElse(used), step);
    }

    private static long roundedUp(long amount, long step) {
        return step * Math.max(1, LongMath.divide(amount, step, RoundingMode.CEILING));
    }

    private boolean any(Outcome outcome) {
        return results.stream().anyMatch(result -> result.outcome() == outcome);
    }

    private <T extends Comparable<T>> Optional<T> most(Function<JobResult, Optional<T>> figure) {
        return results.stream().flatMap(result -> figure.apply(result).stream()).max(Comparator.naturalOrder());
    }

    /** Returns a few lines: the request, the use of time and of memory, and a better request if there is one. */
    @Override
    public String toString() {
        List<String> lines = new ArrayList<>();
        lines.add(Words.jobs(jobCount()) + " asked for " + requested);
        lines.add("  time:   " + spread(JobResult::wallTime, Words::of)
                + requested
                        .wallTime()
                        .map(limit -> share(longestRun().toMillis(), limit.toMillis()))
                        .orElse(""));
        lines.add("  memory: " + spread(JobResult::peakMemory, Memory::toString)
                + requested
                        .memoryPerNode()
                        .flatMap(limit -> peakMemory().map(peak -> share(peak.toMib(), limit.toMib())))
                        .orElse(""));
        ResourceRequest fitting = fitting();
        if (!fitting.equals(requested)) {
            lines.add((hitALimit() ? "  a limit was hit; try: " : "  would have fitted: ") + fitting);
            if (!hitALimit()) {
                lines.add(evidence());
            }
        }
        return String.join("\n", lines);
    }

    /** Only jobs with a run time are among the results, but a scheduler may miss the memory of a short one. */
    private String evidence() {
        int succeeded = (int) ofSuccesses(JobResult::wallTime).count();
        return "  (" + Words.jobs(succeeded) + " succeeded; memory was measured for "
                + Words.number(ofSuccesses(JobResult::peakMemory).count()) + ")";
    }

    private <T extends Comparable<T>> String spread(
            Function<JobResult, Optional<T>> figure, Function<T, String> words) {
        List<T> sorted = results.stream()
                .flatMap(result -> figure.apply(result).stream())
                .sorted()
                .toList();
        if (sorted.isEmpty()) {
            return "not measured";
        }
        String most = words.apply(sorted.get(sorted.size() - 1));
        return sorted.size() == 1
                ? most
                : "median " + words.apply(sorted.get((sorted.size() - 1) / 2)) + ", most " + most;
    }

    private static String share(long used, long asked) {
        long percent = 100 * used / Math.max(1, asked);
        return " (" + (percent < 1 ? "under 1" : percent) + "% of the request)";
    }
}
