#!/usr/bin/env bash
# Measures RDMA writes from GPU to GPU between the nodes of pairs.csv, both ways, on each rail of rails.csv.
#
#   bash rdma.sh [plane1-rail1 ...]
#
# It prints a CSV row for each measurement, and exits 1 if any is slow or fails.
set -euo pipefail
cd "$(dirname "$0")"

: "${PASS_PERCENT:=@PASS_PERCENT@}" "${PAIRS_AT_ONCE:=32}" "${PERFTEST_OPTIONS:=}" "${PAIRS:=pairs.csv}"

# Runs on a node: prints the GPU that shares most PCI bridges with a port, or else its processor.
nearest_gpu() {
    local port gpu path shared score best=-1 nearest
    port=$(realpath "/sys/class/net/$1/device")
    for gpu in $(nvidia-smi --query-gpu=pci.bus_id --format=csv,noheader | grep -oiE '[0-9a-f]{4}:..:..\..$'); do
        path=$(realpath "/sys/bus/pci/devices/${gpu,,}") shared=$port
        while [[ $path != "$shared"/* ]]; do shared=${shared%/*}; done
        shared=${shared//[!\/]/}
        score=$((2 * ${#shared}))
        [[ $(<"$path/numa_node") != "$(<"$port/numa_node")" ]] || score=$((score + 1))
        if ((score > best)); then best=$score nearest=$gpu; fi
    done
    [[ ${nearest:-} ]] && echo "$nearest"
}

# Runs on a node: finds the port's adapter and RoCE v2 address, and sends to `peer` or else listens.
measure() {
    local interface=$1 class=$2 options=$3 peer=${4:-} adapter type gid gpu own
    # On XDR a port has a second device, which carries no data.
    adapter=$(ls --ignore='smi*' "/sys/class/net/$interface/device/infiniband") || return
    local command=(ib_write_bw -d "$adapter" -s 1048576 -q 8 -D 10 -F --report_gbits)
    gpu=$(nearest_gpu "$interface") || { echo "$HOSTNAME shows no GPU" >&2 && return 1; }
    if [[ $(ib_write_bw --help) != *--use_cuda_bus_id* ]]; then
        echo "$HOSTNAME needs a perftest with CUDA support" >&2 && return 1
    fi
    command+=("--use_cuda_bus_id=$gpu")
    [[ -d /sys/module/nvidia_peermem ]] || command+=(--use_cuda_dmabuf)
    if ((class)); then
        own=${NCCL_IB_TC:-$(sed -n 's/^NCCL_IB_TC=//p' /etc/nccl.conf | head -n 1)}
        if [[ $own != "$class" ]]; then
            echo "Jobs on $HOSTNAME are not lossless: NCCL_IB_TC is ${own:-not set}, and must be $class" >&2 && return 1
        fi
        for type in "/sys/class/infiniband/$adapter"/ports/1/gid_attrs/types/*; do
            gid=${type%/gid_attrs/*}/gids/${type##*/}
            if grep -qs 'RoCE v2' "$type" && grep -qs '^0000:0000:0000:0000:0000:ffff:' "$gid"; then
                command+=(-x "${type##*/}" "--tclass=$class")
                break
            fi
        done
        [[ ${command[-1]} == --tclass=* ]] || { echo "$interface has no address" >&2 && return 1; }
    fi
    read -ra options <<<"$options"
    command+=("${options[@]}")
    if [[ -z $peer ]]; then
        timeout 60 "${command[@]}"
        return
    fi
    # The listener may still be starting.
    for _ in 1 2 3 4; do
        timeout 40 "${command[@]}" "$peer" && return
        sleep 1
    done
    return 1
}

# Prints how to reach a node, and the address that its partner reaches it at.
locate() {
    local node=$1 host=$2
    if [[ $host == pod ]]; then
        kubectl get pods --namespace default --selector app=aifactory-rdma \
            --field-selector "spec.nodeName=$node" \
            --output 'jsonpath={.items[0].metadata.name} {.items[0].status.podIP}'
    else
        echo "ssh $host"
    fi
}

measure_on() {
    local way address program
    read -r way address <<<"$1"
    shift
    program="$(declare -f nearest_gpu measure); measure ${*@Q}"
    if [[ $way == ssh ]]; then
        ssh -o BatchMode=yes -o ConnectTimeout=10 "$address" bash <<<"$program"
    else
        kubectl exec --stdin --namespace default "$way" -- bash <<<"$program"
    fi
}

# From one node to another, on the rail that the loop below is at.
send() {
    local from to gbps=
    if from=$(locate "$1" "$2") && to=$(locate "$3" "$4"); then
        measure_on "$to" "$interface" "$class" "$PERFTEST_OPTIONS" >/dev/null &
        gbps=$(measure_on "$from" "$interface" "$class" "$PERFTEST_OPTIONS" "${to#* }" |
            awk 'heading { print $4; heading = 0 } /BW average\[Gb/ { heading = 1 }') || gbps=
        wait $! || gbps=
    fi
    awk -v row="$rail,$1,$3" -v gbps="$gbps" -v expected="$expected" -v percent="$PASS_PERCENT" 'BEGIN {
        result = gbps == "" ? "failed" : gbps * 100 >= expected * percent ? "ok" : "slow"
        print row "," gbps "," expected "," result
    }'
}

test_rail() {
    local turn round one one_host other other_host
    for turn in 1 2; do
        while IFS=, read -r round one one_host other other_host; do
            [[ $round == "$turn" ]] || continue
            while (($(jobs -pr | wc -l) >= PAIRS_AT_ONCE)); do wait -n || true; done
            {
                send "$one" "$one_host" "$other" "$other_host"
                send "$other" "$other_host" "$one" "$one_host"
            } </dev/null &
        done <"$PAIRS"
        wait
    done
}

for rail; do
    if ! tail -n +2 rails.csv | cut -d, -f1 | grep -qxF -- "$rail"; then
        echo "There is no rail '$rail'. rails.csv lists them." >&2
        exit 2
    fi
done

echo rail,from,to,gbps,expected_gbps,result
tail -n +2 rails.csv | while IFS=, read -r rail interface class _ expected; do
    if (($# == 0)) || [[ " $* " == *" $rail "* ]]; then test_rail; fi
done | awk '{ print; fflush() } !/,ok$/ { bad++ } END {
    printf "%d of %d measurements passed.\n", NR - bad, NR >"/dev/stderr"
    exit bad || !NR
}'
