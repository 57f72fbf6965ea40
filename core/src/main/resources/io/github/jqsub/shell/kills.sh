# shellcheck shell=sh
# A cgroup counts the processes that the kernel kills for memory. Sets jq_group to this process's cgroup.
jq_group=
{
    while IFS=: read -r _ jq_controllers jq_path; do
        case ,$jq_controllers, in
        *,memory,*) jq_group=/sys/fs/cgroup/memory$jq_path ;;
        ,,) jq_group=${jq_group:-/sys/fs/cgroup$jq_path} ;;
        esac
    done </proc/self/cgroup
} 2>/dev/null

# Sets jq_kills to the count so far. $1 is the cgroup of the whole job, if one is known.
# Version 1 counts a kill only in the victim's own group, and version 2 also in those above it.
jq_count_kills() {
    jq_kills=0
    for jq_counters in "$jq_group/memory.oom_control" "$1/memory.oom_control" "${1:-$jq_group}/memory.events"; do
        [ -r "$jq_counters" ] || continue
        while read -r jq_counter jq_count; do
            [ "$jq_counter" != oom_kill ] || jq_kills=$((jq_kills + jq_count))
        done <"$jq_counters"
    done 2>/dev/null
}
