package io.github.jqsub.engine.launch;

import com.google.common.collect.Lists;
import io.github.jqsub.engine.spool.InputNotes;
import io.github.jqsub.engine.spool.Lineage;
import io.github.jqsub.transport.Shell;
import java.util.List;
import java.util.Optional;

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

    /** Returns the commands that run before the first attempt, if any. */
    public static Optional<String> before(JobFiles job) {
        Optional<String> touched = onInputs("jq_note_touched_inputs", job);
        boolean lacksOne = DeclaredPath.of(job.spec().inputs(), job).stream()
                .anyMatch(input -> Lineage.MISSING.equals(job.inputs().get(input.name())));
        return lacksOne ? Optional.of(touched.map(text -> text + "; ").orElse("") + "jq_let_clock_tick") : touched;
    }

    /** Returns the commands that run after an exit with 0 and fail if an output is missing, if any. They also note what the job has done to its inputs. */
    public static Optional<String> after(JobFiles job) {
        Optional<String> usedUp = onInputs("jq_note_inputs gone", job)
                .map(text -> hashedInputs(job).stream().anyMatch(input -> input.isInAnOutputOf(job))
                        ? before(job).orElseThrow() + "; " + text
                        : text);
        return usedUp.isEmpty() && job.spec().outputs().isEmpty()
                ? usedUp
                : Optional.of(usedUp.map(text -> text + "; ").orElse("") + "jq_has_outputs "
                        + words(DeclaredPath.of(job.spec().outputs(), job)));
    }

    private static Optional<String> onInputs(String function, JobFiles job) {
        List<DeclaredPath> inputs = hashedInputs(job);
        return inputs.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        function + " " + Shell.quote(InputNotes.file(job.batch(), job.index())) + " " + words(inputs));
    }

    private static String words(List<DeclaredPath> files) {
        return Shell.join(Lists.transform(files, DeclaredPath::path));
    }
}
