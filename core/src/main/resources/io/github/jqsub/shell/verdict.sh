# shellcheck shell=sh
# Returns 0 if the record $1 shows a success, 1 if it shows a failure, and 2 if it does not say.
jq_verdict() {
    jq_last_line=
    { while read -r jq_line; do jq_last_line=$jq_line; done <"$1"; } 2>/dev/null
    case $jq_last_line in
    'end 0 - '*';' | 'succeeded;') return 0 ;;
    'end '[1-9]*';' | 'end '*OOM*';' | 'end '*WARNED*';' | 'end '*MORE*';' | 'end '*PREEMPTED*';' | 'end '*MISSING*';' | 'failed;' | 'skipped;' | 'sealed;') return 1 ;;
    esac
    return 2
}

# The same for the last attempt of the job whose records start with $1.
jq_last_verdict() {
    jq_last_attempt=1
    while [ -e "$1.$((jq_last_attempt + 1))" ]; do jq_last_attempt=$((jq_last_attempt + 1)); done
    jq_verdict "$1.$jq_last_attempt"
}
