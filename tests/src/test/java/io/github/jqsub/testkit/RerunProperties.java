package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Edits a random graph again and again, and holds what each rerun does against a model of what is outdated. */
class RerunProperties {
    /** A job as the user last wrote it. A new version is another command. */
    private static final class Node {
        final List<Integer> parents = new ArrayList<>();
        int version;
        int tasks;
        int minutes = 5;
        boolean fails;

        /** The tasks whose success still stands. */
        final Set<Integer> good = new HashSet<>();

        boolean hasNewShape;

        JobSpec spec(int number) {
            JobSpec spec = JobSpec.command("step", "v" + version)
                    .withKey("k" + number)
                    .withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(minutes)))
                    .afterSuccessOf(parents.stream().map(parent -> "k" + parent).toArray(String[]::new));
            return tasks == 0 ? spec : spec.asArray(1, tasks);
        }

        List<Integer> indices() {
            return tasks == 0
                    ? List.of(0)
                    : IntStream.rangeClosed(1, tasks).boxed().toList();
        }
    }

    @Property(tries = 60, seed = "16")
    void justWhatIsOutdatedRuns(@ForAll long seed) {
        Random random = new Random(seed);
        List<Node> nodes = new ArrayList<>();
        try (FakeScheduler fake = FakeScheduler.create()) {
            fake.when(
                    spec -> nodes.get(Integer.parseInt(spec.key().orElseThrow().substring(1))).fails,
                    task -> FakeRun.exit(task.arrayIndex().orElse(1) == 1 ? 1 : 0));
            for (int day = 0; day < 8; day++) {
                edit(nodes, random, fake);
                List<JobSpec> specs = new ArrayList<>(IntStream.range(0, nodes.size())
                        .mapToObj(number -> nodes.get(number).spec(number))
                        .toList());
                Collections.shuffle(specs, random);
                Set<String> outdated = new HashSet<>();
                List<String> expected = predict(nodes, outdated);
                int before = fake.tasks().size();

                assertThat(fake.planAll(specs))
                        .filteredOn(step -> step.action() == Rerun.Action.RUN)
                        .map(Rerun::key)
                        .containsExactlyInAnyOrderElementsOf(outdated);
                fake.resubmitAll(specs).await();

                assertThat(fake.tasks().stream()
                                .skip(before)
                                .filter(task -> task.startTime().isPresent())
                                .map(task -> task.spec().key().orElseThrow() + "/"
                                        + task.arrayIndex().orElse(0)))
                        .containsExactlyInAnyOrderElementsOf(expected);
            }
        }
    }

    @Example
    void anInputThatWasUploadedToTheFakeCounts() throws IOException {
        Path local = Files.createTempFile("input", null);
        List<JobSpec> specs = List.of(JobSpec.command("step").withKey("k").withInputs(Path.of("data")));
        try (FakeScheduler fake = FakeScheduler.create()) {
            for (String content : List.of("one", "one", "two")) {
                fake.upload(Files.writeString(local, content), Path.of("data/deep/in"));
                fake.resubmitAll(specs).await();
            }
            assertThat(fake.tasks()).hasSize(2);
        } finally {
            Files.delete(local);
        }
    }

    private static void edit(List<Node> nodes, Random random, Scheduler scheduler) {
        for (int number = 0; number < nodes.size(); number++) {
            Node node = nodes.get(number);
            switch (random.nextInt(14)) {
                case 0 -> {
                    node.version++;
                    node.good.clear();
                }
                case 1 -> {
                    scheduler.forget("k" + number);
                    node.good.clear();
                }
                case 2 -> node.minutes++;
                case 3, 4 -> node.fails = false;
                case 5 -> {
                    if (node.tasks > 0) {
                        node.tasks += node.tasks > 1 && random.nextBoolean() ? -1 : 1;
                        node.good.retainAll(node.indices());
                        node.hasNewShape = true;
                    }
                }
                default -> {}
            }
        }
        Node added = new Node();
        IntStream.range(0, nodes.size())
                .filter(parent -> random.nextInt(3) == 0)
                .forEach(added.parents::add);
        added.tasks = random.nextInt(4);
        added.fails = random.nextInt(5) == 0;
        nodes.add(added);
    }

    /** Returns the tasks that must start, adds the keys that get new jobs, and brings the model to the state after the run. */
    private static List<String> predict(List<Node> nodes, Set<String> outdated) {
        List<String> starts = new ArrayList<>();
        for (int number = 0; number < nodes.size(); number++) {
            Node node = nodes.get(number);
            if (node.parents.stream().anyMatch(parent -> outdated.contains("k" + parent))) {
                node.good.clear();
            }
            if (node.hasNewShape || !node.good.containsAll(node.indices())) {
                outdated.add("k" + number);
            }
            node.hasNewShape = false;
            boolean mayRun =
                    node.parents.stream().map(nodes::get).allMatch(parent -> parent.good.containsAll(parent.indices()));
            for (int index : node.indices()) {
                if (mayRun && !node.good.contains(index)) {
                    starts.add("k" + number + "/" + index);
                    if (!node.fails || index > 1) {
                        node.good.add(index);
                    }
                }
            }
        }
        return starts;
    }
}
