package io.github.jqsub.tests.faults;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.nfs.FreshFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Runs a campaign over SSH while it kills the driver, restarts the controller, cuts the link, stalls the file server, and suspends and preempts jobs. Then it counts the
 * jobs that were lost, ran twice or ended wrongly. It needs root and the testbed, which it disturbs.
 */
public final class FaultRun {
    static final String KILLED = "drivers killed";
    static final String RESTARTED = "controller restarts";
    static final String CUT = "SSH links cut";

    static final String STALLED = "file server stalls";
    static final String SUSPENDED = "suspensions";
    static final String PREEMPTED = "preempted attempts";

    private static final int JOBS_PER_FAULT = 25;
    private static final Duration LAST_DRIVERS_TIME = Duration.ofMinutes(10);
    private static final int LAST_DRIVERS = 5;

    private final Path scripts;
    private final Testbed testbed;
    private final int jobs;
    private final Random random;
    private final Path directory;

    /** The directory of the jobs, on the cluster. */
    private final String remote;

    /**
     * What came of a run.
     *
     * @param lost the jobs whose last attempt should have run and left no mark
     * @param doubled the jobs with two marks for an attempt, or one for an attempt that should not have run
     * @param wrong the reports that differ from the truth
     * @param faults how often each fault was injected
     * @param directory where the drivers' log is; the spool is in a directory of that name and {@code .jobs} on the cluster
     */
    public record Report(
            List<Integer> lost, List<Integer> doubled, List<String> wrong, Map<String, Long> faults, Path directory) {
        /** Returns whether nothing went wrong. */
        public boolean isClean() {
            return lost.isEmpty() && doubled.isEmpty() && wrong.isEmpty();
        }
    }

    private FaultRun(Path scripts, Testbed testbed, int jobs, long seed) throws IOException {
        this.scripts = scripts;
        this.testbed = testbed;
        this.jobs = jobs;
        random = new Random(seed);
        directory = Files.createTempDirectory("jqsub-faults");
        remote = testbed.shared + "/" + directory.getFileName() + ".jobs";
    }

    /** Takes {@code slurm}, {@code sge}, {@code nfs3} or {@code nfs4}, the number of jobs and a seed. Run it from the project's root. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        checkArgument(arguments.length == 3, "Arguments: slurm|sge|nfs3|nfs4 JOBS SEED");
        Report report = run(
                Path.of("scripts"),
                Testbed.valueOf(Ascii.toUpperCase(arguments[0])),
                Integer.parseInt(arguments[1]),
                Long.parseLong(arguments[2]));
        System.out.println(report);
        checkState(report.isClean(), "Jobs were lost, doubled or misreported");
    }

    /** Makes a run, and removes the jobs' files if nothing went wrong. */
    static Report run(Path scripts, Testbed testbed, int jobs, long seed) throws IOException, InterruptedException {
        FaultRun run = new FaultRun(scripts.toAbsolutePath(), testbed, jobs, seed);
        try (Transport cluster = testbed.logIn()) {
            cluster.files().makeDirectories(List.of(run.remote + "/marks"), false);
            run.disturb();
            Report report = run.count(FreshFiles.of(cluster.files()).list(run.remote + "/marks"));
            if (report.isClean()) {
                cluster.run(Command.of("rm", "-rf", run.remote));
            }
            return report;
        }
    }

    static void tally(Path directory, String fault) {
        Transport.local().files().append(directory + "/faults", fault + "\n");
    }

