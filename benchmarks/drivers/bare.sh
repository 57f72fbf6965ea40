#!/bin/bash
# The bare commands: bare.sh STYLE WORK CLUSTER COUNT. Laps.java describes what a driver records.
set -euo pipefail
style=$1 work=$2 cluster=$3 count=$4
ids=()

# The locale stays as the other runners have it, since loading one is a quarter of what a trivial command costs.
lap() { echo "$1 ${EPOCHREALTIME/,/.}" >>laps; }
await() { while [[ $(squeue -h -j "$1") ]]; do sleep 0.05; done; }

if [[ $cluster == ssh ]]; then
    # One login, made before the clock starts, carries every command.
    ssh=(ssh -F "$SSH_CONFIG" -S link)
    "${ssh[@]}" -M -N -f "$SSH_HOST"
    trap '"${ssh[@]}" -O exit "$SSH_HOST"' EXIT
    sbatch() { "${ssh[@]}" "$SSH_HOST" sbatch -D "$PWD" "${@@Q}"; }
    scancel() { "${ssh[@]}" "$SSH_HOST" scancel "$@"; }
fi

case $work/$cluster/$style in
queue/sge/array)
    lap start
    id=$(qsub -terse -h -t "1-$count" -l h_rt=600 -cwd -b y /bin/echo)
    lap submit
    lap start
    qdel "${id%%.*}"
    lap cancel
    ;;
queue/sge/loop)
    lap start
    for ((i = 0; i < count; i++)); do
        ids+=("$(qsub -terse -h -N "case$i" -v "CASE=$i" -l h_rt=600 -cwd -b y /bin/echo "$i")")
    done
    lap submit
    lap start
    for id in "${ids[@]}"; do qdel "$id"; done
    lap cancel
    ;;
queue/*/array | submit/slurm/array)
    lap start
    id=$(sbatch --parsable --hold -t 10 --array "1-$count" --wrap /bin/echo)
    lap submit
    lap start
    scancel "$id"
    lap cancel
    ;;
queue/slurm/loop)
    lap start
    for ((i = 0; i < count; i++)); do
        ids+=("$(sbatch --parsable --hold -t 10 -J "case$i" --export "ALL,CASE=$i" --wrap "/bin/echo $i")")
    done
    lap submit
    lap start
    for id in "${ids[@]}"; do scancel "$id"; done
    lap cancel
    ;;
wake/sge/wait)
    qsub -sync y -l h_rt=600 -cwd -b y /bin/sh "$PWD/job.sh"
    lap wake
    ;;
wake/slurm/wait)
    id=$(sbatch --parsable -t 10 --wrap "/bin/sh job.sh")
    await "$id"
    lap wake
    ;;
short/slurm/array)
    lap start
    id=$(sbatch --parsable -t 10 --array "1-$count" --wrap /bin/echo)
    await "$id"
    lap short
    ;;
farm/*/xargs)
    lap start
    seq "$count" | xargs -P "$(nproc)" -n 1 /bin/true
    lap farm
    ;;
farm/slurm/job)
    lap start
    id=$(sbatch --parsable -t 10 -c "$(nproc)" --wrap "seq $count | xargs -P $(nproc) -n 1 /bin/true; date '+farm %s.%N' >>laps")
    while [[ $(squeue -h -j "$id") ]]; do sleep 1; done
    ;;
farm/*/parallel)
    lap start
    seq "$count" | parallel -j "$(nproc)" /bin/true
    lap farm
    ;;
study/slurm/array)
    id=$(sbatch --parsable --array "1-$count" array.sh)
    id=$(sbatch --parsable -t 10 --dependency "afterok:$id" --wrap 'sh merge.sh results/*')
    await "$id"
    ;;
study/slurm/xargs)
    id=$(sbatch --parsable -t 10 -c "$(nproc)" --wrap \
        "seq $count | xargs -P $(nproc) -I @ sh -c 'sh analyse.sh samples/@ results/@.gz >logs/@' && sh merge.sh results/*")
    await "$id"
    ;;
*)
    echo "bare.sh has no way to do $work on $cluster as $style" >&2
    exit 2
    ;;
esac
