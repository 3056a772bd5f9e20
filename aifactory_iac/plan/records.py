"""The rows of a plan. A number that does not apply is 0, and such a text is empty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from aifactory_iac.catalog import Chassis, Management, RackBudget, SwitchModel
from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.networks import Network, Role
from aifactory_iac.common.record import Record
from aifactory_iac.plan.filters import Filter


class Purpose(StrEnum):
    RAIL = "rail"
    SERVER = "server"
    FABRIC = "fabric"
    UPLINK = "uplink"
    MANAGEMENT = "management"
    TRACKING = "tracking"
    """From an OOB leaf to a switch of a lone pair. It carries nothing: only its state counts."""


class AddressKind(StrEnum):
    HOST = "host"
    LINK = "link"
    LOOPBACK = "loopback"
    GATEWAY = "gateway"


class VrfName(StrEnum):
    DEFAULT = "default"
    GPU = "GPU"
    INBAND = "INBAND"
    STORAGE = "STORAGE"
    EXIT = "EXIT"
    OOB = "OOB"
    HOSTS = "HOSTS"


class SubnetKind(StrEnum):
    """What a subnet is for. Its `purpose` says that in words, for people."""

    NODES = "nodes"
    NODE_HOSTS = "node hosts"
    NODE_BMCS = "node BMCs"
    ARM_SIDES = "DPU Arm sides"
    RACK_EQUIPMENT = "rack equipment"
    SWITCHES = "switches"
    SHARED_SWITCHES = "shared switches"
    ADMIN_SERVERS = "admin servers"
    SUPPORT_SERVERS = "support servers"
    SUPPORT_HOSTS = "support hosts"
    SUPPORT_BMCS = "support BMCs"
    STORAGE_SERVERS = "storage servers"
    STORAGE_BMCS = "storage BMCs"
    FIREWALLS = "firewalls"
    UPLINK = "uplink"
    RAIL = "rail"
    IPOIB = "IPoIB"
    LOOPBACKS = "loopbacks"
    EXTRA_VLAN = "extra VLAN"
    TENANT_NODES = "a tenant's nodes"
    TENANT_MANAGEMENT = "management port of a tenant's node"


class RackKind(StrEnum):
    COMPUTE = "compute"
    INTEGRATED = "integrated"
    """A compute rack that is delivered whole."""
    NETWORK = "network"


class Port(NamedTuple):
    network: Network
    gbps: int
    is_infiniband: bool = False
    plane: int = 0
    rail: int = 0


class Device(Record, frozen=True):
    name: str
    role: Role
    chassis: Chassis
    ports: Mapping[str, Port]
    """Its fixed ports. A switch's front panel is in its chassis."""
    network: Network | Literal[""]
    """A switch's."""
    plane: int
    pod: int
    unit: int
    rack: str
    rack_unit: int
    group: str
    """A support or storage server's group, or a node's or an east-west switch's compute group."""
    admin: bool
    id: str
    """From its position. It stays the same when the device or the site is renamed."""
    number: int = 0
    """A support or storage server's among all of its role, from 1."""
    compute: str = ""
    """The compute group of what stands in a unit, of an east-west switch, and of UFM."""
    tenant: str = ""
    """A node's, unless it is the operator's."""

    @property
    def model(self) -> str:
        return self.chassis.model

    @property
    def is_switch(self) -> bool:
        return bool(self.network)

    @property
    def is_infiniband(self) -> bool:
        return self.chassis.is_infiniband

    @property
    def management(self) -> Mapping[str, Management]:
        return self.chassis.management_ports

    @property
    def controllers(self) -> dict[str, Management]:
        """The BMCs and DPUs beside its own port. The inventory calls each DEVICE-PORT."""
        own, ports = self.chassis.management_port, self.chassis.management_ports
        return {port: kind for port, kind in ports.items() if port != own and kind != "host"}

    @property
    def own_port(self) -> str:
        """The management port that its name stands for."""
        return self.chassis.management_port


class Rack(NamedTuple):
    name: str
    kind: RackKind
    budget: RackBudget
    pod: int
    """The one that it stands with."""
    x_m: float = 0
    """Along the rows."""
    y_m: float = 0
    id: str = ""
    """Empty for a rack that only the lock knows."""
    number: int = 0
    """From 1. Those of `grow_to` count."""


