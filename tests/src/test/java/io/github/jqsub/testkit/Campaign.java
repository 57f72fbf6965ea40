package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.testkit.FakeScheduler.Mishap;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
        SECOND_DRIVER,
        CLEARING,
        IDS_REUSED,
        CANCEL_MEANWHILE,
        RIVAL_CALL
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

    record Cluster(Kind kind, Traits.Waiting waiting, int arraySize, int cpus, int maxQueued, Way way, int seed) {}

    /** How the jobs get to run. */
    enum Way {
        JOBS,
        POOL,
        FARM
    }

    final List<Node> nodes;
    final FakeScheduler base;
    final List<Job> jobs = new ArrayList<>();

    /** The jobs as each driver gave them. */
    final Set<Job> handles = Sets.newIdentityHashSet();

    /** When each cancelled task was known to be, by job and index. */
    final Map<List<Integer>, Instant> cancelled = new HashMap<>();

    /** When the held jobs were released. */
    Instant released = Instant.MAX;

    private final boolean mayHold;
    private final List<JobSpec> specs = new ArrayList<>();
    private final Map<Integer, JobId> acknowledged = new HashMap<>();
    private final Cluster cluster;
    private final ResourceRequest worker;
    private final Interleaving interleaving;

    /** When each of some old jobs had ended, which are there to be cleared. */
    private final Deque<Instant> oldEnds = new ArrayDeque<>();

    private final List<Integer> cancelsToCome = new ArrayList<>();
    private final Driver rival;
    private Driver driver;

    /** The driver that gave the jobs, and whether it is in the next call. */
    private Driver jobsDriver;

    private boolean isSubmitting;

    Campaign(Cluster cluster, List<Node> nodes) {
        this.nodes = nodes;
        this.cluster = cluster;
        worker = ResourceRequest.threads(Math.min(2, cluster.cpus())).withWallTime(Duration.ofMinutes(125));
        mayHold = cluster.maxQueued() == Integer.MAX_VALUE;
        base = cluster.kind()
                .builder()
                .withArrays(cluster.arraySize(), cluster.waiting())
                .withCpus(cluster.cpus())
                .withEngine(engine -> (cluster.way() == Way.POOL ? engine.withPool(worker, 2) : engine)
                        .withMaxQueued(cluster.maxQueued()))
                .build()
                .when(spec -> spec.name().isPresent(), task -> {
                    Node node = nodes.get(number(task));
                    return FakeRun.endingAs(
                                    index(task) == node.tasks()
                                            ? node.ends().get(task.attempt() - 1)
                                            : Outcome.SUCCEEDED)
                            .afterWaiting(Duration.ofSeconds(node.chance() % 3 == 2 ? 700 : 0))
                            .taking(Duration.ofSeconds(node.seconds()));
                });
        interleaving = new Interleaving(base, cluster.seed());
        rival = new Driver(base, interleaving);
        try (FakeScheduler earlier = base.reconnect()) {
            // The rival knows the keys as they were before any clearing.
            rival.fake.clearEnded(Duration.ofDays(1));
            for (long i = nodes.stream()
                            .filter(node -> node.before() == Event.CLEARING)
                            .count();
                    i > 0;
                    i--) {
                earlier.submit(JobSpec.command("old").withKey("old " + i)).await();
                base.advance(Duration.ofMinutes(2));
                oldEnds.add(base.now().minusSeconds(30));
            }
        }
        base.advance(Duration.ofMinutes(2));
        driver = new Driver(base, interleaving);
    }

    /** Returns whether a job runs in a worker, whose log tells how it ended. */
    boolean isPooled(int number) {
        return cluster.way() == Way.FARM || (cluster.way() == Way.POOL && !isThrottled(nodes.get(number)));
    }

    boolean isThrottled(Node node) {
        return node.tasks() > node.throttle() && cluster.way() != Way.FARM;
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
        rival.fake.close();
    }

    private JobSpec spec(Node node, int number, boolean parentsById) {
        JobSpec spec = JobSpec.command("work")
                .withName(Integer.toString(number))
                .withKey("key " + number)
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofHours(1)));
        spec = node.ends().size() > 1 ? spec.withRetry(Retry.upTo(node.ends().size())) : spec;
        spec = node.tasks() > 1 ? spec.asArray(1, node.tasks()) : spec;
        spec = isThrottled(node) ? spec.withThrottle(node.throttle()) : spec;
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
                take(submit());
                step.run();
                return;
            } catch (Driver.Killed e) {
                driver = new Driver(base, interleaving);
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

    private List<Job> submit() {
        cancelsToCome.forEach(chance -> cancelMeanwhile(driver, chance));
        cancelsToCome.clear();
        isSubmitting = driver.equals(jobsDriver);
        try {
            List<Job> given = (cluster.way() == Way.FARM
                            ? driver.fake.farm(specs, worker, 2)
                            : driver.fake.submitAll(specs))
                    .jobs();
            jobsDriver = driver;
            return given;
        } finally {
            isSubmitting = false;
        }
    }

    private void take(List<Job> given) {
        jobs.clear();
        jobs.addAll(given);
        handles.addAll(given);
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
                if (maySubmitAside()) {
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
                driver = new Driver(base, interleaving);
                base.advance(Duration.ofSeconds(1L << chance));
                if (event == Event.REATTACH) {
                    take(driver.fake
                            .attachAll(jobs.stream().map(Job::id).toList())
                            .jobs());
                }
            }
            case RIVAL_CALL -> rivalCall(chance);
            case CLEARING -> {
                Driver janitor = new Driver(base, interleaving);
                Instant upTo = oldEnds.size() > 1 ? oldEnds.remove() : oldEnds.element();
                after(
                        Duration.ofMillis(chance * 20L),
                        () -> janitor.fake.clearEnded(Duration.between(upTo, base.now())));
            }
            case IDS_REUSED -> after(Duration.ofSeconds(1L << chance), this::reuseIds);
            case CANCEL_MEANWHILE -> cancelsToCome.add(chance);
            case KILL -> current.killAfter(chance);
            case SECOND_DRIVER -> {
                current.recover();
                driver = new Driver(base, interleaving);
                after(Duration.ofSeconds(8L << chance), current::kill);
            }
        }
    }

    /** Gives the ids of jobs that have left the queue to other programs' jobs. No scheduler does that within seconds. */
    private void reuseIds() {
        for (String id : cluster.kind() == Kind.PUSHED ? Set.<String>of() : base.cluster.ids()) {
            if (!base.cluster.isInQueue(id)) {
                after(
                        Duration.ofSeconds(30),
                        () -> base.scenario.strangers.put(
                                id,
                                Observation.of(id, "RUNNING")
                                        .state(JobState.RUNNING)
                                        .token("jqaaaaaaaaaaaa")
                                        .build()));
            }
        }
    }

    /** Cancels a job from another thread of the driver, while the campaign's own is in the middle of submitting. */
    private void cancelMeanwhile(Driver current, int chance) {
        current.fake.timeline.schedule(Timeline.Lane.STATUS, Duration.ZERO, () -> {
            try {
                if (isSubmitting) {
                    cancel(chance, true);
                }
            } catch (SchedulerException e) {
                assertThat(e)
                        .hasMessageContaining(e instanceof SchedulerUnavailableException ? "down" : "No space left");
            }
        });
    }

    /** Has a second program, which stays to the end, submit a key that the first has submitted. */
    private void rivalCall(int chance) {
        if (maySubmitAside() && !jobs.isEmpty()) {
            int number = jobs.size() - 1;
            JobSpec spec = spec(nodes.get(number), number, true);
            after(Duration.ofMillis(chance * 40L), () -> {
                var unused = rival.fake.submitAsync(spec).thenAccept(handles::add);
            });
        }
    }

    /** A full disk would fail such a call after the next one has been given its job. */
    private boolean maySubmitAside() {
        return cluster.way() != Way.FARM && nodes.stream().noneMatch(node -> node.before() == Event.FULL_DISK);
    }

    private void after(Duration time, Runnable change) {
        base.cluster.time.at(base.now().plus(time), change);
    }

    private void cancel(int chance, boolean whole) {
        if (!jobs.isEmpty()) {
            int number = jobs.size() - 1 - chance / 3 % jobs.size();
            Job job = jobs.get(number);
            int last = whole ? nodes.get(number).tasks() : 1;
            IntStream.rangeClosed(1, last).forEach(index -> cancelled.putIfAbsent(List.of(number, index), Instant.MAX));
            (whole ? job : job.tasks().jobs().get(0)).cancel();
            IntStream.rangeClosed(1, last).forEach(index -> cancelled.put(List.of(number, index), base.now()));
        }
    }
}
