"""A tenant's numbers follow from its id and its own nodes, and a lock keeps them."""

import random

import pytest

from aifactory_iac import InputError, load_site, plan_site
from aifactory_iac.checks.invariants import addresses
from aifactory_iac.plan import Handover, Network, SubnetKind
from aifactory_iac.plan.moves import MoveKind
from aifactory_iac.site.sections.tenants import node_names
from tests.support.locks import LockedSite
from tests.support.sites import plan, rows
from tests.support.tenants import BLUE, RED, many, numbers_of, shared

GREEN = {"name": "green", "id": 3, "nodes": ["t-u003-n02"]}
NUMBERED = {"subnet": "192.168.0.0/24"}
KINDS = [
    {},
    {"uplink": NUMBERED},
    {"uplink": {"routing": "static"}},
    {"storage": {"fabric": "roce"}},
    {"storage": {"fabric": "infiniband"}},
    {"pools": {"site": "10.40.0.0/16"}},
    {"architecture": "rtx-pro-2-8-5-200", "units": 4},
    {"grow_to": 16, "absent": ["t-u001-n02"]},
]


def sound(planned):
    checks = addresses.used_once, addresses.subnets_apart, addresses.numbers_used_once
    assert [fault for check in checks for fault in check(planned)] == []
    return planned


def of_servers(planned):
    return {
        (a.device, a.interface, a.kind, a.ip)
        for a in planned.addresses
        if not planned.device[a.device].is_switch
    }


@pytest.mark.parametrize("keys", KINDS)
def test_no_number_follows_from_the_order_or_from_another_tenant(keys):
    two, three = sound(shared(RED, BLUE, **keys)), sound(shared(GREEN, BLUE, RED, **keys))
    for name in ("red", "blue"):
        assert numbers_of(two, name) == numbers_of(three, name)
    assert two.cables == three.cables


def test_the_numbers_of_the_manual():
    planned = shared()
    assert [list(row.values())[:9] for row in rows(planned, "tenants")] == [
        ["red", "1", "TENANT1", "10.68.0.0/22", "10.84.0.0/22", "1101", "1601", "2101", "2601"],
        ["blue", "2", "TENANT2", "10.72.0.0/22", "10.88.0.0/22", "1102", "1602", "2102", "2602"],
    ]
    owners = {row["name"]: row["tenant"] for row in rows(planned, "devices") if row["tenant"]}
    assert [name for name, own in owners.items() if own == "blue"] == [
        "t-u003-n01",
        "t-u004-n01",
        "t-u004-n02",
    ]
    own = {a.interface: (a.subnet.vrf, a.cidr) for a in planned.addresses_of["t-u001-n01"]}
    assert own["bond0"] == ("TENANT1", "10.68.0.6/27")
    assert own["bond0.1601"] == ("TENANT1", "10.84.0.6/27")
    assert own["mgmt"] == ("HOSTS", "10.56.0.2/30")


def test_rails_keep_their_addresses_and_all_leave_the_underlay():
    def rails(planned):
        return [a for a in planned.addresses if a.subnet.kind is SubnetKind.RAIL]

    alone, planned = plan(units=8), shared()
    assert [(a.device, a.interface, a.kind, a.ip) for a in rails(alone)] == [
        (a.device, a.interface, a.kind, a.ip) for a in rails(planned)
    ]
    vrfs = {
        (planned.device[a.device].tenant, a.subnet.vrf) for a in rails(planned) if a.kind == "host"
    }
    assert vrfs == {("", "GPU"), ("red", "TENANT1"), ("blue", "TENANT2")}


def test_a_move_in_a_draft_readdresses_only_that_node_and_its_own_switches():
    red = {"name": "red", "id": 1, "nodes": ["t-u[001-008]-n[01-03]", "t-u012-n01"]}
    before = shared(red, BLUE | {"nodes": ["t-u020-n01"]}, units=32)
    after = shared(
        red | {"nodes": red["nodes"][:1]}, BLUE | {"nodes": ["t-u020-n01", "t-u012-n01"]}, units=32
    )
    changed = {a.device for a in set(before.addresses) ^ set(after.addresses)}
    assert changed <= {"t-u012-n01", *(c.b_device for c in before.cables_of["t-u012-n01"])}
    assert before.oob_address("t-u012-n01", "mgmt") == after.oob_address("t-u012-n01", "mgmt")


