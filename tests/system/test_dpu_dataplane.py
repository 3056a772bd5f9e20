"""A BlueField's Arm side as real Open vSwitch, between a node's bond and real FRR leaves."""

import json
import sys
from contextlib import contextmanager

import pytest

from aifactory_iac.plan import Network
from tests.support.labs import bench, eventually, require_root

pytestmark = pytest.mark.thorough

NODE, ARM, ADMIN = "t-u001-n01", "t-u001-n01-dpu-arm", "t-admin01"
# A leaf that has lost its partner keeps its bonds only while it has an uplink to an OOB leaf.
WITH_OOB = (Network.NORTH_SOUTH, Network.OOB)
# One card for one bond, as on an NVL72 tray, in the smallest site that has one.
SMALL = {
    "architecture": "rtx-pro-2-2-1-na",
    "nodes": 1,
    "support": [{"name": "admin", "count": 1, "admin": True}],
    "storage": {"groups": [{"name": "data", "count": 1, "ports": 2}]},
}


@contextmanager
def running(folder, networks=(Network.NORTH_SOUTH,), **keys):
    require_root("vtysh", "fping", "ovs-vswitchd", "ethtool", "lldpd")
    with bench(folder, networks, **keys) as site:
        site.commission()
        yield site


def run(site, device, *command):
    return site.lab.dataplane.execute(device, command)


def partnered(site, device, bond="bond0"):
    """The members that carry traffic to an LACP partner."""
    links = json.loads(
        run(site, device, "ip", "-json", "-details", "link", "show", "master", bond).output
    )
    states = {link["ifname"]: link["linkinfo"]["info_slave_data"] for link in links}
    return {
        port
        for port, own in states.items()
        if own["mii_status"] == "UP"
        and {"in_sync", "distributing"} <= set(own["ad_partner_oper_port_state_str"])
    }


def carries_jumbo_frames(site, interface, server=ADMIN):
    source, target = site.address(NODE, interface), site.address(server, "bond0")
    ping = ("fping", "--count=5", "--period=100", "--size=8972", "--dontfrag", "--src", source)
    return "5/5/0%" in run(site, NODE, *ping, target).output


def leaves(site, *ports):
    far = {c.a_port: (c.b_device, c.b_port) for c in site.plan.cables_of[NODE]}
    return [far[port] for port in ports]


def heard_on(site, switch, port):
    neighbours = site.lab.dataplane.neighbours(switch)[port]
    return {
        (name, own["port"]["name"], own["port"]["description"]) for name, own in neighbours.items()
    }


def assert_survives_each_leaf(site, device, members):
    for (leaf, _), lost in zip(leaves(site, "ns1", "ns2"), members, strict=True):
        assert eventually(lambda: partnered(site, device) == set(members), 300)
        with site.without(leaf):
            left = set(members) - {lost}
            assert eventually(lambda left=left: partnered(site, device) == left), run(
                site, device, "cat", "/proc/net/bonding/bond0"
            ).output
            assert eventually(lambda: carries_jumbo_frames(site, "bond0"))


def test_through_a_card_as_it_ships_no_bond_forms(tmp_path):
    with running(tmp_path, **SMALL, dpus={"mode": "dpu", "manage_arm": False}) as site:
        assert eventually(lambda: len(partnered(site, ADMIN)) >= 2)
        assert not eventually(lambda: partnered(site, NODE), 15)
        assert not carries_jumbo_frames(site, "bond0")

        # That the bridges are the cause, and not the lab.
        for bridge in ("ovsbr1", "ovsbr2"):
            run(site, ARM, "ovs-vsctl", "set", "Bridge", bridge, "other_config:forward-bpdu=true")
        assert eventually(lambda: partnered(site, NODE) == {"ns1", "ns2"})
        assert not site.unreached(NODE, site.address(NODE, "bond0"), [site.address(ADMIN, "bond0")])
        assert not carries_jumbo_frames(site, "bond0")


def test_a_card_that_bonds(tmp_path):
    with running(tmp_path, WITH_OOB, **SMALL, dpus={"mode": "dpu"}) as site:
        assert eventually(lambda: partnered(site, ARM) == {"p0", "p1"})
        assert run(site, NODE, "ip", "link", "show", "ns2").code
        assert eventually(lambda: carries_jumbo_frames(site, "bond0"))
        assert eventually(lambda: carries_jumbo_frames(site, "bond0.", "t-data01"))
        for end, port, uplink in zip(
            leaves(site, "ns1", "ns2"), ("ns1", "ns2"), ("p0", "p1"), strict=True
        ):
            assert eventually(lambda end=end: heard_on(site, *end)) == {(NODE, port, uplink)}
        own = [site.address(NODE, "dpu-arm"), site.address(NODE, "dpu-bmc")]
        assert not site.unreached(ADMIN, site.address(ADMIN, "mgmt"), own)
        assert not site.reached(NODE, site.address(NODE, "mgmt"), own)
        assert_survives_each_leaf(site, ARM, ("p0", "p1"))


def test_cards_that_pass_through(tmp_path):
    """The tray of `superpod-gb200`, without the eight racks' worth of leaves of its unit."""
    (tmp_path / "tray.yaml").write_text(
        "{kind: server, extends: dgx-gb200-tray, east_west: null, pci: null}"
    )
    design = {"kind": "architecture", "extends": SMALL["architecture"], "server": "tray"}
    (tmp_path / "small.yaml").write_text(json.dumps(design))
    with running(
        tmp_path, WITH_OOB, **SMALL | {"architecture": "small"}, dpus={"mode": "dpu"}
    ) as site:
        assert eventually(lambda: partnered(site, NODE) == {"ns1", "ns2"})
        assert eventually(lambda: partnered(site, NODE, "bond1") == {"st1", "st2"})
        assert eventually(lambda: carries_jumbo_frames(site, "bond0"))
        heard = eventually(lambda: heard_on(site, *leaves(site, "ns1")[0]))
        assert [(name, description) for name, _, description in heard] == [(NODE, "ns1")]
        assert_survives_each_leaf(site, NODE, ("ns1", "ns2"))


def test_a_bond_that_is_right_is_left_alone_and_one_that_is_not_is_repaired(tmp_path):
    require_root("vtysh", "ovs-vswitchd", "ethtool")
    with bench(tmp_path, [Network.NORTH_SOUTH], **SMALL, dpus={"mode": "dpu"}) as site:
        folder = tmp_path / "generated/dpus"

        def changes():
            command = f"{sys.executable} {folder}/aifactory-arm links <{folder}/dpu-arm.json"
            return json.loads(run(site, ARM, "sh", "-c", command).output)["changes"]

        assert changes() == []
        run(site, ARM, "ip", "link", "set", "p1", "nomaster")
        assert changes()[0] == "bond0: add p1"
        run(site, ARM, "ip", "link", "set", "bond0", "type", "bond", "xmit_hash_policy", "layer2")
        assert changes()[1:3] == ["bond0: add p0", "bond0: add p1"]
        assert changes() == []
