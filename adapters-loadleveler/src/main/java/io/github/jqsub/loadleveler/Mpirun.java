package io.github.jqsub.loadleveler;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.transport.Shell;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;

/** Builds the command line of Blue Gene's {@code mpirun}, whose options Jülich's {@code llrun} takes too. */
final class Mpirun {
    /** {@code -args} is one string, which is split at blanks and has no escapes. */
    private static final CharMatcher UNSAFE = CharMatcher.whitespace().or(CharMatcher.anyOf("\"'\\"));

    private static final Set<String> INTERACTIVE_KEYWORDS = Set.of("job_type", "bg_size", "bg_connection", "restart");

    private Mpirun() {}

    private static boolean isMpirun(List<String> command) {
        return !command.isEmpty() && ("/" + command.get(0)).endsWith("/mpirun");
    }

    /**
     * Returns the words that run a command on the partition. The job's or the site's launcher stands for {@code
     * mpirun}, and a command that is {@code mpirun} itself stays as it is.
     */
    static List<String> batch(Request request, Partition partition, List<String> launcher, List<String> command) {
        Partition.require(
                !(isMpirun(command) ? command : launcher).contains("-partition"),
                "cannot give mpirun -partition: the scheduler picks it");
        if (isMpirun(command)) {
            return command;
        }
        if (ownLauncher(request).isEmpty()) {
            return line(List.of("mpirun"), request, partition, command);
        }
        return launcher.isEmpty() ? command : line(launcher, request, partition, command);
    }

    /** Returns the {@code llrun} line. Only {@code mpirun}'s options are known, so a job that needs more is refused. */
    static List<String> interactive(
            Request request, Partition partition, List<String> directives, List<String> command) {
        Partition.require(!command.isEmpty(), "has no shell: llrun needs a program to run");
        for (String directive : directives) {
            if (!INTERACTIVE_KEYWORDS.contains(Keyword.parse(directive).key()) && !directive.equals(Keywords.NO_MAIL)) {
                throw beyondLlrun(directive);
            }
        }
        if (partition.nodes() != partition.leastNodes()) {
            throw beyondLlrun("bg_size = " + partition.nodes() + " for " + partition.tasks() + " tasks");
        }
        request.option(BlueGene.CONNECTION).ifPresent(wiring -> {
            throw beyondLlrun("bg_connection = " + wiring);
        });
        return line(List.of("llrun"), request, partition, command);
    }

    private static JobRejectedException beyondLlrun(String setting) {
        return JobRejectedException.unsupported(LoadLeveler.DIALECT, "this in an interactive job with llrun", setting);
    }

    private static Optional<List<String>> ownLauncher(Request request) {
        return request.spec().launcher().or(request.site()::launcher);
    }

    private static List<String> line(
            List<String> launcher, Request request, Partition partition, List<String> command) {
        List<String> words = new ArrayList<>(launcher);
        BiConsumer<String, String> unlessGiven = (option, value) -> {
            if (!launcher.contains(option)) {
                Collections.addAll(words, option, value);
            }
        };
        unlessGiven.accept("-np", Integer.toString(partition.tasks()));
        unlessGiven.accept("-mode", partition.mode().name());
        partition.mapFile().ifPresent(file -> unlessGiven.accept("-mapfile", file));
        // Compute nodes get only the variables that are named. Unlike -env, this keeps values off the command line.
        Sets.union(
                        request.spec().environment().keySet(),
                        request.site().environment().keySet())
                .forEach(name -> Collections.addAll(words, "-exp_env", name));
        request.spec().array().ifPresent(indices -> Collections.addAll(words, "-exp_env", "JQSUB_INDEX"));
        unlessGiven.accept("-cwd", request.directory());
        if (!command.isEmpty()) {
            Collections.addAll(words, "-exe", command.get(0));
        }
        if (command.size() > 1) {
            Collections.addAll(words, "-args", arguments(command));
        }
        return words;
    }

    private static String arguments(List<String> command) {
        List<String> arguments = command.subList(1, command.size());
        for (String argument : arguments) {
            if (argument.isEmpty() || UNSAFE.matchesAnyOf(argument)) {
                throw new JobRejectedException("Blue Gene's mpirun cannot pass on an argument that is empty or holds a"
                        + " blank, a quote or a backslash: " + Shell.quote(argument));
            }
        }
        return String.join(" ", arguments);
    }
}
