# shellcheck shell=bash disable=SC2016,SC2086,SC2154
# Keeps local tasks within their limits once their driver has died. Until then it only listens, to fields that end with NUL:
# "start" and a task's pid, mark, log, wall and CPU milliseconds and KiB of memory (0 for no limit); or "end" and its pid.
# The arguments are the lines for a task's log: for wall time, CPU time and memory.
wall_words=$1 cpu_words=$2 memory_words=$3

# Prints each process's pid, parent, age and CPU time in milliseconds, and resident KiB.
# On Linux, the start of this very cat gives the present time, on a clock that nobody sets.
processes() {
    if [[ -r /proc/self/stat ]]; then
        cat /proc/self/stat /proc/[0-9]*/stat | awk -v page="$page" '
            { pid = $1; sub(/.*\) /, "") }
            NR == 1 { now = $20; next }
            $1 != "Z" { printf "%s %s %.0f %.0f %.0f\n", pid, $2, (now - $20) * 10, ($12 + $13) * 10, $22 * page / 1024 }'
    else
        ps -A -o pid= -o ppid= -o etime= -o time= -o rss= | awk '
            function millis(text, part, n) {
                n = split("0:0:" text, part, "[-:]")
                return (part[n] + 60 * part[n - 1] + 3600 * part[n - 2] + 86400 * part[n - 3]) * 1000
            }
            { printf "%s %s %.0f %.0f %s\n", $1, $2, millis($3), millis($4), $5 }'
    fi
}

# Sets age, cpu, rss and pids, oldest first, for the task's processes: those with its mark, and those below them or its root.
measure() {
    read -r age cpu rss root pids < <(
        seeds=$(grep -lF -e "$mark=" /proc/[0-9]*/environ | tr -c 0-9 ' ')
        processes | sort -k3,3nr -k1,1n | awk -v root="$root" -v seeds="$seeds $root" '
            BEGIN { for (n = split(seeds, list); n > 0; n--) own[list[n]] = 1 }
            { pid[NR] = $1; parent[$1] = $2; ages[NR] = $3; cpus[NR] = $4; sizes[NR] = $5 }
            END {
                for (i = 1; i <= NR; i++) {
                    p = pid[i]
                    for (depth = 0; !(p in own) && (p in parent) && depth < 1000; depth++) p = parent[p]
                    if (!(p in own)) continue
                    if (ages[i] > age) age = ages[i]
                    if (pid[i] != root) { cpu += cpus[i]; rss += sizes[i]; pids = pids " " pid[i] }
                }
                printf "%.0f %.0f %.0f %s%s\n", age, cpu, rss, (root in parent) ? root : "-", pids
            }'
    )
}

# Resident sizes count shared pages once for each process.
proportional_size() {
    for pid in $pids; do cat "/proc/$pid/smaps_rollup"; done | awk '$1 == "Pss:" { kib += $2 } END { printf "%.0f", kib }'
}

stop() {
    printf '%s\n' "$1" >>"$log"
    kill -TERM $pids
    sleep "$2"
    for _ in 1 2 3 4 5; do
        measure
        [[ $pids ]] && kill -KILL $pids
    done
    exit
}

watch() {
    root=$1 mark=$2 log=$3
    while measure; [[ $pids || $root != - ]]; do
        (($4 > 0 && age >= $4)) && stop "$wall_words" 3
        (($5 > 0 && cpu > $5)) && stop "$cpu_words" 3
        (($6 > 0 && rss > $6)) && (($(proportional_size) > $6)) && stop "$memory_words" 0.2
        sleep 1
    done
}

listen() {
    set +m
    while IFS= read -r -d '' word && IFS= read -r -d '' pid; do
        if [[ $word == start ]]; then
            for field in marks logs walls cpus memories; do IFS= read -r -d '' "${field}[pid]"; done
        else
            unset 'marks[pid]' 'logs[pid]' 'walls[pid]' 'cpus[pid]' 'memories[pid]'
        fi
    done
    for pid in "${!memories[@]}"; do
        page=${page:-$(getconf PAGESIZE || echo 4096)}
        watch "$pid" "${marks[pid]}" "${logs[pid]}" "${walls[pid]}" "${cpus[pid]}" "${memories[pid]}" &
    done
}

# In a group of its own, it outlives a signal to the driver's. The driver keeps the pipe open only while this shell lives.
export LC_ALL=C
trap '' INT QUIT HUP TERM
set -m
listen &
set +m
wait
