# shellcheck shell=sh
# Looks at the files that a job declares, just before and after its program.

# Succeeds if all these declared outputs exist, and otherwise prints the names of those that do not. Another node may have written them.
jq_has_outputs() {
    jq_lacks_output=
    for jq_path; do
        [ -e "$jq_path" ] || jq_refresh "${jq_path%/*}"
        [ -e "$jq_path" ] || { printf 'jqsub: this declared output is missing: %s\n' "$jq_path"; jq_lacks_output=1; }
    done
    [ -z "$jq_lacks_output" ]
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

jq_is_gone() { [ ! -e "$1" ]; }

# Files get their times from a clock that lags by some milliseconds. An edit after a brief job must not seem older than its start.
jq_let_clock_tick() { sleep 0.02 2>/dev/null || sleep 1; }

jq_note_touched_inputs() {
    jq_note_file=$1
    shift
    ! jq_is_touched "$@" || { jq_note_inputs touched "$jq_note_file" "$@"; jq_let_clock_tick; }
}
