package io.github.jqsub.transport;

import static java.util.stream.Collectors.joining;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Runs commands and reaches files on the machine from which jobs are submitted. Thread-safe. */
public interface Transport extends AutoCloseable {
    /** Returns the transport to this machine, with this process's variables and directory. */
    static Transport local() {
        return local(System.getenv());
    }

    /** Returns a transport to this machine whose commands see these variables, and are found on their {@code PATH}. */
    static Transport local(Map<String, String> environment) {
        return new LocalTransport(environment);
    }

    /**
     * Logs in to a host through the system's SSH client, so that the user's configuration, agent and known hosts apply.
     *
     * @param ssh the client and its options
     * @param destination {@code host} or {@code user@host}
     * @param patience how long a call goes on reconnecting once the link has broken
     * @throws SchedulerUnavailableException if the first login fails
     */
    static Transport ssh(List<String> ssh, String destination, Duration patience) {
        return new SshTransport(new SshClient(ssh, destination), patience, SshSession.Timing.USUAL);
    }

    /**
     * Runs a command to its end or its time limit, whatever it prints.
     *
     * @throws SchedulerUnavailableException if it could not be started for now, and so had no effect
     * @throws SchedulerException if the program is missing, or the thread was interrupted
     */
    CommandResult run(Command command);

    /** Returns the command line that runs these words there, on the caller's terminal. */
    default List<String> onTerminal(List<String> words) {
        return words;
    }

    /** Returns whether a program is on the path, without running it. */
    boolean has(String program);

    /**
     * Returns the variables that commands see, read as UTF-8. A byte that is none stands as a lone surrogate from U+DC80
     * to U+DCFF, which {@link Shell#quote} writes as that byte.
     */
    Map<String, String> environment();

    /** Returns lines for a POSIX shell that export those variables, but for the hidden ones. */
    default String exports(Predicate<String> hidden) {
        return environment().entrySet().stream()
                .filter(variable -> variable.getKey().matches("[A-Za-z_]\\w*") && !hidden.test(variable.getKey()))
                .map(variable -> "export " + variable.getKey() + "=" + Shell.quote(variable.getValue()) + "\n")
                .collect(joining());
    }

    /** Returns the login name under which commands run. */
    String user();

    /** Returns the absolute directory in which commands run. */
    String directory();

    /** Returns the absolute home directory of that login. */
    default String home() {
        String home = environment().getOrDefault("HOME", "");
        return home.startsWith("/") ? home : directory();
    }

    /** Returns the zone in which the scheduler reads and prints local times. */
    ZoneId zone();

    /** Returns whether this is another machine than the driver's, so that files must be staged. */
    default boolean isRemote() {
        return false;
    }

    /** Returns that machine's files. */
    ClusterFiles files();

    /** Lets go of the connection, if there is one. */
    @Override
    default void close() {}
}
