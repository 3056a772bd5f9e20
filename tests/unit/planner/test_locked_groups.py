"""Compute groups come, grow and go in a locked site, and the others stay as they are."""

import pytest

from aifactory_iac import InputError, check_plan
from aifactory_iac.plan.moves import MoveKind
from tests.support.groups import MixedSite, facts_of, group, walk
from tests.support.locks import facts, least_moves, lost, moved_links, printed, settle
from tests.support.sites import rows, switch_counts

NVL72, HGX = group("train", "gb300-nvl72", 4), group("infer", "hgx-b300", 8)
H100, CPU = group("hopper", "superpod-h100", 1), group("prep", "cpu", 1)


def names(planned, role):
    return {device.name for device in planned.devices if device.role == role}


def test_a_lock_of_several_groups_changes_nothing(tmp_path):
    site = MixedSite(tmp_path, NVL72, HGX, H100, CPU)
    draft = site.lock()
    assert printed(site.plan()) == printed(draft)


@pytest.mark.parametrize(
    ("built", "new"),
    [
        ([group("a", "hgx-b300", 4)], CPU),
        ([group("a", "hgx-b300", 4)], group("b", "gb300-nvl72", 1)),
        ([group("a", "rtx-pro-2-8-5-200", 2)], CPU),
        ([group("a", "gb300-nvl72", 2)], CPU),
        ([NVL72], H100),
    ],
)
def test_a_group_that_finds_ports_moves_nothing(tmp_path, built, new):
    site = MixedSite(tmp_path, *built)
    before = site.lock()
    after = site.regroup(*built, new).plan()
    assert facts(before) < facts(after)
    assert after.rails[built[0]["name"]] == before.rails[built[0]["name"]]
    assert check_plan(after) == []


def test_a_group_that_needs_more_spines_moves_only_uplinks(tmp_path):
    site = MixedSite(tmp_path, NVL72)
    before = site.lock()
    with pytest.raises(InputError, match="the fabric gains spines"):
        site.regroup(NVL72, HGX | {"units": 16}).plan()
    after = settle(site)
    assert facts_of(before, "train") <= facts(after)
    assert (
        moved_links(before, after, "north-south") == least_moves(before, after, "north-south") > 0
    )
    assert moved_links(before, after, "east-west") == 0


def test_a_group_that_grows_takes_the_next_units_and_pods(tmp_path):
    first = group("a", "superpod-b200", 4)
    site = MixedSite(tmp_path, first, CPU)
    before = site.lock()
    after = settle(site.regroup(first | {"units": 5}, CPU))
    assert [(row["units"], row["pods"]) for row in site.rows("groups")] == [
        ("1..4 6", "1 3"),
        ("5", "2"),
    ]
    assert after.device["fra1-u006-n01"].id == "a.u005-n01"
    assert facts_of(before, "prep") <= facts(after)


def test_the_order_in_the_file_does_not_matter(tmp_path):
    site = MixedSite(tmp_path, NVL72, HGX, H100)
    before = site.lock()
    after = site.regroup(H100, HGX, NVL72).plan()
    assert printed(after)[1] == printed(before)[1]


@pytest.mark.parametrize("gone", range(4))
def test_retiring_a_group_leaves_the_others_and_the_storage(tmp_path, gone):
    groups = [NVL72, HGX, H100, CPU]
    site = MixedSite(tmp_path, *groups)
    before = site.lock()
    name = groups.pop(gone)["name"]
    after = settle(site.regroup(*groups))
    assert not [device for device in after.devices if device.compute == name]
    assert names(after, "storage") == names(before, "storage")
    assert names(after, "support") == names(before, "support")
    # The uplinks that came with its GPUs go with them.
    assert {fact[0] for fact in lost(before, after) if not fact[3].startswith("edge")} == set()
    assert (after.design.id, after.lock.postponed) == ("gb300-nvl72", 0)
    assert {own.segment_mac for own in after.routers.values()} <= {
        own.segment_mac for own in before.routers.values()
    }


def test_a_retired_groups_leaves_go_unless_they_serve_others(tmp_path):
    large = group("a", "gb300-nvl72", 10)
    site = MixedSite(tmp_path, large, HGX)
    before = site.lock()
    after = settle(site.regroup(HGX))
    assert switch_counts(before, "north-south")[0] - switch_counts(after, "north-south")[0] >= 8
    assert switch_counts(before, "north-south")[1] == switch_counts(after, "north-south")[1]


def test_the_next_group_takes_over_the_storage_of_a_retired_one(tmp_path):
    site = MixedSite(tmp_path, NVL72, HGX)
    before = site.lock()
    settle(site.regroup(NVL72))
    after = settle(site.regroup(NVL72, H100))
    assert names(after, "storage") == names(before, "storage")


