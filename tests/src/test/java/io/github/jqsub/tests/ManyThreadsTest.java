package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Threads that make random calls on two connections to one spool. The seed fixes the calls, but not how they interleave. */
@Timeout(240)
class ManyThreadsTest {
    private static final int KEYS = 24;

    @TempDir
    Path directory;

    private final Queue<Job> given = new ConcurrentLinkedQueue<>();
    private final Set<JobId> cancelled = ConcurrentHashMap.newKeySet();

    private static JobSpec spec(int number) {
        return JobSpec.shell("echo " + number + " >>marks").withKey("key " + number);
    }

    @ParameterizedTest
    @CsvSource({"1, false", "2, true"})
    void eachKeyRunsOnceAndEndsAsItDid(long seed, boolean inPool) throws Exception {
        Schedulers.Builder builder = Schedulers.localBuilder(4).withDirectory(directory);
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try (Scheduler scheduler = (inPool ? builder.withPool(ResourceRequest.threads(2), 2) : builder).connect();
                Scheduler onlooker = builder.connect()) {
            List<Callable<Object>> work = IntStream.range(0, 8)
                    .mapToObj(thread -> new Random(seed * 100 + thread))
                    .map(random -> Executors.callable(
                            () -> IntStream.range(0, 40).forEach(i -> call(scheduler, onlooker, random))))
                    .toList();
            for (Future<Object> done : threads.invokeAll(work)) {
                done.get();
            }
            JobGroup all = scheduler.groupOf(List.copyOf(given));
            all.release();
            all.await();
        } finally {
            threads.shutdown();
        }
        List<String> marks = Files.readAllLines(directory.resolve("marks"));
        assertThat(marks).doesNotHaveDuplicates();
        assertThat(given.stream().distinct().map(job -> job.spec().orElseThrow().key()))
                .doesNotHaveDuplicates();
        assertThat(given).allSatisfy(job -> {
            Outcome outcome = job.await().outcome();
            assertThat(outcome)
                    .isIn(Outcome.SUCCEEDED, cancelled.contains(job.id()) ? Outcome.CANCELLED : Outcome.SUCCEEDED);
            assertThat(outcome != Outcome.SUCCEEDED
                            || marks.contains(
                                    job.spec().orElseThrow().key().orElseThrow().substring(4)))
                    .isTrue();
        });
    }

    private void call(Scheduler scheduler, Scheduler onlooker, Random random) {
        JobSpec spec = spec(random.nextInt(KEYS));
        switch (random.nextInt(9)) {
            case 0 -> given.add(scheduler.submitAsync(spec).join());
            case 1 ->
                given.addAll(scheduler
                        .submitAll(List.of(spec, spec(random.nextInt(KEYS))))
                        .jobs());
            case 2 -> {
                Job job = scheduler.submit(spec);
                given.add(job);
                cancelled.add(job.id());
                job.cancel();
            }
            case 3 -> given.stream().skip(random.nextInt(KEYS)).limit(1).forEach(Job::hold);
            case 4 -> given.stream().skip(random.nextInt(KEYS)).limit(3).forEach(Job::release);
            case 5 ->
                assertThat((random.nextBoolean() ? scheduler : onlooker).clearEnded(Duration.ofDays(1)))
                        .isZero();
            case 6 -> (random.nextBoolean() ? scheduler : onlooker).storedJobs();
            default -> given.add(scheduler.submit(spec));
        }
    }
}
