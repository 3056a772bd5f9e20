"""What Pulumi's `Node` adds to its roles: turns to reboot, and a network that waits for a DPU."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider import servers
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.playbooks import Report
from aifactory_iac.pulumi.provider.run import Run
from tests.support.nodes import DPU, NODE, RAILS, racked
from tests.support.sites import plan


def test_servers_in_service_reboot_a_few_at_a_time(monkeypatch):
    playing, counts, pair = set(), [], threading.Barrier(2, timeout=60)

    def play(run, owner, job):
        playing.add(owner)
        pair.wait()
        time.sleep(0.05)
        counts.append(len(playing))
        playing.remove(owner)
        return Report()

    monkeypatch.setattr(servers, "play", play)
    intents, run = ResourceInputs(plan("hgx-b300", nodes=6)), Run(Config.of({"rebootBatchSize": 2}))
    nodes = [intents.node(host, {"node_allow_reboot": True}) for host in intents.groups["nodes"]]
    with ThreadPoolExecutor(len(nodes)) as pool:
        list(pool.map(lambda node: node.apply(run, {"device": node.device}), nodes))
    assert (len(counts), max(counts)) == (6, 2)


@pytest.mark.thorough
def test_a_network_that_waits_for_the_dpu_is_due_when_power_cycles_are_allowed(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(servers, "NODE_PLAYBOOKS", ("nodes",))
    rails = {"adapter": "ConnectX-7", "fabric": "ethernet"}
    site = {"architecture": "gb200-nvl72", "units": 1, "east_west": rails}
    with racked(tmp_path, site, dict.fromkeys(RAILS, "ConnectX-7") | {DPU: "B3220"}) as server:
        for slot in RAILS:
            server.alter(slot, next=server.card(slot)["next"] | {"LINK_TYPE_P1": 2})
        server.run("systemctl", "reboot")
        server.run("touch", "/etc/netplan/70-aifactory.yaml")
        way_in = yaml.safe_load((server.host / "variables.yml").read_text()) | server.variables
        intents, config = ResourceInputs(server.plan), Config()
        node = intents.node(intents.hosts[NODE], way_in | {"ansible_become": False})
        outputs, warnings = node.attempt(Run(config), {"device": NODE})
    assert f"{NODE} still has ns2" in warnings[0]
    assert node.changes(outputs, config) == {}
    assert node.changes(outputs, Config.of({"allowReboot": True})).keys() == {"files"}
