"""No ACL drops all of a link's traffic, or its RoCE, VXLAN or BGP, or takes RoCE's class away."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from aifactory_iac.checks.proofs.route_maps import in_order, ipv4_prefix, is_inside
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Tree, at, cached_if_shared
from aifactory_iac.intent.nvue.qos import ROCE_DSCP, STORAGE_DSCP
from aifactory_iac.plan import Cable, Network, Purpose, Subnet, SubnetKind, VrfName

Pools = tuple[Prefix, ...] | None
"""Where the addresses at one end of the packets are. None is anywhere outside the site."""


class Probe(NamedTuple):
    name: str
    family: str = "ipv4"
    protocol: str = ""
    """Empty for packets of every protocol and port."""
    port: int = 0
    dscp: int | None = None


_ANY = Probe("traffic")
_ROCE = Probe("RoCE", "ipv4", "udp", 4791, ROCE_DSCP)
_STORAGE = _ROCE._replace(dscp=STORAGE_DSCP)
_VXLAN = Probe("VXLAN", "ipv4", "udp", 4789)
_BGP = Probe("BGP", "ipv6", "tcp", 179)
_NUMBERS = {"tcp": "6", "udp": "17"}
_PORT_NAMES = {"bgp": "179"}
_CONTROL_PLANE = ("system", "control-plane", "acl")


def dropping(reading: FinalConfig) -> Iterator[Outage]:
    lists = at(reading.config, "acl")
    pools = {use.network: (use.prefix,) for use in reading.plan.pools}

    @cache
    def harm_of(name: str, probe: Probe, sources: Pools, destinations: Pools) -> str:
        return _harm(at(lists, name), probe, sources, destinations)

    @cache
    def harms_at(path: NvuePath, probe: Probe, own: Pools, far: Pools) -> list[tuple[str, str]]:
        """Each ACL that is bound there and does harm, and what it does."""
        return [
            (name, harm)
            for name, ways in at(reading.config, *path).items()
            for way in ways
            # One that is bound to the control plane sees no packet that is passed on.
            if probe is _BGP or "control-plane" not in at(ways, way)
            if (harm := harm_of(name, probe, *((far, own) if way == "inbound" else (own, far))))
        ]

    bound = {("interface", name, "acl") for name, own in reading.interfaces.items() if "acl" in own}
    bound.add(_CONTROL_PLANE)
    for port, cable in reading.cables.items() if lists else ():
        for path, probe, is_all in _trials(reading, port, cable):
            if path not in bound:
                continue
            # Storage may share the links of north-south, and has its own pool.
            own = pools.get(Network.STORAGE if probe is _STORAGE else cable.network, ())
            far = None if cable.purpose is Purpose.UPLINK else own
            for name, harm in harms_at(path, probe, own, far):
                subject = path[1] if path != _CONTROL_PLANE else "control-plane"
                message = f"ACL {name} {harm} all {probe.name} on {subject}."
                dead = [port] if is_all and harm == "drops" else []
                paths = ((*path, name), ("acl", name))
                yield reading.outage(f"acl-{name}", subject, message, *paths, dead=dead)


def _trials(
    reading: FinalConfig, port: str, cable: Cable
) -> Iterator[tuple[NvuePath, Probe, bool]]:
    """Where ACLs are bound, what must pass them, and whether the link is of no use without that."""
    bindings = [("interface", name, "acl") for name in (port, reading.bond_of.get(port)) if name]
    if cable.purpose is Purpose.FABRIC:
        yield from ((path, _BGP, True) for path in (*bindings, _CONTROL_PLANE))
        yield from ((path, _VXLAN if reading.router.evpn else _ROCE, True) for path in bindings)
    elif attachment := reading.attachments.get(port):
        for subnet in (attachment.untagged, *attachment.tagged):
            for path in (*bindings, ("interface", f"vlan{subnet.vlan}", "acl")):
                yield path, _probe_of(subnet), subnet is attachment.untagged
    elif cable.purpose is not Purpose.TRACKING:
        yield from ((path, _ROCE if cable.rail else _ANY, True) for path in bindings)


def _probe_of(subnet: Subnet) -> Probe:
    if subnet.network is Network.EAST_WEST:
        return _ROCE
    is_tenants = subnet.kind is SubnetKind.TENANT_NODES and subnet.network is Network.STORAGE
    return _STORAGE if subnet.vrf == VrfName.STORAGE or is_tenants else _ANY


def _harm(acl: Tree, probe: Probe, sources: Pools, destinations: Pools) -> str:
    """What a rule does to every such packet, before any rule may permit one."""
    if acl.get("type") not in (probe.family, "mac"):
        return ""
    for rule in in_order(acl):
        if (harm := _effect(rule, probe, sources, destinations)) is not None:
            return harm
    return ""


@cached_if_shared
def _effect(rule: Tree, probe: Probe, sources: Pools, destinations: Pools) -> str | None:
    """None if the next rule decides."""
    action = at(rule, "action")
    every, some = _matches(at(rule, "match"), probe, sources, destinations)
    if "deny" in action and every:
        return "drops"
    if probe.dscp and every and at(action, "set").keys() & {"dscp", "class", "cos"}:
        return "sets the class of"
    return "" if "permit" in action and some else None


def _matches(match: Tree, probe: Probe, sources: Pools, destinations: Pools) -> tuple[bool, bool]:
    """Whether it matches all of the probe's packets, and whether it may match any."""
    ip = dict(at(match, "ip"))
    mac = [value for value in at(match, "mac").values() if str(value).lower() != "any"]
    verdicts = [(not mac and match.keys() <= {"ip", "mac"}, True)]
    if protocol := str(ip.pop("protocol", "")):
        is_its = protocol in (probe.protocol, _NUMBERS.get(probe.protocol))
        verdicts.append((is_its, is_its or not probe.protocol))
    if probe.dscp and str(dscp := ip.pop("dscp", probe.dscp)).isdecimal():
        verdicts.append((int(dscp) == probe.dscp,) * 2)
    for key, pools in (("source-ip", sources), ("dest-ip", destinations)):
        verdicts.append(_covers(ipv4_prefix(str(ip.pop(key, "any"))), pools, probe))
    header = dict(ip.pop(probe.protocol, {}))
    if ports := header.pop("dest-port", None):
        verdicts.append((any(_holds(str(text), probe.port) for text in ports),) * 2)
    every, some = (all(column) for column in zip(*verdicts, strict=True))
    return every and not ip and not header, some


def _covers(prefix: Prefix | None, pools: Pools, probe: Probe) -> tuple[bool, bool]:
    if prefix and not prefix.length:
        return True, True
    # Servers talk to the outside too, and RoCE stays within its network.
    if prefix is None or pools is None:
        return False, True
    is_inside_all = all(is_inside(pool, prefix) for pool in pools)
    return is_inside_all, probe is _ANY or any(map(prefix.overlaps, pools))


def _holds(text: str, port: int) -> bool:
    first, _, last = _PORT_NAMES.get(text, text).replace(":", "-").partition("-")
    is_range = first.isdecimal() and (last or first).isdecimal()
    return text == "ANY" or (is_range and int(first) <= port <= int(last or first))
