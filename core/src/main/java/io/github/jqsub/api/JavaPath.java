package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableList;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Where a JVM finds a program's classes, as absolute paths of the driver's machine.
 *
 * @param classPath the jars and directories of the class path
 * @param modulePath the modules that are not the JDK's
 */
public record JavaPath(List<String> classPath, List<String> modulePath) {
    private static final Map<ClassLoader, JavaPath> KNOWN =
            new com.google.common.collect.MapMaker().weakKeys().makeMap();

    /** Copies the lists. */
    public JavaPath {
        classPath = ImmutableList.copyOf(classPath);
        modulePath = ImmutableList.copyOf(modulePath);
    }

    /**
     * Returns the paths from which a class and all that it can see were loaded. Entries inside a Spring Boot jar are
     * unpacked to temporary files, which last until this JVM exits.
     *
     * @throws IllegalArgumentException if the class is in no jar or directory, as in JShell
     */
    public static JavaPath of(Class<?> type) {
        Class<?> host = type.getNestHost();
        ClassLoader loader = host.getClassLoader();
        if (loader == null) {
            return known(Objects.requireNonNullElseGet(
                    Thread.currentThread().getContextClassLoader(), ClassLoader::getSystemClassLoader));
        }
        String place = String.valueOf(loader.getResource(host.getName().replace('.', '/') + ".class"));
        checkArgument(
                !place.matches("null|jshell:.*|sourcelauncher.*"),
                "%s exists only in memory, so the JVM of a job could not load it. Compile it to a jar or a directory.",
                host.getName());
        checkArgument(
                place.matches("file:.*|jar:file:[^!]*![^!]*|jrt:.*") || NestedJars.isNested(place),
                "%s was loaded from %s, which the JVM of a job cannot read. Unpack the program, and start it with plain jars on its class path.",
                host.getName(),
                place);
        return known(loader);
    }

    private static JavaPath known(ClassLoader loader) {
        return KNOWN.compute(loader, (key, old) -> old == null || NestedJars.areGone(old.classPath) ? read(key) : old);
    }

    private static JavaPath read(ClassLoader loader) {
        Deque<ClassLoader> parentsFirst = new ArrayDeque<>();
        Stream.iterate(loader, Objects::nonNull, ClassLoader::getParent).forEach(parentsFirst::push);
        Set<Path> entries = new LinkedHashSet<>();
        for (ClassLoader each : parentsFirst) {
            if (each.equals(ClassLoader.getSystemClassLoader())) {
                Splitter.on(File.pathSeparatorChar)
                        .omitEmptyStrings()
                        .split(System.getProperty("java.class.path", ""))
                        .forEach(entry -> add(Path.of(entry), entries));
            } else if (each instanceof java.net.URLClassLoader urls) {
                Stream.of(urls.getURLs()).forEach(url -> add(url, entries));
            }
        }
        List<String> modules = ModuleLayer.boot().configuration().modules().stream()
                .flatMap(module -> module.reference().location().stream())
                .filter(location -> "file".equals(location.getScheme()))
                .map(location -> Path.of(location).toString())
                .sorted()
                .toList();
        return new JavaPath(entries.stream().map(Path::toString).toList(), modules);
    }

    private static void add(java.net.URL url, Set<Path> entries) {
        if (url.getProtocol().equals("file")) {
            add(Path.of(decoded(url.getPath())), entries);
        } else {
            NestedJars.unpack(url.toString()).ifPresent(entries::add);
        }
    }

    static String decoded(String urlPath) {
        return java.net.URLDecoder.decode(urlPath.replace("+", "%2B"), UTF_8);
    }

    /** A jar's manifest may name more jars, by places that a staged copy would not have. */
    private static void add(Path entry, Set<Path> entries) {
        if (!Files.exists(entry) || !entries.add(entry.toAbsolutePath().normalize()) || Files.isDirectory(entry)) {
            return;
        }
        try (java.util.jar.JarFile jar = new java.util.jar.JarFile(entry.toFile())) {
            String more = jar.getManifest() == null
                    ? null
                    : jar.getManifest().getMainAttributes().getValue("Class-Path");
            for (String name : Splitter.on(' ').omitEmptyStrings().split(Strings.nullToEmpty(more))) {
                add(entry.toUri().resolve(name).toURL(), entries);
            }
        } catch (IOException | IllegalArgumentException e) {
            // The entry stays on the path, and names no further jars.
        }
    }

    @Override
    public String toString() {
        return classPath.size() + modulePath.size() + " entries";
    }
}
