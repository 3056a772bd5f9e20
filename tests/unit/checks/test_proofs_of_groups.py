"""Each compute group is judged by itself, and a fault in a later one is caught and named."""

from dataclasses import replace
from functools import cache

import pytest

from aifactory_iac import check_plan
from aifactory_iac.checks import builtin
from aifactory_iac.checks.configs import kinds
from aifactory_iac.checks.context import CheckContext
from aifactory_iac.checks.invariants import broken_invariants
from aifactory_iac.checks.proofs.bandwidth import prove_bandwidth, shares
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.traffic import every_traffic
from aifactory_iac.checks.validation import prove_without, validate
from tests.support.locks import LockedSite
from tests.support.sites import nvue, plan

pytestmark = pytest.mark.xdist_group("proofs-of-groups")


def group(name, architecture, nodes=2, **keys):
    return {"name": name, "architecture": architecture, "nodes": nodes, **keys}


BRIDGED = {"addressing": "vlan-per-rail"}
INFER = group("infer", "hgx-b300", east_west={"planes": 4})
HOPPER = group("hopper", "superpod-h100")
PREP = group("prep", "cpu", 3)


def mixed(**keys):
    return plan(**{"group": "train", "nodes": 2, "compute": [INFER, HOPPER, PREP], **keys})


sound = cache(mixed)


def switches(planned, name, role="leaf", plane=1):
    own = (s for s in planned.switches if s.network == "east-west" and s.group == name)
    return [s.name for s in own if (s.role, s.plane) == (role, plane)]


def leaf(name):
    return switches(sound(), name)[0]


def rail(planned, name):
    return next(c for c in planned.cables if c.rail and planned.device[c.a_device].group == name)


def recabled(planned, changes):
    """None removes a cable."""
    return replace(planned, cables=tuple(filter(None, (changes.get(c, c) for c in planned.cables))))


def proofs(planned):
    return {proof.name: proof for proof in validate(planned).proofs}


def names(proof):
    return [fault.name for fault in proof.faults]


def overridden(lines, **keys):
    return mixed(nvue={"switches": {name: nvue(own) for name, own in lines.items()}}, **keys)


MIXES = {
    "cpu alone": ("cpu", []),
    "cpu first": ("cpu", [INFER]),
    "no east-west first": ("rtx-pro-2-4-1-na", [HOPPER, PREP]),
    "consolidated first": ("rtx-pro-2-4-3-200", [group("b", "hgx-b200", east_west=BRIDGED), PREP]),
    "three InfiniBand fabrics": ("superpod-b200", [HOPPER, PREP]),
}


@pytest.mark.parametrize("mix", MIXES)
def test_a_sound_mix_passes_and_any_one_switch_of_it_can_be_drained(mix):
    architecture, later = MIXES[mix]
    planned = plan(architecture, nodes=2, compute=later)
    assert check_plan(planned) == []
    for network in ("north-south", "east-west"):
        last = [s.name for s in planned.ethernet_switches if s.network == network][-1:]
        assert check_plan(plan(architecture, nodes=2, compute=later, maintenance=last)) == []


def test_a_site_whose_first_group_is_retired(tmp_path):
    site = LockedSite(tmp_path, "gb300-nvl72", group="old", units=3, compute=[HOPPER, INFER])
    site.lock()
    site.edit(group="hopper", architecture="superpod-h100", units=None, nodes=2, compute=[INFER])
    site.accept()
    found = proofs(site.plan())
    assert [name for name, proof in found.items() if not proof.passed] == []
    marks = {(r["traffic"], r.get("group")): r["minimum"] for r in found["bandwidth"].figures}
    assert marks == {
        ("east-west", "hopper"): 400,
        ("east-west", "infer"): 800,
        ("storage", None): 12.5,
        ("uplink", None): 25,
    }


def test_rows_and_figures_name_the_group_only_where_there_are_several():
    found, alone = proofs(sound()), proofs(plan(nodes=2))
    for name in ("oversubscription", "bisection", "bandwidth", "failures"):
        assert {row.get("group") for row in found[name].figures} == {
            *("train", "infer", "hopper", None)
        }
        assert any(row[0].endswith(" of hopper") for row in found[name].table.rows)
    assert [row.get("group") for row in found["routing"].figures][:2] == ["train", "infer"]
    zones = {row["zone"] for row in found["isolation"].figures}
    assert {"east-west plane 1 of train", "east-west plane 4 of infer"} <= zones
    assert not any("group" in row for proof in alone.values() for row in proof.figures)


@pytest.mark.parametrize("name", ["infer", "hopper"])
def test_lost_uplinks_fail_that_group_alone(name):
    planned = sound()
    uplinks = [c for c in planned.cables_of[leaf(name)] if c.purpose == "fabric"]
    planned = recabled(planned, dict.fromkeys(uplinks[1:]))
    context = CheckContext(planned)
    assert any(leaf(name) in message for _, message in broken_invariants(planned))
    for check in (builtin.oversubscription, builtin.bisection, builtin.bandwidth):
        faults = check(context).faults
        assert faults, check
        assert all(f"/east-west/{name}/" in f.name and f"of {name}" in f.message for f in faults)


