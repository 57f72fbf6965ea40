package io.github.jqsub.benchmarks;

import io.github.jqsub.transport.Transport;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Whatever is measured, and how its driver is started. */
enum Peer {
    JQSUB,
    COMMAND,
    PLUGIN,
    BARE,
    NEXTFLOW,
    XENON,
    DRMAA,
    PSIJ,
    SUBMITIT,
    PARALLEL;

    private static final Path ROOT =
            Path.of(System.getProperty("jqsub.root", ".")).toAbsolutePath();
    static final Path DRIVERS = ROOT.resolve("benchmarks/drivers");
    private static final Path DRMAA_JAR = Path.of("/usr/share/java/drmaa.jar");

    /** A driver's command, before its arguments, and the variables that it needs. */
    record Driver(List<String> command, Map<String, String> variables) {}

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns whether this is jqsub, by any of its interfaces. */
    boolean isOurs() {
        return this == JQSUB || this == COMMAND || this == PLUGIN;
    }

    /** Returns the driver, or empty if the peer's path was not given or its Debian package is missing. */
    Optional<Driver> driver(Options options) {

        // A Java peer gets a class path of its own: Xenon needs an old Guava.
        String laps = ROOT.resolve("benchmarks/target/classes") + File.pathSeparator;
        Driver bare = new Driver(List.of("bash", DRIVERS + "/bare.sh"), Map.of());
        Optional<Path> python = options.existing("python");
        return switch (this) {
            case JQSUB -> Optional.of(new Driver(Programs.java(List.of(), JqsubDriver.class), Map.of()));
            case BARE -> Optional.of(bare);
            case COMMAND, PLUGIN, NEXTFLOW ->
                Optional.of(new Driver(
                        List.of("bash", DRIVERS + "/study.sh"),
                        Map.of("JQSUB_SCRIPTS", ROOT.resolve("scripts").toString())));
            case PARALLEL ->
                Optional.of(bare).filter(driver -> Transport.local().has("parallel"));
            case XENON ->
                options.existing("xenon")
                        .map(jars -> new Driver(
                                List.of(
                                        Programs.JAVA,
                                        "-Duser.home=.",
                                        "-cp",
                                        laps + jars + "/*",
                                        DRIVERS + "/XenonDriver.java"),
                                Map.of()));
            case DRMAA ->
                Optional.of(DRMAA_JAR)
                        .filter(Files::exists)
                        .map(jar -> new Driver(
                                List.of(
                                        Programs.JAVA,
                                        "-cp",
                                        laps + jar,
                                        "-Djava.library.path=/usr/lib/gridengine-drmaa/lib",
                                        DRIVERS + "/DrmaaDriver.java"),
                                // The library's allocator cannot be loaded once the JVM runs.
                                Map.of(
                                        "LD_PRELOAD",
                                        "libjemalloc.so.2",
                                        "SGE_ROOT",
                                        System.getenv().getOrDefault("SGE_ROOT", "/var/lib/gridengine"))));
            case SUBMITIT ->
                python.map(program ->
                        new Driver(List.of(program.toString(), "-B", DRIVERS + "/submitit_driver.py"), Map.of()));
            case PSIJ ->
                python.flatMap(program -> options.existing("psij")
                        .map(sources -> new Driver(
                                List.of(program.toString(), "-B", DRIVERS + "/psij_driver.py"),
                                Map.of("PYTHONPATH", sources.toString()))));
        };
    }
}
