"""The floor, the cables' lengths, and the parts that follow from them."""

import gc
import weakref
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from aifactory_iac.catalog.ports import front_port
from aifactory_iac.checks.proofs.cable_reach import too_long
from aifactory_iac.review.bill import bill_of, uses_of
from tests.support.sites import PUBLISHED_UNITS, plan


def places_of(planned):
    return {rack.name: rack for rack in planned.full_size.racks}


WIDE = {"racks_per_row": 2, "row_pitch_m": 23}
"""A floor on which a small site has both multimode and single-mode links."""


def runs(planned):
    return {cable.label: planned.cabling.run_of(cable) for cable in planned.cables}


def with_first_rack_at(metres, **keys):
    floor = {"racks": {"gpu-u001-1": {"x_m": 0.6, "y_m": metres}}}
    return plan("gb300-nvl72", units=1, floor=floor, **keys)


def cages(planned, cable):
    """Both ends' cages, for servers with one adapter to a cage."""
    for name, port in (cable.a_end, cable.b_end):
        device = planned.device[name]
        place = front_port(port, device.chassis.system) if device.is_switch else None
        yield name, place.cage if place else port.partition("p")[0] if "ew" in port else port


def test_a_cable_goes_up_to_the_tray_over_and_down():
    floor = {"tray_height_m": 3, "slack_m": 2, "racks": {"gpu-u001-1": {"x_m": 10.6, "y_m": 7}}}
    planned = plan("gb300-nvl72", units=1, floor=floor)
    found = runs(planned)
    # From U11 at 0.54 m up 2.46, over 10 and 7, down 0.86 to U47, and 2 of slack: 22.3 m.
    rail = found["t-u001-n01:ew1p1"]
    assert (rail.route_m, rail.length_m, rail.cable.part) == (23, 25, "MFP7E10-N025")
    # From U11 to U45 of one rack: 1.51 m, and the slack.
    management = found["t-u001-n01:mgmt"]
    assert (management.route_m, management.cable.part) == (4, "CAT6-005M")


@pytest.mark.parametrize(
    ("metres", "medium", "parts"),
    [
        (46, "multimode", ["MMA4Z00-NS-FLT", "MFP7E10-N050", "MMA4Z00-NS"]),
        (47, "single-mode", ["MMS4X00-NS-FLT", "MFP7E30-N100", "MMS4X00-NS"]),
        (95, "single-mode", ["MMS4X00-NS-FLT", "MFP7E30-N100", "MMS4X00-NS"]),
    ],
)
def test_the_medium_follows_from_the_length(metres, medium, parts):
    planned = with_first_rack_at(metres - 0.6)
    run = runs(planned)["t-u001-n01:ew1p1"]
    assert (run.medium, [part.part for part in run.parts]) == (medium, parts)
    assert list(too_long(planned)) == []


def test_switches_reach_500_m():
    def between_planes_racks(metres):
        planned = plan(units=1, floor={"racks": {"net-p01-b01": {"x_m": 0.6, "y_m": metres}}})
        cable = next(
            c for c in planned.cables if (c.network, c.purpose) == ("north-south", "fabric")
        )
        far = any(line.startswith(f"{cable.label} ") for _, line in too_long(planned))
        return far, [part.part for part in planned.cabling.run_of(cable).parts]

    assert between_planes_racks(300) == (False, ["MMS4X00-NM", "OS2-MPO-350M", "MMS4X00-NM"])
    assert between_planes_racks(500)[0]


def test_copper_is_for_short_links_of_the_networks_that_allow_it():
    def copper(**bill):
        planned = plan("gb300-nvl72", units=2, bill=bill)
        found = [(cable, planned.cabling.run_of(cable)) for cable in planned.cables]
        direct = [(cable, run) for cable, run in found if run.medium == "direct-attach"]
        assert all(run.length_m <= 3 and run.parts == (run.cable,) for _, run in direct)
        return {(cable.network, run.cable.part[:7]) for cable, run in direct}

    assert copper() == {("storage", "MCP7Y40")}
    assert copper(direct_attach="east-west") == {("east-west", "MCP4Y10")}
    assert copper(direct_attach=[]) == set()


def test_a_run_past_its_reach_is_named():
    planned = with_first_rack_at(120)
    found = [sentence for _, sentence in too_long(planned)]
    assert found[0] == (
        "t-u001-n01:ew1p1 runs 124 m from gpu-u001-1 to t-ew1-p01-leaf01 in net-p01-a01,"
        " and 400G from OSFP-flat reaches 100 m"
    )
    # All that leaves the rack, but for the OOB leaves' uplinks, which reach 500 m.
    device = planned.device
    leaving = [c for c in planned.cables if device[c.a_device].rack == "gpu-u001-1"]
    leaving = [c for c in leaving if device[c.b_device].rack != "gpu-u001-1" and c.gbps != 100]
    assert sorted(line.split()[0] for line in found) == sorted(c.label for c in leaving)


