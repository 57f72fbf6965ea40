package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.FileChecks;
import io.github.jqsub.engine.launch.JavaFiles;
import io.github.jqsub.engine.launch.JobCommands;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.launch.Jvm;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.launch.Warnings;
import io.github.jqsub.engine.plan.Growth;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.Writes;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.format.Times;
import io.github.jqsub.spi.inprocess.PooledTask;
import io.github.jqsub.spi.inprocess.Simulation;
import io.github.jqsub.transport.Shell;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;

/** Writes the files of a deal. */
public final class Dealer {
    /** A slot reads a whole block at once. */
    private static final int LARGEST_BLOCK = 1000;

    private final Settings settings;
    private final Spool spool;
    private final JavaFiles javaFiles;

    public Dealer(Settings settings, Spool spool, JavaFiles javaFiles) {
        this.settings = settings;
        this.spool = spool;
        this.javaFiles = javaFiles;
    }

    /**
     * Each pass takes at most half of what is left, so blocks shrink and the slots end together. Each turn
     * starts at a random slot, since long tasks tend to follow a pattern. A block keeps the order of the tasks.
     */
    static <T> List<List<T>> split(List<T> tasks, int slots) {
        List<List<T>> blocks = new ArrayList<>();
        Random random = new Random(0);
        for (int next = 0; next < tasks.size(); ) {
            int left = tasks.size() - next;
            int size = Ints.constrainToRange(left / 2 / slots, 1, LARGEST_BLOCK);
            int first = blocks.size();
            int hands = Math.min(left, slots);
            for (int hand = 0; hand < hands; hand++) {
                blocks.add(new ArrayList<>(size));
            }
            for (int turn = 0; turn < size; turn++) {
                int start = size == 1 ? 0 : random.nextInt(hands);
                for (int hand = 0; hand < hands; hand++) {
                    blocks.get(first + (start + hand) % hands).add(tasks.get(next++));
                }
            }
        }
        return blocks;
    }

    /** Returns the line by which a worker knows a parent. Under the lock of the table. */
    static String parentLine(TrackedJob parent, Parents parents) {
        return parent.isForeign()
                ? "- 0 end retries\n"
                : parent.batch().token() + " " + parent.index()
                        + (parents.needSuccess().contains(parent) ? " success " : " end ")
                        + (parent.spec().retry().isPresent() ? "retries" : "once") + "\n";
    }

    /** Makes the folders of the files that tasks name, and returns why for each task whose folder cannot be made. */
    Map<TrackedJob, String> makeFolders(List<TrackedJob> tasks) {
        List<String> folders = tasks.stream()
                .filter(task ->
                        task.spec().stdout().isPresent() || task.spec().stderr().isPresent())
                .flatMap(task -> task.files().outputFolders().stream())
                .distinct()
                .toList();
        if (folders.isEmpty() || failureToMake(folders).isEmpty()) {
            return Map.of();
        }
        Map<String, Optional<String>> byFolder = Maps.toMap(folders, folder -> failureToMake(List.of(folder)));
        Map<TrackedJob, String> failures = new LinkedHashMap<>();
        tasks.forEach(task -> task.files()
                .outputFolders()
                .forEach(folder -> requireNonNull(byFolder.get(folder)).ifPresent(why -> failures.put(task, why))));
        return failures;
    }

    private Optional<String> failureToMake(List<String> folders) {
        try {
            spool.files.makeDirectories(folders, false);
            return Optional.empty();
        } catch (SchedulerUnavailableException e) {
            throw e;
        } catch (SchedulerException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /**
     * Adds the blocks of a deal to the texts.
     *
     * @param worker what the site made of a worker
     */
    void write(String prefix, List<List<TrackedJob>> blocks, Placed worker, Writes texts) {
        Function<JavaPath, Jvm.Start> jvms = javaFiles.starts();
        boolean isIndexEnough = settings.isSimulated()
                || requireNonNull(blocks.get(0).get(0).batch().host()).logsAnswers();

        for (int number = 0; number < blocks.size(); number++) {
            StringBuilder text = new StringBuilder();
            for (TrackedJob task : blocks.get(number)) {
                text.append(
                        isIndexEnough ? task.index() + "\n" : line(task, task.files(), prefix, worker, jvms, texts));
            }
            texts.put(prefix + ".b" + number, text.toString());
        }

        if (settings.adapter() instanceof Simulation simulation) {
            simulation.offer(blocks.stream()
                    .flatMap(List::stream)
                    .sorted(Comparator.comparingInt(TrackedJob::index))
                    .map(task -> new PooledTask(
                            task.id(),
                            grown(task),
                            task.files().arrayIndex(),
                            task.attempt(),
                            task.files().output(false),
                            task.files().output(true)))
                    .toList());
        }
    }

    private static JobSpec grown(TrackedJob task) {
        return task.earlier().isEmpty()
                ? task.spec()
                : task.spec().withResources(Growth.inWorker(task.spec(), task.earlier()));
    }

    private static String checks(JobFiles task, int attempt) {
        if (!FileChecks.areNeeded(task)) {
            return "";
        }
        return FileChecks.before(task)
                        .filter(text -> attempt == 1)
                        .map(text -> "jq_input_checks[" + task.index() + "]=" + Shell.quote(text) + "\n")
                        .orElse("")
                + FileChecks.after(task)
                        .map(text -> "jq_output_checks[" + task.index() + "]=" + Shell.quote(text) + "\n")
                        .orElse("");
    }

    /** Returns a task's line in a block, which {@code slot.bash} describes, and adds the task's script to the texts if it has one. */
    private String line(
            TrackedJob task,
            JobFiles names,
            String prefix,
            Placed worker,
            Function<JavaPath, Jvm.Start> jvms,
            Writes texts) {
        JobSpec spec = javaFiles.staged(grown(task), names.batch().copies());
        JobCommands commands = new JobCommands(
                settings.adapter(),
                worker.requestFor(
                        spec, names.batch().jobDirectory(), names.batch().home()),
                jvms);
        String script = prefix + ".s" + task.specIndex();
        commands.scriptText().ifPresent(text -> texts.put(script, text));
        long seconds = spec.resources().wallTime().map(Times::seconds).orElse(0L);
        String head = checks(names, task.attempt()) + "jq_t " + task.index() + " " + seconds + " "
                + spec.warningBefore()
                        .map(lead -> Math.max(1, seconds - lead.toSeconds()))
                        .orElse(0L);
        boolean hasFiles = TaskOutputs.hasFilesOfItsOwn(spec);
        Optional<String> simple = hasFiles ? Optional.empty() : commands.asSimpleCommand();
        if (simple.isPresent()) {
            return head + " s " + Shell.quote(simple.get()) + "\n";
        }
        StringBuilder text = new StringBuilder();
        names.arrayIndex()
                .ifPresent(index ->
                        text.append("export JQSUB_INDEX=").append(index).append("; "));
        if (hasFiles) {
            String own = Shell.quote(names.batch().directory() + "/" + task.index());
            text.append("exec >>").append(own).append(".out 2>>").append(own).append(".err; ");
        }
        return (hasFiles || names.namesOutput(true)
                        ? "jq_error_files[" + task.index() + "]=" + Shell.quote(names.output(true)) + "\n"
                        : "")
                + head + (spec.program() instanceof Program.Java ? " j" : commands.runsCommands() ? " h" : " -")
                + (spec.joinsOutput() ? "o" : "")
                + (Warnings.signal(spec) == Signal.USR1 ? " " : ":" + Warnings.signal(spec) + " ")
                + Shell.quote(text + commands.forWorker(script, task.attempt() > 1)) + "\n";
    }
}
