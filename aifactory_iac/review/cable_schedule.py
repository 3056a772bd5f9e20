"""The installers' view of the cables: rack by rack, in the bundles that they are pulled in."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.plan import Cable, Device, Network, Plan

_TRUNK_WORDS = {
    Network.EAST_WEST: "EW",
    Network.NORTH_SOUTH: "NS",
    Network.STORAGE: "ST",
    Network.OOB: "OOB",
}


class Pull(NamedTuple):
    rack: str
    """The one that it is listed under."""
    cable: Cable
    a: Device
    b: Device
    trunk: str
    """The same for one network's cables between two racks, and empty within a rack."""
    colour: str
    tray: str


def chosen_racks(plan: Plan, pods: Collection[int], names: Collection[str]) -> list[str]:
    """The racks of these pods and of these names, or all of them if there are neither."""
    pod_of = {rack.name: rack.pod for rack in plan.racks}
    built = sorted(set(pod_of.values()))
    for pod in sorted(set(pods).difference(built)):
        raise InputError(f"no rack stands with pod {pod}", suggest("", map(str, built)))
    by_folded = {rack.lower(): rack for rack in pod_of}
    for name in names:
        if name.lower() not in by_folded:
            raise InputError(f"there is no rack {quoted(name)}", suggest(name, pod_of))
    named = {by_folded[name.lower()] for name in names}
    return [r for r, pod in pod_of.items() if r in named or pod in pods or not (pods or names)]


def rack_numbers(plan: Plan) -> dict[str, int]:
    """Short names for trunks. They count the racks of `grow_to`, so growth changes none."""
    return {rack.name: rack.number for rack in plan.full_size.racks}


def schedule(plan: Plan, racks: Sequence[str]) -> Iterator[Pull]:
    """Each link with an end in these racks, once: under end `a` if that is among them."""
    numbers, device, floor = rack_numbers(plan), plan.device, plan.site.floor
    bundles: dict[str, dict[tuple[Network, str], list[Cable]]] = {
        rack: defaultdict(list) for rack in racks
    }
    for cable in plan.cables:
        here, there = device[cable.a_device].rack, device[cable.b_device].rack
        if here not in bundles:
            here, there = there, here
        if here in bundles:
            bundles[here][cable.network, there].append(cable)

    networks = list(Network)
    for rack, own in bundles.items():
        for network, other in sorted(own, key=lambda k: (networks.index(k[0]), numbers[k[1]])):
            trunk = tray = ""
            if other != rack:
                low, high = sorted((numbers[rack], numbers[other]))
                trunk = f"{_TRUNK_WORDS[network]}-{low}-{high}"
                tray = getattr(floor.trays, network.key)
            colour = getattr(floor.colours, network.key)
            for cable in own[network, other]:
                a, b = device[cable.a_device], device[cable.b_device]
                yield Pull(rack, cable, a, b, trunk, colour, tray)
