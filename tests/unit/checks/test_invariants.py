"""Each check fails on a plan that is broken in its way."""

from dataclasses import replace

import pytest

from aifactory_iac import BrokenPlanError, build, check_plan
from aifactory_iac.common.addresses import Prefix
from tests.support.sites import plan

NODE, LEAF, SPINE = "t-u001-n01", "t-ew1-p01-leaf01", "t-ew1-p01-spine01"


@pytest.fixture(scope="module")
def sound():
    return plan(units=9)


def changed(planned, table, match, **values):
    """With the first row that has the values in `match` changed, or removed if there are none."""
    old = getattr(planned, table)
    target = next(r for r in old if all(getattr(r, k) == v for k, v in match.items()))
    new = [target._replace(**values)] if values else []
    return replace(planned, **{table: tuple(n for r in old for n in (new if r is target else [r]))})


def messages(planned, check):
    return [finding.message for finding in check_plan(planned) if finding.check == check]


RAIL_1 = {"a_device": NODE, "a_port": "ew1p1"}
BOND_2 = {"a_device": NODE, "a_port": "ns2"}
OOB_UPLINK = {"a_device": "t-oob-p01-leaf01", "a_port": "swp52"}
BROKEN = [
    ("devices", "cables", RAIL_1, {"b_device": "ghost"}, "ends on ghost, which is no device"),
    ("devices", "devices", {"name": NODE}, {"name": "t-u001-n02"}, "2 devices are called"),
    ("ports", "cables", RAIL_1, {"b_port": "swp1s1"}, f"{LEAF} swp1s1 has 2 cables"),
    ("ports", "cables", BOND_2, {"a_port": "ns1"}, f"{NODE} ns1 has 2 cables"),
    ("ports", "cables", RAIL_1, {"b_port": "swp66"}, "swp66 is not a port of the SN5600"),
    ("ports", "cables", RAIL_1, {"a_port": "ew9p1"}, "ew9p1 is not a port of the HGX-B300"),
    ("ports", "cables", OOB_UPLINK, {"a_port": "swp53"}, "swp53 is not a port of the SN2201"),
    ("ports", "cables", OOB_UPLINK, {"b_port": "swp62s0"}, "works on odd cages only"),
    ("ports", "cables", OOB_UPLINK, {"b_port": "swp31s7"}, "disables swp32, which is cabled"),
    ("speeds", "cables", BOND_2, {"gbps": 400}, f"{NODE} ns2 runs at 200G, and its link at 400G"),
    ("speeds", "cables", RAIL_1, {"b_port": "swp1s3"}, "swp1s3 cannot run at its link's 400G"),
    ("speeds", "cables", RAIL_1, {"b_port": "swp65"}, "swp65 cannot run at its link's 400G"),
    ("speeds", "cables", BOND_2, {"b_port": "swp64s3"}, "in a cage split for 200G"),
    ("rails", "cables", RAIL_1, {"b_device": "t-ew1-p01-leaf02"}, "rail 1 of unit 1 is spread"),
    ("rails", "cables", RAIL_1, {"b_device": "t-ew1-p01-leaf02"}, "serves 3 rails"),
    (
        "rails",
        "cables",
        RAIL_1,
        {"b_device": "t-ew2-p01-leaf01"},
        "not a leaf of that rail's plane",
    ),
    ("rails", "cables", RAIL_1, {}, f"{NODE} does not have one link on each rail"),
    ("non-blocking", "cables", {"b_device": SPINE}, {}, "25,600G of downlinks and only 25,200G"),
    (
        "non-blocking",
        "cables",
        {"b_device": SPINE},
        {"b_device": "t-ew1-p01-spine02"},
        "more links to some",
    ),
    (
        "non-blocking",
        "cables",
        {"b_device": SPINE},
        {"b_device": "t-ew2-p01-spine01"},
        "another plane",
    ),
    ("redundancy", "cables", BOND_2, {}, f"{NODE} has north-south links to 1 switch"),
    ("redundancy", "cables", BOND_2, {"b_device": "t-ns-p01-leaf01"}, "links to 1 switch"),
    ("redundancy", "cables", OOB_UPLINK, {}, "t-oob-p01-leaf01 has oob links to 1 switch"),
    ("redundancy", "cables", {"a_port": "dpu-bmc"}, {}, "dpu-bmc is not cabled to OOB"),
    ("bmc-access", "devices", {"name": "t-admin01"}, {"admin": False}, "is no admin server"),
    ("bmc-access", "devices", {"name": "t-support01"}, {"admin": True}, "is not in OOB"),
    ("addresses", "addresses", {"interface": "bond0"}, {"ip": 0x0A40000C}, "10.64.0.12 is on both"),
    ("addresses", "addresses", {"interface": "bond0"}, {"ip": 0x0A400001}, "10.64.0.1 is on both"),
    ("addresses", "addresses", {"interface": "bond0"}, {"ip": 0x0A400000}, "is in no subnet"),
    ("subnets", "subnets", {"vlan": 1010}, {"prefix": Prefix.parse("10.64.1.0/24")}, "overlaps"),
    ("subnets", "subnets", {"vlan": 1010}, {"prefix": Prefix.parse("10.1.0.0/24")}, "outside the"),
    ("numbers", "subnets", {"vlan": 1010}, {"vni": 11000}, "VNI 11000 is used 2 times"),
    ("numbers", "attachments", {"segment": 2}, {"segment": 1}, "2 bonds are segment 1"),
    ("racks", "devices", {"name": NODE}, {"rack_unit": 5}, "share U11 of gpu-u001-1"),
    ("racks", "devices", {"name": NODE}, {"rack_unit": 45}, "takes 54 U, over its budget of 48"),
    ("racks", "devices", {"name": NODE}, {"rack": "gpu-u002-1"}, "72.5 kW, over its budget of 60"),
    ("racks", "devices", {"name": NODE}, {"rack": "attic"}, "is in no rack of the plan"),
]


