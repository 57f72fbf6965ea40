package io.github.jqsub.slurm;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.base.Strings;
import io.github.jqsub.spi.NativeId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Slurm's ids: {@code 123}, a task {@code 123_4}, and either with {@code ;name} where a cluster was named. */
final class Ids {
    private static final Pattern ID = Pattern.compile("(\\d{1,10}(?:\\+\\d{1,4})?)(?:_(\\d{1,9}))?(;[\\w.-]+)?");

    private Ids() {}

    static Optional<NativeId> parse(String text) {
        Matcher id = ID.matcher(text.strip());
        if (!id.matches()) {
            return Optional.empty();
        }
        String job = id.group(1) + Strings.nullToEmpty(id.group(3));
        return Optional.of(id.group(2) == null ? NativeId.of(job) : NativeId.of(job, Integer.parseInt(id.group(2))));
    }

    static String format(NativeId id) {
        return onCluster(local(id), cluster(id.job()));
    }

    /** Returns the id as its own cluster knows it. */
    static String local(NativeId id) {
        return number(id.job()) + (id.task().isPresent() ? "_" + id.task().getAsInt() : "");
    }

    static String number(String job) {
        int end = job.indexOf(';');
        return end < 0 ? job : job.substring(0, end);
    }

    /** Returns the job's cluster; empty for the one that commands reach by default. */
    static String cluster(String job) {
        int end = job.indexOf(';');
        return end < 0 ? "" : job.substring(end + 1);
    }

    static String onCluster(String id, String cluster) {
        return cluster.isEmpty() ? id : id + ";" + cluster;
    }

    /** Returns the jobs' numbers by cluster. */
    static Map<String, List<String>> byCluster(Collection<String> jobs) {
        return jobs.stream().collect(groupingBy(Ids::cluster, Collectors.mapping(Ids::number, Collectors.toList())));
    }
}
