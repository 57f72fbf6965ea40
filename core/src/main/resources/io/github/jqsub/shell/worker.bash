# A farm's worker. Its lanes claim blocks of tasks and run them one after another; docs/spool.md describes the files.
# A lane that finds no block left says that it is hungry. Then all offer the rest of their blocks, to be claimed one by one.
jq_round=$JQSUB_FARM jq_farm=${JQSUB_FARM%/*} jq_blocks=$JQSUB_FARM_BLOCKS jq_name=$JQSUB_FARM_ROUND.$JQSUB_INDEX
jq_cpus=${JQSUB_FARM_CPUS:-$(OMP_NUM_THREADS= nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}
jq_lanes=$((jq_cpus / JQSUB_FARM_NARROWEST)) jq_mixed=$JQSUB_FARM_MIXED jq_lag=$JQSUB_FARM_LAG jq_log=$jq_farm/logs/$jq_name
unset JQSUB_INDEX JQSUB_EXCLUSIVE JQSUB_MEMORY_MIB JQSUB_FARM ${!JQSUB_FARM_*}
jq_batch=${jq_farm%/*} jq_epoch=$(($(date +%s) - SECONDS)) jq_cancelled=() jq_error_files=() jq_gone=() jq_part=
jq_token=${jq_batch##*/}
[ $jq_lanes -gt 0 ] || jq_lanes=1
# Bytes are quicker than characters. The variable is not exported, so tasks keep their locale.
[ -n "${LC_ALL+set}" ] || LC_ALL=C
jq_local=$(mktemp -d) || exit
trap 'rm -rf "$jq_local"' EXIT
# An NFS 4 server lends a file to its reader unless a writer has it open, and taking it back would delay a task by 0.1 s.
exec 19>>"$jq_log" || exit
printf "h - 0 %s;\n" "$JQSUB_HOST" >>"$jq_log"
@kills.sh@
@java-oom.sh@
@exec.sh@

jq_claim() {
    set -C
    { true >"$jq_round/$1"; } 2>/dev/null
    jq_s=$?
    set +C
    return $jq_s
}

# Gives back the variables that the worker was started without, unless the task has its own.
jq_restore() {
    for jq_s in ${!JQSUB_KEPT_*}; do
        jq_p=${jq_s#JQSUB_KEPT_}
        [[ -n ${!jq_p+set} ]] || export "$jq_p=${!jq_s}"
        unset $jq_s
    done
}

# Reads which tasks are cancelled, and which workers a driver has given up. On NFS, only opening the file shows what is new.
jq_read_cancellations() {
    true <"$jq_farm/cancel"
    while read -r -u 7 jq_s; do
        jq_s=$jq_part$jq_s jq_part=
        case $jq_s in
        "gone $jq_name .") exit 1 ;;
        gone\ *\ .) jq_gone+=("$jq_farm/logs/${jq_s:5:${#jq_s}-7}") ;;
        *[!0-9]*\; | \;) ;;
        *\;) jq_cancelled[${jq_s%;}]=1 ;;
        esac
    done
    jq_part=$jq_part$jq_s
}