def test_hundreds_of_small_tenants_fit_and_spread_over_the_border():
    planned = sound(shared(*many(399, 1), units=100))
    assert {s.prefix.length for s in planned.subnets if s.kind is SubnetKind.TENANT_NODES} == {27}
    for tenant in planned.tenants:
        one, other = tenant.uplinks
        assert one.a_device != other.a_device
        assert one.b_device != other.b_device
    load = [
        sum(link in t.uplinks for t in planned.tenants)
        for link in planned.cables
        if link.purpose == "uplink"
    ]
    assert max(load) <= 4


def test_a_large_tenant_has_a_subnet_in_each_pod_and_its_share_of_the_uplinks():
    planned = sound(shared(RED | {"units": list(range(5, 133))}, BLUE, units=132))
    red = planned.tenant["red"]
    own = [s for s in planned.subnets if s.vrf == "TENANT1" and s.network is Network.NORTH_SOUTH]
    assert [(s.pod, s.prefix.length) for s in own] == [(1, 22), (2, 26)]
    assert all(red.blocks[Network.NORTH_SOUTH].holds(s.prefix.last) for s in own)
    every = [cable for cable in planned.cables if cable.purpose == "uplink"]
    assert (len(red.uplinks), len(planned.tenant["blue"].uplinks)) == (len(every), 2)


def test_growth_up_to_grow_to_leaves_a_tenant_whose_uplinks_are_built_as_it_is():
    keys = {"grow_to": 16, "uplink": {"subnet": "192.168.0.0/24"}}
    small, grown = (shared(RED | {"id": 2}, units=units, **keys) for units in (2, 16))
    assert numbers_of(small, "red") == numbers_of(grown, "red")


def test_groups_that_share_a_pair_share_the_tenants_vlan():
    cpu = {"name": "prep", "architecture": "cpu", "nodes": 4}
    first = plan(units=2, compute=[cpu]).nodes_in["prep"][0]
    planned = sound(shared(RED | {"units": [1, first.unit]}, units=2, compute=[cpu]))
    assert {node.compute for node in planned.tenant["red"].nodes} == {"main", "prep"}
    assert len([s for s in planned.subnets if s.vlan == 1101]) == 1


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("a-n[01-02]", "a-n01 a-n02"),
        ("u[1,3]-n[09:10]", "u1-n09 u1-n10 u3-n09 u3-n10"),
        (" n[8..10, 12] ", "n8 n9 n10 n12"),
        ("a-n[1,3],b-n2, c-n[4-5]", "a-n1 a-n3 b-n2 c-n4 c-n5"),
        ("a-n1\na-n2\n", "a-n1 a-n2"),
    ],
)
def test_ranges_as_slurm_and_ansible_write_them(pattern, names):
    assert list(node_names(pattern)) == names.split()


@pytest.mark.parametrize(
    ("second", "says"),
    [
        ("{name: blue, id: 2, nodes: FRA1-u001-n02}", "belongs to red already through unit 1"),
        ("{name: blue, id: 1}", "red has the id 1 too"),
        ("{name: red, id: 2}", "is called 'red' too"),
        ("{name: operator, id: 2}", "nodes of no tenant"),
        ("{name: blue, id: 2, nodes: [fra1-u009-n01]}", "no node 'fra1-u009-n01'"),
        ("{name: blue, id: 2, units: [9]}", "no unit 9"),
        ('{name: blue, id: 2, nodes: "fra1-u002-n[02-01]"}', "no rising range"),
        ('{name: blue, id: 2, nodes: "n[0-99999][0-99999]"}', "more than 100,000"),
        ('{name: blue, id: 2, nodes: "n[01"}', "neither one name nor a range"),
        ("{name: blue, id: 400}", "room for ids up to 399"),
        ("{name: blue, id: 2, reaches: storag}", "Did you mean 'storage'"),
        ("{name: blue, id: 2, uplinks: 64}", "the site has only"),
        ("{name: blue, id: 2, controllers: fra1-u001-n01}", "no node of blue"),
    ],
)
def test_a_mistake_is_refused_at_its_line(tmp_path, second, says):
    file = tmp_path / "site.yaml"
    head = "format: 1\nname: fra1\narchitecture: hgx-b300\nunits: 4\ntenants:\n"
    file.write_text(f"{head}  - {{name: red, id: 1, units: [1]}}\n  - {second}\n")
    with pytest.raises(InputError) as refused:
        plan_site(load_site(file))
    assert says in str(refused.value)
    assert "site.yaml:7:" in str(refused.value)


