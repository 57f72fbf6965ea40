# shellcheck shell=bash disable=SC1007,SC1090,SC2004,SC2015,SC2034,SC2086,SC2154
# One of a worker's slots. It runs the tasks of each block that it is given, one after another.
#
# A slot logs a task's start, then reads the batch's fence, and only then runs the task. A driver that takes a task away writes
# to the fence first, and reads the logs afterwards. So one of the two always sees the other, and no task runs twice.

# Reads which tasks this deal must leave out: jq_void has "c" for one that is cancelled, "w" for one that was moved
# elsewhere, and "LOST" for one that a dead worker has started.
jq_read_fence() {
    # On NFS, only opening the file shows what is new.
    true <"$jq_farm/cancel"
    while jq_next_line; do
        set -- $jq_line
        if [[ $1 = m && $3 = "$jq_attempt" ]]; then
            jq_why=w
            [[ $2 != "$jq_deal" ]] || jq_why=
            for jq_moved in "${@:4}"; do [[ ${jq_void[jq_moved]} = c ]] || jq_void[jq_moved]=$jq_why; done
        elif [[ $1 = gone ]]; then
            [[ $2 != "$jq_name" ]] || exit 1
            jq_gone_logs+=("$jq_farm/logs/$2")
        elif [[ $# = 1 && $1 != *[!0-9]* ]]; then
            jq_void[10#$1]=c
        fi
    done
}

# A driver may have seen only a part of a dead worker's log. So the log itself decides which tasks that worker has started.
jq_skip_started() {
    [[ ${#jq_gone_logs[*]} -gt 0 ]] || return 0
    jq_started=$(for jq_path in "${jq_gone_logs[@]}"; do cat "$jq_path"; echo; done 2>/dev/null | tr ';' ' ' |
        awk -v attempt=$jq_attempt '$1 == "s" && NF >= 4 && (NF == 4 ? 1 : $5) == attempt { starts[$3]++ } $1 == "w" { starts[$3]-- }
            END { for (task in starts) if (starts[task] > 0) print task + 0 }') || exit
    for jq_started in $jq_started; do jq_void[jq_started]=${jq_void[jq_started]:-LOST}; done
}

# Keeps the task's stream $1: a short text in the slot's file, anything else in a file of its own. Sets jq_place to where.
jq_keep() {
    local LC_ALL=C jq_output
    if ! IFS= read -r -d '' -n 8192 jq_output <"$jq_scratch.$jq_task.$1"; then
        jq_place=$jq_offset+${#jq_output} jq_offset=$((jq_offset + ${#jq_output}))
        printf %s "$jq_output" >>"$jq_scratch.data" || exit
    else
        jq_place=f
        mv -f "$jq_scratch.$jq_task.$1" "${jq_farm%/*}/$jq_task.$1" || exit
    fi
}

# A line of a block: the task, its seconds or 0, the seconds after which it is warned or 0, letters for its kind, and its commands.
# The kinds: j is a JVM, h is shell text, o sends its errors to its output, and s
# is a simple command, which needs no shell of its own. A colon and a name follow if the warning is another signal than USR1.
jq_t() {
    jq_tasks+=("$@")
}

# Bash copies a function's body for each call, so a brief task calls few. Its end is logged with the next start.
jq_run_block() {
    jq_tasks=() jq_error_files=() jq_input_checks=() jq_output_checks=()
    . "$jq_farm/$jq_deal.b$jq_block"
    for ((jq_at = 0; jq_at < ${#jq_tasks[*]}; jq_at += 5)); do
        jq_task=${jq_tasks[jq_at]} jq_seconds=${jq_tasks[jq_at + 1]} jq_kind=${jq_tasks[jq_at + 3]} jq_command=${jq_tasks[jq_at + 4]}
        [[ ${jq_void[jq_task]} != [cw] ]] || continue
        [[ -z $jq_is_skipped ]] || { jq_end+="k $jq_slot $jq_task;"$'\n'; continue; }
        [[ $jq_needed_time = 0 || -z $jq_deadline || $jq_needed_time -le $((jq_deadline - SECONDS)) ]] || break
        kill -0 $$ || { jq_log_end; exit 1; }
        echo "$jq_serial $jq_task $jq_seconds ${jq_tasks[jq_at + 2]} $jq_kind" 1<>"$jq_own"
        jq_out=- jq_err=- jq_began=$SECONDS jq_clock=$EPOCHREALTIME
        echo "$jq_break${jq_end}s $jq_slot $jq_task ${jq_clock:-$((jq_epoch + SECONDS))} $jq_attempt;" >>"$jq_log" || exit
        [[ -z $jq_must_force ]] || jq_force "$jq_log" || exit
        jq_read_fence
        jq_code=${jq_void[jq_task]}
        [[ $jq_code != w ]] || { jq_end="w $jq_slot $jq_task;"$'\n'; continue; }
        if [[ -z $jq_code ]]; then
            jq_used_files+=("$jq_scratch.$jq_task."{out,err})
            [[ -z ${jq_input_checks[jq_task]} ]] || eval "${jq_input_checks[jq_task]}"
            [[ -d $TMPDIR ]] || { rm -f "$TMPDIR"; mkdir -p "$TMPDIR"; }
            if [[ $jq_kind = s && ${#jq_command} -le 4000 ]]; then
                jq_spawn "{ export JQSUB_JOB_ID=$jq_batch-$jq_task$jq_exports; $jq_command; }"
            else
                jq_spawn_shell
            fi
        fi
        jq_now=$EPOCHREALTIME
        jq_is_brief=$((${jq_now:+${jq_now/[.,]} - ${jq_clock/[.,]} < 10000}))
        [[ $jq_code = [cL]* || ($jq_code$jq_is_brief = 01 && -z $jq_is_continued && ! -e $jq_own.imposed.$jq_serial.$jq_task) ]] || jq_examine
        [[ $jq_code != 0 || -z ${jq_output_checks[jq_task]} ]] || jq_examine_outputs
        [[ ! -s $jq_scratch.$jq_task.out ]] || { jq_keep out; jq_out=$jq_place; }
        [[ ! -s $jq_scratch.$jq_task.err ]] || { jq_keep err; jq_err=$jq_place; }
        jq_end="e $jq_slot $jq_task $jq_code ${jq_now:-$((jq_epoch + SECONDS))} $jq_out $jq_err;"$'\n'
        [[ $jq_is_brief = 1 && ${#jq_used_files[*]} -lt 400 ]] && read -r -t 0 -u 4 || jq_tidy
    done
    jq_log_end
}

jq_log_end() {
    [[ -z $jq_end ]] || printf %s "$jq_break$jq_end" >>"$jq_log" || exit
    jq_end=
}

# Follows any task but a brief one. A driver reads a task's output from its files until the end is logged.
# A process that the task has left running must not share a group with the next task. It shows by the pipe that it
# inherits, but some programs close that for their children, so any task that takes 10 ms is taken to have left one.
jq_tidy() {
    jq_log_end
    if ! read -r -t 0 -u 4; then
        jq_choose_tmp
        jq_start_spawner anew
    elif [[ $jq_is_brief = 0 ]]; then
        jq_start_spawner
    fi
    [[ ${#jq_used_files[*]} -lt 400 && ($jq_is_brief = 1 || $jq_swept_at = "$SECONDS") ]] || jq_sweep
}

# Processes that run side by side must not share a temporary directory, which one of them may empty.
jq_choose_tmp() {
    local jq_directory=$jq_own.tmp$((jq_tmp_count++))/${jq_tmp##*/}
    [[ $TMP != "$TMPDIR" ]] || export TMP=$jq_directory
    export TMPDIR=$jq_directory
}

jq_sweep() {
    [[ ${#jq_used_files[*]} = 0 ]] || rm -f "${jq_used_files[@]}"
    jq_used_files=() jq_swept_at=$SECONDS
}

# Succeeds if the task ran out of memory. The slots share one cgroup, so a kill that it has counted is this task's if the task
# died of it, if a shell of the task reports one, or if the worker has room for no other task.
jq_lacked_memory() {
    local jq_errors=$jq_scratch.$jq_task.err jq_kills_before=$jq_kills
    [[ $jq_kind != *o* ]] || jq_errors=$jq_scratch.$jq_task.out
    jq_errors=${jq_error_files[jq_task]:-$jq_errors}
    if [[ $jq_code$jq_is_brief != 01 ]]; then
        jq_count_kills "$JQSUB_CGROUP"
        if [[ $jq_kills -gt $jq_kills_before ]]; then
            [[ $jq_code != 137 ]] || return 0
            [[ -z $JQSUB_CGROUP ]] || { [[ -e $jq_local/1.blocks ]] && ! grep -qsw Killed "$jq_errors"; } || return 0
        fi
    fi
    [[ $jq_code != 0 && $jq_kind = *j* ]] && jq_java_oom "$jq_errors" 0
}

# Puts a letter ahead of the task's exit code if it was cancelled, timed out or lacked memory.
jq_examine() {
    # Where the task gets the scheduler's signal first, one that ran long enough to answer it may have done so with exit 0.
    [[ -z $jq_lag || $((SECONDS - jq_began)) -lt 3 ]] || jq_is_continued=1
    if [ -e "$jq_own.imposed.$jq_serial.$jq_task" ]; then
        read -r jq_why <"$jq_own.imposed.$jq_serial.$jq_task"
        jq_code=$jq_why$jq_code jq_is_brief=0
    elif [[ -n $jq_is_continued || " 129 130 137 138 140 143 152 " = *" $jq_code "* ]]; then
        # If the scheduler is ending the worker, this slot dies meanwhile, and the task gets the worker's outcome.
        sleep 1
        jq_is_continued=
    fi
    [[ $jq_code = [ctm]* ]] || ! jq_lacked_memory || jq_code=m$jq_code
}

# Puts "o" ahead of the task's exit code if it lacks a declared file. Its block has the commands that tell.
jq_examine_outputs() {
    local jq_errors=$jq_scratch.$jq_task.err
    [[ $jq_kind != *o* ]] || jq_errors=$jq_scratch.$jq_task.out
    eval "${jq_output_checks[jq_task]}" >>"${jq_error_files[jq_task]:-$jq_errors}" || jq_code=o0
}

# Turns to the files of a block's batch and deal. Each batch has a file of this slot's short outputs, whose size is kept.
jq_turn_to_deal() {
    local jq_size=jq_data_size_$jq_batch
    jq_farm=$jq_jobs/$jq_batch/farm
    jq_log=$jq_farm/logs/$jq_name jq_scratch=$jq_farm/out/$jq_name.$jq_slot jq_offset=${!jq_size:-0} jq_void=() jq_gone_logs=() jq_torn=
    exec 7<"$jq_farm/cancel" 19>>"$jq_log" || exit
    jq_tell_spawner
    jq_read_fence
    jq_skip_started
}

jq_serve() {
    jq_slot=$1 jq_own=$jq_local/$1 jq_used_files=() jq_end= jq_is_continued= jq_last_deal=
    trap jq_is_continued=1 CONT
    # A spawner that has died shows by its silence.
    trap : PIPE
    TMPDIR=$jq_tmp jq_tmp_count=0
    jq_choose_tmp
    jq_start_spawner
    while read -r -u 6 jq_serial jq_batch jq_deal jq_block jq_attempt jq_needed_time jq_visible jq_is_skipped && [[ $jq_serial != end ]]; do
        [[ $jq_deal = "$jq_last_deal" ]] || jq_turn_to_deal
        jq_last_deal=$jq_deal jq_exports=" JQSUB_ATTEMPT=$jq_attempt"
        [[ $jq_visible = all ]] || jq_exports+=" CUDA_VISIBLE_DEVICES=${jq_visible%,}"
        jq_count_kills "$JQSUB_CGROUP"
        jq_read_fence
        jq_run_block
        printf -v "jq_data_size_$jq_batch" %s $jq_offset
        echo "$jq_serial free" 1<>"$jq_own"
        echo "s$jq_slot $jq_serial" >&5
        [[ $jq_swept_at = "$SECONDS" ]] || jq_sweep
    done
    jq_sweep
}
