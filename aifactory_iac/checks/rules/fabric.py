"""What must agree between switches: the ends of a cable, Ethernet segments and VNIs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.checks.rules import evpn
from aifactory_iac.checks.rules.config import Config, Link, link_paths
from aifactory_iac.common.trees import Shared, at
from aifactory_iac.plan import Attachment, Plan, Purpose


class Digest(NamedTuple):
    """All that is kept of a config."""

    links: dict[str, Link]
    bond_of: dict[str, str]
    segments: dict[str, evpn.Segment]
    vnis: dict[str, str]


class Fabric:
    """Takes the configs to judge one at a time, and reads any other that they must agree with."""

    def __init__(self, plan: Plan, read: Callable[[str], Config]) -> None:
        self._plan, self._read = plan, read
        self._judged: dict[str, Digest] = {}
        self._digests: dict[str, Digest] = {}
        """Of the judged switches, and of the ports of others that lead to them."""
        self._far_digests: dict[Hashable, Digest] = {}
        self._panels: dict[Hashable, dict[str, Link]] = {}

    def add(self, config: Config) -> None:
        self._judged[config.switch] = self._digest(config)

    def disagreements(self) -> Iterator[Violation]:
        far = {switch: self._far_digest(switch, own) for switch, own in self._far_ports().items()}
        self._digests = self._judged | far
        for switch in self._judged:
            yield from self._link_ends(switch)
            yield from self._segment_ends(switch)
        yield from self._segments_unique()
        yield from self._one_vni()

    def _digest(self, config: Config) -> Digest:
        # Thousands of switches have the same front panel, so they share one copy.
        links = self._panels.setdefault((*config.links, *config.links.values()), config.links)
        vnis = {
            vrf: ",".join(vni)
            for vrf in at(config.tree, "vrf")
            if (vni := at(config.tree, "vrf", vrf, "evpn", "vni"))
        }
        return Digest(links, config.bond_of, evpn.segments(config), vnis)

    def _far_digest(self, switch: str, ports: set[str]) -> Digest:
        config = self._read(switch)
        if not isinstance(config.tree, Shared):
            return self._digest(config.narrowed_to(ports))
        if (key := (config.tree, frozenset(ports))) not in self._far_digests:
            self._far_digests[key] = self._digest(config.narrowed_to(ports))
        return self._far_digests[key]

    def _far_ports(self) -> dict[str, set[str]]:
        """By switch, those that share a cable or an Ethernet segment with a judged one."""
        plan, ports = self._plan, defaultdict[str, set[str]](set)
        for switch in self._judged if len(self._judged) < len(plan.routers) else ():
            for cable in plan.cables_of[switch]:
                if cable.purpose is Purpose.FABRIC:
                    ports[cable.a_device].add(cable.a_port)
                    ports[cable.b_device].add(cable.b_port)
            bonds = (own for own in plan.attachments_of.get(switch, ()) if own.segment)
            for name, port in (end for bond in bonds for end in bond.ends()):
                ports[name].add(port)
        return {switch: own for switch, own in ports.items() if switch not in self._judged}

    def _link_ends(self, switch: str) -> Iterator[Violation]:
        own = self._judged[switch]
        for cable in self._plan.cables_of[switch]:
            a = cable.a_device
            if cable.purpose is not Purpose.FABRIC or (a != switch and a in self._judged):
                continue
            port, peer, peer_port = cable.seen_from(switch)
            far = self._digests[peer]
            here, there = own.links.get(port), far.links.get(peer_port)
            if here is None or there is None or here == there:
                continue
            for setting, mine, theirs in _differences(here, there):
                message = (
                    f"{port} has `{setting} {mine}`, and its far end, {peer} {peer_port}, has "
                    f"`{setting} {theirs}`. Set both ends alike."
                )
                settings = (
                    *((switch, path) for path in link_paths(own.bond_of, port, setting)),
                    *((peer, path) for path in link_paths(far.bond_of, peer_port, setting)),
                )
                yield Violation("link-ends-agree", switch, port, message, settings)

    def _segment_ends(self, switch: str) -> Iterator[Violation]:
        for attachment in self._plan.attachments_of.get(switch, ()):
            if not attachment.segment:
                continue
            ends = attachment.ends()
            if switch != next(name for name, _ in ends if name in self._judged):
                continue
            bonds = [(name, self._digests[name].bond_of.get(port, port)) for name, port in ends]
            found = {end: self._digests[end[0]].segments.get(end[1], "none") for end in bonds}
            own = next(end for end in bonds if end[0] == switch)
            if other := next((end for end in bonds if found[end] != found[own]), None):
                message = (
                    f"{own[1]} has segment {found[own]}, and {' '.join(other)}, which leads to "
                    f"the same device, has {found[other]}. Give both the same id and MAC."
                )
                settings = (*_segment_settings(*own), *_segment_settings(*other))
                yield Violation("segment-ends-agree", switch, own[1], message, settings)

    def _segments_unique(self) -> Iterator[Violation]:
        """A switch that is not judged is taken to have the segments that are planned."""
        holders: dict[str, tuple[Attachment | None, str, str]] = {}
        if not any(digest.segments for digest in self._judged.values()):
            return
        for switch, router in self._plan.routers.items():
            if router.segment_mac and switch not in self._judged:
                for attachment in self._plan.attachments_of.get(switch, ()):
                    segment = evpn.Segment.of(attachment.segment, router.segment_mac)
                    holders[segment.esi] = attachment, switch, ""
        for switch, digest in self._judged.items():
            attached = {
                digest.bond_of.get(port): attachment
                for attachment in (digest.segments and self._plan.attachments_of.get(switch)) or ()
                for name, port in attachment.ends()
                if name == switch
            }
            for bond, segment in digest.segments.items():
                own = attached.get(bond)
                holder, peer, peer_bond = holders.setdefault(segment.esi, (own, switch, bond))
                if holder is not own and peer != switch:
                    message = (
                        f"{bond} has segment {segment.esi}, which {peer} has for another device. "
                        "Give each device its own."
                    )
                    settings = _segment_settings(switch, bond)
                    settings += _segment_settings(peer, peer_bond) if peer_bond else ()
                    yield Violation("segment-unique", switch, bond, message, settings)

    def _one_vni(self) -> Iterator[Violation]:
        users: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        planned: dict[str, str] = {}
        for switch, router in self._plan.routers.items():
            own = {vrf.name: str(vrf.vni) for vrf in router.vrfs}
            planned |= own
            for vrf, vni in (self._judged[switch].vnis if switch in self._judged else own).items():
                users[vrf][vni].append(switch)
        for vrf, by_vni in users.items():
            usual = max(by_vni, key=lambda vni: (vni == planned.get(vrf), len(by_vni[vni])))
            peer, path = by_vni.pop(usual)[0], ("vrf", vrf, "evpn", "vni")
            for vni, switches in by_vni.items():
                message = f"VRF {vrf} has VNI {vni}, and {usual} on {peer}. Use one everywhere."
                for switch in switches:
                    yield Violation("one-vni", switch, vrf, message, ((switch, path), (peer, path)))


def _differences(here: Link, there: Link) -> Iterator[tuple[str, object, object]]:
    if here.speed != there.speed and here.gbps != there.gbps:
        yield "speed", here.speed, there.speed
    # Between unlike cages, a module such as 100GBASE-DR1 converts the lanes and does the FEC.
    if here.lane_gbps == there.lane_gbps:
        if here.lane_gbps and here.lanes != there.lanes:
            yield "lanes", here.lanes, there.lanes
        if here.fec != there.fec:
            yield "fec", here.fec, there.fec
    if here.mtu != there.mtu:
        yield "mtu", here.mtu, there.mtu


def _segment_settings(switch: str, bond: str) -> tuple[tuple[str, NvuePath], ...]:
    return (switch, ("interface", bond, *evpn.SEGMENT)), (switch, ("interface", bond, "bond"))
