#!/bin/sh
#SBATCH --job-name=analyse
#SBATCH --time=10
#SBATCH --mem=200M
#SBATCH --output=logs/%a
sh analyse.sh "samples/$SLURM_ARRAY_TASK_ID" "results/$SLURM_ARRAY_TASK_ID.gz"
