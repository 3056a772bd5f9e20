"""What is locked stays, and what must move is as little as can be."""

import pytest
import yaml

from aifactory_iac import InputError, check_plan
from aifactory_iac.checks.validation import validate
from tests.support.locks import (
    LockedSite,
    least_moves,
    lost,
    moved_links,
    printed,
    settle,
    walk,
)
from tests.support.sites import PUBLISHED_UNITS, plan, work_order
from tests.unit.catalog.test_own_catalog import TINY

ADMINS = {"name": "admin", "count": 2, "admin": True}
LOGINS = {"name": "login", "count": 4}


def support(count, *more):
    return [ADMINS, {"name": "support", "count": count}, *more]


def kinds(before, after):
    return {fact[0] for fact in lost(before, after)}


def node_cables(planned):
    return {c.ends for c in planned.cables if planned.device[c.a_device].role.is_server}


@pytest.fixture
def tiny(tmp_path):
    for name in TINY.keys() - {"site"}:
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(TINY[name]))
    return lambda **keys: LockedSite(tmp_path, "tiny", **keys)


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_locking_a_draft_changes_nothing(tmp_path, architecture):
    site = LockedSite(tmp_path, architecture, units=1, grow_to=3, scheduler="kubernetes")
    draft = site.lock()
    assert printed(site.plan()) == printed(draft)


@pytest.mark.parametrize(
    "change",
    [
        {"support": support(22, LOGINS)},
        pytest.param({"support": support(40, LOGINS)}, marks=pytest.mark.thorough),
        {"pools": {"reserved": ["10.64.0.5"]}},
        pytest.param({"units": 17}, marks=pytest.mark.thorough),
    ],
    ids=["two-more-servers", "past-the-groups-numbers", "a-reservation", "one-more-rack"],
)
def test_sixteen_racks_take_a_change_and_nothing_moves(tmp_path, change):
    groups = support(20, LOGINS)
    keys = {"units": 16, "grow_to": 64, "support": groups, "scheduler": "kubernetes"}
    site = LockedSite(tmp_path, "gb300-nvl72", **keys)
    before = site.lock()
    after = site.edit(**change).plan()
    assert lost(before, after) == set()
    assert validate(after, quick=True).findings == []


def test_a_reservation_in_a_locked_subnet_withholds_its_addresses(tmp_path):
    site = LockedSite(tmp_path, nodes=3)
    site.lock()
    grown = site.edit(nodes=4, pools={"reserved": ["10.64.0.14-10.64.0.20"]}).plan()
    assert [a.cidr for a in grown.addresses_of["fra1-u001-n04"] if a.interface == "bond0"] == [
        "10.64.0.21/22"
    ]
    assert check_plan(grown) == []
    with pytest.raises(InputError, match=r"n01 bond0 must change from 10\.64\.0\.11/.*reserved"):
        site.edit(pools={"reserved": ["10.64.0.11"]}).plan()


@pytest.mark.parametrize("address", ["10.78.255.203", "10.62.255.205", "10.64.0.1"])
def test_reserving_a_shared_address_is_a_move(tmp_path, address):
    site = LockedSite(tmp_path, units=1, scheduler="kubernetes")
    site.lock()
    with pytest.raises(InputError, match="must become"):
        site.edit(pools={"reserved": [address]}).plan()
    assert check_plan(site.accept()) == []


def test_another_pattern_only_renames_and_names_by_hand_stay(tmp_path):
    site = LockedSite(tmp_path, "gb300-nvl72", units=1)
    site.lock()
    site.set("devices", {"id": "u001-n02"}, name="zeus")
    before = site.lock()
    naming = {"node": "gpu{number}", "switch": "{fabric}{kind}{number}", "compute_rack": "r{unit}"}
    with pytest.raises(InputError, match="must be renamed"):
        site.edit(naming=naming).plan()
    after = site.accept()
    assert [node.name for node in after.nodes[:3]] == ["gpu1", "zeus", "gpu3"]
    assert after.nodes[0].rack == "r1"
    assert kinds(before, after) == {"name"}
    order = work_order(before, after)
    assert all(row["relabelled"] for row in order.cables.changed)
    assert [*order.cables.added, *order.devices.added, *order.devices.removed] == []
    assert order.rerouted == []
    assert not {"moved", "removed", "unplugged"} & {own.kind for own in order.disruptive}


def test_a_sheet_with_the_old_names_still_reads(tmp_path):
    sheet = "Device,Rack,U,Serial\nfra1-u001-n01,,,A1\nfra1-u001-n01-bmc,,,B1\n,gpu-u001-1,11,A2\n"
    (tmp_path / "serials.csv").write_text(sheet)
    site = LockedSite(tmp_path, units=1, sheets=["serials.csv"])
    assert site.lock().identities.serials["fra1-u001-n02", ""] == "A2"
    for word in ("gpu", "worker"):
        site.edit(naming={"node": word + "{number}", "compute_rack": word + "{number}"}).accept()
    assert site.plan().identities.serials == {
        ("worker1", ""): "A1",
        ("worker1", "bmc"): "B1",
        ("worker2", ""): "A2",
    }


