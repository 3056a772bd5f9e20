"""The `east_west`, `infiniband`, `oob`, `uplink`, `vlans` and `pools` sections."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from aifactory_iac.catalog.architecture import Technology
from aifactory_iac.catalog.entry import Word, matching
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text
from aifactory_iac.site import fields
from aifactory_iac.site.fields import Address, Addresses, GbpsPerGpu, Pool, Several, Speed

DEFAULT_POOLS = {
    "east_west": Prefix.parse("10.128.0.0/10"),
    "north_south": Prefix.parse("10.64.0.0/12"),
    "storage": Prefix.parse("10.80.0.0/12"),
    "oob": Prefix.parse("10.48.0.0/12"),
}
# OOB takes the upper half of `pools.site`: it has the most ports.
_SHARES_OF_SITE = {"north_south": (0, 4), "storage": (1, 4), "oob": (1, 2)}


class EastWest(Model):
    planes: Annotated[int, Field(ge=1, le=2)] | None = None
    """Independent GPU fabrics. Default: the architecture's."""
    addressing: Annotated[Literal["routed", "vlan-per-rail"], Choice] = "routed"
    """A /31 for each adapter port, or NVIDIA's bridged design with a VLAN a rail and plane."""
    fabric: Technology | None = None
    """Where the architecture offers both."""
    adapter: Text | None = None
    """Where the architecture offers several: connectx-7 or connectx-8."""


class Partition(Model):
    name: Word
    pkey: fields.PartitionKey
    units: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=4096)]
    """Their nodes reach each other over east-west, and no other node."""


class Infiniband(Model):
    routing_engine: Annotated[Literal["ftree", "updn", "ar-ftree", "ar-updn"], Choice] = "ar-updn"
    """For east-west. The `ar-` ones add adaptive routing, where NVIDIA's OpenSM or UFM runs."""
    partitions: Annotated[tuple[Partition, ...], Field(max_length=127)] = ()
    discovered: Several[Text] = ()
    """Files of `ibnetdiscover` output beside this one, which give the real GUIDs."""


class Oob(Model):
    spines: Annotated[Literal["auto", "shared", "dedicated"], Choice] = "auto"
    """Hang OOB on the north-south switches, or on its own spines."""


_STATIC_LINKS = 4


class UplinkPeer(Model):
    asn: Annotated[int, Field(ge=1, le=fields.MAX_AS_NUMBER)] | None = None
    """Default: any AS but the switch's own."""


class Uplink(Model):
    routing: Annotated[Literal["bgp", "static"], Choice] = "bgp"
    """BGP to routers, or a default route to a firewall pair."""
    gbps: Speed = 200
    """Speed of each link."""
    gbps_per_gpu: GbpsPerGpu | None = None
    """Sets the number of links. Default: the architecture's, or the workload's."""
    links: Annotated[int, Field(ge=2, le=512, multiple_of=2)] | None = None
    """A fixed number of links instead. Default with static routing: 4."""
    peers: Annotated[tuple[UplinkPeer, ...], Field(min_length=1, max_length=16)] | None = None
    """The BGP routers. Default: two for every 128 links."""
    subnet: Pool | None = None
    """BGP: cut into a /31 a link, instead of unnumbered. Static: the firewalls' subnet."""
    next_hop: Address | None = None
    """Static: the address that the firewalls share. Default: the subnet's fourth."""

    @model_validator(mode="after")
    def _keys_suit_the_routing(self) -> Self:
        foreign = ("peers", "gbps_per_gpu") if self.routing == "static" else ("next_hop",)
        for key in foreign:
            if getattr(self, key) is not None:
                cause = f"this has no use with `routing: {self.routing}`"
                raise InvalidError(cause, "Remove it, or change `routing`.", (key,))
        if self.links and self.gbps_per_gpu:
            cause = "`links` and `gbps_per_gpu` both set the number of links"
            raise InvalidError(cause, "Keep one of them.", ("links",))
        if self.links and self.links % (step := 2 * self.peer_count):
            cause = f"{self.links} links do not divide between two switches and each peer"
            raise InvalidError(cause, f"Use a multiple of {step}.", ("links",))
        if self.next_hop is not None and not (self.subnet and self.subnet.holds(self.next_hop)):
            remedy = "Set `subnet` to the prefix that the firewalls are in."
            raise InvalidError("it is not inside `uplink.subnet`", remedy, ("next_hop",))
        return self

    @property
    def fixed_links(self) -> int | None:
        """Their number, where the bandwidth of each GPU does not set it."""
        return self.links or (_STATIC_LINKS if self.routing == "static" else None)

    @property
    def peer_count(self) -> int:
        return len(self.peers) if self.peers else 2


VrfName = Annotated[
    Text,
    matching(r"[A-Za-z][A-Za-z0-9_-]{0,14}", "Use up to 15 letters, digits and hyphens."),
    AfterValidator(str.upper),
]
Member = Annotated[Literal["nodes", "support", "storage"], Choice]


class ExtraVlan(Model):
    name: Word
    id: Annotated[int, Field(ge=2, le=fields.MAX_VLAN)]
    subnet: Pool
    """Its first address is the anycast gateway, and the switches take the last ones."""
    vrf: VrfName = "INBAND"
    """INBAND, STORAGE, or a new name for a VRF that reaches nothing else."""
    members: Annotated[Several[Member], Field(min_length=1)] = ("nodes", "support")
    """Whose bonds carry it, tagged."""


class Vlans(Model):
    range: fields.VlanRange = Field(default="1000-2999", validate_default=True)
    """Where the plan takes its own VLANs from."""
    extra: Annotated[tuple[ExtraVlan, ...], Field(max_length=256)] = ()


class PoolChoice(NamedTuple):
    prefix: Prefix
    key: str | None
    """The key under `pools` that set it; none for a default."""


class Pools(Model):
    site: Pool | None = None
    """One prefix to cut into every pool but east-west."""
    east_west: Pool | None = None
    """Default: 10.128.0.0/10."""
    north_south: Pool | None = None
    """Default: 10.64.0.0/12."""
    storage: Pool | None = None
    """Default: 10.80.0.0/12."""
    oob: Pool | None = None
    """Default: 10.48.0.0/12."""
    reserved: Several[Addresses] = ()
    """Prefixes, ranges or addresses that no subnet of the plan may touch."""

    def choice(self, name: str) -> PoolChoice:
        if own := getattr(self, name):
            return PoolChoice(own, name)
        if self.site and name in _SHARES_OF_SITE:
            share = self.site.part(*_SHARES_OF_SITE[name]) if self.site.size >= 4 else self.site
            return PoolChoice(share, "site")
        return PoolChoice(DEFAULT_POOLS[name], None)
