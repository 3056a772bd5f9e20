"""Every architecture is sound at every published size, in every layout."""

import pytest

from aifactory_iac import check_plan
from tests.support.sites import ENTERPRISE, RTX_PRO, SUPERPODS, compute, plan, rows, switch_counts

BRIDGED = {"east_west": {"addressing": "vlan-per-rail"}}


@pytest.mark.parametrize("switch", ["sn5600", "sn5610"])
@pytest.mark.parametrize(("architecture", "largest"), ENTERPRISE.items())
def test_whole_units(architecture, largest, switch):
    for units in range(1, largest + 1):
        planned = plan(architecture, units=units, switch=switch)
        assert (check_plan(planned), planned.warnings) == ([], ())
        assert {s.model for s in planned.switches} == {switch.upper(), "SN2201"}


@pytest.mark.parametrize("architecture", ENTERPRISE)
def test_part_filled_units_get_the_switches_of_whole_ones(architecture):
    for nodes in (1, 3, 5, 17, 19, 31):
        planned = plan(architecture, nodes=nodes)
        whole = plan(architecture, units=compute(planned).units)
        assert check_plan(planned) == []
        assert sum(device.role == "node" for device in planned.devices) == nodes
        assert planned.switches == whole.switches


@pytest.mark.parametrize(
    ("architecture", "keys", "sizes"),
    [
        *((rtx, {"layout": "dedicated"}, range(1, 9)) for rtx in RTX_PRO),
        *((rtx, {"layout": "consolidated"}, range(1, 6)) for rtx in RTX_PRO),
        *((name, BRIDGED, range(1, 9)) for name in (*RTX_PRO, "hgx-b300", "gb300-nvl72")),
        ("rtx-pro-2-4-3-200", {"layout": "consolidated"}, [8]),
        ("hgx-b300", {"layout": "consolidated"}, range(1, 4)),
        ("hgx-b300", {"east_west": {"planes": 1}}, range(1, 33)),
        ("gb300-nvl72", {"oob": {"spines": "dedicated"}}, range(1, 9)),
        ("gb300-nvl72", {"oob": {"spines": "shared"}}, [9, 16]),
    ],
)
def test_layouts(architecture, keys, sizes):
    for units in sizes:
        assert check_plan(plan(architecture, units=units, **keys)) == []


@pytest.mark.parametrize(
    ("architecture", "units", "has_cores"),
    [("gb300-nvl72", 64, False), ("gb300-nvl72", 130, True), ("hgx-b300", 257, True)],
)
def test_sizes_past_the_published_build_with_a_warning(architecture, units, has_cores):
    planned = plan(architecture, units=units)
    assert check_plan(planned) == []
    assert bool(switch_counts(planned, "east-west")[2]) == has_cores
    assert [warning for warning in planned.warnings if "is published up to" in warning]
    assert planned.layout.border_leaves
    assert planned.layout.oob_spines


@pytest.mark.parametrize("storage", [None, "north-south", "roce", "infiniband"])
@pytest.mark.parametrize("architecture", SUPERPODS)
def test_superpods(architecture, storage):
    for units in (1, 2, 5):
        planned = plan(architecture, units=units, storage={"fabric": storage})
        assert (check_plan(planned), planned.warnings) == ([], ())
        assert planned.layout.oob_spines


@pytest.mark.parametrize("architecture", SUPERPODS)
def test_a_part_filled_superpod_unit_gets_all_its_leaves_and_their_uplinks(architecture):
    def fabric(planned):
        return [c for c in planned.cables if (c.network, c.purpose) == ("east-west", "fabric")]

    part = plan(architecture, nodes=3)
    assert check_plan(part) == []
    assert fabric(part) == fabric(plan(architecture, units=1))


@pytest.mark.parametrize(
    ("adapter", "fabric", "model", "gbps", "planes"),
    [
        (None, None, "SN5600", 400, 2),
        ("ConnectX-7", None, "SN5600", 400, 1),
        (None, "infiniband", "Q3400", 800, 1),
        ("connectx-7", "InfiniBand", "QM9700", 400, 1),
    ],
)
def test_gb200_nvl72_with_either_adapter_and_fabric(adapter, fabric, model, gbps, planes):
    planned = plan("gb200-nvl72", nodes=624, east_west={"adapter": adapter, "fabric": fabric})
    assert check_plan(planned) == []
    assert {switch.model for switch in planned.switches if switch.network == "east-west"} == {model}
    rails = [row["gbps"] for row in rows(planned, "cables") if row["rail"]]
    assert rails == [str(gbps)] * 2496 * planes
