# shellcheck shell=bash
# Runs its arguments in a process group of their own, and kills what they leave. $0 is the variable that marks their processes.
# It is found by its command line, of which Java reads 4 KiB, so this text must stay well below that.
set -m
"$@" &
set +m
# Ctrl-C and a hang-up reach the starter's whole group, but the command goes on, and so must this.
trap '' INT QUIT HUP TERM
wait $! 2>/dev/null
code=$?
exec 2>/dev/null
kill -KILL -- -$!

# Other groups are found by the mark. Pids rise, so after a short command only a few can be its own, and mostly none is left.
for pass in 1 2 3 4 5; do
    read -r _ _ _ _ last </proc/loadavg || break
    files=()
    if ((SECONDS < 3 && last > $$ && last < $$ + 500)); then
        for ((pid = $! + 1; pid <= last; pid++)); do
            [[ ! -r /proc/$pid/environ ]] || files+=("/proc/$pid/environ")
        done
    else
        files=(/proc/[0-9]*/environ)
    fi
    pids=
    ((${#files[@]})) && for file in $(grep -lF -e "$0=" "${files[@]}"); do
        pid=${file//[!0-9]/}
        ((pid == $$)) || pids="$pids $pid"
    done
    [[ $pids ]] || break
    # shellcheck disable=SC2086
    kill -KILL $pids
done
exit $code