def test_the_file_of_a_retired_first_group_is_still_needed(tmp_path):
    (tmp_path / "own.yaml").write_text("kind: architecture\nextends: hgx-b300\n")
    site = MixedSite(tmp_path, group("a", "own", 1), CPU)
    site.lock()
    settle(site.regroup(CPU))
    (tmp_path / "own.yaml").unlink()
    with pytest.raises(
        InputError, match=r"groups\.csv:2: the shared networks are designed after the group a"
    ):
        site.plan()


def test_naming_the_first_group_is_only_a_rename(tmp_path):
    site = MixedSite(tmp_path, HGX | {"name": "main"})
    before = site.lock()
    site.regroup(HGX)
    assert [move.kind for move in site.with_moves().lock.moves] == [MoveKind.RENAMED]
    assert facts(settle(site)) == facts(before)
    assert {row["group"] for row in rows(site.plan(), "devices") if row["role"] == "node"} == {
        "infer"
    }
    assert facts(before) < facts(settle(site.regroup(HGX, CPU | {"name": "main"})))


def test_a_group_that_outgrows_the_first_pair_keeps_its_cables(tmp_path):
    first = group("a", "hgx-b300", 2)
    site = MixedSite(tmp_path, first, CPU)
    before = site.lock()
    after = settle(site.regroup(first, CPU | {"units": 7}))
    assert switch_counts(after, "north-south")[1] > 0
    assert facts_of(before, "prep") <= facts(after)


def test_a_new_group_goes_into_the_other_half_of_a_widened_pool(tmp_path):
    first = group("a", "superpod-b200", 1)
    site = MixedSite(tmp_path, first, pools={"east_west": "10.128.0.0/16"})
    before = site.lock()
    with pytest.raises(InputError, match="The 2 groups need a /15"):
        site.regroup(first, HGX).plan()
    after = settle(site.edit(pools={"east_west": "10.128.0.0/15"}))
    assert facts_of(before, "a") <= facts(after)
    assert site.rows("groups")[1]["east_west_pool"] == "10.129.0.0/16"


def test_lock_from_an_output_keeps_the_groups_numbers(tmp_path, cli):
    site = MixedSite(tmp_path, HGX, CPU)
    site.lock()
    built = settle(site.regroup(HGX | {"units": 9}, CPU))
    assert cli("build", site.file).code == 0
    site.folder.rename(tmp_path / "old")
    assert cli("lock", site.file, "--from", "generated").code == 0
    assert facts(site.plan()) == facts(built)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"units": "1"}, "groups.csv:3: unit 1 is also on line 2"),
        ({"number": "1"}, "groups.csv:3: the number 1 is also on line 2"),
        ({"units": "01-Apr"}, "groups.csv:3: .*is not a list of numbers like 1..4 13"),
        ({"number": ""}, "groups.csv:3: the row needs a group and a number"),
    ],
)
def test_a_wrong_row_of_a_group_is_named(tmp_path, cells, message):
    site = MixedSite(tmp_path, group("a", "hgx-b300", 1), CPU)
    site.lock()
    site.set("groups", {"group": "prep"}, **cells)
    with pytest.raises(InputError, match=message):
        site.plan()


_OPTIONS = (
    {},
    {"storage": {"fabric": "roce"}},
    {"uplink": {"routing": "static"}},
    {"storage": {"fabric": "infiniband"}},
    {"oob": {"spines": "dedicated"}, "scheduler": "kubernetes"},
    {"pools": {"site": "10.40.0.0/16"}, "as_numbers": "65000-65400", "vlans": {"range": "100-160"}},
)


@pytest.mark.parametrize(
    "seed", [0, 5, *(pytest.param(n, marks=pytest.mark.thorough) for n in (1, 2, 3, 4))]
)
def test_years_of_groups_that_come_and_go(tmp_path, seed):
    for step, name, before, after, moves in walk(tmp_path, seed, 5, **_OPTIONS[seed]):
        assert not moves or step != "reorder"
        if before.layout.consolidated and before.layout.consolidated != after.layout.consolidated:
            continue
        for other in before.compute_group.keys() - {name}:
            assert facts_of(before, other) <= facts(after), (step, name, other)


def test_a_basepod_grows_from_two_switches_without_moving_a_node(tmp_path):
    site = MixedSite(tmp_path, group("a", "basepod", 1))
    before = site.lock()
    assert switch_counts(before, "east-west") == (2, 0, 0)
    assert switch_counts(settle(site.edit(units=3)), "east-west") == (2, 0, 0)
    after = settle(site.edit(units=4))
    assert switch_counts(after, "east-west") == (4, 2, 0)
    assert {fact[1][:5] for fact in lost(before, after)} == {"a.ew1"}


