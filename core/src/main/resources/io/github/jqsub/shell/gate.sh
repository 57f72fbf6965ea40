# shellcheck shell=sh disable=SC2154
# Releases the children that wait for this job on hold, once all their parents have ended for good. A driver has written a gate for each:
# a file that sets jq_parents and defines jq_release. Each parent writes its end before it looks at the others, so the last one sees all.

# Succeeds if no further run can follow for the parent $1, which is BATCH/INDEX:once or BATCH/INDEX:retries.
jq_is_final() {
    jq_last_verdict "${jq_dir%/*}/${1%:*}"
    case $?,${1##*:},$jq_last_line in 0,* | *,failed\; | *,skipped\; | *,once,sealed\; | *,once,'end '[0-9]*' - '*';' | *,once,'end 0 -,MISSING '*';') return 0 ;; esac
    case $jq_last_line in end*';') grep -qx 'last;' "${jq_dir%/*}/${1%:*}.$jq_last_attempt" ;; *) return 1 ;; esac
}

jq_open_gates() {
    [ -z "$jq_attempts" ] || jq_refresh "$jq_dir"
    [ -d "$jq_dir/gates" ] || return 0
    find "$jq_dir/gates" -type f -exec grep -l -F " ${jq_dir##*/}/$jq_index:" {} + | while IFS= read -r jq_gate; do
        (
            # shellcheck disable=SC1090
            . "$jq_gate"
            for jq_parent in $jq_parents; do
                jq_is_final "$jq_parent" || { jq_refresh "${jq_dir%/*}/${jq_parent%/*}"; jq_is_final "$jq_parent"; } || exit
            done
            jq_release || { sleep 2; jq_release; }
        ) </dev/null >/dev/null 2>&1 9>&-
    done
}
