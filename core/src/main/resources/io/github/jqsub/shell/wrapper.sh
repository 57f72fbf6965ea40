# Runs one task of a submission and records how it went. POSIX sh; docs/spool.md describes the files.
#
# Wrapper.java sets these above:
#   jq_dir                 the batch's directory
#   jq_token, jq_attempt   the submission, and the attempt that its jobs are at
#   jq_first_token         the submission whose files hold the commands; another one if an attempt has submitted this one
#   jq_id, jq_native       the scheduler's id of this job, and its index in an array
#   jq_task                the job's position in the submission, from 1
#   jq_tasks_per_file      how many jobs each file of commands holds
#   jq_parent_list         the name of the list of parents, of which there are jq_parent_count
#   jq_env, jq_passed      the script with the inherited variables, and whether the scheduler has passed those on
#   jq_scheduler_log       the scheduler's own log of this job; jq_tidies says that empty files are removed
# and these from the dialect's traits:
#   jq_end_signals         the signals that announce a job's end
#   jq_herald              a signal that comes just ahead of TERM, but also alone
#   jq_forward, jq_lag     a signal to pass on to the program, and how late a signal may reach this shell
#   jq_reserved            the exit codes that must not reach the scheduler
#   jq_oom, jq_cgroups     the log's words for a kill for memory, and the names of the job's cgroup
#   jq_counts_suspension   whether the time limit runs on while the job is suspended
#   jq_step_launcher       a launcher whose ranks only the scheduler can signal
#   jq_epilogue, jq_leave_array, jq_seconds_left, jq_signal_steps   functions
# The file of commands sets these for the task, beside its directory and streams:
#   jq_run, jq_test        functions that become the program, and the test of a continued job, whose text is jq_until
#   jq_check_inputs, jq_check_outputs   functions that look at its declared files
#   jq_more_code           the exit code that asks for more time
#   jq_limit, jq_lead      its seconds, and how many of them are left when it gets jq_warn_signal
#   jq_scheduler_warns     whether the scheduler sends that warning instead
#   jq_attempts            set only if it submits its own attempts; relay.sh has the rest
#
# Descriptor  Leads to
#  6, 7       what a dialect holds open of a script's logs
#  9          the record, for as long as the program runs

# Where sh is bash, these could come from the user's login and change what this script does. The program gets its variables later.
unset TMOUT FUNCNEST EXECIGNORE
unset -f cat cd command cut date df echo env find grep head kill ls mkdir pgrep printf read readlink rm sed sleep tail touch tr true wait wc

# A signal is only noted: the scheduler signals the program itself. Each note has a variable, since a trap may run at any time.
jq_note() { eval "jq_is_$1=1"; }
jq_forget() { eval "jq_is_$1="; }
jq_noted() { eval "[ -n \"\$jq_is_$1\" ]"; }
jq_signals="$jq_herald TERM USR1 USR2 XCPU HUP INT"
for jq_signal in $jq_end_signals; do
    case "$jq_signals " in *" $jq_signal "*) ;; *) jq_signals="$jq_signals $jq_signal" ;; esac
done
for jq_signal in $jq_signals; do
    trap "jq_is_$jq_signal=1" $jq_signal
done
jq_is_ending() {
    for jq_signal in $jq_end_signals; do
        ! jq_noted $jq_signal || return 0
    done
    return 1
}

@refresh.sh@

{ read -r jq_host </proc/sys/kernel/hostname; } 2>/dev/null || jq_host=$(uname -n)
jq_file=$jq_dir/$jq_first_token.t$(((jq_task - 1) / jq_tasks_per_file))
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
jq_in=/dev/null jq_out= jq_err= jq_join= jq_rerun= jq_shell= jq_timer= jq_java= jq_child= jq_array= jq_keeps_out= jq_keeps_err=
jq_lead= jq_stop_lead= jq_attempts= jq_more_code= jq_until= jq_testing= jq_scheduler_warns= jq_sequel=
jq_own_files() { :; }
jq_own_variables() { :; }
jq_check_inputs() { :; }
jq_check_outputs() { :; }
. "$jq_file"
jq_record=$jq_dir/$jq_index.$jq_attempt
export JQSUB_JOB_ID="${jq_dir##*/}-$jq_index" JQSUB_ATTEMPT="$jq_attempt" JQSUB_HOST="$jq_host"

# Leaves a notice with every driver that follows this job.
jq_tell() {
    for jq_driver in "$jq_dir"/drivers/*; do
        true >"${jq_dir%/jobs/*}/inbox/${jq_driver##*/}/$JQSUB_JOB_ID.$jq_attempt.$1"
    done 2>/dev/null
}

# Makes the record, unless another copy of this job has.
jq_claim() {
    set -C
    { printf '%s;\n' "$1" >"$jq_record"; } 2>/dev/null
    jq_claimed=$?
    set +C
    return $jq_claimed
}

