"""What a full pod holds, and so the sizes of its subnets. These too are fixed numbers."""

from collections.abc import Iterator, Mapping

from aifactory_iac.common.addresses import power_of_two
from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing.scheme import (
    BMCS,
    FABRICS,
    FIRST_HOST,
    HOSTS,
    IN_BAND,
    NODE_STORAGE,
    RACK_PARTS,
    SWITCHES,
    PodSubnet,
)
from aifactory_iac.planner.shape import FabricId, Series, ceil_div
from aifactory_iac.planner.sizing import east_west, oob
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.spec import SiteSpec

# For any speed and model of storage switch: so many spines for so many leaves.
_STORAGE_SPINES, _STORAGE_LEAVES = 48, 32


class PodRoom:
    """What a full pod holds, whatever the site's size and layout."""

    def __init__(self, spec: SiteSpec, compute: ComputeGroup) -> None:
        architecture = compute.architecture
        nodes = architecture.nodes_per_pod
        self.switch_offsets: dict[tuple[FabricId, Series], int] = {}
        switches = 0
        for fabric, series, count in _pod_switches(spec, compute):
            self.switch_offsets[fabric, series] = switches
            switches += count

        self.bmc_ports = [p for p, kind in compute.server.management.items() if kind != "host"]
        self.racks = self.rack_ports = 0
        if rack := architecture.integrated_rack:
            self.racks = nodes // len(rack.nodes)
            self.rack_ports = compute.rack_part_ports

        leaves = _leaves(spec.north_south, compute)
        oob_leaves = oob.node_leaves_per_pod(compute) + oob.AUX_LEAVES_PER_POD
        self.sizes = {
            IN_BAND: subnet_size(nodes, leaves),
            NODE_STORAGE: subnet_size(nodes, max(leaves, _storage_leaves(spec, compute))),
            SWITCHES: subnet_size(switches, oob_leaves),
            BMCS: subnet_size(nodes * len(self.bmc_ports), oob_leaves),
            HOSTS: subnet_size(nodes, oob_leaves),
        }
        if self.rack_ports:
            self.sizes[RACK_PARTS] = subnet_size(self.racks * self.rack_ports, oob_leaves)

        self.arm_sides = compute.arm_sides
        self.bmcs = nodes * len(self.bmc_ports)
        arms = nodes * len(self.arm_sides)
        fits = subnet_size(self.bmcs + arms, oob_leaves) == self.sizes[BMCS]
        self.arm_subnet_size = 0 if fits else subnet_size(arms, oob_leaves)

    def block(self, network: Network) -> tuple[int, dict[PodSubnet, int]]:
        """The size of a pod's block in a pool, and each subnet's offset in it, largest first."""
        kinds = sorted(
            (k for k in self.sizes if k.network is network), key=lambda k: -self.sizes[k]
        )
        offsets, end = {}, 0
        for kind in kinds:
            offsets[kind] = end
            end += self.sizes[kind]
        largest = self.sizes[kinds[0]]
        return ceil_div(end, largest) * largest, offsets


Rooms = Mapping[int, PodRoom]
"""By the number of each compute group."""


def subnet_size(hosts: int, switches: int) -> int:
    return power_of_two(FIRST_HOST + hosts + switches + 1)


def _pod_switches(spec: SiteSpec, compute: ComputeGroup) -> Iterator[tuple[FabricId, Series, int]]:
    """The most switches of each series that one pod can have."""
    north_south, storage, management, *_ = FABRICS

    def spines(leaves: int, uplinks: int, gbps: int) -> int:
        return uplinks * ceil_div(leaves, spec.switch.half_radix(gbps))

    design, leaves = spec.north_south, _leaves(spec.north_south, compute)
    yield north_south, Series.LEAF, leaves
    yield north_south, Series.SPINE, spines(leaves, design.uplinks, design.gbps)
    leaves = _storage_leaves(spec, compute)
    yield storage, Series.LEAF, leaves
    yield storage, Series.SPINE, _STORAGE_SPINES * ceil_div(leaves, _STORAGE_LEAVES)
    leaves = oob.node_leaves_per_pod(compute)
    yield management, Series.LEAF, leaves
    yield management, Series.AUX, oob.AUX_LEAVES_PER_POD
    yield (
        management,
        Series.SPINE,
        spines(leaves + oob.AUX_LEAVES_PER_POD, 2, spec.design.oob.gbps),
    )
    if compute.planes and (rails := compute.architecture.east_west):
        leaves, most_spines = east_west.most_in_a_pod(compute)
        # A site of one plane keeps room for a second.
        for plane in range(1, max(compute.planes, min(2, max(rails.planes))) + 1):
            fabric = FabricId(Network.EAST_WEST, plane, compute.number)
            yield fabric, Series.LEAF, leaves
            yield fabric, Series.SPINE, most_spines


def _storage_leaves(spec: SiteSpec, compute: ComputeGroup) -> int:
    if spec.storage.fabric:
        return _leaves(spec.storage.fabric, compute)
    return 2 * compute.architecture.nodes_per_pod // compute.architecture.nodes_per_storage_pair


def _leaves(fabric: ServerFabric, compute: ComputeGroup) -> int:
    return 2 * compute.architecture.nodes_per_pod // fabric.nodes[compute.number].nodes_per_pair
