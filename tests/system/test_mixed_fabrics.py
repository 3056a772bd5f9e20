"""The fabrics of several compute groups, on real FRR and the real OpenSM."""

import re

import pytest

from aifactory_iac import build
from aifactory_iac.intent.inventory import hosts
from tests.support.ibsim import simulated
from tests.support.labs import bench, require_root
from tests.support.mixed_site import HOPPER, PREP, mixed
from tests.support.sites import plan
from tests.system.test_infiniband import ERRORS
from tests.system.test_routing_evpn import SMALL

FIRST = {"name": "first", "architecture": "rtx-pro-2-4-3-200", "nodes": 2}
SECOND = FIRST | {"name": "second"}


@pytest.mark.thorough
@pytest.mark.parametrize("layout", ["consolidated", "dedicated"])
def test_groups_on_one_pair_meet_in_band_and_not_on_their_rails(tmp_path, layout):
    require_root("vtysh", "fping")
    keys = mixed(FIRST, SECOND, PREP, layout=layout, support=SMALL["support"])
    with bench(tmp_path, ["north-south", "east-west"], **keys) as site:
        site.converge()
        cables, nodes = site.plan.cables_of, site.plan.nodes
        pairs = {
            frozenset(c.b_device for c in cables[n.name] if c.purpose == "server") for n in nodes
        }
        assert len(pairs) == 1

        def rails(devices):
            ports = (c for node in devices for c in cables[node.name] if c.rail)
            return [site.address(cable.a_device, cable.a_port) for cable in ports]

        for group in (FIRST, SECOND, PREP):
            node, sibling = site.plan.nodes_in[group["name"]]
            in_band = site.address(node.name, "bond0")
            others = [site.address(other.name, "bond0") for other in nodes if other != node]
            assert not site.unreached(node.name, in_band, others)
            strangers = rails(other for other in nodes if other.compute != node.compute)
            for source in rails([node]):
                assert not site.unreached(node.name, source, rails([sibling]))
            for source in (in_band, *rails([node])):
                assert site.reached(node.name, source, strangers) == set()


def test_opensm_brings_each_groups_fabric_up_from_its_own_folder(tmp_path):
    first = {"name": "blackwell", "architecture": "superpod-b200", "nodes": 2}
    planned = plan(**mixed(first, HOPPER))
    build(planned, tmp_path / "out")
    folders = {"east-west": first, "east-west-old-hopper": HOPPER}
    assert {own.name for own in (tmp_path / "out/infiniband").iterdir()} == {*folders, "storage"}
    duties = {h.name: h.variables.get("aifactory_subnet_manager") for h in hosts(planned)}
    for folder, group in folders.items():
        [fabric] = (own for own in planned.infiniband if own.group == group["name"])
        managers = {name for name, duty in duties.items() if duty and duty["fabric"] == folder}
        assert [planned.device[name].compute for name in managers] == [group["name"]] * 2
        with simulated(tmp_path / "out/infiniband" / folder, tmp_path / folder) as simulator:
            log, links = simulator.sweep(), simulator.run("iblinkinfo", "--line")
        assert ("SUBNET UP" in log, ERRORS.findall(log)) == (True, [])
        assert links.count("Active/  LinkUp") == 2 * len(fabric.cables)
        nodes = set(re.findall(r'"(t-u\d+-n\d+) mlx5', links))
        assert nodes == {node.name for node in planned.nodes_in[group["name"]]}
