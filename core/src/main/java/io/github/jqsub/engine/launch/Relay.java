package io.github.jqsub.engine.launch;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Retry;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.format.Times;
import io.github.jqsub.shell.ShellText;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** The shell text with which the continued jobs of one submission submit their own next attempts. {@code relay.sh} runs it. */
public final class Relay {
    private static final String TEXT = ShellText.read("relay.sh");

    /** The most time that a program gets to end, and its wrapper to submit, before the scheduler's limit. */
    private static final long LONGEST_LEAD = 15;

    private final Settings settings;
    private final Submission submission;
    private final NodeCommands commands;

    /** Whether the scheduler has the tasks under their own indices, as it has those of a script. */
    private final boolean hasOwnIndices;

    /** Stands in the texts for the token that the node will choose. */
    private final String placeholder = Spool.newToken();

    private final JobFiles first;

    private Relay(Settings settings, Submission submission, NodeCommands commands, List<JobFiles> jobs) {
        this.settings = settings;
        this.submission = submission;
        this.commands = commands;
        first = jobs.get(0);
        hasOwnIndices = first.ownScript().isPresent()
                && first.arrayIndex().isPresent()
                && submission
                        .indices()
                        .equals(Optional.of(Indices.of(jobs.stream()
                                .mapToInt(job -> job.arrayIndex().orElseThrow())
                                .toArray())));
    }

    /** Returns one if any job of a submission submits its own attempts. */
    static Optional<Relay> of(Settings settings, Submission submission, List<JobFiles> jobs) {
        return jobs.stream().noneMatch(job -> suits(job.spec())) || settings.isSimulated()
                ? Optional.empty()
                : NodeShell.commands(settings.adapter(), submission.request().site())
                        .map(commands -> new Relay(settings, submission, commands, jobs));
    }

    /** Returns whether a job is continued, and nothing in its spec needs a driver for that. Tasks that went on alone would escape a throttle. */
    public static boolean suits(JobSpec spec) {
        return spec.retry().isPresent()
                && spec.retry().get().continues()
                && spec.throttle().orElse(Integer.MAX_VALUE) >= spec.taskCount();
    }

    /** Returns how many seconds before its limit a program is told to end, since a job that the scheduler kills can submit nothing. */
    public static long stopLead(Duration limit) {
        return Longs.constrainToRange(Times.seconds(limit) / 20, 1, LONGEST_LEAD);
    }

    /** Returns what all the next attempts share as submissions. */
    Submission sample() {
        return next(first);
    }

    private Submission next(JobFiles job) {
        Submission.Tracking tracking = submission.tracking().orElseThrow();
        return new Submission(
                submission.request(),
                submission.directives(),
                JobCommands.name(job.spec()),
                hasOwnIndices ? Optional.of(Indices.of(job.arrayIndex().orElseThrow())) : Optional.empty(),
                OptionalInt.empty(),
                false,
                List.of(),
                List.of(),
                Optional.of(new Submission.Tracking(placeholder, tracking.directory(), tracking.hiddenVariables())));
    }

    /** Returns the functions for the wrapper, given the script with the batch's variables. */
    String functions(String inherited) {
        Command submit = commands.submit(settings.transport(), sample());
        return "jq_submit() {\n" + NodeShell.line(submit, this::word, commands, settings.transport(), inherited)
                + "\n}\n" + TEXT;
    }

    /** Returns the assignments for one task; none unless it is continued. */
    String linesFor(JobFiles job) {
        if (!suits(job.spec())) {
            return "";
        }
        Retry retry = job.spec().retry().orElseThrow();
        Optional<Long> lead = submission
                .request()
                .placement()
                .wallTime()
                .map(Relay::stopLead)
                .filter(seconds -> job.spec()
                        .warningBefore()
                        .filter(warning -> warning.toSeconds() <= seconds)
                        .isEmpty());
        return "; jq_attempts=" + retry.attempts() + " jq_repeats_failures="
                + (retry.pause().isPresent() ? "1" : "")
                + " jq_next_index=" + (hasOwnIndices ? job.arrayIndex().orElseThrow() : "-")
                + lead.map(seconds -> "; [ \"${jq_attempt:-0}\" -ge $jq_attempts ] || jq_stop_lead=" + seconds)
                        .orElse("")
                + "; jq_next_header() { printf %s " + word(Wrapper.header(settings.adapter(), next(job))) + "; }";
    }

    /** Returns a shell word for a text, with the next attempt's token filled in. */
    private String word(String text) {
        return Splitter.on(placeholder).splitToStream(text).map(Shell::quote).collect(joining("\"$jq_next_token\""));
    }
}
