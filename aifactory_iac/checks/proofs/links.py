"""The cables that carry traffic, sorted once for all the proofs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from aifactory_iac.intent.nvue import settings
from aifactory_iac.intent.overrides import all_overrides, leaves, overrides_for
from aifactory_iac.intent.tree import Tree, at, has
from aifactory_iac.plan import Cable, Device, Network, Plan, Purpose

_HEIGHTS = {"leaf": 2, "spine": 3, "core": 4}
_SESSIONS = ("vrf", "default", "router", "bgp", "neighbor")


class Links:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.shut = frozenset(_shut_cables(plan))
        self.nodes = [device.name for device in plan.devices if device.role == "node"]
        self.between: dict[str, dict[str, int]] = {switch.name: {} for switch in plan.switches}
        """Each switch's Gb/s to each of its neighbours."""
        self._access: dict[Purpose, list[Cable]] = defaultdict(list)
        fabric, between, access = Purpose.FABRIC, self.between, self._access
        for cable in filterfalse(self.shut.__contains__, plan.cables) if self.shut else plan.cables:
            _, purpose, a, _, b, _, gbps, _, _ = cable
            if purpose is fabric:
                between[a][b] = between[b][a] = between[a].get(b, 0) + gbps
            else:
                access[purpose].append(cable)

    def of(self, purpose: Purpose) -> list[Cable]:
        """The cables of one purpose, other than those between switches."""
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
    """Those whose port, bond or BGP session the site's own NVUE turns off."""
    shutting = {key for key, tree in all_overrides(plan.site) if _may_shut(tree)}
    for switch in plan.ethernet_switches if shutting else ():
        if shutting.isdisjoint(key for key, _ in overrides_for(plan.site, switch)):
            continue
        config = settings(plan, switch.name)
        interfaces, sessions = at(config, "interface"), at(config, *_SESSIONS)
        down = {name for name in interfaces if "down" in at(interfaces, name, "link", "state")}
        down |= {port for name in down for port in at(interfaces, name, "bond", "member")}
        peering = {port for port in sessions if _is_on(at(sessions, port))}
        for cable in plan.cables_of[switch.name]:
            port = cable.a_port if cable.a_device == switch.name else cable.b_port
            if port in down or (cable.purpose is Purpose.FABRIC and port not in peering):
                yield cable


def _may_shut(override: Tree) -> bool:
    ports = leaves(at(override, "interface"))
    return has(override, _SESSIONS) or any(path[-1] == "down" for path, _ in ports)


def _is_on(session: Tree) -> bool:
    return session.get("state") != "disabled" and session.get("shutdown") != "enabled"
