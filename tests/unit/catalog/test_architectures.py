"""The installed base and the designs of 2026 build, and are what their sources describe."""

import re
import subprocess
import sys

import pytest

from aifactory_iac import build, check_plan, switch_config
from aifactory_iac.catalog import Catalog, SwitchModel, varied
from aifactory_iac.common.errors import InputError
from aifactory_iac.planner.wiring.panel import Faces, Panel
from aifactory_iac.readers.documents import Document
from tests.support.locks import LockedSite, walk
from tests.support.sites import plan, rows, switch_counts

SIZES = {
    "basepod": (1, 2, 3, 4),
    "superpod-h100": (1, 2, 3, 4, 5, 16),
    "superpod-h200": (1, 4),
    "superpod-gb300": (1, 2, 3, 8),
    "superpod-rubin-nvl8": (1, 2, 3, 4),
    "superpod-vera-rubin": (1, 2, 3, 9, 32),
    "rtx-pro-2-4-5-400": (1, 4, 5, 8),
    "rtx-pro-2-8-5-400": (1, 3, 4, 5, 8),
    "cpu": (1, 5, 17),
}


def switch(name):
    return Catalog().load(SwitchModel, name, Document(), ())


@pytest.mark.parametrize(
    ("architecture", "units"),
    [
        pytest.param(name, units, marks=[pytest.mark.thorough] * (units > 1))
        for name, sizes in SIZES.items()
        for units in sizes
    ],
)
def test_it_passes_every_proof(architecture, units):
    assert check_plan(plan(architecture, units=units)) == []


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("architecture", "keys"),
    [(name, {}) for name in SIZES] + [("gb300-nvl72", {"east_west": {"planes": 4}})],
)
def test_nvidias_schema_takes_its_configs(shared, tmp_path, architecture, keys):
    build(plan(architecture, units=1, **keys), tmp_path)
    files = [file for file in tmp_path.glob("switches/*") if re.search(r"[a-z]0*1\.", file.name)]
    assert len(files) >= 2
    command = [sys.executable, shared / "tools/check_nvue.py", *files]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == f"{len(files)} files, 0 problems\n"


@pytest.mark.parametrize("server", ["dgx-b200", "dgx-h200", "dgx-h100"])
def test_a_basepod_has_all_eight_systems_and_one_pair_at_100g(server):
    planned = plan("basepod", nodes=8, server=server)
    assert (len(planned.nodes), planned.warnings) == (8, ())
    assert switch_counts(planned, "north-south") == (2, 0, 0)
    assert {c.gbps for c in planned.cables if c.network in ("north-south", "storage")} == {100}


def test_cpu_workers_join_an_h100_site_at_its_speed():
    planned = plan(
        "superpod-h100", units=1, compute=[{"name": "prep", "architecture": "cpu", "nodes": 4}]
    )
    assert {c.gbps for c in planned.cables if c.network == "north-south"} == {100}


@pytest.mark.parametrize(
    ("change", "cause"),
    [("ufm_port: fnm2", "no 800G port 'fnm2'"), ("rails_per_leaf: 2", "more than the 2 leaves")],
)
def test_a_ufm_port_that_the_leaves_lack_is_refused(cli, site_file, tmp_path, change, cause):
    own = f"kind: architecture\nextends: superpod-gb300\neast_west: {{{change}}}\n"
    (tmp_path / "own.yaml").write_text(own)
    result = cli("plan", site_file(architecture="own"))
    assert result.code == 2
    assert cause in result.err


def test_a_speed_that_the_site_asks_for_is_never_lowered():
    with pytest.raises(InputError, match=r"uplink\.gbps: the SN4600C has no 200G ports"):
        plan("basepod", units=1, uplink={"gbps": 200})
    with pytest.raises(InputError, match=r"storage\.fabric: the SN4600C has no 400G ports"):
        plan("superpod-h100", units=1, storage={"fabric": "north-south"})


@pytest.mark.parametrize(("units", "switches"), [(3, (0, 0, 0)), (4, (2, 0, 0)), (5, (4, 2, 0))])
def test_2_8_5_400_changes_its_layout_where_nvidias_does(units, switches):
    assert switch_counts(plan("rtx-pro-2-8-5-400", units=units), "east-west") == switches


