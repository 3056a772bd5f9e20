"""A plan in figures and sentences, the same on a terminal and in the plan's README."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import counted, figure
from aifactory_iac.plan import Device, Network, Plan, PoolUse, Purpose
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.review.caveats import Caveat, caveats_of
from aifactory_iac.review.rows import group_row, ranges
from aifactory_iac.review.tenants import TenantSummary, summarize_tenant
from aifactory_iac.site import ComputeGroup

_EQUIPMENT: dict[str, str] = {
    Role.SUPPORT: "support server",
    Role.STORAGE: "storage server",
    Role.EDGE: "customer router",
    Role.NVLINK_SWITCH: "NVLink switch tray",
    Role.POWER_SHELF: "power shelf",
    Role.CDU: "CDU",
    Role.UFM: "UFM appliance",
}
GROUP_HEADINGS = (
    *("group", "architecture", "server", ">nodes", ">GPUs"),
    *("units", "pods", "east-west"),
)

Links = Counter[tuple[Network, Purpose]]


@dataclass(frozen=True, slots=True)
class NetworkSummary:
    network: str
    switch_models: list[str]
    leaves: int
    spines: int
    cores: int
    server_links: int
    switch_links: int


@dataclass(frozen=True, slots=True)
class PoolSummary:
    network: str
    prefix: str
    addresses: int
    percent_in_subnets: float
    needs: str
    """The smallest prefix that would do, at the size of `grow_to`."""


@dataclass(frozen=True, slots=True)
class TierSummary:
    """The most that any switch of the tier holds. For InfiniBand, the routes are LIDs."""

    network: str
    role: str
    routes: int
    route_limit: int | None
    neighbours: int
    neighbour_limit: int | None
    bgp_sessions: int
    group: str | None
    """The compute group, for east-west."""


@dataclass(frozen=True, slots=True)
class GrowthCost:
    network: str
    role: str
    switches: int


@dataclass(frozen=True, slots=True)
class GroupSummary:
    name: str
    architecture: str
    server: str
    units: int
    nodes: int
    gpus: int
    pods: int
    unit_numbers: list[int]
    pod_numbers: list[int]
    planes: int
    grow_to: int | None
    layout: str
    infiniband: bool
    east_west: NetworkSummary | None
    storage_fabric_gbytes_per_node: float | None


@dataclass(frozen=True, slots=True)
class Summary:
    """Counts are of the whole site. What cannot be added up is the first group's."""

    name: str
    architecture: str
    units: int
    nodes: int
    gpus: int
    pods: int
    grow_to: int | None
    layout: str
    planes: int
    groups: list[GroupSummary]
    tenants: list[TenantSummary]
    networks: list[NetworkSummary]
    tiers: list[TierSummary]
    equipment: dict[str, int]
    cables: int
    racks: int
    power_kw: float
    uplink_gbps_per_gpu: float
    storage_gbps_per_gpu: float
    """In both, a node without GPUs counts as one."""
    storage_fabric_gbytes_per_node: float | None
    """On storage's own switches, what all nodes can move at once."""
    pools: list[PoolSummary]
    added_by_grow_to: list[GrowthCost]
    warnings: list[str]
    caveats: list[Caveat]


@cached_per_plan
def summarize(plan: Plan) -> Summary:
    links: Links = Counter([(cable.network, cable.purpose) for cable in plan.cables])
    own_links = _east_west_links(plan, links)
    groups = [_group(plan, compute, own_links[compute.name]) for compute in plan.compute_groups]
    first = groups[0]
    shares = sum(compute.nodes * compute.shares for compute in plan.compute_groups)
    storage = (device for device in plan.devices if device.role is Role.STORAGE)
    storage_gbps = sum(
        p.gbps for d in storage for p in d.ports.values() if p.network is not Network.OOB
    )
    ips = sorted({address.ip for address in plan.addresses})
    return Summary(
        name=plan.site.name,
        architecture=first.architecture,
        units=sum(group.units for group in groups),
        nodes=sum(group.nodes for group in groups),
        gpus=sum(group.gpus for group in groups),
        pods=sum(group.pods for group in groups),
        grow_to=first.grow_to,
        layout=first.layout,
        planes=first.planes,
        groups=groups,
        tenants=[summarize_tenant(plan, tenant) for tenant in plan.tenants],
        networks=[
            _network(network, plan.switches, links)
            for network in Network
            if any(own is network for own, _ in links)
        ],
        tiers=[
            TierSummary(
                *(tier.network, tier.role, tier.routes, tier.model.routes),
                *(tier.neighbours, tier.model.neighbours, tier.sessions, tier.group or None),
            )
            for tier in plan.tiers
        ],
        equipment=dict(Counter(device.role for device in plan.devices if not device.is_switch)),
        cables=len(plan.cables),
        racks=len(plan.racks),
        power_kw=round(sum(device.chassis.power_kw for device in plan.devices), 1),
        uplink_gbps_per_gpu=_as_proven(
            links[Network.NORTH_SOUTH, Purpose.UPLINK] * plan.site.uplink.gbps / shares
        ),
        storage_gbps_per_gpu=_as_proven(storage_gbps / shares),
        storage_fabric_gbytes_per_node=first.storage_fabric_gbytes_per_node,
        pools=[_pool(plan, use, ips) for use in plan.pools],
        added_by_grow_to=[GrowthCost(*key, n) for key, n in plan.bought_for_growth.items()],
        warnings=list(plan.warnings),
        caveats=caveats_of(plan),
    )


