package io.github.jqsub.cli;

import com.google.common.base.Ascii;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.Usage;
import io.github.jqsub.view.JobView;
import io.github.jqsub.view.SpoolView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "List the spool's jobs, with their state, attempts and usage.")
final class StatusCommand implements Callable<Integer> {
    /** The time between looks at the spool. The view itself asks the scheduler far less often. */
    static final Duration PAUSE = Duration.ofSeconds(2);

    private static final int LONGEST_COMMAND = 40;

    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Parameters(paramLabel = "KEY", description = "Only the jobs with these keys, names or ids.")
    List<String> words = new ArrayList<>();

    @Option(names = "--failed", description = "Only the jobs that did not succeed.")
    boolean failed;

    @Option(names = "--tasks", description = "Give each task of an array a line.")
    boolean tasks;

    @Option(names = "--all", description = "Add the earlier jobs of each key, and the workers of farms and pools.")
    boolean all;

    @Option(names = "--json", description = "Print a JSON array.")
    boolean json;

    @Option(
            names = "--watch",
            description =
                    "Print again whenever a state changes, until all have ended. Exits with 0 only if all succeeded.")
    boolean watch;

    StatusCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() throws InterruptedException {
        try (SpoolView view = cluster.view()) {
            if (!watch) {
                print(chosen(view));
                return Main.OK;
            }
            List<String> shown = null;
            while (true) {
                List<JobView> jobs = chosen(view);
                List<String> states = jobs.stream()
                        .map(job -> job.id() + Wording.state(job) + reason(job))
                        .toList();
                if (screen.isTerminal() || !states.equals(shown)) {
                    screen.wipe();
                    print(jobs);
                    screen.flush();
                }
                shown = states;
                if (jobs.stream().allMatch(Jobs::hasEnded)) {
                    return jobs.stream().allMatch(Jobs::hasSucceeded) ? Main.OK : Main.JOB_FAILED;
                }
                Thread.sleep(PAUSE.toMillis());
            }
        }
    }

    private List<JobView> chosen(SpoolView view) {
        Jobs jobs = new Jobs(view, cluster);
        List<JobView> chosen = !words.isEmpty() ? jobs.named(words, true) : all ? jobs.all() : jobs.current();
        jobs.remarkIfNone(screen);
        return tasks ? chosen.stream().flatMap(job -> job.tasks().stream()).toList() : chosen;
    }

    private void print(List<JobView> chosen) {
        List<JobView> jobs = failed ? chosen.stream().filter(Jobs::hasFailed).toList() : chosen;
        if (json) {
            StatusJson.print(screen, jobs);
            return;
        }
        Columns table = new Columns("KEY", "STATE", "NAME", "ATTEMPTS", "TIME", "CPU", "MEMORY", "REASON");
        for (JobView job : jobs) {
            Usage usage = job.usage();
            table.add(
                    Wording.colour(job),
                    job.isReplaced() || job.isWorker() ? job.id().toString() : Jobs.label(job),
                    Wording.state(job),
                    name(job),
                    Integer.toString(Wording.attempts(job)),
                    Wording.wallTime(usage).map(Durations::clock).orElse(""),
                    usage.cpuTime().map(Durations::clock).orElse(""),
                    usage.peakMemory().map(Memory::toString).orElse(""),
                    reason(job));
        }
        table.print(screen);
        screen.print(Wording.count(chosen.size()) + (chosen.isEmpty() ? "" : ": " + Wording.tally(chosen)));
    }

    /** A job with neither key nor name is told by its command. */
    private static String name(JobView job) {
        JobSpec spec = job.spec();
        if (job.isReplaced()) {
            return "earlier " + Jobs.label(job);
        } else if (spec.name().isPresent() || spec.key().isPresent()) {
            return spec.name().orElse("");
        }
        String command = spec.program() instanceof Program.Exec exec
                ? String.join(" ", exec.words())
                : spec.program() instanceof Program.Bash bash ? bash.text().strip() : "";
        return Ascii.truncate(command, LONGEST_COMMAND, "...");
    }

    private static String reason(JobView job) {
        if (Jobs.hasSucceeded(job) && !Wording.isArray(job)) {
            return "";
        }
        String reason = Wording.reason(job).lines().findFirst().orElse("");
        return !Wording.isArray(job) || (Jobs.hasEnded(job) && !Jobs.hasSucceeded(job))
                ? reason
                : "tasks: " + Wording.tally(job.tasks()) + (reason.isEmpty() ? "" : "; " + reason);
    }
}
