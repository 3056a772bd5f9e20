"""Two plans in little more than the memory of one."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from aifactory_iac.plan import Device, Plan, Today
from aifactory_iac.planner.optics import Optics

Record = TypeVar("Record", bound=Hashable)


def with_records_of(other: Plan, plan: Plan) -> Plan:
    """A plan equal to `plan` that holds the other's record wherever the two have the same.

    That frees its own, and two lists of the very same records are quick to compare.
    """
    own = plan.with_absent
    # One kind after the other, since the index of each takes memory.
    cables, all_cables, due_cables, *of_fabrics = _taken_from(
        other.cables,
        (plan.cables, plan.full_size.cables, own.cables, *(f.cables for f in plan.infiniband)),
    )
    subnets, due_subnets = _taken_from(other.subnets, (plan.subnets, own.subnets))
    addresses, due_addresses = _taken_from(other.addresses, (plan.addresses, own.addresses))
    attached, due_attached = _taken_from(other.attachments, (plan.attachments, own.attachments))
    devices, all_devices = _devices_from(other, (plan.devices, plan.full_size.devices))
    today = Today(devices, plan.racks, cables, subnets, addresses, attached)
    full_size = plan.full_size._replace(devices=all_devices, cables=all_cables)
    fabrics = zip(plan.infiniband, of_fabrics, strict=True)
    return replace(
        plan,
        devices=devices,
        cables=cables,
        subnets=subnets,
        addresses=addresses,
        attachments=attached,
        full_size=full_size,
        with_absent=Today(
            own.devices, own.racks, due_cables, due_subnets, due_addresses, due_attached
        ),
        cabling=Optics(plan.site, plan.cabling.parts_list, full_size, today),
        infiniband=tuple(fabric._replace(cables=links) for fabric, links in fabrics),
    )


def _devices_from(other: Plan, tables: Iterable[Sequence[Device]]) -> Iterator[tuple[Device, ...]]:
    """Comparing two models is slow, so each pair is compared once."""
    are_alike: dict[tuple[int, int], bool] = {}

    def taken(own: Device) -> Device:
        theirs = other.device.get(own.name, own)
        if (pair := (id(own.chassis), id(theirs.chassis))) not in are_alike:
            are_alike[pair] = own.chassis == theirs.chassis
        is_same = are_alike[pair] and own._replace(chassis=theirs.chassis) == theirs
        return theirs if is_same else own

    return (tuple(map(taken, table)) for table in tables)


def _taken_from(
    records: tuple[Record, ...], tables: Iterable[Sequence[Record]]
) -> Iterator[tuple[Record, ...]]:
    known = cache(lambda: dict(zip(records, records, strict=True)))
    # A table is often the same as the other plan's, or as an earlier one.
    done = [(records, records)]
    for table in map(tuple, tables):
        taken = next((taken for own, taken in reversed(done) if own == table), None)
        done.append((table, taken or tuple(map(known().get, table, table))))
        yield done[-1][1]