@verdict.sh@

@gate.sh@

[ $jq_token = $jq_first_token ] || jq_await_handover

# The first task to get through a long list spares the others. Anything but a success may rest on a record that a cache hides.
if [ $jq_parent_count -gt 0 ] && [ ! -e "$jq_dir/$jq_parent_list.met" ]; then
    jq_met=0
    while read -r jq_parent; do
        jq_parent=${jq_dir%/*}/$jq_parent
        until jq_last_verdict "$jq_parent" || { jq_refresh "${jq_parent%/*}"; jq_last_verdict "$jq_parent"; }; do
            if [ $? = 1 ]; then
                jq_claim skipped
                jq_tell end
                jq_open_gates
                exit 1
            elif [ $jq_waited -ge 60 ] || jq_is_ending; then
                break 2
            fi
            sleep 1
            jq_waited=$((jq_waited + 1))
        done
        jq_met=$((jq_met + 1))
    done <"$jq_dir/$jq_parent_list.needs"
    if [ $jq_met != $jq_parent_count ]; then
        jq_tell ask
        exit 95
    fi
    [ $jq_parent_count -lt 10 ] || true >"$jq_dir/$jq_parent_list.met"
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
jq_job_cgroup= jq_cgroup=$jq_group
set -f
while [ -n "$jq_cgroup" ]; do
    for jq_pattern in $jq_cgroups; do
        case ${jq_cgroup##*/} in $jq_pattern | $jq_pattern[.[]* | job[_-]$jq_pattern | job[_-]$jq_pattern.*) jq_job_cgroup=$jq_cgroup ;; esac
    done
    jq_cgroup=${jq_cgroup%/*}
done
set +f
# A scheduler that polices memory by itself says so in its log.
jq_count_logged() {
    jq_logged=0
    [ -z "$jq_oom" ] || [ ! -s "$jq_scheduler_log" ] || jq_logged=$(grep -c -F -e "$jq_oom" "$jq_scheduler_log")
}
jq_count_kills "$jq_job_cgroup"
jq_count_logged
jq_kills_before=$jq_kills jq_logged_before=$jq_logged

@exec.sh@

# Runs jq_text in bash, which reads it from the file, so that it shows on no command line.
jq_bash() {
    exec bash -c 'jq_task=$2; . "$1"; [ -z "${jq_lead-}" ] || trap : USR1; [ -z "$5" ] || { jq_text=$jq_until; bash -n -O extglob <<<"$jq_text" || exit 126; }
    [ -z "$4" ] || { jq_functions=$(. "$3" 2>/dev/null; printf %s "$jq_functions"); eval "$jq_functions"; }
    set --
    @prelude.bash@
    eval "$jq_text"' jqsub "$jq_file" "$jq_task" "$jq_env" "${jq_functions:+1}" "$jq_testing"
}

@warning.sh@

@declared.sh@

@logs.sh@
[ "$jq_first" != 1 ] || jq_check_inputs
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
for jq_try in 1 2 3 4 5; do
    [ -r "$jq_env" ] || jq_refresh "${jq_env%/*}"
    [ ! -r "$jq_env" ] || break
    sleep 1
done

# This node may remember files as missing that were made since. Opening the directory is enough unless that was just now.
if [ -n "$jq_child" ] || [ ! -d "$jq_cwd" ]; then jq_refresh "$jq_cwd"; else { true <"$jq_cwd"; } 2>/dev/null; fi

# A job that is already being ended does not start.
jq_program() {
    exec 2>>"$jq_err" >>"$jq_out" <"$jq_in" 9>&-
    ! jq_is_ending || exit 143
    if ! cd "$jq_cwd" 2>/dev/null; then
        printf 'jqsub: %s cannot enter the directory %s\n' "$jq_host" "$jq_cwd" >&2
        exit 1
    fi
    if [ ! -r "$jq_env" ]; then
        printf 'jqsub: the variables that this job inherits are missing from the spool: %s\n' "$jq_env" >&2
        exit 1
    fi
    if [ -n "$jq_lead$jq_stop_lead" ] && [ -z "$jq_testing" ]; then
        jq_program_pid=$(exec sh -c 'echo $PPID')
        (
            jq_warn_later "$jq_program_pid" </dev/null >/dev/null 2>&1 &
            echo "timer $!;" >>"$jq_record"
        )
    fi
    if [ -n "$jq_passed" ]; then jq_functions=1; else . "$jq_env"; fi
    [ -n "$jq_array" ] || jq_leave_array
    jq_own_variables
    export JQSUB_START="${jq_time%.*}"
    [ -z "$jq_job_cgroup" ] || export JQSUB_CGROUP="$jq_job_cgroup"
    [ -z "$jq_testing" ] || { jq_test; } </dev/null >/dev/null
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

if [ -n "$jq_lead$jq_stop_lead" ]; then
    while read -r jq_line; do
        case $jq_line in
        start*) jq_timer= jq_timer_warned= jq_orphans= ;;
        timer*) jq_timer=${jq_line#timer } ;;
        warned*) jq_timer_warned=1 jq_line=${jq_line#warned}; jq_orphans=$jq_orphans${jq_line%;} ;;
        esac
    done <"$jq_record"
    [ -z "${jq_timer%;}" ] || kill "${jq_timer%;}" 2>/dev/null
    [ -z "$jq_timer_warned" ] || jq_note WARNED
    jq_await_orphans $jq_orphans
fi
# A continued job says by its exit code, or by its test, whether it needs more time. A test that cannot be run is a failure.
if [ $jq_code = "$jq_more_code" ]; then
    jq_note MORE
elif [ $jq_code = 0 ] && [ -n "$jq_until" ] && ! jq_is_ending; then
    (jq_testing=1; jq_program)
    case $? in
    0) jq_forget WARNED ;;
    126) jq_code=126; jq_forget WARNED ;;
    127) jq_code=127; jq_forget WARNED ;;
    *) jq_note MORE ;;
    esac
fi
# The signal that ended the program may still be on its way here. After the herald, TERM may follow or not.
[ "$jq_lag" = 0.0 ] || sleep "$jq_lag"
[ -z "$jq_herald" ] || ! jq_noted $jq_herald || jq_noted TERM || sleep 2
jq_count_kills "$jq_job_cgroup"
jq_count_logged
if [ $((jq_logged > jq_logged_before)) = 1 ] ||
    { [ $jq_kills -gt $jq_kills_before ] && { [ -n "$jq_job_cgroup" ] || [ $jq_code = 137 ]; }; }; then
    jq_note OOM
elif [ -n "$jq_java" ] && [ $jq_code != 0 ] && jq_java_oom "$jq_err" $jq_err_before; then
    jq_note OOM
fi
jq_began=${jq_time%.*}
jq_epilogue
[ -z "$jq_herald" ] || jq_noted TERM || jq_forget $jq_herald
[ $jq_code != 0 ] || jq_noted WARNED || jq_noted MORE || jq_is_ending || jq_check_outputs >>"$jq_err" || jq_note MISSING
jq_peak=0 jq_out_size=0 jq_err_size=0
for jq_peak_file in "$jq_job_cgroup/memory.peak" "$jq_job_cgroup/memory.max_usage_in_bytes"; do
    [ ! -r "$jq_peak_file" ] || read -r jq_peak <"$jq_peak_file"
done
[ ! -s "$jq_out" ] || [ ! -f "$jq_out" ] || jq_out_size=$(LC_ALL=C wc -c <"$jq_out")
[ ! -s "$jq_err" ] || [ ! -f "$jq_err" ] || jq_err_size=$(LC_ALL=C wc -c <"$jq_err")
jq_time=$(LC_ALL=C date +%s.%N)
[ -z "$jq_scheduler_warns" ] || [ -z "$jq_attempts" ] || ! jq_noted USR1 || jq_note WARNED
jq_list_notes() {
    jq_notes=-
    for jq_word in $jq_signals WARNED MORE OOM PREEMPTED MISSING ASK; do
        ! jq_noted $jq_word || jq_notes=$jq_notes,$jq_word
    done
}
jq_list_notes
[ -z "$jq_attempts" ] || { jq_decide_sequel; [ -n "$jq_sequel" ] || jq_list_notes; }
# Users have quotas of files, so a task of an array leaves no empty one. After a failure, the scheduler may still write its log.
if [ -n "$jq_tidies" ]; then
    set --
    for jq_path in "$jq_dir/$jq_index.out" "$jq_dir/$jq_index.err"; do
        [ -s "$jq_path" ] || set -- "$@" "$jq_path"
    done
    [ "$jq_code$jq_notes" != 0- ] || [ -s "$jq_scheduler_log" ] || set -- "$@" "$jq_scheduler_log"
    [ $# = 0 ] || rm -f "$@"
fi
{
    [ -z "$jq_sequel" ] || printf '%s\n' "$jq_sequel"
    times
    echo "end $jq_code $jq_notes ${jq_time:-0} ${jq_out_size:-0} ${jq_err_size:-0} ${jq_peak:-0};"
} >>"$jq_record" || {
    printf 'jqsub: the program exited with %s, but %s cannot write that to the spool at %s\n' $jq_code "$jq_host" "$jq_dir" >&2
    exit 97
}
jq_tell end
case $jq_sequel in next*) ;; *) jq_open_gates ;; esac

# The scheduler must not see a success that was none, nor a code that it gives a meaning of its own.
case $jq_code$jq_notes in 0*OOM* | 0*WARNED* | 0*MORE* | 0*PREEMPTED* | 0*MISSING*) exit 1 ;; esac
case ,95,96,97$jq_reserved in *,$jq_code,*) exit 1 ;; esac
exit $jq_code