def test_what_is_removed_frees_only_its_own(tmp_path):
    site = LockedSite(tmp_path, "gb300-nvl72", units=8, support=support(20))
    before = site.lock()
    with pytest.raises(InputError, match="must go: the site file no longer has it"):
        site.edit(units=3, support=support(7)).plan()
    after = site.accept()
    assert lost(before, after) == set()
    assert len(after.nodes) == 3 * 18
    assert check_plan(site.plan()) == []
    assert lost(before, site.edit(units=8, support=support(20)).plan()) == set()


def test_an_absent_node_keeps_its_place(tmp_path):
    site = LockedSite(tmp_path, units=1)
    site.lock()
    site.set("devices", {"id": "u001-n02"}, rack="A01", rack_unit="3")
    whole = site.lock()
    assert len(site.edit(absent=["fra1-u001-n02"]).lock().nodes) == 3
    assert printed(site.edit(absent=None).plan()) == printed(whole)


def test_a_link_on_a_spare_port_is_a_move_and_then_stays(tmp_path):
    site = LockedSite(tmp_path, units=2, support=support(6))
    site.lock()
    with pytest.raises(InputError, match="to fra1-ew1-p01-leaf01:swp40s0: `ports` has changed"):
        site.edit(ports={"fra1-ew1-p01-leaf01:swp1s0": "swp40s0"}).plan()
    moved = site.accept()
    assert lost(moved, site.edit(units=3, support=support(9)).plan()) == set()


def test_a_vrf_keeps_its_vni_when_another_is_put_before_it(tmp_path):
    blue = {"name": "b", "id": 30, "subnet": "172.20.0.0/24", "vrf": "blue"}
    red = {"name": "r", "id": 31, "subnet": "172.20.1.0/24", "vrf": "red"}
    site = LockedSite(tmp_path, units=1, vlans={"extra": [blue]})
    before = site.lock()
    after = site.edit(vlans={"extra": [red, blue]}).plan()
    assert lost(before, after) == set()
    assert check_plan(after) == []


def test_wider_pools_move_nothing_until_the_rails_outgrow_theirs(tmp_path):
    pools = {"east_west": "10.128.0.0/21", "north_south": "10.64.0.0/16"}
    site = LockedSite(tmp_path, units=2, grow_to=8, pools=pools)
    before = site.lock()
    wider = {"east_west": "10.128.0.0/9", "north_south": "10.64.0.0/12"}
    assert lost(before, site.edit(pools=wider, units=8).lock()) == set()
    assert check_plan(site.plan()) == []
    assert "readdressed" in {move.kind for move in site.edit(units=17).with_moves().lock.moves}


def test_rows_without_ids_hold_a_growing_pair_too(tmp_path):
    site = LockedSite(tmp_path, units=4)
    before = site.lock()
    site.write("devices", [row | {"id": ""} for row in site.rows("devices")])
    assert node_cables(before) <= node_cables(site.edit(units=10).with_moves())


def test_new_uplinks_keep_their_rows_once_they_are_locked(tmp_path):
    site = LockedSite(tmp_path, "hgx-b200", units=1)
    site.lock()
    site.edit(units=2, storage={"groups": [{"name": "home", "count": 13}, {"name": "storage"}]})
    assert printed(site.accept()) == printed(site.plan())


def test_four_racks_grow_to_eight_with_192_east_west_moves(tmp_path):
    site = LockedSite(tmp_path, "gb300-nvl72", units=4)
    before = site.lock()
    assert moved_links(before, site.edit(units=8).with_moves(), "east-west") == 192


SIZES = [
    *(("gb300-nvl72", size) for size in ((1, 2), (2, 3), (2, 5), (3, 9), (6, 7), (8, 13))),
    *(("hgx-b300", size) for size in ((4, 5), (2, 9), (8, 9), (16, 17), (32, 33))),
    *(("rtx-pro-2-8-5-200", size) for size in ((8, 9), (5, 17), (16, 33))),
    *(("superpod-b200", size) for size in ((1, 2), (2, 3), (4, 5))),
]
LARGE_SIZES = [
    *(("gb300-nvl72", (units, units + 1)) for units in (10, 14, 18, 24, 32, 42, 64)),
    *(("hgx-b300", (units, units + 1)) for units in (64, 128, 256)),
    ("gb300-nvl72", (20, 70)),
    ("superpod-b200", (8, 9)),
    ("superpod-b300-spectrum", (8, 17)),
    ("superpod-b300-quantum", (9, 19)),
    ("superpod-gb200", (1, 3)),
]


