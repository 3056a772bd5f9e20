"""The RDMA and NCCL tests: their figures, and their scripts against stand-ins for the hardware."""

import csv
import os
import shutil
from collections import Counter

import pytest

from aifactory_iac.intent.acceptance import bus_gbytes, rail_tests
from aifactory_iac.outputs import acceptance
from aifactory_iac.outputs.slurm import hostlist
from tests.support.labs import tool
from tests.support.outside import require
from tests.support.sites import compute, plan

# `ssh` and `kubectl exec` run the program here, with /sys and /etc in the test's folder.
STAND_INS = {
    "ssh": 'sed -E "s,/(sys|etc)/,$LAB&,g" | HOST=${*: -2:1} bash',
    "kubectl": """
        if [[ $1 == get ]]; then node=${8#*=}; printf 'pod-%s ip-of-%s' "$node" "$node"; exit; fi
        sed -E "s,/(sys|etc)/,$LAB&,g" | HOST=$5 bash
    """,
    "sleep": "",
    "ib_write_bw": """
        if [[ $1 == --help ]]; then echo "${HELP---use_cuda_bus_id=<cuda full BUS id>}"; exit 1; fi
        echo "$HOST $*" >>"$LAB/calls"
        if [[ $* != *--use_cuda_dmabuf* && ! -d $LAB/sys/module/nvidia_peermem ]]; then
            echo "Couldn't allocate MR" >&2; exit 1
        fi
        [[ "$HOST $2" != "${DEAD:-}" ]] || exit 1
        [[ "$HOST $2" == "${SLOW:-}" ]] && gbps=196.05 || gbps=391.20
        echo ' #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]'
        echo " 1048576    279808           0.00               $gbps               0.046635"
        echo ---------------------------------------------------------------------------------
    """,
    "nvidia-smi": "printf '00000000:%X9:00.0\\n' 10 11 12 13",
    "scontrol": """
        if [[ $2 == hostlist ]]; then paste -sd, "$3"; exit; fi
        eval "printf '%s\\n' $(sed -E 's/\\[([0-9]+)-([0-9]+)\\]/{\\1..\\2}/g; s/,/ /g' <<<"$3")"
    """,
    "srun": """
        while [[ $1 == --* ]]; do options+=" $1"; shift; done
        echo "$options" $(env | grep ^NCCL_) >>"$LAB/calls"
        if [[ $1 == sh ]]; then SLURMD_NODENAME=n1 exec "${@//\\/etc/$LAB/etc}"; fi
        [[ ${NCCL_TESTS_SPLIT_MASK:-} ]] && gbytes=${RAILS-95.1} || gbytes=${NVLINK:-830}
        [[ -z $gbytes ]] || echo "# Avg bus bandwidth    : $gbytes "
        exit "${CODE:-0}"
    """,
}


def files_of(planned):
    return {path.removeprefix("acceptance/"): text for path, text in acceptance.files(planned)}


def pairs_of(planned):
    return list(csv.DictReader(files_of(planned)["pairs.csv"].splitlines()))


