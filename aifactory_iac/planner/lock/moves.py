"""Every row of the lock that a finished plan does not keep.

It reads only the plan's rows, so no step can change something locked without being found out.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Device,
    Purpose,
    Router,
    Subnet,
    SubnetKind,
    Today,
    VrfName,
)
from aifactory_iac.plan.moves import Move, MoveKind, RowPlace
from aifactory_iac.planner.lock.address_rows import AddressRows
from aifactory_iac.planner.lock.cable_rows import GONE, CableRows
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.site.lock.rows import AddressRow, DeviceRow, Line, RackRow
from aifactory_iac.site.lock.settings import ADDRESSES, CELLS, DUTIES, Settings
from aifactory_iac.site.spec import SiteSpec

_LINK_LENGTH = 30
_NOT_IN_SITE = "the site file no longer has it"
_RENAMED = "the site file now gives it that name"


class Moves:
    def __init__(
        self, held: Holding, due: Today, routers: Mapping[str, Router], of_tenants: Sequence[Move]
    ) -> None:
        self._held, self._due, self._routers = held, due, routers
        self._of_tenants = of_tenants
        self._handed_over = {m.drains for m in of_tenants if m.kind is MoveKind.REASSIGNED}
        self._device = {device.name: device for device in due.devices}

    def find(
        self, spec: SiteSpec, cables: CableRows, addresses: AddressRows, settings: Settings
    ) -> tuple[Move, ...]:
        """The weightiest first."""
        found = (
            *self._of_tenants,
            *self._groups(spec),
            *self._devices(),
            *self._racks(),
            *self._cables(cables),
            *self._subnets(addresses),
            *self._settings(settings),
            *self._vrfs(),
            *self._addresses(addresses),
        )
        order = list(MoveKind)
        return tuple(sorted(found, key=lambda move: order.index(move.kind)))

    def _move(self, kind: MoveKind, line: Line, what: str, why: str, device: str = "") -> Move:
        own = self._device.get(device)
        is_server = own and own.role.is_server and kind is not MoveKind.RENAMED
        row = RowPlace(*self._held.lock.place(line))
        return Move(kind, what, self._held.why.get(line, why), row, device if is_server else "")

    def _is_covered(self, device: str) -> bool:
        """Whether it is removed, which says all there is to say about its other rows."""
        return device not in self._device and device in self._held.devices.rows

    def _groups(self, spec: SiteSpec) -> Iterator[Move]:
        names = {compute.number + 1: compute.name for compute in spec.in_service}
        for row in self._held.lock.groups:
            if (name := names.get(row.number, row.name)) != row.name:
                what = f"the group {row.name} must be renamed {name}"
                yield self._move(MoveKind.RENAMED, row.line, what, _RENAMED)

    def _devices(self) -> Iterator[Move]:
        held, racks_renamed = self._held, set[str]()
        names = {row[1:]: name for name, row in held.devices.rows.items()}
        for row in held.lock.devices:
            if not (device := self._device.get(names.get(row[1:], ""))):
                what = f"{row.name or row.id} must go"
                is_known = row.id or row[1:] in names
                why = _NOT_IN_SITE if is_known else "no device has this name, and the row has no id"
                yield self._move(MoveKind.REMOVED, row.line, what, why)
                continue
            yield from self._device_changes(row, device)
            earlier = held.racks.renamed.get(device.rack, "")
            if row.rack and row.rack.lower() == earlier.lower() and earlier not in racks_renamed:
                racks_renamed.add(earlier)
                what = f"the rack {earlier} must be renamed {device.rack}"
                yield Move(MoveKind.RENAMED, what, _RENAMED, RowPlace(*held.lock.place(row.line)))

    def _device_changes(self, row: DeviceRow, device: Device) -> Iterator[Move]:
        name, router = device.name, self._routers.get(device.name)
        if row.name and row.name.lower() != name.lower():
            what = f"{row.name} must be renamed {name}"
            yield Move(MoveKind.RENAMED, what, _RENAMED, RowPlace(*self._held.lock.place(row.line)))
        if row.model and row.model.lower() != device.model.lower():
            what, why = (
                f"{name} must be replaced",
                f"it is a {row.model}, and is to be a {device.model}",
            )
            yield self._move(MoveKind.REPLACED, row.line, what, why, name)
        rack = self._held.racks.spellings.get(row.rack.lower(), row.rack) or device.rack
        if (rack, row.rack_unit or device.rack_unit) != (device.rack, device.rack_unit):
            what = f"{name} must move to U{device.rack_unit} of {device.rack}"
            yield self._move(MoveKind.MOVED, row.line, what, "it does not fit there", name)
        if row.asn and row.asn != (router.asn if router else 0):
            what = f"{name} must {f'take AS {router.asn}' if router else 'lose its AS number'}"
            yield self._move(
                MoveKind.RENUMBERED,
                row.line,
                what,
                "only Ethernet switches have one here, and routers under `uplink.peers`",
            )
        if row.number and row.number != device.number:
            what = f"{name} cannot keep the number {row.number}"
            why = "only support and storage servers have one"
            yield self._move(MoveKind.RENUMBERED, row.line, what, why, name)

    def _racks(self) -> Iterator[Move]:
        known = {row[1:] for row in self._held.racks.rows.values()}
        for unknown in (row for row in self._held.lock.racks if row[1:] not in known):
            what, why = f"the rack {unknown.name or unknown.id} must go", "no device is in it"
            yield self._move(MoveKind.REMOVED, unknown.line, what, why)
        for rack in self._due.racks:
            row = self._held.racks.rows.get(rack.name)
            place = (row.x_m, row.y_m) if isinstance(row, RackRow) else ()
            if row and None not in place and place != (rack.x_m, rack.y_m):
                what = f"the rack {rack.name} must move to x_m {rack.x_m:g}, y_m {rack.y_m:g}"
                yield self._move(MoveKind.MOVED, row.line, what, "its place is taken")

    def _cables(self, rows: CableRows) -> Iterator[Move]:
        left, now = dict(rows), {}
        for cable in self._due.cables if rows else ():
            if row := left.get(end := cable.a_end):
                port = row.b_port
                is_kept = (
                    row.b_device in (cable.b_device, "")
                    and (port == cable.b_port or port.lower() in (cable.b_port.lower(), ""))
                    and row.gbps in (cable.gbps, 0)
                )
                if is_kept:
                    del left[end]
                else:
                    now[end] = f"{cable.b_device}:{cable.b_port}"
        for (device, port), row in left.items():
            if not self._is_covered(device):
                was = f" from {row.b_device}:{row.b_port}" * (row.b_device not in ("", GONE))
                is_kept = (device, port) in now
                fate = f"move{was} to {now[device, port]}" if is_kept else f"be unplugged{was}"
                if now.get((device, port)) == f"{row.b_device}:{row.b_port}":
                    fate = "be replaced"
                why = "`ports` has changed" if is_kept else "the site has no such link"
                what = f"the cable in {device}:{port} must {fate}"
                yield self._move(MoveKind.RECABLED, row.line, what, why, device)

    def _subnets(self, addresses: AddressRows) -> Iterator[Move]:
        subnets = {subnet.id: subnet for subnet in self._due.subnets if subnet.id}
        tenants = {r.id: r for r in self._held.lock.subnets if r.is_tenants and r.id in subnets}
        for id_, row in (self._held.subnets | tenants).items():
            subnet = subnets[id_]
            name = f"the {subnet.network} subnet of the {subnet.purpose}"
            elsewhere, other_vlan = (
                ("it must lie in the tenant's block, with the gateway first", "tenants.csv says so")
                if id_ in tenants
                else ("it has another gateway", "the site file says so")
            )
            if row.prefix not in (None, subnet.prefix) or row.gateway not in (0, subnet.gateway):
                what = f"{name} must become {subnet.prefix}"
                yield self._move(MoveKind.READDRESSED, row.line, what, elsewhere)
            if row.vlan not in (0, subnet.vlan) or row.vni not in (0, subnet.vni):
                what = f"{name} must take VLAN {subnet.vlan} and VNI {subnet.vni}"
                yield self._move(MoveKind.RENUMBERED, row.line, what, other_vlan)
        kept = {row[1:] for row in self._held.lock.subnets if row.id in subnets}
        prefixes = {row.prefix for row in self._held.subnets.values()}
        prefixes.update(subnet.prefix for subnet in self._due.subnets)
        for row in self._held.lock.subnets:
            # The /31s and the loopbacks' blocks follow from the addresses in them.
            prefix = row.prefix
            follows = not row.id and (
                not prefix
                or prefix in prefixes
                or prefix.length >= _LINK_LENGTH
                or any(map(prefix.holds, addresses.loopbacks))
            )
            # A tenant's subnet goes with its last node.
            if row[1:] not in kept and not follows and not row.is_tenants:
                what = f"the subnet {row.id or row.prefix} must go"
                why = (
                    _NOT_IN_SITE if row.id else "the row has no id, and no locked address is in it"
                )
                yield self._move(MoveKind.REMOVED, row.line, what, why)

    def _vrfs(self) -> Iterator[Move]:
        vrfs = {vrf.name: vrf for router in self._routers.values() for vrf in router.vrfs}
        for line, name, vlan, vni in self._held.lock.vrfs:
            if not (vrf := vrfs.get(name)):
                if name not in set(VrfName):
                    yield self._move(
                        MoveKind.REMOVED, line, f"the VRF {name} must go", _NOT_IN_SITE
                    )
            elif vlan not in (0, vrf.vlan) or vni not in (0, vrf.vni):
                what = f"the VRF {name} must take VLAN {vrf.vlan} and VNI {vrf.vni}"
                yield self._move(MoveKind.RENUMBERED, line, what, "its number is taken")

    def _settings(self, now: Settings) -> Iterator[Move]:
        lock, support = self._held.lock, {d.id for d in self._due.devices if d.role is Role.SUPPORT}
        gone = {row.id for row in lock.devices} - {device.id for device in self._due.devices}
        for name, line in lock.setting_lines.items():
            locked, own = getattr(lock.settings, name), getattr(now, name)
            if name in DUTIES and (wrong := set(locked) - support - gone):
                what = f"{name} cannot be {min(wrong)}"
                yield self._move(MoveKind.REPLACED, line, what, "no support server has this id")
            elif name in ADDRESSES and locked and own and own != locked:
                what = f"{name} must become {CELLS[name].write(own)}"
                why = "it is not free in its subnet, or the site file names another"
                yield self._move(MoveKind.READDRESSED, line, what, why)

    def _addresses(self, rows: AddressRows) -> Iterator[Move]:
        seen: set[Line] = set()
        for address in self._due.addresses if self._held.lock.addresses else ():
            if address.device not in self._handed_over and (row := rows.of(address)):
                seen.add(row.line)
                subnet = address.subnet
                if row.address != (address.ip, subnet.prefix.length) or row.vlan != subnet.vlan:
                    yield from self._address_changes(rows, row, address)
        uplinks = [cable for cable in self._due.cables if cable.purpose is Purpose.UPLINK]
        cabled = {(d, port.lower()) for c in uplinks for d, port in (c.a_end, c.b_end)}
        for (name, interface), row in rows.unless(seen):
            if (name, interface) in cabled or not self._may_lapse(name, interface):
                what, why = f"{name} {interface} must lose its address", "the site gives it none"
                yield self._move(MoveKind.READDRESSED, row.line, what, why, name)

    def _address_changes(
        self, rows: AddressRows, row: AddressRow, address: Address
    ) -> Iterator[Move]:
        name, interface, subnet = address.device, address.interface, address.subnet
        locked, length = row.address
        own_length = 32 if address.kind is AddressKind.LOOPBACK else subnet.prefix.length
        if locked not in (0, address.ip) or length not in (0, own_length):
            if row.line in self._held.why or not self._follows(rows, address):
                was = dotted_quad(locked) + f"/{length}" * bool(length)
                what = f"{name} {interface} must change from {was} to {address.cidr}"
                why = self._held.subnet_why.get(subnet.id, f"its subnet is {subnet.prefix}")
                yield self._move(MoveKind.READDRESSED, row.line, what, why, name)
        elif row.vlan not in (0, subnet.vlan):
            what = f"{name} {interface} must leave VLAN {row.vlan}"
            why = f"its subnet has {f'VLAN {subnet.vlan}' if subnet.vlan else 'no VLAN'}"
            yield self._move(MoveKind.RENUMBERED, row.line, what, why, name)

    def _follows(self, rows: AddressRows, address: Address) -> bool:
        """A switch's end of a link follows the other end, and a gateway a row that was edited."""
        kind, subnet = address.kind, address.subnet
        if not self._device[address.device].is_switch:
            return False
        if kind is AddressKind.GATEWAY:
            return subnet.gateway != subnet.prefix.first + 1
        if subnet.kind is SubnetKind.UPLINK:
            return bool(rows.of(self._router_ends[subnet]))
        return kind is AddressKind.LINK and not subnet.id

    @cached_property
    def _router_ends(self) -> dict[Subnet, Address]:
        routers = {device.name for device in self._due.devices if device.role is Role.EDGE}
        return {a.subnet: a for a in self._due.addresses if a.device in routers}

    @cached_property
    def _svis(self) -> set[str]:
        vlans = {subnet.vlan for subnet in self._due.subnets}
        return {f"vlan{n}" for n in vlans.union(row.vlan for row in self._held.lock.subnets)}

    def _may_lapse(self, name: str, interface: str) -> bool:
        """The addresses of a switch's or a router's ports and VLANs come and go with its cables."""
        if not (device := self._device.get(name)):
            return self._is_covered(name)
        if name in self._handed_over:
            return True
        is_own = interface == "lo" or interface in device.management or interface == device.own_port
        is_port = device.role is Role.EDGE or interface.startswith("swp") or interface in self._svis
        return not device.role.is_server and is_port and not is_own
