# shellcheck shell=bash
# Starts a farm's worker in a bash that the user's environment cannot change. With -p, bash takes no functions, options
# or start-up file from there. The variables that it would still obey travel under other names, and the tasks get them back.
# So do exported functions, which a plain sh between the worker and a task would drop.
jq_words=() jq_kept=()
for jq_s in TMOUT POSIXLY_CORRECT POSIX_PEDANTIC FUNCNEST EXECIGNORE BASH_COMPAT BASH_XTRACEFD GLOBIGNORE; do
    if [[ -n ${!jq_s+set} ]]; then
        jq_words+=(-u "$jq_s") jq_kept+=("JQSUB_KEPT_$jq_s=${!jq_s}")
    fi
done
JQSUB_FARM_FUNCTIONS=$(export -pf) exec env -u SHELLOPTS ${jq_words[@]+"${jq_words[@]}" "${jq_kept[@]}"} bash -p "$JQSUB_FARM/worker"
