package io.github.jqsub.engine.staging;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.ClusterFiles.Kind;
import io.github.jqsub.transport.Transport;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The copies that a caller asks for, whose source is a path or a pattern. */
public final class Copies {
    private final Settings settings;
    private final ClusterFiles files;

    public Copies(Settings settings, ClusterFiles files) {
        this.settings = settings;
        this.files = files;
    }

    private String onCluster(Path path) {
        return Spool.resolve(settings.directory(), path, settings.transport().home());
    }

    public void upload(Path local, Path remote) {
        String target = onCluster(remote);
        if (!Glob.isPattern(local.toString()) || Files.exists(local)) {
            files.upload(local, target);
            return;
        }
        Map<String, Path> sources = new LinkedHashMap<>();
        matches(Transport.local().files(), local, path -> path.toAbsolutePath().toString(), "this machine")
                .forEach((source, name) -> sources.put(
                        target + "/" + name, within(local.toAbsolutePath().getRoot(), source)));
        files.uploadAll(sources);
    }

    public void download(Path remote, Path local) {
        if (!Glob.isPattern(remote.toString())
                || files.kinds(List.of(onCluster(remote))).get(0) != Kind.NONE) {
            files.download(onCluster(remote), local);
            return;
        }
        files.downloadAll(ImmutableMap.copyOf(Maps.transformValues(
                matches(files, remote, this::onCluster, "the cluster"), name -> within(local, name))));
    }

    private static Path within(Path folder, String name) {
        try {
            return folder.resolve(name);
        } catch (InvalidPathException e) {
            throw new SchedulerException(
                    "This JVM's charset cannot hold the name " + name
                            + ". Copy the folder that holds it, or run in a locale that fits the name",
                    e);
        }
    }

    /** Returns each match with its path below the pattern's folder. That ends before the first name which has a wildcard and does not exist. */
    private static Map<String, String> matches(
            ClusterFiles files, Path pattern, Function<Path, String> absolute, String where) {
        Path folder = pattern.isAbsolute() ? pattern.getRoot() : Path.of("");
        int count = 0;
        for (Path name : pattern) {
            if (Glob.isPattern(name.toString())
                    && files.kinds(List.of(absolute.apply(folder.resolve(name))))
                                    .get(0)
                            == Kind.NONE) {
                break;
            }
            folder = folder.resolve(name);
            count++;
        }
        String start = absolute.apply(folder);
        List<String> names =
                Streams.stream(pattern).skip(count).map(Path::toString).toList();
        Map<String, String> matches = new LinkedHashMap<>();
        if (!names.isEmpty()) {
            Glob.matches(files, start, names).forEach(path -> matches.put(path, path.substring(start.length() + 1)));
        }
        if (matches.isEmpty()) {
            throw new SchedulerException("Nothing on " + where + " matches " + absolute.apply(pattern));
        }
        return matches;
    }
}