def test_a_node_of_the_last_group_that_has_no_way_out():
    node = sound().nodes_in["prep"][-1].name
    bond = [cable for cable in sound().cables_of[node] if cable.network == "north-south"]
    links = Links(recabled(sound(), dict.fromkeys(bond)))
    graphs = {traffic.scope: Graph(links, traffic) for traffic in every_traffic(links)}
    assert f"uplink does not reach {node}" in prove_bandwidth(shares(links, graphs)).problems


def test_fixed_uplinks_are_shared_among_the_gpus_of_all_groups():
    found = proofs(mixed(uplink={"links": 4, "gbps": 100}))
    [row] = (row for row in found["bandwidth"].figures if row["traffic"] == "uplink")
    assert row["gbps_per_gpu"] == row["asked_for"] == round(400 / (3 * 16 + 3), 3)
    assert found["bandwidth"].passed


def test_each_group_is_held_to_its_own_promise_of_storage():
    later = [group("ultra", "superpod-b300-quantum"), PREP]
    planned = plan("superpod-b200", nodes=2, compute=later)
    rows = [r for r in proofs(planned)["bandwidth"].figures if r["traffic"] == "storage switches"]
    assert [(row["group"], row["minimum"]) for row in rows] == [("main", 40), ("ultra", 80)]
    node = planned.nodes_in["ultra"][0].name
    lost = next(c for c in planned.cables_of[node] if c.network == "storage")
    proof = builtin.bandwidth(CheckContext(recabled(planned, {lost: None})))
    assert "bandwidth/storage-switches/ultra/50" in names(proof)


def test_a_node_of_a_later_group_on_one_plane_is_a_single_point():
    planned = sound()
    first = rail(planned, "infer")
    others = [c for c in planned.cables_of[first.a_device] if c.rail == 1 and c != first]
    proof = builtin.failures(CheckContext(recabled(planned, dict.fromkeys(others))))
    assert f"failures/east-west/infer/{first.b_device}" in names(proof)


def test_losing_a_leaf_touches_only_its_group():
    rows = prove_without(sound(), leaf("hopper")).figures
    assert [(row["group"], len(row["cut_off"])) for row in rows] == [("hopper", 2)]


def test_a_drain_is_judged_among_the_planes_of_its_own_group():
    def drained(*planes):
        down = [switches(sound(), name, plane=plane)[0] for name, plane in planes]
        return names(proofs(mixed(maintenance=down))["maintenance"])

    assert drained(("train", 1), ("infer", 2), ("infer", 3), ("infer", 4)) == []
    [finding] = drained(*(("infer", plane) for plane in (1, 2, 3, 4)))
    assert finding.startswith("maintenance/east-west/infer/")


@pytest.mark.parametrize(("own", "other"), [("infer", "train"), ("hopper", "infer")])
def test_a_rail_in_another_groups_fabric(own, other):
    cable = rail(sound(), own)
    planned = recabled(sound(), {cable: cable._replace(b_device=leaf(other), b_port="swp40s0")})
    wanted = ("rails", f"{leaf(other)} takes a rail of {own}, but is not in that group's fabric")
    assert wanted in broken_invariants(planned)
    problems = builtin.isolation(CheckContext(planned)).problems
    assert f"{cable.label} of {own} is cabled to {leaf(other)} of {other}" in problems


def test_a_cable_between_the_first_planes_of_two_groups():
    cable = next(c for c in sound().cables_of[leaf("infer")] if c.purpose == "fabric")
    extra = cable._replace(a_device=leaf("infer"), b_device=leaf("train"))
    extra = extra._replace(a_port="swp40s0", b_port="swp40s0")
    planned = replace(sound(), cables=(*sound().cables, extra))
    wanted = ("non-blocking", f"{leaf('infer')} of infer is linked to the fabric of train")
    assert wanted in broken_invariants(planned)
    [problem] = builtin.isolation(CheckContext(planned)).problems
    assert problem.endswith("joins east-west plane 1 of infer to east-west plane 1 of train")


def test_a_ufm_in_another_groups_fabric():
    planned = plan("superpod-b200", nodes=2, compute=[HOPPER])
    cable = next(c for c in planned.cables if c.network == "east-west" and c.purpose == "server")
    other = switches(planned, "hopper")[0]
    planned = recabled(planned, {cable: cable._replace(b_device=other)})
    [problem] = builtin.isolation(CheckContext(planned)).problems
    assert problem == f"{cable.label} of main is cabled to {other} of hopper"


def test_a_unit_of_two_groups():
    node, unit = sound().nodes_in["prep"][0], sound().nodes_in["infer"][0].unit
    devices = tuple(d._replace(unit=unit) if d is node else d for d in sound().devices)
    found = broken_invariants(replace(sound(), devices=devices))
    assert ("numbers", f"unit {unit} has nodes of infer and prep") in found


