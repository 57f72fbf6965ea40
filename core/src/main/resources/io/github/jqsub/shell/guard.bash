# shellcheck shell=bash disable=SC2004,SC2015,SC2034,SC2086,SC2154
# A pool's tasks are in process groups of their own, so that one which signals its group harms no other. But some
# schedulers suspend and kill only the job's group. The guard stands outside all of them, and does to the tasks what
# happens to the worker. The slots tell it their groups, and the pipe closes when the worker has gone.

jq_signal_tasks() {
    for jq_group in ${!jq_groups[*]}; do
        kill -$1 -- -$jq_group || unset 'jq_groups[jq_group]'
    done
}

jq_guard() {
    trap '' TERM HUP USR1 USR2 XCPU TSTP
    jq_groups=() jq_paused=
    while :; do
        ! read -r -t 1 jq_group || jq_groups[jq_group]=1
        { read -r _ _ jq_state _ </proc/$$/stat; } || jq_state=$(ps -o stat= -p $$)
        case $jq_state in
        '' | *[ZX]*) break ;;
        *T*) jq_signal_tasks STOP; jq_paused=1 ;;
        *) [[ -z $jq_paused ]] && jq_signal_tasks 0 || jq_signal_tasks CONT; jq_paused= ;;
        esac
    done
    while read -r -t 1 jq_group; do jq_groups[jq_group]=1; done
    jq_signal_tasks TERM
    jq_signal_tasks CONT
    [[ ${#jq_groups[*]} = 0 ]] || sleep 1
    jq_signal_tasks KILL
    rm -rf "$jq_local"
}

jq_start_guard() {
    mkfifo "$jq_local/groups" || exit
    set -m
    jq_guard <"$jq_local/groups" >/dev/null 2>&1 5>&- 7<&- 19>&- &
    set +m
    disown $!
    exec 18>"$jq_local/groups"
}
