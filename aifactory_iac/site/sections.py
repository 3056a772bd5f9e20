"""The optional sections of a site file."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from aifactory_iac.catalog.architecture import StorageFabric, Technology
from aifactory_iac.catalog.entry import Word, matching
from aifactory_iac.document import Choice, InvalidError, Model, Text
from aifactory_iac.site import fields
from aifactory_iac.site.fields import Address, Host, Pool, Positive, Several

Speed = Annotated[int, Field(ge=1, le=1600)]
BondPorts = Annotated[int, Field(ge=2, le=16, multiple_of=2)]
GbpsPerGpu = Annotated[float, Field(gt=0, le=400)]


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


class ServerGroup(Model):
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


class SupportGroup(ServerGroup):
    count: Annotated[int, Field(ge=1, le=190)]
    admin: bool = False
    """These servers reach every BMC and switch, and answer DHCP."""
    storage: bool = True
    """Whether they are on the storage network."""


class StorageGroup(ServerGroup):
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


class RackLimits(Model):
    height_u: Annotated[int, Field(ge=1, le=60)] | None = None
    power_kw: Positive | None = None
    weight_kg: Positive | None = None


class Racks(RackLimits):
    compute: RackLimits = Field(default_factory=RackLimits)
    """For the racks of GPU nodes, where they differ from the others."""


class SyslogServer(Model):
    host: Host
    port: Annotated[int, Field(ge=1, le=65535)] = 514
    protocol: Annotated[Literal["udp", "tcp"], Choice] = "udp"


def _from_bare_host(value: Any) -> Any:
    return {"host": value} if isinstance(value, str) else value


HostOrSyslogServer = Annotated[
    SyslogServer, BeforeValidator(_from_bare_host, json_schema_input_type=Host | SyslogServer)
]


class Services(Model):
    domain: fields.DomainName | None = None
    dns: Several[Address] = ()
    """Default: the admin servers."""
    ntp: Several[Host] = ()
    """Default: the admin servers."""
    syslog: Several[HostOrSyslogServer] = ()
    """Default: the admin servers."""


def _as_from_a_file(value: Any) -> Any:
    """From Python, a rule's number may come as an integer key."""
    if isinstance(value, dict):
        return {str(key): _as_from_a_file(inner) for key, inner in value.items()}
    return list(value) if isinstance(value, tuple) else value


Settings = Annotated[dict[str, Any], BeforeValidator(_as_from_a_file)]


class Nvue(Model):
    roles: dict[str, Settings] = Field(default_factory=dict)
    """NVUE for `all`, a role (`leaf`), a network (`oob`) or both (`east-west-spine`)."""
    switches: dict[str, Settings] = Field(default_factory=dict)
    """NVUE for single switches, by name."""
