"""On small sites, whole or damaged, the proofs' figures equal those of brute force."""

import random
from collections import Counter
from dataclasses import replace
from itertools import combinations
from operator import attrgetter

import pytest

from aifactory_iac import load_site, plan_site
from aifactory_iac.checks.proofs.bandwidth import prove_bandwidth, shares
from aifactory_iac.checks.proofs.bisection import prove_bisection
from aifactory_iac.checks.proofs.failures import losing, single_failures
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.oversubscription import prove_oversubscription
from aifactory_iac.checks.proofs.traffic import every_traffic
from tests.support.brute_force import Network
from tests.support.sites import plan

TIER = attrgetter("network", "group", "plane", "role")
# Switches of 8 ports give three tiers, with a part-filled group, at 18 nodes.
TINY = {
    "tiny.yaml": """
        kind: switch
        extends: sn5600
        cages: [{count: 4, connector: OSFP, lanes: 8, splits: {400: 2}}]
    """,
    "pod.yaml": """
        kind: architecture
        extends: rtx-pro-2-4-3-200
        nodes_per_unit: 2
        units_per_pod: 4
        east_west:
          switch: tiny
          nodes_per_leaf: 4
          pair_up_to_units: 0
          consolidated_up_to_units: 0
        north_south: {nodes_per_pair: 8, uplinks: 2, support_servers: 2, uplink_gbps_per_gpu: 12}
    """,
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    for name, text in TINY.items():
        (folder / name).write_text(text.replace("\n        ", "\n"))

    def planned(units, more=""):
        (folder / "site.yaml").write_text(
            f"format: 1\nname: t\narchitecture: pod\nunits: {units}\n{more}"
        )
        return plan_site(load_site(folder / "site.yaml"))

    return planned


def damaged(planned, seed):
    """With some links between switches gone, some moved, and one node absent."""
    dice, cables = random.Random(seed), list(planned.cables)
    for place in dice.sample([n for n, c in enumerate(cables) if c.purpose == "fabric"], 6):
        cable = cables[place]
        upper = planned.device[cable.b_device]
        like = [s for s in planned.switches if TIER(s) == TIER(upper)]
        moved = cable._replace(b_device=dice.choice(like).name, b_port=f"spare{place}")
        cables[place] = moved if upper.role != "leaf" and dice.random() < 0.5 else None
    absent = dice.choice([device for device in planned.devices if device.role == "node"])
    return replace(
        planned,
        devices=tuple(device for device in planned.devices if device is not absent),
        cables=tuple(cable for cable in cables if cable and cable.a_device != absent.name),
    )


def figures(planned, name):
    """Of one proof alone, since a damaged plan has ports that no config can hold."""
    links = Links(planned)
    graphs = {traffic.scope: Graph(links, traffic) for traffic in every_traffic(links)}
    return {
        "oversubscription": lambda: prove_oversubscription(links),
        "bisection": lambda: prove_bisection(links, graphs.values()),
        "bandwidth": lambda: prove_bandwidth(shares(links, graphs)),
        "failures": lambda: single_failures(graphs.values()),
    }[name]().figures


def network(planned, row, lost=None):
    whole = Network(planned, row["traffic"], lost, row.get("group"))
    return whole.to_the_top() if row["traffic"] == "east-west" else whole


def effect(row):
    return (
        row["traffic"],
        row.get("group"),
        len(row["cut_off"]),
        row["total_gbps"],
        row["gbps_per_gpu"],
    )


def assert_every_failure_is_right(planned):
    each, verified = Counter(), set()
    parts = [(s.name, s.name) for s in planned.switches] + [(c.label, c) for c in planned.cables]
    before = {}
    for name, part in parts:
        for row in losing(Links(planned), name).figures:
            each[effect(row)] += 1
            traffic = row["traffic"], row.get("group")
            # Parallel cables leave the same graph, so one flow serves for all of them.
            same = part if part is name else (part.a_device, part.b_device, part.rail, part.gbps)
            if (key := (same, effect(row), *row["cut_off"])) in verified:
                continue
            verified.add(key)
            if traffic not in before:
                before[traffic] = network(planned, row).cut_off()
            rest = network(planned, row, part)
            assert set(row["cut_off"]) == rest.cut_off() - before[traffic], (name, row)
            if row["traffic"] != "management":
                assert row["total_gbps"] == rest.total_gbps(), (name, row)
                assert rest.is_fair_rate(row["gbps_per_gpu"]), (name, row)

    grouped = Counter()
    for row in figures(planned, "failures"):
        grouped[effect(row)] += row["alike"]
    assert grouped == each
    assert {traffic for traffic, *_ in each} >= {"storage", "uplink", "management"}


def assert_bandwidth_is_right(planned):
    for row in figures(planned, "bisection"):
        group = row.get("group")
        nodes = [node.name for node in planned.nodes if group in (None, node.group)]
        whole = Network(planned, row["network"], group=group)
        assert row["gbps"] == whole.across(nodes[: len(nodes) // 2]), row
    for row in figures(planned, "bandwidth"):
        if row["traffic"] != "storage switches":
            whole = network(planned, row)
            if whole.senders & whole.cut_off():
                assert row["gbps_per_gpu"] == 0
            else:
                assert whole.is_fair_rate(row["gbps_per_gpu"]), row


def test_every_failure_of_a_consolidated_pair():
    assert_every_failure_is_right(plan("rtx-pro-2-4-3-200", nodes=2))


def test_every_failure_of_three_damaged_tiers(tiny):
    assert_every_failure_is_right(damaged(tiny(9), seed=1))


LATER_GROUPS = """
compute:
  - {name: b, architecture: pod, units: 3}
  - {name: c, architecture: rtx-pro-2-2-3-400, nodes: 2}
  - {name: d, architecture: cpu, nodes: 2}
"""
BESIDE_A_CONSOLIDATED_PAIR = [
    {"name": "b", "architecture": "rtx-pro-2-2-3-400", "nodes": 2},
    {"name": "c", "architecture": "cpu", "nodes": 1},
]


def test_every_failure_of_groups_on_one_pair():
    planned = plan("rtx-pro-2-4-3-200", nodes=2, compute=BESIDE_A_CONSOLIDATED_PAIR)
    assert planned.layout.consolidated == "main"
    assert_every_failure_is_right(planned)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", [None, 1])
def test_every_failure_of_several_groups(tiny, seed):
    planned = tiny(3, LATER_GROUPS)
    assert_every_failure_is_right(damaged(planned, seed) if seed else planned)


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_bisection_and_bandwidth_of_several_groups(tiny, seed):
    planned = tiny(5, LATER_GROUPS)
    assert_bandwidth_is_right(damaged(planned, seed) if seed else planned)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", [None, 2, 3])
@pytest.mark.parametrize(
    "site", [5, 9, {"nodes": 3}, {"architecture": "superpod-b200", "nodes": 2}], ids=str
)
def test_every_failure_of_more_sites(tiny, site, seed):
    planned = tiny(site) if isinstance(site, int) else plan(**site)
    assert_every_failure_is_right(damaged(planned, seed) if seed else planned)


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
@pytest.mark.parametrize("units", [3, 9])
def test_bisection_and_bandwidth(tiny, units, seed):
    assert_bandwidth_is_right(damaged(tiny(units), seed) if seed else tiny(units))


@pytest.mark.parametrize("architecture", ["hgx-b300", "superpod-b200", "superpod-gb200"])
def test_bisection_and_bandwidth_of_published_designs(architecture):
    assert_bandwidth_is_right(plan(architecture, nodes=37))


def test_no_split_is_worse_than_the_one_reported(tiny):
    planned = tiny(4)
    first_leaf = next(c.b_device for c in planned.cables if c.rail)
    uplinks = [c for c in planned.cables if c.a_device == first_leaf and c.purpose == "fabric"]
    planned = replace(planned, cables=tuple(c for c in planned.cables if c not in uplinks[:3]))
    nodes = [device.name for device in planned.devices if device.role == "node"]
    whole = Network(planned, "east-west")
    worst = min(whole.across(half) for half in combinations(nodes, 4))
    row = figures(planned, "bisection")[0]
    assert (row["network"], row["gbps"], row["line_rate_gbps"]) == ("east-west", worst, 3200)
    assert row["any_split"] <= worst / 3200
    assert worst == 2000


@pytest.mark.parametrize("seed", [None, 1])
def test_oversubscription(tiny, seed):
    planned = damaged(tiny(9), seed) if seed else tiny(9)
    rows = figures(planned, "oversubscription")
    for row in rows:
        ratios = []
        for switch in planned.switches:
            is_border = switch.pod == 0 and switch.network == "north-south"
            if (switch.network, "border " * is_border + switch.role) == (
                row["network"],
                row["tier"],
            ):
                own = [c for c in planned.cables_of[switch.name] if c.network == "oob"]
                if switch.network != "oob":
                    own = [c for c in planned.cables_of[switch.name] if c not in own]
                up = [c for c in own if c.a_device == switch.name]
                onward = sum(c.gbps for c in up if c.purpose == "fabric")
                below = sum(c.gbps for c in own if c not in up or c.purpose == "uplink")
                ratios.append(below / onward)
        assert (row["switches"], row["ratio"]) == (len(ratios), round(max(ratios), 3))
    assert len(rows) >= 4
