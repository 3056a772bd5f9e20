"""Groups of support and storage servers, with their defaults and numbers filled in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from aifactory_iac.catalog import Appliance, Architecture
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.networks import Network, Role
from aifactory_iac.site.compute import ComputeGroup
from aifactory_iac.site.model import Site
from aifactory_iac.site.sections.servers import StorageGroup, SupportGroup

MAX_SUPPORT_SERVERS = 190
"""The two numbers after them are the first group's UFM appliances'. Others' count down."""
# A group starts at a multiple of this, so it can grow that far without moving the next.
_SPACING = 16
_ADMIN_SERVERS = 2
_STORAGE_PORTS = 4
_UFM_APPLIANCES = 2
DEFAULT_GBPS = 200
"""On a north-south switch that is slower, its fastest speed instead."""


@dataclass(frozen=True, slots=True, eq=False)
class ServerGroup:
    role: Role
    name: str
    key: KeyPath
    appliance: Appliance
    first: int
    """The number of its first server among all of its role, from 0."""
    count: int | None
    """None for the storage group that is sized by bandwidth."""
    ports: int
    gbps: int
    network: Network
    admin: bool = False
    mounts_storage: bool = False
    compute: int | None = None
    """For UFM, the number of the compute group whose fabric it manages."""


def support_groups(
    site: Site,
    architecture: Architecture,
    server: Appliance,
    ufms: Sequence[ServerGroup],
    gbps: int,
    *,
    storage_fabric: bool,
) -> tuple[ServerGroup, ...]:
    design = architecture.north_south
    wanted = site.support
    if wanted is None:
        wanted = (SupportGroup(name="admin", count=_ADMIN_SERVERS, admin=True),)
        if others := design.support_servers - _ADMIN_SERVERS:
            wanted += (SupportGroup(name="support", count=others, storage=not storage_fabric),)
    if not any(group.admin for group in wanted):
        remedy = "Add `admin: true` to the group that provisions the site."
        raise site.error(("support",), "no server is marked `admin`, so none reaches a BMC", remedy)
    groups = tuple(
        _numbered(Role.SUPPORT, ("support",), wanted, server, design.support_ports, gbps)
    )
    most = support_numbers(ufms)[-1]
    for group in groups:
        if group.first + (group.count or 0) > most:
            cause = f"its servers would be numbered past {most}, the limit"
            remedy = f"Groups start {_SPACING} apart: use fewer, or set `first` to close the gaps."
            raise site.error(group.key, cause, remedy)
    _refuse_clashes(site, groups)
    return (*groups, *ufms)


def support_numbers(groups: Iterable[ServerGroup]) -> range:
    """Those below the UFM appliances', from 1."""
    ufms = (group.first for group in groups if group.role is Role.UFM)
    return range(1, min(ufms, default=MAX_SUPPORT_SERVERS) + 1)


def ufm_group(appliance: Appliance, compute: ComputeGroup, gbps: int) -> ServerGroup:
    return ServerGroup(
        role=Role.UFM,
        name="ufm",
        key=(*compute.key, "architecture"),
        appliance=appliance,
        first=MAX_SUPPORT_SERVERS - _UFM_APPLIANCES * compute.number,
        count=_UFM_APPLIANCES,
        ports=2,
        gbps=gbps,
        network=Network.NORTH_SOUTH,
        compute=compute.number,
    )


def storage_groups(
    site: Site, server: Appliance, gbps: int, storage_gbps: int
) -> tuple[ServerGroup, ...]:
    wanted = site.storage.groups
    if wanted is None:
        wanted = (StorageGroup(name="storage"),)
    groups = tuple(
        _numbered(
            Role.STORAGE, ("storage", "groups"), wanted, server, _STORAGE_PORTS, gbps, storage_gbps
        )
    )
    for second in [group for group in groups if group.count is None][1:2]:
        remedy = "Only one group can be sized by bandwidth. Give this one a `count`."
        raise site.error(second.key, "a second group has no `count`", remedy)
    _refuse_clashes(site, groups)
    return groups


def _numbered(
    role: Role,
    key: KeyPath,
    wanted: Sequence[SupportGroup] | Sequence[StorageGroup],
    server: Appliance,
    default_ports: int,
    gbps: int,
    storage_gbps: int = DEFAULT_GBPS,
) -> Iterator[ServerGroup]:
    following = 0
    # The group without a count grows with the site, so it comes last.
    for index in sorted(range(len(wanted)), key=lambda i: wanted[i].count is None):
        group = wanted[index]
        first = group.first - 1 if group.first else following
        following = max(following, -(-(first + (group.count or 0)) // _SPACING) * _SPACING)
        own = group.model_dump(include={"height_u", "power_kw", "weight_kg"}, exclude_none=True)
        network = Network(group.network) if isinstance(group, StorageGroup) else Network.NORTH_SOUTH
        yield ServerGroup(
            role=role,
            name=group.name,
            key=(*key, index),
            appliance=server.model_copy(update=own),
            first=first,
            count=group.count,
            ports=group.ports or default_ports,
            gbps=group.gbps or (storage_gbps if network is Network.STORAGE else gbps),
            network=network,
            admin=isinstance(group, SupportGroup) and group.admin,
            mounts_storage=isinstance(group, SupportGroup) and group.storage,
        )


def _refuse_clashes(site: Site, groups: Sequence[ServerGroup]) -> None:
    for one, other in combinations(groups, 2):
        if one.name == other.name:
            raise site.error((*other.key, "name"), "this name is used twice", "Rename one group.")
        lower, upper = sorted((one, other), key=lambda group: group.first)
        if lower.count is None or lower.first + lower.count > upper.first:
            cause = f"its servers' numbers run into those of `{one.name}`"
            raise site.error((*other.key, "first"), cause, "Raise or remove `first`.")
