#!/bin/bash
# The study, by the command and by Nextflow: study.sh STYLE study slurm COUNT. Study.java describes the work.
set -euo pipefail
style=$1 count=$4
needs=(--time 10m --memory 200M)

merge_by_command() { "$JQSUB_SCRIPTS/jqsub" submit --wait --key merge "${needs[@]}" -- sh merge.sh results/*; }
nextflow() {
    printf '%s\n' "$@" >nextflow.config
    NXF_ANSI_LOG=false "$JQSUB_SCRIPTS/nextflow" run study.nf
}

case $style in
command)
    "$JQSUB_SCRIPTS/jqsub" submit --on slurm --wait --key analyse --array "1-$count" array.sh
    merge_by_command
    ;;
command-farm)
    seq "$count" | sed 's|.*|sh analyse.sh samples/& results/&.gz >logs/&|' >commands
    "$JQSUB_SCRIPTS/jqsub" submit --on slurm --wait --key analyse "${needs[@]}" --farm commands \
        --worker-cpus "$(nproc)" --worker-memory 2G --worker-time 30m
    merge_by_command
    ;;
plugin) nextflow "process.executor = 'jqsub'" "jqsub.address = 'slurm'" ;;
plugin-pool)
    nextflow "process.executor = 'jqsub'" \
        "jqsub { address = 'slurm'; pool { cpus = $(nproc); memory = '2 GB'; time = '30m' } }"
    ;;
nextflow) nextflow "process.executor = 'slurm'" "executor { queueSize = 1000; pollInterval = '100ms' }" ;;
local) nextflow "process.executor = 'local'" ;;
*)
    echo "study.sh has no style $style" >&2
    exit 2
    ;;
esac