    private Process startDriver() throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        String.join(
                                File.pathSeparator, JavaPath.of(Driver.class).classPath()),
                        Driver.class.getName(),
                        testbed.name(),
                        directory.toString(),
                        remote,
                        Integer.toString(jobs),
                        Long.toString(random.nextLong()))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("log").toFile()))
                .start();
    }

    private void allow(int count) throws IOException {
        Files.write(directory.resolve("allowed"), new byte[count]);
    }

    /** Each fault comes soon after more jobs are allowed, so that it tends to hit their submission. */
    private void disturb() throws IOException, InterruptedException {
        allow(0);
        Process driver = startDriver();
        try {
            Deque<String> faults = new ArrayDeque<>();
            for (int allowed = JOBS_PER_FAULT; allowed < jobs; allowed += JOBS_PER_FAULT) {
                driver = driver.isAlive() ? driver : startDriver();
                Thread.sleep(1500 + random.nextInt(3000));
                allow(allowed);
                Thread.sleep(random.nextInt(1000));
                if (faults.isEmpty()) {
                    List<String> kinds = Arrays.asList(
                            KILLED, KILLED, RESTARTED, CUT, SUSPENDED, testbed.hasNfs() ? STALLED : SUSPENDED);
                    Collections.shuffle(kinds, random);
                    faults.addAll(kinds);
                }
                inject(faults.remove(), driver);
                preempt();
            }
            allow(jobs);
            // A driver that fails, as on a garbled answer while it connects, is started again, as a user would.
            Instant deadline = Instant.now().plus(LAST_DRIVERS_TIME);
            for (int drivers = 1; drivers <= LAST_DRIVERS && Instant.now().isBefore(deadline); ) {
                if (!driver.waitFor(2, TimeUnit.SECONDS)) {
                    preempt();
                } else if (driver.exitValue() == 0) {
                    return;
                } else {
                    driver = startDriver();
                    drivers++;
                }
            }
        } finally {
            driver.destroyForcibly();
        }
    }

    private void inject(String fault, Process driver) throws InterruptedException {
        switch (fault) {
            case KILLED -> driver.destroyForcibly().waitFor();
            case CUT -> driver.children().forEach(ProcessHandle::destroyForcibly);
            case RESTARTED -> shell(testbed.restartController(2 + random.nextInt(8)));
            case STALLED -> shell(Testbed.stallServer(2 + random.nextInt(8)));
            default -> {
                // Only a suspension that meets a running job counts, and the jobs that were just allowed may take a
                // while to start.
                for (int tries = 0;
                        shell(testbed.suspend(2 + random.nextInt(4))).isBlank();
                        tries++) {
                    if (tries == 60) {
                        return;
                    }
                    Thread.sleep(500);
                }
            }
        }
        tally(directory, fault);
    }

    private void preempt() {
        if (testbed.preempts()) {
            shell(testbed.preempt());
        }
    }

    private String shell(String text) {
        return Transport.local()
                .run(Command.of("bash", "-ec", text).in(scripts.toString()).withTimeout(Duration.ofMinutes(3)))
                .checkedStdout();
    }

    private List<String> lines(String file) throws IOException {
        return Files.exists(directory.resolve(file)) ? Files.readAllLines(directory.resolve(file)) : List.of();
    }

    private Report count(List<String> files) throws IOException {
        ListMultimap<Integer, Integer> marks = ArrayListMultimap.create();
        for (String file : files) {
            List<String> parts = Splitter.on('.').splitToList(file);
            marks.put(Integer.valueOf(parts.get(0)), Integer.valueOf(parts.get(1)));
        }
        List<String> results = lines("results");
        List<String> attempts = lines("attempts");
        List<Integer> lost = new ArrayList<>();
        List<Integer> doubled = new ArrayList<>();
        List<String> wrong = new ArrayList<>();
        for (int job = 0; job < jobs; job++) {
            List<String> ends = Splitter.on(' ').splitToList(job < attempts.size() ? attempts.get(job) : "");
            int last = Campaign.outcome(job) == Outcome.DEPENDENCY_FAILED ? 0 : ends.size();
            List<Integer> ran = marks.get(job);
            if (last > 0 && !ran.contains(last)) {
                lost.add(job);
            }
            if (Set.copyOf(ran).size() < ran.size() || ran.stream().anyMatch(attempt -> attempt > last)) {
                doubled.add(job);
            }
            String result = job < results.size() ? results.get(job) : job + " unreported";
            List<String> earlier = ends.subList(0, ends.size() - 1);
            if (!result.equals(Campaign.expected(job))
                    || !earlier.stream().allMatch(Outcome.PREEMPTED.name()::equals)) {
                wrong.add(result + " after " + earlier);
            }
            earlier.forEach(end -> tally(directory, PREEMPTED));
        }
        return new Report(
                lost,
                doubled,
                wrong,
                lines("faults").stream().collect(groupingBy(fault -> fault, TreeMap::new, Collectors.counting())),
                directory);
    }
}