@pytest.mark.parametrize(
    "keys",
    [
        {"architecture": "gb300-nvl72", "units": 3, "floor": WIDE},
        {"architecture": "hgx-b300", "nodes": 21, "floor": WIDE, "uplink": {"gbps": 100}},
        {"architecture": "rtx-pro-2-8-5-200", "units": 2, "uplink": {"gbps": 800}},
        {"architecture": "superpod-b300-quantum", "nodes": 9, "floor": WIDE},
        {"architecture": "hgx-b300", "nodes": 5, "east_west": {"planes": 4}},
    ],
    ids=lambda keys: keys["architecture"],
)
def test_the_bill_is_what_the_links_take_one_by_one(keys):
    planned = plan(**keys)
    things, in_cage = {}, defaultdict(set)
    for cable in planned.cables:
        run = planned.cabling.run_of(cable)
        assert run.length_m >= run.route_m
        for copy in range(run.quantity):
            assert things.setdefault((run.piece or cable.label, copy), run.cable) == run.cable
        for cage, end, port in zip(
            cages(planned, cable), (run.a, run.b), (cable.a_port, cable.b_port), strict=True
        ):
            in_cage[cage].add((run.medium, end.transceiver))
            if end.transceiver:
                things[cage] = end.transceiver
                assert run.medium in end.transceiver.description
            if end.breakout:
                socket = (place.lane if (place := front_port(port)) else cable.plane - 1) // (
                    2 if end.coupler else 4
                )
                things[cage, socket] = end.breakout
            if end.coupler:
                things[cable.label, "coupler"] = end.coupler
    assert {len(fitted) for fitted in in_cage.values()} == {1}
    counted = Counter()
    for use, count in uses_of(planned):
        counted[use.part] += count
    assert counted == Counter(things.values())


def test_two_split_cages_take_splitters_only_where_their_links_part():
    planned = plan(nodes=6, east_west={"planes": 4})
    found = defaultdict(set)
    for cable in planned.cables:
        if cable.network == "east-west":
            parts = planned.cabling.run_of(cable).parts
            found[cable.purpose].add(tuple(part.part.partition("-N0")[0] for part in parts))
    pinned = "MULTIMODE-SPLITTER-1X2-PINNED-001M"
    assert found == {
        "rail": {("MMA4Z00-NS-FLT", pinned, "MPO-12-APC-coupler", "MFP7E20", "MMA4Z00-NS")},
        "fabric": {("MMA4Z00-NS", "MFP7E10", "MMA4Z00-NS")},
    }
    counts = Counter()
    for (network, _, part), count in uses_of(planned):
        counts[part.category] += count * (network == "east-west")
    between = sum(
        (cable.network, cable.purpose) == ("east-west", "fabric") for cable in planned.cables
    )
    rails = 6 * 8 * 4
    assert [counts[kind] for kind in ("fibre", "splitter", "coupler")] == [
        between // 2,
        rails,
        rails,
    ]


@pytest.mark.parametrize(
    ("architecture", "sizes", "grow_to", "floor"),
    [
        ("gb300-nvl72", (1, 19, 55), 5, WIDE),
        ("hgx-b300", (1, 7, 33), 10, WIDE),
        ("rtx-pro-2-8-5-200", (1, 2, 9), 4, {}),
    ],
)
def test_growth_moves_no_rack_and_changes_no_cable(architecture, sizes, grow_to, floor):
    whole = plan(architecture, units=grow_to, floor=floor)
    expected = runs(whole)
    assert not floor or {"multimode", "single-mode"} <= {
        run.medium for label, run in expected.items() if ":ew" in label or "-ew" in label
    }
    for nodes in sizes:
        part = plan(architecture, nodes=nodes, grow_to=grow_to, floor=floor)
        assert places_of(part) == places_of(whole)
        assert runs(part).items() <= expected.items()
        assert {line.part for line in bill_of(part)} <= {line.part for line in bill_of(whole)}


def test_a_link_is_made_for_the_far_node_that_will_share_its_cage():
    floor = {"racks": {"gpu-u001-2": {"x_m": 0, "y_m": 70}}}
    keys = {"floor": floor, "racks": {"compute": {"power_kw": 15}}}
    today, later = runs(plan(nodes=1, **keys)), runs(plan(nodes=4, **keys))
    assert today.items() <= later.items()
    rail, bond = today["t-u001-n01:ew1p1"], today["t-u001-n01:ns1"]
    assert (rail.medium, rail.length_m) == ("single-mode", 7)
    assert (bond.route_m, bond.cable.part) == (6, "OS2-MPO-2MPO-080M")


@pytest.mark.parametrize(
    ("architecture", "units"),
    [
        pytest.param(*size, marks=[pytest.mark.thorough] * size[0].startswith("superpod"))
        for size in PUBLISHED_UNITS.items()
    ],
)
def test_the_default_floor_keeps_the_published_sizes_in_reach(architecture, units):
    planned = plan(architecture, units=units)
    assert list(too_long(planned)) == []
    assert [line for line in bill_of(planned) if "made to length" in line.description] == []


def test_pods_stand_apart_around_the_shared_racks_and_move_whole():
    places = places_of(plan("superpod-gb200", nodes=1, grow_to=5))
    assert {place.pod for place in places.values()} == set(range(6))
    for one, other in combinations(places.values(), 2):
        assert abs(one.x_m - other.x_m) > 0.59 or abs(one.y_m - other.y_m) > 2.99
        assert one.pod == other.pod or one.y_m != other.y_m or abs(one.x_m - other.x_m) > 2.4
    rows = sorted(place.y_m for place in places.values())
    assert rows[0] < places["net-p00-a01"].y_m < rows[-1]

    floor = {"pods": {2: {"x_m": 100, "y_m": -50}}}
    moved = places_of(plan("superpod-gb200", nodes=1, grow_to=5, floor=floor))
    assert moved["gpu-u002-1"][3:6] == (2, 100, -50)
    assert moved["gpu-u002-2"][3:6] == (2, 100.6, -50)
    assert {place.pod for rack, place in moved.items() if place != places[rack]} == {2}


def test_the_work_is_done_once_and_goes_with_the_plan():
    planned = plan(units=1)
    assert bill_of(planned) is bill_of(planned)
    alive = weakref.ref(planned)
    del planned
    gc.collect()
    assert alive() is None
