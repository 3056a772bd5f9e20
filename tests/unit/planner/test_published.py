"""NVIDIA's published counts come out of the general rules."""

import csv
from collections import Counter

import pytest

from aifactory_iac import check_plan
from tests.support.sites import RTX_PRO, WITHOUT_EAST_WEST, compute, plan, rows, switch_counts


def figures(planned, network):
    roles = {row["name"]: row["role"] for row in rows(planned, "devices")}
    cables = [row for row in rows(planned, "cables") if row["network"] == network]
    links = Counter((roles[row["a_device"]], roles[row["b_device"]]) for row in cables)
    return {
        **dict(zip(("leaves", "spines", "cores"), switch_counts(planned, network), strict=True)),
        "nodes": list(roles.values()).count("node"),
        "node_links": links["node", "leaf"] + links["ufm", "leaf"],
        "leaf_spine_links": links["leaf", "spine"],
        "spine_core_links": links["spine", "core"],
    }


@pytest.mark.parametrize(("name", "length"), [("published.csv", 20), ("published-2026.csv", 8)])
def test_the_published_table(shared, name, length):
    table = list(csv.DictReader((shared / name).read_text().splitlines()))
    assert len(table) >= length
    for row in table:
        planned = plan(row["architecture"], units=int(row["units"]))
        ours = figures(planned, row["network"]) | {"planes": compute(planned).planes}
        published = {column: int(row[column]) for column in ours if row[column]}
        assert check_plan(planned) == []
        assert {column: ours[column] for column in published} == published, row["source"]


@pytest.mark.parametrize(
    ("architecture", "units", "switches"),
    [
        ("superpod-b300-spectrum", 2, (32, 16, 0)),
        ("superpod-b300-spectrum", 8, (128, 64, 0)),
        ("superpod-b300-quantum", 2, (16, 8, 0)),
        ("superpod-b300-quantum", 8, (64, 36, 0)),
    ],
)
def test_the_other_rows_of_the_b300_tables(architecture, units, switches):
    assert switch_counts(plan(architecture, units=units), "east-west") == switches


@pytest.mark.parametrize(
    ("architecture", "units", "leaves", "spines"),
    [
        ("hgx-b300", 32, 8, 4),
        ("gb300-nvl72", 2, 2, 0),
        ("gb300-nvl72", 4, 4, 2),
        ("gb300-nvl72", 8, 8, 4),  # NVIDIA has 7 leaves, which cannot all be pairs.
    ],
)
def test_north_south_switches(architecture, units, leaves, spines):
    assert switch_counts(plan(architecture, units=units), "north-south") == (leaves, spines, 0)


@pytest.mark.parametrize("architecture", [*RTX_PRO, *WITHOUT_EAST_WEST, "hgx-b300"])
def test_two_oob_switches_to_four_units_then_one_for_every_two(architecture):
    counts = [switch_counts(plan(architecture, units=units), "oob") for units in range(1, 9)]
    assert counts == [(leaves, 0, 0) for leaves in (2, 2, 2, 2, 3, 3, 4, 4)]


def test_sixteen_oob_switches_for_1024_hgx_gpus():
    assert switch_counts(plan(units=32), "oob") == (16, 0, 0)


@pytest.mark.parametrize(("racks", "others"), [(1, 2), (2, 2), (4, 2), (8, 3)])
def test_two_oob_switches_in_each_nvl72_rack_and_at_least_two_more(racks, others):
    planned = plan("gb300-nvl72", units=racks)
    leaves = [switch for switch in planned.switches if switch.network == "oob"]
    in_racks = Counter(leaf.rack for leaf in leaves if leaf.rack.startswith("gpu-"))
    assert list(in_racks.values()) == [2] * racks
    assert len(leaves) == 2 * racks + others
    for leaf in leaves:
        assert [c.gbps for c in planned.cables_of[leaf.name] if c.gbps > 1] == [100, 100]


def test_an_nvl72_rack_has_all_its_oob_ports():
    planned = plan("gb300-nvl72", units=1)
    in_rack = {d.name: d.role for d in planned.devices if d.rack == "gpu-u001-1"}
    ports = Counter(
        in_rack[c.a_device] for c in planned.cables if c.gbps == 1 and c.a_device in in_rack
    )
    assert ports == {"node": 54, "nvlink-switch": 27, "power-shelf": 8, "cdu": 1, "leaf": 2}


@pytest.mark.parametrize(
    ("architecture", "keys", "east_west"),
    [
        ("rtx-pro-2-8-5-200", {"nodes": 16}, (0, 0, 0)),
        ("rtx-pro-2-8-5-200", {"nodes": 17}, (2, 0, 0)),
        ("rtx-pro-2-8-5-200", {"nodes": 20, "layout": "consolidated"}, (0, 0, 0)),
        ("rtx-pro-2-8-5-200", {"units": 1, "layout": "dedicated"}, (2, 0, 0)),
        ("rtx-pro-2-8-5-200", {"units": 8}, (2, 0, 0)),
        ("hgx-b300", {"units": 3, "layout": "consolidated"}, (0, 0, 0)),
        ("hgx-b300", {"units": 4}, (4, 0, 0)),
        ("hgx-b300", {"units": 5}, (8, 4, 0)),
        ("hgx-b300", {"units": 32, "east_west": {"planes": 1}}, (16, 8, 0)),
    ],
)
def test_where_the_layout_changes(architecture, keys, east_west):
    assert switch_counts(plan(architecture, **keys), "east-west") == east_west


@pytest.mark.parametrize("architecture", ["rtx-pro-2-2-1-na", "hgx-b300", "gb300-nvl72"])
@pytest.mark.parametrize("units", [1, 3, 8, 40])
def test_bandwidth_is_reserved_for_the_uplink_and_storage(architecture, units):
    planned = plan(architecture, units=units)
    gpus = compute(planned).gpus
    edges = {device.name for device in planned.devices if device.role == "edge"}
    assert sum(c.gbps for c in planned.cables if c.b_device in edges) >= 25 * gpus
    assert sum(c.gbps for c in planned.cables if c.network == "storage") >= 12.5 * gpus
