"""Locked VLANs, VNIs and AS numbers stay, and new ones are the formula's or the first free."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from aifactory_iac.common.errors import KeyPath, dotted
from aifactory_iac.plan import Subnet, SubnetKind, Vrf
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.site.fields import span
from aifactory_iac.site.lock.rows import Line, SubnetRow, VrfRow

Key = TypeVar("Key", bound=Hashable)

_VNIS = range(1, 1 << 24)


class Wish(NamedTuple):
    proposed: int
    """Those with the same one may share a number, and a new one takes that of its like."""
    locked: int = 0
    line: Line = 0


class Pool(NamedTuple):
    noun: str
    numbers: range
    key: KeyPath
    taken: frozenset[int] = frozenset()
    """By the site file."""


def hold_numbers(held: Holding, pool: Pool, wishes: Mapping[Key, Wish]) -> dict[Key, int]:
    holders: dict[int, Wish] = {}
    alike: dict[int, int] = {}
    final: dict[Key, int] = {}
    # Of two rows that collide, the error is to point at the one that was edited.
    for key, wish in sorted(wishes.items(), key=lambda own: own[1].locked != own[1].proposed):
        if not (number := wish.locked):
            continue
        if number not in pool.numbers:
            within = f"{span(pool.numbers)}, the range of `{dotted(pool.key)}`"
            held.why[wish.line] = f"{pool.noun} {number} is outside {within}"
        elif number in pool.taken:
            held.why[wish.line] = f"`vlans.extra` has {pool.noun} {number}"
        elif (other := holders.setdefault(number, wish)).proposed != wish.proposed:
            raise held.lock.clash(wish.line, other.line, f"{pool.noun} {number}")
        else:
            final[key] = number
            alike.setdefault(wish.proposed, number)
    new = {wish.proposed: None for wish in wishes.values() if wish.proposed not in alike}
    alike |= {number: number for number in new if number not in holders}
    taken = {*holders, *alike.values(), *pool.taken}
    free = (number for number in pool.numbers if number not in taken)
    for number in (number for number in new if number not in alike):
        if not alike.setdefault(number, next(free, 0)):
            cause = f"the lock leaves no free {pool.noun} in {span(pool.numbers)}"
            raise held.site.error(pool.key, cause, "Widen the range.")
    final |= {key: alike[wish.proposed] for key, wish in wishes.items() if key not in final}
    held.departs |= any(final[key] != wish.proposed for key, wish in wishes.items())
    return final


def hold_vlans(
    held: Holding,
    subnets: Sequence[Subnet],
    locked: Mapping[str, SubnetRow],
    vrfs: Sequence[Vrf],
) -> tuple[list[Subnet], list[Vrf]]:
    site, rows = held.site, dict[str, SubnetRow | VrfRow](locked)
    for vrf in held.lock.vrfs:
        if (other := rows.setdefault(vrf.name, vrf))[1:] != vrf[1:]:
            raise held.lock.clash(vrf.line, other.line, f"the VRF {vrf.name}")
    own: dict[str, Subnet | Vrf] = {vrf.name: vrf for vrf in vrfs}
    own |= {s.id: s for s in subnets if s.vlan and s.kind is not SubnetKind.EXTRA_VLAN}
    extra = frozenset(vlan.id for vlan in site.vlans.extra)
    vlans, vnis = {}, {}
    for key, proposal in own.items():
        line, vlan, vni = (row.line, row.vlan, row.vni) if (row := rows.get(key)) else (0, 0, 0)
        vlans[key], vnis[key] = Wish(proposal.vlan, vlan, line), Wish(proposal.vni, vni, line)
    vlan_of = hold_numbers(held, Pool("VLAN", site.vlans.range, ("vlans", "range"), extra), vlans)
    vni_of = hold_numbers(held, Pool("VNI", _VNIS, (), extra), vnis)
    return (
        [s._replace(vlan=vlan_of[s.id], vni=vni_of[s.id]) if s.id in own else s for s in subnets],
        [vrf._replace(vlan=vlan_of[vrf.name], vni=vni_of[vrf.name]) for vrf in vrfs],
    )


def hold_as_numbers(held: Holding, proposed: Mapping[str, int]) -> Mapping[str, int]:
    """By switch."""
    if not held.lock.devices:
        return proposed
    wishes = {}
    for name, asn in proposed.items():
        row = held.device_row(name)
        wishes[name] = Wish(asn, row.asn, row.line) if row else Wish(asn)
    return hold_numbers(held, Pool("AS", held.site.as_numbers, ("as_numbers",)), wishes)
