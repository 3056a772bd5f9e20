"""Locked addresses stay, and new ones are the formula's or the first free."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.plan import Address, AddressKind, Device, Network, Subnet, SubnetKind
from aifactory_iac.planner.addressing import AddressSpace
from aifactory_iac.planner.addressing.free_space import FreeSpace
from aifactory_iac.planner.addressing.scheme import FIRST_HOST, LOOPBACK_LENGTH
from aifactory_iac.planner.lock.address_rows import AddressRows
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.subnets import pool_full
from aifactory_iac.site import Site
from aifactory_iac.site.lock.rows import AddressRow, Line, Table


class Addresses:
    """Takes today's addresses as the formula has them, in subnets that are settled already."""

    def __init__(
        self,
        held: Holding,
        site: Site,
        space: AddressSpace,
        rows: AddressRows,
        devices: Iterable[Device],
    ) -> None:
        self._held, self._site, self._space, self._rows = held, site, space, rows
        self._reserved = FreeSpace(site.pools.reserved_prefixes)
        rails = {
            own.compute.name: FreeSpace(r.prefix for r in own.rails)
            for own in space.rail_spaces.values()
        }
        self._rails = {d.name: rails[d.compute] for d in devices if d.compute in rails}
        self._subnets = FreeSpace(subnet.prefix for subnet in space.subnets.values())
        self._lines: dict[int, Line] = {}
        self._owners: dict[int, str] = {}
        """The addresses that are taken: by a row, and by anything else."""
        self._searches: dict[object, Iterator[int]] = {}

    def hold(self, addresses: Sequence[Address], virtual: Mapping[int, str]) -> list[Address]:
        """`virtual` are the addresses that servers share, each with its use."""
        self._owners |= virtual
        self._owners |= {own.gateway: "the gateway" for own in self._space.subnets.values()}
        self._owners |= {a.ip: "a gateway" for a in addresses if a.kind is AddressKind.GATEWAY}
        far_ends: dict[int, list[Address]] = defaultdict(list)
        for address in addresses:
            if _is_link(address.subnet):
                far_ends[address.subnet.prefix.first].append(address)
        # Of a link's two ends, that of the server or the router decides.
        deciding = {_deciding(ends): ends for ends in far_ends.values()}
        own = [
            a
            for a in addresses
            if a in deciding or not (a.kind is AddressKind.GATEWAY or _is_link(a.subnet))
        ]
        rows = {address: self._rows.of(address) for address in own}
        known = {row.address[0] // 2 for row in rows.values() if row}
        hosts = (row for row in self._held.lock.addresses if row.kind == AddressKind.HOST)
        known.update(row.address[0] // 2 for row in hosts)
        for address, ends in deciding.items():
            rows[address] = self._row_of_link(address, ends, rows[address], known)

        ips: dict[Address, int] = {}
        locked = [(address, row) for address, row in rows.items() if row and row.address[0]]
        # Of two rows that collide, the error is to point at the one that was edited.
        for address, row in sorted(locked, key=lambda own: own[0].ip != own[1].address[0]):
            if self._keeps(address, row):
                ips[address] = row.address[0]
        for address in (address for address in own if address not in ips):
            if self._is_free(address, address.ip):
                ips[address] = self._take(address, address.ip)
        for address in (address for address in own if address not in ips):
            ips[address] = self._take(address, self._first_free(address))

        final = {a: a._replace(ip=ip) for a, ip in ips.items() if ip != a.ip}
        for address in final.keys() & deciding.keys():
            final |= _shifted(deciding[address], ips[address] - address.ip)
        final |= self._in_blocks({a: ips[a] for a in own if a.kind is AddressKind.LOOPBACK})
        self._held.departs |= any(new != old for old, new in final.items())
        return [final.get(address, address) for address in addresses]

    def _row_of_link(
        self, address: Address, ends: list[Address], row: AddressRow | None, known: set[int]
    ) -> AddressRow | None:
        """The switch's row counts if it alone is there, or it alone was edited."""
        if row and row.address[0] not in (0, address.ip):
            return row
        other = next(end for end in ends if end is not address)
        if not (theirs := self._rows.of(other)) or theirs.address[0] // 2 in known:
            return row
        ip, length = theirs.address
        if row and ip not in (0, other.ip):
            cited = self._held.lock.cited(theirs.line)
            self._held.why[row.line] = f"{cited} puts the other end of its link there"
        return theirs._replace(address=(ip and ip + address.ip - other.ip, length))

    def _keeps(self, address: Address, row: AddressRow) -> bool:
        ip, lock = row.address[0], self._held.lock
        if cause := self._why_not(address, *row.address):
            self._held.why[row.line] = self._held.subnet_why.get(address.subnet.id, cause)
            return False
        for own in _span(address, ip):
            if own in self._lines:
                raise lock.clash(row.line, self._lines[own], dotted_quad(own))
            if own in self._owners:
                self._held.why[row.line] = f"{dotted_quad(own)} is {self._owners[own]}"
                return False
        self._lines |= dict.fromkeys(_span(address, ip), row.line)
        if ip != address.ip:
            self._held.pin(Table.ADDRESSES, row.line, address.device)
        return True

    def _within(self, address: Address) -> Prefix:
        subnet = address.subnet
        if address.kind is AddressKind.LOOPBACK:
            return self._space.prefixes[subnet.network]
        if subnet.kind is SubnetKind.RAIL and not subnet.id:
            return self._rails[address.device].overlapping(subnet.prefix) or subnet.prefix
        uplinks = self._site.uplink.subnet
        is_cut = subnet.kind is SubnetKind.UPLINK and uplinks and uplinks.holds(address.ip)
        return uplinks if uplinks and is_cut else subnet.prefix

    def _why_not(self, address: Address, ip: int, length: int = 0) -> str:
        subnet, within = address.subnet, self._within(address)
        is_loopback = address.kind is AddressKind.LOOPBACK
        if not within.holds(ip) or (subnet.id and ip in (within.first, within.last)):
            return f"it must be a host of {within}"
        if length not in (0, wanted := 32 if is_loopback else subnet.prefix.length):
            return f"its prefix is a /{wanted}"
        if _is_link(subnet) and (ip - address.ip) % subnet.prefix.size:
            return "that is the switch's end of the link"
        span = Prefix.around(ip, subnet.prefix.length if _is_link(subnet) else 32)
        if self._reserved.overlapping(span):
            return "it is in `pools.reserved`"
        if not subnet.id and (other := self._subnets.overlapping(span)):
            return f"a {'loopback' if is_loopback else 'link'} cannot be in the subnet {other}"
        return ""

    def _is_free(self, address: Address, ip: int) -> bool:
        is_taken = any(own in self._lines or own in self._owners for own in _span(address, ip))
        return not is_taken and not self._why_not(address, ip)

    def _take(self, address: Address, ip: int) -> int:
        self._owners |= dict.fromkeys(_span(address, ip), address.device)
        return ip

    def _first_free(self, address: Address) -> int:
        """Switches count down from the top. The nine after the gateway are the last resort."""
        within, subnet = self._within(address), address.subnet
        first, last = within.first, within.last
        candidates: Iterable[int] = range(last - 1, first - 1, -1)
        if _is_link(subnet):
            candidates = range(first + address.ip % 2, last + 1, 2)
        elif address.kind is AddressKind.HOST:
            candidates = chain(range(first + FIRST_HOST, last), range(first, first + FIRST_HOST))
        search = self._searches.setdefault((within, address.kind), iter(candidates))
        if ip := next((ip for ip in search if self._is_free(address, ip)), 0):
            return ip
        raise pool_full(self._site, subnet.network, f"{address.device} {address.interface}")

    def _in_blocks(self, loopbacks: Mapping[Address, int]) -> dict[Address, Address]:
        """Each in the formula's subnet, or else in a block of its own that nothing else is in."""
        ips, claimed, subnets = set(loopbacks.values()), FreeSpace(), dict[Prefix, Subnet]()
        reserved, final = FreeSpace(self._held.reserved), {}

        def is_clear(prefix: Prefix) -> bool:
            if any(own.overlapping(prefix) for own in (claimed, reserved, self._subnets)):
                return False
            others = (ip for ip in range(prefix.first, prefix.last + 1) if ip not in ips)
            return not any(ip in self._lines or ip in self._owners for ip in others)

        for address in sorted(loopbacks, key=lambda a: not a.subnet.prefix.holds(loopbacks[a])):
            alone = Prefix(ip := loopbacks[address], 32)
            if not (prefix := claimed.overlapping(alone)):
                wider = (address.subnet.prefix, Prefix.around(ip, LOOPBACK_LENGTH))
                prefix = next((own for own in wider if own.holds(ip) and is_clear(own)), alone)
                subnets[claimed.claim(prefix)] = address.subnet._replace(prefix=prefix)
            final[address] = address._replace(ip=ip, subnet=subnets[prefix])
        return final


def _is_link(subnet: Subnet) -> bool:
    return not subnet.id and subnet.kind is not SubnetKind.LOOPBACKS


def _deciding(ends: list[Address]) -> Address:
    return ends[0] if ends[0].subnet.network is Network.EAST_WEST else ends[1]


def _span(address: Address, ip: int) -> range:
    """A link takes both of its ends."""
    if not _is_link(address.subnet):
        return range(ip, ip + 1)
    prefix = Prefix.around(ip, address.subnet.prefix.length)
    return range(prefix.first, prefix.last + 1)


def _shifted(ends: list[Address], by: int) -> dict[Address, Address]:
    subnet = ends[0].subnet
    prefix = subnet.prefix._replace(first=subnet.prefix.first + by)
    subnet = subnet._replace(prefix=prefix, gateway=subnet.gateway and subnet.gateway + by)
    return {end: end._replace(ip=end.ip + by, subnet=subnet) for end in ends}