@pytest.mark.parametrize(
    ("architecture", "sizes"),
    [*SIZES, *(pytest.param(*own, marks=pytest.mark.thorough) for own in LARGE_SIZES)],
    ids=str,
)
def test_growth_moves_the_least_that_an_even_fabric_allows(tmp_path, architecture, sizes):
    site = LockedSite(tmp_path, architecture, units=sizes[0], layout="dedicated")
    before = site.lock()
    after = site.edit(units=sizes[1]).with_moves()
    draft = plan(architecture, name="fra1", units=sizes[1], layout="dedicated")
    assert moved_links(before, after, "east-west") == least_moves(before, draft, "east-west")
    assert node_cables(before) <= node_cables(after)
    assert kinds(before, after) <= {"cable"}
    assert check_plan(after) == []


@pytest.mark.parametrize("sizes", [(2, 4), (4, 8), (4, 10), (8, 9), (9, 16)], ids=str)
def test_each_stage_is_sound_and_together_they_move_no_more(tiny, sizes):
    site = tiny(units=sizes[0])
    first = site.lock()
    at_once = site.edit(units=sizes[1]).with_moves()
    last = settle(site)
    for network in ("east-west", "north-south", "oob"):
        assert moved_links(first, last, network) == moved_links(first, at_once, network)
    assert node_cables(first) <= node_cables(last)
    assert not any(proof.accepted for proof in validate(last).proofs)


def test_a_stage_drains_a_quarter_and_lists_its_lower_bandwidth(tmp_path):
    site = LockedSite(tmp_path, "gb300-nvl72", units=4)
    before = site.lock()
    stages = site.edit(units=8).with_moves().lock.stages
    assert [stage.percent_left["east-west"] for stage in stages] == [75] * 4
    site.accept(stages=1)
    between = site.plan()
    unplugged = {c.b_device for c in set(before.cables) - set(between.cables)}
    assert unplugged == set(stages[0].drain)
    assert len(between.nodes) == 8 * 18
    proofs = {proof.name: proof for proof in validate(between).proofs}
    assert proofs["bisection"].accepted
    assert "between two stages" in str(proofs["departures"].table.rows)
    assert check_plan(site.edit(maintenance=list(stages[1].drain)).plan()) == []


def test_oob_keeps_a_way_in_while_it_gets_spines_of_its_own(tmp_path):
    site = LockedSite(tmp_path, units=2)
    site.lock()
    stages = site.edit(oob={"spines": "dedicated"}).with_moves().lock.stages
    assert [stage.percent_left for stage in stages] == [{"oob": 50}] * 2
    assert settle(site).layout.oob_spines
    [back] = site.edit(oob={"spines": "shared"}).with_moves().lock.stages
    assert back.percent_left == {"oob": 0}


def test_leaving_a_consolidated_layout_drains_the_nodes(tmp_path):
    site = LockedSite(tmp_path, "hgx-b200", units=2)
    before = site.lock()
    [stage] = site.edit(units=4).with_moves().lock.stages
    assert set(stage.drain) == {node.name for node in before.nodes}
    assert {fact[2][:2] for fact in lost(before, settle(site)) if fact[0] == "cable"} == {"ew"}


def test_a_grown_pair_summarizes_only_its_own_nodes(tmp_path):
    site = LockedSite(tmp_path, units=4)
    site.lock()
    grown = site.edit(units=8).accept()
    for cable in (cable for cable in grown.cables if cable.rail):
        [ip] = (a.ip for a in grown.addresses_of[cable.a_device] if a.interface == cable.a_port)
        holders = {n for n, own in grown.routers.items() if any(s.holds(ip) for s in own.summaries)}
        assert holders == {cable.b_device}


_MOST_UNITS = {"superpod-b200": 3, "gb300-nvl72": 5, "gb200-nvl72": 5}
_MOST_UNITS |= dict.fromkeys(
    ("superpod-b300-spectrum", "superpod-b300-quantum", "superpod-gb200"), 2
)
_MAY_CHANGE = {"rename": {"name"}, "replace": {"place"}, "shrink": set(), "reserve": set()}
_OPTIONS = (
    {},
    {"scheduler": "kubernetes", "grow_to": 2},
    {"uplink": {"routing": "static"}, "as_numbers": "65000-65400"},
    {"uplink": {"subnet": "172.20.0.0/22"}, "vlans": {"range": "100-130"}},
)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_years_of_changes(tmp_path, architecture, seed):
    """`walk` itself holds each step to the proofs, and to changing nothing without consent."""
    number = list(PUBLISHED_UNITS).index(architecture) + 14 * seed
    options = _OPTIONS[(number + seed) % len(_OPTIONS)]
    site = LockedSite(tmp_path, architecture, units=1, support=support(6), **options)
    years = walk(site, number, _MOST_UNITS.get(architecture, 10), steps=8 if seed else 3)
    for step, before, after, changed in years:
        if before.layout.consolidated == after.layout.consolidated:
            assert changed.keys() <= _MAY_CHANGE.get(step, {"cable"}), step
            stays = {node.id for node in before.nodes}
            assert not [f for f in lost(before, after) if f[0] == "cable" and f[1] in stays], step
