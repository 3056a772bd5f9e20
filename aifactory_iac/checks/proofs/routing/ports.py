"""Each cabled port is up, and has the VRF, address, VLANs and bond that its far end expects."""

from collections.abc import Iterator

from aifactory_iac.checks.proofs.isolation.domains import vlan
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.checks.rules.config import number
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import at
from aifactory_iac.intent.netplan import MTU as HOST_MTU
from aifactory_iac.intent.nvue.front_panel import MTU
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.intent.nvue.switch import MANAGEMENT_PORT, MANAGEMENT_VRF
from aifactory_iac.plan import Address, AddressKind, Attachment, Network, Purpose, VrfName
from aifactory_iac.plan.releases import is_drained

_ETHERNET_MTU = 1500
_VXLAN_HEADERS = 50


def forwarding(reading: FinalConfig) -> Iterator[Outage]:
    addressed = set()
    for address in reading.plan.addresses_of[reading.switch.name]:
        if address.kind is not AddressKind.GATEWAY:
            addressed.add(address.interface)
            yield from _addressed(reading, address)
    for port, cable in reading.cables.items():
        for name in filter(None, (port, reading.bond_of.get(port))):
            yield from _up(reading, name, [port])
            yield from _wide_enough(reading, name, cable.network, cable.purpose)
        if attachment := reading.attachments.get(port):
            yield from _bridged(reading, port, attachment)
        elif port not in addressed and cable.purpose in (Purpose.FABRIC, Purpose.UPLINK):
            vrf = VrfName.DEFAULT if cable.purpose is Purpose.FABRIC else VrfName.EXIT
            yield from _routed(reading, port, vrf, [port])
            yield from _link_local(reading, port, [port])


def tagged_uplink(
    reading: FinalConfig, name: str, vrf: str, *, is_numbered: bool
) -> Iterator[Outage]:
    """One that has an address is judged with the other addresses."""
    port, _, tag = name.partition(".")
    for key, planned in (("base-interface", port), ("vlan", tag)):
        if (found := str(at(reading.interfaces, name).get(key, planned))) != planned:
            message = f"{name} has `{key} {found}`, and the customer's router expects {planned}."
            yield reading.outage("wrong-tag", name, message, ("interface", name, key))
    if not is_numbered:
        yield from _up(reading, name, [])
        yield from _routed(reading, name, vrf, [])
        yield from _link_local(reading, name, [])


def _link_local(reading: FinalConfig, name: str, ports: list[str]) -> Iterator[Outage]:
    if at(reading.interfaces, name, "ipv6").get("state") == "disabled":
        message = f"{name} has IPv6 off, and BGP unnumbered needs its link-local address."
        path = ("interface", name, "ipv6", "state")
        yield reading.outage("ipv6-off", name, message, path, dead=ports)


def _up(reading: FinalConfig, name: str, ports: list[str]) -> Iterator[Outage]:
    if name not in reading.interfaces:
        message = f"{name} is removed from the config, so it carries nothing."
        yield reading.outage("port-down", name, message, ("interface", name), dead=ports)
    elif "down" in at(reading.interfaces, name, "link", "state") and not _by_a_drain(reading, name):
        message = f"{name} is set down, so it carries nothing."
        path = ("interface", name, "link", "state", "down")
        yield reading.outage("port-down", name, message, path, dead=ports)


def _by_a_drain(reading: FinalConfig, port: str) -> bool:
    """A drain shuts the members of bonds, and the `maintenance` proof judges that."""
    site, switch = reading.plan.site, reading.switch
    own = (at(tree, "interface", port, "link", "state") for _, tree in overrides_for(site, switch))
    is_shut_anyway = any(state.get("down") is not None for state in own)
    return is_drained(site, switch) and port in reading.bond_of and not is_shut_anyway


def drained(reading: FinalConfig) -> Iterator[Outage]:
    """The site's own NVUE does not undo a drain."""
    if not is_drained(reading.plan.site, reading.switch):
        return
    mode = ("maintenance", "unit", "all-protocols", "mode")
    undone: list[NvuePath] = [] if reading.value(*mode) == "enabled" else [mode]
    for port, attachment in reading.attachments.items():
        state = ("interface", port, "link", "state")
        if attachment.segment and set(at(reading.config, *state)) != {"down"}:
            undone.append(state)
    for path in undone:
        message = f"it is in `maintenance`, and `{' '.join(path)}` undoes that drain."
        yield reading.outage("drain-undone", path[1], message, path)


