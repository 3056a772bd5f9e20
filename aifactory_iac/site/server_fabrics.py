"""The fabrics that servers join over a switch pair: north-south, and storage if it has its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

from aifactory_iac.catalog import Architecture, BondedAdapter, Cages, SwitchModel
from aifactory_iac.common.networks import Network
from aifactory_iac.site.compute import ComputeGroup
from aifactory_iac.site.model import Site
from aifactory_iac.site.server_groups import ServerGroup

STORAGE_FABRIC_GBPS = 400
# A multiple of this has enough even divisors for the spine count to grow in small steps.
_UPLINK_STEP = 8
MOST_OVERSUBSCRIBED = 1.5
"""On north-south, for nodes on leaves that were designed for another group's."""


class NodePorts(NamedTuple):
    """How the nodes of one compute group join a fabric."""

    nodes_per_pair: int
    adapters: dict[Network, BondedAdapter]
    """By the network that they are for."""

    @property
    def gbps(self) -> int:
        """Of one node, to both switches."""
        return sum(adapter.ports * adapter.gbps for adapter in self.adapters.values())

    def cages(self, cages: Cages) -> int:
        """On each switch of a full pair."""
        banks = ((self.nodes_per_pair * a.ports // 2, a.gbps) for a in self.adapters.values())
        return sum(cages.needed(*bank) for bank in banks)


@dataclass(frozen=True, slots=True)
class ServerFabric:
    network: Network
    switch: SwitchModel
    gbps: int
    uplinks: int
    nodes: dict[int, NodePorts]
    """By the number of their compute group."""
    groups: tuple[ServerGroup, ...]
    """With the ports and speed that their servers have on this fabric."""

    def gbytes_of(self, compute: ComputeGroup) -> float:
        """What each node of a full pair can move while all the others do."""
        own = self.nodes[compute.number]
        return min(own.gbps, 2 * self.uplinks * self.gbps / own.nodes_per_pair) / 8


class StorageNetwork(NamedTuple):
    groups: tuple[ServerGroup, ...]
    fabric: ServerFabric | None
    """None where storage is a VLAN on north-south."""

    @property
    def on_infiniband(self) -> bool:
        return self.fabric is not None and self.fabric.switch.is_infiniband


def north_south_fabric(
    site: Site,
    computes: Sequence[ComputeGroup],
    switch: SwitchModel,
    groups: tuple[ServerGroup, ...],
    *,
    with_storage: bool,
) -> ServerFabric:
    design = computes[0].architecture.north_south
    groups = tuple(
        group for group in groups if with_storage or group.network is not Network.STORAGE
    )
    fabric = ServerFabric(Network.NORTH_SOUTH, switch, design.gbps, design.uplinks, {}, groups)
    for compute in computes:
        adapters = {Network.NORTH_SOUTH: compute.server.north_south}
        if with_storage and compute.server.storage:
            adapters[Network.STORAGE] = compute.server.storage
        own = NodePorts(compute.architecture.north_south.nodes_per_pair, adapters)
        gbps = own.gbps / MOST_OVERSUBSCRIBED
        fabric.nodes[compute.number] = _joining(site, fabric, compute, own, gbps)
    return fabric


def storage_fabric(
    site: Site,
    computes: Sequence[ComputeGroup],
    switch: SwitchModel,
    groups: tuple[ServerGroup, ...],
    gbytes_per_node: float,
) -> ServerFabric:
    """A server without storage ports of its own takes a second adapter like its first."""
    adapters = [compute.server.storage or compute.server.north_south for compute in computes]
    adapter, gbps = adapters[0], STORAGE_FABRIC_GBPS
    nodes = computes[0].architecture.nodes_per_storage_pair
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
    fabric = ServerFabric(Network.STORAGE, switch, gbps, uplinks, {}, members)
    for compute, its in zip(computes, adapters, strict=True):
        own = NodePorts(compute.architecture.nodes_per_storage_pair, {Network.STORAGE: its})
        promised = compute.architecture.storage.least_gbytes_per_node or 0
        wanted = min(own.gbps, 8 * max(gbytes_per_node, promised))
        fabric.nodes[compute.number] = _joining(site, fabric, compute, own, wanted)
    return fabric


def _joining(
    site: Site, fabric: ServerFabric, compute: ComputeGroup, usual: NodePorts, gbps: float
) -> NodePorts:
    """A later group has fewer nodes on a pair than usual, if the first one's leaves call for it.

    `gbps` is what each of them is to get through the uplinks.
    """
    if not compute.number or compute.is_retired:
        return usual
    switch, cages = fabric.switch, fabric.switch.cages[0]
    key = (*compute.key, "server" if compute.settings.server else "architecture")
    whose = f"the {compute.server.model} cannot join the {fabric.network} network"
    for adapter in usual.adapters.values():
        if adapter.gbps not in cages.splits:
            cause = f"{whose}: it has {adapter.gbps}G ports, and the {switch.model} has none"
            other = "`storage.fabric`" if switch.is_infiniband else "`switch`"
            raise site.error(
                key, cause, f"Give the group another `server`, or the site another {other}."
            )
    free = (
        cages.count - cages.needed(fabric.uplinks, fabric.gbps)
        if fabric.gbps in cages.splits
        else 0
    )
    for nodes in range(usual.nodes_per_pair, 0, -1):
        own = usual._replace(nodes_per_pair=nodes)
        is_even = not compute.architecture.nodes_per_pod % nodes
        if (
            is_even
            and own.cages(cages) <= free
            and nodes * gbps <= 2 * fabric.uplinks * fabric.gbps
        ):
            return own
    cause = f"{whose}: a leaf has neither the ports nor the uplinks for one"
    raise site.error(key, cause, "Give the group another `server`, or the site another `switch`.")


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