def test_ufm_is_on_the_port_that_is_made_for_it():
    planned = plan("superpod-gb300", units=1)
    ufm = {device.name for device in planned.devices if device.role == "ufm"}
    links = [c for c in planned.cables if c.network == "east-west" and c.a_device in ufm]
    assert len(planned.nodes) == 144
    assert [link.b_port for link in links] == ["fnm1"] * 4
    assert len({link.b_device for link in links}) == 4


def test_the_ufm_port_has_a_number_and_is_never_free():
    q3400 = switch("q3400")
    assert [q3400.port_at(n) for n in (1, 144, 145, 146, 147)] == [
        "sw1p1",
        "sw72p2",
        "fnm1",
        "",
        "",
    ]
    assert (q3400.port_number("fnm1"), q3400.front_port("sw73p1")) == (145, None)
    panel = Panel(Faces(q3400))
    assert panel.faces.spelt("FNM1", 800) == "fnm1"
    assert len(list(panel.free(800))) == q3400.radix(800) == 144


@pytest.mark.parametrize(
    ("name", "port", "cause"),
    [("sn5600", "fnm1", "only an InfiniBand"), ("q3400", "sw1p1", "name of another port")],
)
def test_an_impossible_ufm_cage_is_refused(name, port, cause):
    with pytest.raises(InputError, match=cause):
        varied(switch(name), {"ufm_cage": {"port": port, "connector": "OSFP", "gbps": 800}})


def versions(planned):
    models = {row["model"]: row["name"] for row in rows(planned, "devices") if row["asn"]}
    return {
        model: switch_config(planned, name)[0]["header"]["version"].split()[-1]
        for model, name in models.items()
    }


def test_a_switch_gets_no_release_that_is_too_old_for_it():
    planned = plan("superpod-vera-rubin", units=1)
    assert versions(planned) == {"SN6600": "5.18.0", "SN5610": "5.16.0", "SN2201": "5.16.0"}
    [warning] = planned.warnings
    assert re.search("SN6600 .* 5.18.* NVUE schema", warning)
    newer = plan("superpod-vera-rubin", units=1, cumulus="5.18.1")
    assert (set(versions(newer).values()), newer.warnings) == ({"5.18.1"}, ())
    with pytest.raises(InputError, match=r"releases\.roles\.spine: the SN6600 needs .* 5\.18"):
        plan("superpod-vera-rubin", units=1, releases={"roles": {"spine": "5.17.0"}})


@pytest.mark.parametrize("first", ["none", "'5.30'"])
def test_plan_says_when_no_supported_release_runs_a_switch(cli, site_file, tmp_path, first):
    own = f"kind: switch\nextends: sn5600\nmodel: SN9000\nfirst_cumulus: {first}\n"
    (tmp_path / "new.yaml").write_text(own)
    result = cli("plan", site_file("switch: new\n"))
    assert result.code == 0
    said = " ".join(result.err.split())
    assert "no Cumulus Linux release that aifactory supports runs the SN9000" in said
    assert "NVUE schema of 5.16" in said


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("architecture", "most_units", "keys"),
    [
        ("basepod", 8, {}),
        ("superpod-h100", 3, {}),
        ("superpod-gb300", 2, {}),
        ("superpod-rubin-nvl8", 3, {}),
        ("superpod-vera-rubin", 3, {}),
        ("rtx-pro-2-8-5-400", 10, {}),
        ("hgx-b300", 12, {"east_west": {"planes": 4}}),
        ("gb300-nvl72", 5, {"east_west": {"planes": 4}}),
    ],
)
def test_a_locked_site_comes_through_its_changes(tmp_path, architecture, most_units, keys):
    """`walk` holds each step to the proofs, and to changing nothing without consent."""
    support = [{"name": "admin", "count": 2, "admin": True}, {"name": "support", "count": 6}]
    site = LockedSite(tmp_path, architecture, units=1, support=support, **keys)
    assert len(list(walk(site, len(architecture), most_units, steps=6))) == 6


def test_the_inventory_gives_a_new_switch_its_own_release(tmp_path):
    build(plan("superpod-vera-rubin", nodes=1), tmp_path)
    files = (tmp_path / "ansible/inventory").rglob("*")
    text = "".join(file.read_text() for file in files if file.is_file())
    assert len(re.findall(r"aifactory_cumulus\W+5\.18\.0", text)) == 12
