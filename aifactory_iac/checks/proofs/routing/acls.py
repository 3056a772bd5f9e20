"""No ACL drops all of a link's RoCE, VXLAN or BGP."""

from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.checks.proofs.route_maps import in_order, ipv4_prefix, is_inside
from aifactory_iac.checks.proofs.routing.reading import Reading, Stop
from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.ipv4 import Prefix
from aifactory_iac.plan import Cable, Network, Purpose


class Probe(NamedTuple):
    """Packets between any two of the site's addresses."""

    name: str
    family: str
    protocol: str
    port: int


_ROCE = Probe("RoCE", "ipv4", "udp", 4791)
_VXLAN = Probe("VXLAN", "ipv4", "udp", 4789)
_BGP = Probe("BGP", "ipv6", "tcp", 179)
# Of every protocol and port.
_ANY = Probe("traffic", "ipv4", "tcp", 0)
_NUMBERS = {"tcp": "6", "udp": "17"}
_PORT_NAMES = {"bgp": "179"}


def dropping(reading: Reading) -> Iterator[Stop]:
    lists = at(reading.config, "acl")
    on_all = ("system", "control-plane", "acl")
    for port, cable in reading.cables.items() if lists else ():
        attachment = reading.attachments.get(port)
        names = (port, reading.bond_of.get(port), attachment and f"vlan{attachment.untagged.vlan}")
        bindings = [("interface", name, "acl") for name in names if name]
        pools = [use.prefix for use in reading.plan.pools if use.network == cable.network]
        for probe in _probes(reading, cable):
            for path in (*bindings, on_all) if probe is _BGP else bindings:
                for name, ways in at(reading.config, *path).items():
                    # One that is bound to the control plane sees no packet that is passed on.
                    is_local = all("control-plane" in at(ways, way) for way in ways)
                    if (probe is _BGP or not is_local) and _drops(at(lists, name), probe, pools):
                        message = f"ACL {name} drops all {probe.name} on {port}."
                        paths = ((*path, name), ("acl", name))
                        yield reading.stop("acl", name, message, *paths, dead=[port])


def _probes(reading: Reading, cable: Cable) -> list[Probe]:
    if cable.purpose is Purpose.FABRIC:
        return [_BGP, _VXLAN if reading.router.evpn else _ROCE]
    if cable.network in (Network.EAST_WEST, Network.STORAGE):
        return [_ROCE]
    return [] if cable.purpose is Purpose.TRACKING else [_ANY]


def _drops(acl: Tree, probe: Probe, pools: list[Prefix]) -> bool:
    """Whether a rule denies every such packet before any rule may permit one."""
    if acl.get("type") != probe.family:
        return False
    for rule in in_order(acl):
        action, match = at(rule, "action"), at(rule, "match")
        every, some = _matches(match, probe, pools)
        if "deny" in action and every:
            return True
        if "permit" in action and some:
            return False
    return False


def _matches(match: Tree, probe: Probe, pools: list[Prefix]) -> tuple[bool, bool]:
    """Whether it matches all of the probe's packets, and whether it may match any."""
    ip = dict(at(match, "ip"))
    every, some = match.keys() <= {"ip"}, True
    is_any = probe is _ANY
    if (protocol := str(ip.pop("protocol", ""))) and is_any:
        every = False
    elif protocol not in ("", probe.protocol, _NUMBERS[probe.protocol]):
        return False, False
    for key in ("source-ip", "dest-ip"):
        if (prefix := ipv4_prefix(ip.pop(key, "any"))) is None:
            every = False
        elif prefix.length:
            every &= all(is_inside(pool, prefix) for pool in pools)
            some &= is_any or any(map(prefix.overlaps, pools))
    header = dict(ip.pop(probe.protocol, {}))
    if (ports := header.pop("dest-port", None)) and not is_any:
        is_named = any(_holds(str(text), probe.port) for text in ports)
        every, some = every and is_named, some and is_named
    return every and not ip and not header, some


def _holds(text: str, port: int) -> bool:
    first, _, last = _PORT_NAMES.get(text, text).replace(":", "-").partition("-")
    last = last or first
    return text == "ANY" or (
        first.isdecimal() and last.isdecimal() and int(first) <= port <= int(last)
    )
