package io.github.jqsub.testkit;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.testkit.Campaign.Cluster;
import io.github.jqsub.testkit.Campaign.Event;
import io.github.jqsub.testkit.Campaign.Node;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;

/** Random graphs of jobs on random, troubled clusters, held against what the cluster really ran. */
class GraphProperties {
    private static final Set<Outcome> RETRIED =
            Set.of(Outcome.NODE_FAILED, Outcome.PREEMPTED, Outcome.TIMED_OUT, Outcome.OUT_OF_MEMORY);

    @Provide
    Arbitrary<List<Node>> graphs() {
        // Races need two or three kinds of event close together, so each graph has only a few kinds.
        return Arbitraries.of(Event.class)
                .list()
                .ofMinSize(2)
                .ofMaxSize(5)
                .flatMap(kinds -> graphs(Arbitraries.frequencyOf(
                        Tuple.of(2, Arbitraries.just(Event.NONE)),
                        Tuple.of(1, Arbitraries.just(Event.CANCEL)),
                        Tuple.of(6, Arbitraries.of(kinds)))));
    }

    private static Arbitrary<List<Node>> graphs(Arbitrary<Event> events) {
        Arbitrary<Outcome> ends = Arbitraries.frequency(
                Tuple.of(12, Outcome.SUCCEEDED),
                Tuple.of(1, Outcome.FAILED),
                Tuple.of(1, Outcome.CANCELLED),
                Tuple.of(2, Outcome.NODE_FAILED),
                Tuple.of(1, Outcome.TIMED_OUT));
        return Combinators.combine(
                        events,
                        Arbitraries.integers().between(0, 11).withDistribution(RandomDistribution.uniform()),
                        Arbitraries.of(1, 2, 3, 5, -1, -2).list().ofMaxSize(2),
                        ends.list().ofMinSize(1).ofMaxSize(2),
                        Arbitraries.of(1, 1, 2, 5),
                        Arbitraries.of(9, 1, 2),
                        Arbitraries.of(1, 0, 45, 400),
                        Arbitraries.frequency(Tuple.of(6, false), Tuple.of(1, true)))
                .as(Node::new)
                .list()
                .ofMinSize(4)
                .ofMaxSize(12);
    }

    @Provide
    Arbitrary<Cluster> clusters() {
        return Combinators.combine(
                        Arbitraries.of(Kind.class),
                        Arbitraries.of(Traits.Waiting.TASKS, Traits.Waiting.WHOLE_JOBS, Traits.Waiting.NOTHING),
                        Arbitraries.of(1000, 1, 2, 3),
                        Arbitraries.of(100, 1, 3),
                        Arbitraries.frequency(Tuple.of(4, Integer.MAX_VALUE), Tuple.of(1, 2), Tuple.of(1, 5)),
                        Arbitraries.of(Campaign.Way.JOBS, Campaign.Way.JOBS, Campaign.Way.POOL, Campaign.Way.FARM),
                        Arbitraries.integers().withDistribution(RandomDistribution.uniform()))
                .as(Cluster::new);
    }

