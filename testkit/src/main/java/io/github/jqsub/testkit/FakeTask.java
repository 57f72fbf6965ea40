package io.github.jqsub.testkit;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Signal;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One attempt of one job, or of one task of an array, as it stood on a {@link FakeScheduler} when it was asked for.
 *
 * @param id the job's lasting id
 * @param spec the job, as this attempt asks for it
 * @param arrayIndex the index, if it is a task of an array
 * @param attempt which attempt this is, from 1
 * @param queue the queue that it went to; empty if that was left to the scheduler
 * @param resources the request after the site's rules
 * @param submitTime when it arrived
 * @param startTime when its program started; empty if it has not
 * @param endTime when it ended
 * @param outcome how the scheduler saw it end
 * @param signals the signals that it was sent
 */
public record FakeTask(
        JobId id,
        JobSpec spec,
        OptionalInt arrayIndex,
        int attempt,
        Optional<String> queue,
        ResourceRequest resources,
        Instant submitTime,
        Optional<Instant> startTime,
        Optional<Instant> endTime,
        Optional<Outcome> outcome,
        List<Signal> signals) {}
