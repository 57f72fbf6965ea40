# shellcheck shell=sh disable=SC2154
# The timer that runs beside a job's program. It sends the warning, and ends a continued job just ahead of the scheduler.

# Returns after $1 seconds, or later if the scheduler then has more than $2 seconds left, since a limit may be extended.
# Time is counted in short naps. One that takes far too long was a suspension, which counts only if jq_counts_suspension is set.
jq_count_down() {
    jq_left=$1
    while [ "$jq_left" -gt 0 ]; do
        jq_nap=$(($1 > 1000 && jq_left > 5 ? 5 : 1))
        sleep $jq_nap &
        wait $!
        jq_now=$(LC_ALL=C date +%s)
        jq_elapsed=$((jq_now - jq_then)) jq_then=$jq_now
        [ $jq_elapsed -ge 0 ] && { [ -n "$jq_counts_suspension" ] || [ $jq_elapsed -le $((jq_nap + 3)) ]; } || jq_elapsed=$jq_nap
        jq_left=$((jq_left - jq_elapsed))
        if [ $jq_left -le 0 ]; then
            jq_granted=$(jq_seconds_left)
            case $jq_granted in '' | *[!0-9]* | 0*) ;; *) jq_left=$((jq_granted - $2 > 2 ? jq_granted - $2 : 0)) ;; esac
            jq_then=$(LC_ALL=C date +%s)
        fi
    done
}

# Sends the signal $2 to the process $1; for a shell, also to the commands that it is running.
jq_interrupt() {
    # shellcheck disable=SC2046,SC2086
    kill -s "$2" "$1" ${jq_shell:+$(pgrep -P "$1" || cat "/proc/$1/task/$1/children")}
}

# Sends jq_warn_signal to the process $1 at jq_lead seconds before the end of jq_limit, and TERM at jq_stop_lead, where those are set.
# A line "timer" without a number tells the wrapper that there is no timer left to end.
jq_warn_later() {
    trap '' USR1 USR2 XCPU HUP
    trap 'kill $!; exit' TERM
    jq_then=${jq_time%.*} jq_remaining=$((jq_limit - jq_waited))
    if [ -n "$jq_lead" ]; then
        jq_count_down $((jq_remaining - jq_lead)) "$jq_lead"
        jq_remaining=$jq_lead
        if [ -n "$jq_stop_lead" ]; then echo "warned;"; else printf 'warned;\ntimer ;\n'; fi >>"$jq_record"
        jq_interrupt "$1" "$jq_warn_signal"
    fi
    if [ -n "$jq_stop_lead" ]; then
        jq_count_down $((jq_remaining - jq_stop_lead)) "$jq_stop_lead"
        printf 'warned;\ntimer ;\n' >>"$jq_record"
        jq_interrupt "$1" TERM
    fi
}
