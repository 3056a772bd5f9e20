"""The `uplink` section: the site's border."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from aifactory_iac.catalog.entry import matching
from aifactory_iac.common.addresses import Prefix, dotted_quad, parse_network
from aifactory_iac.common.errors import quoted
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text
from aifactory_iac.site import fields
from aifactory_iac.site.fields import Address, GbpsPerGpu, Pool, Speed
from aifactory_iac.site.sections.access import Reference

_STATIC_LINKS = 4

PORT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9/:._-]{0,31}")
PORT_NAME_RULE = "Use up to 32 letters, digits and the signs / : . _ -, as in Ethernet1/1."


def _link_address(value: Any) -> tuple[int, int]:
    try:
        network = parse_network(str(value).strip())
    except ValueError:
        network = None
    ends = (network.first + 1, network.last - 1) if network else ()
    if not network or not (
        network.prefixlen == 31 or (network.size == 4 and network.value in ends)
    ):
        cause = f"{quoted(value)} is not one end of a /31 or a /30"
        raise InvalidError(cause, "Write the router's address on the link, like 192.0.2.1/31.")
    return int(network.ip), network.prefixlen


def _not_empty(prefixes: tuple[Prefix, ...]) -> tuple[Prefix, ...]:
    if not prefixes:
        raise InvalidError(
            "an empty list is ambiguous here", "Name prefixes, or remove it for all."
        )
    return prefixes


LinkAddress = Annotated[
    tuple[int, int],
    PlainValidator(_link_address),
    PlainSerializer(lambda own: f"{dotted_quad(own[0])}/{own[1]}"),
    WithJsonSchema({"type": "string", "examples": ["192.0.2.1/31"]}),
]


class UplinkPeer(Model):
    name: Text | None = None
    """The router's host name. Default: from `naming.edge`."""
    asn: Annotated[int, Field(ge=1, le=fields.MAX_AS_NUMBER)] | None = None
    """The router's AS number. Default: any AS but the switch's own."""
    ports: fields.Many[Annotated[Text, matching(PORT_NAME.pattern, PORT_NAME_RULE)]] = ()
    """The router's, one a link. They go to the two switches of a pair in turn."""
    addresses: Annotated[fields.Many[LinkAddress], Field(max_length=512)] = ()
    """The router's, in the order of its ports. The switch takes the other end of each."""
    password: Reference | None = None
    """For TCP MD5, as `secret:NAME`."""
    announce: Annotated[fields.Several[Pool], AfterValidator(_not_empty)] = ()
    """In place of every in-band subnet: some of them, or prefixes that cover them."""
    accept: Annotated[fields.Several[fields.AnyPrefix], AfterValidator(_not_empty)] = ()
    """Only routes inside these are taken. 0.0.0.0/0 stands for the default route alone."""

    @model_validator(mode="after")
    def _has_each_port_once(self) -> Self:
        folded = [port.lower() for port in self.ports]
        for index, port in enumerate(folded):
            if port in (*folded[:index], "mgmt"):
                raise InvalidError("this port is taken", "Name each port once.", ("ports", index))
        return self


class Uplink(Model):
    routing: Annotated[Literal["bgp", "static"], Choice] = "bgp"
    """BGP to routers, or a default route to a firewall pair."""
    gbps: Speed = 200
    """Speed of each link. On a slower switch, the default is its fastest."""
    gbps_per_gpu: GbpsPerGpu | None = None
    """Sets the number of links. Default: the architecture's, or the workload's."""
    links: Annotated[int, Field(ge=2, le=512, multiple_of=2)] | None = None
    """A fixed number of links instead. Default: by bandwidth, or 4 with static routing."""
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
