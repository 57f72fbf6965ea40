package io.github.jqsub.sge;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.transport.Shell;
import java.util.List;

/** Writes the command line of {@code qrsh} or {@code qlogin}. */
final class Interactive {
    /** The site's command for a shell: {@code qrsh}, the default, or {@code qlogin}. */
    static final String SHELL = "sge.interactive";

    private Interactive() {}

    static List<String> commandLine(Request request, List<String> directives, List<String> command) {
        if (request.spec().startTime().isPresent()) {
            throw JobRejectedException.unsupported(
                    GridEngine.DIALECT,
                    "the start time of an interactive job",
                    request.spec().startTime().get());
        }
        String program = command.isEmpty() ? request.site().property(SHELL).orElse("qrsh") : "qrsh";
        List<String> words = Lists.newArrayList(program);
        directives.forEach(directive -> words.addAll(QsubReader.line(directive).words()));
        if (program.equals("qrsh")) {
            // qrsh joins its arguments for a shell on the node. Without a command it would not set NSLOTS.
            words.addAll(List.of("-pty", "y"));
            words.addAll(
                    command.isEmpty() ? List.of("bash") : Lists.transform(request.inDirectory(command), Shell::quote));
        }
        return words;
    }
}
