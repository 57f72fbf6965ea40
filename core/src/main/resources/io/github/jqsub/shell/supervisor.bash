# shellcheck shell=bash disable=SC2034
# Runs its arguments in a process group of their own, and kills what they leave. $0 is the variable that marks their processes.
# It is found by its command line, of which Java reads 4 KiB, so this text must stay well below that.
# Under job control, bash would report a command that ends at once in that command's error output.
exec 3>&2 2>/dev/null
set -m
"$@" 2>&3 3>&- &
set +m
exec 3>&-
# Ctrl-C and a hang-up reach the starter's whole group, but the command goes on, and so must this.
trap '' INT QUIT HUP TERM
wait $!
code=$?
kill -KILL -- -$!

# Other groups are found by the mark, without a fork. Pids rise, so after a short command only a few can be its own.
LC_ALL=C
for pass in 1 2 3 4 5; do
    read -r _ _ _ _ last </proc/loadavg || break
    folders=()
    if ((SECONDS < 3 && last > $$ && last < $$ + 500)); then
        for ((pid = $! + 1; pid <= last; pid++)); do folders+=("/proc/$pid"); done
    else
        folders=(/proc/[0-9]*)
    fi
    pids=
    for folder in "${folders[@]}"; do
        [[ -r $folder/environ && $folder != /proc/$$ ]] || continue
        text=
        read -r -N 10000000 text <"$folder/environ"
        [[ $text != *"$0="* ]] || pids="$pids ${folder#/proc/}"
    done
    [[ $pids ]] || break
    # shellcheck disable=SC2086
    kill -KILL $pids
done
exit $code
