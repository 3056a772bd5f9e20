"""EVPN, VRFs and bonds on real FRR, configured through `ansible-playbook`."""

import json
from contextlib import contextmanager

import pytest

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import merged
from aifactory_iac.drivers.nvue import Options, converge, health
from aifactory_iac.drivers.nvue.client import connect
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.nvue.multihoming import drain_of, segments
from aifactory_iac.lab.dataplane.neighbours import OUTSIDE
from aifactory_iac.plan import Network, Purpose
from tests.support.labs import bench, eventually, require_root
from tests.support.sites import config

NODE, OTHER, ADMIN = "t-u001-n01", "t-u001-n02", "t-admin01"
PAIR = ("t-ns-p01-leaf01", "t-ns-p01-leaf02")
SMALL = {
    "architecture": "rtx-pro-2-4-3-200",
    "nodes": 2,
    "support": [{"name": "admin", "count": 1, "admin": True}, {"name": "login", "count": 1}],
    "storage": {"groups": [{"name": "data", "count": 1, "ports": 2}]},
}


def configured(folder, **keys):
    require_root("vtysh", "fping")
    with bench(folder, list(Network), **SMALL, **keys) as site:
        site.converge()
        assert eventually(lambda: not site.sessions_down(), 300), site.sessions_down()
        yield site


def addresses(site, *, vrf, but=()):
    """Those of the hosts in a VRF."""
    return [
        dotted_quad(address.ip)
        for address in site.plan.addresses
        if (address.kind, address.subnet.vrf) == ("host", vrf) and address.device not in but
    ]


def assert_serves(site, node):
    in_band, storage = site.address(node, "bond0"), site.address(node, "bond0.")
    assert not site.unreached(node, in_band, [OUTSIDE, *addresses(site, vrf="INBAND", but=[node])])
    assert not site.unreached(node, storage, addresses(site, vrf="STORAGE", but=[node]))


@pytest.mark.xdist_group("consolidated")
class TestConsolidated:
    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, tmp_path_factory):
        yield from configured(tmp_path_factory.mktemp("site"), layout="consolidated")

    def test_nodes_reach_storage_the_support_servers_and_the_uplink(self, site):
        assert site.address("t-data01", "bond0") in addresses(site, vrf="STORAGE")
        assert site.address("t-login01", "bond0") in addresses(site, vrf="INBAND")
        assert_serves(site, NODE)
        assert_serves(site, OTHER)

    def test_admin_servers_reach_every_bmc_switch_and_host(self, site):
        for vrf, interface in (("OOB", "mgmt"), ("HOSTS", "mgmt.")):
            targets = addresses(site, vrf=vrf, but=[ADMIN])
            assert not site.unreached(ADMIN, site.address(ADMIN, interface), targets)
        assert site.address(NODE, "bmc") in addresses(site, vrf="OOB")

    def test_rails_reach_each_other(self, site):
        targets = addresses(site, vrf="GPU", but=[NODE])
        assert len(targets) == 2
        for source in addresses(site, vrf="GPU", but=[OTHER]):
            assert not site.unreached(NODE, source, targets)

    @pytest.mark.parametrize(
        ("interface", "vrf"),
        [("bond0", "INBAND"), ("bond0.", "STORAGE"), ("mgmt", "HOSTS"), ("ew1p1", "GPU")],
    )
    def test_a_node_reaches_nothing_outside_each_of_its_vrfs(self, site, interface, vrf):
        others = {"INBAND", "STORAGE", "HOSTS", "GPU", "OOB"} - {vrf}
        targets = [a for other in others for a in addresses(site, vrf=other, but=[NODE])]
        targets += [OUTSIDE] if vrf != "INBAND" else []
        assert site.reached(NODE, site.address(NODE, interface), targets) == set()

    def test_rails_survive_the_loss_of_any_cable_between_their_switches(self, site):
        source, target = site.address(NODE, "ew1p1"), site.address(OTHER, "ew2p1")
        cables = [c for c in site.plan.cables if (c.a_device, c.b_device) == PAIR]
        assert len(cables) > 1
        for port in (f"{cable.a_device}:{cable.a_port}" for cable in cables):
            with site.without(port):
                assert eventually(site.sessions_down)
                assert not site.unreached(NODE, source, [target]), port
            assert eventually(lambda: not site.sessions_down(), 300)

    @pytest.mark.thorough
    def test_a_drain_moves_bonded_nodes_to_the_partner_and_keeps_the_sessions(self, site):
        one, other = (site.switches[name] for name in PAIR)
        wanted = config(site.plan, one.name)
        timing = Timing(settle=3)
        options = Options(partners=[site.endpoint(other.name)], timing=timing)
        bgpd = ["cat", f"/run/frr/{one.name}/bgpd.pid"]
        assert eventually(lambda: all(one.bonds().values()) and all(other.bonds().values()))
        before = site.lab.dataplane.execute(one.name, bgpd)
        try:
            converge(site.endpoint(one.name), merged(wanted, drain_of(wanted)), options)
            assert [bond for bond in segments(wanted) if one.bonds()[bond]] == []
            assert site.lab.dataplane.execute(one.name, bgpd) == before
            with connect(site.endpoint(one.name)) as client:
                assert health.read(client, health.configured(wanted)).evpn
            assert_serves(site, NODE)
        finally:
            converge(site.endpoint(one.name), wanted, options)
        assert eventually(lambda: all(one.bonds().values()))

    @pytest.mark.parametrize("switch", PAIR)
    def test_a_bonded_node_survives_the_loss_of_a_switch(self, site, switch):
        assert eventually(lambda: not site.sessions_down(), 300)
        with site.without(switch):
            assert_serves(site, NODE)


