# Runs one task of a submission and records how it went. POSIX sh; docs/spool.md describes the files.
# Set above: jq_dir, jq_env, jq_token, jq_per, jq_needs, jq_list, jq_attempt, jq_reserved, jq_task, jq_id, jq_oom, jq_lag,
# jq_cgroups, jq_wall, jq_passed, jq_forward, and the dialect's functions jq_epilogue, jq_leave_array and jq_seconds_left.

# Where sh is bash, these could come from the user's login and change what this script does. The program gets its variables later.
unset TMOUT FUNCNEST EXECIGNORE
unset -f cd command date df echo grep head kill ls printf read sleep tail touch true wait wc

# A signal is only noted: the scheduler signals the program itself. Each note has a variable, since a trap may run at any time.
jq_note() { eval "jq_is_$1=1"; }
jq_forget() { eval "jq_is_$1="; }
jq_noted() { eval "[ -n \"\$jq_is_$1\" ]"; }
for jq_s in CONT TERM USR1 USR2 XCPU HUP INT; do
    trap "jq_is_$jq_s=1" $jq_s
done
jq_is_ending() { [ -n "$jq_is_TERM$jq_is_USR2$jq_is_HUP$jq_is_INT" ]; }

@refresh.sh@

{ read -r jq_host </proc/sys/kernel/hostname; } 2>/dev/null || jq_host=$(uname -n)
jq_file=$jq_dir/$jq_token.t$(((jq_task - 1) / jq_per))
jq_waited=0
until [ -r "$jq_file" ] || { jq_refresh "$jq_dir"; [ -r "$jq_file" ]; }; do
    if [ $jq_waited -ge 30 ] || jq_is_ending; then
        printf 'jqsub: %s cannot see the spool at %s\n' "$jq_host" "$jq_dir" >&2
        exit 97
    fi
    sleep 1
    jq_waited=$((jq_waited + 1))
done
unset JQSUB_INDEX
jq_in=/dev/null jq_out= jq_err= jq_join= jq_rerun= jq_warn= jq_shell= jq_timer= jq_java= jq_child= jq_array= jq_keeps_out= jq_keeps_err=
jq_own_files() { :; }
jq_own_variables() { :; }
. "$jq_file"
jq_record=$jq_dir/$jq_index.$jq_attempt
export JQSUB_JOB_ID="${jq_dir##*/}-$jq_index" JQSUB_ATTEMPT="$jq_attempt" JQSUB_HOST="$jq_host"

# Leaves a notice with every driver that follows this job.
jq_tell() {
    for jq_s in "$jq_dir"/drivers/*; do
        true >"${jq_dir%/jobs/*}/inbox/${jq_s##*/}/$JQSUB_JOB_ID.$jq_attempt.$1"
    done 2>/dev/null
}

# Makes the record, unless another copy of this job has.
jq_claim() {
    set -C
    { printf '%s;\n' "$1" >"$jq_record"; } 2>/dev/null
    jq_s=$?
    set +C
    return $jq_s
}

# Returns 0 if the record $1 shows a success, 1 if it shows a failure, and 2 if it does not say.
jq_verdict() {
    jq_last=
    { while read -r jq_line; do jq_last=$jq_line; done <"$1"; } 2>/dev/null
    case $jq_last in
    'end 0 - '*';' | 'succeeded;') return 0 ;;
    'end '[1-9]*';' | 'end '*OOM*';' | 'end '*WARNED*';' | 'end '*PREEMPTED*';' | 'failed;' | 'skipped;' | 'sealed;') return 1 ;;
    esac
    return 2
}

# The same for the last attempt of the parent $1.
jq_parent() {
    jq_s=1
    while [ -e "$1.$((jq_s + 1))" ]; do jq_s=$((jq_s + 1)); done
    jq_verdict "$1.$jq_s"
}

