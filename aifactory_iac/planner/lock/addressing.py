"""A site's addresses around its lock."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.plan import Today
from aifactory_iac.planner.addressing import Addressing, AddressSpace
from aifactory_iac.planner.addressing.free_space import FreeSpace
from aifactory_iac.planner.growth import subnets_of
from aifactory_iac.planner.lock.address_rows import AddressRows
from aifactory_iac.planner.lock.addresses import Addresses
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.numbers import hold_vlans
from aifactory_iac.planner.lock.subnets import Prefixes, members_of, subnet_rows
from aifactory_iac.planner.shape import Shape
from aifactory_iac.site import Site

_LARGEST_SUBNET = 1 << 16


def hold_addresses(
    held: Holding,
    rows: AddressRows,
    shape: Shape,
    space: AddressSpace,
    propose: Callable[[], tuple[Addressing, Today]],
) -> tuple[Addressing, Today]:
    """`propose` numbers the site in the subnets of `space`, and gives today's part of it."""
    site, (book, due) = shape.spec.site, propose()
    if not held.lock.folder:
        return book, due
    members = members_of(due.addresses)
    held.subnets = subnet_rows(held, rows, members)
    subnets = list(Prefixes(held, site, space, rows).hold(members, held.subnets))
    vrfs = list(map(space.numbers.vrf, space.numbers.vrfs_of(shape)))
    subnets, vrfs = hold_vlans(held, subnets, held.subnets, vrfs)
    space.numbers.held = {vrf.name: vrf for vrf in vrfs}
    settled = {subnet.id: subnet for subnet in subnets}
    unsettled: set[str] = set()
    if set(subnets) != members.keys():
        held.departs = True
        space.subnets |= settled
        book, due = propose()
        # A loopback may now lie in a subnet.
        unsettled = {key for s in set(subnets) - members.keys() for key in (s.id, s.network)}
    virtual = _virtual(held, site)
    unsettled.update(_unsettled(held, rows, due, virtual))
    if not unsettled:
        return book, due

    # The subnets of what is not due yet stand in nobody's way.
    space.subnets = settled
    some = [a for a in due.addresses if (a.subnet.id or a.subnet.network) in unsettled]
    held_ones = Addresses(held, site, space, rows, due.devices).hold(some, virtual)
    now = {old: new for old, new in zip(some, held_ones, strict=True) if old != new}
    if not now:
        return book, due
    changed = {address.device for address in now}
    addresses = tuple(now.get(a, a) if a.device in changed else a for a in due.addresses)
    admins = {vrf: [now.get(a, a) for a in own] for vrf, own in book.admins.items()}
    book = replace(book, addresses=list(addresses), admins=admins)
    return book, replace(due, addresses=addresses, subnets=subnets_of(addresses))


def _unsettled(
    held: Holding, rows: AddressRows, due: Today, virtual: Container[int]
) -> Iterator[str]:
    """The subnets in which the formula's addresses will not do.

    Links and loopbacks count by network.
    """
    withheld = set(held.site.pools.reserved_prefixes) - set(held.reserved)
    reserved = FreeSpace(withheld)
    for address in due.addresses:
        row, ip = rows.of(address), address.ip
        is_withheld = ip in virtual or (withheld and reserved.overlapping(Prefix(ip, 32)))
        if is_withheld or (row and row.address[0] not in (0, ip)):
            yield address.subnet.id or address.subnet.network


def _virtual(held: Holding, site: Site) -> dict[int, str]:
    settings, wanted = held.lock.settings, site.kubernetes
    virtual = {settings.oob_next_hop: "OOB's next hop"}
    if site.has_kubernetes:
        named = wanted.load_balancers
        balancers = (
            range(named.first, named.last + 1) if named else settings.kubernetes_load_balancers
        )
        virtual |= dict.fromkeys(balancers[:_LARGEST_SUBNET], "for Kubernetes's load balancers")
        virtual[wanted.api_address or settings.kubernetes_api_address] = "Kubernetes's API"
    return virtual
