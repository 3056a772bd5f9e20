"""`verify` and `inspect` on what `ibnetdiscover` finds in `ibsim`, and in a real fabric."""

import json
import re

import pytest

from aifactory_iac.asbuilt.inspection import inspect
from aifactory_iac.asbuilt.verification import verify
from aifactory_iac.outputs import infiniband
from tests.support.ibsim import Netlist, simulated
from tests.support.labs import built
from tests.support.sites import plan

LEAF, LEAF2, SPINE = "t-ew1-p01-leaf01", "t-ew1-p01-leaf02", "t-ew1-p01-spine02"
N1, N2, N3 = "t-u001-n01", "t-u001-n02", "t-u001-n03"
SITE = {"architecture": "superpod-b200", "units": 1}

pytestmark = pytest.mark.xdist_group("verify-infiniband")


@pytest.fixture(scope="module")
def planned():
    return plan(**SITE)


def netlist(planned, network="east-west"):
    path = f"infiniband/{network}/fabric.net"
    return Netlist(next(file.text for file in infiniband.files(planned) if file.path == path))


def discovered(fabric, folder):
    folder.mkdir(exist_ok=True)
    (folder / "fabric.net").write_text(fabric.text)
    with simulated(folder, folder / "work") as simulator:
        (folder / "seen.txt").write_text(simulator.run("ibnetdiscover"))
    return folder / "seen.txt"


@pytest.fixture(scope="module")
def right(planned, tmp_path_factory):
    return discovered(netlist(planned), tmp_path_factory.mktemp("right"))


def judged(planned, *files, devices=()):
    return verify(planned, None, files, devices=devices, flaps=20)


def edited(file, folder, change):
    (folder / "edited.txt").write_text(change(file.read_text()))
    return folder / "edited.txt"


def test_right_fabrics_have_every_link_confirmed(planned, right, tmp_path):
    east_west, storage = (len(fabric.cables) for fabric in planned.infiniband)
    verdict = judged(planned, right)
    assert (verdict.findings, verdict.not_seen, +verdict.links) == ([], [], {"right": east_west})
    assert "in other networks" in verdict.notes[-1]
    both = judged(planned, right, discovered(netlist(planned, "storage"), tmp_path))
    assert (both.findings, +both.links) == ([], {"right": east_west + storage})


def test_each_fault_of_a_miswired_fabric_is_one_finding(planned, tmp_path):
    fabric = netlist(planned)
    fabric.swap((LEAF, 1), (LEAF2, 1))
    fabric.pull((LEAF, 3))
    fabric.remove(SPINE)
    fabric.narrow((LEAF2, 4))
    dump = discovered(fabric, tmp_path)
    findings = judged(planned, dump).findings
    assert [finding[:4] for finding in findings] == [
        ("missing", "dead", SPINE, ""),
        ("miswired", "swapped", N1, "ew1p1"),
        ("missing", "no-link", N3, "ew1p1"),
        ("degraded", "slow", LEAF2, "IB1/2/2"),
    ]
    assert "(wrong rail)" in findings[1].message
    assert [f.device for f in judged(planned, dump, devices=[N2, N3]).findings] == [N3]

    shape = inspect(dump)
    assert [len(tier.switches) for tier in shape.tiers] == [8, 3]
    assert [(spot.switch, spot.port) for spot in shape.off_rail] == [(LEAF, 1), (LEAF2, 1)]
    assert [(spot.switch, spot.rate) for spot in shape.slow_links] == [(LEAF2, "1xSDR")]


def test_hardware_is_held_to_the_planned_speed(planned, right, tmp_path):
    def one_slow(text):
        text = text.replace("4xSDR", "4xNDR").replace(
            f'"{LEAF}"', f'"MF0;{LEAF.upper()}:MQM9700/U1"'
        )
        return re.sub(rf'("{N1} mlx5_0" lid \d+) 4xNDR', r"\1 4xHDR", text)

    [finding] = judged(planned, edited(right, tmp_path, one_slow)).findings
    assert f"Cable {N1}:ew1p1 runs at 200G (4xHDR), not 400G" in finding.message


