package io.github.jqsub.api;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Unpacks the entries of a class path that lie inside a jar, as Spring Boot's do, since a plain JVM cannot load from there.
 * The copies are temporary files that go when this JVM exits. Jobs run from the spool's copies of those.
 */
final class NestedJars {
    /** Spring Boot names the outer jar and the entry as {@code nested:JAR/!ENTRY!/}, and before 3.2 as {@code file:JAR!/ENTRY!/}. */
    private static final Pattern NESTED = Pattern.compile("jar:(?:nested|file):(.+?)(?:/!|!/)(.+?)/?!/.*");

    private static final String FOLDER = "jqsub-unpacked";

    private NestedJars() {}

    /** Returns whether a URL leads into an entry that can be unpacked. */
    static boolean isNested(String url) {
        return NESTED.matcher(url).matches();
    }

    /** Returns a plain jar with the content of the entry, if the URL names a nested one. */
    static Optional<Path> unpack(String url) {
        Matcher parts = NESTED.matcher(url);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String name = JavaPath.decoded(parts.group(2));
        boolean isJar = name.endsWith(".jar");
        try (ZipFile outer = new ZipFile(JavaPath.decoded(parts.group(1)))) {
            Path folder = Files.createTempDirectory(FOLDER);
            Path jar = folder.resolve(isJar ? name.substring(name.lastIndexOf('/') + 1) : "classes.jar");
            folder.toFile().deleteOnExit();
            jar.toFile().deleteOnExit();
            if (isJar) {
                ZipEntry entry = outer.getEntry(name);
                if (entry == null) {
                    throw new java.nio.file.NoSuchFileException(name);
                }
                Files.copy(outer.getInputStream(entry), jar);
            } else {
                repack(outer, name + "/", jar);
            }
            return Optional.of(jar);
        } catch (IOException e) {
            throw new JobRejectedException("Cannot unpack " + url + " of the class path: " + e);
        }
    }

    /** The entries get a fixed time, so that equal classes give an equal jar, which the spool keeps once. */
    private static void repack(ZipFile outer, String folder, Path jar) throws IOException {
        try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
            for (ZipEntry entry : Collections.list(outer.entries())) {
                if (entry.getName().startsWith(folder) && !entry.getName().equals(folder)) {
                    ZipEntry copy = new ZipEntry(entry.getName().substring(folder.length()));
                    copy.setTime(0);
                    out.putNextEntry(copy);
                    outer.getInputStream(entry).transferTo(out);
                }
            }
        }
    }

    /** Returns whether a path's unpacked jars have been removed, as cleaners of temporary files do. The oldest stands for all. */
    static boolean areGone(List<String> path) {
        return path.stream()
                .filter(entry -> entry.contains(FOLDER))
                .limit(1)
                .anyMatch(entry -> !Files.exists(Path.of(entry)));
    }
}
