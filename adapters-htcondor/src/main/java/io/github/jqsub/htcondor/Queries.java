package io.github.jqsub.htcondor;

import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Asks for the queue and the history. */
final class Queries {
    /** More clusters than this are asked for as a range, since the scheduler would compare each job with each of them. */
    private static final int NAMED_CLUSTERS = 200;

    private Queries() {}

    static List<Observation> list(Transport transport, JobFilter filter) {
        return queue(
                transport,
                filter.everyone() ? "true" : "Owner =?= " + quote(filter.user().orElseGet(transport::user)));
    }

    static List<Observation> query(Transport transport, Set<String> clusters) {
        return queue(transport, among(clusters));
    }

    static Optional<List<Observation>> history(Transport transport, Set<String> clusters, Instant since) {
        return history(transport, among(clusters), since);
    }

    static Optional<String> find(Transport transport, String token, Instant since) {
        String constraint = "JqsubToken =?= " + quote(token) + " && Owner =?= " + quote(transport.user());
        return queue(transport, constraint).stream()
                .findFirst()
                .or(() -> history(transport, constraint, since)
                        .flatMap(rows -> rows.stream().findFirst()))
                .map(Observation::job);
    }

    private static List<Observation> queue(Transport transport, String constraint) {
        return Ad.read(
                transport.run(Command.of("condor_q", "-allusers", "-constraint", constraint)
                        .withArguments(Ad.COLUMNS)),
                false);
    }

    /**
     * The history is read from its newest job back to the first that ended too early. A job that was sent from another machine can
     * enter it long after its end, and must not stop the search.
     */
    private static Optional<List<Observation>> history(Transport transport, String constraint, Instant since) {
        String tooEarly = "EnteredCurrentStatus < " + since.getEpochSecond() + " && isUndefined(StageInStart)";
        CommandResult result = transport.run(Command.of("condor_history", "-constraint", constraint, "-since", tooEarly)
                .withArguments(Ad.COLUMNS));
        return result.exitedWith(1) && result.words().contains("HISTORY is not defined")
                ? Optional.empty()
                : Optional.of(Lists.reverse(Ad.read(result, true)));
    }

    private static String among(Set<String> clusters) {
        List<Long> numbers = clusters.stream().map(Long::valueOf).sorted().toList();
        return numbers.size() <= NAMED_CLUSTERS
                ? "member(ClusterId, {" + Joiner.on(',').join(numbers) + "})"
                : "ClusterId >= " + numbers.get(0) + " && ClusterId <= " + Iterables.getLast(numbers);
    }

    private static String quote(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
