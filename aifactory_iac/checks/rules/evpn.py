"""Multihoming, VLANs, VNIs and VRR, as far as one config shows them."""

from collections.abc import Iterator

from aifactory_iac.checks.rules.config import Config, listed, number
from aifactory_iac.checks.rules.routing import neighbours
from aifactory_iac.checks.rules.violation import NvuePath, Violation
from aifactory_iac.intent.tree import at

SEGMENT = ("evpn", "multihoming", "segment")
_RESERVED = ("system", "global", "reserved", "vlan", "internal")
_DEFAULT_RESERVED = "3725-3999"


def segment_id(local_id: object, mac: object) -> str:
    return f"{str(local_id).lower()} with MAC {str(mac).lower()}"


def segments(config: Config) -> dict[str, str]:
    """By bond, what identifies its Ethernet segment."""
    default_mac = at(config.tree, *SEGMENT).get("mac-address", "none")
    found = {}
    for group, segment in config.having(*SEGMENT):
        if segment.get("state") != "disabled":
            mac = segment.get("mac-address", "auto")
            own = segment.get("identifier") or segment.get("local-id", "none")
            for bond in group.names:
                found[bond] = segment_id(own, default_mac if mac == "auto" else mac)
    return found


def uplinks_flagged(config: Config) -> Iterator[Violation]:
    if not segments(config):
        return
    flagged = {
        name
        for group, multihoming in config.having("evpn", "multihoming")
        if multihoming.get("uplink") == "enabled"
        for name in group.names
    }
    underlay = [port for port in neighbours(config, "default") if port in config.interfaces]
    if missing := [port for port in underlay if port not in flagged]:
        message = (
            f"{listed(missing)} carries VXLAN and is not a multihoming uplink, so broadcasts "
            "return to the bond that sent them. Set `evpn multihoming uplink enabled` on it."
        )
        paths: list[NvuePath] = [
            ("interface", missing[0], "evpn", "multihoming", "uplink"),
            ("vrf", "default", "router", "bgp", "neighbor", missing[0]),
        ]
        yield config.violation("multihoming-uplinks", missing[0], message, *paths)


def segments_unique(config: Config) -> Iterator[Violation]:
    holders: dict[str, str] = {}
    for bond, segment in segments(config).items():
        if (other := holders.setdefault(segment, bond)) != bond:
            message = f"{bond} and {other} are both segment {segment}. Give each its own id."
            paths = [("interface", name, *SEGMENT) for name in (bond, other)]
            yield config.violation("segment-unique", bond, message, *paths)


def vlans(config: Config) -> Iterator[Violation]:
    reserved_text = at(config.tree, *_RESERVED).get("range", _DEFAULT_RESERVED)
    reserved = _ranges(reserved_text)
    bridged: dict[NvuePath, list[range]] = {
        ("bridge", "domain", bridge, "vlan", key): _ranges(key)
        for bridge in at(config.tree, "bridge", "domain")
        for key in at(config.tree, "bridge", "domain", bridge, "vlan")
    }
    routed: dict[NvuePath, list[range]] = {
        ("vrf", vrf, "evpn", "vlan"): _ranges(at(config.tree, "vrf", vrf, "evpn").get("vlan"))
        for vrf in at(config.tree, "vrf")
    }
    interfaces: dict[NvuePath, list[range]] = {
        ("interface", group.name, "vlan"): _ranges(group.settings["vlan"])
        for group in config.groups
        if group.settings.get("type") == "svi" and "vlan" in group.settings
    }
    taken = {_common(used, reserved): p for p, used in (interfaces | routed | bridged).items()}
    for vlan, path in taken.items():
        if vlan:
            message = f"VLAN {vlan} is in {reserved_text}, which the switch reserves. Use another."
            yield config.violation("reserved-vlan", f"vlan{vlan}", message, path, _RESERVED)
    for path, own in routed.items():
        for other, used in bridged.items():
            if vlan := _common(own, used):
                message = (
                    f"VLAN {vlan} carries the L3 VNI of VRF {path[1]}, and is in the bridge too. "
                    "Use another."
                )
                yield config.violation("l3-vlan-not-bridged", path[1], message, other, path)


def _ranges(text: object) -> list[range]:
    """Of a list such as `10,20-29`."""
    ends = ([number(end, 0) for end in part.split("-")] for part in str(text).split(","))
    return [range(each[0], each[-1] + 1) for each in ends if each[0]]


def _common(some: list[range], others: list[range]) -> int:
    """A VLAN that is in both, or 0."""
    for one in some:
        for other in others:
            if (first := max(one.start, other.start)) < min(one.stop, other.stop):
                return first
    return 0


def vrr_on_svis(config: Config) -> Iterator[Violation]:
    for family in ("ipv4", "ipv6"):
        for group, vrr in config.having(family, "vrr"):
            name = group.name
            kind = group.settings.get("type", "svi" if name.startswith("vlan") else "")
            if kind != "svi" and vrr.get("state") != "disabled":
                message = f"{name} has VRR, which works only on a VLAN interface. Move it to one."
                paths = [("interface", name, family, "vrr"), ("interface", name, "type")]
                yield config.violation("vrr-on-svi", name, message, *paths)
