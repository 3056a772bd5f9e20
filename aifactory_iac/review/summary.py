"""A plan in figures, as `aifactory plan` prints them."""

from collections import Counter
from dataclasses import dataclass

from aifactory_iac.plan import Network, Plan, PoolUse, Purpose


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
    blueprint, fabric = plan.blueprint, plan.blueprint.storage_fabric
    gpus = blueprint.nodes * blueprint.server.gpus
    links = Counter((cable.network, cable.purpose) for cable in plan.cables)
    storage = (d for d in plan.devices if d.role == "storage")
    storage_gbps = sum(
        c.gbps for d in storage for c in plan.cables_of[d.name] if c.network != "oob"
    )
    return Summary(
        name=plan.site.name,
        architecture=blueprint.architecture.id,
        units=blueprint.units,
        nodes=blueprint.nodes,
        gpus=gpus,
        pods=max(device.pod for device in plan.devices if device.role == "node"),
        grow_to=plan.site.grow_to,
        layout="consolidated" if plan.layout.consolidated else "dedicated",
        planes=blueprint.planes,
        networks=[_network(plan, n, links) for n in Network if any(k[0] is n for k in links)],
        tiers=[
            TierSummary(network, role, routes, model.routes, neighbours, model.neighbours, sessions)
            for network, role, model, routes, neighbours, sessions in plan.tiers
        ],
        equipment=dict(Counter(device.role for device in plan.devices if not device.is_switch)),
        cables=len(plan.cables),
        racks=len(plan.racks),
        power_kw=round(sum(device.chassis.power_kw for device in plan.devices), 1),
        uplink_gbps_per_gpu=round(
            links[Network.NORTH_SOUTH, Purpose.UPLINK] * plan.site.uplink.gbps / gpus, 1
        ),
        storage_gbps_per_gpu=round(storage_gbps / gpus, 1),
        storage_fabric_gbytes_per_node=round(fabric.gbytes_per_node, 1) if fabric else None,
        pools=[_pool(plan, use) for use in plan.pools],
        added_by_grow_to=[GrowthCost(*key, n) for key, n in plan.bought_for_growth.items()],
        warnings=list(plan.warnings),
    )


def _network(
    plan: Plan, network: Network, links: Counter[tuple[Network, Purpose]]
) -> NetworkSummary:
    switches = [switch for switch in plan.switches if switch.network == network]
    roles = Counter(switch.role for switch in switches)
    to_servers = (Purpose.RAIL, Purpose.SERVER, Purpose.MANAGEMENT)
    return NetworkSummary(
        network=network,
        switch_models=list(dict.fromkeys(switch.model for switch in switches)),
        leaves=roles["leaf"],
        spines=roles["spine"],
        cores=roles["core"],
        server_links=sum(links[network, purpose] for purpose in to_servers),
        switch_links=links[network, Purpose.FABRIC] + links[network, Purpose.UPLINK],
    )


def _pool(plan: Plan, use: PoolUse) -> PoolSummary:
    first, last = use.prefix.first, use.prefix.last
    allocated = sum(s.prefix.size for s in plan.subnets if first <= s.prefix.first <= last)
    return PoolSummary(
        network=use.network,
        prefix=str(use.prefix),
        addresses=len({a.ip for a in plan.addresses if first <= a.ip <= last}),
        percent_in_subnets=round(100 * allocated / use.prefix.size, 2),
        needs=f"/{use.shortest}",
    )
