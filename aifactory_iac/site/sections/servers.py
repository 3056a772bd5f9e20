"""The `support` and `storage` sections."""

from typing import Annotated, Literal

from pydantic import Field

from aifactory_iac.catalog.architecture import StorageFabric
from aifactory_iac.catalog.entry import Word
from aifactory_iac.readers.validation import Choice, Model
from aifactory_iac.site.fields import GbpsPerGpu, Positive, Speed

BondPorts = Annotated[int, Field(ge=2, le=16, multiple_of=2)]


class _Servers(Model):
    name: Word
    ports: BondPorts | None = None
    """Of each server, bonded over a switch pair."""
    gbps: Speed | None = None
    """Speed of each port. Default: 200, or 400 on a storage fabric."""
    first: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """The number of its first server, which fixes the addresses."""
    height_u: Annotated[int, Field(ge=1, le=60)] | None = None
    power_kw: Positive | None = None
    weight_kg: Positive | None = None


class SupportGroup(_Servers):
    count: Annotated[int, Field(ge=1, le=190)]
    admin: bool = False
    """These servers reach every BMC and switch, and answer DHCP."""
    storage: bool = True
    """Whether they are on the storage network."""


class StorageGroup(_Servers):
    count: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """Default: as many as `storage.gbps_per_gpu` takes."""
    network: Annotated[Literal["storage", "north-south"], Choice] = "storage"
    """`north-south` suits NFS that users reach, such as home directories."""


class Storage(Model):
    fabric: StorageFabric | None = None
    """A VLAN on north-south, or its own switches. Default: the architecture's."""
    gbytes_per_node: Annotated[float, Field(gt=0, le=400)] | None = None
    """On its own switches: the GB/s that all nodes can move at once. Sizes the uplinks."""
    gbps_per_gpu: GbpsPerGpu | None = None
    """Sizes the group that has no count. Default: the architecture's, or the workload's."""
    groups: Annotated[tuple[StorageGroup, ...], Field(max_length=32)] | None = None
    """Default: one group called `storage`."""
