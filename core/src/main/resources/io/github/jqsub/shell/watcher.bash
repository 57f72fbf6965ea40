# shellcheck shell=bash disable=SC1007,SC2004,SC2015,SC2034,SC2046,SC2086,SC2154
# The part of a worker that warns, signals and ends running tasks. Each slot says in a file of its own which task it runs.

# By slot: the task whose time is being counted, the seconds that it has used, and whether it has had its warning.
jq_timed_task=() jq_used_seconds=() jq_is_warned=()
# The processes to kill, by the second at which that is due; and by process group, "slot second".
jq_doomed=() jq_doomed_groups=() jq_looks=0

jq_children() {
    pgrep -P $1 || cat /proc/$1/task/*/children
}

# Prints the processes below $1, but for a spawner.
jq_descendants() {
    local jq_child
    for jq_child in $(jq_children $1); do
        [ $jq_child = "$jq_spawner" ] || echo $jq_child
        jq_descendants $jq_child
    done
}

# Reads what the slot $1 is doing. Fails if it is running no task of its current block.
jq_look_at() {
    read -r jq_serial jq_task jq_limit jq_warn jq_kind <"$jq_local/$1" && read -r jq_spawner <"$jq_local/$1.spawner" &&
        [[ $jq_serial = "${jq_serial_of[$1]}" && $jq_task != free ]]
}

# Ends the task just looked at in the slot $1 with the letter $2, if it still runs: by the signal $3, and soon after by KILL.
jq_stop() {
    local jq_imposed=$jq_local/$1.imposed.$jq_serial.$jq_task jq_meant=$jq_serial.$jq_task jq_victims
    [[ ! -e $jq_imposed.stopped ]] || return 0
    jq_victims=$(jq_descendants ${jq_pid_of[$1]})
    jq_look_at $1 && [[ $jq_serial.$jq_task = "$jq_meant" && -n $jq_victims ]] || return 0
    echo $2 >"$jq_imposed"
    : >"$jq_imposed.stopped"
    kill -s $3 $jq_victims
    kill -CONT -- -$jq_spawner
    jq_doomed[SECONDS + 3]+=" $jq_victims"
    jq_doomed_groups[jq_spawner]="$1 $((SECONDS + 3))"
}

# Sends the time warning to the program just looked at in the slot $1; for a shell, also to the commands that it is running.
jq_send_warning() {
    local jq_program
    jq_program=$(jq_children $jq_spawner)
    jq_is_warned[$1]=1
    echo t >"$jq_local/$1.imposed.$jq_serial.$jq_task"
    [[ $jq_kind != *h* ]] || jq_program+=" $(jq_children $jq_program)"
    [[ $jq_kind = *:* ]] || jq_kind+=:USR1
    kill -s ${jq_kind#*:} $jq_program
}

# Sends the signal $3 to the task $2 of the batch $1, if it runs here.
jq_signal_task() {
    local jq_slot
    for jq_slot in ${!jq_block_of[*]}; do
        ! jq_look_at $jq_slot || [[ ${jq_block_of[jq_slot]} != "$1 "* || $jq_task != "$2" ]] || kill -s $3 $(jq_descendants ${jq_pid_of[jq_slot]})
    done
}

# Ends the tasks that use more memory than they stated, in their process group and in whatever those processes have started.
# The arguments are "group:slot:serial.task:MiB". Resident sizes count
# shared pages once for each process, so a task that seems too large is measured again where the kernel can share them out.
jq_limit_memory() {
    local jq_slot jq_meant
    while read -r jq_slot jq_meant; do
        ! jq_look_at $jq_slot || [[ $jq_serial.$jq_task != "$jq_meant" ]] || jq_stop $jq_slot m KILL
    done < <(ps -A -o pgid= -o pid= -o rss= -o ppid= | awk -v tasks="$*" '
        function shared_out(pid, resident,    file, line, word) {
            file = "/proc/" pid "/smaps_rollup"
            while ((getline line <file) > 0) if (split(line, word, " ") && word[1] == "Pss:") resident = word[2]
            close(file)
            return resident
        }
        { group[$2] = $1; rss[$2] = $3; parent[$2] = $4 }
        END {
            for (i = split(tasks, each, " "); i > 0; i--) { split(each[i], task, ":"); spawners[task[1]] }
            for (pid in rss) {
                if (pid in spawners) continue
                for (above = pid; above in parent && above > 1 && !(group[above] in spawners);) above = parent[above]
                if (above in group) { used[group[above]] += rss[pid]; members[group[above]] = members[group[above]] " " pid }
            }
            for (i = split(tasks, each, " "); i > 0; i--) {
                split(each[i], task, ":")
                if (used[task[1]] <= task[4] * 1024) continue
                sum = 0
                for (j = split(members[task[1]], pids, " "); j > 0; j--) sum += shared_out(pids[j], rss[pids[j]])
                if (sum > task[4] * 1024) print task[2], task[3]
            }
        }')
}

# Kills what stopped tasks have left, once $1 is the time for it, or without $1 at once. What such a task has orphaned or
# started since is in its process group, which is killed when its slot has left it.
jq_kill_doomed() {
    local jq_now=${1:-999999999} jq_due jq_group
    for jq_group in ${!jq_doomed_groups[*]}; do
        set -- ${jq_doomed_groups[jq_group]}
        read -r jq_spawner <"$jq_local/$1.spawner"
        [[ $2 -gt $jq_now || $jq_spawner = "$jq_group" || -z $jq_spawner ]] || { kill -9 -- -$jq_group; unset 'jq_doomed_groups[jq_group]'; }
    done
    for jq_due in ${!jq_doomed[*]}; do
        [[ $jq_due -gt $jq_now ]] || { kill -9 ${jq_doomed[jq_due]}; unset 'jq_doomed[jq_due]'; }
    done
}

# A task's time is counted from one look to the next. A long gap between two was a suspension, or a file server that stalled.
jq_watch() {
    local jq_passed=$((SECONDS - jq_watched_at)) jq_slot jq_is_stopped jq_limited=()
    jq_watched_at=$SECONDS
    [[ $jq_passed = 0 ]] || jq_feel_for_driver
    [[ $jq_passed -ge 0 && $jq_passed -le 3 ]] || jq_passed=0
    for jq_slot in ${!jq_pid_of[*]}; do
        # A slot dies when it cannot write. Only the worker's end then tells a driver what became of its task.
        kill -0 ${jq_pid_of[jq_slot]} || { jq_is_retiring=1 jq_exit_code=1; unset 'jq_block_of[jq_slot]'; }
    done
    for jq_slot in ${!jq_block_of[*]}; do
        if ! jq_look_at $jq_slot; then
            [[ $jq_serial$jq_task != "${jq_serial_of[jq_slot]}free" ]] || jq_free_slot $jq_slot
            continue
        fi
        set -- ${jq_block_of[jq_slot]}
        if [[ ${jq_timed_task[jq_slot]} = "$jq_task" ]]; then
            jq_used_seconds[jq_slot]=$((jq_used_seconds[jq_slot] + jq_passed))
            [[ $4 = 0 || $4 -ge $jq_mib && -n $JQSUB_CGROUP ]] || jq_limited+=("$jq_spawner:$jq_slot:$jq_serial.$jq_task:$4")
        else
            jq_timed_task[jq_slot]=$jq_task jq_used_seconds[jq_slot]=0 jq_is_warned[jq_slot]=
        fi
        jq_is_stopped=jq_stop_$1_$jq_task
        if [[ -n ${!jq_is_stopped} ]]; then
            jq_stop $jq_slot c TERM
        elif [[ $jq_limit -gt 0 && ${jq_used_seconds[jq_slot]} -gt $jq_limit ]]; then
            jq_stop $jq_slot t TERM
        elif [[ $jq_warn -gt 0 && ${jq_used_seconds[jq_slot]} -ge $jq_warn && -z ${jq_is_warned[jq_slot]} ]]; then
            jq_send_warning $jq_slot
        fi
    done
    [[ ${#jq_limited[*]} = 0 || $((++jq_looks % 2)) = 0 ]] || jq_limit_memory "${jq_limited[@]}"
    jq_kill_doomed $SECONDS
}
