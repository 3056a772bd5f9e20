"""The numbers of compute groups, their units and their pods: the lock's, or else the next."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice

from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.networks import Network
from aifactory_iac.site.compute import ComputeGroup, Numbering
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.lock.rows import MAX_GROUP_NUMBER, GroupRow
from aifactory_iac.site.model import Site

_MOST_UNITS = 100_000
_FIRST_NODE = "u001-n01"


def rows_of(
    site: Site, lock: Lock, architectures: Mapping[KeyPath, str]
) -> dict[KeyPath, GroupRow]:
    """Each group's row, which for a new group has only its name and number.

    A new name for the architecture of a group that has gone is a rename.
    """
    _require_distinct(lock)
    names = {key: group.name for key, group in site.groups.items()}
    unclaimed = {row.name: row for row in lock.groups if not row.retired}
    rows = {key: unclaimed.pop(name) for key, name in names.items() if name in unclaimed}
    taken = {row.number for row in lock.groups}
    free = (number for number in range(1, MAX_GROUP_NUMBER + 1) if number not in taken)
    for key in (key for key in names if key not in rows):
        gone = [row.name for row in unclaimed.values() if is_built_as(row, architectures[key])]
        alike = [k for k in names if k not in rows and architectures[k] == architectures[key]]
        if gone[1:] or (gone and alike[1:]):
            cause = f"it is not clear whether this is a new name for {' or '.join(gone)}"
            remedy = "Rename a group in a step of its own, and lock that first."
            raise site.error(_name_key(key), cause, remedy)
        if gone:
            rows[key] = unclaimed.pop(gone[0])
        elif number := next(free, 0):
            ids = {row.id or row.name for row in lock.groups if not row.retired}
            id_ = names[key] if names[key] not in ids else f"{names[key][:12]}{number}"
            rows[key] = GroupRow(0, names[key], number, id_, "", "", (), (), (), None, False)
        else:
            cause = f"a lock holds {MAX_GROUP_NUMBER} groups, with the retired ones"
            raise site.error(_name_key(key), cause, "Delete a retired one's row in groups.csv.")
    return rows


def _name_key(key: KeyPath) -> KeyPath:
    return (*key, "name") if key else ("group",)


def is_built_as(row: GroupRow, architecture: str) -> bool:
    return row.architecture.lower() in ("", architecture.lower())


def with_another_architecture(groups: Iterable[ComputeGroup], lock: Lock) -> list[ComputeGroup]:
    """Those that are locked with another architecture than they have now."""
    rows = {row.number - 1: row for row in lock.groups}
    return [
        c for c in groups if c.number in rows and not is_built_as(rows[c.number], c.architecture.id)
    ]


def numbering_of(row: GroupRow) -> Numbering:
    held = row.units, row.pods, row.storage_servers, row.east_west_pool
    return Numbering(row.id or row.name, row.number - 1, *held)


def numbered(groups: Sequence[ComputeGroup], lock: Lock) -> Iterator[ComputeGroup]:
    """What a group gains follows the site's highest. One whose row lost its numbers fills a gap."""
    units, pods = (
        _Free({n for row in lock.groups for n in getattr(row, own)}) for own in ("units", "pods")
    )
    ids = {row.id for row in lock.devices} if lock.groups else set()
    for compute in groups:
        own = compute.numbering
        if not compute.is_retired:
            is_built = not own.number or f"{own.id_prefix}{_FIRST_NODE}" in ids
            own = own._replace(
                units=units.extended(own.units, compute.design_units, is_built=is_built),
                pods=pods.extended(own.pods, compute.design_pods, is_built=is_built),
            )
        yield replace(compute, numbering=own)


class _Free:
    def __init__(self, taken: set[int]) -> None:
        highest = max(taken, default=0)
        self._gaps = (number for number in range(1, highest) if number not in taken)
        self._higher = count(highest + 1)

    def extended(self, own: Sequence[int], wanted: int, *, is_built: bool) -> tuple[int, ...]:
        # A size past every limit is refused later, and is not to be counted out first.
        wanted = min(wanted, _MOST_UNITS)
        free = chain(self._gaps, self._higher) if is_built and not own else self._higher
        return (*own[:wanted], *islice(free, max(0, wanted - len(own))))


def has_draft_numbers(site: Site, groups: Sequence[ComputeGroup]) -> bool:
    """Whether the site file alone would give each the same id, size, units and pods."""
    units = [unit for compute in groups for unit in compute.numbering.units]
    pods = [pod for compute in groups for pod in compute.numbering.pods]
    if any(own != list(range(1, len(own) + 1)) for own in (units, pods)):
        return False
    drafted = list(enumerate(group.name for group in site.groups.values()))
    return drafted == [(compute.number, compute.numbering.id) for compute in groups] and all(
        compute.design_units == max(compute.units, compute.settings.grow_to or 0)
        and compute.name == compute.numbering.id
        and compute.numbering.rail_pool in (None, site.pools.choice(Network.EAST_WEST.key).prefix)
        for compute in groups
    )


def _require_distinct(lock: Lock) -> None:
    holders: dict[str, GroupRow] = {}
    for row in lock.groups:
        claims = [f"the number {row.number}"]
        claims += [f"the group {row.name}", f"the id {row.id or row.name}"] * (not row.retired)
        claims += (f"unit {unit}" for unit in row.units)
        claims += (f"pod {pod}" for pod in row.pods)
        claims += (f"storage server {number}" for number in row.storage_servers)
        for claim in claims:
            if claim in holders:
                raise lock.clash(row.line, holders[claim].line, claim)
            holders[claim] = row
    for row in (
        r for r in lock.groups if (r.pods[:1] not in ((), (1,)) if r.number == 1 else 1 in r.pods)
    ):
        cause = "the group with the number 1 must start at pod 1, which has the shared equipment"
        raise lock.error(row.line, cause)
