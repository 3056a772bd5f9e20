"""Which machines lose their power together."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Due(NamedTuple):
    """A BMC or a DPU that has a change waiting for a power cycle."""

    controller: str
    device: str
    is_node: bool


def batches(due: Iterable[Due], most: int) -> list[list[list[str]]]:
    """For each batch and each of its machines, the controllers.

    Nodes go `most` at a time. The others follow one by one, since any two may be all of a service.
    """
    machines: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for controller, device, is_node in sorted(due):
        machines[device, is_node].append(controller)
    nodes = [names for (_, is_node), names in machines.items() if is_node]
    others = [[names] for (_, is_node), names in machines.items() if not is_node]
    return [nodes[start : start + most] for start in range(0, len(nodes), most)] + others
