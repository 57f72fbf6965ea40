# Runs one task of a submission and records how it went. POSIX sh; docs/spool.md describes the files.
# Set above: jq_dir, jq_token, jq_per, jq_needs, jq_list, jq_attempt, jq_reserved, jq_task, jq_id, jq_oom, jq_lag,
# jq_number.

# A signal is only noted: the scheduler signals the program itself. Slurm sends CONT ahead of TERM.
jq_notes=-
for jq_s in CONT TERM USR1 USR2 XCPU HUP INT; do
    trap "jq_notes=\$jq_notes,$jq_s" $jq_s
done

{ read -r jq_host </proc/sys/kernel/hostname; } 2>/dev/null || jq_host=$(uname -n)
jq_file=$jq_dir/$jq_token.t$(((jq_task - 1) / jq_per))
jq_waited=0
until [ -r "$jq_file" ]; do
    if [ $jq_waited -ge 30 ] || [ "$jq_notes" != - ]; then
        printf 'jqsub: %s cannot see the spool at %s\n' "$jq_host" "$jq_dir" >&2
        exit 97
    fi
    sleep 1
    jq_waited=$((jq_waited + 1))
    ls "$jq_dir" >/dev/null 2>&1
done
unset JQSUB_INDEX
jq_env=$jq_dir/env jq_in=/dev/null jq_out= jq_err= jq_join= jq_rerun= jq_warn= jq_shell= jq_timer= jq_java=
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

# Returns 0 if a parent's last attempt succeeded, 1 if it failed, and 2 if its record does not say.
jq_parent() {
    jq_s=1 jq_last=
    while [ -e "$1.$((jq_s + 1))" ]; do jq_s=$((jq_s + 1)); done
    { while read -r jq_line; do jq_last=$jq_line; done <"$1.$jq_s"; } 2>/dev/null
    case $jq_last in
    'end 0 - '*';' | 'succeeded;') return 0 ;;
    'end '[1-9]*';' | 'end '*OOM*';' | 'end '*WARNED*';' | 'failed;' | 'skipped;' | 'sealed;') return 1 ;;
    esac
    return 2
}

# The first task to get through a long list spares the others.
if [ $jq_needs -gt 0 ] && [ ! -e "$jq_dir/$jq_list.met" ]; then
    jq_code=0
    while read -r jq_p; do
        until jq_parent "${jq_dir%/*}/$jq_p"; do
            if [ $? = 1 ]; then
                jq_claim skipped
                jq_tell end
                exit 1
            elif [ $jq_waited -ge 60 ] || [ "$jq_notes" != - ]; then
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
    case $jq_line in
    "start $jq_token $jq_id "*) [ -n "$jq_rerun" ] || exit 96 ;;
    *) exit 0 ;;
    esac
    printf '%s;\n' "$jq_start" >>"$jq_record" || exit 97
    jq_first=
fi
jq_tell start

