"""The lock's addresses under the plan's names."""

from collections.abc import Iterable, Iterator

from aifactory_iac.plan import Address, AddressKind, SubnetKind
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.site.lock.rows import AddressRow, Line

Interface = tuple[str, str]


class AddressRows:
    def __init__(self, held: Holding, rows: Iterable[AddressRow]) -> None:
        self._held = held
        self._first: dict[Interface, AddressRow] = {}
        self._more: dict[Interface, list[AddressRow]] = {}
        """An interface in a VLAN has a gateway too, and may be in two subnets."""
        self.loopbacks: list[int] = []
        for row in rows:
            try:
                device = held.devices[row.device]
            except KeyError:
                raise held.devices.unknown(row.line, row.device) from None
            if not device:
                continue
            if self._first.setdefault((device, row.interface), row) is not row:
                self._more.setdefault((device, row.interface), []).append(row)
            if row.interface == "lo":
                self.loopbacks.append(row.address[0])

    def unless(self, lines: set[Line]) -> Iterator[tuple[Interface, AddressRow]]:
        """A row for each interface that has none on these lines."""
        for interface, row in self._first.items():
            if row.line not in lines and not any(
                r.line in lines for r in self._more.get(interface, ())
            ):
                yield interface, row

    def of(self, address: Address) -> AddressRow | None:
        device, interface = address.device, address.interface.lower()
        kind, subnet = address.kind, address.subnet
        first = self._first.get((device, interface))
        if first is None or (first.kind == kind and (device, interface) not in self._more):
            return first
        rows = (first, *self._more.get((device, interface), ()))
        is_gateway = kind is AddressKind.GATEWAY
        own = [row for row in rows if (row.kind == AddressKind.GATEWAY) == is_gateway]
        # The Arm sides' subnet may be new in a VLAN whose only rows are for the BMCs' subnet.
        shares_vlan = len(own) > 1 or subnet.kind is SubnetKind.ARM_SIDES
        if shares_vlan and kind is not AddressKind.HOST and subnet.vlan:
            own = [row for row in own if subnet.prefix.holds(row.address[0])]
        for other in (row for row in own[1:] if row.address != own[0].address):
            raise self._held.lock.clash(other.line, own[0].line, f"{device} {interface}")
        return own[0] if own else None
