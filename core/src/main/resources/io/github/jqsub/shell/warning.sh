# shellcheck shell=sh disable=SC2154
# Sends USR1 to the process $1 when the job has run for jq_warn seconds; for a shell, also to the commands that it is running.
# Time is counted in short naps. One that takes far too long was a suspension, which counts only if jq_counts_suspension is set.
# Before it warns, it asks the scheduler, whose limit may have been extended.
jq_warn_later() {
    trap '' USR1 USR2 XCPU HUP
    trap 'kill $!; exit' TERM
    jq_left=$((jq_warn - jq_waited)) jq_then=${jq_time%.*}
    while [ $jq_left -gt 0 ]; do
        jq_nap=$((jq_warn > 1000 && jq_left > 5 ? 5 : 1))
        sleep $jq_nap &
        wait $!
        jq_now=$(LC_ALL=C date +%s)
        jq_elapsed=$((jq_now - jq_then)) jq_then=$jq_now
        [ $jq_elapsed -ge 0 ] && { [ -n "$jq_counts_suspension" ] || [ $jq_elapsed -le $((jq_nap + 3)) ]; } || jq_elapsed=$jq_nap
        jq_left=$((jq_left - jq_elapsed))
        if [ $jq_left -le 0 ]; then
            jq_granted=$(jq_seconds_left)
            case $jq_granted in '' | *[!0-9]* | 0*) ;; *) jq_left=$((jq_granted - jq_lead > 2 ? jq_granted - jq_lead : 0)) ;; esac
            jq_then=$(LC_ALL=C date +%s)
        fi
    done
    echo "warned;" >>"$jq_record"
    # shellcheck disable=SC2046,SC2086
    kill -s USR1 "$1" ${jq_shell:+$(pgrep -P "$1" || cat "/proc/$1/task/$1/children")}
}
