package io.github.jqsub.sge;

import com.google.common.base.Splitter;
import com.google.common.collect.Multimaps;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code qdel}, {@code qhold} and {@code qrls}, which answer a line for each job and go on after a bad one. */
final class Control {
    private static final Pattern HARMLESS =
            Pattern.compile("does not exist|do not exist|has deleted|for deletion|already in deletion|modified hold");
    private static final Pattern JOB = Pattern.compile("(?:job|task) \"?(\\d+)");

    private Control() {}

    static Map<NativeId, String> apply(Transport transport, Action action, List<NativeId> ids) {
        Command command = Command.of(
                switch (action) {
                    case CANCEL -> "qdel";
                    case HOLD -> "qhold";
                    case RELEASE -> "qrls";
                });
        Map<String, String> refusals = new HashMap<>();
        for (List<String> batch : Command.batches(arguments(ids))) {
            CommandResult result = transport.run(command.withArguments(batch));
            if (!result.succeeded()) {
                readRefusals(result, refusals);
            }
        }
        Map<NativeId, String> refused = new LinkedHashMap<>();
        for (NativeId id : ids) {
            Optional.ofNullable(refusals.get(id.job())).ifPresent(words -> refused.put(id, words));
        }
        return refused;
    }

    private static void readRefusals(CommandResult result, Map<String, String> refusals) {
        boolean answered = false;
        for (String line : Splitter.on('\n').trimResults().split(result.words())) {
            Matcher job = JOB.matcher(line);
            if (HARMLESS.matcher(line).find()) {
                answered = true;
            } else if (job.find()) {
                refusals.put(job.group(1), line);
                answered = true;
            }
        }
        if (!answered || result.wasCutShort() || result.words().contains("qmaster")) {
            throw result.failure(SchedulerUnavailableException::new);
        }
    }

    /** Keeps the order of the jobs, since a deleted parent sets its children free. Runs of tasks become ranges. */
    private static List<String> arguments(List<NativeId> ids) {
        List<String> arguments = new ArrayList<>();
        Multimaps.index(ids, NativeId::job).asMap().forEach((job, parts) -> {
            if (parts.stream().anyMatch(part -> part.task().isEmpty())) {
                arguments.add(job);
            } else {
                Indices tasks = Indices.of(
                        parts.stream().mapToInt(part -> part.task().getAsInt()).toArray());
                Values.WORDS.split(tasks.toString()).forEach(range -> arguments.add(job + "." + range));
            }
        });
        return arguments;
    }
}