# The first task to get through a long list spares the others. Anything but a success may rest on a record that a cache hides.
if [ $jq_needs -gt 0 ] && [ ! -e "$jq_dir/$jq_list.met" ]; then
    jq_code=0
    while read -r jq_p; do
        jq_p=${jq_dir%/*}/$jq_p
        until jq_parent "$jq_p" || { jq_refresh "${jq_p%/*}"; jq_parent "$jq_p"; }; do
            if [ $? = 1 ]; then
                jq_claim skipped
                jq_tell end
                exit 1
            elif [ $jq_waited -ge 60 ] || jq_is_ending; then
                break 2
            fi
            sleep 1
            jq_waited=$((jq_waited + 1))
        done
        jq_code=$((jq_code + 1))
    done <"$jq_dir/$jq_list.needs"
    if [ $jq_code != $jq_needs ]; then
        jq_tell ask
        exit 95
    fi
    [ $jq_needs -lt 10 ] || true >"$jq_dir/$jq_list.met"
fi

# Loading a locale would be a fifth of what date and wc cost.
jq_time=$(LC_ALL=C date +%s.%N)
jq_start="start $jq_token ${jq_id:--} ${jq_time:-0} $jq_host"
jq_first=$jq_attempt
if ! jq_claim "$jq_start"; then
    if ! { read -r jq_line <"$jq_record"; } 2>/dev/null; then
        printf 'jqsub: %s cannot write to the spool at %s\n' "$jq_host" "$jq_dir" >&2
        exit 97
    fi
    # The scheduler has started the same job again. A success stands, since its children may have run.
    case $jq_line in "start $jq_token $jq_id "*) ;; *) exit 0 ;; esac
    ! jq_verdict "$jq_record" || exit 0
    [ -n "$jq_rerun" ] || exit 96
    printf '%s;\n' "$jq_start" >>"$jq_record" || exit 97
    jq_first=
fi
# An NFS 4 server lends a file to its reader unless a writer has it open, and taking it back would delay the end by 0.1 s.
command exec 9>>"$jq_record"
jq_tell start

# A cgroup on the way to this process's is the job's own if it has one of the job's names.
@kills.sh@
jq_own= jq_p=$jq_group
set -f
while [ -n "$jq_p" ]; do
    for jq_s in $jq_cgroups; do
        case ${jq_p##*/} in $jq_s | $jq_s[.[]* | job[_-]$jq_s | job[_-]$jq_s.*) jq_own=$jq_p ;; esac
    done
    jq_p=${jq_p%/*}
done
set +f
# A scheduler that polices memory by itself says so in its log.
jq_count_logged() {
    jq_logged=0
    for jq_p in "$jq_dir/$jq_token.log" "$jq_dir/$jq_token.$jq_native.log"; do
        [ -z "$jq_oom" ] || [ ! -s "$jq_p" ] || jq_logged=$(grep -c -F -e "$jq_oom" "$jq_p")
    done
}
jq_count_kills "$jq_own"
jq_count_logged
jq_kills_before=$jq_kills jq_logged_before=$jq_logged

@exec.sh@

# Runs jq_text in bash, which reads it from the file, so that it shows on no command line.
jq_bash() {
    exec bash -c 'jq_task=$2; . "$1"; [ -z "${jq_warn-}" ] || trap : USR1
    [ -z "$4" ] || { jq_functions=$(. "$3" 2>/dev/null; printf %s "$jq_functions"); eval "$jq_functions"; }
    set --
    @prelude.bash@
    eval "$jq_text"' jqsub "$jq_file" "$jq_task" "$jq_env" "${jq_functions:+1}"
}

@warning.sh@

@logs.sh@
jq_own_files
jq_out=${jq_out:-$jq_dir/$jq_index.out}
jq_err=${jq_err:-$jq_dir/$jq_index.err}
[ -z "$jq_join" ] || jq_err=$jq_out
if [ "$jq_first" = 1 ]; then
    [ -n "$jq_keeps_out" ] || true >"$jq_out"
    [ -n "$jq_keeps_err$jq_join" ] || true >"$jq_err"
fi
jq_hold_logs

@java-oom.sh@
jq_err_before=0
[ ! -s "$jq_err" ] || [ ! -f "$jq_err" ] || jq_err_before=$(wc -c <"$jq_err")

# The variables may be missing for a moment, while one driver removes them and another has just come to need them.
for jq_s in 1 2 3 4 5; do
    [ -r "$jq_env" ] || jq_refresh "${jq_env%/*}"
    [ ! -r "$jq_env" ] || break
    sleep 1
done

# This node may remember files as missing that were made since. Opening the directory is enough unless that was just now.
if [ -n "$jq_child" ] || [ ! -d "$jq_cwd" ]; then jq_refresh "$jq_cwd"; else { true <"$jq_cwd"; } 2>/dev/null; fi

# A job that is already being ended does not start.
jq_program() {
    exec 2>>"$jq_err" >>"$jq_out" <"$jq_in" 9>&-
    [ -z "$jq_is_TERM" ] || exit 143
    if ! cd "$jq_cwd" 2>/dev/null; then
        printf 'jqsub: %s cannot enter the directory %s\n' "$jq_host" "$jq_cwd" >&2
        exit 1
    fi
    if [ ! -r "$jq_env" ]; then
        printf 'jqsub: the variables that this job inherits are missing from the spool: %s\n' "$jq_env" >&2
        exit 1
    fi
    if [ -n "$jq_warn" ]; then
        jq_p=$(exec sh -c 'echo $PPID')
        (
            jq_warn_later "$jq_p" </dev/null >/dev/null 2>&1 &
            echo "timer $!;" >>"$jq_record"
        )
    fi
    if [ -n "$jq_passed" ]; then jq_functions=1; else . "$jq_env"; fi
    [ -n "$jq_array" ] || jq_leave_array
    jq_own_variables
    export JQSUB_START="${jq_time%.*}"
    [ -z "$jq_own" ] || export JQSUB_CGROUP="$jq_own"
    jq_run
}

# A background command ignores INT, so the program runs there only if this shell must pass a signal on to it.
if [ -z "$jq_forward" ]; then
    (jq_program)
    jq_code=$?
else
    jq_program &
    jq_pid=$!
    trap "kill -$jq_forward $jq_pid; jq_again=1; [ $jq_forward != TERM ] || jq_note TERM" $jq_forward
    until jq_again=; wait $jq_pid; jq_code=$?; [ -z "$jq_again" ] && ! kill -0 $jq_pid 2>/dev/null; do :; done
fi

if [ -n "$jq_warn" ]; then
    while read -r jq_line; do
        case $jq_line in
        start*) jq_is_WARNED= jq_timer= ;;
        timer*) jq_timer=${jq_line#timer } ;;
        warned*) jq_is_WARNED=1 ;;
        esac
    done <"$jq_record"
    [ -z "$jq_timer" ] || jq_noted WARNED || kill "${jq_timer%;}" 2>/dev/null
fi
# The signal that ended the program may still be on its way here. Slurm sends CONT just ahead of TERM, but also after a suspension.
[ "$jq_lag" = 0.0 ] || sleep "$jq_lag"
[ -z "$jq_is_CONT" ] || jq_noted TERM || sleep 2
jq_count_kills "$jq_own"
jq_count_logged
if [ $((jq_logged > jq_logged_before)) = 1 ] ||
    { [ $jq_kills -gt $jq_kills_before ] && { [ -n "$jq_own" ] || [ $jq_code = 137 ]; }; }; then
    jq_note OOM
elif [ -n "$jq_java" ] && [ $jq_code != 0 ] && jq_java_oom "$jq_err" $jq_err_before; then
    jq_note OOM
fi
jq_began=${jq_time%.*}
jq_epilogue
jq_noted TERM || jq_forget CONT
jq_peak=0 jq_out_size=0 jq_err_size=0
for jq_p in "$jq_own/memory.peak" "$jq_own/memory.max_usage_in_bytes"; do
    [ ! -r "$jq_p" ] || read -r jq_peak <"$jq_p"
done
[ ! -s "$jq_out" ] || [ ! -f "$jq_out" ] || jq_out_size=$(LC_ALL=C wc -c <"$jq_out")
[ ! -s "$jq_err" ] || [ ! -f "$jq_err" ] || jq_err_size=$(LC_ALL=C wc -c <"$jq_err")
jq_time=$(LC_ALL=C date +%s.%N)
jq_notes=-
for jq_s in CONT TERM USR1 USR2 XCPU HUP INT WARNED OOM PREEMPTED ASK; do
    ! jq_noted $jq_s || jq_notes=$jq_notes,$jq_s
done
{
    times
    echo "end $jq_code $jq_notes ${jq_time:-0} ${jq_out_size:-0} ${jq_err_size:-0} ${jq_peak:-0};"
} >>"$jq_record" || {
    printf 'jqsub: the program exited with %s, but %s cannot write that to the spool at %s\n' $jq_code "$jq_host" "$jq_dir" >&2
    exit 97
}
jq_tell end

# The scheduler must not see a success that was none, nor a code that it gives a meaning of its own.
case $jq_code$jq_notes in 0*OOM* | 0*WARNED* | 0*PREEMPTED*) exit 1 ;; esac
case ,95,96,97$jq_reserved in *,$jq_code,*) exit 1 ;; esac
exit $jq_code