class Cable(Record, frozen=True):
    """One link between two logical ports. End `a` is the one nearer the servers."""

    network: Network
    purpose: Purpose
    a_device: str
    a_port: str
    b_device: str
    b_port: str
    gbps: int
    plane: int = 0
    rail: int = 0

    @property
    def label(self) -> str:
        # A port takes one cable, so this is unique, and no other cable can change it.
        return f"{self.a_device}:{self.a_port}"

    @property
    def a_end(self) -> tuple[str, str]:
        return self.a_device, self.a_port

    @property
    def b_end(self) -> tuple[str, str]:
        return self.b_device, self.b_port

    @property
    def ends(self) -> tuple[str, str, str, str]:
        return self.a_device, self.a_port, self.b_device, self.b_port

    def seen_from(self, device: str) -> tuple[str, str, str]:
        """Its port on that device, then the device and the port at the far end."""
        if self.a_device == device:
            return self.a_port, self.b_device, self.b_port
        return self.b_port, self.a_device, self.a_port


class Subnet(Record, frozen=True, cache_hash=True):
    network: Network
    kind: SubnetKind
    purpose: str
    vrf: str
    prefix: Prefix
    gateway: int = 0
    vlan: int = 0
    vni: int = 0
    pod: int = 0
    id: str = ""
    """From what it is for. The subnets of links and of loopbacks have none."""


# Python 3.11 is slow to find a member of an enum.
_LOOPBACK, _UPLINK = AddressKind.LOOPBACK, Purpose.UPLINK
_LENGTHS = tuple(f"/{length}" for length in range(33))


class Address(Record, frozen=True):
    device: str
    interface: str
    kind: AddressKind
    ip: int
    subnet: Subnet

    @property
    def is_svi(self) -> bool:
        """Whether it is a switch's own in a VLAN."""
        return bool(self.subnet.vlan) and self.kind is AddressKind.LINK

    @property
    def cidr(self) -> str:
        length = 32 if self.kind is _LOOPBACK else self.subnet.prefix.length
        return dotted_quad(self.ip) + _LENGTHS[length]


class Attachment(Record, frozen=True):
    """A device's port or bond, and the VLANs that the switches give it."""

    links: tuple[Cable, ...]
    untagged: Subnet
    tagged: tuple[Subnet, ...] = ()
    segment: int = 0
    """For a bond, its EVPN Ethernet segment on the switch pair."""

    def ends(self) -> list[tuple[str, str]]:
        """The switch and port of each link."""
        first = self.links[0]
        if first.purpose is _UPLINK:
            return [link.a_end for link in self.links]
        if len(self.links) == 1:
            return [(first.b_device, first.b_port)]
        return [(link.b_device, link.b_port) for link in self.links]


class Vrf(NamedTuple):
    name: str
    vlan: int
    vni: int
    dhcp_servers: tuple[int, ...] = ()
    default_via: int = 0
    host_routes: bool = True
    """Whether EVPN announces each host in it, or only its subnets."""


class Peer(NamedTuple):
    port: str
    address: int
    """0 for an unnumbered session."""
    asn: int
    """0 for any external AS."""
    number: int = 1
    """The router's."""
    password: str = ""
    """A reference."""
    announced: tuple[Prefix, ...] = ()
    accepted: tuple[Prefix, ...] = ()
    """Where the site file narrows them."""


class Exit(NamedTuple):
    """What a switch with customer uplinks passes between INBAND and EXIT."""

    peers: tuple[Peer, ...]
    announced: tuple[Prefix, ...]
    private: tuple[Prefix, ...]
    """The site's own prefixes, never taken from outside."""


class HostRoute(NamedTuple):
    """To a host on one of the switch's own VLANs."""

    ip: int
    vrf: str
    vlan: int


class Leak(NamedTuple):
    """Between a tenant's nodes on one leaf and the shared servers of one VRF."""

    vrf: str
    servers: tuple[int, ...]
    nodes: tuple[HostRoute, ...]


class TenantRouting(NamedTuple):
    """What one switch routes for a tenant."""

    vrf: str
    summaries: tuple[Prefix, ...] = ()
    own: tuple[tuple[Prefix, int], ...] = ()
    """Where its subnets are, and their longest length. Given if the VRF has other routes too."""
    announced: Prefix | None = None
    """Its north-south block, on a switch with some of its uplinks."""
    peers: tuple[Peer, ...] = ()
    leaks: tuple[Leak, ...] = ()


