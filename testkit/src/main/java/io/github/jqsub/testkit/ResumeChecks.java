package io.github.jqsub.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Function;

/** Conformance checks of what lasts from one connection to the next. */
final class ResumeChecks {
    private ResumeChecks() {}

    static Map<String, Consumer<Trial>> all() {
        return ImmutableMap.of(
                "a key runs once, and results outlast the connection", ResumeChecks::keys,
                "jobs go on after close and can be attached", ResumeChecks::outliving,
                "a job can be attached and cancelled by its native id", ResumeChecks::foreign);
    }

    private static <T> T connected(Trial t, String folder, Function<Trial, T> use) {
        Trial own = t.reconnect(folder);
        try {
            return use.apply(own);
        } finally {
            own.scheduler.close();
        }
    }

    private static void keys(Trial t) {
        JobSpec spec = t.shell("echo ran >> runs; cat runs; exit 3").withKey("once / only");
        JobId id = connected(t, "keys", first -> {
            Job job = first.submit(spec);
            assertEquals(job.id(), first.submit(spec).id());
            first.ends(Outcome.FAILED, job);
            return JobId.parse(job.id().toString());
        });
        String runs = connected(t, "keys", second -> {
            Job attached = second.scheduler.attach(id);
            assertEquals(
                    OptionalInt.of(3), second.ends(Outcome.FAILED, attached).exitCode());
            assertEquals("ran\n", attached.stdout());
            assertEquals(Optional.of(spec), attached.spec());
            assertEquals(id, second.submit(spec).id());
            assertThrows(NoSuchJobException.class, () -> second.scheduler.attach(JobId.parse("jqaaaaaaaaaaaa-0")));
            return second.read("runs");
        });
        assertEquals("ran\n", runs);
    }

    private static void outliving(Trial t) {
        t.needs(ConformanceSuite.Feature.OUTLIVING_THE_DRIVER);
        List<JobId> ids = connected(t, "outliving", first -> {
            JobSpec parent = first.command("echo", "parent").withHold();
            return first.submitAll(parent, first.command("echo", "child").afterSuccessOf(parent)).jobs().stream()
                    .map(Job::id)
                    .toList();
        });
        String output = connected(t, "outliving", second -> {
            try (second) {
                List<Job> jobs = second.scheduler.attachAll(ids).jobs();
                jobs.forEach(second::own);
                jobs.get(0).release();
                second.ends(Outcome.SUCCEEDED, jobs.get(1));
                return jobs.get(0).stdout() + jobs.get(1).stdout();
            }
        });
        assertEquals("parent\nchild\n", output);
    }

    private static void foreign(Trial t) {
        t.needs(ConformanceSuite.Feature.OUTLIVING_THE_DRIVER);
        Job job = t.submit(t.command("echo", "ran").withHold());
        JobState seen = connected(t, "foreign", other -> {
            Job attached = other.scheduler.attach(JobId.parse(job.nativeId().orElseThrow()));
            JobState state = attached.state();
            attached.cancel();
            other.ends(Outcome.CANCELLED, attached);
            return state;
        });
        assertEquals(JobState.HELD, seen);
    }
}