def test_a_small_group_takes_spare_ports_where_a_pair_of_its_own_would_need_spines(tmp_path):
    built = [group("a", "gb300-nvl72", 1), HGX | {"units": 16}]
    site = MixedSite(tmp_path, *built)
    before = site.lock()
    after = site.regroup(*built, CPU).plan()
    assert switch_counts(after, "north-south") == switch_counts(before, "north-south") == (6, 2, 0)
    assert check_plan(after) == []


def test_a_new_group_gets_its_own_pair_where_the_first_is_fuller_than_the_formula_says(tmp_path):
    first = group("a", "hgx-b300", 8)
    support = [
        {"name": "admin", "count": 2, "admin": True},
        {"name": "many", "count": 56, "gbps": 400},
    ]
    site = MixedSite(tmp_path, first, support=support)
    site.lock()
    before = settle(site.regroup(first := first | {"units": 33}))
    after = settle(site.regroup(first, CPU | {"units": 2}))
    assert after.device["fra1-ns-p02-leaf01"]
    assert not [fact for fact in lost(before, after) if not fact[1].startswith("ns-")]


def test_the_installed_base_takes_newer_servers_at_its_own_speed(tmp_path):
    site = MixedSite(tmp_path, H100)
    before = site.lock()
    after = settle(site.regroup(H100, HGX | {"units": 1}, NVL72 | {"units": 1}))
    assert facts_of(before, "hopper") <= facts(after)
    assert "the 400G north-south ports of the group train run at 100G" in " ".join(after.warnings)


@pytest.mark.parametrize("name", ["infer", "hopper"])
@pytest.mark.parametrize("left_out", ["units", "pods", "storage_servers", "row"])
def test_what_a_groups_row_leaves_out_is_filled_in(tmp_path, name, left_out):
    site = MixedSite(tmp_path, HGX | {"units": 1}, H100, CPU)
    before = site.lock()
    if left_out == "row":
        site.write("groups", [row for row in site.rows("groups") if row["group"] != name])
    else:
        site.set("groups", {"group": name}, **{left_out: ""})
    assert facts(site.plan()) == facts(before)


def test_a_group_may_get_another_architecture_under_its_name(tmp_path):
    first, small = group("a", "hgx-b300", 1), HGX | {"units": 1}
    site = MixedSite(tmp_path, first, small, H100)
    before = site.lock()
    after = settle(site.regroup(first, small | {"name": "hopper"}, H100 | {"name": "infer"}))
    assert facts_of(before, "a") <= facts(after)


def test_a_dense_site_has_room_for_a_storage_number_in_another_block(tmp_path):
    keys = {"pools": {"site": "10.40.0.0/21"}, "vlans": {"range": "100-130"}}
    site = MixedSite(tmp_path, group("a", "hgx-b300", 1), **keys)
    site.lock()
    site.set("devices", {"id": "storage.storage.2"}, number="400")
    site.write(
        "addresses", [row for row in site.rows("addresses") if row["device"] != "fra1-storage02"]
    )
    assert settle(site).device["fra1-storage02"].number == 400


def test_a_name_that_could_be_either_of_two_groups_is_refused(tmp_path):
    site = MixedSite(tmp_path, group("a", "hgx-b300", 2), group("b", "hgx-b300", 1))
    site.lock()
    with pytest.raises(
        InputError, match="group: it is not clear whether this is a new name for a or b"
    ):
        site.regroup(group("c", "hgx-b300", 1)).with_moves()


def test_a_new_group_steps_over_the_sites_own_vlans(tmp_path):
    first, extra = group("a", "hgx-b300", 1), {"name": "x", "id": 1499, "subnet": "192.168.5.0/24"}
    site = MixedSite(tmp_path, first, vlans={"extra": [extra]})
    site.lock()
    after = site.regroup(first, CPU).plan()
    assert [s.vlan for s in after.subnets if (s.network, s.pod) == ("north-south", 2)] == [1498]


def test_a_full_site_pool_names_the_network_to_give_its_own(tmp_path):
    first = group("a", "hgx-b300", 1)
    site = MixedSite(tmp_path, first, pools={"site": "10.40.0.0/22"})
    before = site.lock()
    with pytest.raises(InputError, match=r"`pools\.oob`"):
        site.regroup(first, CPU).plan()
    after = settle(site.edit(pools={"site": "10.40.0.0/22", "oob": "10.41.0.0/16"}))
    assert {a for a in before.addresses if a.subnet.network != "oob"} <= set(after.addresses)
