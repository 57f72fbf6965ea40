package io.github.jqsub.engine.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.SupervisorJvm;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Puts in the spool what JVMs need: a copy of each entry of their paths, once by content, and a file that lists the copies.
 * A job may wait for days, and the driver's own files may be rebuilt meanwhile, or be on another machine.
 */
public final class JavaFiles {
    private static final Pattern OWN_NAME = Pattern.compile("[0-9a-f]{32}|[0-9a-f]{64}\\.args|" + Spool.TOKEN);

    private final Spool spool;
    private final Locks locks;
    private final boolean isRemote;
    private final boolean isSimulated;

    /** Each entry as it was when this driver first needed it, which is closest to the classes that the driver has loaded. */
    private final Map<String, PathEntry> entries = new HashMap<>();

    public JavaFiles(Settings settings, Spool spool, Locks locks) {
        this.spool = spool;
        this.locks = locks;
        isRemote = settings.transport().isRemote();
        isSimulated = settings.isSimulated();
    }

    /** Returns a spec with the copies in the place of its paths. It copies a path that a batch's {@code copiesOf} lack, and adds it to them. */
    public JobSpec staged(JobSpec spec, Map<List<String>, List<String>> copiesOf) {
        if (spec.supervisor().isEmpty() && !(spec.program() instanceof Program.Java)) {
            return spec;
        }
        UnaryOperator<List<String>> copies = path -> path.isEmpty() ? path : copiesOf.computeIfAbsent(path, this::copy);
        return isSimulated || (!isRemote && isUnnameable())
                ? spec
                : withSupervisor(withProgram(spec, copies), copiesOf, copies);
    }

    /** A class path has no way to quote a colon. */
    private boolean isUnnameable() {
        return spool.java().contains(":");
    }

    /** Makes a batch's copies again if a clearing has removed them. One that begins now finds the batch's directory, and spares them. */
    public void confirm(Map<List<String>, List<String>> copiesOf) {
        copiesOf.replaceAll((path, copies) -> copy(path));
    }

    private static JobSpec withProgram(JobSpec spec, UnaryOperator<List<String>> copies) {
        return spec.program() instanceof Program.Java java
                ? spec.withProgram(new Program.Java(
                        java.main(),
                        java.arguments(),
                        java.options(),
                        new JavaPath(
                                copies.apply(java.path().classPath()),
                                copies.apply(java.path().modulePath()))))
                : spec;
    }

    /** Over SSH, only a supervisor that names the driver's own JVM has the driver's jars. Any other names those of the nodes. */
    private JobSpec withSupervisor(
            JobSpec spec, Map<List<String>, List<String>> copiesOf, UnaryOperator<List<String>> copies) {
        return SupervisorJvm.in(spec.supervisor())
                .filter(jvm -> copiesOf.containsKey(jvm.classPath())
                        || ((!isRemote || jvm.java().equals(Jvm.ownJava()))
                                && jvm.classPath().stream().allMatch(this::canCopy)))
                .map(jvm -> spec.withSupervisor(
                        jvm.with(isRemote && !exists(jvm.java()) ? "java" : jvm.java(), copies.apply(jvm.classPath()))))
                .orElse(spec);
    }

    private boolean canCopy(String entry) {
        synchronized (locks.take(Locks.Name.COPIES)) {
            return entries.containsKey(entry) || new File(entry).exists();
        }
    }

    private boolean exists(String file) {
        return spool.files.sizes(List.of(file)).get(0) >= 0;
    }

    /** Returns a function that gives the start of a JVM on a path of copies. */
    public Function<JavaPath, Jvm.Start> starts() {
        Map<JavaPath, Jvm.Start> known = new HashMap<>();
        return path -> isSimulated ? Jvm.Start.here(path) : known.computeIfAbsent(path, this::start);
    }

