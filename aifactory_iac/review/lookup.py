"""What a name, a port or an address is in a plan, and what it connects to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict

from aifactory_iac.common.addresses import Prefix, dotted_quad, parse_network
from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Device, Network, Plan, Purpose, Subnet
from aifactory_iac.plan.tenants import Tenant
from aifactory_iac.review.loads import loads_of
from aifactory_iac.review.rows import Row, address_row, cable_row, device_row, group_row
from aifactory_iac.review.tenants import summarize_tenant, why_apart

_Layer = Counter[str]
"""The switches at one distance, each with the number of ways to it."""


def look_up(plan: Plan, thing: str) -> Row:
    thing = thing.strip()
    if thing[:1].isdigit() and not thing.strip("0123456789./"):
        return _numbers(plan, thing)
    name, colon, port = thing.partition(":")
    if colon:
        return _port(plan, device_called(plan, name), port)
    controllers = {f"{d.name}-{port}": (d, port) for d in plan.devices for port in d.controllers}
    racks = [rack.name for rack in plan.racks]
    if (word := name.lower()) not in map(str.lower, [*plan.device, *racks]):
        if word in plan.compute_group:
            return _group(plan, word)
        if tenant := plan.tenant.get(word) or plan.tenant_of_vrf.get(name.upper()):
            return _tenant(plan, tenant)
    name = _one_of(
        [*plan.device, *racks, *controllers], name, "there is no device or rack", _by_id(plan)
    )
    if name in plan.device:
        return _device(plan, plan.device[name])
    if controller := controllers.get(name):
        return _port(plan, *controller)
    return _rack(plan, name)


def look_between(plan: Plan, source: str, target: str) -> Row:
    a, b = device_called(plan, source), device_called(plan, target)
    for device in (a, b):
        if device.is_switch or device.role is Role.EDGE:
            raise InputError(f"{device.name} is not a server", "Name two nodes or servers.")
    if a is b:
        raise InputError(f"both ends are {a.name}", "Name two different nodes.")
    ends = {"kind": "paths", "from": a.name, "to": b.name}
    if why := why_apart(plan, a, b):
        return ends | {"kept_apart": why, "paths": []}
    return ends | {"paths": list(paths_between(plan, a.name, b.name))}


def device_called(plan: Plan, name: str) -> Device:
    return plan.device[_one_of(plan.device, name, "there is no device", _by_id(plan))]


def _by_id(plan: Plan) -> dict[str, str]:
    """An id such as `edge01` is the same in every site, whatever its `naming`."""
    return {device.id: device.name for device in plan.devices}


def _one_of(
    names: Iterable[str], name: str, cause: str, aliases: Mapping[str, str] | None = None
) -> str:
    """In any case, and without its first words if it is the only one that ends so."""
    by_folded, folded = {known.lower(): known for known in names}, name.strip().lower()
    if folded in by_folded:
        return by_folded[folded]
    short = [known for key, known in by_folded.items() if key.endswith(f"-{folded}")]
    if len(short) == 1:
        return short[0]
    if aliases and folded in aliases:
        return aliases[folded]
    holding = [known for key, known in by_folded.items() if folded in key]
    remedy = suggest(name, holding or by_folded.values())
    raise InputError(f"{cause} {quoted(name)}", remedy)


def _device(plan: Plan, device: Device) -> Row:
    serials, macs, _ = plan.identities
    links = [_link(plan, device, cable) for cable in plan.cables_of[device.name]]
    for link in links:
        link["mac"] = macs.get((device.name, link["port"]))
    answer: Row = {
        "kind": "device",
        "device": device_row(plan, device) | {"serial": serials.get((device.name, ""))},
        "links": links,
        "addresses": [address_row(address) for address in plan.addresses_of[device.name]],
    }
    if device.role is Role.EDGE and plan.site.uplink.routing == "bgp":
        answer["links"] = [link | _neighbour(plan, link) for link in links]
        answer["receives"] = list(map(str, _announced_to(plan, links)))
    return answer


def _neighbour(plan: Plan, link: Row) -> Row:
    """What a router needs for its BGP session on a link. Its management port has none."""
    if link["network"] is Network.OOB:
        return {"peer_asn": None, "peer_address": None}
    own = (a.cidr for a in plan.addresses_of[link["peer"]] if a.interface == link["peer_port"])
    return {"peer_asn": plan.routers[link["peer"]].asn, "peer_address": next(own, "unnumbered")}


def _announced_to(plan: Plan, links: Iterable[Row]) -> list[Prefix]:
    announced: set[Prefix] = set()
    for link in links:
        if way_out := plan.routers[link["peer"]].exit:
            for peer in (peer for peer in way_out.peers if peer.port == link["peer_port"]):
                announced.update(peer.announced or way_out.announced)
    return sorted(announced)


def _port(plan: Plan, device: Device, name: str) -> Row:
    """A cable's label is the port at its end `a`, so this answers for labels too."""
    cabled = {_own_port(device, cable): cable for cable in plan.cables_of[device.name]}
    own = plan.addresses_of[device.name]
    tagged = _tagged_uplinks(plan, device)
    in_use = [*cabled, *tagged, *(address.interface for address in own)]
    port = _one_of(in_use, name, f"{device.name} uses no port")
    answer: Row = {"kind": "port", "port": port, "device": device_row(plan, device)}
    ends = {(device.name, port)}
    if cable := cabled.get(port):
        run = plan.cabling.run_of(cable)
        parts = [part.part for part in run.parts]
        answer["cable"] = cable_row(cable) | {"length_m": run.length_m, "parts": parts}
        answer["links"] = [_link(plan, device, cable)]
        ends |= {(cable.a_device, cable.a_port), (cable.b_device, cable.b_port)}
    elif port in tagged:
        tenant, uplink = tagged[port]
        answer |= {"tenant": tenant.name, "links": [_link(plan, device, uplink)]}
    elif bonded := _behind(plan, device, port):
        answer["links"] = [_link(plan, device, cable) for cable in bonded]
    answer["addresses"] = [
        address_row(address)
        for holder, interface in sorted(ends)
        for address in plan.addresses_of[holder]
        if address.interface == interface
    ]
    return answer