@pytest.fixture
def run(tmp_path):
    """Runs one of a plan's scripts."""
    files = {f"bin/{name}": f"#!/bin/bash\n{text}\n" for name, text in STAND_INS.items()}
    files["etc/nccl.conf"] = "NCCL_SOCKET_IFNAME==bond0\nNCCL_IB_TC=106\n"
    for rail in range(1, 5):
        # The GPUs are in another order than the rails.
        bridge, gpu = tmp_path / f"sys/devices/pci0000:{rail}0", f"0000:{14 - rail:x}9:00.0"
        links = {f"bus/pci/devices/{gpu}": gpu}
        links |= {f"class/net/ew{rail}p{plane}/device": f"port{plane}" for plane in (1, 2)}
        for link, device in links.items():
            (bridge / device).mkdir(parents=True)
            (bridge / device / "numa_node").write_text("0")
            (tmp_path / "sys" / link).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "sys" / link).symlink_to(bridge / device)
        for plane in (1, 2):
            adapter = f"mlx5_{rail}{plane}"
            files[f"sys/class/net/ew{rail}p{plane}/device/infiniband/{adapter}"] = ""
            for index in range(4):
                port = f"sys/class/infiniband/{adapter}/ports/1"
                files[f"{port}/gid_attrs/types/{index}"] = ("IB/RoCE v1", "RoCE v2")[index % 2]
                start = ("fe80:0000:0000:0000:0002:c9ff", "0000:0000:0000:0000:0000:ffff")
                files[f"{port}/gids/{index}"] = f"{start[index // 2]}:0a80:0001"

    def run(planned, script, *arguments, **variables):
        files["etc/nccl.conf"] = variables.pop("conf", files["etc/nccl.conf"])
        for path, text in (files | files_of(planned)).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
            (tmp_path / path).chmod(0o755)
        job = hostlist(node.name for node in planned.nodes_of("slurm"))
        variables = {"SLURM_JOB_NODELIST": job, "SLURM_JOB_NUM_NODES": "2"} | variables
        variables |= {"LAB": str(tmp_path), "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        return tool("bash", tmp_path / script, *arguments, **variables)

    return run


@pytest.mark.parametrize(
    ("architecture", "rails", "gbps", "gbytes"),
    [
        ("gb300-nvl72", 8, 392.1, 98.0),
        ("superpod-b200", 8, 397.5, 49.7),
        ("superpod-b300-quantum", 8, 795.0, 99.4),
        ("rtx-pro-2-8-5-200", 4, 392.1, 24.5),
    ],
)
def test_the_bandwidth_to_expect(architecture, rails, gbps, gbytes):
    planned = plan(architecture, nodes=2)
    assert [test.expected_gbps for test in rail_tests(planned, compute(planned))] == [gbps] * rails
    assert bus_gbytes(planned, compute(planned)) == gbytes


@pytest.mark.parametrize("nodes", [2, 3, 8, 9])
def test_every_node_is_tested_and_none_twice_in_a_round(nodes):
    for absent in ([], ["t-u001-n02"], ["t-u001-n01", "t-u001-n03"])[: nodes // 2]:
        planned = plan(nodes=nodes, absent=absent)
        ends = Counter((p["round"], p[end]) for p in pairs_of(planned) for end in ("one", "other"))
        assert {name for _, name in ends} == {d.name for d in planned.nodes_of("slurm")}
        assert set(ends.values()) == {1}


def test_pairs_and_jobs_stay_within_a_partition():
    partitions = [{"name": "red", "pkey": 5, "units": [2]}]
    planned = plan("superpod-b200", nodes=40, infiniband={"partitions": partitions})
    assert all(p["one"][:6] == p["other"][:6] for p in pairs_of(planned))
    assert "--nodelist=t-u002-n[01-09]\n" in files_of(planned)["slurm/nccl-red.sbatch"]


def test_racks_that_lack_a_racks_worth_of_trays_are_tested_by_several_jobs():
    """Slurm gives 18 nodes one rack, however few each has."""
    absent = [f"t-u00{unit}-n{tray}" for unit in (2, 3) for tray in range(10, 19)]
    files = files_of(plan("gb300-nvl72", units=4, absent=absent))
    assert "--nodelist=t-u001-n[01-18],t-u002-n[01-09]\n" in files["slurm/nccl.sbatch"]
    assert "--nodelist=t-u003-n[01-09],t-u004-n[01-18]\n" in files["slurm/nccl.2.sbatch"]


def test_shellcheck_finds_nothing(tmp_path):
    require(shutil.which("shellcheck"), "shellcheck is not installed")
    files = files_of(plan("gb300-nvl72", nodes=20))
    for name in ("rdma.sh", "slurm/nccl.sbatch"):
        (tmp_path / "script").write_text(files[name])
        assert tool("shellcheck", tmp_path / "script") == (0, "")


@pytest.mark.parametrize(
    ("scheduler", "sender", "peer"),
    [("slurm", "10.64.0.11", "10.64.0.12"), ("kubernetes", "pod-t-u001-n01", "ip-of-t-u001-n02")],
)
def test_each_rail_is_measured_both_ways(run, tmp_path, scheduler, sender, peer):
    result = run(plan("gb300-nvl72", nodes=2, scheduler=scheduler), "rdma.sh")
    assert result.code == 0, result.text
    assert "plane2-rail3,t-u001-n02,t-u001-n01,391.20,392.1,ok\n" in result.text
    assert "16 of 16 measurements passed." in result.text
    options = "-s 1048576 -q 8 -D 10 -F --report_gbits --use_cuda_bus_id=0000:B9:00.0"
    options += " --use_cuda_dmabuf -x 3 --tclass=106"
    assert f"{sender} -d mlx5_32 {options} {peer}\n" in (tmp_path / "calls").read_text()


def test_an_xdr_ports_management_device_is_passed_over(run, tmp_path):
    (tmp_path / "sys/class/net/ew1p1/device/infiniband/smi1").mkdir(parents=True)
    run(plan("superpod-b300-quantum", nodes=2), "rdma.sh", "plane1-rail1")
    assert (tmp_path / "calls").read_text().count(" -d mlx5_11 -s ") == 4


def test_a_slow_or_dead_port_fails_and_is_named(run):
    planned = plan("gb300-nvl72", nodes=3)
    faults = {"SLOW": "10.64.0.11 mlx5_11", "DEAD": "10.64.0.13 mlx5_21", "PAIRS_AT_ONCE": "1"}
    result = run(planned, "rdma.sh", "plane1-rail1", "plane1-rail2", **faults)
    assert result.code == 1
    assert {line for line in result.text.splitlines() if line.endswith(("slow", "failed"))} == {
        "plane1-rail1,t-u001-n01,t-u001-n02,196.05,392.1,slow",
        "plane1-rail1,t-u001-n01,t-u001-n03,196.05,392.1,slow",
        "plane1-rail2,t-u001-n03,t-u001-n01,,392.1,failed",
        "plane1-rail2,t-u001-n01,t-u001-n03,,392.1,failed",
    }
    assert run(planned, "rdma.sh", "rail9").code == 2
    assert run(plan(nodes=1), "rdma.sh").code == 1


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"HELP": ""}, "needs a perftest with CUDA support"),
        ({"conf": ""}, "are not lossless: NCCL_IB_TC is not set, and must be 106"),
    ],
)
def test_a_node_that_would_test_something_else_than_jobs_use_fails(run, variables, message):
    result = run(plan("gb300-nvl72", nodes=2), "rdma.sh", "plane1-rail1", **variables)
    assert (result.code, message in result.text) == (1, True)


