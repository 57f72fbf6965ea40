package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A process on this machine with everything that it starts. It runs in a process group of its own, whose remains are
 * killed when it exits. On Linux, a mark in the environment also finds the processes that left group and parent.
 */
public final class ProcessTree {
    /** It runs under {@code bash -p}, which takes no options, functions or start-up file from the environment. */
    private static final String SUPERVISOR =
            "set -m; \"$@\" & set +m; wait $! 2>/dev/null; code=$?; kill -KILL -- -$! 2>/dev/null; exit $code";

    private final ProcessHandle supervisor;
    private final String mark;
    private final CompletableFuture<Integer> exit;

    private ProcessTree(ProcessHandle supervisor, String mark, CompletableFuture<Integer> exit) {
        this.supervisor = supervisor;
        this.mark = mark;
        this.exit = exit;
    }

    /**
     * Starts the builder's command under {@code bash}, which must be on the path. A missing program exits with 127.
     * The builder is changed.
     *
     * @param mark letters, digits and underscores that no other tree on this machine has
     */
    public static ProcessTree start(ProcessBuilder builder, String mark) {
        List<String> words = new ArrayList<>(List.of("bash", "-pc", SUPERVISOR, variable(mark)));
        words.addAll(builder.command());
        builder.command(words).environment().put(variable(mark), "1");
        try {
            Process process = builder.start();
            return new ProcessTree(process.toHandle(), mark, process.onExit().thenApply(Process::exitValue));
        } catch (IOException e) {
            throw new SchedulerException("Cannot start a process: " + e.getMessage(), e);
        }
    }

    /** Returns the running trees that any program started, by their marks. Their exit code is unknown, and given as -1. */
    public static Map<String, ProcessTree> findAll() {
        Map<String, ProcessTree> found = new HashMap<>();
        ProcessHandle.allProcesses().forEach(process -> {
            String[] arguments = process.info().arguments().orElse(new String[0]);
            if (arguments.length > 2 && arguments[1].equals(SUPERVISOR) && arguments[2].startsWith(variable(""))) {
                String mark = arguments[2].substring(variable("").length());
                found.put(mark, new ProcessTree(process, mark, process.onExit().thenApply(ended -> -1)));
            }
        });
        return found;
    }

    private static String variable(String mark) {
        return "JQSUB_TREE_" + mark;
    }

    /** Returns a future of the first process's exit code: 128 + n if signal n ended it. */
    public CompletableFuture<Integer> onExit() {
        return exit.copy();
    }

    /** Returns the processes that descend from the first, that one included, parents before children. */
    public List<ProcessHandle> descendants() {
        return supervisor.descendants().toList();
    }

    /** Sends a signal, by its name without {@code SIG}, to every process, parents first. */
    public void signal(String name) {
        List<String> pids =
                members().stream().map(process -> Long.toString(process.pid())).toList();
        if (!pids.isEmpty()) {
            Transport.local()
                    .run(Command.of("/bin/sh", "-c", "kill -s \"$0\" \"$@\"", name)
                            .withArguments(pids));
        }
    }

    /** Asks every process to end, parents first. */
    public void terminate() {
        members().forEach(ProcessHandle::destroy);
    }

    /** Kills every process, also after the first has exited. */
    public void kill() {
        Set<ProcessHandle> killed = new HashSet<>();
        boolean more = true;
        while (more) { // A process may fork between the search and its death.
            Set<ProcessHandle> members = members();
            members.forEach(ProcessHandle::destroyForcibly);
            more = killed.addAll(members);
        }
    }

    private Set<ProcessHandle> members() {
        Set<ProcessHandle> members = new LinkedHashSet<>(descendants());
        ProcessHandle.allProcesses().filter(this::isMarked).forEach(members::add);
        members.remove(supervisor);
        return members;
    }

    private boolean isMarked(ProcessHandle process) {
        try {
            return new String(Files.readAllBytes(Path.of("/proc/" + process.pid() + "/environ")), UTF_8)
                    .contains(variable(mark) + "=");
        } catch (IOException e) {
            return false; // It has gone, it is someone else's, or this is not Linux.
        }
    }
}
