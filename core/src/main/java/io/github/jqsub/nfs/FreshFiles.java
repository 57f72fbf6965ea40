package io.github.jqsub.nfs;

import com.google.common.collect.Lists;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Files as other machines have left them: one is reported missing only if it still is after its directory has been
 * {@linkplain ClusterFiles#refresh refreshed}. Use these wherever something is concluded from an absence.
 */
public final class FreshFiles implements ClusterFiles {
    private final ClusterFiles files;

    private FreshFiles(ClusterFiles files) {
        this.files = files;
    }

    /** Returns a view of these files that no cache misleads. */
    public static ClusterFiles of(ClusterFiles files) {
        return files instanceof FreshFiles ? files : new FreshFiles(files);
    }

    private boolean refreshAround(List<String> paths) {
        return files.refresh(paths.stream()
                .map(path -> path.substring(0, Math.max(1, path.lastIndexOf('/'))))
                .distinct()
                .toList());
    }

    /** Looks at files, and after a refresh once more at those that seemed to be missing. */
    private <T> List<T> look(List<String> names, Function<List<String>, List<T>> question, T missing) {
        List<T> answers = new ArrayList<>(question.apply(names));
        List<Integer> places = IntStream.range(0, names.size())
                .filter(place -> answers.get(place).equals(missing))
                .boxed()
                .toList();
        List<String> unseen = Lists.transform(places, names::get);
        if (!unseen.isEmpty() && refreshAround(unseen)) {
            Iterator<T> again = question.apply(unseen).iterator();
            places.forEach(place -> answers.set(place, again.next()));
        }
        return answers;
    }

    @Override
    public List<Optional<String>> read(List<String> names) {
        return look(names, files::read, Optional.empty());
    }

    @Override
    public List<String> tails(List<String> names, int bytes) {
        return look(names, some -> files.tails(some, bytes), "");
    }

    @Override
    public List<Long> sizes(List<String> names) {
        return look(names, files::sizes, -1L);
    }

    @Override
    public InputStream open(String file, long offset) {
        return open(file, offset, () -> files.open(file, offset));
    }

    @Override
    public InputStream open(String file, long offset, long length) {
        return open(file, offset, () -> files.open(file, offset, length));
    }

    /** A missing file reads as empty, so a stream with nothing in it is opened again if the file has more after all. */
    private InputStream open(String file, long offset, Supplier<InputStream> stream) {
        PushbackInputStream in = new PushbackInputStream(stream.get());
        try {
            int first = in.read();
            if (first >= 0) {
                in.unread(first);
                return in;
            }
            in.close();
        } catch (IOException e) {
            throw new SchedulerException("Cannot read " + file + ": " + e, e);
        }
        return sizes(List.of(file)).get(0) > offset ? stream.get() : InputStream.nullInputStream();
    }

    /** Leaves out the names that start with a dot, since NFS and desktops put such files in any directory. */
    @Override
    public List<String> list(String directory) {
        files.refresh(List.of(directory));
        return files.list(directory).stream()
                .filter(name -> !name.startsWith("."))
                .toList();
    }

    @Override
    public void download(String source, Path target) {
        refreshAround(List.of(source, source + "/."));
        files.download(source, target);
    }

    @Override
    public boolean refresh(List<String> directories) {
        return files.refresh(directories);
    }

    @Override
    public void makeDirectories(List<String> directories, boolean isPrivate) {
        files.makeDirectories(directories, isPrivate);
    }

    @Override
    public void write(String file, String text) {
        files.write(file, text);
    }

    @Override
    public void write(Map<String, String> texts) {
        files.write(texts);
    }

    @Override
    public void append(String file, String text) {
        files.append(file, text);
    }

    @Override
    public boolean create(String file, String text) {
        return files.create(file, text);
    }

    @Override
    public boolean link(String file, String name) {
        return files.link(file, name);
    }

    @Override
    public void makePrivate(String file) {
        files.makePrivate(file);
    }

    @Override
    public void sync(String file) {
        files.sync(file);
    }

    @Override
    public void delete(List<String> paths) {
        files.delete(paths);
    }

    @Override
    public void upload(Path source, String target) {
        files.upload(source, target);
    }

    @Override
    public List<String> linkTargets(List<String> names) {
        return files.linkTargets(names);
    }

    @Override
    public List<String> listAll(List<String> directories) {
        files.refresh(directories);
        return files.listAll(directories);
    }

    @Override
    public List<Kind> kinds(List<String> paths) {
        return look(paths, files::kinds, Kind.NONE);
    }

    @Override
    public void uploadAll(Map<String, Path> sources) {
        files.uploadAll(sources);
    }

    @Override
    public void downloadAll(Map<String, Path> targets) {
        refreshAround(targets.keySet().stream()
                .flatMap(source -> Stream.of(source, source + "/."))
                .toList());
        files.downloadAll(targets);
    }
}
