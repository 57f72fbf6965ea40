package io.github.jqsub.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Conformance checks that a child never runs without its parents' success. */
final class DependencyChecks {
    private DependencyChecks() {}

    static Map<String, Consumer<Trial>> all() {
        return ImmutableMap.<String, Consumer<Trial>>builder()
                .put("a graph in one call runs in order", DependencyChecks::graph)
                .put("a failure passes down a chain", DependencyChecks::chain)
                .put("a child follows its own member of a packed array", DependencyChecks::members)
                .put("a child needs every task of an array", DependencyChecks::array)
                .put("a parent may have ended already", DependencyChecks::ended)
                .buildOrThrow();
    }

    private static JobSpec child(Trial t) {
        return t.command("echo", "ran");
    }

    private static void graph(Trial t) {
        JobSpec top = t.shell("sleep 1; echo top > graph.top");
        JobSpec left = t.shell("cat graph.top > graph.left").afterSuccessOf(top);
        JobSpec right = t.shell("sleep 1; cat graph.top > graph.right").afterSuccessOf(top);
        JobSpec bottom = t.command("cat", "graph.left", "graph.right").afterSuccessOf(left, right);
        t.prints("top\ntop\n", t.submitAll(top, left, right, bottom).jobs().get(3));
    }

    private static void chain(Trial t) {
        Job parent = t.submit(t.command("false").withHold());
        Job child = t.submit(child(t).afterSuccessOf(parent));
        Job grandchild = t.submit(child(t).afterSuccessOf(child));
        Job tidy = t.submit(child(t).afterEndOf(parent));
        assertEquals("", tidy.stdout());
        parent.release();
        t.ends(Outcome.FAILED, parent);
        t.neverRuns(Outcome.DEPENDENCY_FAILED, child);
        t.neverRuns(Outcome.DEPENDENCY_FAILED, grandchild);
        t.prints("ran\n", tidy);
    }

    private static void members(Trial t) {
        JobGroup group =
                t.submitAll(t.command("true").withHold(), t.command("false").withHold(), child(t).withHold());
        List<Job> parents = group.jobs();
        List<Job> children = t.submitAll(parents.stream()
                        .map(parent -> child(t).afterSuccessOf(parent))
                        .toArray(JobSpec[]::new))
                .jobs();
        parents.get(2).cancel();
        group.release();
        t.prints("ran\n", children.get(0));
        t.neverRuns(Outcome.DEPENDENCY_FAILED, children.get(1));
        t.neverRuns(Outcome.CANCELLED, parents.get(2));
        t.neverRuns(Outcome.DEPENDENCY_FAILED, children.get(2));
    }

    private static void array(Trial t) {
        Job parent = t.submit(t.command("true").asArray(1, 2).withHold());
        Job child = t.submit(child(t).afterSuccessOf(parent));
        parent.tasks().jobs().get(0).cancel();
        parent.release();
        t.ends(Outcome.SUCCEEDED, parent.tasks().jobs().get(1));
        t.neverRuns(Outcome.DEPENDENCY_FAILED, child);
    }

    private static void ended(Trial t) {
        List<Job> parents = t.submitAll(t.command("true"), t.command("false")).jobs();
        t.ends(Outcome.SUCCEEDED, parents.get(0));
        t.ends(Outcome.FAILED, parents.get(1));
        List<Job> children = t.submitAll(
                        child(t).afterSuccessOf(parents.get(0)), child(t).afterSuccessOf(parents.get(1)))
                .jobs();
        t.prints("ran\n", children.get(0));
        t.neverRuns(Outcome.DEPENDENCY_FAILED, children.get(1));
    }
}
