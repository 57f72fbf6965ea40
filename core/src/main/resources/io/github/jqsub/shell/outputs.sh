# shellcheck shell=sh
# Succeeds if all these declared outputs exist, and otherwise prints the names of those that do not. Another node may have written them.
jq_has_outputs() {
    jq_lacks_output=
    for jq_path; do
        [ -e "$jq_path" ] || jq_refresh "${jq_path%/*}"
        [ -e "$jq_path" ] || { printf 'jqsub: this declared output is missing: %s\n' "$jq_path"; jq_lacks_output=1; }
    done
    [ -z "$jq_lacks_output" ]
}
