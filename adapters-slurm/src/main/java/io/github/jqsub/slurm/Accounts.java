package io.github.jqsub.slurm;

import com.google.common.base.Splitter;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the accounting database says of the user's accounts and of the site's QOS.
 *
 * @param defaultAccount the account of a job that names none; empty if unknown
 * @param associations the user's, on this cluster
 * @param qualities each QOS by name
 */
record Accounts(String defaultAccount, List<Association> associations, Map<String, Qos> qualities) {
    static final Accounts UNKNOWN = new Accounts("", List.of(), Map.of());

    /** The kinds of limit on resources. An association has the first two. */
    private static final List<String> KINDS = List.of("MaxTRES", "GrpTRES", "MaxTRESPU", "MaxTRESPA");

    /** The first submission waits for this, and can do without it. */
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    /**
     * The user's right to an account.
     *
     * @param partition the only partition that it is for; empty for all
     */
    record Association(String account, String partition, List<String> qualities, String defaultQos, Limits limits) {
        /** Returns the QOS of a job that names none. */
        String qos() {
            return !defaultQos.isEmpty() ? defaultQos : qualities.size() == 1 ? qualities.get(0) : "normal";
        }
    }

    record Qos(List<String> flags, boolean hasGraceTime, Limits limits) {}

    /** Reads them with two commands. They stay unknown where the database is away or private. */
    static Accounts read(Transport transport, String cluster) {
        if (!transport.has("sacctmgr")) {
            return UNKNOWN;
        }
        Map<String, Qos> qualities = new LinkedHashMap<>();
        for (List<String> row :
                table(transport, List.of("qos"), "Name,Flags,GraceTime,MaxWall," + String.join(",", KINDS))) {
            qualities.put(
                    row.get(0),
                    new Qos(
                            Fields.names(row.get(1)),
                            Fields.duration(row.get(2)).isPresent(),
                            limits(row, 3)));
        }
        if (qualities.isEmpty()) {
            return UNKNOWN;
        }
        List<List<String>> rows = table(
                transport,
                List.of("user", "name=" + transport.user(), "withassoc", "cluster=" + cluster),
                "DefaultAccount,Account,Partition,QOS,DefaultQOS,MaxWall," + String.join(",", KINDS.subList(0, 2)));
        return new Accounts(
                rows.isEmpty() ? "" : rows.get(0).get(0),
                rows.stream()
                        .map(row -> new Association(
                                row.get(1), row.get(2), Fields.names(row.get(3)), row.get(4), limits(row, 5)))
                        .toList(),
                qualities);
    }

    private static List<List<String>> table(Transport transport, List<String> subject, String columns) {
        CommandResult result = transport.run(Commands.of("sacctmgr", "--noheader", "--parsable2", "show")
                .withArguments(subject)
                .withArguments("format=" + columns)
                .withTimeout(TIMEOUT));
        int width = Fields.names(columns).size();
        return !result.succeeded()
                ? List.of()
                : result.stdout()
                        .lines()
                        .map(Splitter.on('|')::splitToList)
                        .filter(row -> row.size() == width)
                        .toList();
    }

    /** Reads the wall time in one column, and the lists of resources in all that follow. */
    private static Limits limits(List<String> row, int first) {
        Map<String, Long> amounts = new HashMap<>();
        for (int column = first + 1; column < row.size(); column++) {
            for (Map.Entry<String, Long> limit :
                    Fields.resources(row.get(column)).entrySet()) {
                amounts.put(KINDS.get(column - first - 1) + " " + limit.getKey(), limit.getValue());
            }
        }
        return new Limits(Fields.duration(row.get(first)), amounts);
    }

    boolean has(String account) {
        return associations.stream().anyMatch(each -> each.account.equals(account));
    }

    /** Returns the association that Slurm would use: the one for this partition, or else the one for all. */
    Optional<Association> association(String account, String partition) {
        return exactly(account, partition).or(() -> exactly(account, ""));
    }

    private Optional<Association> exactly(String account, String partition) {
        return associations.stream()
                .filter(each -> each.account.equals(account) && each.partition.equals(partition))
                .findFirst();
    }

    Optional<Qos> qos(String name) {
        return Optional.ofNullable(qualities.get(name));
    }
}
