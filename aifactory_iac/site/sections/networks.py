"""The `east_west`, `infiniband`, `oob`, `vlans` and `pools` sections."""

from typing import Annotated, Literal, NamedTuple

from netaddr import IPSet
from pydantic import AfterValidator, Field

from aifactory_iac.catalog.architecture import Technology
from aifactory_iac.catalog.entry import Word, matching
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.readers.validation import Choice, Model, Text
from aifactory_iac.site import fields
from aifactory_iac.site.fields import Addresses, Pool, Several

DEFAULT_POOLS = {
    "east_west": Prefix.parse("10.128.0.0/10"),
    "north_south": Prefix.parse("10.64.0.0/12"),
    "storage": Prefix.parse("10.80.0.0/12"),
    "oob": Prefix.parse("10.48.0.0/12"),
}
# OOB takes the upper half of `pools.site`: it has the most ports.
_SHARES_OF_SITE = {"north_south": (0, 4), "storage": (1, 4), "oob": (1, 2)}


class EastWest(Model):
    planes: Annotated[int, Field(ge=1, le=4)] | None = None
    """Independent GPU fabrics: 1, 2 or 4, as the design allows. Default: the architecture's."""
    addressing: Annotated[Literal["routed", "vlan-per-rail"], Choice] = "routed"
    """A /31 for each adapter port, or NVIDIA's bridged design with a VLAN a rail and plane."""
    fabric: Technology | None = None
    """Where the architecture offers both, as `gb200-nvl72` does."""
    adapter: Text | None = None
    """Where the architecture offers several: connectx-7 or connectx-8."""


class Partition(Model):
    name: Word
    """The subnet manager's name for it."""
    pkey: fields.PartitionKey
    """Its partition key, such as 0x10."""
    units: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=4096)]
    """Their nodes reach each other over east-west, and no other node."""


class Infiniband(Model):
    routing_engine: Annotated[Literal["ftree", "updn", "ar-ftree", "ar-updn"], Choice] = "ar-updn"
    """For east-west. The `ar-` ones add adaptive routing, where NVIDIA's OpenSM or UFM runs."""
    partitions: Annotated[tuple[Partition, ...], Field(max_length=127)] = ()
    """Units of the operator's that are kept apart on east-west."""
    discovered: Several[Text] = ()
    """Files of `ibnetdiscover` output beside this one, which give the real GUIDs."""


class Oob(Model):
    spines: Annotated[Literal["auto", "shared", "dedicated"], Choice] = "auto"
    """`shared` hangs OOB on the north-south switches, and `dedicated` gives it its own spines.
    `auto` is dedicated for SuperPODs, past the published sizes, and where north-south lacks the
    ports.
    """


VrfName = Annotated[
    Text,
    matching(r"[A-Za-z][A-Za-z0-9_-]{0,14}", "Use up to 15 letters, digits and hyphens."),
    AfterValidator(str.upper),
]
Member = Annotated[Literal["nodes", "support", "storage"], Choice]


class ExtraVlan(Model):
    name: Word
    """It describes the VLAN on the switches."""
    id: Annotated[int, Field(ge=2, le=fields.MAX_VLAN)]
    """Its VLAN id, which is its VNI too."""
    subnet: Pool
    """Its first address is the anycast gateway, and the switches take the last ones."""
    vrf: VrfName = "INBAND"
    """INBAND, STORAGE, or one of up to seven new names for VRFs that reach nothing else."""
    members: Annotated[Several[Member], Field(min_length=1)] = ("nodes", "support")
    """Whose bonds carry it, tagged."""


class Vlans(Model):
    range: fields.VlanRange = Field(default="1000-2999", validate_default=True)
    """Where the plan takes its own VLANs from, within 2-3724."""
    extra: Annotated[tuple[ExtraVlan, ...], Field(max_length=256)] = ()
    """More VLANs, tagged on the north-south bonds of every pod."""


class PoolChoice(NamedTuple):
    prefix: Prefix
    key: str | None
    """The key under `pools` that set it; none for a default."""


class Pools(Model):
    site: Pool | None = None
    """One prefix whose first quarter is north-south, its second storage, and the rest OOB."""
    east_west: Pool | None = None
    """For the GPUs' rails. Default: 10.128.0.0/10."""
    north_south: Pool | None = None
    """For the servers' in-band bonds. Default: 10.64.0.0/12."""
    storage: Pool | None = None
    """For the storage network. Default: 10.80.0.0/12."""
    oob: Pool | None = None
    """For BMCs and management ports. Default: 10.48.0.0/12."""
    reserved: Several[Addresses] = ()
    """Prefixes, ranges or addresses that no subnet of the plan may touch."""

    @property
    def reserved_prefixes(self) -> tuple[Prefix, ...]:
        return tuple(map(Prefix.of, IPSet(self.reserved).iter_cidrs()))

    def choice(self, name: str) -> PoolChoice:
        if own := getattr(self, name):
            return PoolChoice(own, name)
        if self.site and name in _SHARES_OF_SITE:
            share = self.site.part(*_SHARES_OF_SITE[name]) if self.site.size >= 4 else self.site
            return PoolChoice(share, "site")
        return PoolChoice(DEFAULT_POOLS[name], None)
