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

jq_children() { pgrep -P "$1" || cat "/proc/$1/task/$1/children"; }

jq_is_rank() { grep -qszE '^(OMPI_COMM_WORLD|PMI)_RANK=' "/proc/$1/environ"; }

# Prints the job's MPI ranks on this node. A daemon may have started them, so they are known by their variables.
jq_ranks_here() {
    grep -lsxzF "JQSUB_JOB_ID=$JQSUB_JOB_ID" /proc/[0-9]*/environ | cut -d/ -f3 | while read -r jq_rank; do
        ! jq_is_rank "$jq_rank" || jq_is_rank "$(sed -n 's/^PPid:[^0-9]*//p' "/proc/$jq_rank/status")" || echo "$jq_rank"
    done
}

# Succeeds if the process $1 is a shell with no trap for jq_sent, so that it would die and leave its commands unwarned.
jq_is_unprepared_shell() {
    case $jq_executable in */sh | */bash | */dash | */ksh* | */zsh | */tcsh | */*csh) ;; *) return 1 ;; esac
    case $jq_sent in HUP) jq_bit=0 ;; INT) return 0 ;; USR1) jq_bit=9 ;; USR2) jq_bit=11 ;; *) jq_bit=14 ;; esac
    jq_caught=$(sed -n 's/^SigCgt:.*\(....\)$/\1/p' "/proc/$1/status")
    [ $((0x${jq_caught:-ffff} >> jq_bit & 1)) = 0 ]
}

# Adds to jq_targets the processes that must get jq_sent for the process $1, and to jq_orphans those that will lose their shell by it.
# With $2, its commands get the signal too. MPI launchers pass on only USR1 and USR2, and end their ranks at any other.
jq_find_targets() {
    jq_executable=$(readlink "/proc/$1/exe")
    case $jq_sent,${jq_executable##*/} in
    USR?,*) ;;
    *,"${jq_step_launcher:--}") jq_has_steps=1; return ;;
    *,mpiexec* | *,mpirun* | *,orterun | *,prterun | *,prte)
        jq_ranks=$(jq_ranks_here)
        for jq_child in $jq_ranks; do jq_find_targets "$jq_child"; done
        [ -z "$jq_ranks" ] || return
        ;;
    esac
    jq_targets="$jq_targets $1"
    if jq_is_unprepared_shell "$1"; then
        for jq_child in $(jq_children "$1"); do jq_orphans="$jq_orphans $jq_child"; jq_find_targets "$jq_child"; done
    elif [ -n "${2-}" ]; then
        for jq_child in $(jq_children "$1"); do jq_find_targets "$jq_child"; done
    fi
}

# Notes a warning in the record, followed by the text $3, and sends the signal $2 to the program $1.
jq_interrupt() {
    jq_sent=$2 jq_targets='' jq_orphans='' jq_has_steps=''
    jq_find_targets "$1" "$jq_shell"
    printf 'warned%s;\n%b' "$jq_orphans" "$3" >>"$jq_record"
    # shellcheck disable=SC2086
    kill -s "$2" $jq_targets
    [ -z "$jq_has_steps" ] || jq_signal_steps "$2"
}

# Returns once these processes have ended, so that a program can finish saving although the script around it has died.
jq_await_orphans() {
    for jq_orphan; do
        while grep -qs '^State:[^Z]*$' "/proc/$jq_orphan/status" && ! jq_is_ending; do sleep 0.2; done
    done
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
        if [ -n "$jq_stop_lead" ]; then jq_interrupt "$1" "$jq_warn_signal" ''; else jq_interrupt "$1" "$jq_warn_signal" 'timer ;\n'; fi
    fi
    if [ -n "$jq_stop_lead" ]; then
        jq_count_down $((jq_remaining - jq_stop_lead)) "$jq_stop_lead"
        jq_interrupt "$1" TERM 'timer ;\n'
    fi
}
