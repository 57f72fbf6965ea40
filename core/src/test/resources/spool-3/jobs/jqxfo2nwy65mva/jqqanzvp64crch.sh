#!/bin/sh
# local: cpus=1
jq_dir=/home/user/.jqsub/jobs/jqxfo2nwy65mva jq_env=/home/user/.jqsub/env/ jq_token=jqqanzvp64crch jq_passed= jq_tasks_per_file=9 jq_parent_count=0 jq_parent_list=jqqanzvp64crch jq_attempt=1 jq_reserved=,
jq_native="1"
jq_task=$((1)) jq_id="$JQSUB_LOCAL_ID" jq_lag=0.0 jq_oom='' jq_forward= jq_counts_suspension= jq_herald= jq_end_signals='TERM HUP INT' jq_scheduler_log="$jq_dir/jqqanzvp64crch.log" jq_tidies= jq_cgroups=""
export JQSUB_VARIABLES=ID:JQSUB_LOCAL_ID
jq_epilogue() {
:

}
jq_own_steps() {
:

}
jq_leave_array() {
:

}
jq_seconds_left() {
:

}
unset TMOUT FUNCNEST EXECIGNORE
unset -f cd command date df echo grep head kill ls printf read rm sleep tail touch true wait wc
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
jq_refresh() {
[ -e /proc/fs/nfsfs ] || return 0
[ -e "$1/" ] || jq_refresh "${1%/*}"
if df -t nfs -t nfs4 "$1/"; then
! df -t nfs "$1/" || touch -c "$1/"
ls -1UApN "$1/" | head -n 500 | grep '/$' | while IFS= read -r jq_folder; do true <"$1/$jq_folder"; done
fi >/dev/null 2>&1
return 0
}
{ read -r jq_host </proc/sys/kernel/hostname; } 2>/dev/null || jq_host=$(uname -n)
jq_file=$jq_dir/$jq_token.t$(((jq_task - 1) / jq_tasks_per_file))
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
jq_tell() {
for jq_driver in "$jq_dir"/drivers/*; do
true >"${jq_dir%/jobs/*}/inbox/${jq_driver##*/}/$JQSUB_JOB_ID.$jq_attempt.$1"
done 2>/dev/null
}
jq_claim() {
set -C
{ printf '%s;\n' "$1" >"$jq_record"; } 2>/dev/null
jq_claimed=$?
set +C
return $jq_claimed
}
jq_verdict() {
jq_last_line=
{ while read -r jq_line; do jq_last_line=$jq_line; done <"$1"; } 2>/dev/null
case $jq_last_line in
'end 0 - '*';' | 'succeeded;') return 0 ;;
'end '[1-9]*';' | 'end '*OOM*';' | 'end '*WARNED*';' | 'end '*PREEMPTED*';' | 'failed;' | 'skipped;' | 'sealed;') return 1 ;;
esac
return 2
}
jq_last_verdict() {
jq_last_attempt=1
while [ -e "$1.$((jq_last_attempt + 1))" ]; do jq_last_attempt=$((jq_last_attempt + 1)); done
jq_verdict "$1.$jq_last_attempt"
}
if [ $jq_parent_count -gt 0 ] && [ ! -e "$jq_dir/$jq_parent_list.met" ]; then
jq_met=0
while read -r jq_parent; do
jq_parent=${jq_dir%/*}/$jq_parent
until jq_last_verdict "$jq_parent" || { jq_refresh "${jq_parent%/*}"; jq_last_verdict "$jq_parent"; }; do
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
jq_met=$((jq_met + 1))
done <"$jq_dir/$jq_parent_list.needs"
if [ $jq_met != $jq_parent_count ]; then
jq_tell ask
exit 95
fi
[ $jq_parent_count -lt 10 ] || true >"$jq_dir/$jq_parent_list.met"
fi
jq_time=$(LC_ALL=C date +%s.%N)
jq_start="start $jq_token ${jq_id:--} ${jq_time:-0} $jq_host"
jq_first=$jq_attempt
if ! jq_claim "$jq_start"; then
if ! { read -r jq_line <"$jq_record"; } 2>/dev/null; then
printf 'jqsub: %s cannot write to the spool at %s\n' "$jq_host" "$jq_dir" >&2
exit 97
fi
case $jq_line in "start $jq_token $jq_id "*) ;; *) exit 0 ;; esac
! jq_verdict "$jq_record" || exit 0
[ -n "$jq_rerun" ] || exit 96
printf '%s;\n' "$jq_start" >>"$jq_record" || exit 97
jq_first=
fi
command exec 9>>"$jq_record"
jq_tell start
jq_group=
{
while IFS=: read -r _ jq_controllers jq_path; do
case ,$jq_controllers, in
*,memory,*) jq_group=/sys/fs/cgroup/memory$jq_path ;;
,,) jq_group=${jq_group:-/sys/fs/cgroup$jq_path} ;;
esac
done </proc/self/cgroup
} 2>/dev/null
jq_count_kills() {
jq_kills=0
for jq_counters in "$jq_group/memory.oom_control" "$1/memory.oom_control" "${1:-$jq_group}/memory.events"; do
[ -r "$jq_counters" ] || continue
while read -r jq_counter jq_count; do
[ "$jq_counter" != oom_kill ] || jq_kills=$((jq_kills + jq_count))
done <"$jq_counters"
done 2>/dev/null
}
jq_job_cgroup= jq_cgroup=$jq_group
set -f
while [ -n "$jq_cgroup" ]; do
for jq_pattern in $jq_cgroups; do
case ${jq_cgroup##*/} in $jq_pattern | $jq_pattern[.[]* | job[_-]$jq_pattern | job[_-]$jq_pattern.*) jq_job_cgroup=$jq_cgroup ;; esac
done
jq_cgroup=${jq_cgroup%/*}
done
set +f
jq_count_logged() {
jq_logged=0
[ -z "$jq_oom" ] || [ ! -s "$jq_scheduler_log" ] || jq_logged=$(grep -c -F -e "$jq_oom" "$jq_scheduler_log")
}
jq_count_kills "$jq_job_cgroup"
jq_count_logged
jq_kills_before=$jq_kills jq_logged_before=$jq_logged
jq_exec() {
if [ "${1##*/}" = "$1" ] && ! command -v -- "$1" >/dev/null; then
printf "jqsub: %s: not found on the PATH of %s\n" "$1" "$JQSUB_HOST" >&2
exit 127
fi
exec "$@"
}
jq_bash() {
exec bash -c 'jq_task=$2; . "$1"; [ -z "${jq_warn-}" ] || trap : USR1
[ -z "$4" ] || { jq_functions=$(. "$3" 2>/dev/null; printf %s "$jq_functions"); eval "$jq_functions"; }
set --
jq_failed() { jq_status=$?; printf "jqsub: this set-up line failed: %s\n" "$jq_line" >&2; exit $jq_status; }
command -v module >/dev/null || module() {
unset -f module
for jq_init in /etc/profile.d/*[lL]mod*.sh /etc/profile.d/*odules*.sh "${MODULESHOME-}/init/bash"; do
[ ! -r "$jq_init" ] || . "$jq_init"
done
module "$@"
}
eval "$jq_text"' jqsub "$jq_file" "$jq_task" "$jq_env" "${jq_functions:+1}"
}
jq_warn_later() {
trap '' USR1 USR2 XCPU HUP
trap 'kill $!; exit' TERM
jq_left=$((jq_warn - jq_waited)) jq_then=${jq_time%.*}
while [ $jq_left -gt 0 ]; do
jq_nap=$((jq_warn > 1000 && jq_left > 5 ? 5 : 1))
sleep $jq_nap &
wait $!
jq_now=$(LC_ALL=C date +%s)
jq_elapsed=$((jq_now - jq_then)) jq_then=$jq_now
[ $jq_elapsed -ge 0 ] && { [ -n "$jq_counts_suspension" ] || [ $jq_elapsed -le $((jq_nap + 3)) ]; } || jq_elapsed=$jq_nap
jq_left=$((jq_left - jq_elapsed))
if [ $jq_left -le 0 ]; then
jq_granted=$(jq_seconds_left)
case $jq_granted in '' | *[!0-9]* | 0*) ;; *) jq_left=$((jq_granted - jq_lead > 2 ? jq_granted - jq_lead : 0)) ;; esac
jq_then=$(LC_ALL=C date +%s)
fi
done
echo "warned;" >>"$jq_record"
kill -s USR1 "$1" ${jq_shell:+$(pgrep -P "$1" || cat "/proc/$1/task/$1/children")}
}
jq_to_out='' jq_to_err='' jq_lacks='' jq_printed=''
jq_path() {
case $2 in /*) jq_place=$2 ;; *) jq_place=$jq_cwd/$2 ;; esac
if [ -n "$3" ] && [ -d "$jq_place" ]; then jq_place=$jq_place/$3; else jq_place=$jq_place$4; fi
eval "jq_$1=\$jq_place"
}
jq_log() {
case $2 in */) jq_path "$1" "$2$3" ;; *) jq_path "$@" ;; esac
eval "jq_to_$1=\$jq_place"
}
jq_no_folder() { mkdir -p "$1"; }
jq_needs_folder() { jq_lacks=$1; }
jq_link() {
eval "jq_place=\$jq_to_$1"
[ -n "$jq_place" ] || return 0
[ -d "$jq_cwd" ] || jq_refresh "$jq_cwd"
[ -d "${jq_place%/*}/" ] || jq_refresh "${jq_place%/*}"
[ ! -d "$jq_cwd" ] || [ -d "${jq_place%/*}/" ] || jq_no_folder "${jq_place%/*}"
if [ -d "$jq_cwd" ] && [ -d "${jq_place%/*}/" ]; then
command ln -sfn "$jq_place" "$jq_dir/$jq_index.$1"
else
[ ! -L "$jq_dir/$jq_index.$1" ] || command rm -f "$jq_dir/$jq_index.$1"
eval "jq_$1="
fi
}
jq_hold_logs() { :; }
jq_begin() {
exec 6<&- 7<&-
if [ -n "$jq_lacks" ]; then
printf 'jqsub: the folder for the log of this script is missing: %s\n' "$jq_lacks" >&2
exit 1
fi
[ ! -f "$jq_printed" ] || [ ! -s "$jq_printed" ] || command cat "$jq_printed"
}
jq_pad() { printf "%0$1d" "$2"; }
jq_own_files
jq_out=${jq_out:-$jq_dir/$jq_index.out}
jq_err=${jq_err:-$jq_dir/$jq_index.err}
[ -z "$jq_join" ] || jq_err=$jq_out
if [ "$jq_first" = 1 ]; then
[ -n "$jq_keeps_out" ] || true >"$jq_out"
[ -n "$jq_keeps_err$jq_join" ] || true >"$jq_err"
fi
jq_hold_logs
jq_java_oom() {
[ -f "$1" ] && tail -c +$(($2 + 1)) "$1" | tail -c 200000 | awk '
/^Exception(:| in thread)/ { uncaught = 1 }
uncaught && /^(Exception(:| in thread ".*")|Caused by:) java\.lang\.OutOfMemoryError/ { found = 1 }
END { exit !found }'
}
jq_err_before=0
[ ! -s "$jq_err" ] || [ ! -f "$jq_err" ] || jq_err_before=$(wc -c <"$jq_err")
for jq_try in 1 2 3 4 5; do
[ -r "$jq_env" ] || jq_refresh "${jq_env%/*}"
[ ! -r "$jq_env" ] || break
sleep 1
done
if [ -n "$jq_child" ] || [ ! -d "$jq_cwd" ]; then jq_refresh "$jq_cwd"; else { true <"$jq_cwd"; } 2>/dev/null; fi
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
if [ -n "$jq_warn" ]; then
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
jq_run
}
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
jq_peak=0 jq_out_size=0 jq_err_size=0
for jq_peak_file in "$jq_job_cgroup/memory.peak" "$jq_job_cgroup/memory.max_usage_in_bytes"; do
[ ! -r "$jq_peak_file" ] || read -r jq_peak <"$jq_peak_file"
done
[ ! -s "$jq_out" ] || [ ! -f "$jq_out" ] || jq_out_size=$(LC_ALL=C wc -c <"$jq_out")
[ ! -s "$jq_err" ] || [ ! -f "$jq_err" ] || jq_err_size=$(LC_ALL=C wc -c <"$jq_err")
jq_time=$(LC_ALL=C date +%s.%N)
jq_notes=-
for jq_word in $jq_signals WARNED OOM PREEMPTED ASK; do
! jq_noted $jq_word || jq_notes=$jq_notes,$jq_word
done
if [ -n "$jq_tidies" ]; then
set --
for jq_path in "$jq_dir/$jq_index.out" "$jq_dir/$jq_index.err"; do
[ -s "$jq_path" ] || set -- "$@" "$jq_path"
done
[ "$jq_code$jq_notes" != 0- ] || [ -s "$jq_scheduler_log" ] || set -- "$@" "$jq_scheduler_log"
[ $# = 0 ] || rm -f "$@"
fi
{
times
echo "end $jq_code $jq_notes ${jq_time:-0} ${jq_out_size:-0} ${jq_err_size:-0} ${jq_peak:-0};"
} >>"$jq_record" || {
printf 'jqsub: the program exited with %s, but %s cannot write that to the spool at %s\n' $jq_code "$jq_host" "$jq_dir" >&2
exit 97
}
jq_tell end
case $jq_code$jq_notes in 0*OOM* | 0*WARNED* | 0*PREEMPTED*) exit 1 ;; esac
case ,95,96,97$jq_reserved in *,$jq_code,*) exit 1 ;; esac
exit $jq_code
