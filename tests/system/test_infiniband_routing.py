"""The default routing with a link dark, and the roots that it needs, on ibsim with real OpenSM."""

import re
import shutil

import pytest

from aifactory_iac.asbuilt.infiniband import root_guid_file
from tests.support.ibsim import Netlist, simulated
from tests.support.infiniband_fabrics import as_delivered, discovered, real, tiny_plan, written
from tests.support.outside import require
from tests.support.sites import plan

thorough = pytest.mark.thorough
LEAF, SPINE = "t-ew1-p01-leaf01", "t-ew1-p01-spine01"
FABRICS = {
    "two tiers": lambda folder: (tiny_plan(folder, 2), "east-west"),
    "three tiers": lambda folder: (tiny_plan(folder, 3), "east-west"),
    "a storage pair": lambda _: (plan("superpod-b200", nodes=2), "storage"),
    "a BasePOD's pair": lambda _: (plan("basepod", nodes=2), "east-west"),
    "storage": lambda _: (plan("superpod-b300-quantum", nodes=2), "storage"),
    "B200": lambda _: (plan("superpod-b200", nodes=40), "east-west"),
    "GB200": lambda _: (plan("superpod-gb200", nodes=20), "east-west"),
    "GB200 in three tiers": lambda _: (plan("superpod-gb200", nodes=146), "east-west"),
    "B200 in three tiers": lambda _: (plan("superpod-b200", nodes=130, grow_to=9), "east-west"),
}
SMALL, LARGE = list(FABRICS)[:4], list(FABRICS)[4:]


class Fabric:
    """Its switches have real GUIDs and no names, and the site file knows neither."""

    def __init__(self, name, folder):
        require(shutil.which("ibdmchk"), "ibutils is not installed")
        self.plan, network = FABRICS[name](folder)
        [self.fabric] = (f for f in self.plan.infiniband if f.network == network)
        self.folder, self.files = folder, written(self.plan, folder / "files", network)
        self.hardware = written(self.plan, folder / "hardware", network)
        self.roots = {real(self.fabric.guids[root, ""]) for root in self.fabric.roots}

    def netlist(self):
        return Netlist((self.files / "fabric.net").read_text())

    def links(self):
        """But for the one that OpenSM itself is on, whose loss is its standby's business."""
        return self.netlist().links()[1:]

    def kinds(self):
        def kind(link):
            (below, _), (above, _) = link
            hosts = (self.plan.device[name.split()[0]] for name in (below, above))
            return *(host.role for host in hosts), below == self.fabric.switches[0].name

        return list({kind(link): link for link in self.links()}.values())

    def find_roots(self, netlist, installed="", names=False):
        shutil.rmtree(self.folder / "seen", ignore_errors=True)
        seen = discovered(as_delivered(netlist.text, names), self.folder / "seen").read_text()
        return root_guid_file(seen, self.files, self.fabric.managers[0], installed)

    def comes_up_without(self, *links, engines=None, has_roots=True):
        """As the role sets it up: the roots are found while the link is already dark."""
        netlist, config = self.netlist(), (self.files / "opensm.conf").read_text()
        for link in links:
            netlist.pull(link[0])
        if engines:
            config = re.sub("routing_engine .*", f"routing_engine {engines}", config)
        if not has_roots:
            config = re.sub("root_guid_file .*", "root_guid_file (null)", config)
        (self.hardware / "opensm.conf").write_text(config)
        (self.hardware / "fabric.net").write_text(as_delivered(netlist.text))
        shutil.rmtree(self.folder / "work", ignore_errors=True)
        with simulated(self.hardware, self.folder / "work") as simulator:
            roots = root_guid_file(
                simulator.run("ibnetdiscover"), self.files, self.fabric.managers[0]
            )
            assert guids_in(roots) == self.roots
            (self.hardware / "root-guids.conf").write_text(roots)
            return "SUBNET UP" in simulator.sweep(dump=True) and simulator.routes_are_sound()


