package io.github.jqsub.slurm;

import com.google.common.base.Joiner;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.Usage;
import io.github.jqsub.format.HostList;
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
        PREEMPTTIME,
        COMMENT,
        NAME;

        String in(List<String> row) {
            return row.get(COLUMNS.indexOf(this));
        }
    }

    private static final List<Column> COLUMNS = List.of(Column.values());
    private static final String LAUNCH_FAILURE = "JobLaunchFailure";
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
        return read(transport, transport.run(command), "", Set.of());
    }

    static List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        List<Observation> rows = new ArrayList<>();
        Ids.byCluster(jobs).forEach((cluster, numbers) -> {
            if (!anyOwner) {
                rows.addAll(read(transport, transport.run(command(cluster).withArguments("--me")), cluster, jobs));
                return;
            }
            for (List<String> batch : Command.batches(numbers)) {
                CommandResult result =
                        transport.run(command(cluster).withArguments("--jobs=" + String.join(",", batch)));
                // Asked for one job that it has forgotten, squeue fails; of several, it leaves such jobs out.
                if (!(batch.size() == 1
                        && result.exitedWith(1)
                        && result.stderr().contains("Invalid job id specified"))) {
                    rows.addAll(read(transport, result, cluster, jobs));
                }
            }
        });
        return rows;
    }

    private static Command command(String cluster) {
        return Commands.on(cluster, "squeue").withArguments("--all", "--states=all", FORMAT);
    }

    private static List<Observation> read(
            Transport transport, CommandResult result, String cluster, Set<String> asked) {
        Prologs prologs = new Prologs(transport, cluster, asked);
        List<Observation> observations = new ArrayList<>();
        for (List<String> row : Table.rows(result, ROW_END, COLUMNS.size())) {
            Fields.rows(Column.JOBARRAYID.in(row), cluster, Column.STATE.in(row), asked)
                    .forEach(builder ->
                            observations.add(prologs.blame(observe(builder, row), Column.EXIT_CODE.in(row))));
        }
        return observations;
    }

    /** Before 24.05, a job that ends within the grace time of its preemption has the state that its exit code gives it. */
    private static String state(List<String> row) {
        String state = Column.STATE.in(row);
        return (state.equals("COMPLETED") || state.equals("FAILED"))
                        && Fields.time(Column.PREEMPTTIME.in(row)).isPresent()
                ? "PREEMPTED"
                : state;
    }

    /** Each release has one reason for both a signal and a launch that failed, whose error number ends in 53. */
    private static String reason(String reason, Optional<Fields.Exit> exit) {
        if (reason.equals(LAUNCH_FAILURE) || reason.startsWith("RaisedSignal:")) {
            return exit.filter(States::wasSignalled).isPresent()
                    ? ""
                    : reason.startsWith("RaisedSignal:53(") ? LAUNCH_FAILURE : reason;
        }
        return reason.equals("None") ? "" : reason;
    }

    private static Observation observe(Observation.Builder builder, List<String> row) {
        String state = state(row);
        Optional<Fields.Exit> exit = Fields.exit(Column.EXIT_CODE.in(row));
        States.read(builder, state, reason(Column.REASON.in(row), exit), Column.PARTITION.in(row));
        Observation seen = builder.build();
        exit.filter(any -> seen.hasEnded()).ifPresent(end -> States.exit(builder, state, end));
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
