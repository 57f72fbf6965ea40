package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.view.JobView;
import io.github.jqsub.view.SpoolView;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A spool's jobs as users name them. */
final class Jobs {
    /** How long a driver may take to store an end that a view has seen. It waits for records that could still come. */
    static final Duration SETTLING = Duration.ofSeconds(90);

    private static final Pattern TASK = Pattern.compile("(.+)\\[(\\d{1,9})]", Pattern.DOTALL);

    private final String spool;
    private final List<JobView> all;
    private final List<JobView> current;

    Jobs(SpoolView view, Cluster cluster) {
        spool = cluster.spoolName();
        all = view.jobs();
        Set<String> retried = new HashSet<>();
        all.forEach(job -> job.spec().key().filter(key -> key.startsWith("jq")).ifPresent(retried::add));
        current = all.stream()
                .filter(job -> !job.isReplaced() && !job.isWorker())
                .filter(job -> retried.isEmpty() || job.spec().key().isPresent() || !retried.contains(key(job)))
                .toList();
    }

    static Jobs in(Cluster cluster) {
        try (SpoolView view = cluster.view()) {
            return new Jobs(view, cluster);
        }
    }

    /** Returns a job's key. A job without one is known by its id, which becomes the key of its retries. */
    static String key(JobView job) {
        return job.spec().key().orElseGet(() -> job.id().toString());
    }

    /** Returns the word by which a job or task can be named. */
    static String label(JobView job) {
        OptionalInt index = job.spec().array().isPresent() ? job.arrayIndex() : OptionalInt.empty();
        if (index.isEmpty()) {
            return key(job);
        }
        return job.spec().key().map(key -> key + "[" + index.getAsInt() + "]").orElseGet(() -> key(job));
    }

    static boolean hasEnded(JobView job) {
        return job.result().isPresent();
    }

    static boolean hasSucceeded(JobView job) {
        return job.result().filter(JobResult::succeeded).isPresent();
    }

    /** Returns whether a job, or any task of an array, has ended without success. */
    static boolean hasFailed(JobView job) {
        return hasEnded(job)
                ? !hasSucceeded(job)
                : job.tasks().stream().anyMatch(task -> hasEnded(task) && !hasSucceeded(task));
    }

    /** Returns every job, oldest first, with the workers and the jobs that others have replaced. */
    List<JobView> all() {
        return all;
    }

    /** Returns the jobs that count: the latest of each key, and no workers. */
    List<JobView> current() {
        return current;
    }

    /** Says so if the spool has no jobs at all, which mostly means that the directory is wrong. */
    void remarkIfNone(Screen screen) {
        if (all.isEmpty()) {
            screen.remark(
                    "There are no jobs in " + spool + ". If yours are elsewhere, name their directory with --dir.");
        }
    }

    /** Returns the one job or task that a word names. */
    JobView one(String word) {
        return named(List.of(word), false).get(0);
    }

    /**
     * Returns the jobs that the words name. A key outranks an id, which outranks a name and the scheduler's id.
     *
     * @param mayBeSeveral whether a word may stand for all the jobs that have it as their name
     */
    List<JobView> named(List<String> words, boolean mayBeSeveral) {
        Map<String, JobView> byKey = new HashMap<>();
        current.forEach(job -> byKey.put(key(job), job));
        Map<JobId, JobView> found = new LinkedHashMap<>();
        for (String word : words) {
            List<JobView> jobs = find(word, byKey);
            checkArgument(
                    !jobs.isEmpty(), "The spool %s has no job \"%s\". \"jqsub status\" lists its jobs.", spool, word);
            checkArgument(
                    mayBeSeveral || jobs.size() == 1,
                    "\"%s\" stands for %s jobs. Name one by its key or id, such as %s.",
                    word,
                    jobs.size(),
                    label(jobs.get(jobs.size() - 1)));
            jobs.forEach(job -> found.put(job.id(), job));
        }
        return List.copyOf(found.values());
    }

    private List<JobView> find(String word, Map<String, JobView> byKey) {
        if (byKey.containsKey(word)) {
            return List.of(byKey.get(word));
        }
        List<JobView> jobs = jobsOrTasks(all, job -> job.id().toString().equals(word));
        if (jobs.isEmpty()) {
            jobs = current.stream()
                    .filter(job -> job.spec().name().equals(Optional.of(word)))
                    .toList();
        }
        if (jobs.isEmpty()) {
            jobs = jobsOrTasks(current, job -> job.nativeId().equals(Optional.of(word)));
        }
        Matcher task = TASK.matcher(word);
        if (jobs.isEmpty() && task.matches()) {
            OptionalInt index = OptionalInt.of(Integer.parseInt(task.group(2)));
            jobs = jobsOrTasks(
                    find(task.group(1), byKey), job -> job.arrayIndex().equals(index));
        }
        return jobs;
    }

    private static List<JobView> jobsOrTasks(List<JobView> jobs, Predicate<JobView> test) {
        return jobs.stream()
                .flatMap(job ->
                        test.test(job) ? Stream.of(job) : job.tasks().stream().filter(test))
                .toList();
    }
}
