"""From the site at its full size to the part that is built today, without its absent nodes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from aifactory_iac.common.errors import suggest
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Attachment,
    Cable,
    Device,
    FullSize,
    Identities,
    Network,
    Rack,
    Subnet,
    Tenant,
)
from aifactory_iac.plan.records import Today
from aifactory_iac.planner.addressing import Addressing
from aifactory_iac.planner.positions import Positions
from aifactory_iac.planner.shape import DoesNotFitError
from aifactory_iac.planner.sizing import size_site
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site import ComputeGroup, Site
from aifactory_iac.site.spec import SiteSpec


def keep_what_is_due(here: set[str], full_size: FullSize, addressing: Addressing) -> Today:
    devices = tuple(device for device in full_size.devices if device.name in here)
    in_use = {device.rack for device in devices}
    racks = tuple(rack for rack in full_size.racks if rack.name in in_use)
    cables, attachments = tuple(full_size.cables), tuple(addressing.attachments)
    addresses = tuple(addressing.addresses)
    if len(devices) < len(full_size.devices):
        return _only(devices, racks, cables, addresses, attachments)
    return Today(devices, racks, cables, subnets_of(addresses), addresses, attachments)


def without(absent: Collection[str], due: Today) -> Today:
    """The switches and racks of absent nodes stay, as they do on the floor."""
    if not absent:
        return due
    devices = tuple(device for device in due.devices if device.name not in absent)
    return _only(devices, due.racks, due.cables, due.addresses, due.attachments)


def with_those_present(tenants: Iterable[Tenant], absent: Collection[str]) -> tuple[Tenant, ...]:
    return tuple(
        replace(own, nodes=tuple(node for node in own.nodes if node.name not in absent))
        for own in tenants
    )


def _only(
    devices: tuple[Device, ...],
    racks: tuple[Rack, ...],
    cables: tuple[Cable, ...],
    addresses: tuple[Address, ...],
    attachments: tuple[Attachment, ...],
) -> Today:
    here = {device.name for device in devices}
    cables = tuple(c for c in cables if c.a_device in here and c.b_device in here)
    attachments = tuple(a for a in attachments if a.links[0].a_device in here)
    addresses = in_use(addresses, devices, cables, attachments)
    return Today(devices, racks, cables, subnets_of(addresses), addresses, attachments)


def bought_for_growth(spec: SiteSpec, devices: Iterable[Device]) -> dict[tuple[Network, Role], int]:
    if not (today := [c.resized(c.units) for c in spec.groups if c.design_units > c.units]):
        return {}
    switches = Counter((d.network, d.role) for d in devices if d.network)
    try:
        fabrics = size_site(spec.with_groups(*today)).fabrics
    except DoesNotFitError:
        return {}
    for fabric in fabrics:
        for run in fabric.clos.runs():
            switches[fabric.id.network, run.series.role] -= len(run.numbers)
    return dict(+switches)


def due_devices(positions: Positions, wiring: Wiring) -> set[str]:
    """What is due, and every OOB leaf that any of it plugs into."""
    here = {device.name for device in positions if device.due.is_now}
    patches = [link.cable for link in wiring.management]
    while more := {c.b_device for c in patches if c.a_device in here} - here:
        here |= more
    return here


def in_use(
    addresses: Iterable[Address],
    devices: Sequence[Device],
    cables: Iterable[Cable],
    attachments: Iterable[Attachment],
) -> tuple[Address, ...]:
    """Without a switch's addresses on the ports and VLANs that wait for their servers."""
    is_switch = {device.name: device.is_switch for device in devices}
    live = defaultdict(list)
    for cable in cables:
        live[cable.a_device].append(cable.a_port)
        live[cable.b_device].append(cable.b_port)
    vlans = {
        (switch, subnet.vlan)
        for attachment in attachments
        for switch, _ in attachment.ends()
        for subnet in (attachment.untagged, *attachment.tagged)
    }
    for switch, vlan in vlans:
        live[switch].append(f"vlan{vlan}")
    always = AddressKind.HOST, AddressKind.LOOPBACK
    return tuple(
        address
        for address in addresses
        if address.device in is_switch
        and (
            address.kind in always
            or address.interface.partition(".")[0] in live[address.device]
            or (address.kind is AddressKind.GATEWAY and not is_switch[address.device])
        )
    )


def subnets_of(addresses: Iterable[Address], beside: Iterable[Subnet] = ()) -> tuple[Subnet, ...]:
    """The VLANs and loopbacks first: the /31s far outnumber them."""
    # Numbers sort far faster than records. Were two subnets to start at one address, the checks
    # would find the addresses of the one that is lost here.
    by_start = {subnet.prefix.first: subnet for subnet in beside}
    by_start |= {address.subnet.prefix.first: address.subnet for address in addresses}
    subnets = [by_start[first] for first in sorted(by_start)]
    order = list(Network)
    few = sorted(
        (s for s in subnets if s.prefix.length != 31), key=lambda s: order.index(s.network)
    )
    return (*few, *(subnet for subnet in subnets if subnet.prefix.length == 31))


def absent_nodes(site: Site, due: Today) -> dict[str, list[Cable]]:
    """Each with the cables that it would have."""
    if not site.absent:
        return {}
    nodes = {device.name.lower(): device.name for device in due.devices if device.role is Role.NODE}
    absent: dict[str, list[Cable]] = {}
    for place, written in enumerate(site.absent):
        key = ("absent", place)
        if not (name := nodes.get(written.strip().lower())):
            cause = "no node of this site has this name"
            raise site.error(key, cause, suggest(written, nodes.values()))
        if name in absent:
            raise site.error(key, f"{name} is listed twice", "Remove one of them.")
        absent[name] = []
    groups = dict.fromkeys(d.compute for d in due.devices if d.role is Role.NODE)
    left = {d.compute for d in due.devices if d.role is Role.NODE and d.name not in absent}
    for empty in (group for group in groups if group not in left):
        whom = f"the group {empty}" if site.compute else "the site"
        raise site.error(("absent",), f"this leaves {whom} no node", "Keep at least one.")
    for cable in due.cables:
        if cable.a_device in absent:
            absent[cable.a_device].append(cable)
    return absent


def with_their_absent(
    spec: SiteSpec, absent: Collection[str], due: Today
) -> tuple[ComputeGroup, ...]:
    """The groups in service."""
    counts = Counter(device.compute for device in due.devices if device.name in absent)
    return tuple(replace(own, absent_nodes=counts[own.name]) for own in spec.in_service)


def of_those_present(identities: Identities, absent: dict[str, list[Cable]]) -> Identities:
    """A vendor's sheet may still list a node that has been sent back."""
    if not absent:
        return identities
    serials, macs, guids = identities
    return Identities(
        {end: serial for end, serial in serials.items() if end[0] not in absent},
        {end: mac for end, mac in macs.items() if end[0] not in absent},
        {end: guid for end, guid in guids.items() if end[0] not in absent},
    )