def test_the_unbroken_plan_passes(sound):
    assert check_plan(sound) == []


@pytest.mark.parametrize(("check", "table", "match", "values", "expected"), BROKEN)
def test_a_broken_row_is_found(sound, check, table, match, values, expected):
    found = messages(changed(sound, table, match, **values), check)
    assert [message for message in found if expected in message], found


def test_a_rack_over_its_weight(sound):
    light = sound.racks[0].budget.model_copy(update={"weight_kg": 600})
    broken = changed(sound, "racks", {"name": "gpu-u001-1"}, budget=light)
    assert messages(broken, "racks") == ["gpu-u001-1 takes 672 kg, over its budget of 600"]


@pytest.mark.parametrize(
    ("architecture", "keys"), [("hgx-b300", {"units": 2}), ("rtx-pro-2-8-5-200", {"units": 2})]
)
def test_a_pair_with_too_few_links_between_blocks(architecture, keys):
    planned = plan(architecture, **keys)
    leaf = next(cable.b_device for cable in planned.cables if cable.rail)
    broken = changed(planned, "cables", {"a_device": leaf, "purpose": "fabric"})
    assert len(messages(broken, "non-blocking")) == 2


def test_a_spine_short_of_core_links_blocks():
    broken = changed(plan("gb300-nvl72", units=65), "cables", {"a_device": SPINE, "gbps": 400})
    assert messages(broken, "non-blocking") == [
        f"{SPINE} has 25,600G of downlinks and only 25,200G of uplinks"
    ]


def test_a_plane_in_two_halves(sound):
    def crosses(cable):
        return cable.b_device.startswith("t-ew1-p01-spine") and (
            (cable.a_device[-1] in "1234") != (cable.b_device[-1] in "12")
        )

    broken = replace(sound, cables=tuple(c for c in sound.cables if not crosses(c)))
    assert [m for m in messages(broken, "non-blocking") if "cut off from a part of plane 1" in m]


def test_two_leaves_in_one_as(sound):
    twin = sound.routers[LEAF]._replace(asn=sound.routers["t-ew1-p01-leaf02"].asn)
    broken = replace(sound, routers={**sound.routers, LEAF: twin})
    assert f"{LEAF} shares AS {twin.asn} with another switch" in messages(broken, "numbers")


def test_a_subnet_on_a_reserved_range(sound):
    reserving = plan(units=9, pools={"reserved": ["10.64.0.5"]})
    assert messages(replace(sound, reserved=reserving.reserved), "subnets") == [
        "10.64.0.0/22 (nodes of pod 1) touches a reserved range"
    ]


def test_build_refuses_a_broken_plan(sound, tmp_path):
    with pytest.raises(BrokenPlanError, match="swp1s1 has 2 cables"):
        build(changed(sound, "cables", RAIL_1, b_port="swp1s1"), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []
