"""`inspect` on fabrics that are partly off, or built of directors."""

import random
from collections import defaultdict
from itertools import product

import pytest

from aifactory_iac.asbuilt.inspection import inspect
from aifactory_iac.asbuilt.text import inspection_lines

NAMES = [f"mlx5_{number}" for number in (0, 3, 4, 5, 6, 9, 10, 11)]


@pytest.fixture
def inspected(tmp_path):
    def run(links, host_rate="4xNDR", slower=()):
        """A name with a space is an adapter's."""
        ports = defaultdict(list)
        for a, b in links:
            ports[a].append((b, len(ports[b]) + 1))
            ports[b].append((a, len(ports[a])))
        ids = {name: f"{'H' if ' ' in name else 'S'}-{n:016x}" for n, name in enumerate(ports, 1)}
        lines = []
        for name in sorted(ports, key=lambda name: " " in name):
            lines.append(f'{"Ca" if " " in name else "Switch"}\t64 "{ids[name]}"\t# "{name}"')
            for port, (peer, far) in enumerate(ports[name], 1):
                rate = "4xHDR" if peer in slower else host_rate if " " in peer else "4xNDR"
                lines.append(f'[{port}]\t"{ids[peer]}"[{far}]\t# "{peer}" lid 1 {rate}')
        (tmp_path / "dump.txt").write_text("\n".join(lines) + "\n")
        return inspect(tmp_path / "dump.txt")

    return run


def clos(pods, lit):
    """Four leaves and four spines a pod, and two cores for each spine's number."""
    for pod, one, other in product(range(pods), range(4), range(4)):
        yield f"leaf{pod}{one}", f"spine{pod}{other}"
        if other < 2:
            yield f"spine{pod}{one}", f"core{one}{other}"
        if lit(pod, one, other):
            yield f"n{pod}{other} mlx5_{one}", f"leaf{pod}{one}"


def misplaced(shape):
    return [name for tier in shape.tiers for name in tier.switches if tier.role not in name]


@pytest.mark.parametrize(
    ("pods", "lit"),
    [
        (1, lambda *_: True),
        (2, lambda pod, *_: pod == 0),
        (4, lambda pod, *_: pod < 2),
        (3, lambda pod, leaf, host: (pod, host) == (1, 0) and leaf < 3),
    ],
    ids=["lone-pod", "one-of-two", "two-of-four", "one-host"],
)
def test_pods_whose_hosts_are_off_have_leaves_and_spines(inspected, pods, lit):
    shape = inspected(clos(pods, lit))
    assert (misplaced(shape), shape.uneven_uplinks) == ([], [])


@pytest.mark.parametrize("holder", ["spine00", "core00"])
def test_a_manager_does_not_make_its_switch_a_leaf(inspected, holder):
    manager = [("ufm mlx5_0", holder), ("ufm2 mlx5_0", holder)]
    assert misplaced(inspected([*manager, *clos(3, lambda pod, *_: pod < 2)])) == []


def test_a_manager_may_have_more_adapters_than_any_leaf(inspected):
    manager = [("ufm mlx5_0", "spine00"), ("ufm2 mlx5_0", "spine00")]
    assert misplaced(inspected([*manager, *clos(2, lambda _, __, host: host == 0)])) == []


def test_switches_without_hosts_may_lack_links(inspected):
    lost = {("leaf03", f"spine0{n}") for n in (0, 1, 2)} | {("spine00", "core00")}
    links = [link for link in clos(3, lambda p, leaf, _: p == 0 and leaf < 3) if link not in lost]
    assert misplaced(inspected(links)) == []


def test_rails_hold_when_no_host_has_all_its_adapters_up(inspected):
    chance = random.Random(1)
    dark = {f"n{host:02}": sorted(chance.sample(NAMES, 2), key=NAMES.index) for host in range(32)}
    links = [(f"{h} {n}", f"leaf-{n}") for h in dark for n in NAMES if n not in dark[h]]
    links += [("n00 mlx5_1", "leaf-mlx5_0"), *((f"leaf-{name}", "spine") for name in NAMES)]
    shape = inspected(links)
    assert [(rail.adapter_names, rail.leaves) for rail in shape.rails] == [
        ([name], [f"leaf-{name}"]) for name in NAMES
    ]
    assert (shape.dark_adapters, shape.off_rail) == (dark, [])


def test_two_kinds_of_host_number_the_same_rails_differently(inspected):
    kinds = {"a": NAMES, "b": [f"mlx5_{number}" for number in range(8)]}
    hosts = product(kinds, range(3), range(8))
    links = [(f"{k}{host} {kinds[k][rail]}", f"leaf{rail}") for k, host, rail in hosts]
    shape = inspected(links + [(f"leaf{rail}", "spine") for rail in range(8)])
    assert [rail.leaves for rail in shape.rails] == [[f"leaf{rail}"] for rail in range(8)]
    assert (shape.dark_adapters, shape.off_rail) == ({}, [])


def test_a_directors_chips_are_told_apart(inspected):
    def chip(director, slot):
        return f"MF0;big{director}:CS8500/{slot}/U1"

    inside = product((1, 2), ("L01", "L02", "L03"), ("S01", "S02"))
    links = [(chip(d, line), chip(d, fabric)) for d, line, fabric in inside]
    links += [(f"leaf{n}", chip(d, f"L0{1 + n % 2}")) for n, d in product(range(4), (1, 2))]
    links += [(f"n{n}{host} HCA-1", f"leaf{n}") for n, host in product(range(4), range(2))]
    links.remove((chip(1, "L02"), chip(1, "S01")))
    shape = inspected(links, host_rate="2xNDR")
    assert [len(tier.switches) for tier in shape.tiers] == [4, 6, 4]
    assert [(u.switch, u.links_to) for u in shape.uneven_uplinks] == [
        ("big1/L02/U1", {"big1/S01/U1": 0})
    ]
    assert shape.slow_links == []
    assert "big2 is one chassis, whose 5 chips each count as a switch." in inspection_lines(shape)


def test_a_kind_of_server_with_slower_adapters_is_not_slow(inspected):
    links = [(f"gpu{n} mlx5_{port}", "leaf") for n in range(5) for port in (8, 9)]
    links += [(f"cpu{n} mlx5_0", "leaf") for n in range(3)]
    fabric = inspected(links, slower=("cpu0 mlx5_0", "cpu1 mlx5_0", "cpu2 mlx5_0", "gpu1 mlx5_9"))
    assert [spot.peer for spot in fabric.slow_links] == ["gpu1 mlx5_9"]
