# A farm's worker. It starts lanes, which claim blocks of tasks and run them one after another, and then watches them.
# docs/spool.md describes the files in the spool. Those under $jq_local are the node's own.
#
# Descriptors: 3 and 9 lead to and from a lane's spawner, 4 shows whether a task has left processes behind (they hold 8),
# 5 and 6 share out CPUs, 7 is the file "cancel", 18 leads to the guard, and 19 holds the log open.
jq_round=$JQSUB_FARM jq_farm=${JQSUB_FARM%/*} jq_blocks=$JQSUB_FARM_BLOCKS jq_name=$JQSUB_FARM_ROUND.$JQSUB_INDEX
jq_cpus=${JQSUB_FARM_CPUS:-$(OMP_NUM_THREADS= nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}
jq_lanes=$((jq_cpus / JQSUB_FARM_NARROWEST)) jq_mixed=$JQSUB_FARM_MIXED jq_lag=$JQSUB_FARM_LAG jq_log=$jq_farm/logs/$jq_name
jq_functions=$JQSUB_FARM_FUNCTIONS
unset JQSUB_INDEX JQSUB_EXCLUSIVE JQSUB_MEMORY_MIB JQSUB_FARM ${!JQSUB_FARM_*}
jq_batch=${jq_farm%/*} jq_epoch=$(($(date +%s) - SECONDS)) jq_cancelled=() jq_error_files=() jq_gone=() jq_part=
jq_token=${jq_batch##*/}
[ $jq_lanes -gt 0 ] || jq_lanes=1
# Bytes are quicker than characters. The variable is not exported, so tasks keep their locale.
[ -n "${LC_ALL+set}" ] || LC_ALL=C
jq_tmp=${TMPDIR:-/tmp}
jq_local=$(mktemp -d "${jq_tmp%/}/.jqsub.XXXXXX") || exit
trap 'rm -rf "$jq_local"' EXIT
# An NFS 4 server lends a file to its reader unless a writer has it open, and taking it back would delay a task by 0.1 s.
exec 19>>"$jq_log" || exit
printf "h - 1 %s;\n" "$JQSUB_HOST" >>"$jq_log" || exit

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
        awk '$1 == "s" && NF == 4 && /;$/ { started[$3] } $1 == "jq_t" && $2 in started { print $2 }') || exit
    for jq_s in $jq_s; do jq_cancelled[jq_s]=1; done
}

@kills.sh@
@java-oom.sh@
@spawner.bash@
@lane.bash@
@guard.bash@
@watcher.bash@

jq_start_guard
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
jq_pids=() jq_doomed=() jq_doomed_groups=() jq_stopped=() jq_timed=() jq_used=() jq_looked=$SECONDS jq_offer= jq_code=0
for ((jq_lane = 0; jq_lane < jq_lanes; jq_lane++)); do
    jq_work $jq_lane &
    jq_pids[jq_lane]=$!
done
while [ ${#jq_pids[*]} -gt 0 ]; do
    sleep 0.2
    jq_watch 2>/dev/null
done
exit $jq_code