class Router(NamedTuple):
    """One Ethernet switch's part in routing."""

    asn: int
    loopback: int
    evpn: bool
    """Whether its sessions carry EVPN. It ends tunnels only if it has VRFs."""
    vrfs: tuple[Vrf, ...] = ()
    summaries: tuple[Prefix, ...] = ()
    summary_vrf: str = VrfName.DEFAULT
    segment_mac: str = ""
    """Set on switches that share bonds with a partner."""
    tracked_links: tuple[Purpose, ...] = ()
    """Its multihoming uplinks. It takes its bonds down when all of them are down."""
    adaptive_routing: bool = False
    """On its links to the other switches of its fabric."""
    exit: Exit | None = None
    overlay_peers: tuple[int, ...] = ()
    """Its neighbours' loopbacks, if EVPN runs between those and not on each link."""
    tenants: tuple[TenantRouting, ...] = ()
    shared_hosts: tuple[HostRoute, ...] = ()
    """The servers on it that tenants reach."""
    filters: tuple[Filter, ...] = ()

    @property
    def all_summaries(self) -> dict[str, tuple[Prefix, ...]]:
        """By VRF. `summaries` are the operator's alone."""
        tenants = {tenant.vrf: tenant.summaries for tenant in self.tenants}
        return {self.summary_vrf: self.summaries} | tenants


class Partition(NamedTuple):
    name: str
    pkey: int
    members: tuple[tuple[str, str], ...]


class InfinibandFabric(NamedTuple):
    network: Network
    switches: tuple[Device, ...]
    cables: tuple[Cable, ...]
    managers: tuple[str, ...]
    """The servers that run its subnet manager."""
    routing_engine: str
    roots: tuple[str, ...]
    guids: Mapping[tuple[str, str], int]
    """By device and port; a switch's own has an empty port."""
    placeholders: int
    """How many of the GUIDs are made up, for want of real ones."""
    partitions: tuple[Partition, ...]
    plane_guids: Mapping[str, tuple[int, ...]]
    """Of each root that is a Q3400, those of its four chips, once they are discovered."""

    rest: Partition
    """Of the adapters that are in none of the site's. With no others, it lists no members."""
    group: str = ""
    """The compute group, for east-west."""


class Identities(NamedTuple):
    """What the vendors' sheets say of the hardware. All are by device and port."""

    serials: Mapping[tuple[str, str], str]
    """A device's own has an empty port; a BMC's or a DPU's has its management port."""
    macs: Mapping[tuple[str, str], str]
    """As in `b8:3f:d2:00:00:01`."""
    guids: Mapping[tuple[str, str], int]
    """Of InfiniBand adapters' ports; a switch's own has an empty port."""


class TierLoad(NamedTuple):
    """The most that any switch of one tier holds."""

    network: Network
    role: Role
    model: SwitchModel
    routes: int
    """IPv4 routes in all VRFs; for InfiniBand, LIDs."""
    neighbours: int
    sessions: int
    group: str = ""
    """The compute group, for east-west."""


class BootstrapLease(NamedTuple):
    """An address that an admin server gives to its own leaf, for as long as ZTP takes."""

    switch: str
    ip: int


class SlurmCluster(NamedTuple):
    controllers: tuple[Device, ...]
    """The primary, then its backup if there is one."""
    logins: tuple[Device, ...]
    workers: tuple[Device, ...]


class KubernetesCluster(NamedTuple):
    control_plane: tuple[str, ...]
    pod_subnet: Prefix
    node_length: int
    """The length of the prefix that each node takes of `pod_subnet`."""
    service_subnet: Prefix
    api_address: int
    load_balancers: range
    """Empty if the switches leave no room for the default."""


class Layout(NamedTuple):
    consolidated: str
    """The compute group whose rails are on the north-south pair, if any."""
    border_leaves: bool
    oob_spines: bool
    kept_pairs: frozenset[str]
    """The groups whose first east-west leaves take half of a node's rails each, as in a pair."""

    @property
    def oob_carriers(self) -> tuple[Network, ...]:
        """The networks whose switches the management ports are reached through."""
        return (Network.OOB,) if self.oob_spines else (Network.OOB, Network.NORTH_SOUTH)


class Rail(NamedTuple):
    plane: int
    rail: int
    prefix: Prefix
    """Holds all of its addresses, at every size."""


class PoolUse(NamedTuple):
    network: Network
    prefix: Prefix
    shortest: int
    """The prefix length of the smallest pool that would hold the site at `grow_to`."""


class FullSize(NamedTuple):
    """The site at `grow_to`, for what must be chosen today and still be right then."""

    devices: Sequence[Device]
    cables: Sequence[Cable]
    racks: Sequence[Rack]


@dataclass(frozen=True, slots=True)
class Today:
    """The part of the site at `grow_to` that is due."""

    devices: tuple[Device, ...]
    racks: tuple[Rack, ...]
    cables: tuple[Cable, ...]
    subnets: tuple[Subnet, ...]
    addresses: tuple[Address, ...]
    attachments: tuple[Attachment, ...]
