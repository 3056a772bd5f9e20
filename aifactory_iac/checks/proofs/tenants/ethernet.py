"""Who reaches whom over Ethernet, with root on every node."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from hashlib import sha256

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.proofs.tenants.blame import Blame
from aifactory_iac.checks.proofs.tenants.forwarding import Forwarding
from aifactory_iac.checks.proofs.tenants.graph import Graph, Ports, Sent, Step
from aifactory_iac.checks.proofs.tenants.likeness import of_like_tenants
from aifactory_iac.checks.proofs.tenants.matrix import (
    OUTSIDE,
    Party,
    PartyKind,
    Reach,
    Result,
)
from aifactory_iac.checks.proofs.tenants.packets import (
    FRAMES,
    IPV4,
    Packets,
    Ranges,
    addresses,
    common,
    in_words,
    less,
    meeting,
    union,
)
from aifactory_iac.checks.proofs.tenants.policy import Policy
from aifactory_iac.checks.proofs.tenants.unread import Unread
from aifactory_iac.checks.results import Fault, finding_name
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.plan import Device

# To find a breach's line, a switch is read again for each of the site's own settings.
_MOST_TRACED = 100
_SERVERS = (PartyKind.SERVERS, PartyKind.ADMIN)


class Ethernet:
    def __init__(self, configs: Configs) -> None:
        self._plan = plan = configs.plan
        self._policy, self._blame, self._traced = Policy(plan), Blame(plan), 0
        self._taken_by_server = cache(self._policy.taken_by_server)
        self._unread: dict[str, Fault] = {}
        self._graph = Graph(step for own in configs.switches for step in self._read(configs, own))

    def result(self) -> Result:
        result = Result([], [], list(self._unread.values()))
        for party in list(self._graph.entries):
            for (target, network), arrived in self._arrivals(party).items():
                allowed = self._policy.allowed(party, target, network)
                excess = less(arrived, allowed)
                only = in_words(union(packets.services for packets in arrived))
                reach = Reach(network, party, target, only, is_breach=bool(excess))
                result.reaches.append(reach)
                if excess:
                    result.faults.append(self._breach(reach, excess, is_given=bool(allowed)))
            if party.is_tenant:
                result.faults.extend(self._cut_off(party))
        firsts = (step.start for steps in self._graph.entries.values() for step in steps)
        read = {ports for ports in firsts if isinstance(ports, Ports)}
        result.reaches.extend(list(of_like_tenants(self._plan, read, result.reaches)))
        return result

    def _read(self, configs: Configs, switch: Device) -> Iterator[Step]:
        config = configs.of(switch)
        forwarding = Forwarding(self._plan, switch, config)
        for setting, why in Unread(
            self._plan, switch.name, config, forwarding.lost_hops
        ).settings():
            digest = _digest(setting.path, setting.value)
            name = finding_name("tenants", setting.override[-1], "unread", setting.path[0], digest)
            message = f"{switch.name}: {setting} {why}, and the proof cannot follow that."
            self._unread.setdefault(name, Fault(name, message, setting.place(self._plan)))
        return forwarding.steps()

    def _sent_by(self, party: Party) -> Iterator[Sent]:
        """The operator's servers use their own addresses. All others may forge any."""
        for step in self._graph.entries[party]:
            own = Packets(step.addresses if party.kind in _SERVERS else IPV4)
            yield from ((step, packets) for packets in meeting(step.packets, own))

    def _taken(self, step: Step, packets: Packets) -> Packets | None:
        """Root on a node takes any address on its link. A server takes its neighbour's not."""
        assert isinstance(step.end, Ports)
        if step.end.party == OUTSIDE:
            return packets.meet(Packets(IPV4, (*self._policy.elsewhere, *FRAMES)))
        if step.end.party.kind in _SERVERS:
            return packets.meet(self._taken_by_server(step.addresses))
        return packets

    def _arrivals(self, party: Party) -> dict[Ports, list[Packets]]:
        found: dict[Ports, list[Packets]] = defaultdict(list)
        for step, packets in self._graph.follow(self._sent_by(party)).arrivals:
            if isinstance(step.end, Ports) and (taken := self._taken(step, packets)):
                found[step.end].append(taken)
        return {ports: list(dict.fromkeys(own)) for ports, own in found.items()}

    def _breach(self, reach: Reach, excess: list[Packets], *, is_given: bool) -> Fault:
        network, source, target, *_ = reach
        only = in_words(union(packets.services for packets in excess))
        # More ports that get through are a new finding.
        name = reach.finding(_digest(only) if only else "")
        message = f"{source} reaches {target} on {network}"
        message += " from or at addresses and ports that it may not use" * is_given
        message += f" ({only})" * bool(only)
        self._traced += 1
        if self._traced > _MOST_TRACED:
            return Fault(name, f"{message}.")
        packet = min(excess, key=lambda own: own.destinations).first
        way = self._way(source, Ports(target, network), packet)
        through = ", ".join(dict.fromkeys(step.switch for step in way))
        message += f", as {_described(packet)} does through {through}."
        if found := self._blame.opening(way, packet):
            switch, setting = found
            message += f" {setting} on {switch} lets it through."
            return Fault(name, message, setting.place(self._plan))
        return Fault(name, message)

    def _way(self, source: Party, target: Ports, packet: Packets) -> list[Step]:
        sent = [(step, packet) for step, own in self._sent_by(source) if own.meet(packet)]
        trace, first = self._graph.follow(sent), {step for step, _ in sent}
        way = [next(s for s, _ in trace.arrivals if s.end == target and self._taken(s, packet))]
        while way[0] not in first:
            way.insert(0, trace.first_step_to[way[0].start])
        return way

    def _cut_off(self, tenant: Party) -> Iterator[Fault]:
        """Each node exchanges packets with the first, with the outside and with shared servers."""
        own: dict[str, list[Step]] = defaultdict(list)
        for step in self._graph.entries[tenant]:
            if isinstance(step.start, Ports):
                own[step.start.network].append(step)
        for network, steps in own.items():
            nodes = union(step.addresses for step in steps)
            for other in self._policy.needed(tenant, network) if nodes else ():
                theirs = self._addresses_of(other, network, nodes)
                for source, target, lost in self._lost(tenant, other, network, nodes, theirs):
                    yield self._outage(Reach(network, source, target), lost)

    def _outage(self, reach: Reach, lost: Packets) -> Fault:
        network, source, target, *_ = reach
        message = f"{source} does not reach {target} on {network}: {_described(lost)} is lost."
        ends = union(lost[:2])
        steps = (step for party in (source, target) for step in self._graph.entries[party])
        near = (step.switch for step in steps if common(step.addresses or IPV4, ends))
        self._traced += 1
        if self._traced <= _MOST_TRACED and (
            cause := self._blame.closing(dict.fromkeys(near), lost)
        ):
            message += f" {cause.setting} on {cause.switch} stops it."
            return Fault(reach.finding("cut-off"), message, cause.setting.place(self._plan), True)
        return Fault(reach.finding("cut-off"), message, is_outage=True)

    def _addresses_of(self, party: Party, network: str, nodes: Ranges) -> Ranges:
        if party.is_tenant:
            return addresses(nodes[0])
        if party == OUTSIDE:
            return self._policy.elsewhere
        steps = self._graph.entries.get(party, ())
        read = union(step.addresses for step in steps if step.start == (party, network))
        return common(read, self._policy.answering(party))

    def _lost(
        self, tenant: Party, other: Party, network: str, nodes: Ranges, theirs: Ranges
    ) -> Iterator[tuple[Party, Party, Packets]]:
        ways = ((tenant, other, nodes, theirs), (other, tenant, theirs, nodes))
        for source, target, sources, destinations in ways if theirs else ():
            wanted = Packets(sources, destinations)
            arrived = self._delivered(Ports(source, network), Ports(target, network), wanted)
            # Of the outside, one address will do.
            got = [
                Packets(
                    sources if source == OUTSIDE else own.sources,
                    destinations if target == OUTSIDE else own.destinations,
                )
                for own in arrived
            ]
            if lost := less([wanted], dict.fromkeys(got)):
                yield source, target, Packets(*lost[0].first[:2])
                return

    def _delivered(self, source: Ports, target: Ports, wanted: Packets) -> Iterator[Packets]:
        """With no forgery: each sends from its own address, and takes only its own."""
        sent = (
            (step, own)
            for step, packets in self._graph.sent(source, wanted)
            if (own := packets.meet(Packets(step.addresses or IPV4)))
        )
        for step, packets in self._graph.follow(sent, bounces=False).arrivals:
            if step.end == target and (own := packets.meet(Packets(IPV4, step.addresses or IPV4))):
                yield own


def _digest(*values: object) -> str:
    return sha256(repr(values).encode()).hexdigest()[:6]


def _described(packet: Packets) -> str:
    source, destination = packet.sources[0], packet.destinations[0]
    if destination < IPV4[1]:
        return f"a packet from {dotted_quad(source)} to {dotted_quad(destination)}"
    return (
        "a frame in their VLAN" if destination == FRAMES[0] else "a packet to an IPv6 link address"
    )