def _as_proven(bandwidth: float) -> float:
    """Rounded as the proofs round it, or one page would give two figures."""
    return float(figure(bandwidth).replace(",", ""))


def _east_west_links(plan: Plan, links: Links) -> dict[str, Links]:
    """By compute group. A lone one has them all, which saves a pass over the cables."""
    if len(plan.compute_groups) == 1:
        return dict.fromkeys(plan.compute_group, links)
    own: dict[str, Links] = {name: Counter() for name in plan.compute_group}
    for cable in plan.cables:
        if cable.network is Network.EAST_WEST:
            own[plan.device[cable.a_device].compute][cable.network, cable.purpose] += 1
    return own


def _group(plan: Plan, compute: ComputeGroup, links: Links) -> GroupSummary:
    fabric = plan.storage.fabric
    switches = (switch for switch in plan.switches if switch.compute == compute.name)
    return GroupSummary(
        **group_row(compute),
        grow_to=compute.settings.grow_to,
        layout="consolidated" if plan.layout.consolidated == compute.name else "dedicated",
        infiniband=compute.rails_on_infiniband,
        east_west=_network(Network.EAST_WEST, switches, links) if compute.planes else None,
        storage_fabric_gbytes_per_node=_as_proven(fabric.gbytes_of(compute)) if fabric else None,
    )


def _network(network: Network, among: Iterable[Device], links: Links) -> NetworkSummary:
    switches = [switch for switch in among if switch.network == network]
    roles = Counter(switch.role for switch in switches)
    to_servers = (Purpose.RAIL, Purpose.SERVER, Purpose.MANAGEMENT)
    to_switches = (Purpose.FABRIC, Purpose.TRACKING, Purpose.UPLINK)
    return NetworkSummary(
        network=network,
        switch_models=list(dict.fromkeys(switch.model for switch in switches)),
        leaves=roles[Role.LEAF],
        spines=roles[Role.SPINE],
        cores=roles[Role.CORE],
        server_links=sum(links[network, purpose] for purpose in to_servers),
        switch_links=sum(links[network, purpose] for purpose in to_switches),
    )


def _pool(plan: Plan, use: PoolUse, ips: list[int]) -> PoolSummary:
    network, pool = use.network, use.prefix
    own = [subnet.prefix for subnet in plan.subnets if subnet.network is network]
    first, last = pool.first, pool.last
    allocated = sum([1 << (32 - length) for start, length in own if first <= start <= last])
    return PoolSummary(
        network=network,
        prefix=str(pool),
        addresses=bisect_right(ips, last) - bisect_left(ips, first),
        percent_in_subnets=round(100 * allocated / pool.size, 2),
        needs=f"/{use.shortest}",
    )


def noun_of(role: str) -> str:
    return _EQUIPMENT.get(role, role)


def architectures(summary: Summary) -> str:
    return ", ".join(dict.fromkeys(group.architecture for group in summary.groups))


def size_sentence(summary: Summary) -> str:
    nodes = counted(summary.nodes, "node")
    size = f"{counted(summary.gpus, 'GPU')} in {nodes}" if summary.gpus else f"{nodes} with no GPU"
    detail = "no east-west network"
    if len(summary.groups) > 1:
        detail = f"in {len(summary.groups)} compute groups"
    elif summary.planes:
        detail = f"{summary.layout} east-west with {counted(summary.planes, 'plane')}"
    return f"{size} ({counted(summary.units, 'unit')}, {counted(summary.pods, 'pod')}), {detail}."


