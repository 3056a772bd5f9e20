"""Every architecture is sound at every published size, in every layout."""

import pytest

from aifactory_iac import check_plan
from tests.sites import PUBLISHED_UNITS, RTX_PRO, plan, switch_counts

BRIDGED = {"east_west": {"addressing": "vlan-per-rail"}}


@pytest.mark.parametrize("switch", ["sn5600", "sn5610"])
@pytest.mark.parametrize(("architecture", "largest"), PUBLISHED_UNITS.items())
def test_whole_units(architecture, largest, switch):
    for units in range(1, largest + 1):
        planned = plan(architecture, units=units, switch=switch)
        assert (check_plan(planned), planned.warnings) == ([], ())
        assert {s.model for s in planned.switches} == {switch.upper(), "SN2201"}


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_part_filled_units_get_the_switches_of_whole_ones(architecture):
    for nodes in (1, 3, 5, 17, 19, 31):
        planned = plan(architecture, nodes=nodes)
        whole = plan(architecture, units=planned.blueprint.units)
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
