package io.github.jqsub.engine.launch;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.Spool;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * The names that belong to one job or task, none of which ever changes.
 *
 * @param batch its batch
 * @param id its lasting id, which holds its index in the batch
 * @param specIndex the index of its array, or else its own
 * @param spec the job as it was submitted
 * @param mayRunAsWritten whether it is a real job of its own, and so neither simulated nor a task in a worker
 * @param inputs the hashes of its inputs when it was stored, by their names
 */
public record JobFiles(
        BatchHeader batch, JobId id, int specIndex, JobSpec spec, boolean mayRunAsWritten, Map<String, String> inputs) {
    /** Returns the directory in which a job runs, given that of its connection and the home directory. */
    public static String directory(JobSpec spec, String base, String home) {
        return spec.directory().isPresent()
                ? Spool.resolve(base, spec.directory().get(), home)
                : base;
    }

    public String directory() {
        return directory(spec, batch.jobDirectory(), batch.home());
    }

    /** Returns a spec whose streams' paths hold no {@code ~}. A script's own scheduler decides what that means in the script's. */
    static JobSpec atHome(JobSpec spec, String home, String dialect) {
        if (spec.stdin().isEmpty() && spec.stdout().isEmpty() && spec.stderr().isEmpty()) {
            return spec;
        }
        BiFunction<Optional<Path>, Aspect, Optional<Path>> moved =
                (file, aspect) -> file.filter(path -> path.startsWith("~")
                                && spec.origin()
                                        .filter(origin -> origin.isOf(dialect) && origin.has(aspect))
                                        .isEmpty())
                        .map(path -> Spool.atHome(path, home));
        JobSpec copy =
                moved.apply(spec.stdin(), Aspect.INPUT).map(spec::withStdin).orElse(spec);
        copy = moved.apply(spec.stdout(), Aspect.OUTPUT).map(copy::withStdout).orElse(copy);
        return moved.apply(spec.stderr(), Aspect.ERROR).map(copy::withStderr).orElse(copy);
    }

    public int index() {
        return id.index();
    }

    /** Returns the caller's index of a task of an array. */
    public OptionalInt arrayIndex() {
        return specIndex == index()
                ? OptionalInt.empty()
                : OptionalInt.of(spec.array().orElseThrow().get(index() - specIndex - 1));
    }

    public String record(int attempt) {
        return batch.directory() + "/" + index() + "." + attempt;
    }

    /** Returns the origin of a script that runs as written, as a job of its own scheduler. */
    public Optional<Origin> ownScript() {
        return mayRunAsWritten
                        && spec.origin().isPresent()
                        && spec.origin().get().isOf(batch.dialect())
                ? spec.origin()
                : Optional.empty();
    }

    /** Only the node knows the name of a script's own log, and links it into the spool. */
    private Optional<Path> namedOutput(boolean error) {
        boolean apart = error && !spec.joinsOutput();
        JobSpec spec = atHome(this.spec, batch.home(), batch.dialect());
        return ownScript().isPresent() && ownScript().get().has(apart ? Aspect.ERROR : Aspect.OUTPUT)
                ? Optional.empty()
                : apart ? spec.stderr() : spec.stdout();
    }

    /** Returns the file of the error output or the output. */
    public String output(boolean error) {
        Optional<Path> named = namedOutput(error);
        return named.isPresent()
                ? JobCommands.path(
                        spec,
                        directory(),
                        named.get(),
                        true,
                        text -> text,
                        Integer.toString(arrayIndex().orElse(0)),
                        id.toString())
                : batch.directory() + "/" + index() + (error && !spec.joinsOutput() ? ".err" : ".out");
    }

    /** Returns whether the caller named the file of the error output or the output. */
    public boolean namesOutput(boolean error) {
        return namedOutput(error).isPresent();
    }

    /** Returns the folders of the output files that the caller named. */
    public List<String> outputFolders() {
        return (spec.stdout().isEmpty() && spec.stderr().isEmpty()) || (!namesOutput(false) && !namesOutput(true))
                ? List.of()
                : Stream.of(output(false), output(true))
                        .map(file -> file.substring(0, file.lastIndexOf('/') + 1))
                        .toList();
    }
}
