#!/usr/bin/env bash
# A stand-in for LoadLeveler's commands and Blue Gene's mpirun, chosen by the name under which it is called. It follows
# the manuals, not a real cluster. Steps really run, on this machine. It is stricter than llsubmit about keywords.
#
# Beside its folder lies steps/JOB.STEP/, with the step's keywords in "keywords" and a file for each thing that has
# happened to it. Whoever makes "claim" there first, to start the step or to remove it, decides its fate.
shopt -s nullglob extglob
root=${0%/*}/..
host=fe1.cluster.example
known='job_name|job_type|class|account_no|shell|output|error|hold|step_name|dependency|restart|startdate|notification'
known+='|notify_user|wall_clock_limit|cpu_limit|job_cpu_limit|resources|node_resources|node|node_usage|total_tasks'
known+='|tasks_per_node|blocking|bg_size|bg_shape|bg_rotate|bg_connection'
declare -A key

now() { printf '%(%s)T\n' -1; }

load() {
    step=$1 id=${1##*/}
    source "$step/keywords"
}

# Step names stand for exit codes. Fails while an earlier step has not ended.
dependency_holds() (
    for other in "${step%.*}".*; do
        name=$(< "$other/name")
        [[ ${key[dependency]} == *"($name "* ]] || continue
        [[ -e $other/ended ]] || return 1
        if [[ -e $other/removed ]]; then declare "$name=1001"; else declare "$name=$(< "$other/code")"; fi
    done
    ((${key[dependency]}))
)

find_state() {
    if [[ -e $step/removed && -e $step/ended ]]; then state=RM
    elif [[ -e $step/removed ]]; then state=RP
    elif [[ -e $step/ended ]]; then state=C
    elif [[ -e $step/claim ]]; then state=R
    elif [[ -e $step/held ]]; then state=H
    elif [[ ${key[startdate]} ]] && (($(date -d "${key[startdate]}" +%s) > $(now))); then state=D
    elif [[ ${key[dependency]} ]] && ! dependency_holds; then state=NQ
    else state=I
    fi
}

dispatch() {
    for each in "$root/steps/$1".*; do
        load "$each"
        find_state
        if [[ $state == I ]] && mkdir "$step/claim" 2> /dev/null; then
            now > "$step/started"
            run < /dev/null &> /dev/null &
        fi
    done
}

