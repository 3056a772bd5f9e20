"""The `support`, `storage`, `slurm` and `kubernetes` sections."""

from typing import Annotated, Literal

from pydantic import Field

from aifactory_iac.catalog.architecture import StorageFabric
from aifactory_iac.catalog.entry import Word, matching
from aifactory_iac.readers.validation import Choice, Model, Text
from aifactory_iac.site.fields import Address, Addresses, GbpsPerGpu, Pool, Positive, Speed, Units

BondPorts = Annotated[int, Field(ge=2, le=16, multiple_of=2)]
Folder = Annotated[
    Text,
    matching(
        r"(/[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}){2,16}",
        "Write a folder below a top one, in letters, digits and _.-, like /mnt/home/slurm.",
    ),
]


class _Servers(Model):
    name: Word
    """It is part of its servers' names."""
    ports: BondPorts | None = None
    """Of each server, bonded over a pair. Default: the architecture's, or 4 for storage."""
    gbps: Speed | None = None
    """Speed of each port. Default: 200, or 400 on a storage fabric."""
    first: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """The number of its first server, which fixes the addresses.

    Default: the next multiple of 16, plus 1.
    """
    height_u: Annotated[int, Field(ge=1, le=60)] | None = None
    """Of each server. Default: the catalog's."""
    power_kw: Positive | None = None
    """Of each server. Default: the catalog's."""
    weight_kg: Positive | None = None
    """Of each server. Default: the catalog's."""


class SupportGroup(_Servers):
    count: Annotated[int, Field(ge=1, le=190)]
    """Its servers. A site has up to 190 support servers in all."""
    admin: bool = False
    """These servers reach every BMC and switch, and answer DHCP. A site needs one."""
    storage: bool = True
    """Whether they are on the storage network."""


class StorageGroup(_Servers):
    count: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """Its servers. Default: as many as `storage.gbps_per_gpu` takes."""
    network: Annotated[Literal["storage", "north-south"], Choice] = "storage"
    """`north-south` suits NFS that users reach, such as home directories."""


class Storage(Model):
    fabric: StorageFabric | None = None
    """A VLAN on north-south, or its own switches. Default: the architecture's."""
    gbytes_per_node: Annotated[float, Field(gt=0, le=400)] | None = None
    """On its own switches: the GB/s that all nodes can move at once, which sizes the uplinks.

    Default: the architecture's, or the workload's.
    """
    gbps_per_gpu: GbpsPerGpu | None = None
    """Sizes the group that has no count. Default: the architecture's, or the workload's."""
    groups: Annotated[tuple[StorageGroup, ...], Field(max_length=32)] | None = None
    """Groups of storage servers. Default: one group called `storage`."""


class NodeHardware(Model):
    sockets: Annotated[int, Field(ge=1, le=16)]
    """Slurm's `Sockets`."""
    cores_per_socket: Annotated[int, Field(ge=1, le=512)]
    """Slurm's `CoresPerSocket`."""
    threads_per_core: Annotated[int, Field(ge=1, le=4)]
    """Slurm's `ThreadsPerCore`."""
    memory_mib: Annotated[int, Field(ge=1, le=2**30)]
    """Slurm drains a node that has less."""


class GroupSlurm(Model):
    hardware: NodeHardware | None = None
    """Of each of the group's nodes, as `slurmd -C` prints it. Default: the role asks a node."""


class Slurm(GroupSlurm):
    units: Units = ()
    """With `scheduler: kubernetes`: the units whose nodes run Slurm instead."""
    controllers: Word | None = None
    """The support group whose first two servers are the controller and its backup.

    Default: the first two support servers, with admin servers last and login servers left out.
    """
    login: Word | None = None
    """The support group that users log in to. Default: `login`, or else one spare server."""
    state_folder: Folder = "/var/spool/slurmctld"
    """Where the queue is kept. The backup runs only if both controllers share this folder."""


class Kubernetes(Model):
    units: Units = ()
    """With `scheduler: slurm`: the units whose nodes run Kubernetes instead."""
    control_plane: Word | None = None
    """A group of support servers. Default: the last three servers that are not `admin`."""
    pod_subnet: Pool | None = None
    """Each node takes a /25 of it. Default: 10.192.0.0/10, if that is free."""
    service_subnet: Pool | None = None
    """For the services' cluster addresses. Default: 10.96.0.0/16, if that is free."""
    api_address: Address | None = None
    """What the control plane shares. Default: .203 of the support servers' in-band subnet."""
    load_balancers: Addresses | None = None
    """For services of type LoadBalancer. Default: .204 to .219 of that subnet."""