    @Property(seed = "20", edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
    void everyJobRunsOnceAfterItsParentsAndEndsAsItDid(
            @ForAll("clusters") Cluster cluster, @ForAll("graphs") List<Node> nodes) {
        Campaign campaign = new Campaign(cluster, nodes);
        campaign.run();

        List<FakeTask> runs = campaign.base.tasks().stream()
                .filter(task ->
                        task.startTime().isPresent() && task.spec().name().isPresent())
                .toList();
        assertThat(runs.stream().map(run -> List.of(Campaign.number(run), Campaign.index(run), run.attempt())))
                .as("runs by job, index and attempt")
                .doesNotHaveDuplicates();
        Map<Integer, List<FakeTask>> runsOf = new HashMap<>(runs.stream().collect(groupingBy(Campaign::number)));
        IntStream.range(0, nodes.size()).forEach(number -> runsOf.putIfAbsent(number, List.of()));
        for (int number = 0; number < nodes.size(); number++) {
            boolean mayRun = checkParents(campaign, number, runsOf);
            for (int index = 1; index <= nodes.get(number).tasks(); index++) {
                checkTask(
                        campaign,
                        campaign.isPooled(number) ? Kind.POLLED : cluster.kind(),
                        number,
                        index,
                        mayRun,
                        runsOf.get(number));
            }
        }
        assertThat(campaign.base.scenario.touchedStrangers)
                .as("other programs' jobs that were acted on")
                .isEmpty();
        campaign.base.scenario.strangers.clear();
        // Nobody knows of a copy that arrives after the search for it. It may stay held, and has a throttle of its own.
        if (nodes.stream().noneMatch(node -> node.before() == Event.REQUEST_DELAYED)) {
            assertThat(campaign.base.list()).as("left in the queue").isEmpty();
            runsOf.forEach((number, own) ->
                    checkThrottle(nodes.get(number), campaign.isThrottled(nodes.get(number)) ? own : List.of()));
        }
        for (Job handle : campaign.handles) {
            int number = Integer.parseInt(handle.spec().orElseThrow().name().orElseThrow());
            assertThat(handle).isEqualTo(campaign.jobs.get(number));
            if (handle.result().isPresent() && hasOneEnd(campaign, number)) {
                assertThat(handle.result().orElseThrow().outcome())
                        .as("what an earlier driver said of %s", handle)
                        .isEqualTo(campaign.jobs.get(number).await().outcome());
            }
        }
        try (FakeScheduler later = campaign.base.reconnect()) {
            List<Job> agreed = IntStream.range(0, nodes.size())
                    .filter(number -> hasOneEnd(campaign, number))
                    .mapToObj(campaign.jobs::get)
                    .toList();
            assertThat(later.groupOf(agreed).await())
                    .as("the outcomes that a later program reads")
                    .map(JobResult::outcome)
                    .isEqualTo(agreed.stream().map(job -> job.await().outcome()).toList());
        }
    }

    /** If the scheduler ends a job just as one driver cancels it, that driver may report the cancel and another the scheduler's end. */
    private static boolean hasOneEnd(Campaign campaign, int number) {
        return !campaign.cancelled.containsKey(List.of(number, 1))
                || Set.of(Outcome.SUCCEEDED, Outcome.FAILED)
                        .containsAll(campaign.nodes.get(number).ends());
    }

    private static Instant start(FakeTask run) {
        return run.startTime().orElseThrow();
    }

    private static Instant end(FakeTask run) {
        return run.endTime().orElseThrow();
    }

    /** Returns whether the parents allow the job to run. */
    private static boolean checkParents(Campaign campaign, int number, Map<Integer, List<FakeTask>> runsOf) {
        boolean mayRun = true;
        for (int distance : campaign.nodes.get(number).parents()) {
            int parent = number - Math.abs(distance);
            if (parent >= 0) {
                mayRun &= distance < 0 || campaign.jobs.get(parent).await().succeeded();
                for (FakeTask earlier : runsOf.get(parent)) {
                    assertThat(runsOf.get(number))
                            .as("job %s runs after job %s", number, parent)
                            .noneMatch(run -> start(run).isBefore(end(earlier)));
                }
            }
        }
        if (!mayRun) {
            assertThat(runsOf.get(number))
                    .as("runs of job %s, whose parent failed", number)
                    .isEmpty();
        }
        if (campaign.isHeld(number)) {
            assertThat(runsOf.get(number))
                    .as("runs of held job %s", number)
                    .noneMatch(run -> start(run).isBefore(campaign.released));
        }
        return mayRun;
    }

    private static void checkTask(
            Campaign campaign, Kind kind, int number, int index, boolean mayRun, List<FakeTask> all) {
        JobResult result =
                campaign.jobs.get(number).tasks().jobs().get(index - 1).await();
        List<FakeTask> runs =
                all.stream().filter(run -> Campaign.index(run) == index).toList();
        List<Outcome> real = runs.stream()
                .map(run -> seen(kind, run.outcome().orElseThrow()))
                .toList();
        String what = "task " + index + " of job " + number + ", which ran as " + real + ": " + result;
        Instant cancelled = campaign.cancelled.get(List.of(number, index));
        if (cancelled == null) {
            Node node = campaign.nodes.get(number);
            List<Outcome> expected = mayRun
                    ? attempts(kind, index == node.tasks() ? node.ends() : List.of(Outcome.SUCCEEDED))
                    : List.of();
            assertThat(real).as(what).isEqualTo(expected);
            assertThat(result.outcome()).as(what).isEqualTo(Iterables.getLast(expected, Outcome.DEPENDENCY_FAILED));
        } else {
            assertThat(runs)
                    .as("after the cancel, " + what)
                    .noneMatch(run -> start(run).isAfter(cancelled));
            Outcome last = Iterables.getLast(real, mayRun ? Outcome.CANCELLED : Outcome.DEPENDENCY_FAILED);
            boolean exited = last == Outcome.SUCCEEDED || last == Outcome.FAILED;
            assertThat(result.outcome()).as(what).isIn(last, exited ? last : Outcome.CANCELLED);
        }
    }

    /** Without a history, nothing tells how a job ended that left no record. */
    private static Outcome seen(Kind kind, Outcome real) {
        return kind == Kind.WITHOUT_HISTORY && real != Outcome.SUCCEEDED && real != Outcome.FAILED
                ? Outcome.LOST
                : real;
    }

    private static List<Outcome> attempts(Kind kind, List<Outcome> ends) {
        List<Outcome> seen = ends.stream().map(end -> seen(kind, end)).toList();
        return seen.subList(0, (int) Math.min(
                seen.size(), 1 + seen.stream().takeWhile(RETRIED::contains).count()));
    }

    private static void checkThrottle(Node node, List<FakeTask> runs) {
        for (FakeTask run : runs) {
            assertThat(runs.stream()
                            .filter(other -> !start(other).isAfter(start(run))
                                    && end(other).isAfter(start(run)))
                            .count())
                    .as("tasks of job %s at once", Campaign.number(run))
                    .isLessThanOrEqualTo(node.throttle());
        }
    }
}