def test_a_tenant_whose_block_is_taken_is_told_an_id_that_fits():
    keys = {"pools": {"reserved": ["10.72.0.0/24"]}}
    with pytest.raises(InputError, match=r"(?s)blue needs 10\.72\.0\.0/22.*Give it the id 3"):
        shared(**keys)
    assert shared(RED, BLUE | {"id": 3}, **keys).tenant["blue"].id == 3


@pytest.mark.parametrize("keys", KINDS)
def test_a_lock_takes_each_handover_as_one_move_and_keeps_all_else(tmp_path, keys):
    site = LockedSite(tmp_path, **{"name": "t", "units": 8, "tenants": [RED, BLUE]} | keys)
    before = site.lock()
    assert site.plan().addresses == before.addresses
    site.edit(tenants=[RED, BLUE | {"nodes": ["t-u003-n[01,03]"]}, GREEN | {"nodes": "t-u004-n01"}])
    with pytest.raises(InputError, match="t-u003-n03 must leave the operator and join blue"):
        site.plan()
    after = sound(site.accept())
    assert after.lock.handovers == (
        Handover("t-u003-n03", "", "blue"),
        Handover("t-u004-n01", "blue", "green"),
        Handover("t-u004-n02", "blue", ""),
    )
    assert {move.kind for move in after.lock.moves} == {MoveKind.REASSIGNED}
    changed = {device for device, *_ in of_servers(before) - of_servers(after)}
    assert changed == {own.node for own in after.lock.handovers}
    assert site.plan().addresses == after.addresses


def test_a_locked_subnet_that_is_full_gets_a_neighbour(tmp_path):
    site = LockedSite(tmp_path, name="t", units=8, tenants=[RED])
    before = site.lock()
    after = sound(site.edit(tenants=[RED | {"units": [1, 2, 3, 4, 5, 6]}]).accept())
    assert numbers_of(before, "red")[0] <= numbers_of(after, "red")[0]
    own = [str(subnet.prefix) for subnet in after.subnets if subnet.vlan == 1101]
    assert own == ["10.68.0.0/27", "10.68.0.32/27"]
    assert not site.with_moves().lock.moves


def test_a_new_name_moves_no_node_but_a_new_id_does(tmp_path):
    site = LockedSite(tmp_path, name="t", units=8, tenants=[RED, BLUE])
    site.lock()
    [move] = site.edit(tenants=[RED, BLUE | {"name": "navy"}]).with_moves().lock.moves
    assert move.what == "the tenant blue must be renamed navy"
    assert len(site.edit(tenants=[RED, BLUE | {"id": 7}]).with_moves().lock.handovers) == 3


@pytest.mark.parametrize("seed", range(3))
def test_years_of_handovers_readdress_nobody_else(tmp_path, seed):
    chance, owners = random.Random(seed), {}
    site = LockedSite(tmp_path, name="t", units=10, **KINDS[seed])
    before = site.lock()
    for _ in range(6):
        moved = {node.name: chance.randrange(4) for node in chance.sample(before.nodes, 14)}
        owners |= moved
        tenants = [
            {"name": f"t{n}", "id": n, "nodes": [name for name in owners if owners[name] == n]}
            for n in (1, 2, 3)
        ]
        after = sound(site.edit(tenants=tenants).accept())
        assert {device for device, *_ in of_servers(before) - of_servers(after)} <= moved.keys()
        assert not site.with_moves().lock.moves
        before = after
