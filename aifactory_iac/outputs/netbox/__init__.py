"""The plan as NetBox's objects."""

from collections.abc import Iterator

from aifactory_iac.drivers.netbox import Record
from aifactory_iac.outputs.netbox import equipment, ipam, ports
from aifactory_iac.plan import Plan

__all__ = ["records", "tag_of"]


def tag_of(plan: Plan) -> str:
    return f"aifactory-{plan.slug}"


def records(plan: Plan) -> Iterator[Record]:
    for part in (equipment, ports, ipam):
        yield from part.records(plan)
