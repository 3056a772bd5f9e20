"""A plan in figures and sentences, the same on a terminal and in the plan's README."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from operator import attrgetter

from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Network, Plan, PoolUse, Purpose

_EQUIPMENT: dict[str, str] = {
    Role.SUPPORT: "support server",
    Role.STORAGE: "storage server",
    Role.EDGE: "customer router",
    Role.NVLINK_SWITCH: "NVLink switch tray",
    Role.POWER_SHELF: "power shelf",
    Role.CDU: "CDU",
    Role.UFM: "UFM appliance",
}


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


@dataclass(frozen=True, slots=True)
class GrowthCost:
    network: str
    role: str
    switches: int


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    architecture: str
    units: int
    nodes: int
    gpus: int
    pods: int
    grow_to: int | None
    layout: str
    planes: int
    networks: list[NetworkSummary]
    tiers: list[TierSummary]
    equipment: dict[str, int]
    cables: int
    racks: int
    power_kw: float
    uplink_gbps_per_gpu: float
    storage_gbps_per_gpu: float
    storage_fabric_gbytes_per_node: float | None
    """On storage's own switches, what all nodes can move at once."""
    pools: list[PoolSummary]
    added_by_grow_to: list[GrowthCost]
    warnings: list[str]


def summarize(plan: Plan) -> Summary:
    [compute] = plan.compute_groups
    gpus, fabric = compute.gpus, plan.storage.fabric
    links = Counter(map(attrgetter("network", "purpose"), plan.cables))
    storage = (device for device in plan.devices if device.role is Role.STORAGE)
    storage_gbps = sum(
        p.gbps for d in storage for p in d.ports.values() if p.network is not Network.OOB
    )
    ips = sorted({address.ip for address in plan.addresses})
    return Summary(
        name=plan.site.name,
        architecture=compute.architecture.id,
        units=compute.units,
        nodes=compute.nodes,
        gpus=gpus,
        pods=max(device.pod for device in plan.nodes),
        grow_to=plan.site.grow_to,
        layout="consolidated" if plan.layout.consolidated else "dedicated",
        planes=compute.planes,
        networks=[_network(plan, n, links) for n in Network if any(k[0] is n for k in links)],
        tiers=[
            TierSummary(network, role, routes, model.routes, neighbours, model.neighbours, sessions)
            for network, role, model, routes, neighbours, sessions, _ in plan.tiers
        ],
        equipment=dict(Counter(device.role for device in plan.devices if not device.is_switch)),
        cables=len(plan.cables),
        racks=len(plan.racks),
        power_kw=round(sum(device.chassis.power_kw for device in plan.devices), 1),
        uplink_gbps_per_gpu=round(
            links[Network.NORTH_SOUTH, Purpose.UPLINK] * plan.site.uplink.gbps / gpus, 1
        ),
        storage_gbps_per_gpu=round(storage_gbps / gpus, 1),
        storage_fabric_gbytes_per_node=round(fabric.gbytes_of(compute), 1) if fabric else None,
        pools=[_pool(plan, use, ips) for use in plan.pools],
        added_by_grow_to=[GrowthCost(*key, n) for key, n in plan.bought_for_growth.items()],
        warnings=list(plan.warnings),
    )


def _network(
    plan: Plan, network: Network, links: Counter[tuple[Network, Purpose]]
) -> NetworkSummary:
    switches = [switch for switch in plan.switches if switch.network == network]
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


def size_sentence(summary: Summary) -> str:
    east_west = "no east-west network"
    if summary.planes:
        east_west = f"{summary.layout} east-west with {counted(summary.planes, 'plane')}"
    return (
        f"{counted(summary.gpus, 'GPU')} in {counted(summary.nodes, 'node')}"
        f" ({counted(summary.units, 'unit')}, {counted(summary.pods, 'pod')}), {east_west}."
    )


def tier_rows(summary: Summary) -> list[tuple[str, ...]]:
    def within(count: int, limit: int | None) -> str:
        return f"{count:,} of {limit:,}" if limit else f"{count:,}"

    return [
        (
            f"{tier.network} {tier.role}",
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
    lines = [
        f"Also {', '.join(others)}.",
        f"{counted(summary.cables, 'link')}, {counted(summary.racks, 'rack')},"
        f" {summary.power_kw:,g} kW.",
        f"The uplinks come to {summary.uplink_gbps_per_gpu:g} Gb/s a GPU,"
        f" and the storage servers' ports to {summary.storage_gbps_per_gpu:g}.",
    ]
    if gbytes := summary.storage_fabric_gbytes_per_node:
        lines.append(f"The storage switches carry {gbytes:g} GB/s for each node.")
    if summary.grow_to and summary.grow_to > summary.units:
        added = [counted(c.switches, f"{c.network} {c.role}") for c in summary.added_by_grow_to]
        today = ", ".join(added) or "no switch"
        lines.append(f"Laying out for {summary.grow_to:,} units adds {today} today.")
    return lines
