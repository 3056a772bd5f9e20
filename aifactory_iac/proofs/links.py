"""The cables that carry traffic, sorted once for all the proofs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from aifactory_iac.intent.nvue import settings
from aifactory_iac.intent.overrides import all_overrides, leaves, overrides_for
from aifactory_iac.intent.tree import at
from aifactory_iac.plan import Cable, Device, Network, Plan, Purpose

_HEIGHTS = {"leaf": 2, "spine": 3, "core": 4}


class Links:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.shut = frozenset(_shut_cables(plan))
        self.nodes = [device.name for device in plan.devices if device.role == "node"]
        self.between: dict[str, dict[str, int]] = {switch.name: {} for switch in plan.switches}
        """Each switch's Gb/s to each of its neighbours."""
        self._access: dict[Purpose, list[Cable]] = defaultdict(list)
        fabric, between, access = Purpose.FABRIC, self.between, self._access
        for cable in self.live(plan.cables):
            _, purpose, a, _, b, _, gbps, _, _ = cable
            if purpose is fabric:
                between[a][b] = between[b][a] = between[a].get(b, 0) + gbps
            else:
                access[purpose].append(cable)

    def live(self, cables: Iterable[Cable]) -> Iterable[Cable]:
        return (cable for cable in cables if cable not in self.shut) if self.shut else cables

    def of(self, purpose: Purpose) -> list[Cable]:
        """The cables of one purpose that end on something other than a switch's front panel."""
        return self._access[purpose]

    def switches(self, *networks: str) -> list[Device]:
        return [switch for switch in self.plan.switches if switch.network in networks]

    def carrier(self, network: Network) -> Network:
        """The network whose switches take the cables of `network`."""
        return network if self.switches(network) else Network.NORTH_SOUTH


def height(switch: Device) -> int:
    """Servers are at 0. An OOB leaf may hang on a north-south leaf, so it is lower."""
    return 1 if (switch.network, switch.role) == (Network.OOB, "leaf") else _HEIGHTS[switch.role]


def tier(switch: Device) -> str:
    is_border = not switch.pod and switch.role != "core" and switch.network != Network.OOB
    return f"border {switch.role}" if is_border else switch.role


def _shut_cables(plan: Plan) -> Iterator[Cable]:
    """Those on a port or bond that the site's own NVUE sets down."""
    shutting = {
        key
        for key, tree in all_overrides(plan.site)
        if any("down" in (path[-1], value) for path, value in leaves(at(tree, "interface")))
    }
    for switch in plan.ethernet_switches if shutting else ():
        if shutting.isdisjoint(key for key, _ in overrides_for(plan.site, switch)):
            continue
        interfaces = at(settings(plan, switch.name), "interface")
        down = {name for name in interfaces if "down" in at(interfaces, name, "link", "state")}
        down |= {port for name in down for port in at(interfaces, name, "bond", "member")}
        for cable in plan.cables_of[switch.name]:
            if (cable.a_port if cable.a_device == switch.name else cable.b_port) in down:
                yield cable