def test_adapters_with_the_kernels_numbers_are_not_called_miswired(planned, right, tmp_path):
    def renumbered(text):
        numbers = [0, 3, 4, 5, 6, 9, 10, 11]
        return re.sub(rf"{N1} mlx5_(\d)", lambda m: f"{N1} mlx5_{numbers[int(m[1])]}", text)

    verdict = judged(planned, edited(right, tmp_path, renumbered))
    assert (verdict.findings, len(verdict.unconfirmed)) == ([], 8)


def test_a_sheet_names_what_has_only_a_guid(planned, right, tmp_path):
    def unnamed(text):
        text = text.replace(f"{N1} mlx5_0", "MT4129 ConnectX7   Mellanox Technologies")
        return text.replace(SPINE, "Quantum-2 Mellanox Technologies")

    dump = edited(right, tmp_path, unnamed)
    verdict = judged(planned, dump)
    assert [finding[:3] for finding in verdict.findings] == [("missing", "not-seen", SPINE)]
    assert f"{N1}:ew1p1" in verdict.unconfirmed

    guids = planned.infiniband[0].guids
    rows = (f"{d},{p},0x{guids[d, p]:016x}\n" for d, p in ((N1, "ew1p1"), (SPINE, "")))
    (tmp_path / "guids.csv").write_text("Device,Port,GUID\n" + "".join(rows))
    verdict = judged(built(tmp_path, SITE | {"sheets": ["guids.csv"]}), dump)
    assert (verdict.findings, verdict.unconfirmed) == ([], [])


def test_the_dump_of_another_site_is_refused(cli, site_file, right):
    result = cli("verify", site_file("", "superpod-b200", "units: 1"), "--ibnetdiscover", right)
    assert (result.code, "none of its switches is one of fra1" in result.err) == (2, True)
    assert "there is no such file" in cli("inspect", "nowhere.txt").err


@pytest.mark.parametrize(
    "site", [("superpod-b200", 8), ("superpod-b300-quantum", 1), ("superpod-gb200", 2)], ids=str
)
def test_inspect_finds_the_tiers_and_rails_that_were_planned(site, tmp_path):
    planned = plan(site[0], units=site[1])
    (tmp_path / "fabric.net").write_text(netlist(planned).text)
    shape, fabric = inspect(tmp_path / "fabric.net"), planned.infiniband[0]
    roles = {name: tier.role for tier in shape.tiers for name in tier.switches}
    assert roles == {switch.name: switch.role for switch in fabric.switches}
    assert len(shape.rails) == max(cable.rail for cable in fabric.cables)
    assert shape.off_rail == shape.unnamed_adapters == []
    assert judged(planned, tmp_path / "fabric.net").findings == []


def test_inspect_on_a_real_fabric(cli, shared):
    dump = shared / "data/infiniband/ibnetdiscover.out"
    result = cli("inspect", dump)
    assert result.code == 0
    assert "2 tiers: 31 leaves, 9 spines." in result.out
    assert "A09-P1-IBLEAF-01-02 has 14 of 18 uplinks: 0 to A10-P1-IBSPINE-01" in result.out

    shape = json.loads(cli("inspect", dump, "--json").out)
    records = re.findall(r"(?ms)^Switch[^\n]*;(\S+LEAF\S+):(.*?)\n\n", dump.read_text())
    uplinks = {name: ports.count("IBSPINE") for name, ports in records}
    short = {leaf["switch"]: leaf["uplinks"] for leaf in shape["uneven_uplinks"]}
    assert short == {name: count for name, count in uplinks.items() if count < 18}
    assert [len(rail["leaves"]) for rail in shape["rails"]] == [8, 8, 7, 8]
    assert len(shape["unnamed_adapters"]) == 74
    assert {spot["peer"] for spot in shape["off_rail"]} == {
        "b08-p1-dgx-08-c01 HCA-5",
        "b08-p1-dgx-08-c01 HCA-6",
    }