    private Jvm.Start start(JavaPath path) {
        String text = Jvm.Start.options(path).stream()
                .map(word -> '"'
                        + word.replace("\\", "\\\\")
                                .replace("\"", "\\\"")
                                .replace("\n", "\\n")
                                .replace("\r", "\\r") + "\"\n")
                .collect(joining());
        String file = spool.java() + "/" + Hashing.sha256().hashString(text, UTF_8) + ".args";
        if (!exists(file)) {
            spool.make(List.of(spool.java()));
            publish(file, draft -> spool.files.write(draft, text));
        }
        return new Jvm.Start(isRemote ? "" : Jvm.ownJava(), List.of("@" + file));
    }

    private void publish(String file, Consumer<String> write) {
        spool.publish(file, spool.java() + "/" + Spool.newToken(), write);
    }

    private List<String> copy(List<String> path) {
        synchronized (locks.take(Locks.Name.COPIES)) {
            return copy(path, false);
        }
    }

    private List<String> copy(List<String> path, boolean isReadAnew) {
        boolean mayBeStale = !isReadAnew && path.stream().anyMatch(entries::containsKey);
        if (isUnnameable()) {
            throw new JobRejectedException("A class path cannot name files in the spool " + spool.root
                    + ", which has a colon. Choose another with withSpool.");
        }
        List<String> copies = new ArrayList<>();
        Map<String, PathEntry> sources = new LinkedHashMap<>();
        for (String name : path) {
            if (canCopy(name)) {
                PathEntry entry = entries.computeIfAbsent(
                        name,
                        key -> PathEntry.read(
                                Path.of(name), isRemote ? Optional.empty() : Optional.of(Path.of(spool.root))));
                String copy = spool.java() + "/" + entry.hash() + "/" + entry.jarName();
                sources.put(copy, entry);
                copies.addAll(entry.isPartial() ? List.of(copy, name) : List.of(copy));
            }
        }
        Iterator<Long> sizes = spool.files.sizes(List.copyOf(sources.keySet())).iterator();
        sources.values().removeIf(entry -> sizes.next() >= 0);
        // An entry may have been rebuilt since it was hashed.
        if (mayBeStale && !sources.isEmpty()) {
            entries.values().removeAll(sources.values());
            return copy(path, true);
        }
        if (!sources.isEmpty()) {
            spool.make(sources.values().stream()
                    .map(entry -> spool.java() + "/" + entry.hash())
                    .toList());
            sources.forEach((copy, entry) ->
                    publish(copy, draft -> entry.asJar(jar -> spool.files.upload(jar, draft))));
        }
        return copies;
    }

    /**
     * Removes all copies unless there is a batch. Another driver may store one meanwhile, having seen its copies there, so each
     * file keeps a second name until that is known. The directory may be one in which the user has files too.
     */
    public void removeUnlessNeeded() {
        List<String> own = spool.files.list(spool.java()).stream()
                .filter(OWN_NAME.asMatchPredicate())
                .map(name -> spool.java() + "/" + name)
                .toList();
        Map<String, String> spares = new HashMap<>();
        try {
            for (String name : own) {
                List<String> files = name.endsWith(".args")
                        ? List.of(name)
                        : Spool.isToken(name.substring(name.lastIndexOf('/') + 1))
                                ? List.of()
                                : Lists.transform(spool.files.list(name), jar -> name + "/" + jar);
                for (String file : files) {
                    String spare = spool.java() + "/" + Spool.newToken();
                    spares.put(spare, file);
                    spool.files.link(file, spare);
                }
            }
            if (isNeeded()) {
                return;
            }
            spool.files.delete(own);
            if (isNeeded()) {
                spool.make(spares.values().stream()
                        .map(file -> file.substring(0, file.lastIndexOf('/')))
                        .toList());
                spares.forEach(spool.files::link);
            }
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(JavaFiles.class)
                    .debug("The copies of class paths are left for the next clearing", e);
        } finally {
            spool.files.delete(List.copyOf(spares.keySet()));
        }
    }

    private boolean isNeeded() {
        return !spool.tokensIn(spool.batches()).isEmpty();
    }
}
