# shellcheck shell=sh disable=SC2154
# Receives files: each is written to the draft jq_part beside jq_target, and renamed when it is whole. It runs in a subshell.
# The note jq_note names the draft, so that the session removes it if it ends first. Draft.java keeps the same rules locally.
jq_fail() {
    rm -f "$jq_part" "$jq_note"
    printf '%s: %s\n' "$jq_target" "$1"
    exit 1
}

jq_measure() {
    jq_size=0
    [ ! -f "$jq_part" ] || jq_size=$(($(wc -c <"$jq_part")))
}

# Prepares the draft for $1 to get a piece at the offset $2.
# If the draft has another size, because a link broke, it says which and ends the request. An empty line shows that this shell is alive.
jq_seek() {
    echo
    jq_target=$1 jq_part=${1%/*}/$jq_name
    printf %s "$jq_part" >"$jq_note"
    if [ "$2" = 0 ]; then
        [ ! -e "$1" ] || [ -f "$1" ] || jq_fail 'not a regular file'
        [ ! -e "$jq_part" ] || rm -f "$jq_part"
    else
        jq_measure
        [ $jq_size = "$2" ] || { echo "has $jq_size"; exit 0; }
    fi
}

# Adds its input, in base 64. It runs in a pipeline, since a shell is slow to pass megabytes as an argument.
jq_add() {
    umask 077
    exec base64 -d >>"$jq_part"
}

# Renames the draft, which must have $1 bytes. A new file gets the mode $2. $3 is set for a program.
jq_publish() {
    jq_measure
    [ $jq_size = "$1" ] || jq_fail "only $jq_size of its $1 bytes arrived"
    if [ ! -e "$jq_target" ]; then
        chmod "$2" "$jq_part" 2>/dev/null
    elif { [ -z "$3" ] || [ -x "$jq_target" ]; } && cmp -s "$jq_part" "$jq_target"; then
        rm -f "$jq_part"
        return 0
    else
        jq_old=$(stat -L -c '%a %g' "$jq_target" 2>/dev/null || stat -L -f '%Lp %g' "$jq_target") || jq_fail 'has no mode'
        jq_mode=$((0${jq_old% *} & 0777))
        [ -z "$3" ] || [ -x "$jq_target" ] || jq_mode=$((jq_mode | (jq_mode & 0444) >> 2))
        chgrp "${jq_old#* }" "$jq_part" 2>/dev/null
        chmod "$(printf %o $jq_mode)" "$jq_part" 2>/dev/null
    fi
    mv -f "$jq_part" "$jq_target" || jq_fail 'cannot be replaced'
}
