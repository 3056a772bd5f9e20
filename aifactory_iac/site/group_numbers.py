"""The numbers of compute groups, their units and their pods: the lock's, or else the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice

from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.networks import Network
from aifactory_iac.site.compute import ComputeGroup, Numbering
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.lock.rows import MAX_GROUP_NUMBER, GroupRow
from aifactory_iac.site.model import Site

_MOST_UNITS = 100_000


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
        gone = (row for row in unclaimed.values() if is_built_as(row, architectures[key]))
        if row := next(gone, None):
            rows[key] = unclaimed.pop(row.name)
        elif number := next(free, 0):
            ids = {row.id or row.name for row in lock.groups if not row.retired}
            id_ = names[key] if names[key] not in ids else f"{names[key][:12]}{number}"
            rows[key] = GroupRow(0, names[key], number, id_, "", "", (), (), (), None, False)
        else:
            cause = f"a lock holds {MAX_GROUP_NUMBER} groups, with the retired ones"
            raise site.error((*key, "name"), cause, "Delete a retired one's row in groups.csv.")
    return rows


def is_built_as(row: GroupRow, architecture: str) -> bool:
    return row.architecture.lower() in ("", architecture.lower())


def numbering_of(row: GroupRow) -> Numbering:
    held = row.units, row.pods, row.storage_servers, row.east_west_pool
    return Numbering(row.id or row.name, row.number - 1, *held)


def numbered(groups: Sequence[ComputeGroup], lock: Lock) -> Iterator[ComputeGroup]:
    """The units and pods that a group gains follow the site's highest."""
    units = count(max((n for row in lock.groups for n in row.units), default=0) + 1)
    pods = count(max((n for row in lock.groups for n in row.pods), default=0) + 1)
    for compute in groups:
        own = compute.numbering
        if not compute.is_retired:
            own = own._replace(
                units=_extended(own.units, compute.design_units, units),
                pods=_extended(own.pods, compute.design_pods, pods),
            )
        yield replace(compute, numbering=own)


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


def _extended(own: Sequence[int], wanted: int, free: Iterator[int]) -> tuple[int, ...]:
    # A size past every limit is refused later, and is not to be counted out first.
    wanted = min(wanted, _MOST_UNITS)
    return (*own[:wanted], *islice(free, max(0, wanted - len(own))))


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
    first = holders.get("the number 1")
    if lock.groups and not (first and first.pods[:1] == (1,)):
        cause = "the group with the number 1 must start at pod 1, which has the shared equipment"
        raise lock.error((first or lock.groups[0]).line, cause, "Restore its row from Git.")