def _tagged_uplinks(plan: Plan, device: Device) -> dict[str, tuple[Tenant, Cable]]:
    """By subinterface. Towards firewalls, a tenant has a VLAN on the bonds instead."""
    return {
        tenant.uplink_interface(_own_port(device, cable)): (tenant, cable)
        for tenant in plan.tenants
        for cable in tenant.uplinks
        if plan.site.uplink.routing == "bgp" and device.name in (cable.a_device, cable.b_device)
    }


def _behind(plan: Plan, device: Device, interface: str) -> list[Cable]:
    """The links that carry a server's bond or VLAN."""
    subnets = {a.subnet for a in plan.addresses_of[device.name] if a.interface == interface}
    return [
        link
        for attachment in plan.attachments
        if attachment.links[0].a_device == device.name and not device.is_switch
        if subnets.intersection((attachment.untagged, *attachment.tagged))
        for link in attachment.links
    ]


def _own_port(device: Device, cable: Cable) -> str:
    return cable.a_port if cable.a_device == device.name else cable.b_port


def _link(plan: Plan, device: Device, cable: Cable) -> Row:
    is_a = cable.a_device == device.name
    peer = plan.device[cable.b_device if is_a else cable.a_device]
    return {
        "port": _own_port(device, cable),
        "network": cable.network,
        "gbps": cable.gbps,
        "peer": peer.name,
        "peer_port": _own_port(peer, cable),
        "peer_rack": peer.rack or None,
        "label": cable.label,
    }


def _rack(plan: Plan, name: str) -> Row:
    inside = sorted((d for d in plan.devices if d.rack == name), key=lambda d: -d.rack_unit)
    load = {key: round(value, 1) for key, value in loads_of(plan)[name]._asdict().items()}
    rows = [device_row(plan, device) for device in inside]
    return {"kind": "rack", "rack": {"name": name, **load}, "devices": rows}


def _group(plan: Plan, name: str) -> Row:
    rows = [device_row(plan, device) for device in plan.devices if device.compute == name]
    return {"kind": "group", "group": group_row(plan.compute_group[name]), "devices": rows}


def _tenant(plan: Plan, tenant: Tenant) -> Row:
    # Its rails' /31s are with each node.
    own = (
        s for s in plan.subnets if s.vrf == tenant.vrf.name and s.network is not Network.EAST_WEST
    )
    return {
        "kind": "tenant",
        "tenant": asdict(summarize_tenant(plan, tenant)),
        "links": [_link(plan, plan.device[cable.a_device], cable) for cable in tenant.uplinks],
        "subnets": list(map(_subnet, own)),
        "devices": [device_row(plan, node) for node in tenant.nodes],
    }


