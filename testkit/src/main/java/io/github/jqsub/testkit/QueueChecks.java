package io.github.jqsub.testkit;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Plan;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Conformance checks of packing, arrays, and what can be done to jobs in the queue. */
final class QueueChecks {
    private QueueChecks() {}

    static Map<String, Consumer<Trial>> all() {
        return ImmutableMap.<String, Consumer<Trial>>builder()
                .put("packed jobs keep their own settings and results", QueueChecks::packing)
                .put("submitAsync gives each call its job", QueueChecks::async)
                .put("an array runs each index of a list or a step", QueueChecks::arrays)
                .put("a throttle limits the tasks that run at once", QueueChecks::throttle)
                .put("held jobs are listed, and wait for release or cancel", QueueChecks::hold)
                .put("a job waits for its start time, and can be held meanwhile", QueueChecks::startTime)
                .put("a cancelled job is cancelled even if it exits with 0", QueueChecks::cancel)
                .put("a plan shows the script and submits nothing", QueueChecks::plan)
                .buildOrThrow();
    }

    private static void packing(Trial t) {
        JobGroup group = t.submitAll(IntStream.range(0, 3)
                .mapToObj(i -> t.shell("echo " + i + " $WORD ${JQSUB_INDEX-none}")
                        .withName("packed-" + i)
                        .withEnvironment("WORD", "w" + i))
                .toArray(JobSpec[]::new));
        for (int i = 0; i < 3; i++) {
            t.prints(i + " w" + i + " none\n", group.jobs().get(i));
        }
        assertEquals(
                List.of("packed-0", "packed-1", "packed-2"),
                group.await().stream()
                        .map(result -> result.name().orElseThrow())
                        .toList());
        assertEquals(Set.copyOf(group.await()), group.asTheyEnd().collect(toSet()));
        assertEquals(3, group.jobs().stream().map(Job::nativeId).distinct().count());
    }

    private static void async(Trial t) {
        List<CompletableFuture<Job>> accepted = Stream.of("0", "1", "2")
                .map(word -> t.scheduler.submitAsync(t.command("echo", word)))
                .toList();
        List<Job> jobs = accepted.stream().map(t::get).map(t::own).toList();
        for (int i = 0; i < jobs.size(); i++) {
            t.prints(i + "\n", jobs.get(i));
        }
    }

    private static void arrays(Trial t) {
        Job stepped = t.submit(t.shell("echo $JQSUB_INDEX").asArray(0, 11, 5).withStdout(Path.of("task-{index}.txt")));
        Job listed =
                t.submit(t.shell("echo $JQSUB_INDEX; [ $JQSUB_INDEX != 3 ]").asArray(Indices.of(3, 2_000_000)));
        t.ends(Outcome.SUCCEEDED, stepped);
        assertEquals("0\n5\n10\n", stepped.stdout());
        assertEquals("5\n", t.read("task-5.txt"));
        t.ends(Outcome.FAILED, listed);
        List<Job> tasks = listed.tasks().jobs();
        assertEquals(
                List.of(3, 2_000_000),
                tasks.stream().map(task -> task.arrayIndex().orElseThrow()).toList());
        t.ends(Outcome.FAILED, tasks.get(0));
        t.prints("2000000\n", tasks.get(1));
    }

    private static void throttle(Trial t) {
        t.needs(ConformanceSuite.Feature.THROTTLE);
        t.ends(
                Outcome.SUCCEEDED,
                t.submit(t.shell("mkdir throttle && sleep 1 && rmdir throttle")
                        .asArray(1, 3)
                        .withThrottle(1)));
    }

    private static void hold(Trial t) {
        JobSpec held = t.command("echo", "ran").withHold();
        // A call for a single job could be packed with those of other checks, and be listed under their name.
        Job alone =
                t.submitAll(held.withName("listed"), t.command("true")).jobs().get(0);
        List<Job> packed =
                t.submitAll(held, held.withName("b"), held.withName("c")).jobs();
        assertEquals(JobState.HELD, alone.state());
        ListedJob row = t.scheduler.list().stream()
                .filter(job -> alone.nativeId().equals(Optional.of(job.id().toString())))
                .findFirst()
                .orElseThrow(() -> new AssertionError(alone.nativeId() + " is not listed"));
        assertEquals(JobState.HELD, row.status().state());
        assertTrue(row.name().contains("listed"), row::toString);
        assertTrue(t.scheduler.list(JobFilter.all().inStates(JobState.RUNNING)).stream()
                .noneMatch(job -> job.id().equals(row.id())));

        packed.get(0).cancel();
        packed.get(1).release();
        t.neverRuns(Outcome.CANCELLED, packed.get(0));
        t.prints("ran\n", packed.get(1));
        for (Job job : List.of(alone, packed.get(2))) {
            assertEquals(JobState.HELD, job.state());
            assertEquals("", job.stdout());
        }
        alone.cancel();
        alone.cancel();
        packed.get(2).release();
        t.neverRuns(Outcome.CANCELLED, alone);
        t.prints("ran\n", packed.get(2));
    }

    private static void startTime(Trial t) {
        t.needs(ConformanceSuite.Feature.START_TIME);
        Job job = t.submit(t.command("echo", "ran").withStartTime(Instant.now().plus(Duration.ofHours(2))));
        t.prints("", t.submit(t.command("true")));
        assertEquals(JobState.PENDING, job.state());
        job.hold();
        t.until("the job is held", () -> job.state() == JobState.HELD);
        job.release();
        t.until("the job is pending again", () -> job.state() == JobState.PENDING);
        job.cancel();
        t.neverRuns(Outcome.CANCELLED, job);
    }

    private static void cancel(Trial t) {
        Job job = t.submit(t.shell("trap 'exit 0' TERM; echo started; sleep 280 & wait"));
        t.starts(job);
        assertEquals(Optional.empty(), job.await(Duration.ofMillis(10)));
        job.cancel();
        t.ends(Outcome.CANCELLED, job);
        assertEquals("started\n", job.stdout());
    }

    private static void plan(Trial t) {
        Plan plan = t.scheduler.plan(t.command("echo", "only-planned").withName("planned"));
        assertTrue(plan.script().startsWith("#!") && plan.script().contains("only-planned"), plan::toString);
        assertTrue(t.scheduler.storedJobs().stream()
                .noneMatch(job -> job.spec().name().equals(Optional.of("planned"))));
        assertTrue(t.scheduler.list().stream().noneMatch(job -> job.name().contains("planned")));
    }
}
