package io.github.jqsub.engine.launch;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Origin;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.Writes;
import io.github.jqsub.shell.ShellText;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.transport.Shell;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Writes the script that is submitted, and the files that it reads. */
public final class Wrapper {
    /** The wrapper's exit code when the parents' records did not show in time. */
    public static final int PARENTS_UNKNOWN = 95;
    /** Its exit code when the scheduler restarts a job that is not rerunnable. */
    public static final int RERUN_REFUSED = 96;

    /** Its exit code when it cannot use the spool. */
    public static final int SPOOL_UNSEEN = 97;

    private static final String TEXT = ShellText.read("wrapper.sh");

    private final Settings settings;
    private final Spool spool;
    private final JavaFiles javaFiles;
    private final Environments environments;

    public Wrapper(Settings settings, Spool spool, JavaFiles javaFiles, Environments environments) {
        this.settings = settings;
        this.spool = spool;
        this.javaFiles = javaFiles;
        this.environments = environments;
    }

    public static String header(SchedulerAdapter adapter, Submission submission) {
        StringBuilder text = new StringBuilder("#!" + OwnScript.shell(submission) + "\n");
        adapter.header(submission).forEach(line -> text.append(line).append('\n'));
        return text.toString();
    }

    /**
     * Writes the files of a submission, and returns its script.
     *
     * @param needs the jobs whose records must show success
     */
    public String write(Submission submission, List<Launch> launches, Needs needs) {
        List<JobFiles> jobs = ImmutableList.copyOf(Lists.transform(launches, Launch::job));
        SchedulerAdapter adapter = settings.adapter();
        BatchHeader batch = jobs.get(0).batch();
        String token = submission.tracking().orElseThrow().token();
        Optional<Relay> relay = Relay.of(settings, submission, jobs);

        Set<String> folders = new LinkedHashSet<>();
        jobs.forEach(job -> folders.addAll(job.outputFolders()));
        spool.files.makeDirectories(List.copyOf(folders), false);

        Writes texts = new Writes(spool.files);
        int perFile = new CommandFiles(adapter, javaFiles, token, launches, relay).writeTo(texts);
        String shared = "jq_tasks_per_file=" + perFile + "\n"
                + relay.map(it -> it.functions(environments.script(batch))).orElse("");
        relay.ifPresent(it -> texts.put(
                batch.directory() + "/" + token + ".next",
                body(it.sample(), jobs.get(0), false, new Needs(batch.token(), token, List.of()), shared)));
        if (!needs.parents.isEmpty() && !needs.written) {
            texts.put(
                    batch.directory() + "/" + needs.name + ".needs",
                    needs.parents.stream()
                            .map(job -> job.batch().token() + "/" + job.index() + "\n")
                            .collect(joining()));
        }
        texts.flush();
        needs.written = true;

        // The scheduler passes a script's variables on, and sets its own over them. Another driver's are in the spool.
        boolean isPassed = isAsWritten(jobs.get(0)) && environments.ownName().equals(batch.environment());
        return header(adapter, submission) + "jq_token=" + token + " jq_first_token=" + token + " jq_attempt="
                + launches.get(0).attempt() + " jq_task=\n" + body(submission, jobs.get(0), isPassed, needs, shared);
    }

    private static boolean isAsWritten(JobFiles job) {
        return job.ownScript().filter(Origin::isAsWritten).isPresent();
    }

    /** Returns a script from after its header and the line that says which submission, attempt and task it is. */
    private String body(Submission submission, JobFiles first, boolean isPassed, Needs needs, String shared) {
        Traits traits = settings.adapter().traits();
        NodeSteps steps = settings.adapter().nodeSteps(submission);
        return (traits.prologue().isEmpty() || isAsWritten(first) ? "" : traits.prologue() + "\n")
                + "jq_dir=" + Shell.quote(first.batch().directory()) + " jq_env="
                + Shell.quote(environments.script(first.batch()))
                + " jq_passed=" + (isPassed ? "1" : "") + " jq_parent_count=" + needs.parents.size()
                + " jq_parent_list=" + needs.name
                + " jq_reserved=,"
                + traits.reservedExitCodes().stream()
                        .sorted()
                        .map(code -> code + ",")
                        .collect(joining())
                + "\njq_native=\"" + (submission.isArray() ? traits.taskExpression() : "1") + "\"\n"
                + "jq_task=${jq_task:-$(("
                + submission.indices().map(Wrapper::position).orElse("1") + "))}"
                + " jq_id=\"" + traits.idExpression() + "\""
                + " jq_lag=" + traits.signalLag().toMillis() / 1000.0
                + " jq_oom=" + Shell.quote(traits.memoryKillWords())
                + " jq_forward=" + steps.forwardedSignal() + " jq_counts_suspension="
                + (traits.has(Traits.Quirk.COUNTS_SUSPENSION) ? "1" : "")
                + " jq_herald=" + traits.heraldSignal()
                + " jq_end_signals="
                + Shell.quote(Stream.concat(
                                Stream.of("TERM", "HUP", "INT"),
                                traits.endSignals().stream().sorted())
                        .collect(joining(" ")))
                + " jq_scheduler_log=\"$jq_dir/"
                + traits.logFile("${jq_token}", submission.indices().map(indices -> "${jq_native}")) + "\""
                + " jq_tidies="
                + (submission.isArray() && first.ownScript().isEmpty() ? "1" : "")
                + " jq_cgroups=\"" + traits.cgroupExpression() + "\"\n"
                + "export " + JobVariables.PASSED_IN + "=" + traits.variables() + "\n" + "jq_epilogue() {\n:\n"
                + steps.epilogue() + "\n}\n"
                + "jq_own_steps() {\n:\n" + steps.ownScript() + "\n}\n"
                + "jq_leave_array() {\n:\n"
                + (submission.isArray() ? traits.leaveArray() : "") + "\n}\n"
                + "jq_step_launcher="
                + (traits.stepSignal().isEmpty()
                        ? ""
                        : Shell.quote(traits.launcher().get(0))) + "\njq_signal_steps() {\n:\n" + traits.stepSignal()
                + "\n}\n" + "jq_seconds_left() {\n:\n" + steps.secondsLeft() + "\n}\n"
                + shared + TEXT;
    }

    /** Returns shell arithmetic for a task's position in its submission, from 1, given the scheduler's index in {@code jq_native}. */
    static String position(Indices indices) {
        int step = indices.step().orElse(1);
        StringBuilder sum = new StringBuilder("(jq_native - " + indices.get(0) + ") / " + step + " + 1");
        for (int i = 1; indices.step().isEmpty() && i < indices.size(); i++) {
            int gap = indices.get(i) - indices.get(i - 1) - 1;
            if (gap > 0) {
                sum.append(" - (jq_native >= ")
                        .append(indices.get(i))
                        .append(") * ")
                        .append(gap);
            }
        }
        return sum.toString();
    }
}
