"""The fabrics that servers join over a switch pair: north-south, and storage if it has its own."""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

from aifactory_iac.catalog import Architecture, BondedAdapter, ServerModel, SwitchModel
from aifactory_iac.common.networks import Network
from aifactory_iac.site.model import Site
from aifactory_iac.site.server_groups import ServerGroup

STORAGE_FABRIC_GBPS = 400
# A multiple of this has enough even divisors for the spine count to grow in small steps.
_UPLINK_STEP = 8


@dataclass(frozen=True, slots=True)
class ServerFabric:
    network: Network
    switch: SwitchModel
    gbps: int
    uplinks: int
    nodes_per_pair: int
    node_ports: dict[Network, BondedAdapter]
    """By the network that they are for."""
    groups: tuple[ServerGroup, ...]
    """With the ports and speed that their servers have on this fabric."""

    @property
    def gbytes_per_node(self) -> float:
        """What each node of a full pair can move while all the others do."""
        own = sum(adapter.ports * adapter.gbps for adapter in self.node_ports.values())
        return min(own, 2 * self.uplinks * self.gbps / self.nodes_per_pair) / 8


class StorageNetwork(NamedTuple):
    groups: tuple[ServerGroup, ...]
    fabric: ServerFabric | None
    """None where storage is a VLAN on north-south."""

    @property
    def on_infiniband(self) -> bool:
        return self.fabric is not None and self.fabric.switch.is_infiniband


def north_south_fabric(
    architecture: Architecture,
    server: ServerModel,
    switch: SwitchModel,
    groups: tuple[ServerGroup, ...],
    *,
    with_storage: bool,
) -> ServerFabric:
    design, ports = architecture.north_south, {Network.NORTH_SOUTH: server.north_south}
    if with_storage and server.storage:
        ports[Network.STORAGE] = server.storage
    groups = tuple(
        group for group in groups if with_storage or group.network is not Network.STORAGE
    )
    return ServerFabric(
        Network.NORTH_SOUTH,
        switch,
        design.gbps,
        design.uplinks,
        design.nodes_per_pair,
        ports,
        groups,
    )


def storage_fabric(
    site: Site,
    architecture: Architecture,
    server: ServerModel,
    switch: SwitchModel,
    groups: tuple[ServerGroup, ...],
    gbytes_per_node: float,
) -> ServerFabric:
    """A server without storage ports of its own takes a second adapter like its first."""
    adapter, gbps = server.storage or server.north_south, STORAGE_FABRIC_GBPS
    nodes = architecture.nodes_per_storage_pair
    cages = switch.cages[0]
    for speed in {adapter.gbps, gbps} - set(cages.splits):
        cause = f"the {switch.model} has no {speed}G ports"
        raise site.error(("storage", "fabric"), cause, "Choose another kind of fabric.")

    free = cages.count - cages.needed(nodes * adapter.ports // 2, adapter.gbps)
    most_uplinks = cages.ports_in(free, gbps) // _UPLINK_STEP * _UPLINK_STEP
    most = min(adapter.ports * adapter.gbps, 2 * most_uplinks * gbps / nodes) / 8
    if most <= 0 or (site.storage.gbytes_per_node or 0) > most:
        cause = f"a node's links and its leaves' uplinks carry {max(most, 0):.3g} GB/s at most"
        raise site.error(("storage", "gbytes_per_node"), cause, "Lower it.")
    links = nodes * min(gbytes_per_node, most) * 8 / (2 * gbps)
    uplinks = _UPLINK_STEP * ceil(round(links / _UPLINK_STEP, 6))

    members = tuple(
        replace(group, ports=2, gbps=adapter.gbps, network=Network.STORAGE)
        if group.mounts_storage
        else group
        for group in groups
        if group.mounts_storage or group.network is Network.STORAGE
    )
    return ServerFabric(
        Network.STORAGE, switch, gbps, uplinks, nodes, {Network.STORAGE: adapter}, members
    )


class Bandwidth(NamedTuple):
    uplink_gbps_per_gpu: float
    storage_gbps_per_gpu: float
    storage_gbytes_per_node: float


# docs/architectures.md says which figures are NVIDIA's.
WORKLOADS = {
    "training": Bandwidth(25, 25, 40),
    "inference": Bandwidth(50, 12.5, 10),
    "rag": Bandwidth(50, 25, 20),
    "hpc": Bandwidth(25, 20, 25),
}
_NO_WORKLOAD = Bandwidth(0, 0, WORKLOADS["training"].storage_gbytes_per_node)


def bandwidth_of(site: Site, architecture: Architecture) -> Bandwidth:
    """A workload never lowers what the architecture reserves."""
    workload = WORKLOADS[site.workload] if site.workload else _NO_WORKLOAD
    design = architecture.north_south
    return Bandwidth(
        site.uplink.gbps_per_gpu or max(design.uplink_gbps_per_gpu, workload.uplink_gbps_per_gpu),
        site.storage.gbps_per_gpu
        or max(design.storage_gbps_per_gpu, workload.storage_gbps_per_gpu),
        site.storage.gbytes_per_node
        or max(architecture.storage.gbytes_per_node or 0, workload.storage_gbytes_per_node),
    )
