"""One switch's final config beside its part of the plan, and what stops packets in it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from aifactory_iac.checks.proofs.isolation.domains import Domains
from aifactory_iac.checks.proofs.route_maps import Filter
from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.plan import Address, Attachment, Cable, Device, Plan, Purpose, Router
from aifactory_iac.plan.records import HostRoute


class Outage(NamedTuple):
    violation: Violation
    dead: tuple[Cable, ...]
    """The links that are certain to carry nothing because of it."""


@dataclass(frozen=True)
class FinalConfig:
    plan: Plan
    switch: Device
    config: Tree
    sessions: dict[Hashable, tuple[Tree, dict[NvuePath, object]]] = field(default_factory=dict)
    """For `Session`: the peer group and the values of each sort of neighbour."""

    def outage(
        self, what: str, subject: str, message: str, *paths: NvuePath, dead: Iterable[str] = ()
    ) -> Outage:
        """`dead` names ports."""
        name = self.switch.name
        violation = Violation(what, name, subject, message, tuple((name, path) for path in paths))
        return Outage(violation, tuple(self.cables[port] for port in dead))

    def value(self, *path: str, default: object = None) -> object:
        return at(self.config, *path[:-1]).get(path[-1], default)

    def is_on(self, *path: str) -> bool:
        """For a feature that is off unless it is turned on."""
        return self.value(*path, "state") == "enabled"

    @property
    def router(self) -> Router:
        return self.plan.routers[self.switch.name]

    @cached_property
    def policy(self) -> Tree:
        return at(self.config, "router", "policy")

    @cached_property
    def filter(self) -> Callable[[Callable[[Tree, object], Filter], object], Filter]:
        """A route map or a prefix list by its name, read once for all the sessions that use it."""
        return cache(lambda read, name: read(self.policy, name))

    @cached_property
    def domains(self) -> Domains:
        return Domains(self.config)

    @cached_property
    def interfaces(self) -> dict[str, Tree]:
        return self.domains.interfaces

    @cached_property
    def bond_of(self) -> dict[str, str]:
        bonds = (name for name, own in self.interfaces.items() if "bond" in own)
        return {
            port: bond for bond in bonds for port in at(self.interfaces, bond, "bond", "member")
        }

    @cached_property
    def cables(self) -> dict[str, Cable]:
        """By this switch's port."""
        name = self.switch.name
        return {c.a_port if c.a_device == name else c.b_port: c for c in self.plan.cables_of[name]}

    @cached_property
    def attachments(self) -> dict[str, Attachment]:
        """By this switch's port."""
        return {
            port: attachment
            for attachment in self.plan.attachments_of.get(self.switch.name, ())
            for name, port in attachment.ends()
            if name == self.switch.name
        }

    @cached_property
    def host_routes(self) -> dict[tuple[str, str], HostRoute]:
        """The static routes that the leaks to shared servers need, by VRF and prefix."""
        nodes = (node for own in self.router.tenants for leak in own.leaks for node in leak.nodes)
        return {(h.vrf, str(Prefix(h.ip, 32))): h for h in (*self.router.shared_hosts, *nodes)}

    @cached_property
    def overlay(self) -> dict[str, list[str]]:
        """Where EVPN runs between loopbacks: each neighbour, with the ports that lead to it."""
        ports = defaultdict(list)
        for port in self.ports_for(Purpose.FABRIC) if self.router.overlay_peers else ():
            ports[self.far_end(port)[0]].append(port)
        return ports

    @cached_property
    def addresses_in(self) -> dict[str, list[Address]]:
        """By VRF."""
        addresses = defaultdict(list)
        for address in self.plan.addresses_of[self.switch.name]:
            addresses[address.subnet.vrf].append(address)
        return addresses

    def ports_for(self, *purposes: Purpose) -> list[str]:
        return [port for port, cable in self.cables.items() if cable.purpose in purposes]

    def ports_in(self, vrf: str) -> list[str]:
        """Those to servers whose untagged packets are routed in it."""
        own = (a.interface for a in self.addresses_in[vrf] if a.interface in self.cables)
        routed = [port for port in own if self.cables[port].b_device == self.switch.name]
        return routed + [port for port, own in self.attachments.items() if own.untagged.vrf == vrf]

    def ports_on(self, vlan: int) -> list[str]:
        return [port for port, own in self.attachments.items() if own.untagged.vlan == vlan]

    def far_end(self, port: str) -> tuple[str, str]:
        cable = self.cables[port]
        if cable.a_device == self.switch.name:
            return cable.b_device, cable.b_port
        return cable.a_device, cable.a_port
