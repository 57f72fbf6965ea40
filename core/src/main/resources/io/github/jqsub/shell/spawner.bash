# shellcheck shell=bash disable=SC2004,SC2015,SC2016,SC2034,SC2086,SC2094,SC2154
# A fork of a worker's large shell costs twice that of a bare one, so each slot has a bare one that starts its tasks: the
# spawner. It reads a command for each task and answers with the exit code. It leads a process group, which its tasks share.

# The spawner outlives a task's "kill 0". It runs shell text from a file of the node, so that it shows on no command line.
# Its arguments are the start of the names of the slot's own files, and the prelude.
jq_spawner_functions='trap : HUP INT QUIT TERM USR1 USR2 ALRM
@exec.sh@
jq_own=$1 jq_prelude=$2
jq_bash() { printf "%s\n%s" "$jq_prelude" "$jq_text" >"$jq_own.sh" && exec bash "$jq_own.sh"; }'
jq_prelude='@prelude.bash@'
[[ -z $jq_functions ]] || {
    printf '%s\n' "$jq_functions" >"$jq_local/functions" || exit
    printf -v jq_prelude '. %q; %s' "$jq_local/functions" "$jq_prelude"
}

# Gives back the variables that the worker was started without.
jq_restore() {
    for jq_kept in ${!JQSUB_KEPT_*}; do
        export "${jq_kept#JQSUB_KEPT_}=${!jq_kept}"
        unset $jq_kept
    done
}

# Replaces the slot's spawner. What earlier tasks have left running stays in the old one's group.
jq_start_spawner() {
    exec 3>&- 4<&- 9<&-
    if [[ ! -p $jq_own.alive || -n $1 ]]; then
        rm -f "$jq_own.todo" "$jq_own.codes" "$jq_own.alive"
        mkfifo "$jq_own.todo" "$jq_own.codes" "$jq_own.alive" || exit
    else
        until wait $jq_spawner || ! kill -0 $jq_spawner 2>/dev/null; do :; done
    fi
    set -m
    (jq_restore; exec /bin/sh -s "$jq_own" "$jq_prelude" "$jq_jobs") <"$jq_own.todo" >"$jq_own.codes" 5>&- 6>&- 7<&- 18>&- 19>&- &
    set +m
    jq_spawner=$!
    echo $jq_spawner >&18
    echo $jq_spawner >"$jq_own.spawner"
    exec 3>"$jq_own.todo" 9<"$jq_own.codes" 8<>"$jq_own.alive" 4<"$jq_own.alive" 8>&-
    printf '%s\n' "$jq_spawner_functions" >&3
    jq_tell_spawner
}

# Tells the spawner how the names of the tasks' output files start.
jq_tell_spawner() {
    printf 'jq_scratch=$3/%s\n' "$jq_batch/farm/out/$jq_name.$jq_slot" >&3
}

# Runs the command $1 as the current task, and sets jq_code. Each task has output files of its own, since a process that
# it leaves behind may go on writing to them.
jq_spawn() {
    printf '%s </dev/null >>"$jq_scratch.%s.out" 2>>"$jq_scratch.%s.err" 8>"$1.alive"; command echo $?\n' "$1" $jq_task $jq_task >&3
    read -r -u 9 jq_code || { jq_code=137; jq_start_spawner anew; }
}

# The same for a task that needs a shell of its own. Some shells read a pipe byte by byte, so a long text goes by file.
jq_spawn_shell() {
    local jq_export="export JQSUB_JOB_ID=$jq_batch-$jq_task$jq_exports"
    [[ $jq_seconds = 0 ]] || jq_export+=" JQSUB_START=$((jq_epoch + SECONDS))"
    if [[ ${#jq_command} -gt 4000 ]]; then
        printf '%s\n' "$jq_command" >"$jq_own.long" || exit
        jq_spawn "($jq_export; . \"\$1.long\")"
    else
        jq_spawn "($jq_export; $jq_command)"
    fi
}
