"""Draining, alone and inside `firmware` and `replace`, with real Slurm and a real API server."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.schedulers import Ended, Kubernetes, Slurm, drain, held, resume
from aifactory_iac.intent.inventory import hosts
from tests.emulated.test_firmware_role import IMAGES
from tests.support.bmcs import commission
from tests.support.clusters import SCENARIO, ApiServer, require_programs
from tests.support.labs import ENVIRONMENT, bench, eventually, tool
from tests.support.slurm_lab import servers

pytestmark = pytest.mark.thorough

CONTROLLER = "t-support01"
NODES = ONE, TWO = "t-u001-n01", "t-u001-n02"
US = "aifactory-firmware"
SITE = {"architecture": "hgx-b300", "nodes": 2, "bmcs": {"nodes": IMAGES}}
FIRMWARE = ("aifactory.iac.firmware", "--limit", "node_bmcs")


def playing(site, *arguments, **environment):
    command = ("ansible-playbook", "-i", "lab/inventory", *arguments)
    return tool(*command, cwd=site.folder, **environment)


def add_hosts(site, **groups):
    """With the plan's variables, but not its addresses."""
    planned = {host.name: host.variables | {"ansible_host": host.name} for host in hosts(site.plan)}
    inventory = {
        group: {"hosts": {name: planned[name] for name in names}} for group, names in groups.items()
    }
    (site.folder / "lab/inventory/servers.json").write_text(json.dumps(inventory))


def test_slurm(tmp_path):
    with servers(tmp_path, SITE, CONTROLLER, *NODES) as lab:
        assert (play := lab.play(slurm_accounting=False)).code == 0, play.text[-3000:]

        def ask(script):
            return lab.run(CONTROLLER, script).strip()

        def run(command):
            ended = lab.attempt(CONTROLLER, subprocess.list2cmdline(command))
            return Ended(ended.code, ended.text, "")

        def states():
            lines = ask("sinfo --Node --noheader --format='%T %E'").splitlines()
            return ["idle" if line.startswith("idle ") else line for line in lines]

        slurm = Slurm(run, US)
        assert eventually(lambda: states() == ["idle"] * 2)
        job = ask(f"sbatch --parsable --chdir=/ -o /dev/null -w {ONE} --wrap 'sleep 3000'")
        assert eventually(lambda: slurm.busy(NODES))
        ask(f"scontrol update NodeName={TWO} State=DOWN Reason='bad GPU'")
        assert drain(slurm, NODES, 0, check=True) == (list(NODES), {TWO: "bad GPU"})
        assert held(slurm) == []
        with pytest.raises(DeviceError, match=f"{ONE}: a job still runs"):
            drain(slurm, NODES, 1, check=False)
        assert states() == [f"draining {US}", "drained bad GPU"]

        with bench(tmp_path, **SITE) as site:
            commission(site.lab)
            bmcs = [site.lab.controllers.bmcs[f"{node}-bmc"] for node in NODES]
            shutil.copytree(tmp_path / "lab/host_vars", tmp_path / "lab/inventory/host_vars")
            add_hosts(site, slurm_controllers=[CONTROLLER], slurm_workers=NODES, nodes=NODES)
            settings = ("-e", "@variables.yml", "-e", "drain_job_seconds=2")
            play = playing(site, *FIRMWARE, *settings)
            assert "a job still runs" in play.text, play.text
            assert ask(f"squeue --noheader --format=%T --job={job}") == "RUNNING"
            assert [bmc.tasks for bmc in bmcs] == [{}, {}]

            ask(f"scancel {job}")
            assert eventually(lambda: not slurm.busy(NODES))
            play = playing(site, *FIRMWARE, *settings)
            assert play.code == 0, play.text[-3000:]
            assert [len(bmc.resets) for bmc in bmcs] == [3, 3]
            assert eventually(lambda: states() == ["idle", "drained bad GPU"]), states()
            assert f"{TWO} stays drained" in play.text
            assert held(slurm) == []

            # A tray that was pulled, and whose successor has no Slurm running.
            lab.run(ONE, "service slurmd stop; rm /etc/slurm/slurm.conf")
            ask(f"scontrol update NodeName={ONE} State=DOWN Reason='Not responding'")
            site.commission()
            site.lab.replace(ONE)
            site.edit(bmcs={}, managed_elsewhere=["nodes"])
            (tmp_path / f"lab/pins/{ONE}-bmc.pem").write_text("old")
            name = f"replace_device={ONE} replace_known_hosts={tmp_path}/known_hosts"
            play = playing(site, "aifactory.iac.replace", *settings, "-e", name)
            assert play.code == 0, play.text[-3000:]
            assert eventually(lambda: states() == ["idle", "drained bad GPU"]), states()
            assert ask(f"srun --chdir=/ -w {ONE} hostname") == ONE


