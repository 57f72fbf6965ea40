package io.github.jqsub.lsf;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Runs {@code bkill}, {@code bstop} and {@code bresume}, which answer for each job by itself. */
final class Control {
    private static final Pattern COMPLAINT = Pattern.compile("(?m)^Job <([^>]+)>: (.*)");

    /** Work on a whole array goes on after the command has ended. */
    private static final Pattern HARMLESS =
            Pattern.compile("No matching job found|Job has already finished|Operation is in progress");

    private Control() {}

    static Map<NativeId, String> run(Transport transport, List<NativeId> ids, String... command) {
        Map<NativeId, String> refused = new LinkedHashMap<>();
        for (List<String> batch : Ids.batches(ids.stream())) {
            CommandResult result = transport.run(Commands.of(command).withArguments(batch));
            if (Commands.gotNoAnswer(result)) {
                throw result.failure(SchedulerUnavailableException::new);
            }
            List<MatchResult> complaints =
                    COMPLAINT.matcher(result.words()).results().toList();
            if (!result.succeeded() && complaints.isEmpty()) {
                throw result.failure(SchedulerException::new);
            }
            complaints.stream()
                    .filter(complaint -> !HARMLESS.matcher(complaint.group(2)).lookingAt())
                    .forEach(complaint ->
                            Ids.parse(complaint.group(1)).ifPresent(id -> refused.put(id, complaint.group())));
        }
        return refused;
    }

    /** {@code bstop} suspends a job that runs. So it gets only those that wait, and any that starts meanwhile is resumed. */
    static Map<NativeId, String> hold(Transport transport, Cluster cluster, List<NativeId> ids) {
        List<NativeId> waiting = inStates(transport, cluster, ids, Set.of(JobState.PENDING));
        Map<NativeId, String> refused = run(transport, waiting, "bstop");
        List<NativeId> started = inStates(transport, cluster, waiting, Set.of(JobState.RUNNING, JobState.SUSPENDED));
        run(transport, started, "bresume");
        return refused;
    }

    private static List<NativeId> inStates(
            Transport transport, Cluster cluster, List<NativeId> ids, Set<JobState> states) {
        Set<NativeId> meant = Set.copyOf(ids);
        return Bjobs.query(transport, cluster, ids.stream().map(NativeId::job).collect(toImmutableSet())).stream()
                .filter(row -> row.state().filter(states::contains).isPresent())
                .map(Ids::of)
                .filter(id -> meant.contains(id) || meant.contains(NativeId.of(id.job())))
                .toList();
    }
}
