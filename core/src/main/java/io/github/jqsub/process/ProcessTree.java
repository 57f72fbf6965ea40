package io.github.jqsub.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.shell.ShellText;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * A process on this machine with everything that it starts. It runs in a process group of its own, and what it leaves is
 * killed when it exits. On Linux, a mark in the environment also finds the processes that left group and parent.
 */
public final class ProcessTree {
    /** It runs under {@code bash -p}, which takes no options, functions or start-up file from the environment. */
    private static final String SUPERVISOR = ShellText.read("supervisor.bash");

    private static final Pattern VARIABLE = Pattern.compile("(?:^|\0)" + variable("(\\w+)="));

    private final ProcessHandle supervisor;
    private final boolean isSupervised;
    private final String mark;
    private final Supplier<CompletableFuture<Integer>> exit;

    private ProcessTree(
            ProcessHandle supervisor, boolean isSupervised, String mark, Supplier<CompletableFuture<Integer>> exit) {
        this.supervisor = supervisor;
        this.isSupervised = isSupervised;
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
            return new ProcessTree(
                    process.toHandle(), true, mark, () -> process.onExit().thenApply(Process::exitValue));
        } catch (IOException e) {
            throw new SchedulerException("Cannot start a process: " + e.getMessage(), e);
        }
    }

    /** Returns the running trees that any program started, by their marks. Their exit code is unknown, and given as -1. */
    public static Map<String, ProcessTree> findAll() {
        Map<String, ProcessTree> found = new HashMap<>();
        // A supervisor is older than its tree. If it has been killed, the oldest process stands in for it.
        ProcessHandle.allProcesses()
                .map(process -> Map.entry(process, process.info()))
                .sorted(Comparator.comparing(
                        process -> process.getValue().startInstant().orElse(Instant.MAX)))
                .forEach(process -> marksOf(process.getKey(), process.getValue())
                        .forEach(mark -> found.computeIfAbsent(mark, key -> adopt(process.getKey(), mark))));
        return found;
    }

    private static ProcessTree adopt(ProcessHandle root, String mark) {
        return new ProcessTree(
                root, isSupervisor(root.info()), mark, () -> root.onExit().thenApply(ended -> -1));
    }

    private static boolean isSupervisor(ProcessHandle.Info info) {
        return info.arguments()
                .filter(words -> words.length > 2 && words[0].equals("-pc") && words[2].startsWith(variable("")))
                .isPresent();
    }

    private static List<String> marksOf(ProcessHandle process, ProcessHandle.Info info) {
        if (isSupervisor(info)) {
            return List.of(
                    info.arguments().orElseThrow()[2].substring(variable("").length()));
        }
        return VARIABLE.matcher(environment(process))
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    /** Returns the pid of the process that supervises the tree. */
    public long pid() {
        return supervisor.pid();
    }

    /** Returns the name of the variable that marks the tree's processes. */
    public String variable() {
        return variable(mark);
    }

    private static String variable(String mark) {
        return "JQSUB_TREE_" + mark;
    }

    /** Returns a future of the first process's exit code: 128 + n if signal n ended it. */
    public CompletableFuture<Integer> onExit() {
        return exit.get();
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
        Set<ProcessHandle> members = new LinkedHashSet<>(isSupervised ? List.of() : List.of(supervisor));
        members.addAll(descendants());
        ProcessHandle.allProcesses().filter(this::isMarked).forEach(members::add);
        members.removeIf(process -> isSupervised && process.equals(supervisor));
        return members;
    }

    private boolean isMarked(ProcessHandle process) {
        return environment(process).contains(variable(mark) + "=");
    }

    private static String environment(ProcessHandle process) {
        try {
            return new String(Files.readAllBytes(Path.of("/proc/" + process.pid() + "/environ")), UTF_8);
        } catch (IOException e) {
            return ""; // It has gone, it is someone else's, or this is not Linux.
        }
    }
}
