"""In which order machines get their firmware, and which go together."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError


class Member(NamedTuple):
    bmc: str
    device: str
    rack: str
    role: str
    is_due: bool
    is_unfinished: bool
    """An earlier run has left it drained, or half done."""
    is_chosen: bool = True
    """Whether the run may touch it."""


def turns(members: Iterable[Member]) -> list[list[Member]]:
    """What is unfinished, then a rack at a time, then the support servers. Those go one by one,
    since a rack of them may hold all of a control plane."""
    places: dict[tuple[bool, str], list[Member]] = defaultdict(list)
    for member in members:
        is_alone = member.role == "support"
        places[is_alone, member.device if is_alone else member.rack].append(member)
    found = filter(None, (_turn(places[place]) for place in sorted(places)))
    return sorted(found, key=lambda turn: not any(member.is_unfinished for member in turn))


def _turn(members: list[Member]) -> list[Member]:
    turn = [member for member in members if member.is_due or member.is_unfinished]
    if not (trays := [member for member in turn if member.role == "nvlink-switch"]):
        return turn
    nodes = [member for member in members if member.role == "node"]
    if left_out := [member.bmc for member in nodes if not member.is_chosen]:
        cause = f"its compute trays must restart with it, and {left_out[0]} is not in this run"
        raise DeviceError(trays[0].device, cause, "Choose the whole rack, or no switch tray.")
    return trays + nodes
