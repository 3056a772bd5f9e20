"""A site's addresses around its lock."""

from collections.abc import Callable
from dataclasses import replace

from aifactory_iac.plan import Today
from aifactory_iac.planner.addressing import Addressing, AddressSpace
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
    if set(subnets) != members.keys():
        held.departs = True
        space.subnets |= settled
        book, due = propose()
    elif held.reserved == shape.spec.site.pools.reserved_prefixes and _agree(held, rows, due):
        return book, due

    # The subnets of what is not due yet stand in nobody's way.
    space.subnets = settled
    addresses = tuple(Addresses(held, site, space, rows).hold(due.addresses, _virtual(held, site)))
    now = {old: new for old, new in zip(due.addresses, addresses, strict=True) if old is not new}
    admins = {vrf: [now.get(a, a) for a in own] for vrf, own in book.admins.items()}
    book = replace(book, addresses=list(addresses), admins=admins)
    return book, replace(due, addresses=addresses, subnets=subnets_of(addresses))


def _agree(held: Holding, rows: AddressRows, due: Today) -> bool:
    """Whether the formula has each locked address as it is, and no new one is in use otherwise."""
    virtual = _virtual(held, held.site)
    for address in due.addresses:
        if address.ip in virtual:
            return False
        if (row := rows.of(address)) and row.address[0] not in (0, address.ip):
            return False
    return True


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