# Runs the step in a process group of its own, until it ends, is removed or reaches its limit.
run() {
    local limit=${key[wall_clock_limit]:-01:00:00} hours minutes seconds pid
    IFS=: read -r hours minutes seconds <<< "$limit"
    local deadline=$(($(< "$step/started") + 10#$hours * 3600 + 10#$minutes * 60 + 10#$seconds))
    cd "${key[initialdir]}" || return
    set -m
    env -i PATH=/usr/bin:/bin HOME="$HOME" LOADLBATCH=yes LOADL_STEP_ID="$host.$id" LOADL_STEP_NAME="${key[step_name]}" \
        LOADL_STEP_INITDIR="$PWD" "${key[shell]}" "$root/scripts/${id%.*}" \
        >> "${key[output]:-/dev/null}" 2>> "${key[error]:-/dev/null}" &
    pid=$!
    (
        until [[ -e $step/removed || ! -d $step ]] || (($(now) >= deadline)); do sleep 0.5; done
        : > "$step/removed"
        kill -TERM -- "-$pid"
        sleep 10
        kill -KILL -- "-$pid"
    ) &
    local watcher=$!
    set +m
    wait "$pid"
    echo $(($? * 256)) > "$step/code"
    kill -KILL -- "-$watcher" "-$pid"
    finish
}

finish() {
    now > "$step/ending"
    mv "$step/ending" "$step/ended"
    [[ -e $root/scripts/${id%.*}.chained ]] && dispatch "${id%.*}"
    return 0
}

refuse() {
    printf 'llsubmit: %s\nllsubmit: 2512-051 This job has not been submitted to LoadLeveler.\n' "$1" >&2
    exit 255
}

llsubmit() {
    [[ $* == - ]] || refuse "Expected the command file on standard input."
    local job=$((RANDOM * 32768 + RANDOM + 1)) count=0 line name draft
    until mkdir "$root/drafts/$job" 2> /dev/null; do ((job++)); done
    cat > "$root/scripts/$job"
    key=([initialdir]=$PWD [class]=small)
    while IFS= read -r line; do
        if [[ $line =~ ^#\ *@\ *queue\ *$ ]]; then
            [[ ${key[class]} == @(small|long) ]] || refuse "Class \"${key[class]}\" is not valid for this user."
            [[ ${key[dependency]} ]] && : > "$root/scripts/$job.chained"
            draft=$root/drafts/$job/$job.$((count++))
            mkdir "$draft"
            echo "${key[step_name]}" > "$draft/name"
            now > "$draft/queued"
            [[ ${key[hold]} == user ]] && : > "$draft/held"
            line=$(declare -p key)
            echo "${line#declare -A }" > "$draft/keywords"
            unset 'key[step_name]' 'key[dependency]'
        elif [[ $line =~ ^#\ *@\ *($known)\ *=\ *(.*)$ ]]; then
            key[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
        else
            refuse "Syntax error: $line"
        fi
    done < <(grep -a '^# *@' "$root/scripts/$job")
    ((count > 0)) || refuse 'The "queue" statement is missing.'
    mv "$root/drafts/$job"/* "$root/steps/"
    dispatch "$job"
    echo "llsubmit: Processed command file through Submit Filter: \"/etc/filter\"." >&2
    ((count > 1)) && name=" with $count job steps"
    echo "llsubmit: The job \"$host.$job\"$name has been submitted."
}

# Sets "chosen" to the steps that the ids name, or to all if there are none.
choose() {
    chosen=()
    (($#)) || chosen=("$root"/steps/*)
    for each; do
        each=${each##@("$host"|"${host%%.*}").}
        if [[ $each != *.* ]]; then chosen+=("$root/steps/$each".*)
        elif [[ -d $root/steps/$each ]]; then chosen+=("$root/steps/$each")
        fi
    done
}

print_time() { [[ ! -s $step/$2 ]] || printf "%($1)T" "$(< "$step/$2")"; }

print_field() {
    case $1 in
        %id) printf %s "$host.$id" ;;
        %st) printf %s "$state" ;;
        %cc) ;;
        %sn) printf %s "${key[step_name]}" ;;
        %jn) printf %s "${key[job_name]}" ;;
        %c) printf %s "${key[class]}" ;;
        %o) printf %s "$owner" ;;
        %dq) print_time '%m/%d/%Y %H:%M' queued ;;
        %dd) print_time '%m/%d/%Y %H:%M' started ;;
        %h) [[ ! -e $step/claim ]] || printf node1 ;;
        *) echo "llq: 2512-300 Unknown field $1." >&2; exit 1 ;;
    esac
}

print_long() {
    local -A names=([RM]=Removed [RP]='Remove Pending' [C]=Completed [R]=Running [H]='User Hold' [D]=Deferred [NQ]='Not Queued' [I]=Idle)
    local format='%a %b %e %H:%M:%S %Y' code=
    [[ -e $step/ended && -e $step/code ]] && code=$(< "$step/code")
    echo "===== Job Step $host.$id ====="
    printf '%19s: %s\n' 'Job Name' "${key[job_name]}" 'Step Name' "${key[step_name]}" Owner "$owner" \
        'Queue Date' "$(print_time "$format" queued)" Status "${names[$state]}" \
        'Dispatch Time' "$(print_time "$format" started)" 'Completion Date' "$(print_time "$format" ended)" \
        'Completion Code' "$code" Class "${key[class]}" 'Wall Clk Hard Limit' "${key[wall_clock_limit]:-01:00:00}"
}

# A step leaves the queue as soon as it has ended.
llq() {
    local fields=() ids=() shown=0 separator field
    while (($#)); do
        case $1 in
            -u) shift ;;
            -r | -l) ;;
            %*) fields+=("$1") ;;
            *) ids+=("$1") ;;
        esac
        shift
    done
    choose "${ids[@]}"
    for each in "${chosen[@]}"; do
        [[ -e $each/ended ]] && continue
        load "$each"
        find_state
        ((shown++))
        ((${#fields[@]})) || { print_long; continue; }
        separator=
        for field in "${fields[@]}"; do
            printf %s "$separator"
            print_field "$field"
            separator='!'
        done
        echo
    done
    ((shown)) || echo 'llq: There is currently no job status to report.'
}

llsummary() {
    if [[ $2 == -j ]]; then choose "$3"; else choose; fi
    for each in "${chosen[@]}"; do
        [[ -e $each/ended ]] || continue
        load "$each"
        find_state
        print_long
    done
}

llcancel() {
    (($#)) || exit 1
    choose "$@"
    for each in "${chosen[@]}"; do
        [[ -e $each/ended ]] && continue
        load "$each"
        : > "$step/removed"
        mkdir "$step/claim" 2> /dev/null && finish
    done
    echo 'llcancel: Cancel command has been sent to the central manager.'
}

llhold() {
    local release= job
    [[ $1 == -r ]] && release=1 && shift
    choose "$@"
    for each in "${chosen[@]}"; do
        if [[ $release ]]; then rm -f "$each/held"; else : > "$each/held"; fi
    done
    for job in "${chosen[@]##*/}"; do dispatch "${job%.*}"; done
    echo 'llhold: Hold command has been sent to the central manager.'
}

llclass() {
    printf '=============== Class %s ===============\n    Wall_clock_limit: %s, undefined\n' small 01:00:00 long 2+00:00:00
}

llstatus() { echo 'Total Machines              4 machines      0  jobs      0  running tasks'; }

# Runs one rank, which sees only the variables that are named, and RANKS and MODE.
mpirun() {
    local variables=() program arguments
    while (($#)); do
        case $1 in
            -np) variables+=("RANKS=$2") ;;
            -mode) variables+=("MODE=$2") ;;
            -exp_env) variables+=("$2=${!2}") ;;
            -cwd) cd "$2" || exit ;;
            -exe) program=$2 ;;
            -args) read -ra arguments <<< "$2" ;;
            *) echo "mpirun: unknown option $1" >&2; exit 1 ;;
        esac
        shift 2
    done
    exec env -i "${variables[@]}" "$program" "${arguments[@]}"
}

owner=${USER:-nobody}
echo "${0##*/}" >> "$root/calls"
"${0##*/}" "$@"
