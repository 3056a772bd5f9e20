"""East-west has line rate between any two sets of nodes, by a max-flow that shares no code."""

import random
from collections import Counter
from dataclasses import replace

import networkx as nx
import pytest

from aifactory_iac.checks.proofs.bisection import worst_shares
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.planner.sizing import clos
from tests.support.sites import PUBLISHED_UNITS, WITHOUT_EAST_WEST, compute, plan

WITH_RAILS = [name for name in PUBLISHED_UNITS if name not in WITHOUT_EAST_WEST]
# The first sizes in three tiers, where the last group of leaves is nearly empty, and some more.
THREE_TIERS = {
    "superpod-b200": (9, 10, 12),
    "superpod-gb200": (3,),
    "superpod-b300-quantum": (19,),
    "superpod-b300-spectrum": (17,),
    "gb300-nvl72": (65, 80),
    "gb200-nvl72": (97,),
    "hgx-b300": (257,),
    "hgx-b200": (257,),
    "rtx-pro-2-2-3-400": (513,),
}


class Plane:
    """Its switches as a graph, in which a path climbs, turns once and descends."""

    def __init__(self, planned, plane=1):
        self.rails = [c for c in planned.cables if c.rail and c.plane == plane]
        self.graph, inside = nx.DiGraph(), {cable.b_device for cable in self.rails}
        trunks = Counter()
        for cable in planned.cables:
            if cable.purpose == "fabric":
                trunks[cable.a_device, cable.b_device] += cable.gbps
        for _ in range(2):
            inside |= {upper for lower, upper in trunks if lower in inside}
        self.graph.add_edges_from(((name, "up"), (name, "down")) for name in inside)
        for (a, b), gbps in trunks.items():
            if a in inside and planned.device[a].role == planned.device[b].role:
                self.graph.add_edge((a, "up"), (b, "down"), capacity=gbps)
                self.graph.add_edge((b, "up"), (a, "down"), capacity=gbps)
            elif a in inside:
                self.graph.add_edge((a, "up"), (b, "up"), capacity=gbps)
                self.graph.add_edge((b, "down"), (a, "down"), capacity=gbps)

    def share(self, senders, receivers):
        """Of the line rate of the smaller set."""
        sent, taken = Counter(), Counter()
        for cable in self.rails:
            if cable.a_device in senders or cable.a_device in receivers:
                (sent if cable.a_device in senders else taken)[cable.b_device] += cable.gbps
        self.graph.remove_nodes_from(["source", "sink"])
        self.graph.add_edges_from(("source", (n, "up"), {"capacity": g}) for n, g in sent.items())
        self.graph.add_edges_from(((n, "down"), "sink", {"capacity": g}) for n, g in taken.items())
        return nx.maximum_flow_value(self.graph, "source", "sink") / min(
            sent.total(), taken.total()
        )


def units_of(planned):
    units = {}
    for device in planned.devices:
        if device.role == "node":
            units.setdefault(device.unit, set()).add(device.name)
    return list(units.values())


def splits(planned, seed, count=4):
    """The last unit against each other one; then whole units, and single nodes, at random."""
    *others, last = units = units_of(planned)
    chance = random.Random(seed)
    yield from ((last, unit) for unit in chance.sample(others, min(len(others), 12)))
    for parts in (units, [{node} for unit in units for node in sorted(unit)]):
        for _ in range(count if len(parts) > 1 else 0):
            order, cut = chance.sample(parts, len(parts)), chance.randrange(1, len(parts))
            yield set().union(*order[:cut]), set().union(*order[cut:])


def assert_line_rate(planned):
    plane = Plane(planned)
    assert {plane.share(*split) for split in splits(planned, 1)} == {1}
    assert set(worst_shares(Links(planned), compute(planned)).values()) == {1}


@pytest.mark.parametrize("architecture", WITH_RAILS)
def test_small_sites(architecture):
    for nodes in (3, 16, 20, 72, 130, 250):
        assert_line_rate(plan(architecture, nodes=nodes))


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("architecture", "units"), [(name, n) for name, sizes in THREE_TIERS.items() for n in sizes]
)
def test_a_part_filled_group_of_three_tiers(architecture, units):
    assert_line_rate(plan(architecture, units=units))


def test_a_group_with_fewer_spines_would_be_seen_by_both(monkeypatch):
    monkeypatch.setattr(clos.Rule, "is_non_blocking", property(lambda _: False, lambda *_: None))
    planned = plan("superpod-b200", units=9)
    _, second, *_, last = units_of(planned)
    assert Plane(planned).share(last, second) == 0.25
    assert worst_shares(Links(planned), compute(planned))[1] <= 0.25


@pytest.mark.parametrize("seed", range(6))
def test_the_proof_never_claims_more_than_a_damaged_fabric_has(seed):
    planned, chance = plan("superpod-b200", units=9 if seed % 2 else 3), random.Random(seed)
    trunks = [c for c in planned.cables if c.purpose == "fabric" and c.network == "east-west"]
    lost = set(chance.sample(trunks, len(trunks) // 50))
    planned = replace(planned, cables=tuple(c for c in planned.cables if c not in lost))
    plane = Plane(planned)
    worst = min(plane.share(*split) for split in splits(planned, seed, 2))
    assert worst_shares(Links(planned), compute(planned))[1] <= worst < 1
