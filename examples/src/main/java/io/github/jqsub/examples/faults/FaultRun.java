package io.github.jqsub.examples.faults;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Runs a campaign over SSH while it kills the driver, restarts the controller and cuts the link, and then counts the
 * jobs that were lost, ran twice or ended wrongly. It needs root and the testbed, which it disturbs.
 */
public final class FaultRun {
    static final String KILLED = "drivers killed";
    static final String RESTARTED = "controller restarts";
    static final String CUT = "SSH links cut";

    private static final String SSH_CONFIG =
            System.getenv().getOrDefault("JQSUB_SSH_CONFIG", "/var/lib/testbed/ssh/config");
    private static final int JOBS_PER_FAULT = 50;
    private static final Duration LAST_DRIVERS_TIME = Duration.ofMinutes(10);
    private static final int LAST_DRIVERS = 5;

    private final Path testbed;
    private final String dialect;
    private final int jobs;
    private final Random random;
    private final Path directory;

    /**
     * What came of a run.
     *
     * @param lost the jobs that should have run and left no mark
     * @param doubled the jobs that left more marks than they should
     * @param wrong the reports that differ from the truth
     * @param faults how often each fault was injected
     * @param directory where the spool and the drivers' log are
     */
    public record Report(
            List<Integer> lost, List<Integer> doubled, List<String> wrong, Map<String, Long> faults, Path directory) {
        /** Returns whether nothing went wrong. */
        public boolean isClean() {
            return lost.isEmpty() && doubled.isEmpty() && wrong.isEmpty();
        }
    }

    private FaultRun(Path testbed, String dialect, int jobs, long seed) throws IOException {
        this.testbed = testbed;
        this.dialect = dialect;
        this.jobs = jobs;
        random = new Random(seed);
        directory = Files.createTempDirectory("jqsub-faults");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    /** Takes {@code slurm} or {@code sge}, the number of jobs and a seed. Run it from the project's root. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        checkArgument(arguments.length == 3, "Arguments: slurm|sge JOBS SEED");
        Report report = run(
                Path.of("scripts", "testbed"),
                arguments[0],
                Integer.parseInt(arguments[1]),
                Long.parseLong(arguments[2]));
        System.out.println(report);
        checkState(report.isClean(), "Jobs were lost, doubled or misreported");
    }

    static Report run(Path testbed, String dialect, int jobs, long seed) throws IOException, InterruptedException {
        FaultRun run = new FaultRun(testbed.toAbsolutePath(), dialect, jobs, seed);
        run.disturb();
        return run.count();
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
                        dialect,
                        directory.toString(),
                        Integer.toString(jobs),
                        Long.toString(random.nextLong()),
                        SSH_CONFIG)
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
                Thread.sleep(3000 + random.nextInt(4000));
                allow(allowed);
                Thread.sleep(random.nextInt(1000));
                if (faults.isEmpty()) {
                    List<String> kinds = Arrays.asList(KILLED, KILLED, RESTARTED, CUT);
                    Collections.shuffle(kinds, random);
                    faults.addAll(kinds);
                }
                inject(faults.remove(), driver);
            }
            allow(jobs);
            // A driver that fails, as on a garbled answer while it connects, is started again, as a user would.
            for (int i = 0;
                    i < LAST_DRIVERS
                            && driver.waitFor(LAST_DRIVERS_TIME.toSeconds(), TimeUnit.SECONDS)
                            && driver.exitValue() != 0;
                    i++) {
                driver = startDriver();
            }
        } finally {
            driver.destroyForcibly();
        }
    }

    private void inject(String fault, Process driver) throws InterruptedException {
        switch (fault) {
            case KILLED -> driver.destroyForcibly().waitFor();
            case CUT -> driver.children().forEach(ProcessHandle::destroyForcibly);
            default -> {
                testbed("pause");
                try {
                    Thread.sleep(2000 + random.nextInt(8000));
                } finally {
                    testbed("resume");
                }
            }
        }
        tally(directory, fault);
    }

    private void testbed(String action) {
        Transport.local()
                .run(Command.of(testbed.toString(), action, dialect).withTimeout(Duration.ofMinutes(2)))
                .checkedStdout();
    }

    private List<String> lines(String file) throws IOException {
        return Files.exists(directory.resolve(file)) ? Files.readAllLines(directory.resolve(file)) : List.of();
    }

    private Report count() throws IOException {
        Multiset<String> marks = HashMultiset.create(lines("marks"));
        List<String> results = lines("results");
        List<Integer> lost = new ArrayList<>();
        List<Integer> doubled = new ArrayList<>();
        List<String> wrong = new ArrayList<>();
        for (int job = 0; job < jobs; job++) {
            int excess =
                    marks.count(Integer.toString(job)) - (Campaign.outcome(job) == Outcome.DEPENDENCY_FAILED ? 0 : 1);
            if (excess != 0) {
                (excess < 0 ? lost : doubled).add(job);
            }
            String result = job < results.size() ? results.get(job) : job + " unreported";
            if (!result.equals(Campaign.expected(job))) {
                wrong.add(result);
            }
        }
        return new Report(
                lost,
                doubled,
                wrong,
                lines("faults").stream().collect(groupingBy(fault -> fault, TreeMap::new, Collectors.counting())),
                directory);
    }
}