# Leaves out those tasks of the given blocks that a worker which is gone has started. That worker's own log decides,
# and not what a driver has seen of it. A lane logs a start before it reads whether it is gone, so no start can follow.
jq_skip_started() {
    [[ ${#jq_gone[*]} -gt 0 ]] || return 0
    jq_s=$(for jq_p in "${jq_gone[@]}" "$@"; do cat "$jq_p"; echo; done 2>/dev/null |
        awk '$1 == "s" && /;$/ { started[$3] } $1 == "jq_t" && $2 in started { print $2 }') || exit
    for jq_s in $jq_s; do jq_cancelled[jq_s]=1; done
}

# Keeps a task's output: a short text in the lane's file, anything else in a file of its own. Sets jq_s to the place.
jq_keep() {
    local LC_ALL=C text
    if ! IFS= read -r -d '' -n 8192 text <"$jq_scratch.$1"; then
        jq_s=$jq_offset+${#text} jq_offset=$((jq_offset + ${#text}))
        printf %s "$text" >>"$jq_scratch.data" || exit
    else
        jq_s=f
        mv -f "$jq_scratch.$1" "$jq_batch/$jq_task.$1" || exit
    fi
}

# Where tasks differ in CPUs, a pipe holds a byte for each free one. One lane at a time draws from it.
jq_take_cpus() {
    jq_width=$(($1 < jq_cpus ? $1 : jq_cpus))
    jq_mark $((jq_task - 1)) -1
    read -r -n 1 -u 5 jq_s
    read -r -n $jq_width -u 6 jq_s
    printf x >&5
}

jq_give_cpus() {
    printf -v jq_s "%$1s" ''
    printf %s "${jq_s// /x}" >&6
}

jq_share() {
    jq_shared=1
    [ -n "$jq_offered" ] || : >"$jq_round/offers/$jq_block.$((jq_task - 1))"
    jq_offered=1
}

# A line of a block: the task, its CPUs, its seconds or 0, letters for its kind, and its commands.
# The kinds: j is a JVM, o sends its errors to its output, b needs bash, and s is a simple command, which needs no shell of its own.
jq_t() {
    [[ $1 -le $jq_after ]] || jq_queue+=("$@")
}

# Bash copies a function's body for each call, so a brief and silent task calls few. Its end is logged with the next start.
jq_run_block() {
    jq_queue=()
    . "$jq_round/b$jq_block"
    for ((jq_at = 0; jq_at < ${#jq_queue[*]}; jq_at += 5)); do
        jq_task=${jq_queue[jq_at]} jq_seconds=${jq_queue[jq_at + 2]} jq_kind=${jq_queue[jq_at + 3]} jq_command=${jq_queue[jq_at + 4]}
        [[ -z ${jq_cancelled[jq_task]} ]] || continue
        [[ -z $jq_mixed ]] || jq_take_cpus ${jq_queue[jq_at + 1]}
        kill -0 $$ || { jq_log_end; exit 1; }
        # The watcher raises its flag before it reads the mark, so one of the two offers what follows this task.
        jq_mark $jq_task $jq_seconds
        [[ -n $jq_shared && -n $jq_offered || ! -e $jq_local/share ]] || jq_share
        if [[ -n $jq_shared ]] && ! jq_claim claims/t$jq_task; then
            jq_mark $jq_task -1
            [[ -z $jq_mixed ]] || jq_give_cpus $jq_width
            continue
        fi
        jq_code=c jq_out=- jq_err=- jq_began=$SECONDS jq_clock=$EPOCHREALTIME
        echo "${jq_end}s $jq_lane $jq_task ${jq_clock:-$((jq_epoch + SECONDS))};" >>"$jq_log" || exit
        jq_read_cancellations
        if [[ -z ${jq_cancelled[jq_task]} ]]; then
            if [[ $jq_kind = s && ${#jq_command} -le 4000 ]]; then
                jq_spawn "{ export JQSUB_JOB_ID=$jq_token-$jq_task; $jq_command; }"
            else
                jq_run_in_shell
            fi
        fi
        jq_now=$EPOCHREALTIME
        jq_brief=$((${jq_now:+${jq_now/[.,]} - ${jq_clock/[.,]} < 10000}))
        [[ $jq_code = c || ($jq_code$jq_brief = 01 && -z $jq_warned && ! -e $jq_local/killed.$jq_task && ! -s $jq_scratch.out && ! -s $jq_scratch.err) ]] ||
            jq_examine $jq_task $jq_kind
        jq_end="e $jq_lane $jq_task $jq_code ${jq_now:-$((jq_epoch + SECONDS))} $jq_out $jq_err;"$'\n'
        [[ $jq_brief$jq_out$jq_err$jq_mixed = 1-- ]] && read -r -t 0 -u 4 || jq_tidy
    done
    jq_log_end
}

jq_log_end() {
    printf %s "$jq_end" >>"$jq_log" || exit
    jq_end=
}

# A driver reads a task's output from the lane's files until the end is logged.
jq_tidy() {
    jq_log_end
    if ! read -r -t 0 -u 4; then
        jq_renew
    elif [[ $jq_brief = 0 ]]; then
        rm -f "$jq_scratch.out" "$jq_scratch.err"
    else
        [[ $jq_out = - ]] || : >"$jq_scratch.out"
        [[ $jq_err = - ]] || : >"$jq_scratch.err"
    fi
    [[ -z $jq_mixed ]] || jq_give_cpus $jq_width
}

# Tells the watcher of the block, the task, and its seconds: 0 for no limit, or -1 if this lane does not run it.
jq_mark() {
    echo "$jq_block $1 $2" 1<>"$jq_local/$jq_lane"
}

jq_spawn() {
    printf '%s </dev/null >>"$1.out" 2>>"$1.err" 8>"$2.alive"; command echo $?\n' "$1" >&3
    read -r -u 9 jq_code || { jq_code=137; jq_start_spawner; }
}

jq_run_in_shell() {
    jq_start="export JQSUB_JOB_ID=$jq_token-$jq_task"
    [ $jq_seconds = 0 ] || jq_start="$jq_start JQSUB_START=$((jq_epoch + SECONDS))"
    if [[ $jq_kind = *b* || ${#jq_command} -gt 4000 ]]; then
        ([[ $jq_kind = *b* ]] || jq_restore; eval "$jq_start; $jq_command") >>"$jq_scratch.out" 2>>"$jq_scratch.err" 3>&- 4<&- 5>&- 6>&- 7<&- 8>"$jq_local/$jq_lane.alive" 9<&-
        jq_code=$?
    else
        jq_spawn "($jq_start; $jq_command)"
    fi
}

# Succeeds if the task $1, of the kind $2, ran out of memory. The lanes share one cgroup, so a kill that it has counted is this
# task's if the task died of it, if a shell of the task reports one, or if no other task was running.
jq_lacked_memory() {
    jq_errors=$jq_scratch.err
    [[ $2 != *o* ]] || jq_errors=$jq_scratch.out
    jq_errors=${jq_error_files[$1]:-$jq_errors}
    if [[ $jq_code$jq_brief != 01 ]]; then
        jq_before=$jq_kills
        jq_count_kills "$JQSUB_CGROUP"
        if [[ $jq_kills -gt $jq_before ]]; then
            [[ $jq_code != 137 ]] || return 0
            [[ -z $JQSUB_CGROUP ]] || { [[ $jq_lanes != 1 ]] && ! grep -qsw Killed "$jq_errors"; } || return 0
        fi
    fi
    [[ $jq_code != 0 && $2 = *j* ]] && jq_java_oom "$jq_errors" 0
}

# Looks into the end of the task $1, of the kind $2, and keeps its output.
jq_examine() {
    # Where the task gets the scheduler's signal first, one that ran long enough to answer it may have done so with exit 0.
    [[ -z $jq_lag || $((SECONDS - jq_began)) -lt 3 ]] || jq_warned=1
    if [ -e "$jq_local/killed.$1" ]; then
        read -r jq_s <"$jq_local/killed.$1"
        jq_code=$jq_s$jq_code
    elif [[ -n $jq_warned || " 129 130 137 138 140 143 152 " = *" $jq_code "* ]]; then
        # If the scheduler is ending the worker, this lane dies meanwhile, and the task gets the worker's outcome.
        sleep 1
        jq_warned=
    fi
    [[ $jq_code = [ct]* ]] || ! jq_lacked_memory $1 $2 || jq_code=m$jq_code
    [ ! -s "$jq_scratch.out" ] || { jq_keep out; jq_out=$jq_s; }
    [ ! -s "$jq_scratch.err" ] || { jq_keep err; jq_err=$jq_s; }
}

# A fork of this large shell costs twice that of a bare one, so a bare one starts the tasks that need no bash.
jq_start_spawner() {
    rm -f "$jq_local/$jq_lane.todo" "$jq_local/$jq_lane.codes"
    mkfifo "$jq_local/$jq_lane.todo" "$jq_local/$jq_lane.codes" || exit
    exec 3<>"$jq_local/$jq_lane.todo"
    (jq_restore; exec /bin/sh -s "$jq_scratch" "$jq_local/$jq_lane") <"$jq_local/$jq_lane.todo" >"$jq_local/$jq_lane.codes" 3>&- 4<&- 5>&- 6>&- 7<&- 9<&- &
    echo $! >"$jq_local/$jq_lane.spawner"
    printf '%s\n' '@exec.sh@' >&3
    exec 9<"$jq_local/$jq_lane.codes"
}

# A task holds a pipe open. If that outlasts it, so does one of its processes, which must not write to the next task's files.
# Some programs close that pipe for their children, so any task that takes 10 ms gets its files renewed too.
jq_renew() {
    rm -f "$jq_scratch.out" "$jq_scratch.err" "$jq_local/$jq_lane.alive"
    mkfifo "$jq_local/$jq_lane.alive" || exit
    exec 8<>"$jq_local/$jq_lane.alive" 4<"$jq_local/$jq_lane.alive" 8>&-
}

# Runs shell text from a file of the node, so that it shows on no command line.
jq_bash() {
    printf '%s\n%s' '@prelude.bash@' "$jq_text" >"$jq_local/$jq_lane.sh" || exit
    jq_restore
    exec bash "$jq_local/$jq_lane.sh"
}

jq_work() {
    jq_lane=$1 jq_scratch=$jq_farm/out/$jq_name.$1 jq_offset=0 jq_after=-1 jq_end= jq_shared= jq_warned= jq_seen=' '
    trap jq_warned=1 CONT
    exec 7<"$jq_farm/cancel" 19>&-
    jq_part= jq_gone=()
    jq_read_cancellations
    jq_gone=("${jq_gone[@]:jq_gone_at_start}")
    jq_count_kills "$JQSUB_CGROUP"
    jq_renew
    jq_start_spawner
    for ((jq_block = 0; jq_block < jq_blocks; jq_block++)); do
        jq_claim claims/b$jq_block || continue
        jq_offered=
        echo "b $jq_lane $jq_block;" >>"$jq_log" || exit
        jq_run_block
    done
    : >"$jq_round/hungry"
    jq_shared=1 jq_offered=1 jq_idle=1
    until true <"$jq_farm"; [[ -e $jq_farm/done || $jq_idle -gt 8 ]]; do
        sleep 0.$jq_idle
        jq_idle=$((jq_idle * 2))
        for jq_offer in "$jq_round"/offers/*; do
            jq_offer=${jq_offer##*/}
            [[ $jq_offer != '*' && $jq_seen != *" $jq_offer "* ]] || continue
            jq_seen="$jq_seen$jq_offer " jq_block=${jq_offer%.*} jq_after=${jq_offer#*.} jq_idle=1
            jq_read_cancellations
            jq_skip_started "$jq_round/b$jq_block"
            jq_run_block
        done
    done
    rm -f "$jq_scratch.out" "$jq_scratch.err"
}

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
    jq_doomed[SECONDS + 3]+=" $jq_p"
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
    for jq_s in ${!jq_doomed[*]}; do
        [[ $jq_s -gt $SECONDS && ${#jq_pids[*]} -gt 0 ]] || { kill -9 ${jq_doomed[jq_s]}; unset 'jq_doomed[jq_s]'; }
    done
}

if [ -n "$jq_mixed" ]; then
    mkfifo "$jq_local/turn" "$jq_local/cpus" || exit
    exec 5<>"$jq_local/turn" 6<>"$jq_local/cpus"
    jq_give_cpus $jq_cpus
    printf x >&5
fi
exec 7<"$jq_farm/cancel"

jq_read_cancellations
jq_skip_started "$jq_round"/b*
jq_gone_at_start=${#jq_gone[*]}
jq_pids=() jq_doomed=() jq_stopped=() jq_timed=() jq_used=() jq_looked=$SECONDS jq_offer= jq_code=0
for ((jq_lane = 0; jq_lane < jq_lanes; jq_lane++)); do
    jq_work $jq_lane &
    jq_pids[jq_lane]=$!
done
while [ ${#jq_pids[*]} -gt 0 ]; do
    sleep 0.2
    jq_watch 2>/dev/null
done
exit $jq_code
