package io.github.jqsub.engine.plan;

import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.engine.launch.JobCommands;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * The plan of a job that runs inside a worker.
 *
 * @param worker the worker's plan
 * @param resources what the job takes of the worker
 * @param commands the job's commands
 */
record PooledPlan(Plan worker, ResourceRequest resources, JobCommands commands) implements Plan {
    @Override
    public Optional<String> queue() {
        return worker.queue();
    }

    @Override
    public String reason() {
        return "it runs in a worker of the pool, which goes there since " + worker.reason();
    }

    @Override
    public Map<String, String> otherQueues() {
        return worker.otherQueues();
    }

    @Override
    public List<String> notes() {
        return worker.notes();
    }

    @Override
    public String script() {
        return "#!/bin/sh\n" + commands.standalone();
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner("\n")
                .add("Request: " + resources)
                .add("Queue:   " + queue().map(name -> name + ", because ").orElse("") + reason());
        notes().forEach(note -> text.add("Note:    " + note));
        return text.add("").add(script()).toString();
    }
}
