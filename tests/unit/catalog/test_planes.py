"""Four planes on ConnectX-8, and rails that are not one adapter each."""

import runpy

import pytest
import yaml

from aifactory_iac import check_plan
from aifactory_iac.catalog import (
    Architecture,
    Catalog,
    Provenance,
    ServerModel,
    builtin_ids,
    rail_cards,
    varied,
    with_planes,
)
from aifactory_iac.common.errors import InputError
from aifactory_iac.readers.documents import Document
from tests.support.sites import compute, plan, rows, switch_counts
from tests.unit.intent.test_adapters import as_numbers, variables

FOUR = {"east_west": {"planes": 4}}
SPLITTABLE = ["hgx-b300", "gb300-nvl72", "gb200-nvl72", "superpod-b300-spectrum"]


def design(name):
    architecture = Catalog().load(Architecture, name, Document(), ())
    return architecture, Catalog().load(ServerModel, architecture.server, Document(), ())


@pytest.mark.parametrize("name", builtin_ids(Architecture))
def test_fewer_planes_change_nothing(name):
    architecture, server = design(name)
    for planes in (0, 1, 2):
        assert with_planes(architecture, server, planes) == (architecture, server)
    assert (name in SPLITTABLE) == (4 in getattr(architecture.east_west, "planes", ()))


def test_each_port_is_a_pci_function():
    _, server = with_planes(*design("gb300-nvl72"), 4)
    assert len(server.pci) == 16
    assert [server.pci[f"ew3p{plane}"] for plane in (1, 2, 3, 4)] == [
        f"0010:03:00.{function}" for function in range(4)
    ]
    assert server.source_of("east_west.gbps").provenance is Provenance.DERIVED


def test_a_leaf_takes_more_nodes_where_it_cannot_take_more_rails():
    architecture, server = design("gb300-nvl72")
    architecture = varied(architecture, {"east_west": {"uplinks": 40}})
    leaf = with_planes(architecture, varied(server, {"east_west": {"count": 3}}), 4)[0].east_west
    assert (leaf.nodes_per_leaf, leaf.rails_per_leaf, leaf.leaf_uplinks) == (72, 1, 80)


@pytest.mark.parametrize(
    ("name", "units", "switches"),
    [
        ("hgx-b300", 8, (8, 0, 0)),
        ("hgx-b300", 9, (16, 8, 0)),
        ("gb300-nvl72", 1, (8, 8, 0)),
        pytest.param("hgx-b300", 32, (32, 16, 0), marks=pytest.mark.thorough),
        pytest.param("gb200-nvl72", 8, (32, 16, 0), marks=pytest.mark.thorough),
        pytest.param("superpod-b300-spectrum", 2, (32, 16, 0), marks=pytest.mark.thorough),
    ],
)
def test_four_planes_keep_800g_a_gpu(name, units, switches):
    planned = plan(name, units=units, **FOUR)
    assert check_plan(planned) == []
    assert switch_counts(planned, "east-west") == switches
    rails = [row for row in rows(planned, "cables") if row["rail"]]
    assert {(row["plane"], row["gbps"]) for row in rails} == {(plane, "200") for plane in "1234"}
    assert len(rails) == 4 * compute(planned).gpus


@pytest.mark.parametrize("name", SPLITTABLE)
def test_the_split_in_four_is_nvidias(shared, name):
    nvidias = yaml.safe_load((shared / "data/spectrum-x/RA2.2.yaml").read_text())
    stages = nvidias["mlxConfig"]["swplb"]["1023"]
    planned = plan(name, units=1, **FOUR)
    ours = variables(planned)
    profile = ours["spectrum_x"]
    firmware = ours["node_firmware"]["ew1p1"] + profile["firmware"]
    wanted = stages["breakout"][4] | stages["postBreakout"]
    assert as_numbers(firmware) == {key: int(value, 0) for key, value in wanted.items()}
    problem = runpy.run_path(shared / "tools/check_mlxconfig.py")["problem"]
    assert list(filter(problem, firmware)) == []
    speed = "nvidia/cc/slot[id=0]/param[id=0]/config/value"
    assert profile["runtime"]["congestion_control"][speed] == 200


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("superpod-vera-rubin", FOUR),
        ("gb200-nvl72", {"east_west": {"planes": 4, "fabric": "infiniband"}}),
        ("hgx-b300", {**FOUR, "server": "hgx-b200"}),
        ("hgx-b300", {**FOUR, "layout": "consolidated"}),
    ],
)
def test_four_planes_are_refused_where_they_cannot_be(name, keys):
    with pytest.raises(InputError, match="plane"):
        plan(name, units=1, **keys)


@pytest.mark.parametrize(
    ("name", "adapters", "first_two"),
    [
        ("gb300-nvl72", 4, [{"ew1p1": 1, "ew1p2": 2}, {"ew2p1": 1, "ew2p2": 2}]),
        ("superpod-vera-rubin", 8, [{"ew1p1": 1}, {"ew1p2": 1}]),
        ("rtx-pro-2-8-5-400", 4, [{"ew1p1": 1, "ew2p1": 2}, {"ew3p1": 1, "ew4p1": 2}]),
    ],
)
def test_rails_are_on_their_adapters(name, adapters, first_two):
    _, server = design(name)
    cards = rail_cards(server, Catalog())
    assert len(cards) == server.east_west.adapters == adapters
    assert [card.ports for card in cards[:2]] == first_two


@pytest.mark.parametrize(
    ("name", "second", "settings"),
    [
        ("superpod-vera-rubin", "ew1p2", ["LINK_TYPE_P1=2"]),
        ("rtx-pro-2-8-5-400", "ew2p1", ["LINK_TYPE=2"]),
    ],
)
def test_an_adapter_with_whole_ports_is_not_split(name, second, settings):
    planned = plan(name, units=1)
    firmware = variables(planned)["node_firmware"]
    assert (firmware["ew1p1"], firmware[second]) == (["LINK_TYPE_P1=2"], settings)


def test_rails_must_fill_their_adapters():
    with pytest.raises(InputError, match="ports_per_adapter: 8 rails of 2 do not fill"):
        varied(design("hgx-b300")[1], {"east_west": {"ports_per_adapter": 3}})
