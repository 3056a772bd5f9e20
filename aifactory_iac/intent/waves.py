"""Which switches may be changed together, read from the cables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count
from typing import NamedTuple

from aifactory_iac.common.networks import TIERS
from aifactory_iac.plan import Cable, Device, Network, Plan, Purpose
from aifactory_iac.plan.releases import is_drained

Team = tuple[str, ...]
"""Switches that stand in for each other, such as a pair, or the spines of a leaf."""
Kind = tuple[int, int, int, int]
"""A switch's network, compute group, plane and tier."""

# OOB can rescue the rest, so it is touched last.
_NETWORKS = (Network.EAST_WEST, Network.STORAGE, Network.NORTH_SOUTH, Network.OOB)
_SHARES_OF_A_TEAM = 4


class WaveSlot(NamedTuple):
    wave: int
    partners: tuple[str, ...]
    """The switches that carry its traffic while it changes."""


class Slot(NamedTuple):
    """A wave before it has its number. The fields are in the order that sorts them."""

    kind: Kind
    is_gateway: bool
    turn: int


def turns(plan: Plan) -> dict[str, WaveSlot]:
    """A turn for each Ethernet switch. The first wave is one switch, the canary."""
    teams = _teams(plan)
    couples = sorted({couple for team in teams for couple in _couples(plan, team)})
    waves = _waves(plan, [*teams, *couples, *_oob_chains(plan)])
    partners: dict[str, dict[str, None]] = defaultdict(dict)
    for one, other in _around_drains(plan, teams) if plan.site.maintenance else _both_ways(couples):
        partners[one][other] = None
    return {name: WaveSlot(wave, tuple(partners[name])) for name, wave in waves.items()}


def _teams(plan: Plan) -> list[Team]:
    """For each device and each of its networks, the switches that it hangs on."""
    ethernet = {switch.name: place for place, switch in enumerate(plan.ethernet_switches)}
    kinds = {switch.name: _kind(plan, switch) for switch in plan.ethernet_switches}
    teams: set[frozenset[str]] = set()
    above: dict[str, frozenset[str]] = {}
    # An absent node still counts, so that the waves are the same with it and without.
    for name, cables in chain(plan.cables_of.items(), plan.absent.items()):
        if name in ethernet:
            above[name], beside = _around_switch(kinds, name, cables)
            teams.update(frozenset((name, other)) for other in beside)
        else:
            teams.update(_around_server(name, cables))
    tiers = set(above.values())
    teams |= tiers
    # A spine may have one core only. The cores that share a leaf's traffic are its spines'.
    teams |= {frozenset().union(*(above[name] for name in team)) for team in tiers}
    known = (team for team in teams if len(team) > 1 and team <= ethernet.keys())
    return sorted(tuple(sorted(team, key=ethernet.__getitem__)) for team in known)


def _around_switch(
    kinds: Mapping[str, Kind], name: str, cables: Iterable[Cable]
) -> tuple[frozenset[str], set[str]]:
    """The switches above it, and those of its own kind that it is cabled to."""
    own, fabric = kinds[name], Purpose.FABRIC
    linked = {c.b_device for c in cables if c.purpose is fabric and c.a_device == name}
    beside = {other for other in linked if kinds.get(other) == own}
    return frozenset(linked - beside), beside


def _around_server(name: str, cables: Sequence[Cable]) -> Iterator[frozenset[str]]:
    # With two planes a rail has a second leaf. With one, only the node's other rails are left.
    by_rail, management = any(cable.plane > 1 for cable in cables), Purpose.MANAGEMENT
    switches: dict[tuple[str, int], set[str]] = defaultdict(set)
    for cable in cables:
        if cable.purpose is not management:
            switch = cable.b_device if cable.a_device == name else cable.a_device
            switches[cable.network, cable.rail * by_rail].add(switch)
    return map(frozenset, switches.values())


def _oob_chains(plan: Plan) -> Iterator[Team]:
    """Each switch, with the leaf that its management port is on."""
    for switch in plan.ethernet_switches:
        yield switch.name, plan.managed_through[switch.name]


def _couples(plan: Plan, team: Team) -> Iterator[tuple[str, str]]:
    """Two by two, so that a switch has few partners to ask; an odd one takes the one before."""
    pods: dict[int, list[str]] = defaultdict(list)
    for name in team:
        pods[plan.device[name].pod].append(name)
    for members in pods.values():
        yield from zip(members[::2], members[1::2], strict=False)
        if len(members) % 2 and len(members) > 1:
            yield members[-2], members[-1]


def _both_ways(couples: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for one, other in couples:
        yield from ((one, other), (other, one))


def _around_drains(plan: Plan, teams: Iterable[Team]) -> list[tuple[str, str]]:
    """Each switch with a partner. A drained one is nobody's, as long as two others are left."""
    drained = {switch.name for switch in plan.ethernet_switches if is_drained(plan.site, switch)}
    found: set[tuple[str, str]] = set()
    for team in teams:
        serving = tuple(name for name in team if name not in drained)
        found.update(_both_ways(_couples(plan, team if len(serving) == 1 else serving)))
        if len(serving) > 1:
            found.update((name, serving[0]) for name in team if name in drained)
    return sorted(found)


def _kind(plan: Plan, switch: Device) -> Kind:
    """Each compute group has an east-west fabric of its own. The other networks are shared."""
    network = Network(switch.network)
    fabric = plan.compute_of(switch).number if network is Network.EAST_WEST else 0
    return _NETWORKS.index(network), fabric, switch.plane, TIERS.index(switch.role)


def _waves(plan: Plan, teams: Iterable[Team]) -> dict[str, int]:
    """A wave holds one kind of switch, so that no session changes at both ends at once."""
    teams_of: dict[str, list[tuple[int, Counter[Slot]]]] = defaultdict(list)
    for team in teams:
        room, taken = -(-len(team) // _SHARES_OF_A_TEAM), Counter[Slot]()
        for name in team:
            teams_of[name].append((room, taken))
    canary, *others = sorted(plan.ethernet_switches, key=partial(_kind, plan))
    # Every switch is reached through the leaves of the admin servers, so each goes alone.
    gateways = {plan.managed_through[device.name] for device in plan.admin_servers}

    slots = {canary.name: Slot(_kind(plan, canary), False, -1)}
    for place, switch in enumerate(others):
        kind, own = _kind(plan, switch), teams_of[switch.name]
        if switch.name in gateways:
            slots[switch.name] = Slot(kind, True, place)
            continue
        choices = (Slot(kind, False, turn) for turn in count())
        slot = next(slot for slot in choices if all(taken[slot] < room for room, taken in own))
        slots[switch.name] = slot
        for _, taken in own:
            taken[slot] += 1
    numbers = {slot: number for number, slot in enumerate(sorted(set(slots.values())), start=1)}
    return {name: numbers[slot] for name, slot in slots.items()}
