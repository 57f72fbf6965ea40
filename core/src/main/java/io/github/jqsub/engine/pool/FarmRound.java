package io.github.jqsub.engine.pool;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Program;
import io.github.jqsub.engine.launch.JobCommands;
import io.github.jqsub.engine.launch.Jvm;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.spool.Writes;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.format.Times;
import io.github.jqsub.shell.ShellText;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Shell;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** Deals tasks into blocks for one set of workers, and writes the files from which they claim them. */
final class FarmRound {
    /** The variable of the workers that names their directory. */
    static final String DIRECTORY = "JQSUB_FARM";

    /** A lane reads a whole block at once. */
    private static final int LARGEST_BLOCK = 1000;

    private static final int USUAL_NODE_CPUS = 32;

    private static final Supplier<String> WORKER = Suppliers.memoize(() -> ShellText.read("worker.bash"));

    private FarmRound() {}

    /**
     * Each round of dealing takes at most half of what is left, so blocks shrink and the lanes end together. Each turn
     * starts at a random lane, since long tasks tend to follow a pattern. A block keeps the order of the tasks.
     */
    static <T> List<List<T>> deal(List<T> tasks, int lanes) {
        List<List<T>> blocks = new ArrayList<>();
        Random random = new Random(0);
        for (int next = 0; next < tasks.size(); ) {
            int left = tasks.size() - next;
            int size = Ints.constrainToRange(left / 2 / lanes, 1, LARGEST_BLOCK);
            int first = blocks.size();
            int hands = Math.min(left, lanes);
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

    /** Writes the files, and returns the workers' spec. */
    static JobSpec write(Farm.Context parts, Batch batch, FarmPlan plan, int round, List<TrackedJob> tasks) {
        String farm = Farm.directory(batch);
        String directory = farm + "/" + Spool.newToken();
        IntSummaryStatistics widths =
                batch.jobs().stream().mapToInt(job -> plan.width(job.spec())).summaryStatistics();
        int lanes = Math.max(1, plan.cpus().orElse(USUAL_NODE_CPUS) / widths.getMin());
        int workers = Math.min(plan.workers(), tasks.size());
        List<List<TrackedJob>> blocks = deal(tasks, Ints.saturatedCast((long) lanes * workers));

        ClusterFiles files = parts.spool().files;
        files.makeDirectories(
                List.of(directory + "/claims", directory + "/offers", farm + "/logs", farm + "/out"), true);
        Writes texts = new Writes(files);
        Set<String> folders = new LinkedHashSet<>();
        Function<TrackedJob, String> line =
                plan.runsCalls() ? task -> task.index() + "\n" : lines(parts, batch, plan, directory, texts);
        for (int number = 0; number < blocks.size(); number++) {
            StringBuilder text = new StringBuilder();
            for (TrackedJob task : blocks.get(number)) {
                text.append(line.apply(task));
                folders.addAll(task.files().outputFolders());
            }
            texts.put(directory + "/b" + number, text.toString());
        }
        if (!plan.runsCalls()) {
            texts.put(directory + "/worker", WORKER.get());
        }
        files.makeDirectories(List.copyOf(folders), false);
        files.append(farm + "/cancel", "");
        texts.flush();
        return plan.nextWorker()
                .withKey(WorkerKeys.of(batch.token(), round))
                .asArray(1, workers)
                .withEnvironment(Map.of(
                        DIRECTORY,
                        directory,
                        "JQSUB_FARM_ROUND",
                        Integer.toString(round),
                        "JQSUB_FARM_BLOCKS",
                        Integer.toString(blocks.size()),
                        "JQSUB_FARM_CPUS",
                        plan.cpus().isPresent() ? Integer.toString(plan.cpus().getAsInt()) : "",
                        "JQSUB_FARM_NARROWEST",
                        Integer.toString(widths.getMin()),
                        "JQSUB_FARM_LAG",
                        parts.settings().adapter().traits().signalLag().isZero() ? "" : "1",
                        "JQSUB_FARM_MIXED",
                        widths.getMin() == widths.getMax() ? "" : "1"));
    }

    /** Returns what gives a task's line in a block, and adds the task's script to the texts if it has one. */
    private static Function<TrackedJob, String> lines(
            Farm.Context parts, Batch batch, FarmPlan plan, String directory, Writes texts) {
        Placed placed = parts.sites()
                .of(batch.header().site())
                .plannerFor(plan.worker(), false)
                .place(plan.worker());
        Function<JavaPath, Jvm.Start> jvms = parts.javaFiles().starts();

        return task -> {
            JobSpec spec = parts.javaFiles().staged(task.spec(), batch.header().copies());
            JobCommands commands = new JobCommands(
                    parts.settings().adapter(),
                    placed.requestFor(spec, task.batch().header().jobDirectory()),
                    jvms);
            String script = directory + "/s" + task.specIndex();
            commands.scriptText().ifPresent(text -> texts.put(script, text));
            String index = task.array() == null
                    ? ""
                    : "export JQSUB_INDEX=" + task.files().arrayIndex().orElseThrow() + "; ";
            String errors = task.files().namesOutput(true)
                    ? "jq_error_files[" + task.index() + "]="
                            + Shell.quote(task.files().output(true)) + "\n"
                    : "";
            String kind = (spec.program() instanceof Program.Java ? " j" : " -") + (spec.joinsOutput() ? "o " : " ");
            return errors + "jq_t " + task.index() + " " + plan.width(spec) + " "
                    + spec.resources().wallTime().map(Times::seconds).orElse(0L)
                    + commands.asSimpleCommand()
                            .map(command -> " s " + Shell.quote(command))
                            .orElseGet(() -> kind + Shell.quote(index + commands.forFarm(script)))
                    + "\n";
        };
    }
}
