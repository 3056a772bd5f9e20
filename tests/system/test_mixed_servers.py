"""The roles for servers in a site of several compute groups, over a real sshd."""

import pytest

from tests.support.gpu_lab import GPU_SERVER
from tests.support.hosts import Host
from tests.support.labs import built, require_root
from tests.support.mixed_site import INFER, PREP, TRAIN, first_node, mixed
from tests.support.nodes import DPU, racked
from tests.support.sites import plan
from tests.unit.outputs.test_inventory_of_groups import with_image

pytestmark = pytest.mark.thorough

SITE = mixed({"name": "first", "architecture": "rtx-pro-2-4-3-200", "nodes": 2}, PREP)
WORKER = first_node(plan(**SITE), PREP)


def converge_twice(host):
    first = host.play()
    assert (first.code, first.hosts("changed")) == (0, {host.name}), first.text[-3000:]
    second = host.play()
    assert (second.code, second.hosts("changed")) == (0, set()), second.text[-3000:]


@pytest.mark.parametrize("name", [WORKER, "t-admin01"])
def test_a_server_without_gpus_gets_its_bond_and_no_rails(tmp_path, name):
    with racked(tmp_path, SITE, {DPU: "ConnectX-7-dual"}, name) as server:
        converge_twice(server)
        assert f"alias {DPU}.1" in server.run("ip", "link", "show", "ns2").stdout
        assert "ew1p1" not in server.read("/etc/nccl.conf")
        assert server.read("/etc/aifactory-spectrum-x.json") == ""


def test_a_cpu_worker_gets_the_node_exporter_and_nothing_of_the_driver(tmp_path):
    require_root("sshd")
    built(tmp_path, SITE)
    with Host(tmp_path, WORKER, "aifactory.iac.gpus", {}) as worker:
        # For its packages alone.
        worker.run("bash", "-ec", f"{GPU_SERVER} 1 none; rm $(command -v nvidia-smi)")
        assert worker.play("--check").code == 0
        converge_twice(worker)
        listed = worker.run("dpkg", "--get-selections").stdout
        assert ("prometheus-node-exporter" in listed, "nvidia-persistenced" in listed) == (
            True,
            False,
        )
        assert worker.run("test", "-e", "/etc/aifactory/health.json", check=False).returncode


def test_each_groups_image_is_published_with_its_own_settings(tmp_path):
    require_root("sshd")
    groups = [with_image(TRAIN, "a.bfb"), with_image(INFER, "b.bfb")]
    for group in groups:
        group["dpus"]["bfb"]["source"] = "http://127.0.0.1:8000/nvidia.bfb"
    built(tmp_path, mixed(*groups))
    (tmp_path / "nvidia.bfb").write_text("NVIDIA's\n")
    variables = {"dpu_arm_password": "Twelve or more, 4 kinds"}
    with Host(tmp_path, "t-admin01", "aifactory.iac.dpu_image", variables) as admin:
        admin.run("busybox", "httpd", "-p", "127.0.0.1:8000", "-h", tmp_path)
        converge_twice(admin)
        for image, folder in (("a.bfb", "dpus"), ("b.bfb", "dpus/infer")):
            settings = (tmp_path / "generated" / folder / "bf.cfg").read_text()
            published = admin.run("cat", f"/srv/aifactory/bfb/{image}").stdout
            assert published.startswith(f"NVIDIA's\n{settings}")
