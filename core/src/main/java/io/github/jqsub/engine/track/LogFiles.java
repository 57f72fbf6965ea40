package io.github.jqsub.engine.track;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.state.Results;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.transport.ClusterFiles;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the explanation of a failure says of a job's two logs.
 *
 * @param output the output
 * @param error the error output, which is the same if the two are joined
 */
public record LogFiles(Log output, Log error) {
    /**
     * One log.
     *
     * @param tail its end
     * @param file the file that holds it and nothing else, if that exists
     */
    public record Log(String tail, Optional<String> file) {
        /** Of a job that has not run. */
        public static final Log NONE = new Log("", Optional.empty());
    }

    /** Reads the ends of these files of jobs, in a few round trips. */
    public static Map<String, Log> read(Settings settings, ClusterFiles files, Map<String, JobFiles> owners) {
        if (owners.isEmpty()) {
            return Map.of();
        }
        List<String> names = List.copyOf(owners.keySet());
        List<String> tails = files.tails(names, Endings.TAIL_BYTES);
        // A simulation's files are on no disk.
        List<Long> sizes = settings.isSimulated() ? Collections.nCopies(names.size(), -1L) : files.sizes(names);
        List<String> places =
                owners.values().stream().anyMatch(job -> job.ownScript().isPresent())
                        ? files.linkTargets(names)
                        : names;
        Map<String, Log> logs = new HashMap<>();
        for (int i = 0; i < names.size(); i++) {
            logs.put(
                    names.get(i),
                    new Log(tails.get(i), sizes.get(i) < 0 ? Optional.empty() : Optional.of(places.get(i))));
        }
        return logs;
    }

    /** Returns the lines for an explanation. Whoever has cancelled a job knows the cause, and gets only its errors. */
    public String words(TrackedJob job, Outcome outcome) {
        boolean isJoined = job.spec().joinsOutput() || (output.file.isPresent() && output.file.equals(error.file));
        String errors = Results.quote(isJoined ? "Its output" : "Its error output", error.tail);
        if (outcome == Outcome.CANCELLED && job.isCancelled()) {
            return errors;
        }
        return (errors.isEmpty() ? Results.quote("Its output", output.tail) : errors)
                + output.file.map(file -> "\nOutput: " + file).orElse("")
                + error.file
                        .filter(file -> !isJoined)
                        .map(file -> "\nError output: " + file)
                        .orElse("");
    }
}
