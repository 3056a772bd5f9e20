#!/usr/bin/env bash
#SBATCH --job-name=nccl-acceptance
#SBATCH --nodes=@NODES@
#SBATCH --nodelist=@NODE_LIST@
#SBATCH --ntasks-per-node=@GPUS@
#SBATCH --gres=gpu:@GPUS@
#SBATCH --exclusive
#SBATCH --time=30
#
# All-reduce in rings that have one GPU of each node, so that every byte crosses the network.
# The job fails if the bus bandwidth is short of what the plan expects.
set -euo pipefail

: "${PASS_PERCENT:=@PASS_PERCENT@}" "${ALL_REDUCE_PERF:=all_reduce_perf}" "${SLURM_MPI_TYPE:=pmix}"
export SLURM_MPI_TYPE
export @SETTINGS@

srun "$ALL_REDUCE_PERF" --minbytes 4G --maxbytes 4G --ngpus 1 --iters 20 |
    awk -v expected=@EXPECTED@ -v percent="$PASS_PERCENT" '
        { print }
        /Avg bus bandwidth/ { measured = $NF }
        END {
            passed = measured * 100 >= expected * percent
            printf "%s: %.1f GB/s a GPU, of %.1f expected\n", passed ? "ok" : "FAILED", measured, expected
            exit !passed
        }'
