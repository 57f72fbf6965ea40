# shellcheck shell=sh disable=SC2154
# The files of a script on its own scheduler, whose names only the node knows.

# Names the stream $1 after the path $2, or after $3 in it if that is a directory.
jq_path() {
    case $2 in /*) jq_p=$2 ;; *) jq_p=$jq_cwd/$2 ;; esac
    [ -z "$3" ] || [ ! -d "$jq_p" ] || jq_p=$jq_p/$3
    eval "jq_$1=\$jq_p"
}

# The same for an output, which a driver then reads through a link in the spool. A job without its directory says so there.
jq_log() {
    [ -d "$jq_cwd" ] || jq_refresh "$jq_cwd"
    [ -d "$jq_cwd" ] || { eval "jq_$1="; return; }
    case $2 in */) jq_path "$1" "$2$3" ;; *) jq_path "$@" ;; esac
    [ -d "${jq_p%/*}/" ] || mkdir -p "${jq_p%/*}"
    ln -sfn "$jq_p" "$jq_dir/$jq_index.$1"
}

# Prints the number $2 with zeros up to the width $1.
jq_pad() { printf "%0$1d" "$2"; }
