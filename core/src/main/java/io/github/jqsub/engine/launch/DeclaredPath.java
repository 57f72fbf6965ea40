package io.github.jqsub.engine.launch;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * An input or output that one job, or one task of an array, declares.
 *
 * @param name the path as the spec has it, with the task's index filled in
 * @param path the absolute path, in one spelling
 */
public record DeclaredPath(String name, String path) {
    /** Where a connection's jobs run unless they say otherwise, and what {@code ~} stands for there. */
    public record Base(String directory, String home) {
        public static Base of(Settings settings) {
            return new Base(settings.directory(), settings.transport().home());
        }
    }

    /** Returns these files for a stored job or task. */
    public static List<DeclaredPath> of(List<Path> files, JobFiles job) {
        return files.isEmpty()
                ? List.of()
                : of(
                        files,
                        job.spec(),
                        job.arrayIndex(),
                        new Base(job.batch().jobDirectory(), job.batch().home()));
    }

    public static List<DeclaredPath> outputsOf(JobFiles job) {
        return of(job.spec().outputs(), job);
    }

    /** Returns these files of a spec for one of its tasks. */
    public static List<DeclaredPath> of(List<Path> files, JobSpec spec, OptionalInt index, Base base) {
        if (files.isEmpty()) {
            return List.of();
        }
        String directory = JobFiles.directory(spec, base.directory, base.home);
        return files.stream()
                .map(file -> index.isEmpty()
                        ? file
                        : Path.of(file.toString().replace("{index}", Integer.toString(index.getAsInt()))))
                .map(file -> new DeclaredPath(
                        Optional.of(file.normalize().toString())
                                .filter(name -> !name.isEmpty())
                                .orElse("."),
                        tidy(Spool.resolve(directory, file, base.home))))
                .toList();
    }

    private static String tidy(String path) {
        return path.contains("/.") ? Spool.resolve("", Path.of(path).normalize()) : path;
    }

    /** Returns whether this is one of a job's outputs, or lies in one. */
    public boolean isInAnOutputOf(JobFiles job) {
        return outputsOf(job).stream().anyMatch(output -> (path + "/").startsWith(output.path + "/"));
    }

    /** Returns these files of a spec for all its tasks. */
    public static List<DeclaredPath> ofAll(List<Path> files, JobSpec spec, Base base) {
        return files.isEmpty() || spec.array().isEmpty()
                ? of(files, spec, OptionalInt.empty(), base)
                : indices(spec).stream()
                        .flatMap(index -> of(files, spec, index, base).stream())
                        .distinct()
                        .toList();
    }

    /** Returns the index of each task of an array, or a single empty one for any other job. */
    public static List<OptionalInt> indices(JobSpec spec) {
        return spec.array()
                .map(indices -> indices.stream().mapToObj(OptionalInt::of).toList())
                .orElse(List.of(OptionalInt.empty()));
    }
}
