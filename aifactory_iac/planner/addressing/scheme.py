"""The fixed numbers of the addressing scheme (docs/addressing.md).

Changing one renumbers sites that are already built.
"""

from functools import cache
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Subnet, SubnetKind, VrfName
from aifactory_iac.planner.shape import FabricId, Series
from aifactory_iac.site import ComputeGroup, Site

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
IPOIB_STORAGE_ID = "storage/ipoib"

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

    def vlan_of(self, compute: ComputeGroup) -> int:
        """Groups may share a pair, so the VLANs of later ones count down from the part's end."""
        return self.vlan - compute.number * (self.kind is SubnetKind.NODES)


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
_MOST_STORAGE_PORTS = 16


def edge_place(number: int) -> int:
    return number * _TURNS


@cache
def _subnet_id(*words: object) -> str:
    return "/".join(map(str, words)).lower().replace(" ", "-")


def rail_id(plane: int, rail: int, pod: int) -> str:
    return _subnet_id(Network.EAST_WEST, f"plane{plane}-rail{rail}", f"pod{pod}")


def ipoib_id(compute: ComputeGroup, rail: int) -> str:
    return _subnet_id(
        Network.EAST_WEST, SubnetKind.IPOIB, f"{compute.numbering.id_prefix}rail{rail}"
    )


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
