package io.github.jqsub.slurm;

import io.github.jqsub.site.Site;
import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.transport.Shell;
import java.util.List;
import java.util.Map;

/** The shell text with which a job finds out what Slurm did to it without telling its script. */
final class NodeScript {
    /** The site's property that lists the partitions whose jobs are preempted with a {@code GraceTime}. */
    static final String GRACE_PARTITIONS = "slurm.gracePartitions";

    /** The same, for a site that preempts by QOS. */
    static final String GRACE_QOS = "slurm.graceQos";

    /** The job's id. The plain number would not do for the one task of an array that shares it with the whole array. */
    static final String JOB = "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}";

    /**
     * A step's kills are told only to its {@code srun}, which prints them. A cgroup counts none that happened on another
     * node, and in version 1 none of another step.
     */
    private static final String STEPS = """
            if [ -s "$jq_err" ] && [ -f "$jq_err" ]; then
                case $(tail -c +$((jq_err_before + 1)) "$jq_err" | LC_ALL=C grep -a -o -E \\
                    -e "error: Detected [0-9]+ oom.kill event[(s)]* in (StepId=|step )($SLURM_JOB_ID|${SLURM_JOB_SLUID:-none})[.]" \\
                    -e "error: [*]{3} STEP $SLURM_JOB_ID[.][0-9]+ ON [^ ]+ CANCELLED AT") in
                *Detected*) jq_note OOM ;;
                *STEP*) jq_slurm_ask=1 ;;
                esac
            fi
            """;

    /**
     * During a {@code GraceTime} only the steps get TERM, so they can save their state and exit with 0 while the script
     * hears nothing. Once the script has had TERM too, the driver asks anyway.
     */
    private static final String PREEMPTION = """
            if [ -n "$jq_slurm_ask" ] && ! jq_noted TERM; then
                case $(%s) in
                N/A*) ;;
                [0-9]*) jq_note PREEMPTED ;;
                *) jq_note ASK ;;
                esac
            fi
            """.formatted(squeue("PreemptTime"));

    /** Without further options, this reaches the steps and not the script. */
    static final String SIGNAL_STEPS = "scancel --signal=\"$1\" \"" + JOB + "\"";

    /** Any other reason for a TERM is named after the time. */
    private static final String CANCEL = """
    if jq_noted TERM && LC_ALL=C grep -aqsE 'JOB [^ ]+ ON [^ ]+ CANCELLED AT [^ ]+( DUE to SIGNAL [A-Za-z]+)? [*]{3}' "$jq_scheduler_log"; then
        jq_note CANCELLED
    fi
    """;

    /** Reads {@code [days-][hours:]minutes:seconds}. A limit that was lifted counts as a year. */
    private static final String SECONDS_LEFT =
            squeue("TimeLeft") + " | awk -F '[-: ]+' '/^UNLIMITED/ { print 86400 * 365 }"
                    + " /^[0-9]/ { print $NF + 60 * $(NF - 1) + (NF > 2 ? 3600 * $(NF - 2) : 0) + (NF > 3 ? 86400 * $1 : 0) }'";

    private NodeScript() {}

    /**
     * A job asks the controller only if it ran where jobs have a {@code GraceTime}, or if one of its steps was signalled.
     * The node decides that, since a site's filter may have moved the job.
     */
    static NodeSteps at(Site site, String forwardedSignal) {
        StringBuilder epilogue = new StringBuilder("jq_slurm_ask=\n");
        for (Map.Entry<String, String> list :
                List.of(Map.entry(GRACE_PARTITIONS, "SLURM_JOB_PARTITION"), Map.entry(GRACE_QOS, "SLURM_JOB_QOS"))) {
            site.property(list.getKey())
                    .map(names -> names.replace(" ", ""))
                    .filter(names -> !names.isEmpty())
                    .ifPresent(names -> epilogue.append("case %s in *,\"${%s-}\",*) jq_slurm_ask=1 ;; esac\n"
                            .formatted(Shell.quote("," + names + ","), list.getValue())));
        }
        return new NodeSteps(epilogue + STEPS + PREEMPTION + CANCEL, SECONDS_LEFT, forwardedSignal);
    }

    /** Returns a command that prints one column of this job's row, whatever filters the job has inherited. */
    private static String squeue(String column) {
        return "{ (unset SLURM_CLUSTERS SQUEUE_ACCOUNT SQUEUE_FORMAT SQUEUE_FORMAT2 SQUEUE_LICENSES SQUEUE_NAMES"
                + " SQUEUE_PARTITION SQUEUE_QOS SQUEUE_USERS; SLURM_TIME_FORMAT=%s exec squeue --noheader --all"
                + " --states=all --jobs=\"" + JOB + "\" --Format=" + column + ":) 2>/dev/null; }";
    }
}
