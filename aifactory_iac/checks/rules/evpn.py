"""Multihoming, VLANs, VNIs and VRR, as far as one config shows them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.checks.rules.config import Config, is_on, listed, ranges
from aifactory_iac.checks.rules.routing import neighbours
from aifactory_iac.common.trees import at

SEGMENT = ("evpn", "multihoming", "segment")
_RESERVED = ("system", "global", "reserved", "vlan", "internal")
_DEFAULT_RESERVED = "3725-3999"


class Segment(NamedTuple):
    id: str
    """The local id, or all ten bytes of the ESI."""
    mac: str

    @classmethod
    def of(cls, id_: object, mac: object) -> Self:
        return cls(str(id_).lower(), str(mac).lower())

    @property
    def esi(self) -> str:
        """What tells it from the other segments of the fabric."""
        return self.id if ":" in self.id else str(self)

    def __str__(self) -> str:
        return f"{self.id} with MAC {self.mac}"


def segments(config: Config) -> dict[str, Segment]:
    """By bond."""
    default_mac = at(config.tree, *SEGMENT).get("mac-address", "none")
    found = {}
    for group, segment in config.having(*SEGMENT):
        if segment.get("state") != "disabled":
            mac = segment.get("mac-address", "auto")
            own = segment.get("identifier") or segment.get("local-id", "none")
            for bond in group.names:
                found[bond] = Segment.of(own, default_mac if mac == "auto" else mac)
    return found


def multihoming(config: Config) -> Iterator[Violation]:
    if not (bond := next(iter(segments(config)), None)):
        return
    if not is_on(at(config.tree, "evpn", "multihoming")):
        message = f"{bond} has a segment, and multihoming is off. Keep `evpn multihoming` enabled."
        paths: list[NvuePath] = [("evpn", "multihoming"), ("interface", bond, *SEGMENT)]
        yield config.violation("multihoming-enabled", "evpn", message, *paths)
    flagged = {
        name
        for group, settings in config.having("evpn", "multihoming")
        if settings.get("uplink") == "enabled"
        for name in group.names
    }
    underlay = [port for port in neighbours(config, "default") if port in config.interfaces]
    if missing := [port for port in underlay if port not in flagged]:
        message = (
            f"{listed(missing)} carries VXLAN and is not a multihoming uplink, so broadcasts "
            "return to the bond that sent them. Set `evpn multihoming uplink enabled` on it."
        )
        paths = [
            ("interface", missing[0], "evpn", "multihoming", "uplink"),
            ("vrf", "default", "router", "bgp", "neighbor", missing[0]),
        ]
        yield config.violation("multihoming-uplinks", missing[0], message, *paths)


def segments_unique(config: Config) -> Iterator[Violation]:
    holders: dict[str, str] = {}
    for bond, segment in segments(config).items():
        if (other := holders.setdefault(segment.esi, bond)) != bond:
            message = f"{bond} and {other} are both segment {segment.esi}. Give each its own id."
            paths = [("interface", name, *SEGMENT) for name in (bond, other)]
            yield config.violation("segment-unique", bond, message, *paths)


def vlans(config: Config) -> Iterator[Violation]:
    reserved_text = at(config.tree, *_RESERVED).get("range", _DEFAULT_RESERVED)
    reserved = ranges(reserved_text)
    bridged: dict[NvuePath, list[range]] = {
        ("bridge", "domain", bridge, "vlan", key): ranges(key)
        for bridge in at(config.tree, "bridge", "domain")
        for key in at(config.tree, "bridge", "domain", bridge, "vlan")
    }
    routed: dict[NvuePath, list[range]] = {
        ("vrf", vrf, "evpn", "vlan"): ranges(at(config.tree, "vrf", vrf, "evpn").get("vlan"))
        for vrf in at(config.tree, "vrf")
    }
    uses = [(path, ranges(text)) for path, text in _vlans_of_interfaces(config)]
    taken = {_common(own, reserved): path for path, own in (*uses, *(routed | bridged).items())}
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


def _vlans_of_interfaces(config: Config) -> Iterator[tuple[NvuePath, object]]:
    for group in config.groups:
        path, settings = ("interface", group.name), group.settings
        if group.name.startswith("vlan"):
            yield path, group.name.removeprefix("vlan")
        if "vlan" in settings:
            yield (*path, "vlan"), settings["vlan"]
    # Hundreds of ports have the same VLANs.
    seen = set()
    for group, bridges in config.having("bridge", "domain"):
        if id(bridges) not in seen:
            seen.add(id(bridges))
            for bridge in bridges:
                own = at(bridges, bridge)
                for vlan in (own.get("access"), own.get("untagged"), *at(own, "vlan")):
                    yield ("interface", group.name, "bridge", "domain", bridge), vlan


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
