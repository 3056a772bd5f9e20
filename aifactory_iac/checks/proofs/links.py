"""The cables that carry traffic, sorted once for all the proofs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import filterfalse

from aifactory_iac.checks.scope import rails_on
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Device, Network, Plan, Purpose
from aifactory_iac.site import ComputeGroup

_HEIGHTS = {Role.LEAF: 2, Role.SPINE: 3, Role.CORE: 4}
_OOB_LEAF = Network.OOB, Role.LEAF


class Links:
    def __init__(
        self, plan: Plan, shut: Iterable[Cable] = (), drained: Collection[str] = ()
    ) -> None:
        """A drained switch carries nothing, but is still managed."""
        self.plan, self.drained = plan, drained
        self.shut = frozenset(shut).union(
            cable
            for name in drained
            for cable in plan.cables_of[name]
            if (cable.purpose, cable.a_device) != (Purpose.MANAGEMENT, name)
        )
        if drained:
            self.shut |= frozenset(self._bonds_without_uplinks())
        self.nodes = [device.name for device in plan.nodes]
        self.between: dict[str, dict[str, int]] = {switch.name: {} for switch in plan.switches}
        """Each switch's Gb/s to each of its neighbours."""
        self._among: dict[tuple[str, ...], list[dict[int, int]]] = {}
        self._access: dict[Purpose, list[Cable]] = defaultdict(list)
        fabric, between, access = Purpose.FABRIC, self.between, self._access
        for cable in filterfalse(self.shut.__contains__, plan.cables) if self.shut else plan.cables:
            if cable.purpose is fabric:
                a, b = cable.a_device, cable.b_device
                between[a][b] = between[b][a] = between[a].get(b, 0) + cable.gbps
            else:
                access[cable.purpose].append(cable)

    def among(self, switches: tuple[str, ...]) -> list[dict[int, int]]:
        """The part of `between` that joins these, with each switch as its position."""
        if switches not in self._among:
            number = {name: position for position, name in enumerate(switches)}
            self._among[switches] = [
                {number[peer]: gbps for peer, gbps in self.between[name].items() if peer in number}
                for name in switches
            ]
        return self._among[switches]

    def _bonds_without_uplinks(self) -> Iterator[Cable]:
        """A switch takes its multihomed bonds down with the last of its flagged ports."""
        plan = self.plan
        for name, router in plan.routers.items():
            cables = plan.cables_of[name] if router.tracked_links else []
            if cables and all(c in self.shut for c in cables if c.purpose in router.tracked_links):
                links = (c for own in plan.attachments_of[name] if own.segment for c in own.links)
                yield from (cable for cable in links if name in (cable.a_device, cable.b_device))

    def of(self, purpose: Purpose) -> list[Cable]:
        """The cables of one purpose, other than those between switches."""
        return self._access[purpose]

    def switches(self, *networks: Network) -> list[Device]:
        return [switch for switch in self.plan.switches if switch.network in networks]

    @cached_property
    def with_rails(self) -> list[ComputeGroup]:
        return [compute for compute in self.plan.compute_groups if compute.planes]

    def nodes_of(self, compute: ComputeGroup) -> list[str]:
        return [node.name for node in self.plan.nodes_in[compute.name]]

    def rails(self, compute: ComputeGroup) -> list[Cable]:
        return self._rails[compute.name]

    @cached_property
    def _rails(self) -> dict[str, list[Cable]]:
        device, rails = self.plan.device, defaultdict(list)
        for cable in self.of(Purpose.RAIL):
            rails[device[cable.a_device].compute].append(cable)
        return rails

    def east_west(self, compute: ComputeGroup) -> list[Device]:
        """The switches that carry its rails."""
        return [own for own in self.plan.switches if rails_on(self.plan, own) == compute.name]

    def has_drained_partner(self, switch: Device) -> bool:
        cables = self.plan.cables_of[switch.name] if self.drained else ()
        ends = (
            end for c in cables if c.purpose is Purpose.FABRIC for end in (c.a_device, c.b_device)
        )
        others = (self.plan.device[end] for end in ends if end in self.drained)
        return any(other is not switch and height(other) == height(switch) for other in others)

    def carrier(self, network: Network) -> Network:
        """The network whose switches take the cables of a shared `network`."""
        return network if self.switches(network) else Network.NORTH_SOUTH


def gbps_by_switch(downlinks: Iterable[Cable]) -> dict[str, int]:
    gbps: dict[str, int] = defaultdict(int)
    for cable in downlinks:
        gbps[cable.b_device] += cable.gbps
    return gbps


def height(switch: Device) -> int:
    """Servers are at 0. An OOB leaf may hang on a north-south leaf, so it is lower."""
    return 1 if (switch.network, switch.role) == _OOB_LEAF else _HEIGHTS[switch.role]


def tier(switch: Device) -> str:
    is_border = (
        not switch.pod and switch.role is not Role.CORE and switch.network is not Network.OOB
    )
    return f"border {switch.role}" if is_border else switch.role
