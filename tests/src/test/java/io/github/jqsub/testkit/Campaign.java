package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.testkit.FakeScheduler.Mishap;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A program that submits a graph of keyed jobs bit by bit while things go wrong, and is started again until it is done. */
final class Campaign {
    /** What happens before a job is added. */
    enum Event {
        NONE,
        NEW_CALL,
        ASYNC_CALL,
        PAUSE,
        CANCEL,
        CANCEL_TASK,
        HOLD,
        OUTAGE,
        LONG_OUTAGE,
        FULL_QUEUE,
        FULL_DISK,
        ANSWER_LOST,
        REQUEST_LOST,
        REQUEST_DELAYED,
        REATTACH,
        RESTART,
        KILL,
        SECOND_DRIVER
    }

    /**
     * A job or an array. A parent is a distance back, and a negative one need only end. The last task has the given
     * ends, one for each attempt; the others succeed.
     */
    record Node(
            Event before,
            int chance,
            List<Integer> parents,
            List<Outcome> ends,
            int tasks,
            int throttle,
            int seconds,
            boolean held) {}

    record Cluster(Kind kind, Traits.Waiting waiting, int arraySize, int cpus, int maxQueued) {}

    final List<Node> nodes;
    final FakeScheduler base;
    final List<Job> jobs = new ArrayList<>();

    /** When each cancelled task was known to be, by job and index. */
    final Map<List<Integer>, Instant> cancelled = new HashMap<>();

    /** When the held jobs were released. */
    Instant released = Instant.MAX;

    private final boolean mayHold;
    private final List<JobSpec> specs = new ArrayList<>();
    private final Map<Integer, JobId> acknowledged = new HashMap<>();
    private Driver driver;

    Campaign(Cluster cluster, List<Node> nodes) {
        this.nodes = nodes;
        mayHold = cluster.maxQueued() == Integer.MAX_VALUE;
        base = cluster.kind()
                .builder()
                .withArrays(cluster.arraySize(), cluster.waiting())
                .withCpus(cluster.cpus())
                .withEngine(engine -> engine.withMaxQueued(cluster.maxQueued()))
                .build()
                .when(spec -> true, task -> {
                    Node node = nodes.get(number(task));
                    return FakeRun.endingAs(
                                    index(task) == node.tasks()
                                            ? node.ends().get(task.attempt() - 1)
                                            : Outcome.SUCCEEDED)
                            .afterWaiting(Duration.ofSeconds(node.chance() % 3 == 2 ? 700 : 0))
                            .taking(Duration.ofSeconds(node.seconds()));
                });
        driver = new Driver(base);
    }

    static int number(FakeTask task) {
        return Integer.parseInt(task.spec().name().orElseThrow());
    }

    static int index(FakeTask task) {
        return task.arrayIndex().orElse(1);
    }

    boolean isHeld(int number) {
        return mayHold && nodes.get(number).held();
    }

    /** Runs until every job has ended. */
    void run() {
        base.cluster.time.at(base.now().plus(Duration.ofDays(3)), () -> {
            throw new AssertionError("Not done after three days: " + jobs + "\n" + base.list());
        });
        for (Node node : nodes) {
            if (node.before() != Event.NONE) {
                persist(() -> happen(node.before(), node.chance()));
            }
            specs.add(spec(node, specs.size(), false));
        }
        persist(() -> base.advance(Duration.ofMinutes(5)));
        released = base.now();
        persist(() -> {
            jobs.forEach(Job::release);
            jobs.forEach(Job::await);
        });
        driver.recover();
        base.advance(Duration.ofMinutes(45));
        driver.fake.close();
    }

