# shellcheck shell=bash disable=SC2004,SC2015,SC2034,SC2086,SC2154
# The part of a farm's worker that ends cancelled and overdue tasks, and has work shared out.

jq_descendants() {
    for jq_p in $(pgrep -P $1 2>/dev/null || cat /proc/$1/task/*/children 2>/dev/null); do
        [ $jq_p = "$jq_spawner" ] || echo $jq_p
        jq_descendants $jq_p
    done
}

# Ends the task that a lane is running, if it still is: first by TERM, and three seconds later by KILL.
jq_stop() {
    read -r jq_spawner <"$jq_local/$1.spawner"
    jq_p=$(jq_descendants ${jq_pids[$1]})
    read -r jq_s jq_now jq_s <"$jq_local/$1"
    [[ $jq_now = "$2" && -n $jq_p && -z ${jq_stopped[$2]} ]] || return 0
    jq_stopped[$2]=1
    echo $3 >"$jq_local/killed.$2"
    kill $jq_p
    kill -CONT -- -$jq_spawner
    jq_doomed[SECONDS + 3]+=" $jq_p"
    jq_doomed_groups[jq_spawner]="$1 $((SECONDS + 3))"
}

# What a stopped task has orphaned, or started since, is in the group $1. That is killed at $3, once the lane $2 has left it.
jq_end_group() {
    read -r jq_spawner <"$jq_local/$2.spawner"
    [[ $3 -gt $SECONDS || $jq_spawner = "$1" || -z $jq_spawner ]] || { kill -9 -- -$1; unset 'jq_doomed_groups[$1]'; }
}

# A task's time is counted from one look to the next. A long gap between two was a suspension, or a file server that stalled.
jq_watch() {
    jq_passed=$((SECONDS - jq_looked)) jq_looked=$SECONDS
    [[ $jq_passed -ge 0 && $jq_passed -le 3 ]] || jq_passed=0
    # On NFS, a name that was missing stays so until its directory is opened.
    true <"$jq_round"
    [[ ! -e $jq_round/hungry || -e $jq_local/share ]] || { : >"$jq_local/share"; jq_offer=1; }
    jq_read_cancellations
    for jq_lane in ${!jq_pids[*]}; do
        kill -0 ${jq_pids[jq_lane]} || { wait ${jq_pids[jq_lane]} || jq_code=1; unset 'jq_pids[jq_lane]'; continue; }
        read -r jq_block jq_task jq_limit <"$jq_local/$jq_lane" || continue
        [ -z "$jq_offer" ] || : >"$jq_round/offers/$jq_block.$jq_task"
        [[ ${jq_timed[jq_lane]} = "$jq_task" ]] && ((jq_used[jq_lane] += jq_passed, 1)) || jq_timed[jq_lane]=$jq_task jq_used[jq_lane]=0
        if [[ -n ${jq_cancelled[jq_task]} && $jq_limit -ge 0 ]]; then
            jq_stop $jq_lane $jq_task c
        elif [[ $jq_limit -gt 0 && ${jq_used[jq_lane]} -gt $jq_limit ]]; then
            jq_stop $jq_lane $jq_task t
        fi
    done
    jq_offer=
    for jq_s in ${!jq_doomed_groups[*]}; do
        jq_end_group $jq_s ${jq_doomed_groups[jq_s]}
    done
    for jq_s in ${!jq_doomed[*]}; do
        [[ $jq_s -gt $SECONDS && ${#jq_pids[*]} -gt 0 ]] || { kill -9 ${jq_doomed[jq_s]}; unset 'jq_doomed[jq_s]'; }
    done
}
