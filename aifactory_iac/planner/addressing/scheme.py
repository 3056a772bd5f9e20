"""The fixed numbers of the addressing scheme (docs/addressing.md).

Changing one renumbers sites that are already built.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix, power_of_two
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Subnet, SubnetKind, VrfName
from aifactory_iac.planner.shape import FabricId, Series, ceil_div
from aifactory_iac.planner.sizing import east_west, oob
from aifactory_iac.site import Site
from aifactory_iac.site.spec import SiteSpec

FIRST_HOST = 11
"""The gateway is a subnet's first address, and the next nine are left to the site."""
FIRST_DENSE_HOST = 2
SHARED_SIZE = 256
SHARED_HOSTS = 192
LOOPBACK_BLOCK, LOOPBACK_LENGTH = 16, 28
LOOPBACK_SHARE = 16
"""Loopbacks have the top sixteenth of a pool."""
SHARED_SHARE, SHARED_AT_LEAST = 4, 6 * SHARED_SIZE
"""Subnets of Arm sides count down from below the top quarter of the pool, or these addresses."""
LARGEST_IPOIB_RAIL = 1 << 16
LARGEST_IPOIB_STORAGE = 1 << 18
LOAD_BALANCERS = 16
VNIS_PER_POD = 10_000

FABRICS = (
    FabricId(Network.NORTH_SOUTH),
    FabricId(Network.STORAGE),
    FabricId(Network.OOB),
    FabricId(Network.EAST_WEST, 1),
    FabricId(Network.EAST_WEST, 2),
)
AS_PARTS = 30
"""The AS range has this many equal parts, one for each series of each of those fabrics."""
VLAN_ORDER = (Network.NORTH_SOUTH, Network.STORAGE, Network.OOB, Network.EAST_WEST)

# Offsets within a network's part of the VLAN range.
VRF_VLANS = {
    VrfName.INBAND: (Network.NORTH_SOUTH, 1),
    VrfName.EXIT: (Network.NORTH_SOUTH, 2),
    VrfName.STORAGE: (Network.STORAGE, 1),
    VrfName.OOB: (Network.OOB, 4),
    VrfName.HOSTS: (Network.OOB, 5),
    VrfName.GPU: (Network.EAST_WEST, 0),
}
FIRST_EXTRA_VRF_VLAN = 3
FIRST_RAIL_VLAN = 1
FIRST_SHARED_VLAN = 10


class PodSubnet(NamedTuple):
    """A subnet that every pod has."""

    network: Network
    kind: SubnetKind
    vrf: str
    vlan: int

    def id(self, pod: int) -> str:
        return _subnet_id(self.network, self.kind, f"pod{pod}")


IN_BAND = PodSubnet(Network.NORTH_SOUTH, SubnetKind.NODES, VrfName.INBAND, 0)
NODE_STORAGE = PodSubnet(Network.STORAGE, SubnetKind.NODES, VrfName.STORAGE, 0)
SWITCHES = PodSubnet(Network.OOB, SubnetKind.SWITCHES, VrfName.OOB, 0)
BMCS = PodSubnet(Network.OOB, SubnetKind.NODE_BMCS, VrfName.OOB, 1)
HOSTS = PodSubnet(Network.OOB, SubnetKind.NODE_HOSTS, VrfName.HOSTS, 2)
ARM_SIDES = BMCS._replace(kind=SubnetKind.ARM_SIDES)
"""A second subnet in that VLAN, for a server whose Arm sides do not fit after the BMCs."""
RACK_PARTS = PodSubnet(Network.OOB, SubnetKind.RACK_EQUIPMENT, VrfName.OOB, 3)


