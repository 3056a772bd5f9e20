"""Who goes together, and when: switches in waves, and machines for a reboot or for firmware."""

import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.networks import Role


class Pending(NamedTuple):
    """A switch that has a change coming."""

    name: str
    wave: int
    is_new: bool
    is_drained: bool = False


def wave_batches(pending: Iterable[Pending], most: int) -> Iterator[list[str]]:
    """New switches carry no traffic, so they go together. The others follow a canary.

    Drained ones come before it, since their partners are refused for as long as they are drained.
    A batch never spans two waves, so any choice of switches is as safe as the whole site.
    """
    new: list[str] = []
    waves: dict[tuple[bool, int], list[str]] = defaultdict(list)
    for name, wave, is_new, is_drained in pending:
        (new if is_new else waves[not is_drained, wave]).append(name)
    if new:
        yield new
    first_in_service = min((turn for turn in waves if turn[0]), default=None)
    for turn, names in sorted(waves.items()):
        if turn == first_in_service:
            yield [names.pop(0)]
        yield from (names[start : start + most] for start in range(0, len(names), most))


class PendingReboot(NamedTuple):
    """A BMC or a DPU that has a change waiting for a power cycle."""

    controller: str
    device: str
    is_node: bool
    is_switch_tray: bool = False


def is_this_machine(server: str) -> bool:
    """A run must not cut its own power."""
    return server.lower() == socket.gethostname().partition(".")[0].lower()


def reboot_batches(due: Iterable[PendingReboot], most: int) -> list[list[list[str]]]:
    """For each batch and each of its machines, the controllers.

    NVLink switch trays go first, since a compute tray that starts before them is left out. Nodes go
    `most` at a time. The others follow one by one, since any two may be all of a service.
    """
    machines: dict[str, list[str]] = defaultdict(list)
    trays: list[list[str]] = []
    nodes: list[list[str]] = []
    others: list[list[str]] = []
    for controller, device, is_node, is_switch_tray in sorted(due):
        if device not in machines:
            (nodes if is_node else trays if is_switch_tray else others).append(machines[device])
        machines[device].append(controller)
    return [
        *([tray] for tray in trays),
        *(nodes[start : start + most] for start in range(0, len(nodes), most)),
        *([other] for other in others),
    ]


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
        is_alone = member.role == Role.SUPPORT
        places[is_alone, member.device if is_alone else member.rack].append(member)
    found = filter(None, (_turn(places[place]) for place in sorted(places)))
    return sorted(found, key=lambda turn: not any(member.is_unfinished for member in turn))


def _turn(members: list[Member]) -> list[Member]:
    turn = [member for member in members if member.is_due or member.is_unfinished]
    if not (trays := [member for member in turn if member.role == Role.NVLINK_SWITCH]):
        return turn
    nodes = [member for member in members if member.role == Role.NODE]
    if left_out := [member.bmc for member in nodes if not member.is_chosen]:
        cause = f"its compute trays must restart with it, and {left_out[0]} is not in this run"
        raise DeviceError(trays[0].device, cause, "Choose the whole rack, or no switch tray.")
    return trays + nodes
