"""The work order of a site whose compute groups come, change and go."""

import pytest

from aifactory_iac.cli.work_order_text import Terminal, work_order_text
from tests.support.groups import MixedSite, group, keys_of
from tests.support.sites import plan, work_order

TRAIN = group("train", "hgx-b300", 1)
INFER = group("infer", "hgx-b300", 1)
HOPPER = {"name": "hopper", "architecture": "superpod-h100", "nodes": 2}
PREP = {"name": "prep", "architecture": "cpu", "nodes": 2}
HARDWARE = {"sockets": 2, "cores_per_socket": 8, "threads_per_core": 1, "memory_mib": 4096}
ON_THE_FLOOR = {"removed", "moved", "unplugged", "readdressed", "reconfigured"}


def mixed(*groups, **keys):
    return plan(**keys_of(*groups), **keys)


def locked_order(folder, before, after, **keys):
    site = MixedSite(folder, *before, **keys)
    site.lock()
    old = site.plan()
    return old, work_order(old, site.regroup(*after).with_moves())


def text_of(order):
    return work_order_text("t", order, Terminal(), whole=False)


def names(planned, name):
    return [node.name for node in planned.nodes_in[name]]


@pytest.mark.parametrize(
    "keys",
    [
        {"bmcs": {"nodes": {"bios": {"Iommu": "Off"}}}},
        {"dpus": {"mode": "dpu"}},
        {"slurm": {"hardware": HARDWARE}},
    ],
    ids=lambda keys: next(iter(keys)),
)
@pytest.mark.parametrize("name", ["train", "infer"])
def test_a_groups_settings_reach_only_its_own_hosts(name, keys):
    new = mixed(*(own | keys if own["name"] == name else own for own in (TRAIN, INFER)))
    order = work_order(mixed(TRAIN, INFER), new)
    nodes = names(new, name)
    assert order.disruptive
    assert all(each.devices == each.nodes == nodes for each in order.disruptive)
    assert all(host.startswith(tuple(nodes)) for c in order.settings for host in c.hosts)
    [key], [edited] = keys, order.edited
    assert edited.startswith(f"compute.infer.{key}" if name == "infer" else key)


@pytest.mark.parametrize("scheduler", ["slurm", "kubernetes"])
def test_a_second_group_changes_nothing_that_the_first_ones_nodes_run(tmp_path, scheduler):
    old, order = locked_order(tmp_path, [TRAIN], [TRAIN, HOPPER], scheduler=scheduler)
    assert "- Add the group hopper: 2 nodes of superpod-h100, in unit 2 of pod 2." in text_of(order)
    assert order.edited == ["compute.hopper"]
    assert {each.kind for each in order.disruptive} <= ON_THE_FLOOR
    assert not {name for each in order.disruptive for name in each.devices} & {*names(old, "train")}
    assert {row["group"] for row in order.devices.added if row["role"] == "node"} == {"hopper"}


def test_a_locked_group_gets_a_new_name_without_any_work(tmp_path):
    _, order = locked_order(tmp_path, [TRAIN, HOPPER], [TRAIN, HOPPER | {"name": "old"}])
    text = text_of(order)
    assert "- Rename the group hopper to old." in text
    assert "Move or change" not in text
    assert (order.disruptive, order.switches, order.buy) == ([], [], [])
    assert {tuple(row["was"].items()) for row in order.devices.changed} == {(("group", "hopper"),)}


def test_a_drafts_new_name_is_a_new_partition_for_that_group_alone():
    new = mixed(TRAIN, HOPPER | {"name": "old"})
    order = work_order(mixed(TRAIN, HOPPER), new)
    assert (order.devices.added, order.devices.removed) == ([], [])
    assert {each.kind: each.nodes for each in order.disruptive} == {
        "renamed": [],
        "scheduler": names(new, "old"),
    }


def test_a_retired_fabrics_subnet_managers_have_no_heir_in_another(tmp_path):
    other = HOPPER | {"name": "other"}
    old, order = locked_order(tmp_path, [TRAIN, HOPPER, other], [TRAIN, other])
    assert "- Retire the group hopper: 2 nodes of superpod-h100" in text_of(order)
    assert {row["name"] for row in order.devices.removed} >= {
        device.name for device in old.devices if device.compute == "hopper"
    }
    assert not {row["group"] for row in order.devices.removed} - {"hopper", None}
    [duty] = (each for each in order.disruptive if each.kind == "handed-over")
    assert duty.message == "Ending the subnet managers on 2 servers"
    assert "scheduler" not in {each.kind for each in order.disruptive}


def test_growth_in_a_draft_says_whose_layout_it_passes_and_who_is_renumbered():
    order = work_order(mixed(TRAIN, INFER, PREP), mixed(TRAIN, INFER | {"units": 9}, PREP))
    text = text_of(order)
    assert "- Grow the group infer from 4 to 36 nodes." in text
    assert "- The group prep moves from unit 3 of pod 3 to unit 11 of pod 3." in text
    assert (order.growth.group, order.growth.laid_out_for, order.growth.grow_to) == ("infer", 1, 9)
    assert "`grow_to: 9` from the start would have avoided that" in order.growth.message


def test_growth_under_a_lock_renumbers_no_other_group(tmp_path):
    _, order = locked_order(tmp_path, [TRAIN, PREP], [TRAIN | {"units": 2}, PREP])
    [row] = order.groups.changed
    assert (row["name"], row["unit_numbers"], row["was"]["nodes"]) == ("train", [1, 3], 4)
    assert "moves from" not in text_of(order)


def test_a_groups_kubernetes_networks_disturb_only_its_own_pods():
    bridged = INFER | {"east_west": {"addressing": "vlan-per-rail"}}
    old, new = (mixed(TRAIN, own, scheduler="kubernetes") for own in (INFER, bridged))
    [each] = (each for each in work_order(old, new).disruptive if each.kind == "scheduler")
    assert each.nodes == names(new, "infer")
