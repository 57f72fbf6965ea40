# shellcheck shell=sh disable=SC2154,SC2034
# The files of a script on its own scheduler, whose names only the node knows.
jq_to_out='' jq_to_err='' jq_lacks='' jq_printed=''

# Names the stream $1 after the path $2, with $4 added, or after $3 in it if that is a directory.
jq_path() {
    case $2 in /*) jq_place=$2 ;; *) jq_place=$jq_cwd/$2 ;; esac
    if [ -n "$3" ] && [ -d "$jq_place" ]; then jq_place=$jq_place/$3; else jq_place=$jq_place$4; fi
    eval "jq_$1=\$jq_place"
}

# The same for an output.
jq_log() {
    case $2 in */) jq_path "$1" "$2$3" ;; *) jq_path "$@" ;; esac
    eval "jq_to_$1=\$jq_place"
}

# Schedulers differ in what they do about the missing folder $1 of a log. A dialect may define the first anew.
jq_no_folder() { mkdir -p "$1"; }
jq_needs_folder() { jq_lacks=$1; }

# Links the output $1 into the spool, where a driver reads it. An output that has no place goes there itself.
jq_link() {
    eval "jq_place=\$jq_to_$1"
    [ -n "$jq_place" ] || return 0
    [ -d "$jq_cwd" ] || jq_refresh "$jq_cwd"
    [ -d "${jq_place%/*}/" ] || jq_refresh "${jq_place%/*}"
    [ ! -d "$jq_cwd" ] || [ -d "${jq_place%/*}/" ] || jq_no_folder "${jq_place%/*}"
    if [ -d "$jq_cwd" ] && [ -d "${jq_place%/*}/" ]; then
        command ln -sfn "$jq_place" "$jq_dir/$jq_index.$1"
    else
        [ ! -L "$jq_dir/$jq_index.$1" ] || command rm -f "$jq_dir/$jq_index.$1"
        eval "jq_$1="
    fi
}

# Runs in the wrapper itself once the logs are there. A dialect may define it anew, and use the descriptors 6 and 7.
jq_hold_logs() { :; }

# Runs with the script's own streams. A dialect names in jq_printed the file with what prologues and the login have printed.
jq_begin() {
    exec 6<&- 7<&-
    if [ -n "$jq_lacks" ]; then
        printf 'jqsub: the folder for the log of this script is missing: %s\n' "$jq_lacks" >&2
        exit 1
    fi
    [ ! -f "$jq_printed" ] || [ ! -s "$jq_printed" ] || command cat "$jq_printed"
}

# Prints the number $2 with zeros up to the width $1.
jq_pad() { printf "%0$1d" "$2"; }