@pytest.mark.xdist_group("oob")
class TestOobOnItsOwnSpines:
    """North-south is then a lone pair. Downstream firewalls it has tracking links."""

    @pytest.fixture(
        scope="class", params=["static", pytest.param("bgp", marks=pytest.mark.thorough)]
    )
    @classmethod
    def site(cls, request, tmp_path_factory):
        keys = {"oob": {"spines": "dedicated"}, "uplink": {"routing": request.param}}
        yield from configured(tmp_path_factory.mktemp("site"), **keys)

    def test_a_lone_pairs_bonds_outlive_the_partner_by_their_other_uplinks(self, site):
        survivor, partner = PAIR
        kind = Purpose.TRACKING if site.plan.site.uplink.routing == "static" else Purpose.UPLINK
        others = [
            f"{survivor}:{cable.a_port if cable.a_device == survivor else cable.b_port}"
            for cable in site.plan.cables_of[survivor]
            if cable.purpose is kind
        ]

        def bonds_up():
            return set(site.lab.dataplane.bonds(survivor).values())

        def uplinks_up():
            shown = site.lab.dataplane.execute(survivor, ["vtysh", "-c", "show evpn json"])
            return json.loads(shown.output)["uplinkActiveCount"]

        assert eventually(lambda: bonds_up() == {True})
        with site.without(partner):
            assert eventually(lambda: uplinks_up() == len(others)), uplinks_up()
            assert_serves(site, NODE)
            assert bonds_up() == {True}
            with site.without(*others):
                assert eventually(lambda: bonds_up() == {False})
            assert eventually(lambda: bonds_up() == {True})
        assert eventually(lambda: not site.sessions_down(), 300)

    def test_every_management_port_answers_without_north_south(self, site):
        dead = [switch.name for switch in site.plan.switches if switch.network == "north-south"]
        for switch in dead:
            site.lab.set_failed(switch, True)
        assert not site.reached(NODE, site.address(NODE, "bond0"), [site.address(OTHER, "bond0")])
        for vrf, interface in (("OOB", "mgmt"), ("HOSTS", "mgmt.")):
            targets = addresses(site, vrf=vrf, but=[ADMIN, *dead])
            assert not site.unreached(ADMIN, site.address(ADMIN, interface), targets)


@pytest.mark.thorough
def test_each_router_hears_and_is_heard_as_the_site_file_says(tmp_path):
    narrow = {"name": "wan-a", "ports": ["Ethernet1/1", "Ethernet1/2"], "accept": ["172.16.0.0/12"]}
    narrow |= {"addresses": ["192.0.2.9/30", "192.0.2.13/31"], "announce": ["10.64.0.0/12"]}
    uplink = {"links": 4, "peers": [narrow, {"name": "wan-b", "accept": ["0.0.0.0/0"]}]}

    def routes(device, vrf="default"):
        command = ["vtysh", "-c", f"show bgp vrf {vrf} ipv4 unicast json"]
        return json.loads(site.lab.dataplane.execute(device, command).output).get("routes", {})

    with contextmanager(configured)(tmp_path, uplink=uplink) as site:
        in_band = {str(subnet.prefix) for subnet in site.plan.subnets if subnet.vrf == "INBAND"}
        assert eventually(lambda: routes("wan-a").keys() == {"10.64.0.0/12"}), routes("wan-a")
        assert eventually(lambda: routes("wan-b").keys() == in_band), routes("wan-b")
        assert_serves(site, NODE)
        defaults = routes(PAIR[0], "EXIT")["0.0.0.0/0"]
        assert [path["peerId"].startswith("fe80") for path in defaults] == [True]