def _numbers(plan: Plan, text: str) -> Row:
    try:
        written = parse_network(text)
    except ValueError:
        remedy = "Write it as in 10.64.0.5 or 10.64.0.0/24."
        raise InputError(f"{quoted(text)} is not an IPv4 address or prefix", remedy) from None
    is_prefix = written.ip == written.network and written.prefixlen < 32
    wanted = Prefix.of(written) if is_prefix else Prefix(int(written.ip), 32)
    first, last = wanted.first, wanted.last
    held = sorted((a for a in plan.addresses if first <= a.ip <= last), key=lambda a: a.ip)
    subnets = [_subnet(subnet) for subnet in plan.subnets if subnet.prefix.overlaps(wanted)]
    pools = [f"{p.network} {p.prefix}" for p in plan.pools if p.prefix.overlaps(wanted)]
    pools += (
        f"{network} block of {tenant.name} {block}"
        for tenant in plan.tenants
        for network, block in tenant.blocks.items()
        if block.overlaps(wanted)
    )
    if not (held or subnets or pools):
        known = ", ".join(f"{pool.network} {pool.prefix}" for pool in plan.pools)
        raise InputError(f"{text} is not in this site", f"Its pools are {known}.")
    answer = {"addresses": [address_row(address) for address in held]}
    if len(held) == 1 and not is_prefix:
        answer = _port(plan, plan.device[held[0].device], held[0].interface)
    kind = "prefix" if is_prefix else "address"
    return {kind: text, "pools": pools, **answer, "subnets": subnets, "kind": kind}


def _subnet(subnet: Subnet) -> Row:
    return {
        "prefix": str(subnet.prefix),
        "network": subnet.network,
        "purpose": subnet.purpose,
        "vrf": subnet.vrf or None,
        "vlan": subnet.vlan or None,
        "vni": subnet.vni or None,
        "gateway": dotted_quad(subnet.gateway) if subnet.gateway else None,
    }


def paths_between(plan: Plan, source: str, target: str) -> Iterator[Row]:
    """A row for each network but OOB, and in east-west for each plane and rail."""
    arrivals = _links(plan, target)
    for (network, plane, rail), first in _links(plan, source).items():
        last = arrivals.get((network, plane, rail), [])
        if layers := _spread(plan, first, {cable.b_device for cable in last}):
            hops = _on_the_way(plan, layers, last)
            yield {
                "network": network,
                "plane": plane or None,
                "rail": rail or None,
                "from": [cable.a_port for cable in first if cable.b_device in hops[0]],
                "through": hops,
                "to": [cable.a_port for cable in last if cable.b_device in hops[-1]],
                "paths": sum(layers[-1][cable.b_device] for cable in last),
            }


def _links(plan: Plan, server: str) -> dict[tuple[Network, int, int], list[Cable]]:
    links: dict[tuple[Network, int, int], list[Cable]] = defaultdict(list)
    for cable in plan.cables_of[server]:
        if cable.network is not Network.OOB:
            links[cable.network, cable.plane, cable.rail].append(cable)
    return links


def _spread(plan: Plan, first: Sequence[Cable], goals: set[str]) -> list[_Layer]:
    layers = [Counter(cable.b_device for cable in first)]
    seen = set(layers[0])
    while goals.isdisjoint(layers[-1]):
        layer: _Layer = Counter()
        for switch, ways in layers[-1].items():
            for neighbour in _neighbours(plan, switch):
                if neighbour not in seen:
                    layer[neighbour] += ways
        if not layer:
            return []
        seen.update(layer)
        layers.append(layer)
    return layers


def _on_the_way(plan: Plan, layers: Sequence[_Layer], last: Sequence[Cable]) -> list[list[str]]:
    hops, wanted = [], {cable.b_device for cable in last}
    for layer in reversed(layers):
        hops.append(sorted(wanted.intersection(layer)))
        wanted = {neighbour for switch in hops[-1] for neighbour in _neighbours(plan, switch)}
    return hops[::-1]


def _neighbours(plan: Plan, switch: str) -> Iterator[str]:
    """One for each link. An OOB leaf that hangs on two switches is no way between them."""
    for cable in plan.cables_of[switch]:
        if cable.purpose is Purpose.FABRIC and cable.network is not Network.OOB:
            yield cable.a_device if cable.b_device == switch else cable.b_device
