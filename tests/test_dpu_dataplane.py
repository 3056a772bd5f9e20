"""A BlueField's Arm side as real Open vSwitch, between a node's bond and real FRR leaves."""

import json
from contextlib import contextmanager

import pytest

from aifactory_iac.plan import Network
from tests.labs import bench, eventually, require_root

pytestmark = pytest.mark.thorough

NODE, ARM, ADMIN = "t-u001-n01", "t-u001-n01-dpu-arm", "t-admin01"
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
        if "distributing" in own["ad_actor_oper_port_state_str"]
        and "distributing" in own["ad_partner_oper_port_state_str"]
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
            assert eventually(lambda lost=lost: partnered(site, device) == set(members) - {lost})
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
    networks = (Network.NORTH_SOUTH, Network.OOB)
    with running(tmp_path, networks, **SMALL, dpus={"mode": "dpu"}) as site:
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
    keys = SMALL | {"architecture": "superpod-gb200", "nodes": 18}
    keys["absent"] = [f"t-u001-n{n:02}" for n in range(2, 19)]
    with running(tmp_path, **keys) as site:
        assert eventually(lambda: partnered(site, NODE) == {"ns1", "ns2"})
        assert eventually(lambda: partnered(site, NODE, "bond1") == {"st1", "st2"})
        assert eventually(lambda: carries_jumbo_frames(site, "bond0"))
        heard = eventually(lambda: heard_on(site, *leaves(site, "ns1")[0]))
        assert [(name, description) for name, _, description in heard] == [(NODE, "ns1")]
        assert_survives_each_leaf(site, NODE, ("ns1", "ns2"))
