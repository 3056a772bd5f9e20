#!/usr/bin/env bash
#SBATCH --job-name=nccl-acceptance@PARTITION@
#SBATCH --nodes=@NODES@
#SBATCH --nodelist=@NODE_LIST@
#SBATCH --ntasks-per-node=@GPUS@
#SBATCH --gres=gpu:@GPUS@
#SBATCH --exclusive
#SBATCH --time=60
#
# All-reduce over the rails, and over NVLink between the trays of each NVL72 rack.
# The job fails if a bus bandwidth is short of what the plan expects.
set -euo pipefail

: "${PASS_PERCENT:=@PASS_PERCENT@}" "${ALL_REDUCE_PERF:=all_reduce_perf}" "${SLURM_MPI_TYPE:=pmix}" "${STEPS_AT_ONCE:=32}"
export SLURM_MPI_TYPE
# It tests what a job gets that sets nothing, so nothing may come from the submitter's shell.
unset "${!NCCL_@}" "${!UCX_@}"

gpus=@GPUS@ traffic_class=@TRAFFIC_CLASS@
rail_rings=(@RAIL_RINGS@)
nvlink_domains=(@NVLINK_DOMAINS@)
allocated=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
srun=(srun ${CONTAINER_IMAGE:+"--container-image=$CONTAINER_IMAGE" --container-name=acceptance})

# An idle fabric carries the lossy class at full speed too, so no bandwidth would show this fault.
check_class() {
    # shellcheck disable=SC2016  # The node fills these in.
    "${srun[@]}" --mpi=none --ntasks-per-node=1 --ntasks="$SLURM_JOB_NUM_NODES" sh -c '
        class=${NCCL_IB_TC:-$(sed -n "s/^NCCL_IB_TC=//p" /etc/nccl.conf | head -n 1)}
        [ "$1" = 0 ] || [ "$class" = "$1" ] ||
            echo "FAILED: class of $SLURMD_NODENAME: NCCL_IB_TC is ${class:-not set}, and must be $1"
    ' sh $traffic_class || echo "FAILED: a task did not start on every node"
}

all_reduce() {
    local path=$1 expected=$2 names nodes output status=0
    # The job may have been given fewer nodes than the file names.
    mapfile -t names < <(scontrol show hostnames "$3" | grep -xFf <(echo "$allocated"))
    ((${#names[@]} > 1)) || return 0
    nodes=$(printf '%s\n' "${names[@]}" | scontrol show hostlist /dev/stdin)
    output=$("${srun[@]}" --nodelist="$nodes" --nodes=${#names[@]} --ntasks=$((${#names[@]} * gpus)) \
        --distribution=block --kill-on-bad-exit \
        "$ALL_REDUCE_PERF" --minbytes 4G --maxbytes 4G --ngpus 1 --iters 20 2>&1) || status=$?
    awk -v what="$path of $nodes" -v expected="$expected" -v percent="$PASS_PERCENT" -v status=$status '
        { lines = lines "    " $0 "\n" }
        /Avg bus bandwidth/ { measured = $6 }
        END {
            passed = !status && measured * 100 >= expected * percent
            printf "%s: %s: %.1f GB/s, of %.1f expected\n", passed ? "ok" : "FAILED", what, measured, expected
            if (!passed) printf "%s", lines
        }' <<<"$output"
}

each() {
    local nodes
    for nodes in "${@:3}"; do
        while (($(jobs -pr | wc -l) >= STEPS_AT_ONCE)); do wait -n || true; done
        all_reduce "$1" "$2" "$nodes" &
    done
    wait
}

{
    check_class
    # Each ring has one GPU of each node, so that every byte crosses the network.
    @SPLIT@ each rails @RAIL_GBYTES@ "${rail_rings[@]}"
    each NVLink @NVLINK_GBYTES@ "${nvlink_domains[@]}"
} | awk '{ print; fflush() } /^ok/ { passed = 1 } /^FAILED/ { failed = 1 } END {
    if (!passed && !failed) print "FAILED: no two of these nodes make a ring"
    exit failed || !passed
}'