def guids_in(roots):
    return {int(guid, 16) for guid in re.findall(r"(?m)^0x\w+", roots)}


@pytest.mark.parametrize("name", [*SMALL, *(pytest.param(n, marks=thorough) for n in LARGE)])
def test_the_subnet_comes_up_with_each_kind_of_link_dark(name, tmp_path):
    fabric = Fabric(name, tmp_path)
    assert ("core" in {s.role for s in fabric.fabric.switches}) == ("three" in name)
    assert [link for link in fabric.kinds() if not fabric.comes_up_without(link)] == []


@thorough
@pytest.mark.parametrize("name", SMALL)
def test_the_subnet_comes_up_with_any_one_link_dark(name, tmp_path):
    fabric = Fabric(name, tmp_path)
    assert [link for link in fabric.links() if not fabric.comes_up_without(link)] == []


@thorough
@pytest.mark.parametrize("name", ["two tiers", "three tiers"])
def test_updn_on_which_ufm_builds_adaptive_routing_bears_each_kind_too(name, tmp_path):
    fabric = Fabric(name, tmp_path)
    for link in fabric.kinds():
        assert fabric.comes_up_without(link, engines="updn,no_fallback"), link


def test_ftree_alone_does_not_and_the_default_does_even_without_roots(tmp_path):
    fabric = Fabric("two tiers", tmp_path)
    uplink = next(link for link in fabric.links() if link[0][0] == LEAF)
    assert not fabric.comes_up_without(uplink, engines="ftree,no_fallback", has_roots=False)
    assert fabric.comes_up_without(uplink, has_roots=False)


def test_the_check_of_the_routes_can_fail(tmp_path):
    """With the leaves for roots, no path between two of them goes up and then down."""
    fabric = Fabric("two tiers", tmp_path)
    leaves = (s.name for s in fabric.fabric.switches if s.role == "leaf")
    roots = "".join(f"{fabric.fabric.guids[name, '']:#x}\n" for name in leaves)
    (fabric.files / "root-guids.conf").write_text(roots)
    (fabric.files / "opensm.conf").write_text(
        "routing_engine updn,no_fallback\nroot_guid_file /etc/opensm/root-guids.conf\n"
    )
    with simulated(fabric.files, tmp_path / "work") as simulator:
        simulator.sweep(dump=True)
        assert not simulator.routes_are_sound()


@pytest.mark.parametrize("names", [True, False])
def test_crossed_cables_hide_no_root(tmp_path, names):
    fabric = Fabric("three tiers", tmp_path)
    netlist = fabric.netlist()
    netlist.swap((LEAF, 5), (LEAF, 6))
    netlist.swap((SPINE, 2), (SPINE, 8))
    assert guids_in(fabric.find_roots(netlist, names=names)) == fabric.roots


def test_a_manager_that_is_plugged_into_a_spine_makes_no_leaf_a_root(tmp_path):
    fabric = Fabric("two tiers", tmp_path)
    netlist = fabric.netlist()
    _, own = netlist.links()[0]
    netlist.swap(own, (SPINE, own[1]))
    assert guids_in(fabric.find_roots(netlist)) <= fabric.roots


@thorough
def test_a_root_that_is_off_stays_and_one_that_was_replaced_goes(tmp_path):
    fabric = Fabric("two tiers", tmp_path)
    installed, netlist = fabric.find_roots(fabric.netlist()), fabric.netlist()
    netlist.remove(SPINE)
    assert len(guids_in(fabric.find_roots(netlist))) == len(fabric.roots) - 1
    assert fabric.find_roots(netlist, installed) == installed
    assert root_guid_file("", fabric.files, "t-ufm01", installed) == installed
    assert root_guid_file("", fabric.files, "t-ufm01") == ""
    stale = re.sub(rf"0x\w+(?= # {SPINE})", "0xb800000000000001", installed)
    assert fabric.find_roots(fabric.netlist(), stale) == installed
