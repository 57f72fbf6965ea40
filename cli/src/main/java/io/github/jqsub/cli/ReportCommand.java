package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.view.JobView;
import io.github.jqsub.view.SpoolView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Sum up the jobs: their outcomes, their failures by cause, and their requests against their use.")
final class ReportCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Parameters(paramLabel = "KEY", description = "Only the jobs with these keys, names or ids.")
    List<String> words = new ArrayList<>();

    @Option(
            names = "--timeline",
            paramLabel = "FILE",
            description = "Also draw when each job waited and ran, as an SVG file.")
    @Nullable
    Path timeline;

    @Option(names = "--title", paramLabel = "TEXT", description = "The timeline's title.")
    String title = "Jobs";

    ReportCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() throws IOException {
        if (timeline != null) {
            Path folder = timeline.toAbsolutePath().getParent();
            checkArgument(
                    folder != null && Files.isDirectory(folder) && !Files.isDirectory(timeline),
                    "The timeline must be a file in a folder that exists, got %s",
                    timeline);
        }
        try (SpoolView view = cluster.view()) {
            Jobs jobs = new Jobs(view, cluster);
            List<JobView> chosen = words.isEmpty() ? jobs.current() : jobs.named(words, true);
            screen.print(view.summary(chosen));
            if (timeline != null) {
                Files.writeString(timeline, view.timeline(chosen, title));
            }
            return Main.OK;
        }
    }
}
