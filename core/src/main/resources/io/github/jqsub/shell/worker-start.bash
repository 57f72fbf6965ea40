# shellcheck shell=bash
# Starts a pool's worker in a bash that the user's environment cannot change. With -p, bash takes no functions, options
# or start-up file from there. The variables that it would still obey travel under other names, and the tasks get them back.
# So do exported functions, which a plain sh between the worker and a task would drop.
jq_words=() jq_kept=()
for jq_variable in TMOUT POSIXLY_CORRECT POSIX_PEDANTIC FUNCNEST EXECIGNORE BASH_COMPAT BASH_XTRACEFD GLOBIGNORE; do
    if [[ -n ${!jq_variable+set} ]]; then
        jq_words+=(-u "$jq_variable") jq_kept+=("JQSUB_KEPT_$jq_variable=${!jq_variable}")
    fi
done
JQSUB_POOL_FUNCTIONS=$(export -pf) exec env -u SHELLOPTS ${jq_words[@]+"${jq_words[@]}" "${jq_kept[@]}"} bash -p "$JQSUB_POOL/worker.$JQSUB_POOL_ROUND"