    private JobSpec spec(Node node, int number, boolean parentsById) {
        JobSpec spec = JobSpec.command("work")
                .withName(Integer.toString(number))
                .withKey("key " + number)
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofHours(1)));
        spec = node.ends().size() > 1 ? spec.withRetry(Retry.upTo(node.ends().size())) : spec;
        spec = node.tasks() > 1 ? spec.asArray(1, node.tasks()).withThrottle(node.throttle()) : spec;
        spec = isHeld(number) ? spec.withHold() : spec;
        for (int distance : node.parents()) {
            int parent = number - Math.abs(distance);
            if (parent >= 0 && parentsById) {
                spec = distance > 0 ? spec.afterSuccessOf(jobs.get(parent)) : spec.afterEndOf(jobs.get(parent));
            } else if (parent >= 0) {
                spec = distance > 0 ? spec.afterSuccessOf(specs.get(parent)) : spec.afterEndOf(specs.get(parent));
            }
        }
        return spec;
    }

    /** Submits all that there is so far, and takes a step; again after whatever failure. */
    private void persist(Runnable step) {
        Duration pause = Duration.ZERO;
        for (int tries = 0; ; tries++, pause = Duration.ofMinutes(2)) {
            try {
                base.advance(pause);
                take(driver.fake.submitAll(specs).jobs());
                step.run();
                return;
            } catch (Driver.Killed e) {
                driver = new Driver(base);
            } catch (SchedulerException e) {
                boolean expected = e instanceof SchedulerUnavailableException
                        || e instanceof SubmissionInDoubtException
                        || e.getMessage().contains("No space left");
                if (!expected || tries > 50) {
                    throw e;
                }
            }
        }
    }

    private void take(List<Job> given) {
        jobs.clear();
        jobs.addAll(given);
        for (int i = 0; i < jobs.size(); i++) {
            JobId id = jobs.get(i).id();
            assertThat(id).as("the job of key %s", i).isEqualTo(acknowledged.computeIfAbsent(i, key -> id));
        }
    }

    private void happen(Event event, int chance) {
        Driver current = driver;
        switch (event) {
            case NONE, NEW_CALL -> {}
            case ASYNC_CALL -> {
                // A full disk would fail this call after the next one has been given its job.
                if (nodes.stream().noneMatch(node -> node.before() == Event.FULL_DISK)) {
                    var unused = current.fake.submitAsync(spec(nodes.get(specs.size()), specs.size(), true));
                }
                base.advance(Duration.ofMillis(chance * 50L));
            }
            case PAUSE -> base.advance(Duration.ofSeconds(1L << chance));
            case CANCEL, CANCEL_TASK -> cancel(chance, event == Event.CANCEL);
            case HOLD ->
                jobs.stream()
                        .skip(chance % (jobs.size() + 1))
                        .limit(mayHold ? 1 : 0)
                        .forEach(Job::hold);
            case OUTAGE -> base.outage(Duration.ofSeconds(70));
            case LONG_OUTAGE -> base.outage(Duration.ofMinutes(20));
            case FULL_QUEUE -> {
                base.limitQueue(chance / 2);
                after(Duration.ofMinutes(20), () -> base.limitQueue(Integer.MAX_VALUE));
            }
            case FULL_DISK -> {
                current.fillDiskAfter(chance);
                after(Duration.ofMinutes(10), current::recover);
            }
            case ANSWER_LOST, REQUEST_LOST, REQUEST_DELAYED ->
                base.failSubmissions(Collections.nCopies(1 + chance / 5, Mishap.valueOf(event.name()))
                        .toArray(Mishap[]::new));
            case REATTACH, RESTART -> {
                current.recover();
                current.fake.close();
                driver = new Driver(base);
                base.advance(Duration.ofSeconds(1L << chance));
                if (event == Event.REATTACH) {
                    take(driver.fake
                            .attachAll(jobs.stream().map(Job::id).toList())
                            .jobs());
                }
            }
            case KILL -> current.killAfter(chance);
            case SECOND_DRIVER -> {
                current.recover();
                driver = new Driver(base);
                after(Duration.ofSeconds(4L << chance), current::kill);
            }
        }
    }

    private void after(Duration time, Runnable change) {
        base.cluster.time.at(base.now().plus(time), change);
    }

    private void cancel(int chance, boolean whole) {
        if (!jobs.isEmpty()) {
            int number = chance % jobs.size();
            Job job = jobs.get(number);
            int last = whole ? nodes.get(number).tasks() : 1;
            IntStream.rangeClosed(1, last).forEach(index -> cancelled.putIfAbsent(List.of(number, index), Instant.MAX));
            (whole ? job : job.tasks().jobs().get(0)).cancel();
            IntStream.rangeClosed(1, last).forEach(index -> cancelled.put(List.of(number, index), base.now()));
        }
    }
}
