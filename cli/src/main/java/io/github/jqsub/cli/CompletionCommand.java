package io.github.jqsub.cli;

import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(description = "Print the script that makes bash and zsh complete commands and options.")
final class CompletionCommand implements Callable<Integer> {
    private final Screen screen;

    CompletionCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        screen.verbatim(AutoComplete.bash("jqsub", Main.parser(screen)));
        return Main.OK;
    }
}