class SharedSubnets(NamedTuple):
    """Subnets of pod 0: blocks `first`, `first + step`, ... from the top of the pool."""

    network: Network
    kind: SubnetKind
    vrf: str
    first: int
    step: int = 1

    def block(self, place: int) -> int:
        return self.first + place // SHARED_HOSTS * self.step

    def id(self, block: int) -> str:
        return _subnet_id(self.network, self.kind, (block - self.first) // self.step + 1)

    def in_block(self, block: int) -> PodSubnet:
        return PodSubnet(self.network, self.kind, self.vrf, FIRST_SHARED_VLAN + block)


SUPPORT_IN_BAND = SharedSubnets(Network.NORTH_SOUTH, SubnetKind.SUPPORT_SERVERS, VrfName.INBAND, 0)
FIREWALLS = SharedSubnets(Network.NORTH_SOUTH, SubnetKind.FIREWALLS, VrfName.EXIT, 1)
STORAGE_IN_BAND = SharedSubnets(Network.NORTH_SOUTH, SubnetKind.STORAGE_SERVERS, VrfName.INBAND, 2)
SUPPORT_STORAGE = SharedSubnets(Network.STORAGE, SubnetKind.SUPPORT_SERVERS, VrfName.STORAGE, 0)
STORAGE_SERVERS = SharedSubnets(Network.STORAGE, SubnetKind.STORAGE_SERVERS, VrfName.STORAGE, 1)
ADMIN = SharedSubnets(Network.OOB, SubnetKind.ADMIN_SERVERS, VrfName.OOB, 0)
SUPPORT_HOSTS = SharedSubnets(Network.OOB, SubnetKind.SUPPORT_HOSTS, VrfName.HOSTS, 1)
SUPPORT_BMCS = SharedSubnets(Network.OOB, SubnetKind.SUPPORT_BMCS, VrfName.OOB, 2)
SHARED_SWITCHES = SharedSubnets(Network.OOB, SubnetKind.SHARED_SWITCHES, VrfName.OOB, 3, step=2)
STORAGE_BMCS = SharedSubnets(Network.OOB, SubnetKind.STORAGE_BMCS, VrfName.OOB, 4, step=2)

# The series of pod 0 take turns in SHARED_SWITCHES, after the edge routers.
_SHARED_SERIES = (
    *((fabric, Series.CORE) for fabric in FABRICS),
    *((f, series) for f in FABRICS[:3] for series in (Series.SHARED_LEAF, Series.SHARED_SPINE)),
)
_TURNS = 12
# For any speed and model of storage switch: so many spines for so many leaves.
_STORAGE_SPINES, _STORAGE_LEAVES = 48, 32
_MOST_STORAGE_PORTS = 16


def edge_place(number: int) -> int:
    return number * _TURNS


@cache
def _subnet_id(*words: object) -> str:
    return "/".join(map(str, words)).lower().replace(" ", "-")


def rail_id(plane: int, rail: int, pod: int) -> str:
    return _subnet_id(Network.EAST_WEST, f"plane{plane}-rail{rail}", f"pod{pod}")


def ipoib_id(network: Network, rail: int) -> str:
    return _subnet_id(network, SubnetKind.IPOIB, *([f"rail{rail}"] if rail else []))


def extra_vlan_id(name: str) -> str:
    return _subnet_id(SubnetKind.EXTRA_VLAN, name)


def kept_in(subnet: SharedSubnets | Subnet, site: Site) -> int:
    """The addresses that are no device's: OOB's next hop and two leases, or Kubernetes's."""
    if subnet.kind is SubnetKind.ADMIN_SERVERS:
        return 3
    is_in_band = (subnet.network, subnet.kind) == SUPPORT_IN_BAND[:2]
    return 1 + LOAD_BALANCERS if is_in_band and site.has_kubernetes else 0


def first_kept(prefix: Prefix, after: int = 0) -> int:
    """Where those start: `after` more past the hosts of a /24, or else before the hosts."""
    is_usual = prefix.size >= SHARED_SIZE
    return prefix.first + (FIRST_HOST + SHARED_HOSTS + after if is_usual else FIRST_DENSE_HOST)


def shared_switch_place(fabric: FabricId, series: Series, number: int) -> int:
    return number * _TURNS + 1 + _SHARED_SERIES.index((fabric, series))


def ipoib_place(role: Role, number: int) -> int:
    """A shared server's first port, counted down from the top of the storage subnet."""
    if role is Role.SUPPORT:
        return 2 * number
    return 2 * SHARED_HOSTS + _MOST_STORAGE_PORTS * number


def loopback_slot(series: Series, number: int) -> int:
    """Counted down from the top of the pool, whose last address stays unused."""
    return 1 + number * len(Series) + series


class PodRoom:
    """What a full pod holds, whatever the site's size and layout."""

    def __init__(self, spec: SiteSpec) -> None:
        architecture = spec.compute.architecture
        nodes = architecture.nodes_per_pod
        self.switch_offsets: dict[tuple[FabricId, Series], int] = {}
        switches = 0
        for fabric, series, count in _pod_switches(spec):
            self.switch_offsets[fabric, series] = switches
            switches += count

        self.bmc_ports = [p for p, kind in spec.compute.server.management.items() if kind != "host"]
        self.racks = self.rack_ports = 0
        if rack := architecture.integrated_rack:
            self.racks = nodes // len(rack.nodes)
            self.rack_ports = spec.compute.rack_part_ports

        leaves = 2 * nodes // architecture.north_south.nodes_per_pair
        oob_leaves = oob.node_leaves_per_pod(spec) + oob.AUX_LEAVES_PER_POD
        self.sizes = {
            IN_BAND: subnet_size(nodes, leaves),
            NODE_STORAGE: subnet_size(nodes, max(leaves, _storage_leaves(spec))),
            SWITCHES: subnet_size(switches, oob_leaves),
            BMCS: subnet_size(nodes * len(self.bmc_ports), oob_leaves),
            HOSTS: subnet_size(nodes, oob_leaves),
        }
        if self.rack_ports:
            self.sizes[RACK_PARTS] = subnet_size(self.racks * self.rack_ports, oob_leaves)

        self.arm_sides = spec.compute.arm_sides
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


def subnet_size(hosts: int, switches: int) -> int:
    return power_of_two(FIRST_HOST + hosts + switches + 1)


def _pod_switches(spec: SiteSpec) -> Iterator[tuple[FabricId, Series, int]]:
    """The most switches of each series that one pod can have."""
    architecture = spec.compute.architecture
    north_south, storage, management, *planes = FABRICS
    nodes = architecture.nodes_per_pod

    def spines(leaves: int, uplinks: int, gbps: int) -> int:
        return uplinks * ceil_div(leaves, spec.switch.half_radix(gbps))

    design = architecture.north_south
    leaves = 2 * nodes // design.nodes_per_pair
    yield north_south, Series.LEAF, leaves
    yield north_south, Series.SPINE, spines(leaves, design.uplinks, design.gbps)
    leaves = _storage_leaves(spec)
    yield storage, Series.LEAF, leaves
    yield storage, Series.SPINE, _STORAGE_SPINES * ceil_div(leaves, _STORAGE_LEAVES)
    leaves = oob.node_leaves_per_pod(spec)
    yield management, Series.LEAF, leaves
    yield management, Series.AUX, oob.AUX_LEAVES_PER_POD
    yield (
        management,
        Series.SPINE,
        spines(leaves + oob.AUX_LEAVES_PER_POD, 2, architecture.oob.gbps),
    )
    if architecture.east_west:
        leaves, most_spines = east_west.most_in_a_pod(spec)
        for plane in planes[: max(architecture.east_west.planes)]:
            yield plane, Series.LEAF, leaves
            yield plane, Series.SPINE, most_spines


def _storage_leaves(spec: SiteSpec) -> int:
    architecture = spec.compute.architecture
    return 2 * architecture.nodes_per_pod // architecture.nodes_per_storage_pair
