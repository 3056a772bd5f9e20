"""Which machines lose their power together."""

import socket
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class PendingReboot(NamedTuple):
    """A BMC or a DPU that has a change waiting for a power cycle."""

    controller: str
    device: str
    is_node: bool
    is_switch_tray: bool = False


def is_this_machine(server: str) -> bool:
    """A run must not cut its own power."""
    return server.lower() == socket.gethostname().partition(".")[0].lower()


def batches(due: Iterable[PendingReboot], most: int) -> list[list[list[str]]]:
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
