package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Measures jqsub, its peers and the bare commands in one run, and writes the table and the chart. */
public final class SideBySide {
    private static final Duration LIMIT = Duration.ofMinutes(2);

    private final Options options;
    private final Map<Peer, Peer.Driver> drivers = new EnumMap<>(Peer.class);
    private final int repeats;
    private final Path root;
    private final AtomicInteger failures = new AtomicInteger();

    private SideBySide(Options options) throws IOException {
        this.options = options;
        repeats = options.number("repeats", 5);
        List<String> wanted =
                options.choice("peers", Stream.of(Peer.values()).map(Peer::id).toList());
        for (Peer peer : Peer.values()) {
            if (wanted.contains(peer.id())) {
                peer.driver(options)
                        .ifPresentOrElse(
                                driver -> drivers.put(peer, driver),
                                () -> System.err.println("Leaving out " + peer.id()
                                        + ": it is not installed, or its path was not given"));
            }
        }
        root = options.newDirectory();
    }

    /** Prints the table, and exits with 1 if a run failed. docs/performance.md describes the options. */
    public static void main(String[] args) throws IOException {
        Options options = new Options(
                args,
                "rows",
                "storage",
                "peers",
                "repeats",
                "divide",
                "xenon",
                "python",
                "psij",
                "ssh-config",
                "ssh-host",
                "directory",
                "page");
        List<Race> races =
                options.choice("storage", "local", List.of("local", "nfs")).equals("nfs") ? Race.ON_NFS : Race.ALL;
        List<String> chosen = options.choice("rows", Lists.transform(races, Race::id));
        int divisor = options.number("divide", 1);
        Optional<Path> page = options.existing("page");
        if (page.isPresent()) {
            // A page without its marks is refused before the run, not after it.
            Table.inPage(Files.readString(page.get()), "");
        }
        SideBySide run = new SideBySide(options);
        double load = ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage();
        long began = System.nanoTime();
        List<Figure.Row> rows = new ArrayList<>();
        for (Race race : races) {
            if (chosen.contains(race.id())) {
                rows.addAll(run.race(race.narrowed(run.drivers.keySet(), divisor)));
            }
        }
        String figures = Table.of(rows)
                + String.format(
                        Locale.ROOT,
                        "\nOne run of %d minutes on %d cores, with Java %s. The load average was %.1f at its start.\n",
                        Math.round((System.nanoTime() - began) / 60e9),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("java.version"),
                        load);
        System.out.print(figures);
        if (page.isPresent()) {
            Files.writeString(page.get().resolveSibling("performance.svg"), Chart.of(rows));
            Files.writeString(
                    page.get(),
                    Table.inPage(
                            Files.readString(page.get()),
                            "![The table's times as a chart](performance.svg)\n\n" + figures));
        }
        if (run.failures.get() > 0) {
            System.err.println(run.failures + " runs failed. Their directories are in " + run.root);
            System.exit(1);
        }
        Programs.delete(run.root);
    }

    private List<Figure.Row> race(Race race) {
        ListMultimap<Runner, Map<String, Lap>> runs = ArrayListMultimap.create();
        ExecutorService threads =
                race.countsOnly() ? Executors.newCachedThreadPool() : Executors.newSingleThreadExecutor();
        for (int round : IntStream.range(0, repeats).toArray()) {
            Maps.toMap(
                            race.order(round),
                            runner -> CompletableFuture.supplyAsync(() -> run(race, runner, round), threads))
                    .forEach((runner, laps) -> runs.put(runner, laps.join()));
        }
        threads.shutdown();
        return race.measures().stream()
                .map(measure -> new Figure.Row(
                        String.format(Locale.ROOT, measure.title(), race.jobs()),
                        !race.countsOnly(),
                        race.runners().stream()
                                .map(runner -> Figure.of(race, runner, measure.lap(), runs.get(runner)))
                                .filter(figure -> !figure.seconds().isEmpty()
                                        || runs.get(figure.runner()).contains(Map.<String, Lap>of()))
                                .toList()))
                .filter(row -> !row.figures().isEmpty())
                .toList();
    }

    /** Runs one driver once, and returns its laps, or none if it failed. */
    private Map<String, Lap> run(Race race, Runner runner, int round) {
        String name = race.id() + "-" + round + "-" + runner.label().replaceAll("\\W+", "-");
        Path directory = root.resolve(name);
        try {
            Path file = prepare(race, directory, round);
            Peer.Driver driver = requireNonNull(drivers.get(runner.peer()));
            List<String> words = new ArrayList<>(driver.command());
            words.addAll(runner.style());
            Collections.addAll(words, race.work(), race.cluster(), Integer.toString(runner.jobs(race)));
            ProcessBuilder program = new ProcessBuilder(words)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(directory.resolve("output").toFile());
            program.environment().putAll(driver.variables());
            program.environment()
                    .putAll(Map.of(
                            "HOME",
                            directory.toString(),
                            "XDG_CACHE_HOME",
                            root.resolve("cache").toString(),
                            "SSH_CONFIG",
                            options.sshConfig(),
                            "SSH_HOST",
                            options.text("ssh-host").orElse("testbed")));
            if (round == 0 && race.countsCommands()) {
                CommandCounter.install(program, file);
            }
            // Slurm starts jobs once a second. So all runners of a round begin at the same point of the second, and
            // each round at another.
            Thread.sleep(Math.floorMod(phase(round) - System.currentTimeMillis(), 1000));
            Map<String, Lap> laps;
            if (race.isStudy()) {
                Study study = Study.in(directory, runner.jobs(race));
                laps = Map.of(race.work(), new Lap(Programs.run(program, LIMIT), 0));
                study.check();
            } else {
                Programs.run(program, LIMIT);
                laps = Lap.parse(Files.readAllLines(file));
            }
            checkArgument(laps.containsKey(race.measures().get(0).lap()), "The driver recorded no time");
            System.err.println(name + ": " + Maps.transformValues(laps, lap -> Table.number(lap.seconds()) + " s"));
            return laps;
        } catch (IOException | InterruptedException | IllegalArgumentException e) {
            System.err.println(name + " failed: " + e.getMessage() + ". See " + directory.resolve("output"));
            failures.incrementAndGet();
            return Map.of();
        }
    }

    /** Makes a run's directory, and returns its file of laps. Over SSH, another user's jobs write to both. */
    private static Path prepare(Race race, Path directory, int round) throws IOException {
        Path file = Files.createFile(Files.createDirectory(directory).resolve("laps"));
        if (race.cluster().equals("ssh") || race.isStudy()) {
            Options.open(directory);
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));
        }
        // Each round has a job of another length, so that no poll is always lucky.
        Files.writeString(
                directory.resolve("job.sh"),
                "sleep " + (2000 + phase(round)) / 1e3 + "\ndate '+start %s.%N' >>" + Shell.quote(file.toString())
                        + "\n");
        return file;
    }

    /** Returns milliseconds below a second, which the golden ratio spreads evenly over any number of rounds. */
    private static int phase(int round) {
        return round * 618 % 1000;
    }
}
