# shellcheck shell=sh disable=SC2034,SC2154
# Starts the shell at the far end of a login, and prints its host, pid, clock and private directory. Set above: jq_mark.

# Sets jq_now to seconds on a clock that nobody sets, where there is one.
jq_clock() {
    { read -r jq_now jq_value </proc/uptime; } 2>/dev/null || jq_now=$(date +%s)
    jq_now=${jq_now%.*}
}

# Returns whether a request that lapses at $1 may start. A shell that has been replaced ends here.
jq_is_due() {
    [ -e "$jq_tmp/s" ] || exit
    jq_clock
    [ "$jq_now" -lt "$1" ]
}

# Deletes the drafts that these notes name.
jq_drop() {
    for jq_f; do
        [ ! -f "$jq_f" ] || rm -f "$(cat "$jq_f")" "$jq_f"
    done
}

# Stops an earlier shell, whose host, pid and directory are given, and takes over its drafts. Fails if it is out of reach.
# What that shell is running at the moment is known by the descriptor that it has inherited.
jq_replace() {
    [ "$1" = "$(uname -n)" ] || return 1
    if [ ! -O "$3" ]; then
        ! kill -0 "$2" 2>/dev/null
        return
    fi
    mv -f "$3/s" "$3/replaced"
    for jq_value in 1 2; do
        for jq_f in /proc/[0-9]*; do
            # shellcheck disable=SC3013
            [ ! "$jq_f/fd/8" -ef "$3/replaced" ] || kill -9 "${jq_f#/proc/}"
        done
    done
    mv "$3"/*.part "$jq_tmp"
    rm -rf "$3"
    return 0
}

# Takes on the variables of a login shell, of any family. What the profiles print is dropped.
jq_tmp=$(mktemp -d) && trap 'jq_drop "$jq_tmp"/*.part; rm -rf "$jq_tmp"' EXIT && trap exit HUP PIPE TERM &&
    printf %ss "$jq_mark" >"$jq_tmp/s" && printf %sm "$jq_mark" >"$jq_tmp/m" && {
    echo "exec /bin/sh -c 'export -p' >$jq_tmp/env" | "${SHELL:-/bin/sh}" -l >/dev/null 2>&1 9>&-
    [ ! -s "$jq_tmp/env" ] || command . "$jq_tmp/env" 2>/dev/null
    exec 8<"$jq_tmp/s"
    jq_clock
    printf '\0%s' "$(uname -n)" $$ "$jq_now" "$jq_tmp"
}
