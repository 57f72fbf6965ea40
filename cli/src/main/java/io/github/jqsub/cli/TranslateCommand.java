package io.github.jqsub.cli;

import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobScript;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Print a job script as another scheduler takes it. Notes go to the error output.")
final class TranslateCommand implements Callable<Integer> {
    private final Screen screen;

    @Option(
            names = "--to",
            required = true,
            paramLabel = "TARGET",
            description = "A dialect such as sge, a built-in site, or a site file.")
    String target = "";

    @Option(
            names = "--dialect",
            paramLabel = "DIALECT",
            description = "The script's dialect. By default its directives tell.")
    @Nullable
    String dialect;

    @Parameters(paramLabel = "SCRIPT", description = "The job script.")
    Path file = Path.of("");

    TranslateCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        JobScript script = Work.script(file, dialect);
        JobScript translated = Cluster.isSiteFile(target)
                ? JobScripts.translate(script, Schedulers.site(Path.of(target)))
                : JobScripts.translate(script, target);
        screen.verbatim(translated.text());
        translated.notes().forEach(note -> screen.remark(file + ", " + note));
        return Main.OK;
    }
}
