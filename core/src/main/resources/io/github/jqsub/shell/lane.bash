# shellcheck shell=bash disable=SC1007,SC1090,SC2004,SC2015,SC2034,SC2086,SC2154
# One of a farm worker's lanes. A lane that finds no block left says that it is hungry. Then all offer the rest of their
# blocks, to be claimed one by one.

# Each write to the log begins a line, since a full disk may have torn another lane's.
jq_break=$'\n'

jq_claim() {
    set -C
    { true >"$jq_round/$1"; } 2>/dev/null
    jq_s=$?
    set +C
    return $jq_s
}

# Keeps a task's output: a short text in the lane's file, anything else in a file of its own. Sets jq_s to the place.
jq_keep() {
    local LC_ALL=C text
    if ! IFS= read -r -d '' -n 8192 text <"$jq_scratch.$jq_task.$1"; then
        jq_s=$jq_offset+${#text} jq_offset=$((jq_offset + ${#text}))
        printf %s "$text" >>"$jq_scratch.data" || exit
    else
        jq_s=f
        mv -f "$jq_scratch.$jq_task.$1" "$jq_batch/$jq_task.$1" || exit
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
# The kinds: j is a JVM, o sends its errors to its output, and s is a simple command, which needs no shell of its own.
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
        echo "$jq_break${jq_end}s $jq_lane $jq_task ${jq_clock:-$((jq_epoch + SECONDS))};" >>"$jq_log" || exit
        jq_read_cancellations
        if [[ -z ${jq_cancelled[jq_task]} ]]; then
            jq_used_files+=("$jq_scratch.$jq_task."{out,err})
            [[ -d $TMPDIR ]] || { rm -f "$TMPDIR"; mkdir -p "$TMPDIR"; }
            if [[ $jq_kind = s && ${#jq_command} -le 4000 ]]; then
                jq_spawn "{ export JQSUB_JOB_ID=$jq_token-$jq_task; $jq_command; }"
            else
                jq_spawn_shell
            fi
        fi
        jq_now=$EPOCHREALTIME
        jq_brief=$((${jq_now:+${jq_now/[.,]} - ${jq_clock/[.,]} < 10000}))
        [[ $jq_code = c || ($jq_code$jq_brief = 01 && -z $jq_warned && ! -e $jq_local/killed.$jq_task && ! -s $jq_scratch.$jq_task.out && ! -s $jq_scratch.$jq_task.err) ]] ||
            jq_examine $jq_task $jq_kind
        jq_end="e $jq_lane $jq_task $jq_code ${jq_now:-$((jq_epoch + SECONDS))} $jq_out $jq_err;"$'\n'
        [[ $jq_brief$jq_out$jq_err$jq_mixed = 1-- && ${#jq_used_files[*]} -lt 200 ]] && read -r -t 0 -u 4 || jq_tidy
    done
    jq_log_end
}

jq_log_end() {
    printf %s "${jq_end:+$jq_break}$jq_end" >>"$jq_log" || exit
    jq_end=
}

# Follows any task but a brief and silent one. A driver reads a task's output from its files until the end is logged.
# A process that the task has left running must not share a group with the next task. It shows by the pipe that it
# inherits, but some programs close that for their children, so any task that takes 10 ms is taken to have left one.
jq_tidy() {
    jq_log_end
    if ! read -r -t 0 -u 4; then
        jq_choose_tmp
        jq_start_spawner anew
    elif [[ $jq_brief = 0 ]]; then
        jq_start_spawner
    fi
    [[ ${#jq_used_files[*]} -lt 200 && ($jq_brief = 1 || $jq_swept = "$SECONDS") ]] || jq_sweep
    [[ -z $jq_mixed ]] || jq_give_cpus $jq_width
}

# Processes that run side by side must not share a temporary directory, which one of them may empty.
jq_choose_tmp() {
    jq_s=$jq_own.tmp$((jq_tmps++))/${jq_tmp##*/}
    [[ $TMP != "$TMPDIR" ]] || export TMP=$jq_s
    export TMPDIR=$jq_s
}

jq_sweep() {
    rm -f "${jq_used_files[@]}"
    jq_used_files=() jq_swept=$SECONDS
}

# Tells the watcher of the block, the task, and its seconds: 0 for no limit, or -1 if this lane does not run it.
jq_mark() {
    echo "$jq_block $1 $2" 1<>"$jq_own"
}

# Succeeds if the task $1, of the kind $2, ran out of memory. The lanes share one cgroup, so a kill that it has counted is this
# task's if the task died of it, if a shell of the task reports one, or if no other task was running.
jq_lacked_memory() {
    jq_errors=$jq_scratch.$jq_task.err
    [[ $2 != *o* ]] || jq_errors=$jq_scratch.$jq_task.out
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
        jq_code=$jq_s$jq_code jq_brief=0
    elif [[ -n $jq_warned || " 129 130 137 138 140 143 152 " = *" $jq_code "* ]]; then
        # If the scheduler is ending the worker, this lane dies meanwhile, and the task gets the worker's outcome.
        sleep 1
        jq_warned=
    fi
    [[ $jq_code = [ct]* ]] || ! jq_lacked_memory $1 $2 || jq_code=m$jq_code
    [ ! -s "$jq_scratch.$jq_task.out" ] || { jq_keep out; jq_out=$jq_s; }
    [ ! -s "$jq_scratch.$jq_task.err" ] || { jq_keep err; jq_err=$jq_s; }
}

jq_work() {
    jq_lane=$1 jq_own=$jq_local/$1 jq_used_files=() jq_scratch=$jq_farm/out/$jq_name.$1 jq_offset=0 jq_after=-1 jq_end= jq_shared= jq_warned= jq_seen=' '
    trap jq_warned=1 CONT
    # A spawner that has died shows by its silence.
    trap : PIPE
    exec 7<"$jq_farm/cancel" 19>&-
    jq_part= jq_gone=()
    jq_read_cancellations
    jq_gone=("${jq_gone[@]:jq_gone_at_start}")
    jq_count_kills "$JQSUB_CGROUP"
    TMPDIR=$jq_tmp jq_tmps=0
    jq_choose_tmp
    jq_start_spawner
    for ((jq_block = 0; jq_block < jq_blocks; jq_block++)); do
        jq_claim claims/b$jq_block || continue
        jq_offered=
        echo "${jq_break}b $jq_lane $jq_block;" >>"$jq_log" || exit
        jq_run_block
    done
    : >"$jq_round/hungry"
    jq_sweep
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
    jq_sweep
}
