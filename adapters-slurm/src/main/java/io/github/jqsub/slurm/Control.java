package io.github.jqsub.slurm;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cancels, holds, releases and signals jobs in bulk, and finds in the answer those that Slurm would not act on. */
final class Control {
    /** An array's tasks are named together, in pieces small enough for one argument. */
    private static final int TASKS_PER_ARGUMENT = 5000;

    private static final String ID = "(?<job>\\d+(?:\\+\\d+)?)(?:_\\[?(?<tasks>[\\d,:-]+)]?)?";
    private static final List<Pattern> COMPLAINTS = List.of(
            Pattern.compile("(?:.* on job id )?" + ID + ": (?<words>.+)"),
            Pattern.compile("(?<words>.+) for job " + ID));
    private static final Pattern HARMLESS = Pattern.compile(
            "No error|Invalid job id|already (?:finished|completing)|no longer pending|pending execution");

    private static final Pattern PASSING = Pattern.compile("Rate limit exceeded|try again|in standby mode");

    /**
     * The commands send a request for each id, and sleep while the site's rate limit holds them back. By default that
     * lets two pass in a second. {@code scancel --ctld} would send just one, but it has hung a 24.11.5 controller.
     */
    private static final Duration TIME_PER_ID = Duration.ofSeconds(1);

    private Control() {}

    /** The hold is a user's even when root places it, so that the owner can lift it. */
    static Map<NativeId, String> act(Transport transport, Action action, List<NativeId> ids) {
        return run(transport, ids, (cluster, names) -> switch (action) {
            case CANCEL -> Commands.on(cluster, "scancel").withArguments(names);
            case HOLD -> Commands.on(cluster, "scontrol").withArguments("uhold", String.join(",", names));
            case RELEASE -> Commands.on(cluster, "scontrol").withArguments("release", String.join(",", names));
        });
    }

    /** Without the filter by state, {@code scancel} would wait for a pending job to start. */
    static void signal(Transport transport, Signal signal, List<NativeId> ids) {
        Map<NativeId, String> refused = run(
                transport,
                ids,
                (cluster, names) -> Commands.on(cluster, "scancel")
                        .withArguments("--full", "--state=RUNNING", "--signal=" + signal)
                        .withArguments(names));
        if (!refused.isEmpty()) {
            throw new SchedulerException("Slurm did not send " + signal + " to "
                    + refused.entrySet().stream()
                            .map(job -> Ids.format(job.getKey()) + " (" + job.getValue() + ")")
                            .collect(joining(", ")));
        }
    }

    private static Map<NativeId, String> run(
            Transport transport, List<NativeId> ids, BiFunction<String, List<String>, Command> command) {
        Map<NativeId, String> refused = new LinkedHashMap<>();
        Multimaps.index(ids, id -> Ids.cluster(id.job())).asMap().forEach((cluster, here) -> {
            Map<NativeId, String> complaints = new HashMap<>();
            for (List<String> batch : Command.batches(names(here))) {
                Command each = command.apply(cluster, batch);
                Duration timeout = each.timeout().plus(TIME_PER_ID.multipliedBy(batch.size() - 1));
                complaints.putAll(complaints(transport.run(each.withTimeout(timeout)), cluster));
            }
            Map<String, String> byJob = new HashMap<>();
            complaints.forEach((id, words) -> byJob.put(id.job(), words));
            for (NativeId id : here) {
                String words = id.task().isEmpty()
                        ? byJob.get(id.job())
                        : complaints.getOrDefault(id, complaints.get(NativeId.of(id.job())));
                if (words != null) {
                    refused.put(id, words);
                }
            }
        });
        return refused;
    }

    private static List<String> names(Collection<NativeId> ids) {
        List<String> names = new ArrayList<>();
        Map<String, List<Integer>> tasks = new LinkedHashMap<>();
        for (NativeId id : ids) {
            if (id.task().isEmpty()) {
                names.add(Ids.local(id));
            } else {
                tasks.computeIfAbsent(Ids.number(id.job()), job -> new ArrayList<>())
                        .add(id.task().getAsInt());
            }
        }
        tasks.forEach((job, all) -> Lists.partition(all, TASKS_PER_ARGUMENT)
                .forEach(some -> names.add(
                        job + "_" + (some.size() == 1 ? some.get(0) : "[" + Indices.of(Ints.toArray(some)) + "]"))));
        return names;
    }

    /** The exit code is the same for one job that had ended as for a failure of all, so the words decide. */
    private static Map<NativeId, String> complaints(CommandResult result, String cluster) {
        Map<NativeId, String> complaints = new HashMap<>();
        boolean explained = result.succeeded();
        for (String line : result.words().lines().toList()) {
            for (Pattern form : COMPLAINTS) {
                Matcher complaint = form.matcher(line);
                if (complaint.matches()) {
                    explained = true;
                    String words = complaint.group("words");
                    if (PASSING.matcher(words).find()
                            || Commands.LINK_TROUBLE.matcher(words).find()) {
                        throw result.failure(SchedulerUnavailableException::new);
                    } else if (!HARMLESS.matcher(words).find()) {
                        subjects(complaint, cluster).forEach(id -> complaints.put(id, words));
                    }
                    break;
                }
            }
        }
        if (!explained || result.wasCutShort() || result.stderr().contains("Unable to contact")) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        return complaints;
    }

    private static List<NativeId> subjects(Matcher complaint, String cluster) {
        String job = Ids.onCluster(complaint.group("job"), cluster);
        return Optional.ofNullable(complaint.group("tasks"))
                .flatMap(Fields::tasks)
                .map(tasks ->
                        tasks.stream().mapToObj(task -> NativeId.of(job, task)).toList())
                .orElse(List.of(NativeId.of(job)));
    }
}
