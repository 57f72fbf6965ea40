package io.github.jqsub.cli;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.view.JobView;
import io.github.jqsub.view.SpoolView;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Print a job's output, exactly as the job wrote it.")
final class LogCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Parameters(paramLabel = "KEY", description = "The job's key, name or id. KEY[3] is a task of an array.")
    String word = "";

    @Option(
            names = {"-e", "--stderr"},
            description = "Print the error output instead.")
    boolean error;

    @Option(
            names = {"-f", "--follow"},
            description = "Go on printing until the job has ended.")
    boolean follow;

    LogCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        try (SpoolView view = cluster.view()) {
            JobView job = new Jobs(view, cluster).one(word);
            JobId id = job.id();
            if (follow && !Jobs.hasEnded(job) && Wording.attempts(job) == 0) {
                screen.remark("Waiting for " + Jobs.label(job) + " to start. It is " + Wording.state(job) + ". "
                        + Wording.reason(job));
            }
            for (int position = 0; position < job.tasks().size(); position++) {
                long offset = copy(job.tasks().get(position), 0);
                while (follow && !Jobs.hasEnded(job.tasks().get(position))) {
                    Thread.sleep(StatusCommand.PAUSE.toMillis());
                    job = view.jobs().stream()
                            .flatMap(each -> each.id().equals(id) ? Stream.of(each) : each.tasks().stream())
                            .filter(each -> each.id().equals(id))
                            .findFirst()
                            .orElseThrow(() -> new SchedulerException(word + " has been cleared from the spool"));
                    offset += copy(job.tasks().get(position), offset);
                }
            }
            return Main.OK;
        }
    }

    private long copy(JobView task, long offset) throws IOException {
        return screen.copy(error ? task.openStderr(offset) : task.openStdout(offset));
    }
}
