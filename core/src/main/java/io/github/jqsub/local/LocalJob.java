package io.github.jqsub.local;

import com.google.common.collect.Maps;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.process.ProcessTree;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Transport;
import java.io.File;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** One submission, and the state of its tasks, which count from 1. The queue's lock guards it. */
final class LocalJob {
    /** The variables that a job has before it reads those that it inherits. */
    private static final Pattern BASIC = Pattern.compile("HOME|PATH|USER|LOGNAME|TMPDIR|JQSUB_TREE_\\w+");

    private static final Transport INHERITED = Transport.local();

    final String id;
    final String token;
    final Limits limits;
    final int size;
    final Instant notBefore;
    final BitSet ready = new BitSet();
    final BitSet held = new BitSet();
    final Map<Integer, Observation> ended = new HashMap<>();
    int running;

    /** Whether its start time has come. That stays so when the clock is set back. */
    boolean isDue;

    private final SchedulerAdapter adapter;
    private final Transport transport;
    private final String directory;
    private final String script;
    private final String name;
    private final int throttle;

    LocalJob(
            SchedulerAdapter adapter,
            String id,
            Transport transport,
            Submission submission,
            String script,
            Limits limits) {
        this.adapter = adapter;
        this.id = id;
        this.transport = transport;
        this.script = script;
        this.limits = limits;
        token = submission.tracking().orElseThrow().token();
        directory = submission.tracking().orElseThrow().directory();
        size = submission.size();
        name = submission.name();
        throttle = submission.throttle().orElse(size);
        notBefore = submission.request().spec().startTime().orElse(Instant.EPOCH);
        isDue = !Instant.now().isBefore(notBefore);
        (submission.held() ? held : ready).set(1, size + 1);
    }

    boolean mayStartAnother() {
        return !ready.isEmpty() && running < throttle && isDue;
    }

    NativeId idOf(int task) {
        return size == 1 ? NativeId.of(id) : NativeId.of(id, task);
    }

    Observation.Builder row(JobState state, int... tasks) {
        Observation.Builder row = Observation.of(id, state.name())
                .state(state)
                .token(token)
                .listedAs(name, transport.user(), LocalAdapter.DIALECT);
        return size == 1 ? row : row.tasks(Indices.of(tasks));
    }

    /** Returns the rows of the tasks that are not running. */
    List<Observation> rows() {
        List<Observation> rows = new ArrayList<>(ended.values());
        if (!ready.isEmpty()) {
            rows.add(row(JobState.PENDING, ready.stream().toArray())
                    .reason(isDue ? "waiting for CPUs" : "waiting for its start time")
                    .build());
        }
        if (!held.isEmpty()) {
            rows.add(row(JobState.HELD, held.stream().toArray()).build());
        }
        return rows;
    }

    File log(int task) {
        return new File(
                directory,
                adapter.traits()
                        .logFile(
                                token,
                                idOf(task).task().stream()
                                        .mapToObj(Integer::toString)
                                        .findAny()));
    }

    ProcessTree start(int task) {
        NativeId nativeId = idOf(task);
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", script)
                .directory(new File(directory))
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log(task)));
        Map<String, String> variables = builder.environment();
        Map<String, String> basic = Maps.filterKeys(transport.environment(), BASIC.asMatchPredicate()::test);
        variables.keySet().retainAll(basic.keySet());
        // A value that is inherited keeps its bytes only if it is left alone.
        Map<String, String> inherited = INHERITED.environment();
        basic.forEach((variable, value) -> {
            if (!value.equals(inherited.get(variable))) {
                variables.put(variable, value);
            }
        });
        variables.put("JQSUB_LOCAL_ID", adapter.format(nativeId));
        variables.put("JQSUB_LOCAL_TASK", Integer.toString(task));
        return ProcessTree.start(builder, adapter.format(nativeId));
    }
}