@pytest.fixture
def api(tmp_path):
    require_programs()
    try:
        started = tool(SCENARIO / "api-server", "up", tmp_path / "api")
        assert started.code == 0, started.text
        yield ApiServer(tmp_path / "api")
    finally:
        tool(SCENARIO / "api-server", "down", tmp_path / "api")


def test_kubernetes(api, tmp_path):
    def run(command):
        environment = ENVIRONMENT | api.environment
        ended = subprocess.run(command, capture_output=True, text=True, env=environment)
        return Ended(ended.returncode, ended.stdout, ended.stderr)

    def create(kind, name, owners=(), **spec):
        metadata = {"name": name, "labels": {"of": "test"}, "ownerReferences": list(owners)}
        thing = {"apiVersion": "v1", "kind": kind, "metadata": metadata}
        (tmp_path / "thing.json").write_text(json.dumps(thing | ({"spec": spec} if spec else {})))
        api.kubectl("create", "-f", tmp_path / "thing.json")

    def pod(name, policy, kind):
        owner = {"apiVersion": "v1", "kind": kind, "name": name, "uid": name, "controller": True}
        spec = {"nodeName": ONE, "restartPolicy": policy, "terminationGracePeriodSeconds": 0}
        create("Pod", name, [owner], containers=[{"name": "c", "image": "none"}], **spec)

    def report(thing, **status):
        api.kubectl("patch", thing, "--subresource=status", "-p", json.dumps({"status": status}))

    def cordoned():
        return {node.name: node.holder for node in cluster.nodes(())}

    cluster = Kubernetes(run, US, str(api.config))
    create("ServiceAccount", "default")
    for node in NODES:
        create("Node", node)
    pod("training", "Never", "Job")
    pod("web", "Always", "ReplicaSet")

    # A cordon that was once ours is not ours after someone has made it anew.
    drain(cluster, [TWO], 60, check=False)
    assert held(cluster) == [TWO]
    api.kubectl("uncordon", TWO)
    api.kubectl("cordon", TWO)
    with pytest.raises(DeviceError, match=f"{ONE}: a job still runs"):
        drain(cluster, NODES, 1, check=False)
    assert cordoned() == {ONE: US, TWO: "kubectl"}
    assert api.kubectl("get", "pods", "-oname").split() == ["pod/training", "pod/web"]
    with pytest.raises(DeviceError, match=f"{ONE}: not back in Kubernetes"):
        resume(cluster, NODES, 0, check=False)
    with pytest.raises(DeviceError, match="not found"):
        drain(cluster, ["stranger"], 0, check=False)
    lenient = replace(cluster, missing_ok=True)
    assert drain(lenient, ["stranger"], 0, check=False) == ([], {})

    report("pod/training", phase="Succeeded")
    for node in NODES:
        report(f"node/{node}", conditions=[{"type": "Ready", "status": "True"}])
    with bench(tmp_path, **SITE, scheduler="kubernetes") as site:
        commission(site.lab)
        add_hosts(site, kubernetes_workers=NODES)
        assert "Load the inventory of pod 0" in playing(site, *FIRMWARE).text
        arguments = (*FIRMWARE, "-e", f"kubernetes_kubeconfig={api.config}")
        assert playing(site, *arguments, "--check", **api.environment).code == 0
        assert "pod/web" in api.kubectl("get", "pods", "-oname")
        play = playing(site, *arguments, **api.environment)
        assert play.code == 0, play.text[-3000:]
        assert cordoned() == {TWO: "kubectl"}
        assert "pod/web" not in api.kubectl("get", "pods", "-oname")

        # As a run leaves it that is killed just before the end.
        drain(cluster, [ONE], 60, check=False)
        assert playing(site, *arguments, **api.environment).code == 0
        assert cordoned() == {TWO: "kubectl"}
        assert [len(site.lab.controllers.bmcs[f"{node}-bmc"].resets) for node in NODES] == [3, 3]
