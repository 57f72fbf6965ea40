package io.github.jqsub.engine.launch;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.github.jqsub.engine.spool.InputNotes;
import io.github.jqsub.engine.spool.Lineage;
import io.github.jqsub.transport.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The commands with which a node looks at a job's declared files. {@code declared.sh} has their functions. */
public final class FileChecks {
    private FileChecks() {}

    /** Returns the inputs whose content was hashed when the job was stored. A node's notes name them by their positions in this list. */
    public static List<DeclaredPath> hashedInputs(JobFiles job) {
        return job.inputs().isEmpty()
                ? List.of()
                : DeclaredPath.of(job.spec().inputs(), job).stream()
                        .filter(input -> Lineage.isHash(job.inputs().get(input.name())))
                        .toList();
    }

    /** Returns whether a job declares any file that a node must look at. */
    public static boolean areNeeded(JobFiles job) {
        return !job.inputs().isEmpty() || !job.spec().outputs().isEmpty();
    }

    /** Returns the inputs that were missing when the job was stored, apart from those that it may make itself. */
    private static List<DeclaredPath> awaitedInputs(JobFiles job) {
        return missingInputs(job).filter(input -> !input.isInAnOutputOf(job)).toList();
    }

    private static Stream<DeclaredPath> missingInputs(JobFiles job) {
        return DeclaredPath.of(job.spec().inputs(), job).stream()
                .filter(input -> Lineage.MISSING.equals(job.inputs().get(input.name())));
    }

    /** Returns the commands that run before the first attempt, if any. */
    public static Optional<String> before(JobFiles job) {
        List<String> commands = new ArrayList<>();
        List<DeclaredPath> hashed = hashedInputs(job);
        List<DeclaredPath> awaited = awaitedInputs(job);
        if (!hashed.isEmpty()) {
            commands.add(noteTouched(job, hashed));
        }
        if (!awaited.isEmpty()) {
            commands.add("jq_note_found " + foundMark(job) + " " + words(awaited));
        }
        if (missingInputs(job).findAny().isPresent()) {
            commands.add("jq_let_clock_tick");
        }
        return commands.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", commands));
    }

    /**
     * Returns the commands that run after an exit with 0, if any. They note what has happened to the inputs meanwhile. They fail if an output is
     * missing, or if an input is missing that was not there at the start either.
     */
    public static Optional<String> after(JobFiles job) {
        List<DeclaredPath> hashed = hashedInputs(job);
        List<DeclaredPath> awaited = awaitedInputs(job);
        if (hashed.isEmpty() && awaited.isEmpty() && job.spec().outputs().isEmpty()) {
            return Optional.empty();
        }
        StringBuilder text = new StringBuilder();
        if (hashed.stream().anyMatch(input -> input.isInAnOutputOf(job))) {
            text.append(noteTouched(job, hashed)).append("; ");
        }
        if (!hashed.isEmpty()) {
            String hashes = IntStream.range(0, hashed.size())
                    .mapToObj(i -> i + "=" + job.inputs().get(hashed.get(i).name()))
                    .collect(joining(","));
            text.append("jq_note_inputs gone " + notes(job) + " " + words(hashed) + "; ");
            text.append("jq_note_edited_inputs " + notes(job) + " " + Shell.quote(hashes) + " " + words(hashed) + "; ");
        }
        if (!awaited.isEmpty()) {
            text.append("! jq_lacks_inputs " + foundMark(job) + " " + words(awaited) + " && ");
        }
        return Optional.of(
                text + "jq_has_outputs " + words(DeclaredPath.of(job.spec().outputs(), job)));
    }

    private static String noteTouched(JobFiles job, List<DeclaredPath> hashed) {
        return "jq_note_touched_inputs " + notes(job) + " " + words(hashed);
    }

    private static String notes(JobFiles job) {
        return Shell.quote(InputNotes.file(job.batch(), job.index()));
    }

    private static String foundMark(JobFiles job) {
        return Shell.quote(InputNotes.file(job.batch(), job.index()) + ".found");
    }

    private static String words(List<DeclaredPath> files) {
        return Shell.join(Lists.transform(files, DeclaredPath::path));
    }
}