def _wide_enough(
    reading: FinalConfig, name: str, network: Network, purpose: Purpose
) -> Iterator[Outage]:
    is_jumbo = network is not Network.OOB and purpose is not Purpose.UPLINK
    needed = HOST_MTU if is_jumbo else _ETHERNET_MTU
    needed += _VXLAN_HEADERS if purpose is Purpose.FABRIC and reading.router.evpn else 0
    if (mtu := number(at(reading.interfaces, name, "link").get("mtu"), MTU)) < needed:
        message = f"{name} has an MTU of {mtu}, and drops the servers' packets of {needed} bytes."
        yield reading.outage("mtu", name, message, ("interface", name, "link", "mtu"))


def _addressed(reading: FinalConfig, address: Address) -> Iterator[Outage]:
    name, subnet = address.interface, address.subnet
    ports = [name] if name in reading.cables else reading.ports_on(subnet.vlan)
    if name not in reading.cables:
        yield from _up(reading, name, ports)
        if subnet.vlan:
            yield from _wide_enough(reading, name, subnet.network, Purpose.SERVER)
    if name not in reading.interfaces:
        return
    is_management = name == MANAGEMENT_PORT
    yield from _routed(reading, name, MANAGEMENT_VRF if is_management else subnet.vrf, ports)
    wanted = {"address": address.cidr}
    wanted |= {"gateway": dotted_quad(subnet.gateway)} if is_management else {}
    for key, text in wanted.items():
        if text not in at(reading.interfaces, name, "ipv4", key):
            path = ("interface", name, "ipv4", key, text)
            message = f"{name} lacks its {key}, {text}, which its neighbours rely on."
            yield reading.outage(f"no-{key}", name, message, path, dead=ports)


def _routed(reading: FinalConfig, name: str, vrf: str, ports: list[str]) -> Iterator[Outage]:
    own = reading.interfaces.get(name)
    if own is None:
        return
    default = MANAGEMENT_VRF if name == MANAGEMENT_PORT else VrfName.DEFAULT
    if (found := own.get("vrf", default)) != vrf:
        message = f"{name} is in VRF {found}, and the routes for it are in VRF {vrf}."
        yield reading.outage("wrong-vrf", name, message, ("interface", name, "vrf"), dead=ports)
    if "bridge" in own and at(own, "bridge", "domain"):
        message = f"{name} is in a bridge, and is planned as a routed port."
        yield reading.outage("not-routed", name, message, ("interface", name, "bridge"), dead=ports)
    if bond := reading.bond_of.get(name):
        message = f"{name} is in {bond}, and is planned as a routed port."
        path: NvuePath = ("interface", bond, "bond", "member", name)
        yield reading.outage("not-routed", name, message, path, dead=ports)
    if name != MANAGEMENT_PORT and at(own, "ipv4").get("forward") == "disabled":
        message = f"{name} does not forward IPv4."
        path = ("interface", name, "ipv4", "forward")
        yield reading.outage("forwarding-off", name, message, path, dead=ports)


def _bridged(reading: FinalConfig, port: str, planned: Attachment) -> Iterator[Outage]:
    bond = reading.bond_of.get(port)
    if bool(bond) != bool(planned.segment):
        has, expects = (f"is in {bond}", "none") if bond else ("is in no bond", "one")
        message = f"{port} {has}, and its far end expects {expects}."
        name = bond or port.replace("swp", "bond")
        path: NvuePath = ("interface", name, "bond", "member", port)
        yield reading.outage("bond", name, message, path, dead=[port])
        return
    if bond and at(reading.interfaces, bond, "bond").get("mode", "lacp") != "lacp":
        message = f"{bond} does not speak LACP, and its far end does."
        yield reading.outage(
            "bond", bond, message, ("interface", bond, "bond", "mode"), dead=[port]
        )
    segment = ("interface", bond or "", "evpn", "multihoming", "segment")
    if bond and not reading.is_on(*segment):
        message = f"{bond} has no Ethernet segment, so its server sees two switches and not one."
        yield reading.outage("no-segment", bond, message, (*segment, "state"), dead=[port])
    name, found = bond or port, {(m.domain, bool(m.tag)) for m in reading.domains.memberships(port)}
    for subnet in (planned.untagged, *planned.tagged) if name in reading.interfaces else ():
        is_tagged = subnet is not planned.untagged
        if (vlan(subnet.vlan), is_tagged) not in found:
            how = "tagged" if is_tagged else "untagged"
            message = f"{name} does not carry VLAN {subnet.vlan} {how}, as its far end sends it."
            path = ("interface", name, "bridge")
            dead = [] if is_tagged else [port]
            yield reading.outage(f"no-vlan-{subnet.vlan}", name, message, path, dead=dead)
