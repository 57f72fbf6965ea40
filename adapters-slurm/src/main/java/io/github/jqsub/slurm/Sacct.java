package io.github.jqsub.slurm;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Usage;
import io.github.jqsub.format.HostList;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the accounting records: a job's end from its own row, and its peak memory from the rows of its steps. */
final class Sacct {
    /** The columns in order, with the free text last. */
    private enum Column {
        JOBID,
        STATE,
        EXITCODE,
        SUBMIT,
        START,
        END,
        NODELIST,
        USER,
        PARTITION,
        TOTALCPU,
        MAXRSS,
        COMMENT,
        JOBNAME;

        String in(List<String> row) {
            return row.get(COLUMNS.indexOf(this));
        }
    }

    private static final List<Column> COLUMNS = List.of(Column.values());
    private static final Pattern STEP = Pattern.compile(".*\\.\\w[\\w+]*");

    /** How far the controller's clock may be behind the driver's. */
    private static final Duration CLOCK_MARGIN = Duration.ofHours(1);

    /** The same, for a time that {@code sacct} may read in another zone. */
    private static final Duration ZONE_MARGIN = Duration.ofDays(1);

    private Sacct() {}

    /** Asked by id, {@code sacct} looks back without limit, so older jobs of the same numbers are dropped here. */
    static Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        if (!transport.has("sacct")) {
            return Optional.empty();
        }
        List<Observation> rows = new ArrayList<>();
        for (Map.Entry<String, List<String>> cluster : Ids.byCluster(jobs).entrySet()) {
            for (List<String> batch : Command.batches(cluster.getValue())) {
                CommandResult result =
                        transport.run(command(cluster.getKey()).withArguments("--jobs=" + String.join(",", batch)));
                if (result.stderr().contains("accounting storage is disabled")) {
                    return Optional.empty();
                }
                rows.addAll(read(transport, result, cluster.getKey(), jobs));
            }
        }
        rows.removeIf(row -> row.usage()
                .submitTime()
                .filter(time -> time.plus(CLOCK_MARGIN).isBefore(since))
                .isPresent());
        return Optional.of(rows);
    }

    /**
     * Returns the user's jobs since a time, or none where accounting does not answer. A search may miss, since a second
     * copy of a job does not run; it must not keep a job from being submitted while only the database is away.
     */
    static List<Observation> recent(Transport transport, Instant since) {
        if (!transport.has("sacct")) {
            return List.of();
        }
        CommandResult result = transport.run(command("")
                .withArguments(
                        "--allocations",
                        "--user=" + transport.user(),
                        "--starttime=" + LocalDate.ofInstant(since.minus(ZONE_MARGIN), transport.zone())));
        return result.succeeded() ? read(transport, result, "", Set.of()) : List.of();
    }

    private static Command command(String cluster) {
        return Commands.on(cluster, "sacct")
                .withArguments(
                        "--parsable",
                        "--delimiter=" + Table.FIELD_END,
                        "--noconvert",
                        "--format=" + Joiner.on(',').join(COLUMNS));
    }

    private static List<Observation> read(
            Transport transport, CommandResult result, String cluster, Set<String> asked) {
        List<List<String>> rows = Table.rows(result, Table.FIELD_END + "\n", COLUMNS.size());
        Map<String, Memory> peaks = new HashMap<>();
        for (List<String> row : rows) {
            String job = Splitter.on('.').split(Column.JOBID.in(row)).iterator().next();
            Fields.size(Column.MAXRSS.in(row)).ifPresent(peak -> peaks.merge(job, peak, Comparators::max));
        }
        Prologs prologs = new Prologs(transport, cluster, asked);
        List<Observation> observations = new ArrayList<>();
        for (List<String> row : rows) {
            String id = Column.JOBID.in(row);
            if (!STEP.matcher(id).matches()) {
                Fields.rows(id, cluster, Column.STATE.in(row), asked)
                        .forEach(builder -> observations.add(prologs.blame(
                                observe(builder, row, Optional.ofNullable(peaks.get(id))), Column.EXITCODE.in(row))));
            }
        }
        return observations;
    }

    private static Observation observe(Observation.Builder builder, List<String> row, Optional<Memory> peak) {
        String state = Column.STATE.in(row);
        States.read(builder, state, "", Column.PARTITION.in(row));
        Fields.exit(Column.EXITCODE.in(row)).ifPresent(exit -> States.exit(builder, state, exit));
        List<String> hosts = HostList.expand(Column.NODELIST.in(row));
        return builder.token(Fields.token(Column.COMMENT.in(row)))
                .listedAs(Column.JOBNAME.in(row), Column.USER.in(row), Column.PARTITION.in(row))
                .usage(new Usage(
                        Fields.time(Column.SUBMIT.in(row)),
                        Fields.time(Column.START.in(row)).filter(time -> !hosts.isEmpty()),
                        Fields.time(Column.END.in(row)),
                        hosts,
                        Fields.duration(Column.TOTALCPU.in(row)),
                        peak))
                .build();
    }
}
