package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Joiner;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.HostList;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads the live queue, with the jobs that have just ended and those in hidden partitions. */
final class Squeue {
    /** The columns in order, with the free text last. */
    private enum Column {
        JOBARRAYID,
        STATE,
        REASON,
        EXIT_CODE,
        SUBMITTIME,
        STARTTIME,
        ENDTIME,
        NODELIST,
        USERNAME,
        PARTITION,
        COMMENT,
        NAME;

        String in(List<String> row) {
            return row.get(COLUMNS.indexOf(this));
        }
    }

    private static final List<Column> COLUMNS = List.of(Column.values());
    private static final String ROW_END = "\u001e";

    /** A column with a suffix is neither padded nor cut. */
    private static final String FORMAT =
            "--Format=" + Joiner.on(":" + Table.FIELD_END + ",").join(COLUMNS) + ":" + ROW_END;

    private Squeue() {}

    static List<Observation> list(Transport transport, JobFilter filter) {
        Command command = filter.everyone()
                ? command("")
                : command("")
                        .withArguments(
                                filter.user().map(user -> "--user=" + user).orElse("--me"));
        return read(transport.run(command), "");
    }

    static List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        List<Observation> rows = new ArrayList<>();
        Ids.byCluster(jobs).forEach((cluster, numbers) -> {
            if (!anyOwner) {
                rows.addAll(read(transport.run(command(cluster).withArguments("--me")), cluster));
                return;
            }
            for (List<String> batch : Command.batches(numbers)) {
                CommandResult result =
                        transport.run(command(cluster).withArguments("--jobs=" + String.join(",", batch)));
                // Asked for one job that it has forgotten, squeue fails; of several, it leaves such jobs out.
                if (!(batch.size() == 1
                        && result.exitedWith(1)
                        && result.stderr().contains("Invalid job id specified"))) {
                    rows.addAll(read(result, cluster));
                }
            }
        });
        return rows;
    }

    private static Command command(String cluster) {
        return Commands.on(cluster, "squeue").withArguments("--all", "--states=all", FORMAT);
    }

    private static List<Observation> read(CommandResult result, String cluster) {
        List<Observation> observations = new ArrayList<>();
        for (List<String> row : Table.rows(result, ROW_END, COLUMNS.size())) {
            Fields.row(Column.JOBARRAYID.in(row), cluster, Column.STATE.in(row))
                    .ifPresent(builder -> observations.add(observe(builder, row)));
        }
        return observations;
    }

    private static Observation observe(Observation.Builder builder, List<String> row) {
        String state = Column.STATE.in(row);
        String reason = Column.REASON.in(row).equals("None") ? "" : Column.REASON.in(row);
        // This is a wait status, unless it is the error number of a launch that failed.
        int status = requireNonNullElse(Ints.tryParse(Column.EXIT_CODE.in(row)), 0);
        boolean signalled = status > 0 && status < 256;
        States.read(
                builder, state, signalled && reason.equals("JobLaunchFailure") ? "" : reason, Column.PARTITION.in(row));
        Observation seen = builder.build();
        if (seen.hasEnded() && (signalled || status % 256 == 0)) {
            States.exit(builder, state, status / 256, status % 128);
        }
        List<String> hosts = HostList.expand(Column.NODELIST.in(row));
        Optional<Instant> start = Fields.time(Column.STARTTIME.in(row));
        if (state.equals("PENDING")) {
            start.ifPresent(builder::expectedStart);
        }
        return builder.token(Fields.token(Column.COMMENT.in(row)))
                .listedAs(Column.NAME.in(row), Column.USERNAME.in(row), Column.PARTITION.in(row))
                .usage(new Usage(
                        Fields.time(Column.SUBMITTIME.in(row)),
                        start.filter(time -> !hosts.isEmpty()),
                        Fields.time(Column.ENDTIME.in(row)).filter(time -> seen.hasEnded()),
                        hosts,
                        Optional.empty(),
                        Optional.empty()))
                .build();
    }
}
