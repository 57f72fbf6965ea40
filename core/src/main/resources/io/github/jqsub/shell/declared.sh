# shellcheck shell=sh
# Looks at the files that a job declares, just before and after its program.

# Succeeds if the declared files from $2 on exist, and otherwise names those that do not. $1 is "input" or "output". Another node may have written them.
jq_has() {
    jq_role=$1 jq_lacks_file=
    shift
    for jq_path; do
        [ -e "$jq_path" ] || jq_refresh "${jq_path%/*}"
        [ -e "$jq_path" ] || { printf 'jqsub: this declared %s is missing: %s\n' "$jq_role" "$jq_path"; jq_lacks_file=1; }
    done
    [ -z "$jq_lacks_file" ]
}

# A worker may get its commands from another release of jqsub than its functions. So these names stay, and a new function must do no harm by its absence.
jq_has_outputs() { jq_has output "$@"; }

# Succeeds if one of the inputs from $2 on is missing, unless the file $1 says that all were there at the start.
jq_lacks_inputs() { [ ! -e "$1" ] && shift && ! jq_has input "$@"; }

# Makes the file $1 if the inputs from $2 on exist. The job may use them up.
jq_note_found() {
    jq_note_file=$1
    shift
    ! jq_has input "$@" >/dev/null || { mkdir -p "${jq_note_file%/*}" && true >"$jq_note_file"; }
}

# Notes in the file $2 those of the inputs, from $3 on, for which the test $1 succeeds. InputNotes.java reads that.
jq_note_inputs() {
    jq_kind_of_note=$1 jq_note_file=$2 jq_position=0
    shift 2
    for jq_path; do
        ! "jq_is_$jq_kind_of_note" "$jq_path" ||
            { mkdir -p "${jq_note_file%/*}" && printf '%s\t%s\t;\n' "$jq_kind_of_note" $jq_position >>"$jq_note_file"; }
        jq_position=$((jq_position + 1))
    done
}

# Succeeds if any of these inputs has changed since the job was stored, so that it may not hold what was hashed then.
jq_is_touched() { [ -n "$(find -L "$@" -cnewer "${jq_note_file%/*/*}/specs" -print -quit 2>/dev/null)" ]; }

# Succeeds if a file no longer has the hash that jq_hashes gives for its position. Reading more than 64 MiB could take the job past its time limit.
jq_is_edited() {
    [ -f "$1" ] && jq_is_touched "$1" || return 1
    if [ -n "$(find -L "$1" -size +131072)" ]; then
        [ -n "$(find -L "$1" -newer "${jq_note_file%/*/*}/specs")" ]
    else
        case ",${jq_hashes-}" in *",$jq_position=$({ sha256sum <"$1"; } 2>/dev/null | cut -c 1-64)"*) return 1 ;; esac
    fi
}

jq_is_gone() { [ ! -e "$1" ]; }

# Files get their times from a clock that lags by some milliseconds. An edit after a brief job must not seem older than its start.
jq_let_clock_tick() { sleep 0.02 2>/dev/null || sleep 1; }

jq_note_touched_inputs() {
    jq_note_file=$1
    shift
    ! jq_is_touched "$@" || { jq_note_inputs touched "$jq_note_file" "$@"; jq_let_clock_tick; }
}

# Notes in the file $1 which of the inputs from $3 on hold something else now. $2 lists the hashes that they had, by position.
jq_note_edited_inputs() {
    jq_note_file=$1 jq_hashes=$2
    shift 2
    ! jq_is_touched "$@" || jq_note_inputs edited "$jq_note_file" "$@"
}
