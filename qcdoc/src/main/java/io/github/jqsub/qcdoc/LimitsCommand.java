package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.qcdoc.machine.Processes;
import io.github.jqsub.qcdoc.support.TextFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The command line of {@link ErrorLimits}. */
final class LimitsCommand {
    private static final String USAGE = "usage: ErrorLimits [--limits FILE] [COUNTERS | -]";

    private final Map<String, String> environment;
    private final InputStream in;
    private final PrintStream out;

    LimitsCommand(Map<String, String> environment, InputStream in, PrintStream out) {
        this.environment = environment;
        this.in = in;
        this.out = out;
    }

    int run(List<String> arguments) {
        try {
            Judgement judgement = judge(arguments);
            out.println(judgement);
            return switch (judgement.trust()) {
                case TRUSTED -> 0;
                case RERUN -> 1;
                case UNKNOWN -> 2;
            };
        } catch (IllegalArgumentException | SchedulerException e) {
            out.println("unknown: " + e.getMessage());
            return 2;
        }
    }

    private Judgement judge(List<String> arguments) {
        List<String> files = new ArrayList<>(arguments);
        Optional<String> limits = takeLimits(files);
        checkArgument(files.size() <= 1 && files.stream().noneMatch(file -> file.matches("-.+")), USAGE);
        return limits.map(file -> ErrorLimits.read(Path.of(file)))
                .orElseGet(() -> ErrorLimits.fromEnvironment(environment))
                .judge(files.isEmpty() ? liveCounters() : counters(files.get(0)));
    }

    private static Optional<String> takeLimits(List<String> files) {
        int option = files.indexOf("--limits");
        if (option < 0) {
            return Optional.empty();
        }
        files.remove(option);
        checkArgument(option < files.size(), USAGE);
        return Optional.of(files.remove(option));
    }

    private Counters liveCounters() {
        Transport transport = Transport.local(environment);
        if (!transport.has("qhdwcheck")) {
            return Counters.unknown("qhdwcheck is not on the PATH: name a file of counters, or - for standard input");
        }
        CommandResult result = transport.run(Command.of("qhdwcheck").withTimeout(Processes.COMMAND_TIMEOUT));
        Counters counters = Counters.parse(result.stdout());
        return result.succeeded() ? counters : counters.withUnknown("qhdwcheck failed: " + result.words());
    }

    private Counters counters(String file) {
        boolean input = file.equals("-");
        try {
            return Counters.parse(input ? TextFiles.read(in) : TextFiles.read(Path.of(file)));
        } catch (IOException e) {
            return Counters.unknown(TextFiles.cannotRead(input ? "standard input" : file, e));
        }
    }
}
