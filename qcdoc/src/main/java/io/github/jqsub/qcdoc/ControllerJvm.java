package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Streams;
import com.google.common.util.concurrent.SettableFuture;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.qcdoc.controller.PbsHold;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;

/**
 * The small JVM that runs the controller inside a job. Its paths are the nodes'.
 *
 * @param java the {@code java} program, version 17 or later
 * @param classPath the jars of jqsub-qcdoc and of what it depends on; for {@link Qbatch} to hold jobs, also that of
 *     jqsub-adapters-pbs
 */
public record ControllerJvm(Path java, List<Path> classPath) {
    private static final String KEPT = "JQSUB_KEPT_";

    /** Sets aside the variables that are meant for the job's own program. Without UTF-8, a JVM garbles arguments. */
    private static final String START = "for name in LC_ALL MALLOC_ARENA_MAX {JAVA_TOOL,JDK_JAVA,_JAVA}_OPTIONS; do"
            + " export \"" + KEPT + "$name=${!name+=${!name}}\"; unset $name; done;"
            + " export LC_ALL=C.UTF-8 MALLOC_ARENA_MAX=1 2>/dev/null; exec \"$@\"";

    /** They keep its reservations small, and let it sleep between checks. */
    private static final List<String> OPTIONS = List.of(
            "-Xms8m",
            "-Xmx128m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:CompressedClassSpaceSize=32m",
            "-XX:ReservedCodeCacheSize=16m",
            "-XX:-UsePerfData");

    /** Copies the class path. */
    public ControllerJvm {
        checkArgument(!classPath.isEmpty(), "class path must not be empty");
        classPath = List.copyOf(classPath);
    }

    /**
     * Returns this process's {@code java} and jars, for nodes that see them under the same names. The PBS adapter is
     * among them if this process has it.
     */
    public static ControllerJvm current() {
        Stream<Class<?>> libraries = Streams.concat(
                Stream.of(ControllerJvm.class, JobSpec.class),
                PbsHold.adapterClass().stream(),
                Stream.of(Logger.class),
                Stream.<Class<?>>iterate( // Guava's futures have a superclass in a jar of its own.
                        SettableFuture.class, type -> type != Object.class, Class::getSuperclass));

        return new ControllerJvm(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                libraries.map(ControllerJvm::location).distinct().toList());
    }

    private static Path location(Class<?> type) {
        URI jar = URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString());
        if ("file".equals(jar.getScheme())) {
            return Path.of(jar);
        }
        // A jar inside a Spring Boot jar keeps its name when it is unpacked.
        return JavaPath.of(type).classPath().stream()
                .map(Path::of)
                .filter(copy -> jar.getSchemeSpecificPart().endsWith("/" + copy.getFileName() + "!/"))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalStateException(jar + " is not a plain file: give a ControllerJvm of your own"));
    }

    /** Returns the words that run a main class, which must call {@link #jobEnvironment}. */
    List<String> command(Class<?> main, List<String> arguments) {
        return ImmutableList.<String>builder()
                .add("bash", "-c", START, "jqsub", java.toString())
                .addAll(OPTIONS)
                .add("-cp", Joiner.on(':').join(classPath), main.getName())
                .addAll(arguments)
                .build();
    }

    /** Returns this process's variables as they were before {@link #command} changed them. */
    static Map<String, String> jobEnvironment() {
        Map<String, String> environment = new HashMap<>(System.getenv());
        System.getenv().forEach((name, value) -> {
            if (name.startsWith(KEPT)) {
                environment.remove(name);
                environment.compute(
                        name.substring(KEPT.length()), (key, own) -> value.isEmpty() ? null : value.substring(1));
            }
        });
        return environment;
    }
}
