"""The RDMA and NCCL tests: their figures, and their scripts against stand-ins for the hardware."""

import csv
import os
import shutil
import sys
from collections import Counter

import pytest
import yaml

from aifactory_iac.emit import acceptance, kubernetes
from aifactory_iac.intent.acceptance import bus_gbytes, rail_tests
from tests.labs import tool
from tests.outside import require
from tests.sites import PUBLISHED_UNITS, plan

# `ssh` and `kubectl exec` run the program here, with /sys in the test's folder.
STAND_INS = {
    "ssh": 'sed "s|/sys/|$LAB/sys/|g" | HOST=${*: -2:1} bash',
    "kubectl": """
        if [[ $1 == get ]]; then node=${8#*=}; printf 'pod-%s ip-of-%s' "$node" "$node"; exit; fi
        sed "s|/sys/|$LAB/sys/|g" | HOST=$5 bash
    """,
    "sleep": "",
    "ib_write_bw": """
        echo "$HOST $*" >>"$LAB/calls"
        [[ "$HOST $2" != "${DEAD:-}" ]] || exit 1
        [[ "$HOST $2" == "${SLOW:-}" ]] && gbps=196.05 || gbps=391.20
        echo ' #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]'
        echo " 1048576    279808           0.00               $gbps               0.046635"
        echo ---------------------------------------------------------------------------------
    """,
    "srun": 'echo "$* $NCCL_TESTS_SPLIT_MASK $NCCL_MNNVL_ENABLE"; echo "$SAYS"; exit "${CODE:-0}"',
}
TORCH = """
import sys, time
from types import SimpleNamespace as Namespace

clock, float32, distributed = [0.0], None, sys.modules[__name__]
sys.modules["torch.distributed"], time.perf_counter = distributed, lambda: clock[0]
cuda = Namespace(set_device=id, synchronize=int)
init_process_group, destroy_process_group, new_group = id, int, tuple
get_world_size, zeros = lambda: 16, lambda count, **_: 4 * count

def all_reduce(size, group):
    assert group == (1, 5, 9, 13)
    clock[0] += size * 2 * 3 / 4 / float(sys.argv[1])
"""


def files_of(planned):
    return {path.removeprefix("acceptance/"): text for path, text in acceptance.files(planned)}


def pairs_of(planned):
    return list(csv.DictReader(files_of(planned)["pairs.csv"].splitlines()))


@pytest.fixture
def run(tmp_path):
    """Runs one of a plan's scripts."""
    files = {f"bin/{name}": f"#!/bin/bash\n{text}\n" for name, text in STAND_INS.items()}
    for rail in range(1, 5):
        for plane in (1, 2):
            adapter = f"mlx5_{rail}{plane}"
            files[f"sys/class/net/ew{rail}p{plane}/device/infiniband/{adapter}"] = ""
            for index in range(4):
                port = f"sys/class/infiniband/{adapter}/ports/1"
                files[f"{port}/gid_attrs/types/{index}"] = ("IB/RoCE v1", "RoCE v2")[index % 2]
                start = ("fe80:0000:0000:0000:0002:c9ff", "0000:0000:0000:0000:0000:ffff")
                files[f"{port}/gids/{index}"] = f"{start[index // 2]}:0a80:0001"

    def run(planned, script, *arguments, **variables):
        for path, text in (files | files_of(planned)).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
            (tmp_path / path).chmod(0o755)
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
    assert [test.expected_gbps for test in rail_tests(planned)] == [gbps] * rails
    assert bus_gbytes(planned) == gbytes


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


def test_shellcheck_finds_nothing(tmp_path):
    require(shutil.which("shellcheck"), "shellcheck is not installed")
    files = files_of(plan(nodes=2))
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
    options = "-s 1048576 -q 8 -D 10 -F --report_gbits -x 3 --tclass=106"
    assert f"{sender} -d mlx5_32 {options} {peer}\n" in (tmp_path / "calls").read_text()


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
    ("says", "code", "passes"),
    [
        ("# Avg bus bandwidth    : 95.1 ", "0", True),
        ("# Avg bus bandwidth    : 95.1 ", "3", False),
        ("# Avg bus bandwidth    : 49 ", "0", False),
        ("", "0", False),
    ],
)
def test_the_batch_job_judges_the_bus_bandwidth(run, says, code, passes):
    result = run(plan("gb300-nvl72", nodes=2), "slurm/nccl.sbatch", SAYS=says, CODE=code)
    assert (result.code == 0) == passes
    assert " 0x3 0\n" in result.text
    assert "of 98.0 expected" in result.text


@pytest.mark.parametrize(("gbytes", "code"), [(95, 0), (80, 1)])
def test_the_pods_program_judges_the_bus_bandwidth(tmp_path, gbytes, code):
    files = files_of(plan("gb300-nvl72", nodes=4, scheduler="kubernetes"))
    program, _, job = yaml.safe_load_all(files["kubernetes/nccl/nccl-pod01.yaml"])
    (tmp_path / "test.py").write_text(program["data"]["all_reduce.py"])
    (tmp_path / "torch.py").write_text(TORCH)
    [container] = job["spec"]["template"]["spec"]["containers"]
    variables = {variable["name"]: variable["value"] for variable in container["env"]}
    variables |= {"LOCAL_RANK": "1", "LOCAL_WORLD_SIZE": "4"}
    result = tool(sys.executable, tmp_path / "test.py", gbytes * 1e9, **variables)
    assert result.code == code
    assert f"{gbytes}.0 GB/s of 98.0 expected" in result.text


@pytest.mark.parametrize(
    "keys",
    [
        *({"architecture": a} for a in PUBLISHED_UNITS),
        {"east_west": {"addressing": "vlan-per-rail"}},
    ],
    ids=str,
)
def test_the_pods_ask_for_the_networks_and_resources_that_the_cluster_has(keys):
    planned = plan(**keys, nodes=2, scheduler="kubernetes")
    cluster = "".join(text for _, text in kubernetes.files(planned))
    *_, job = yaml.safe_load_all(files_of(planned)["kubernetes/nccl/nccl-pod01.yaml"])
    template = job["spec"]["template"]
    networks = "".join(template["metadata"].get("annotations", {}).values()).split()
    limits = template["spec"]["containers"][0]["resources"]["limits"]
    assert limits.pop("nvidia.com/gpu") == planned.blueprint.server.gpus
    assert len(networks) == len(limits) == len(planned.rails)
    for network, resource in zip(networks, limits, strict=True):
        assert f"Network\nmetadata:\n  name: {network.partition('@')[0]}\n" in cluster
        assert resource.partition("/")[2] in cluster
