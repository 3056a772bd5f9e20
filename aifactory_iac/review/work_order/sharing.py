"""Two plans in little more than the memory of one."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from aifactory_iac.plan import Plan, Today
from aifactory_iac.planner.optics import Optics

Record = TypeVar("Record", bound=Hashable)


def with_records_of(other: Plan, plan: Plan) -> Plan:
    """A plan equal to `plan` that holds the other's record wherever the two have the same.

    That frees its own, and two lists of the very same records are quick to compare.
    """
    cables, subnets = _taking_from(other.cables), _taking_from(other.subnets)
    addresses, attachments = _taking_from(other.addresses), _taking_from(other.attachments)

    def shared(own: Plan | Today) -> Today:
        tables = cables(own.cables), subnets(own.subnets), addresses(own.addresses)
        return Today(own.devices, own.racks, *tables, attachments(own.attachments))

    today = shared(plan)
    full_size = plan.full_size._replace(cables=cables(plan.full_size.cables))
    return replace(
        plan,
        cables=today.cables,
        subnets=today.subnets,
        addresses=today.addresses,
        attachments=today.attachments,
        full_size=full_size,
        with_absent=shared(plan.with_absent),
        cabling=Optics(plan.site, plan.cabling.parts_list, full_size, today),
        infiniband=tuple(own._replace(cables=cables(own.cables)) for own in plan.infiniband),
    )


def _taking_from(records: Sequence[Record]) -> Callable[[Sequence[Record]], tuple[Record, ...]]:
    known = cache(lambda: dict(zip(records, records, strict=True)))
    last = tuple(records), tuple(records)

    def taken(own: Sequence[Record]) -> tuple[Record, ...]:
        nonlocal last
        # A table is often the same as the other plan's, or as the one before.
        if (own := tuple(own)) != last[0]:
            last = own, tuple(map(known().get, own, own))
        return last[1]

    return taken
