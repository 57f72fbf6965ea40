# A pool's worker. It reads the pool's queue, claims blocks of tasks as it has room for them, and gives each block to a slot,
# which is a process that runs the block's tasks one after another. docs/spool.md describes the files in the spool. Those
# under $jq_local are the node's own. Every variable starts with jq_, since a task inherits any that the user has exported.
#
# Descriptor  Held by     Leads to
#  3, 9       a slot      its spawner, and back
#  4          a slot      a pipe that shows whether a task has left processes behind; they hold it as 8
#  5          all         the worker, to say that a slot is free
#  6          a slot      the pipe on which the worker gives it blocks
#  7          the worker  the pool's queue
#  7          a slot      the fence of its batch, which is the file "cancel"
#  18         all         the guard
#  19         all         the trail, or a slot's log. An NFS 4 server lends a file to its reader unless a writer has it
#                         open, and taking it back would delay a task by 0.1 s.
jq_pool=$JQSUB_POOL jq_name=$JQSUB_POOL_ROUND.$JQSUB_INDEX jq_lag=$JQSUB_POOL_LAG jq_functions=$JQSUB_POOL_FUNCTIONS
jq_idle_limit=$JQSUB_POOL_IDLE jq_is_closed=$JQSUB_POOL_IS_FARM jq_is_farm=$JQSUB_POOL_IS_FARM jq_jobs=${jq_pool%/pools/*}/jobs
jq_epoch=$(($(date +%s) - SECONDS))
jq_deadline=${JQSUB_WALL_SECONDS:+$((JQSUB_START + JQSUB_WALL_SECONDS - jq_epoch))}

# What the driver could not know of a whole node, the node tells.
jq_cpus=${JQSUB_POOL_CPUS:-$(OMP_NUM_THREADS= nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}
# The scheduler may count more CPUs than a process is shown, and its count is what the allocation is charged by.
[[ $jq_cpus -ge $JQSUB_POOL_LEAST_CPUS ]] || jq_cpus=$JQSUB_POOL_LEAST_CPUS
jq_mib=${JQSUB_POOL_MIB:-$(awk '$1 == "MemTotal:" { print int($2 / 1024) }' /proc/meminfo 2>/dev/null)}
jq_mib=${jq_mib:-999999999} jq_gpus=$JQSUB_POOL_GPUS
IFS=, read -r -a jq_free_gpus <<<"$CUDA_VISIBLE_DEVICES"
for ((jq_gpu = ${#jq_free_gpus[*]}; jq_gpu < jq_gpus; jq_gpu++)); do jq_free_gpus[jq_gpu]=$jq_gpu; done
jq_free_gpus=("${jq_free_gpus[@]:0:jq_gpus}") jq_free_cpus=$jq_cpus jq_free_mib=$jq_mib
unset JQSUB_INDEX JQSUB_EXCLUSIVE JQSUB_MEMORY_MIB JQSUB_WALL_SECONDS JQSUB_POOL ${!JQSUB_POOL_*}

# Bytes are quicker than characters. The variable is not exported, so tasks keep their locale.
[ -n "${LC_ALL+set}" ] || LC_ALL=C
# Each write to a shared file begins a line, since a full disk may have torn the one before.
jq_break=$'\n'
jq_tmp=${TMPDIR:-/tmp}
[[ -d $jq_tmp ]] || jq_tmp=/tmp
jq_local=$(mktemp -d "${jq_tmp%/}/.jqsub.XXXXXX") || exit
trap 'rm -rf "$jq_local"' EXIT

@kills.sh@
@java-oom.sh@
@declared.sh@
@verdict.sh@
@spawner.bash@
@slot.bash@
@guard.bash@
@queue.bash@
@gates.bash@
@dispatch.bash@
@watcher.bash@

# The trail begins before the queue is read. So a worker that a driver finds without a trail will see what it has written.
jq_trail=$jq_pool/trail.$jq_name
exec 19>>"$jq_trail" 7<"$jq_pool/queue" || exit
echo "h $jq_cpus $jq_mib;" >>"$jq_trail" || exit
mkfifo "$jq_local/free" || exit
exec 5<>"$jq_local/free"
jq_start_guard

# jq_brisk is how long to wait between looks at the queue, in milliseconds. On a file server each look is a request.
# NFS writes a file out when it is closed. Other shared file systems may keep it on this node, which could lose power.
jq_brisk=080 jq_must_force=
jq_force() { dd if=/dev/null "of=$1" conv=notrunc,fsync 2>/dev/null; }
case $(stat -f -c %T "$jq_pool" 2>/dev/null) in
ext* | xfs | btrfs | zfs | f2fs | tmpfs | overlay*) jq_brisk=010 ;;
nfs* | '') ;;
*) ! jq_force "$jq_trail" || jq_must_force=1 ;;
esac
jq_exit_code=0 jq_unwatched=0 jq_busy_at=$SECONDS jq_watched_at=$SECONDS
while :; do
    jq_read_queue
    [[ -n $jq_is_retiring ]] || jq_dispatch
    if [[ ${#jq_block_of[*]} -gt 0 ]]; then jq_busy_at=$SECONDS; elif jq_is_unneeded; then break; fi
    jq_pause=$jq_brisk
    [[ $jq_free_cpus -gt 0 ]] || jq_pause=200
    jq_timeout=0.$jq_pause
    [[ $BASH_VERSINFO -ge 4 ]] || jq_timeout=1
    # A message that a time-out cuts in two is lost. The watcher then finds the slot free.
    if read -r -t $jq_timeout -u 5 jq_slot jq_serial; then
        [[ $jq_slot != s* || ${jq_serial_of[${jq_slot#s}]} != "$jq_serial" ]] || jq_free_slot ${jq_slot#s}
    else
        jq_unwatched=$((jq_unwatched + 10#$jq_pause))
    fi
    if [[ $jq_unwatched -ge 200 || $jq_watched_at != "$SECONDS" ]]; then
        jq_unwatched=0
        jq_watch 2>/dev/null
    fi
done
for jq_slot in ${!jq_pid_of[*]}; do echo end 1<>"$jq_local/$jq_slot.blocks"; done
for jq_slot in ${!jq_pid_of[*]}; do wait ${jq_pid_of[jq_slot]}; done
jq_kill_doomed 2>/dev/null
exit $jq_exit_code