OPENINGS = [
    "vrf default router bgp neighbor swp40 remote-as=external",
    "vrf default router bgp neighbor 192.0.2.1 remote-as=external",
    "vrf default router bgp dynamic-neighbor listen-range 192.0.2.0/24 peer-group=fabric",
    "interface swp40 ipv4 address 192.0.2.0/31",
    "interface bond9 bond member swp40; interface bond9 ipv4 address 192.0.2.0/31",
    "interface swp40 type=swp; vrf default router static 0.0.0.0/0 via swp40 type=interface",
]


@pytest.mark.parametrize("lines", OPENINGS)
def test_own_nvue_that_opens_two_fabrics_joins_them(lines):
    def isolation(opened):
        return builtin.isolation(CheckContext(overridden(opened)))

    proof = isolation({leaf("train"): OPENINGS[0], leaf("infer"): lines})
    assert [name.split("/")[1:3] for name in names(proof)] == [
        [leaf("train"), "unplanned-link"],
        [leaf("infer"), "unplanned-link"],
    ]
    assert "joins east-west plane 1 of infer to east-west plane 1 of train" in proof.problems[1]
    assert isolation({leaf("infer"): lines}).passed


def test_an_opening_in_a_consolidated_pair_counts_only_where_it_carries_rails():
    keys = {"architecture": "rtx-pro-2-4-3-200", "compute": [INFER]}

    def passes(vrf):
        lines = f"interface swp40 vrf={vrf}; interface swp40 ipv4 address 192.0.2.1/31"
        opened = {"t-ns-p01-leaf01": lines, leaf("infer"): OPENINGS[3]}
        return builtin.isolation(CheckContext(overridden(opened, **keys))).passed

    assert (passes("INBAND"), passes("GPU")) == (True, False)


def test_a_harmless_override_for_all_opens_nothing():
    later = [INFER | {"grow_to": 4}, group("b", "hgx-b200", east_west=BRIDGED)]
    own = {"roles": {"all": nvue("interface swp40 description=spare")}}
    absent = [sound().nodes_in["infer"][0].name]
    planned = mixed(compute=later, nvue=own, absent=absent)
    assert builtin.isolation(CheckContext(planned)).problems == ()


def test_a_vni_of_the_sites_own_may_not_span_two_groups():
    keys = {"east_west": BRIDGED, "compute": [group("infer", "hgx-b300", east_west=BRIDGED)]}
    lines = "vrf GPU router bgp route-import from-evpn route-target ANY:77"
    planned = overridden(dict.fromkeys((leaf("train"), leaf("infer")), lines), **keys)
    [problem] = builtin.isolation(CheckContext(planned)).problems
    assert "joins GPU of infer to GPU of train" in problem


def test_a_static_route_to_another_groups_rails():
    prefix = sound().routers[leaf("train")].summaries[0]
    planned = overridden({leaf("infer"): f"vrf default router static {prefix} via 192.0.2.1"})
    assert any("static-route" in name for name in names(builtin.routing(CheckContext(planned))))


def test_a_dead_session_counts_in_its_own_group():
    port = next(c for c in sound().cables_of[leaf("infer")] if c.purpose == "fabric").a_port
    planned = overridden(
        {leaf("infer"): f"vrf default router bgp neighbor {port} shutdown=enabled"}
    )
    rows = builtin.routing(CheckContext(planned)).figures
    assert [(row["group"], row["dead_links"]) for row in rows if row["dead_links"]] == [
        ("infer", 1)
    ]


def test_no_switch_is_read_in_the_place_of_another_groups():
    planned = plan(nodes=2, compute=[group("twin", "hgx-b300")])
    assert all(len({switch.compute for switch in kind}) == 1 for kind in kinds(planned))


def test_deviations_are_those_of_each_group():
    later = [group("infer", "hgx-b300", 4, dpus={"manage_arm": False}, racks={"power_kw": 40})]
    rows = proofs(plan("superpod-h100", units=1, switch="sn5600", compute=later))[
        "departures"
    ].figures
    assert {(row["group"], row["subject"], row["architecture"]) for row in rows} == {
        ("infer", "compute rack", "60 kW"),
        ("infer", "dpus.manage_arm", "true"),
        ("infer", "uplink Gb/s a GPU", "25"),
    }


def test_the_first_groups_findings_keep_their_names_when_another_comes():
    lossy = {"roles": {"east-west-spine": {"qos": {"roce": {"mode": "lossy"}}}}}
    shut = {
        "switches": {
            "t-ew1-p01-leaf01": {"interface": {"swp64s0": {"link": {"state": {"down": {}}}}}}
        }
    }
    for own_nvue in (lossy, shut):
        alone = plan(units=8, nvue=own_nvue)
        mixed = plan(units=8, nvue=own_nvue, compute=[group("prep", "cpu")])
        found = [
            {name for proof in proofs(own).values() for name in names(proof)}
            for own in (alone, mixed)
        ]
        assert found[0] == found[1] != set()