def group_rows(summary: Summary) -> list[tuple[str | int, ...]]:
    """None for a site of one group, which its sentence describes."""
    if len(summary.groups) == 1:
        return []
    return [
        (
            *(group.name, group.architecture, group.server, group.nodes, group.gpus),
            *(ranges(group.unit_numbers), ranges(group.pod_numbers), _east_west_kind(group)),
        )
        for group in summary.groups
    ]


def _east_west_kind(group: GroupSummary) -> str:
    if not group.planes:
        return "none"
    if group.infiniband:
        return "InfiniBand"
    kind = "consolidated" if group.layout == "consolidated" else "Ethernet"
    return f"{kind}, {counted(group.planes, 'plane')}"


def fabrics(summary: Summary) -> Iterator[tuple[str, NetworkSummary]]:
    """Each network, and each east-west fabric with its group if the site has several groups."""
    for network in summary.networks:
        if network.network == Network.EAST_WEST and len(summary.groups) > 1:
            yield from ((own.name, own.east_west) for own in summary.groups if own.east_west)
        else:
            yield "", network


def of_group(thing: str, group: str | None) -> str:
    return f"{thing} of {group}" if group else thing


def tier_rows(summary: Summary) -> list[tuple[str, ...]]:
    def within(count: int, limit: int | None) -> str:
        return f"{count:,} of {limit:,}" if limit else f"{count:,}"

    return [
        (
            of_group(f"{tier.network} {tier.role}", tier.group if summary.groups[1:] else None),
            within(tier.routes, tier.route_limit) + ("" if tier.bgp_sessions else " LIDs"),
            within(tier.neighbours, tier.neighbour_limit) if tier.bgp_sessions else "",
            f"{tier.bgp_sessions or ''}",
        )
        for tier in summary.tiers
    ]


def fact_sentences(summary: Summary) -> list[str]:
    others = [
        counted(n, noun_of(role)) for role, n in summary.equipment.items() if role != Role.NODE
    ]
    return [
        f"Also {', '.join(others)}.",
        f"{counted(summary.cables, 'link')}, {counted(summary.racks, 'rack')},"
        f" {summary.power_kw:,g} kW.",
        *_tenant_sentences(summary),
        *_bandwidth_sentences(summary),
        *_growth_sentences(summary),
    ]


def _tenant_sentences(summary: Summary) -> Iterator[str]:
    if tenants := summary.tenants:
        given = sum(tenant.nodes for tenant in tenants)
        yield (
            f"{counted(len(tenants), 'tenant')} {'have' if tenants[1:] else 'has'}"
            f" {counted(given, 'node')}, and the operator keeps {summary.nodes - given:,}."
        )


def _bandwidth_sentences(summary: Summary) -> Iterator[str]:
    each = "a GPU" if summary.gpus else "a node"
    is_mixed = summary.gpus and not all(group.gpus for group in summary.groups)
    yield (
        f"The uplinks come to {summary.uplink_gbps_per_gpu:g} Gb/s {each},"
        f" and the storage servers' ports to {summary.storage_gbps_per_gpu:g}."
        + (" A node without GPUs counts as one." if is_mixed else "")
    )
    speeds = {group.name: group.storage_fabric_gbytes_per_node for group in summary.groups}
    if len(set(speeds.values())) > 1:
        by_group = ", ".join(f"{gbytes:g} GB/s in {name}" for name, gbytes in speeds.items())
        yield f"For each node, the storage switches carry {by_group}."
    elif gbytes := summary.storage_fabric_gbytes_per_node:
        yield f"The storage switches carry {gbytes:g} GB/s for each node."


def _growth_sentences(summary: Summary) -> Iterator[str]:
    sizes = [
        of_group(f"{group.grow_to:,} units", group.name if summary.groups[1:] else None)
        for group in summary.groups
        if group.grow_to and group.grow_to > group.units
    ]
    if sizes:
        added = [counted(c.switches, f"{c.network} {c.role}") for c in summary.added_by_grow_to]
        yield f"Laying out for {' and '.join(sizes)} adds {', '.join(added) or 'no switch'} today."
