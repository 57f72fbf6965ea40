# shellcheck shell=bash disable=SC1007,SC2004,SC2015,SC2034,SC2086,SC2154
# The part of a worker that reads the pool's queue, to which drivers append. A deal is a set of blocks whose tasks ask for
# the same. Bash 3 has no tables by name, so each deal is a variable jq_deal_NAME: batch, blocks, CPUs, MiB, GPUs, seconds, attempt.

# The deals whose tasks may run, from jq_first on; and those that wait for parents, with how many of these are left.
jq_ready=() jq_first=0 jq_gated=() jq_gated_count=0
jq_is_retiring= jq_torn=

# Sets jq_line to the next whole line of the descriptor 7, without its semicolon. A part of one is kept for the next call.
jq_next_line() {
    while read -r -u 7 jq_line; do
        jq_line=$jq_torn$jq_line jq_torn=
        [[ $jq_line != *\; ]] || { jq_line=${jq_line%;}; return 0; }
    done
    jq_torn=$jq_torn$jq_line
    return 1
}

# Takes a deal off the list of those that wait for parents, and fails if it was not there.
jq_ungate() {
    local jq_place=jq_gate_$1
    [[ -n ${!jq_place} ]] || return 1
    unset "jq_gated[${!jq_place}]" $jq_place
}

jq_read_queue() {
    # On NFS, only opening the file shows what is new.
    true <"$jq_pool/queue"
    while jq_next_line; do
        set -- $jq_line
        case $1 in
        deal)
            printf -v "jq_deal_$2" %s "$3 $4 $5 $6 $7 $8 $9"
            # A line that a full disk has torn off is written again with those before it.
            jq_ungate $2
            if [[ ${10} = ready ]]; then
                jq_ready+=("$2")
            else
                jq_gated[++jq_gated_count]=$2
                printf -v "jq_gate_$2" %s $jq_gated_count
            fi
            ;;
        open) ! jq_ungate $2 || jq_ready+=("$2") ;;
        done) jq_ungate $2; unset "jq_deal_$2" ;;
        stop) printf -v "jq_stop_$2_$3" 1 ;;
        signal) jq_signal_task $2 $3 $4 2>/dev/null ;;
        retire) [[ $2 != "$jq_name" ]] || jq_is_retiring=1 ;;
        gone) [[ $2 != "$jq_name" ]] || exit 1 ;;
        esac
    done
}
