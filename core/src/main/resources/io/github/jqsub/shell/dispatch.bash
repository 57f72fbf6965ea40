# shellcheck shell=bash disable=SC1007,SC2004,SC2015,SC2034,SC2086,SC2154,SC2206
# The part of a worker that claims blocks and starts them. Deals are served in order. One that does not fit into what is free
# is waited for and not passed over, so that large tasks do not starve.

# By slot: its process; and while it has a block, the block's number among this worker's, and "batch attempt CPUs MiB GPUs...".
jq_pid_of=() jq_serial_of=() jq_block_of=()
jq_idle_slots=() jq_blocks_started=0 jq_block=0 jq_trailed= jq_too_long=

# Notes in the trail that a batch's log has news of this worker. The word "last" says that the deal has no more blocks to claim.
jq_leave_trail() {
    echo "${jq_break}t $1 $2 $3;" >>"$jq_trail" && { [[ -z $jq_must_force ]] || jq_force "$jq_trail"; } ||
        { jq_is_retiring=1 jq_exit_code=1; return 1; }
}

# Tries for the next block of the deal $1, whose fields follow. It is told first, since the worker may die with the claim.
jq_claim() {
    local jq_farm=$jq_jobs/$2/farm jq_last=- jq_begun=jq_begun_$2
    [[ $((jq_block + 1)) -lt $3 ]] || jq_last=last
    if [[ -z ${!jq_begun} ]]; then
        # If the batch is gone or the disk is full, the driver will find out as it deals the tasks again.
        echo "h - 1 $JQSUB_HOST;" >>"$jq_farm/logs/$jq_name" || { jq_leave_trail - $1 last; jq_block=$3; return 1; }
        printf -v $jq_begun 1
    fi
    [[ $jq_trailed = "$1" && $jq_last = - ]] || jq_leave_trail $2 $1 $jq_last || return
    jq_trailed=$1
    set -C
    { true >"$jq_farm/$1.c$jq_block"; } 2>/dev/null
    jq_last=$?
    set +C
    return $jq_last
}

jq_dispatch() {
    local jq_deal jq_fields jq_claims jq_need_cpus jq_need_mib jq_need_gpus
    while [[ $jq_first -lt ${#jq_ready[*]} && -z $jq_is_retiring ]]; do
        jq_deal=${jq_ready[jq_first]} jq_fields=jq_deal_$jq_deal jq_is_doomed=jq_doomed_$jq_deal
        set -- ${!jq_fields}
        jq_claims=$jq_jobs/$1/farm/$jq_deal.c
        [[ $jq_block -gt 0 || ! -e $jq_claims$((${2:-1} - 1)) ]] || jq_block=$2
        while [[ $jq_block -lt $2 && -e $jq_claims$jq_block ]]; do jq_block=$((jq_block + 1)); done
        if [[ $jq_block -lt $2 && -n $jq_deadline && $6 -gt $((jq_deadline - SECONDS)) && $6 -gt 0 ]]; then
            jq_too_long=$jq_claims$(($2 - 1)) jq_block=$2
        fi
        if [[ $jq_block -ge $2 ]]; then
            unset $jq_fields
            jq_first=$((jq_first + 1)) jq_block=0
            continue
        fi
        jq_need_cpus=$(($3 < jq_cpus ? $3 : jq_cpus)) jq_need_mib=$(($4 < jq_mib ? $4 : jq_mib)) jq_need_gpus=$5
        [[ $jq_need_cpus -le $jq_free_cpus && $jq_need_mib -le $jq_free_mib && $jq_need_gpus -le ${#jq_free_gpus[*]} ]] || return 0
        ! jq_claim $jq_deal "$@" || jq_start_block $jq_deal "$@"
        jq_block=$((jq_block + 1))
    done
    [[ ${#jq_gated[*]} = 0 || $jq_free_cpus = 0 ]] || ! jq_open_gates || jq_dispatch
}

# Gives the block just claimed to an idle slot, or to a new one.
jq_start_block() {
    local jq_slot jq_own_gpus=("${jq_free_gpus[@]:0:jq_need_gpus}") jq_visible=all
    if [[ ${#jq_idle_slots[*]} -gt 0 ]]; then
        jq_slot=${jq_idle_slots[${#jq_idle_slots[*]} - 1]}
        unset "jq_idle_slots[${#jq_idle_slots[*]} - 1]"
    else
        jq_slot=${#jq_pid_of[*]}
        mkfifo "$jq_local/$jq_slot.blocks" || exit
        exec 6<>"$jq_local/$jq_slot.blocks"
        jq_serve $jq_slot &
        jq_pid_of[jq_slot]=$!
        exec 6>&-
    fi
    # A farm's task that asks for no GPU may use all of its worker's.
    [[ $jq_gpus = 0 || $jq_is_farm$jq_need_gpus = 10 ]] || printf -v jq_visible %s, "${jq_own_gpus[@]}"
    jq_free_cpus=$((jq_free_cpus - jq_need_cpus)) jq_free_mib=$((jq_free_mib - jq_need_mib))
    jq_free_gpus=("${jq_free_gpus[@]:jq_need_gpus}")
    jq_serial_of[jq_slot]=$((++jq_blocks_started))
    jq_block_of[jq_slot]="$2 $8 $jq_need_cpus $jq_need_mib ${jq_own_gpus[*]}"
    echo "$jq_blocks_started $2 $1 $jq_block $8 $7 $jq_visible ${!jq_is_doomed}" 1<>"$jq_local/$jq_slot.blocks"
}

# Takes back what a slot's block had.
jq_free_slot() {
    set -- $1 ${jq_block_of[$1]}
    jq_idle_slots[${#jq_idle_slots[*]}]=$1
    unset "jq_block_of[$1]" "jq_serial_of[$1]" "jq_timed_task[$1]"
    jq_free_cpus=$((jq_free_cpus + $4)) jq_free_mib=$((jq_free_mib + $5)) jq_free_gpus+=("${@:6}") jq_has_news=1
}

# Succeeds if a worker that runs nothing should end. Once no more tasks will come, it stays only for as long as a driver
# needs to deal again what waits behind a long task. It also makes way for a fresh one that has the time which tasks ask for.
jq_is_unneeded() {
    local jq_idle=$((SECONDS - jq_busy_at))
    [[ -z $jq_is_retiring && $jq_idle -le $jq_idle_limit ]] || return 0
    if [[ ${#jq_gated[*]} = 0 || -z $jq_is_driverless ]]; then
        [[ -z $jq_too_long || -e $jq_too_long ]] || return 0
    fi
    [[ -n $jq_is_closed && ${#jq_gated[*]} = 0 && $jq_idle -gt 2 ]]
}