# The cgroup counts what the kernel kills for memory. It is the job's own if its path holds the job's number.
jq_group= jq_own=
{
    while IFS=: read -r jq_s jq_line jq_p; do
        case ,$jq_line, in
        *,memory,*) jq_group=/sys/fs/cgroup/memory$jq_p ;;
        ,,) jq_group=${jq_group:-/sys/fs/cgroup$jq_p} ;;
        esac
    done </proc/self/cgroup
} 2>/dev/null
jq_p=$jq_group
while [ -n "$jq_number" ] && [ -n "$jq_p" ]; do
    case /${jq_p##*/} in
    /"$jq_number" | /"$jq_number"[.[]* | /job[_-]"$jq_number" | /job[_-]"$jq_number".*) jq_own=$jq_p ;;
    esac
    jq_p=${jq_p%/*}
done
# A scheduler that polices memory by itself says so in its log.
jq_count_kills() {
    jq_kills=0 jq_logged=0
    for jq_p in "$jq_dir/$jq_token.log" "$jq_dir/$jq_token.$jq_task.log"; do
        [ -z "$jq_oom" ] || [ ! -s "$jq_p" ] || jq_logged=$(grep -c -F -e "$jq_oom" "$jq_p")
    done
    for jq_p in "$jq_group/memory.oom_control" "$jq_own/memory.oom_control" "${jq_own:-$jq_group}/memory.events"; do
        [ -r "$jq_p" ] || continue
        while read -r jq_s jq_line; do
            [ "$jq_s" != oom_kill ] || jq_kills=$((jq_kills + jq_line))
        done <"$jq_p"
    done 2>/dev/null
}
jq_count_kills
jq_kills_before=$jq_kills jq_logged_before=$jq_logged

@exec.sh@

# Runs jq_text in bash, which reads it from the file, so that it shows on no command line.
jq_bash() {
    exec bash -c 'jq_task=$2; . "$1"; [ -z "$jq_warn" ] || trap : USR1
    [ -z "$4" ] || { jq_functions=$(. "$3" 2>/dev/null; printf %s "$jq_functions"); eval "$jq_functions"; }
    set --
    @prelude.bash@
    eval "$jq_text"' jqsub "$jq_file" "$jq_task" "$jq_env" "${jq_functions:+1}"
}

# Warns the process $1 in time; for a shell, also the commands that it is running.
jq_warn_later() {
    sleep $((jq_warn > jq_waited ? jq_warn - jq_waited : 0)) &
    echo "timer $!;" >>"$jq_record"
    wait $! || return
    echo "warned;" >>"$jq_record"
    kill -s USR1 "$1" ${jq_shell:+$(pgrep -P "$1" || cat "/proc/$1/task/$1/children")}
}

jq_out=${jq_out:-$jq_dir/$jq_index.out}
jq_err=${jq_err:-$jq_dir/$jq_index.err}
[ -z "$jq_join" ] || jq_err=$jq_out
if [ "$jq_first" = 1 ]; then
    true >"$jq_out"
    true >"$jq_err"
fi

@java-oom.sh@
jq_err_before=0
[ -z "$jq_java" ] || [ ! -s "$jq_err" ] || jq_err_before=$(wc -c <"$jq_err")

# In the foreground, since a background command would ignore INT. A job that is already being ended does not start.
(
    exec 2>>"$jq_err" >>"$jq_out" <"$jq_in"
    case $jq_notes in *TERM*) exit 143 ;; esac
    if ! cd "$jq_cwd" 2>/dev/null; then
        printf 'jqsub: %s cannot enter the directory %s\n' "$jq_host" "$jq_cwd" >&2
        exit 1
    fi
    if [ -n "$jq_warn" ]; then
        jq_p=$(exec sh -c 'echo $PPID')
        (jq_warn_later "$jq_p" </dev/null >/dev/null 2>&1 &)
    fi
    . "$jq_env"
    export JQSUB_START="${jq_time%.*}"
    jq_run
)
jq_code=$?

if [ -n "$jq_warn" ]; then
    jq_p=
    while read -r jq_line; do
        case $jq_line in
        start*) jq_p= jq_timer= ;;
        timer*) jq_timer=${jq_line#timer } ;;
        warned*) jq_p=,WARNED jq_timer= ;;
        esac
    done <"$jq_record"
    jq_notes=$jq_notes$jq_p
    [ -z "$jq_timer" ] || kill "${jq_timer%;}" 2>/dev/null
fi
# The signal that ended the program may still be on its way here.
[ "$jq_lag" = 0.0 ] || sleep "$jq_lag"
jq_count_kills
if [ $((jq_logged > jq_logged_before)) = 1 ] ||
    { [ $jq_kills -gt $jq_kills_before ] && { [ -n "$jq_own" ] || [ $jq_code = 137 ]; }; }; then
    jq_notes=$jq_notes,OOM
elif [ -n "$jq_java" ] && [ $jq_code != 0 ] && jq_java_oom "$jq_err" $jq_err_before; then
    jq_notes=$jq_notes,OOM
fi
jq_peak=0 jq_out_size=0 jq_err_size=0
for jq_p in "$jq_own/memory.peak" "$jq_own/memory.max_usage_in_bytes"; do
    [ ! -r "$jq_p" ] || read -r jq_peak <"$jq_p"
done
[ ! -s "$jq_out" ] || [ ! -f "$jq_out" ] || jq_out_size=$(LC_ALL=C wc -c <"$jq_out")
[ ! -s "$jq_err" ] || [ ! -f "$jq_err" ] || jq_err_size=$(LC_ALL=C wc -c <"$jq_err")
jq_time=$(LC_ALL=C date +%s.%N)
{
    times
    echo "end $jq_code $jq_notes ${jq_time:-0} ${jq_out_size:-0} ${jq_err_size:-0} ${jq_peak:-0};"
} >>"$jq_record"
jq_tell end

# The scheduler must not see a success that was none, nor a code that it gives a meaning of its own.
case $jq_code$jq_notes in 0*OOM* | 0*WARNED*) exit 1 ;; esac
case ,95,96,97$jq_reserved in *,$jq_code,*) exit 1 ;; esac
exit $jq_code
