"""The acceptance jobs of Kubernetes, and their program against a stand-in for PyTorch."""

import sys

import pytest
import yaml

from aifactory_iac.outputs import acceptance, kubernetes
from tests.support.labs import tool
from tests.support.sites import PUBLISHED_UNITS, compute, plan

TORCH = """
import os, sys, time
from types import SimpleNamespace as Namespace

clock, float32, distributed = [0.0], None, sys.modules[__name__]
sys.modules["torch.distributed"], time.perf_counter = distributed, lambda: clock[0]
cuda = Namespace(set_device=id, synchronize=int)
init_process_group, destroy_process_group, new_group = id, int, tuple
get_world_size, zeros = lambda: 16, lambda count, **_: 4 * count

def all_reduce(size, group):
    assert group == (tuple(range(16)) if os.environ["OVER"] == "nvlink" else (1, 5, 9, 13))
    clock[0] += size * 2 * (len(group) - 1) / len(group) / float(sys.argv[1])
    with open(os.environ["NCCL_DEBUG_FILE"], "w") as log:
        print(sys.argv[2], file=log)
"""
# In the form of NCCL's src/transport/net.cc and src/mnnvl.cc.
DIRECT = "Channel 00/0 : 0[1] -> 1[1] [send] via NET/IB/2/GDRDMA(PCI)"
COPIED = "Channel 01/0 : 3[1] -> 0[1] [receive] via NET/IB/3"
CLIQUE = "MNNVL 1 cliqueId 7ffe cliqueSize {} cliqueRank 1"


def objects(planned, test):
    files = dict(acceptance.files(planned))
    text = files.get(f"acceptance/kubernetes/{test}/{test}-pod01.yaml", "")
    return list(yaml.safe_load_all(text))


def container(job):
    return job["spec"]["template"]["spec"]["containers"][0]


@pytest.fixture(scope="module")
def trays():
    return plan("gb300-nvl72", nodes=4, scheduler="kubernetes")


@pytest.mark.parametrize(
    ("test", "gbytes", "log", "code", "words"),
    [
        ("nccl", 95, DIRECT, 0, "ok: GPU 1, 95.0 GB/s of 98.0 expected\n"),
        ("nccl", 80, DIRECT, 1, "FAILED: GPU 1, 80.0 GB/s of 98.0 expected\n"),
        ("nccl", 95, f"{DIRECT}\n{COPIED}", 1, "not by GPUDirect RDMA"),
        ("nccl", 95, "NCCL WARN odd", 1, "NCCL WARN odd\nFAILED"),
        ("nvlink", 850, CLIQUE.format(16), 0, "ok: GPU 1, 850.0 GB/s"),
        ("nvlink", 98, CLIQUE.format(16), 1, "FAILED: GPU 1, 98.0 GB/s"),
        ("nvlink", 850, CLIQUE.format(12), 1, "the 16 GPUs are not one NVLink domain"),
    ],
)
def test_the_program_judges_bandwidth_and_way(trays, tmp_path, test, gbytes, log, code, words):
    program, job = objects(trays, test)
    (tmp_path / "test.py").write_text(program["data"]["all_reduce.py"])
    (tmp_path / "torch.py").write_text(TORCH)
    variables = {variable["name"]: variable["value"] for variable in container(job)["env"]}
    variables |= {"LOCAL_RANK": "1", "LOCAL_WORLD_SIZE": "4", "TMPDIR": str(tmp_path)}
    result = tool(sys.executable, tmp_path / "test.py", gbytes * 1e9, log, **variables)
    assert (result.code, words in result.text) == (code, True), result.text


def test_each_test_runs_in_an_image_that_has_its_program(trays):
    images = [container(objects(trays, test)[-1])["image"] for test in ("rdma", "nccl", "nvlink")]
    assert images[0].startswith("nvcr.io/nvidia/doca/doca:full-rt-cuda")
    assert all("/pytorch:" in image for image in images[1:])


def test_a_job_sets_no_tuning_and_fails_where_pods_get_none(trays, tmp_path):
    _, job = objects(trays, "nvlink")
    assert not [own for own in container(job)["env"] if own["name"].startswith("NCCL_")]
    settings, script = tmp_path / "nccl.conf", container(job)["command"][-1]
    script = script.replace("/etc/nccl.conf", str(settings)).replace("exec torchrun", "echo")
    settings.write_text("NCCL_SOCKET_IFNAME==eth0\nNCCL_IB_ADAPTIVE_ROUTING=1\n")
    assert tool("sh", "-c", script) == (1, "FAILED: pods do not get NCCL_IB_TC=106\n")
    settings.write_text(settings.read_text() + "NCCL_IB_TC=106\n")
    assert tool("sh", "-c", script).text.startswith("--nnodes=4 --nproc-per-node=4 ")


@pytest.mark.parametrize(
    ("keys", "sizes"),
    [({"nodes": 19}, [18]), ({"nodes": 21, "absent": ["t-u001-n03"]}, [17, 3]), ({"nodes": 1}, [])],
)
def test_each_rack_is_tested_with_the_trays_that_it_has(keys, sizes):
    planned = plan("gb300-nvl72", scheduler="kubernetes", **keys)
    assert [job["spec"]["completions"] for job in objects(planned, "nvlink")[1:]] == sizes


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
    _, job = objects(planned, "nccl")
    networks = "".join(job["spec"]["template"]["metadata"].get("annotations", {}).values()).split()
    limits = container(job)["resources"]["limits"]
    assert limits.pop("nvidia.com/gpu") == compute(planned).server.gpus
    assert len(networks) == len(limits) == len(planned.rails["main"])
    for network, resource in zip(networks, limits, strict=True):
        name = network.partition("@")[0].removeprefix("default/")
        assert f"Network\nmetadata:\n  name: {name}\n" in cluster
        assert resource.partition("/")[2] in cluster
    assert bool(objects(planned, "nvlink")) == bool(compute(planned).architecture.integrated_rack)
