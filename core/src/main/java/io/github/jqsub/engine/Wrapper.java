package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.shell.ShellText;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Shell;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Writes the script that is submitted, and the private files from which it takes each task's commands. */
final class Wrapper {
    /** The wrapper's exit code when the parents' records did not show in time. */
    static final int PARENTS_UNKNOWN = 95;
    /** Its exit code when the scheduler restarts a job that is not rerunnable. */
    static final int RERUN_REFUSED = 96;

    /** Its exit code when it cannot use the spool. */
    static final int SPOOL_UNSEEN = 97;

    /** Each task parses a whole file, so files are kept near this size. */
    private static final int FILE_BYTES = 8 << 10;

    private static final String TEXT = ShellText.read("wrapper.sh");

    private Wrapper() {}

    static String header(SchedulerAdapter adapter, Submission submission) {
        StringBuilder text = new StringBuilder("#!" + OwnScript.shell(submission) + "\n");
        adapter.header(submission).forEach(line -> text.append(line).append('\n'));
        return text.toString();
    }

    /**
     * Writes the files of a submission, and returns its script.
     *
     * @param needs the jobs whose records must show success
     */
    static String write(Engine engine, Submission submission, List<Launch> launches, Needs needs) {
        List<Run> runs = Lists.transform(launches, Launch::run);
        SchedulerAdapter adapter = engine.adapter;
        ClusterFiles files = engine.spool.files;
        Function<JavaPath, Jvm.Start> jvms = engine.javaFiles.starts();
        Batch batch = runs.get(0).batch();
        UnaryOperator<JobSpec> staged = spec -> engine.javaFiles.staged(spec, batch);
        String token = submission.tracking().orElseThrow().token();
        Map<Integer, Launch> bySpec = new HashMap<>();
        launches.forEach(launch -> bySpec.putIfAbsent(launch.run().specIndex(), launch));
        Function<Run, JobCommands> commands = run -> new JobCommands(
                adapter,
                requireNonNull(bySpec.get(run.specIndex())).request(staged),
                jvms,
                run.ownScript(),
                batch.jobDirectory);
        Function<Run, String> scriptFile = run -> batch.directory + "/" + token + ".s" + run.specIndex();
        // The bodies are measured first. Those that memory cannot keep are made again.
        Map<Integer, String> kept = new HashMap<>();
        Function<Run, String> bodies = run -> Objects.requireNonNullElseGet(
                kept.get(run.specIndex()), () -> commands.apply(run).forWrapper(scriptFile.apply(run)));
        Set<Integer> measured = new HashSet<>();
        Set<String> folders = new LinkedHashSet<>();
        Writes texts = new Writes(files);
        long bytes = 0;
        for (Run run : runs) {
            if (measured.add(run.specIndex())) {
                JobCommands own = commands.apply(run);
                own.scriptText().ifPresent(text -> texts.put(scriptFile.apply(run), text));
                String body = own.forWrapper(scriptFile.apply(run));
                if (bytes < Writes.PIECE) {
                    kept.put(run.specIndex(), body);
                }
                bytes += body.length();
            }
            folders.addAll(run.outputFolders());
        }
        files.makeDirectories(List.copyOf(folders), false);
        int perFile = (int) Math.max(1, FILE_BYTES / (bytes / runs.size() + 64));
        for (int first = 0; first < runs.size(); first += perFile) {
            texts.put(
                    batch.directory + "/" + token + ".t" + first / perFile,
                    tasks(runs, first, Math.min(runs.size(), first + perFile), bodies));
        }
        if (!needs.parents.isEmpty() && !needs.written) {
            texts.put(
                    batch.directory + "/" + needs.name + ".needs",
                    needs.parents.stream()
                            .map(run -> run.batch().token + "/" + run.index + "\n")
                            .collect(joining()));
        }
        texts.flush();
        needs.written = true;
        // The scheduler passes a script's variables on, and sets its own over them. Another driver's are in the spool.
        boolean isAsWritten =
                runs.get(0).ownScript().filter(Origin::isAsWritten).isPresent();
        boolean isPassed = isAsWritten && engine.environments.ownName().equals(batch.environment);
        Traits traits = adapter.traits();
        NodeSteps steps = adapter.nodeSteps(submission);
        return header(adapter, submission)
                + (traits.prologue().isEmpty() || isAsWritten ? "" : traits.prologue() + "\n")
                + "jq_dir=" + Shell.quote(batch.directory)
                + " jq_env=" + Shell.quote(engine.environments.script(batch)) + " jq_token=" + token
                + " jq_passed=" + (isPassed ? "1" : "") + " jq_per=" + perFile
                + " jq_needs=" + needs.parents.size()
                + " jq_list=" + needs.name
                + " jq_attempt=" + launches.get(0).attempt()
                + " jq_reserved=,"
                + traits.reservedExitCodes().stream()
                        .sorted()
                        .map(code -> code + ",")
                        .collect(joining())
                + "\njq_task=\"" + (submission.isArray() ? traits.taskExpression() : "1") + "\""
                + " jq_id=\"" + traits.idExpression() + "\""
                + " jq_lag=" + traits.signalLag().toMillis() / 1000.0
                + " jq_oom=" + Shell.quote(traits.memoryKillWords())
                + " jq_forward=" + steps.forwardedSignal() + " jq_wall="
                + (traits.has(Traits.Quirk.COUNTS_SUSPENSION) ? "1" : "")
                + " jq_cgroups=\"" + traits.cgroupExpression() + "\"\n"
                + "export " + JobVariables.PASSED_IN + "=" + traits.variables() + "\n" + "jq_epilogue() {\n:\n"
                + steps.epilogue() + "\n}\n"
                + "jq_own_steps() {\n:\n" + steps.ownScript() + "\n}\n"
                + "jq_leave_array() {\n:\n"
                + (submission.isArray() ? traits.leaveArray() : "") + "\n}\n"
                + "jq_seconds_left() {\n:\n" + steps.secondsLeft() + "\n}\n"
                + TEXT;
    }

    private static String tasks(List<Run> runs, int from, int to, Function<Run, String> bodies) {
        StringBuilder text = new StringBuilder("case $jq_task in\n");
        Map<Integer, Run> used = new LinkedHashMap<>();
        for (int i = from; i < to; i++) {
            Run run = runs.get(i);
            text.append(i + 1)
                    .append(") jq_index=")
                    .append(run.index)
                    .append(" jq_spec=")
                    .append(run.specIndex());
            run.arrayIndex()
                    .ifPresent(index -> text.append("; export JQSUB_INDEX=").append(index));
            text.append(";;\n");
            used.putIfAbsent(run.specIndex(), run);
        }
        text.append("esac\njq_self=${jq_dir+${jq_dir##*/}}-$jq_index\ncase $jq_spec in\n");
        used.forEach((spec, run) ->
                text.append(spec).append(") ").append(bodies.apply(run)).append(";;\n"));
        return text.append("esac\n").toString();
    }
}
