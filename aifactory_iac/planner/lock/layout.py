"""What a lock settles before anything is sized: a fabric that is built never gets smaller."""

from dataclasses import replace

from netaddr import IPSet

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.planner.addressing.scheme import LOOPBACK_LENGTH
from aifactory_iac.planner.lock.survey import Survey
from aifactory_iac.planner.patterns import IDS
from aifactory_iac.planner.servers import Servers
from aifactory_iac.planner.shape import DoesNotFitError, Shape
from aifactory_iac.planner.sizing import size_site
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.group_numbers import (
    has_draft_numbers,
    with_another_architecture,
)
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.spec import SiteSpec


def as_built(spec: SiteSpec, lock: Lock) -> SiteSpec:
    if not lock.folder:
        return spec
    spec = replace(spec, reserved=_still_reserved(spec, lock))
    if with_another_architecture([spec.first], lock):
        return spec
    retired = (_with_its_storage(spec, lock, own) for own in spec.groups if own.is_retired)
    return replace(spec.with_groups(*retired), built=Survey(spec, lock).built())


def is_as_drafted(shape: Shape, resolved: SiteSpec) -> bool:
    """Whether the lock has changed no count, and no number of a group, a unit or a pod."""
    spec = shape.spec
    if not has_draft_numbers(spec.site, spec.groups) or spec.reserved != resolved.reserved:
        return False
    if spec.built == resolved.built:
        return True
    fresh = (replace(c, numbering=c.numbering._replace(storage_servers=())) for c in spec.groups)
    try:
        draft = size_site(resolved)
    except DoesNotFitError:
        return False
    shares = Servers(resolved.with_groups(*fresh)).shares
    return (draft.fabrics, draft.layout, shares) == (
        shape.fabrics,
        shape.layout,
        shape.servers.shares,
    )


def _with_its_storage(spec: SiteSpec, lock: Lock, retired: ComputeGroup) -> ComputeGroup:
    """Only those servers that were built."""
    ids, growing = {row.id for row in lock.devices}, Servers(spec).growing
    numbers = retired.numbering.storage_servers
    built = [
        n for n in numbers if growing and IDS["storage"].format(group=growing.name, index=n) in ids
    ]
    return replace(retired, numbering=retired.numbering._replace(storage_servers=built))


def _still_reserved(spec: SiteSpec, lock: Lock) -> tuple[Prefix, ...]:
    """Inside a locked subnet, a reservation only withholds its addresses."""
    if not spec.reserved:
        return ()
    prefixes = {row.prefix for row in lock.subnets if row.prefix}
    lengths = (row.address for row in lock.addresses)
    prefixes |= {Prefix.around(ip, length) for ip, length in lengths if 0 < length < 31}
    loopbacks = (row.address[0] for row in lock.addresses if row.interface == "lo")
    prefixes |= {Prefix.around(ip, LOOPBACK_LENGTH) for ip in loopbacks}
    outside = IPSet(own.cidr for own in spec.reserved) - IPSet(own.cidr for own in prefixes)
    return tuple(map(Prefix.of, outside.iter_cidrs()))
