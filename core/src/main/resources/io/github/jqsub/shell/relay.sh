# shellcheck shell=sh disable=SC2034,SC2154
# Lets a continued job go on with no driver: each attempt that needs more time submits the next.
#
# The next attempt counts only if the record of this one names it, and has an end. So one that was submitted as the job was being
# cancelled, or whose submit command got no answer, exits without running.
#
# Relay.java defines jq_submit, and for each continued task jq_next_header, jq_attempts, jq_stop_lead and jq_repeats_failures.

# Exits unless the attempt before this one has handed over to it.
jq_await_handover() {
    jq_before=$jq_dir/$jq_index.$((jq_attempt - 1))
    while :; do
        jq_is_named='' jq_is_over=''
        { while read -r jq_line; do
            case $jq_line in "next $jq_token "*) jq_is_named=1 ;; end*';') jq_is_over=1 ;; esac
        done <"$jq_before"; } 2>/dev/null
        [ -z "$jq_is_over" ] || { [ -n "$jq_is_named" ] && return; } || exit 0
        [ "$jq_waited" -lt 60 ] && ! jq_is_ending || exit 95
        jq_refresh "$jq_dir"
        sleep 1
        jq_waited=$((jq_waited + 1))
    done
}

# Submits the next attempt, and leaves the record's line for it in jq_sequel. What the command complains of goes to the scheduler's log.
jq_submit_next() {
    jq_next_token=jq$(LC_ALL=C tr -dc a-z2-7 </dev/urandom 2>/dev/null | head -c 12)
    [ ${#jq_next_token} = 14 ] && [ -r "$jq_dir/$jq_first_token.next" ] && jq_answer=$({
        jq_next_header
        echo "jq_token=$jq_next_token jq_first_token=$jq_first_token jq_attempt=$((jq_attempt + 1)) jq_task=$jq_task"
        cat "$jq_dir/$jq_first_token.next"
    } | jq_submit 9>&-) || return
    jq_sequel="next $jq_next_token $jq_next_index $(printf %s "$jq_answer" | tr '\r\n' '[\t*]');"
}

# Decides from jq_code and jq_notes what follows this attempt. After a signal that ends the job, or a lack of memory, only a driver can tell.
jq_decide_sequel() {
    ! jq_noted CANCELLED || jq_sequel='last;'
    ! jq_is_ending || return 0
    case $jq_notes in
    *OOM* | *PREEMPTED* | *ASK*) ;;
    - | -,MISSING)
        # These codes may be the answer to a signal of the scheduler's that this shell has missed.
        case $jq_code,$jq_repeats_failures in 137,* | 138,* | 140,* | 143,* | 152,* | *,1) ;; *) jq_sequel='last;' ;; esac
        [ "$jq_code$jq_notes" != 0- ] && [ "$jq_attempt" -lt "$jq_attempts" ] || jq_sequel='last;'
        ;;
    *WARNED* | *MORE*)
        if [ "$jq_attempt" -ge "$jq_attempts" ]; then
            jq_sequel='last;'
        else
            for jq_pause in 1 3 ''; do
                jq_submit_next || jq_is_ending || [ -z "$jq_pause" ] || { sleep "$jq_pause"; ! jq_is_ending && continue; }
                break
            done
            ! jq_is_ending || jq_sequel=
        fi
        ;;
    esac
}