def test_the_batch_job_tests_rails_between_racks_and_nvlink_within_them(run, tmp_path):
    result = run(plan("gb300-nvl72", nodes=38), "slurm/nccl.sbatch", NCCL_IB_TC="1")
    assert result.code == 0, result.text
    lines = result.text.splitlines()
    assert len(lines) == 18 + 3
    assert "ok: rails of t-u001-n02,t-u002-n02,t-u003-n02: 95.1 GB/s, of 98.0 expected" in lines
    assert "ok: NVLink of t-u003-n01,t-u003-n02: 830.0 GB/s, of 675.0 expected" in lines
    settings = {word for word in (tmp_path / "calls").read_text().split() if "NCCL_" in word}
    assert settings == {"NCCL_TESTS_SPLIT_MASK=0x3"}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"RAILS": "49"}, "FAILED: rails of t-u001-n01,t-u002-n01: 49.0 GB/s"),
        ({"RAILS": ""}, "FAILED: rails"),
        ({"CODE": "3"}, "FAILED: rails"),
        # All that a tray's rails carry, as when NCCL does without NVLink.
        ({"NVLINK": "392"}, "t-u001-n18: 392.0 GB/s, of 675.0 expected"),
        ({"SLURM_JOB_NODELIST": "t-u001-n02,t-u002-n01"}, "FAILED: no two of these nodes"),
        ({"conf": "NCCL_IB_TC=0"}, "FAILED: class of n1: NCCL_IB_TC is 0, and must be 106"),
    ],
    ids=str,
)
def test_the_batch_job_fails_and_says_where(run, variables, message):
    result = run(plan("gb300-nvl72", nodes=19), "slurm/nccl.sbatch", **variables)
    assert (result.code, message in result.text) == (1, True), result.text


def test_servers_make_one_ring_which_may_run_in_a_container(run, tmp_path):
    result = run(
        plan("superpod-b200", nodes=2), "slurm/nccl.sbatch", CONTAINER_IMAGE="a#b", conf=""
    )
    assert result == (0, "ok: rails of t-u001-n01,t-u001-n02: 95.1 GB/s, of 49.7 expected\n")
    calls = (tmp_path / "calls").read_text().splitlines()
    assert ["--container-image=a#b" in call for call in calls] == [True, True]
