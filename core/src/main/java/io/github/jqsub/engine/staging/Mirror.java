package io.github.jqsub.engine.staging;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Says which declared files travel, and where they are on the driver's machine.
 *
 * @param folder the folder there
 * @param directory the directory on the cluster that it mirrors
 */
record Mirror(Path folder, String directory) {
    /** Returns those of a spec's files that travel. */
    static List<Path> relative(List<Path> files) {
        return files.stream()
                .filter(file -> !file.isAbsolute() && !file.startsWith("~"))
                .toList();
    }

    /** Returns the counterpart of a path on the cluster, unless that is outside the directory. */
    Optional<Path> of(String path) {
        Path root = Path.of(directory).normalize();
        return Optional.of(Path.of(path))
                .filter(file -> file.startsWith(root))
                .map(file -> folder.resolve(root.relativize(file).toString()));
    }
}
