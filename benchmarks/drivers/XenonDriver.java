import io.github.jqsub.benchmarks.Laps;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import nl.esciencecenter.xenon.credentials.CertificateCredential;
import nl.esciencecenter.xenon.schedulers.JobDescription;
import nl.esciencecenter.xenon.schedulers.JobStatus;
import nl.esciencecenter.xenon.schedulers.Scheduler;

/** Xenon, which has no batch mode: {@code XenonDriver.java WORK CLUSTER COUNT}. It is compiled when it is run. */
record XenonDriver(Scheduler scheduler, String hold) {
    public static void main(String[] args) throws Exception {
        try (Scheduler scheduler = switch (args[1]) {
            case "ssh" -> overSsh();
            case "sge" -> Scheduler.create("gridengine", "local://");
            default -> Scheduler.create("slurm", "local://");
        }) {
            new XenonDriver(scheduler, args[1].equals("sge") ? "-h" : "--hold").run(args[0], Integer.parseInt(args[2]));
        }
    }

    private void run(String work, int count) throws Exception {
        switch (work) {
            case "queue" -> {
                cancel(submit(2, hold));
                List<String> ids = Laps.timed("submit", () -> submit(count, hold));
                Laps.timed("cancel", () -> cancel(ids));
            }
            case "watch" -> {
                List<String> ids = submit(count, hold);
                Laps.timed("watch", () -> scheduler.waitUntilDone(ids.get(0), Laps.WATCH.toMillis()));
                cancel(ids);
            }
            case "wake" -> {
                finish(List.of(scheduler.submitBatchJob(job(0, "/bin/sh", Laps.WAKE_SCRIPT))));
                Laps.lap("wake");
            }
            case "short" -> Laps.timed("short", () -> finish(submit(count)));
            default -> throw new IllegalArgumentException("There is no work " + work);
        }
    }

    private static JobDescription job(int i, String program, String argument) {
        JobDescription job = new JobDescription();
        job.setName("case" + i);
        job.setExecutable(program);
        job.setArguments(argument);
        job.addEnvironment("CASE", Integer.toString(i));
        job.setWorkingDirectory(Laps.DIRECTORY);
        job.setMaxRuntime(10);
        return job;
    }

    private List<String> submit(int count, String... options) throws Exception {
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            JobDescription job = job(i, "/bin/echo", Integer.toString(i));
            job.setSchedulerArguments(options);
            ids.add(scheduler.submitBatchJob(job));
        }
        return ids;
    }

    private Void cancel(List<String> ids) throws Exception {
        for (String id : ids) {
            scheduler.cancelJob(id);
        }
        return null;
    }

    private Void finish(List<String> ids) throws Exception {
        for (String id : ids) {
            JobStatus status = scheduler.waitUntilDone(id, 0);
            if (status.hasException()) {
                throw status.getException();
            }
        }
        return null;
    }

    /** Takes the host's settings from OpenSSH. Xenon reads known hosts under user.home, which is set to here. */
    private static Scheduler overSsh() throws Exception {
        Map<String, String> ssh = new HashMap<>();
        new ProcessBuilder("ssh", "-G", "-F", System.getenv("SSH_CONFIG"), System.getenv("SSH_HOST"))
                .start()
                .inputReader()
                .lines()
                .map(line -> line.split(" "))
                .filter(words -> words.length > 1)
                .forEach(words -> ssh.putIfAbsent(words[0], words[1]));
        String known = Files.readString(Path.of(ssh.get("userknownhostsfile")));
        Files.writeString(
                Files.createDirectory(Path.of(".ssh")).resolve("known_hosts"),
                known + known.replace("127.0.0.1", "localhost"));
        return Scheduler.create(
                "slurm",
                "ssh://" + ssh.get("hostname") + ":" + ssh.get("port"),
                new CertificateCredential(ssh.get("user"), ssh.get("identityfile"), null));
    }
}
