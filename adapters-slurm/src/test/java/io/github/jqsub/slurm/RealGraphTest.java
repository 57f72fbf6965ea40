package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A random graph whose jobs fail and are cancelled, by the caller and behind its back, while the driver comes and goes. */
class RealGraphTest extends RealSlurm {
    private static final int JOBS = 60;

    private record Node(int code, List<Integer> needed) {}

    private final List<Node> nodes = new ArrayList<>();
    private final Set<Integer> cancelled = new HashSet<>();

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void everyOutcomeAgreesWithWhatRan(int seed) throws Exception {
        assumeAccounting();
        Random random = new Random(seed);
        Scheduler first = connect();
        JobGroup group = first.submitAll(graph(random));
        List<Job> jobs = group.jobs();
        jobs.forEach(this::own);
        group.release();
        cancelSome(jobs, random);
        first.close();
        Thread.sleep(1000);
        jobs = connect().attachAll(jobs.stream().map(Job::id).toList()).jobs();
        cancelSome(jobs, random);

        List<JobResult> results = jobs.stream().map(Job::await).toList();
        for (int n = 0; n < JOBS; n++) {
            Node node = nodes.get(n);
            boolean mayRun =
                    node.needed.stream().allMatch(parent -> results.get(parent).succeeded());
            Outcome expected =
                    !mayRun ? Outcome.DEPENDENCY_FAILED : node.code == 0 ? Outcome.SUCCEEDED : Outcome.FAILED;
            JobResult result = results.get(n);
            if (cancelled.contains(n) && result.outcome() == Outcome.CANCELLED) {
                assertThat(jobs.get(n).stdout())
                        .as("%s", result)
                        .isIn(mayRun ? List.of("", "began\n", "began\ndone\n") : List.of(""));
            } else {
                assertThat(result.outcome()).as("%s", result).isEqualTo(expected);
                assertThat(jobs.get(n).stdout()).as("%s", result).isEqualTo(mayRun ? "began\ndone\n" : "");
            }
        }
    }

    private List<JobSpec> graph(Random random) {
        List<JobSpec> specs = new ArrayList<>();
        for (int n = 0; n < JOBS; n++) {
            int code = random.nextInt(8) > 0 ? 0 : List.of(1, 95, 143).get(random.nextInt(3));
            Node node = new Node(code, new ArrayList<>());
            JobSpec spec = JobSpec.shell("echo began; sleep " + random.nextInt(3) + "; echo done; exit " + code)
                    .withName("n" + n);
            for (int parent : n < JOBS / 2
                    ? new int[0]
                    : random.ints(random.nextInt(3), 0, n).distinct().toArray()) {
                if (random.nextInt(4) > 0) {
                    node.needed.add(parent);
                    spec = spec.afterSuccessOf(specs.get(parent));
                } else {
                    spec = spec.afterEndOf(specs.get(parent));
                }
            }
            nodes.add(node);
            specs.add(spec.dependencies().isEmpty() ? spec.withHold() : spec);
        }
        return specs;
    }

    private void cancelSome(List<Job> jobs, Random random) throws InterruptedException {
        for (int n : random.ints(6, 0, JOBS).toArray()) {
            cancelled.add(n);
            if (random.nextBoolean()) {
                jobs.get(n).cancel();
            } else {
                jobs.get(n).nativeId().ifPresent(id -> shell("scancel --quiet \"$1\"", id));
            }
            Thread.sleep(200);
        }
    }
}
