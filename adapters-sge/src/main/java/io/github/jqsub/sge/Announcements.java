package io.github.jqsub.sge;

import io.github.jqsub.spi.NodeSteps;

/**
 * Tells apart, on the node, the signals of a job with {@code -notify}. {@code USR1} is both the soft time limit and the
 * announcement of a suspension, and {@code USR2} announces a kill. Only the shepherd's trace says which was meant: it
 * gains a line before each signal is sent. Without a readable trace the notes stay as they are.
 */
final class Announcements {
    /**
     * A job that ends at the announcement of a kill would be accounted as if nobody had deleted it. So the wrapper dies
     * of the announced signal once it has written its record, and {@code qacct} then tells a limit from {@code qdel}.
     *
     * <p>A program that ends between the announcement of a suspension and the resumption may have given up its work,
     * even if it exits with 0. One that exits with 138 has died of the signal.
     */
    private static final String EPILOGUE = """
            if jq_noted USR1 || jq_noted USR2; then
                jq_sge_stop= jq_sge_limit= jq_sge_kill=
                {
                    while read -r jq_sge_line; do
                        case $jq_sge_line in
                        *', USR1) -> notification for delayed '*' signal STOP') jq_sge_stop=announced ;;
                        *') -> notification for delayed '*' signal KILL') jq_sge_kill=1 ;;
                        *': queued signal CONT') jq_sge_stop=${jq_sge_stop:+over} ;;
                        *': queued signal USR1') jq_sge_limit=1 ;;
                        esac
                    done <"${SGE_JOB_SPOOL_DIR-}/trace"
                } 2>/dev/null
                if [ -n "$jq_sge_stop" ] && [ -z "$jq_sge_limit" ]; then
                    jq_forget USR1
                    case $jq_sge_kill,$jq_sge_stop,$jq_code in ,announced,* | ,*,138) jq_note PREEMPTED ;; esac
                fi
                if [ -n "$jq_sge_kill" ]; then
                    jq_note TERM
                    trap 'kill -s KILL $$' EXIT
                fi
            fi
            """;

    /** A running job's limit cannot be changed, so the time that is left needs no command. */
    static final NodeSteps STEPS = new NodeSteps(EPILOGUE, "", "");

    private Announcements() {}
}
