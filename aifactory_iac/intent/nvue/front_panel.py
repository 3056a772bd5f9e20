"""A switch's cabled ports and their breakouts.

Thousands of switches have the same panel but for its descriptions and addresses, so each layout is
worked out once, as a form.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.ports import front_port
from aifactory_iac.common.trees import Form, Shared, Tree, members
from aifactory_iac.intent.nvue.qos import UNTRUSTED_PORT
from aifactory_iac.intent.nvue.switch import ENABLED, Ends, Switch
from aifactory_iac.intent.nvue.telemetry import PORT_TELEMETRY
from aifactory_iac.plan import Address, Attachment, Network, Purpose, VrfName

MTU = 9216
BRIDGE = "br_default"
# Without a link-local address, a tenant's node has no IPv6 neighbour on the switch.
NO_IPV6 = Shared({"state": "disabled"})

_DISABLED_CAGE = Shared({"link": {"breakout": members("disabled")}, "type": "swp"})
_LAYOUTS_KEPT = 128

_Setting = tuple[str, str, object]
"""A port, a key, and a value that can be hashed."""


class _Traits(NamedTuple):
    tracked_links: tuple[Purpose, ...]
    adaptive_routing: bool
    is_lossless: bool


@dataclass(frozen=True)
class _Layout:
    ends: Ends
    traits: _Traits
    model: SwitchModel = field(compare=False)
    model_id: int
    """A model cannot be hashed."""


def front_panel(
    switch: Switch, attached: dict[str, Attachment], acls: Tree
) -> tuple[Form, list[str]]:
    """With its texts: the far end of each cable, then the address of each routed port."""
    routed = [address for port, address in switch.addresses.items() if front_port(port)]
    traits = switch.router.tracked_links, switch.router.adaptive_routing, switch.is_lossless
    form = _form(
        _Layout(switch.ends, _Traits(*traits), switch.model, id(switch.model)),
        tuple([address.interface for address in routed]),
        tuple(_own_settings(switch, routed, attached, acls)),
    )
    return form, switch.peers + [address.cidr for address in routed]


def _own_settings(
    switch: Switch, routed: list[Address], attached: dict[str, Attachment], acls: Tree
) -> Iterator[_Setting]:
    underlay = VrfName.DEFAULT
    for address in routed:
        port, subnet = address.interface, address.subnet
        if subnet.vrf != underlay:
            yield port, "vrf", subnet.vrf
            if switch.faces_tenant(subnet):
                yield port, "ipv6", NO_IPV6
    for port, attachment in attached.items():
        if not attachment.segment and port not in switch.addresses:
            yield port, "bridge", membership(attachment)
    # NVUE takes a bond's ACLs and QoS profiles on the bond, and refuses them on its members.
    uplinks = [port for port in switch.ends.ports_for[Purpose.UPLINK] if port not in attached]
    yield from ((port, "vrf", VrfName.EXIT) for port in uplinks if port not in switch.addresses)
    for port, bound in acls.items():
        if front_port(port) and not (port in attached and attached[port].segment):
            yield port, "acl", tuple(bound.items())
    yield from ((port, "qos", UNTRUSTED_PORT) for port in uplinks)


@lru_cache(_LAYOUTS_KEPT)
def _form(layout: _Layout, routed: tuple[str, ...], settings: tuple[_Setting, ...]) -> Form:
    ports, bare = layout.ends.ports, _bare_panel(layout)
    more: dict[str, Tree] = defaultdict(dict)
    for port, key, value in settings:
        more[port][key] = dict(value) if isinstance(value, tuple) else value

    def make(texts: Sequence[str]) -> Tree:
        own: Tree = {port: {"description": peer} for port, peer in zip(ports, texts, strict=False)}
        for port, address in zip(routed, texts[len(ports) :], strict=True):
            if port in own:
                own[port]["ipv4"] = {"address": {address: {}}}
        for port in more.keys() & own.keys():
            own[port] |= more[port]
        return {name: (own[name], rest) if name in own else rest for name, rest in bare.items()}

    return Form(make, len(ports) + len(routed))


@lru_cache(_LAYOUTS_KEPT)
def _bare_panel(layout: _Layout) -> Tree:
    """In order: each split cage, and what each port shares with its like."""
    panel: Tree = {}
    ends = layout.ends
    cables = zip(ends.ports, ends.networks, ends.purposes, ends.speeds, strict=True)
    placed = ((place, *cable) for cable in cables if (place := front_port(cable[0])))
    for (cage, lane), port, network, purpose, gbps in sorted(placed):
        if lane is not None and f"swp{cage}" not in panel:
            run = layout.model.run_of(cage)
            assert run is not None
            panel[f"swp{cage}"] = _split_cage(run.splits[gbps], run.lanes)
            if run.span(gbps) == 2:
                panel[f"swp{cage + 1}"] = _DISABLED_CAGE
        panel[port] = _port(layout.traits, network, purpose, gbps)
    return panel


@cache
def _split_cage(split: int, lanes: int) -> Shared:
    breakout = {f"{split}x": {"lanes-per-port": str(max(1, lanes // split))}}
    return Shared({"link": {"breakout": breakout}, "type": "swp"})


@cache
def _port(traits: _Traits, network: Network, purpose: Purpose, gbps: int) -> Shared:
    carries_roce = network is not Network.OOB and purpose is not Purpose.UPLINK
    return _port_settings(
        gbps,
        tracked=purpose in traits.tracked_links,
        watched=carries_roce,
        adaptive=traits.adaptive_routing and carries_roce and purpose is Purpose.FABRIC,
        measured=traits.is_lossless,
    )


@cache
def _port_settings(
    gbps: int, *, tracked: bool, watched: bool, adaptive: bool, measured: bool
) -> Shared:
    # Copper negotiates, since some BMCs and power shelves run at 100M.
    speed = {"speed": f"{gbps}G"} if gbps > 1 else {}
    settings = {
        "link": {"mtu": MTU, **speed, "state": members("up")},
        "type": "swp",
        "evpn": tracked and {"multihoming": {"uplink": "enabled"}},
        "qos": watched and {"pfc-watchdog": {"state": "enable"}},
        "router": adaptive and {"adaptive-routing": ENABLED},
        "telemetry": measured and PORT_TELEMETRY,
    }
    return Shared({key: value for key, value in settings.items() if value})


def membership(attachment: Attachment) -> Shared:
    if not attachment.tagged:
        return _bridge_port(attachment.untagged.vlan)
    return _bridge_port(attachment.untagged.vlan, *[subnet.vlan for subnet in attachment.tagged])


@cache
def _bridge_port(untagged: int, *tagged: int) -> Shared:
    vlans: Tree = {"access": untagged}
    if tagged:
        vlans = {"untagged": untagged, "vlan": members(untagged, *tagged)}
    edge = {"admin-edge": "enabled", "bpdu-guard": "enabled"}
    return Shared({"domain": {BRIDGE: {**vlans, "stp": edge}}})
