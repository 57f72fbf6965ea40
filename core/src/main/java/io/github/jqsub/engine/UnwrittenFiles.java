package io.github.jqsub.engine;

import io.github.jqsub.transport.ClusterFiles;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Files that can be read, and that drop every change. The engine can then judge jobs as usual, and leave no trace. */
record UnwrittenFiles(ClusterFiles files) implements ClusterFiles {
    @Override
    public boolean refresh(List<String> directories) {
        return files.refresh(directories);
    }

    @Override
    public List<String> list(String directory) {
        return files.list(directory);
    }

    @Override
    public List<Optional<String>> read(List<String> names) {
        return files.read(names);
    }

    @Override
    public List<String> tails(List<String> names, int bytes) {
        return files.tails(names, bytes);
    }

    @Override
    public List<Long> sizes(List<String> names) {
        return files.sizes(names);
    }

    @Override
    public InputStream open(String file, long offset) {
        return files.open(file, offset);
    }

    @Override
    public InputStream open(String file, long offset, long length) {
        return files.open(file, offset, length);
    }

    @Override
    public boolean create(String file, String text) {
        return files.read(file).isEmpty();
    }

    @Override
    public boolean link(String file, String name) {
        return create(name, "");
    }

    @Override
    public void makeDirectories(List<String> directories, boolean isPrivate) {}

    @Override
    public void write(String file, String text) {}

    @Override
    public void append(String file, String text) {}

    @Override
    public void sync(String file) {}

    @Override
    public void delete(List<String> paths) {}

    @Override
    public void upload(Path source, String target) {}

    @Override
    public void download(String source, Path target) {}

    @Override
    public List<String> linkTargets(List<String> names) {
        return files.linkTargets(names);
    }

    @Override
    public List<String> listAll(List<String> directories) {
        return files.listAll(directories);
    }

    @Override
    public List<Kind> kinds(List<String> paths) {
        return files.kinds(paths);
    }
}
