"""A Q3400 is four nodes to `ibnetdiscover`, and one switch to everything that reads that."""

import re

import pytest

from aifactory_iac.asbuilt.infiniband import root_guid_file
from aifactory_iac.asbuilt.inspection import inspect
from aifactory_iac.asbuilt.verification import verify
from tests.support.ibsim import Netlist
from tests.support.infiniband_fabrics import as_delivered, discovered, in_planes, real, written
from tests.support.labs import built
from tests.support.sites import plan

SITE = {"architecture": "superpod-b300-quantum", "nodes": 3, "storage": {"fabric": "roce"}}
LEAF, UPLINK = "t-ew1-p01-leaf01", 73

pytestmark = pytest.mark.xdist_group("quantum-planes")


@pytest.fixture(scope="module")
def planned():
    return plan(**SITE)


@pytest.fixture(scope="module")
def files(planned, tmp_path_factory):
    return written(planned, tmp_path_factory.mktemp("files"))


def dump(net, folder, names=True, dark=(), rate="1xXDR"):
    """ibsim knows no XDR."""
    file = discovered(in_planes(as_delivered(net, names), dark), folder)
    file.write_text(file.read_text().replace("4xSDR", rate))
    return file


@pytest.fixture(scope="module")
def right(files, tmp_path_factory):
    return dump((files / "fabric.net").read_text(), tmp_path_factory.mktemp("right"))


def chips_of_the_roots(planned):
    [fabric] = planned.infiniband
    return {real(fabric.guids[root, ""]) + chip for root in fabric.roots for chip in (1, 2, 3, 4)}


def guids_in(roots):
    return {int(guid, 16) for guid in re.findall(r"(?m)^0x\w+", roots)}


def judged(planned, file):
    return verify(planned, None, [file], devices=(), flaps=20)


def test_inspect_counts_switches_and_cables(right):
    assert right.read_text().count("\nSwitch") == 4 * 12
    shape = inspect(right)
    tiers = [(tier.role, len(tier.switches), tier.usual_uplinks) for tier in shape.tiers]
    assert tiers == [("leaf", 8, 72), ("spine", 4, 0)]
    assert (shape.tiers[0].switches[0], shape.adapters, len(shape.rails)) == (LEAF, 3 * 8 + 4, 8)
    assert (shape.chassis, shape.slow_links, shape.uneven_uplinks) == ({}, [], [])


def test_verify_confirms_each_cable_once(planned, right):
    verdict = judged(planned, right)
    assert (verdict.findings, +verdict.links) == ([], {"right": len(planned.infiniband[0].cables)})


@pytest.mark.parametrize(
    ("rate", "said"),
    [("1xXDR", "runs at 600G (3 planes of 1xXDR), not 800G"), ("1x???", "has 3 of 4 planes up")],
)
def test_a_dark_plane_is_a_slow_cable_and_a_dark_cable_is_one_finding(
    planned, files, tmp_path, rate, said
):
    netlist = Netlist((files / "fabric.net").read_text())
    netlist.pull((LEAF, UPLINK + 1))
    file = dump(netlist.text, tmp_path, dark=[(LEAF, UPLINK, 1)], rate=rate)
    findings = {finding.kind: finding for finding in judged(planned, file).findings}
    assert sorted(f.kind for f in judged(planned, file).findings) == ["degraded", "missing"]
    assert said in str(findings["degraded"])
    shape = inspect(file)
    assert [(odd.switch, odd.uplinks) for odd in shape.uneven_uplinks] == [(LEAF, 71)]
    assert [(s.switch, s.port) for s in shape.slow_links] == [(LEAF, UPLINK)]


def test_every_chip_of_a_root_is_in_the_generated_roots(planned, right, tmp_path):
    (tmp_path / "seen.txt").write_text(right.read_text())
    known = built(tmp_path, SITE | {"infiniband": {"discovered": "seen.txt"}})
    roots = (tmp_path / "generated/infiniband/east-west/root-guids.conf").read_text()
    assert (guids_in(roots), known.infiniband[0].placeholders) == (chips_of_the_roots(planned), 0)


def test_switches_that_all_have_the_factorys_name_are_told_apart(planned, files, tmp_path):
    file = dump((files / "fabric.net").read_text(), tmp_path, names=False)
    assert [len(tier.switches) for tier in inspect(file).tiers] == [8, 4]
    roots = root_guid_file(file.read_text(), files, "t-ufm01")
    assert guids_in(roots) == chips_of_the_roots(planned)
