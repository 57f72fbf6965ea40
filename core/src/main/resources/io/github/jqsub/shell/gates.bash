# shellcheck shell=bash disable=SC1007,SC2004,SC2015,SC2030,SC2031,SC2034,SC2086,SC2154
# A driver opens a deal when its tasks' parents have ended. While there is no driver, the workers find that out themselves.

jq_beat= jq_beat_at=$SECONDS jq_is_driverless= jq_scan_at=0 jq_has_news=

# A driver changes the file "beat" each second while deals wait for parents, and writes "closed" there as it leaves.
jq_feel_for_driver() {
    local jq_now=
    read -r jq_now <"$jq_pool/beat"
    [[ $jq_now = "$jq_beat" && ${#jq_gated[*]} -gt 0 ]] || jq_beat=$jq_now jq_beat_at=$SECONDS
    jq_is_driverless= jq_is_closed=$jq_is_farm
    [[ $((SECONDS - jq_beat_at)) -le 3 ]] || jq_is_driverless=1
    [[ $jq_now != closed ]] || jq_is_driverless=1 jq_is_closed=1
}

# Reads lines "deal NAME" and, after each, the lines of its file of parents: batch, index, "success" or "end", and "once" or
# "retries". Prints them again, but for the parents whose success a log shows, and with "failed" after those whose failure one shows.
jq_look_in_logs() {
    JQSUB_JOBS=$jq_jobs awk '
        function load(batch,    command, line, word) {
            loaded[batch]
            command = "cat \"$JQSUB_JOBS\"/" batch "/farm/logs/* 2>/dev/null"
            while ((command | getline line) > 0) {
                if (line !~ /;$/ || split(line, word, /[ ;]/) < 4) continue
                if (word[1] == "e" && word[4] == "0") succeeded[batch, word[3]]
                else if (word[1] == "k" || word[1] == "e" && word[4] !~ /^[tm]/) failed[batch, word[3]]
                else if (word[1] == "e") limited[batch, word[3]]
            }
            close(command)
        }
        $1 != "deal" && !($1 in loaded) { load($1) }
        ($1, $2) in succeeded { next }
        { print $0, (($1, $2) in failed || ($1, $2) in limited && $4 == "once") ? "failed" : "" }'
}

# Succeeds if it has opened any deal. One whose parent failed is opened too, and its tasks are then logged as skipped.
jq_open_gates() {
    [[ -n $jq_is_driverless && ($SECONDS -ge $jq_scan_at || (-n $jq_has_news && $SECONDS -ge $((jq_scan_at - 1)))) ]] || return 1
    local jq_began=$SECONDS jq_opened=${#jq_ready[*]} jq_deal jq_fields jq_fate jq_batch jq_index jq_need jq_tries jq_logged
    for jq_deal in "${jq_gated[@]}"; do
        jq_fields=jq_deal_$jq_deal
        echo deal $jq_deal
        # A list that cannot be read must not pass for an empty one.
        { while read -r jq_line; do echo "$jq_line"; done <"$jq_jobs/${!jq_fields%% *}/farm/$jq_deal.parents"; } 2>/dev/null || echo - 0 end retries
    done | jq_look_in_logs >"$jq_local/parents" && echo deal >>"$jq_local/parents" || return 1
    jq_fate=waiting
    while read -r jq_batch jq_index jq_need jq_tries jq_logged; do
        if [[ $jq_batch = deal ]]; then
            [[ $jq_fate != doomed ]] || printf -v "jq_doomed_$jq_deal" skip
            [[ $jq_fate = waiting ]] || { jq_ungate $jq_deal; jq_ready+=("$jq_deal"); }
            jq_deal=$jq_index jq_fate=run
            continue
        elif [[ -z $jq_logged ]]; then
            # On NFS, a name that was missing stays so until its directory is opened.
            { true <"$jq_jobs/$jq_batch"; } 2>/dev/null
            jq_last_verdict "$jq_jobs/$jq_batch/$jq_index"
            case $?$jq_tries in 0*) continue ;; 1once) jq_logged=failed ;; esac
        fi
        if [[ -z $jq_logged ]]; then
            [[ $jq_fate = doomed ]] || jq_fate=waiting
        elif [[ $jq_need = success ]]; then
            jq_fate=doomed
        fi
    done <"$jq_local/parents"
    jq_scan_at=$((SECONDS + 1 + 4 * (SECONDS - jq_began))) jq_has_news=
    [[ ${#jq_ready[*]} -gt $jq_opened ]]
}
