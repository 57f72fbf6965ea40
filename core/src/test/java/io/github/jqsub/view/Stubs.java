package io.github.jqsub.view;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/** Jobs with given results. Times are seconds from a fixed moment. */
final class Stubs {
    static final JobId ID = JobId.parse("jqabcdefghijkl-0");
    static final JobSpec SPEC = JobSpec.command("x").withName("job");

    private Stubs() {}

    static JobResult result(Outcome outcome, double start, double end, long mib, String explanation) {
        Usage usage = new Usage(
                at(0),
                at(start),
                at(end),
                List.of(),
                Optional.empty(),
                Optional.of(mib).filter(n -> n > 0).map(Memory::mib));
        return new JobResult(
                ID, Optional.empty(), 1, outcome, OptionalInt.empty(), OptionalInt.empty(), explanation, usage);
    }

    static JobResult result(Outcome outcome, double start, double end) {
        return result(outcome, start, end, 0, "");
    }

    /** A negative time is an unknown one. */
    private static Optional<Instant> at(double seconds) {
        return seconds < 0
                ? Optional.empty()
                : Optional.of(Instant.parse("2026-03-02T09:00:00Z").plusMillis((long) (seconds * 1000)));
    }

    static Job ended(JobSpec spec, JobResult... attempts) {
        return job(spec, JobState.ENDED, List.of(attempts));
    }

    static Job live(JobState state) {
        return job(SPEC, state, List.of());
    }

    private static Job job(JobSpec spec, JobState state, List<JobResult> attempts) {
        Job[] self = new Job[1];
        self[0] = stub(Job.class, method -> switch (method) {
            case "id" -> ID;
            case "spec" -> Optional.of(spec);
            case "arrayIndex" -> OptionalInt.empty();
            case "state" -> state;
            case "status" -> JobStatus.of(state);
            case "result" -> attempts.stream().reduce((first, last) -> last);
            case "attempts" -> attempts;
            case "tasks" -> group(self);
            default -> throw new UnsupportedOperationException(method);
        });
        return self[0];
    }

    static JobGroup group(Job... jobs) {
        return group(List.of(jobs));
    }

    static JobGroup group(List<Job> jobs) {
        return stub(JobGroup.class, method -> jobs);
    }

    static <T> T stub(Class<T> type, Function<String, Object> answers) {
        InvocationHandler handler = (proxy, method, arguments) -> answers.apply(method.getName());
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
