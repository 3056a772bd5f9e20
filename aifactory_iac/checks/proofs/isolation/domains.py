"""What an NVUE config connects: ports to VLANs and VRFs, and those to each other and to VNIs."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from aifactory_iac.common.trees import Tree, at, subtree
from aifactory_iac.intent.nvue.switch import MANAGEMENT_PORT, MANAGEMENT_VRF
from aifactory_iac.plan import VrfName

Path = tuple[str, ...]

_RANGE = re.compile(r"(\d+)(?:-(\d+))?")
_USES = ("bridge", "ipv4", "ipv6", "vrf")


class Domain(NamedTuple):
    """Somewhere that packets can be."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Join(NamedTuple):
    path: Path
    """The setting that lets packets from one into the other."""
    one: Domain
    other: Domain


class Member(NamedTuple):
    path: Path
    domain: Domain
    tag: str = ""


class Breach(NamedTuple):
    what: str
    subject: str
    message: str
    paths: list[Path]


def vrf(name: object) -> Domain:
    return Domain("VRF", str(name))


def vlan(number: object) -> Domain:
    return Domain("VLAN", str(number))


def vni(number: object) -> Domain:
    return Domain("VNI", str(number))


class Domains:
    def __init__(self, config: Tree) -> None:
        self._config = config
        self.interfaces = {n: subtree(tree) or {} for n, tree in at(config, "interface").items()}
        self._bonds: dict[str, str] = {}
        self._children: dict[str, list[str]] = {}
        for name, settings in self.interfaces.items():
            if "bond" in settings:
                self._bonds |= dict.fromkeys(at(settings, "bond", "member"), name)
            if "." in name or (settings.get("type") == "sub" and "base-interface" in settings):
                base = settings.get("base-interface", name.partition(".")[0])
                self._children.setdefault(base, []).append(name)

    def bond_of(self, port: str) -> str | None:
        return self._bonds.get(port)

    def ports(self) -> Iterator[str]:
        """Those of the front panel that it gives a use, cabled or not."""
        named = (n for n, own in self.interfaces.items() if not own.keys().isdisjoint(_USES))
        every = (*named, *self._bonds, *self._children)
        return (name for name in every if name.startswith("swp") and "." not in name)

    @cached_property
    def svis(self) -> list[tuple[str, Domain]]:
        """Each VLAN interface, with its VLAN."""
        interfaces = self.interfaces.items()
        return [(name, own) for name, tree in interfaces for own in _vlans_routed_by(name, tree)]

    def memberships(self, port: str) -> Iterator[Member]:
        """Where the frames that come in on a port can go."""
        for name in filter(None, (port, self._bonds.get(port))):
            if name not in self._bonds or self.interfaces.get(name, {}).keys() & {"vrf", "bridge"}:
                yield from self._own_memberships(name)
            for child in self._children.get(name, ()):
                tag = str(self.interfaces[child].get("vlan", child.rpartition(".")[2]))
                yield from (member._replace(tag=tag) for member in self._own_memberships(child))

    def _own_memberships(self, name: str) -> Iterator[Member]:
        settings = self.interfaces.get(name, {})
        bridges = at(settings, "bridge", "domain") if "bridge" in settings else {}
        if not bridges or "vrf" in settings:
            yield Member(("interface", name, "vrf"), self.vrf_of(name))
        for bridge in bridges:
            path, own = ("interface", name, "bridge", "domain", bridge), at(bridges, bridge)
            whole = at(self._config, "bridge", "domain", bridge)
            if is_access := own.get("access", "auto") != "auto":
                yield Member((*path, "access"), vlan(own["access"]))
            untagged = own.get("untagged", "auto")
            if untagged != "none" and (untagged != "auto" or not is_access):
                number = whole.get("untagged", 1) if untagged == "auto" else untagged
                yield Member((*path, "untagged"), vlan(number))
            # A trunk that lists no VLANs carries all those of its bridge.
            tagged = at(own, "vlan")
            if "all" in tagged or not (tagged or is_access):
                tagged = at(whole, "vlan")
            for text in tagged:
                yield from (
                    Member((*path, "vlan", text), vlan(n), str(n)) for n in numbers_in(text)
                )

    def vrf_of(self, interface: str) -> Domain:
        default = MANAGEMENT_VRF if interface == MANAGEMENT_PORT else VrfName.DEFAULT
        return vrf(self.interfaces.get(interface, {}).get("vrf", default))

    def joins(self) -> Iterator[Join]:
        yield from self.bridging()
        yield from self._interface_joins()
        for name in at(self._config, "vrf"):
            yield from self._vrf_joins(name)
        for number in at(self._config, "evpn", "vni"):
            for way in ("both", "import", "export"):
                yield from self._targets(vni(number), "evpn", "vni", number, "route-target", way)

    def bridging(self) -> Iterator[Join]:
        for bridge in at(self._config, "bridge", "domain"):
            whole = at(self._config, "bridge", "domain", bridge)
            offset = sum(numbers_in(str(whole.get("vlan-vni-offset", 0))))
            for text in at(whole, "vlan"):
                for given in at(whole, "vlan", text, "vni"):
                    path = ("bridge", "domain", bridge, "vlan", text, "vni", given)
                    for n in numbers_in(text):
                        yield Join(path, vlan(n), vni(n + offset if given == "auto" else given))

    def _interface_joins(self) -> Iterator[Join]:
        for name, settings in self.interfaces.items():
            path = ("interface", name)
            for bridged in _vlans_routed_by(name, settings):
                yield Join((*path, "vrf"), bridged, self.vrf_of(name))
            if "tunnel" in settings:
                carrier = self.vrf_of(at(settings, "tunnel").get("interface", "lo"))
                yield Join((*path, "tunnel"), self.vrf_of(name), carrier)
            if self._policy_routes:
                for other in self._steered_to(at(settings, "router", "pbr").get("map")):
                    yield Join((*path, "router", "pbr"), self.vrf_of(name), other)

    @cached_property
    def _policy_routes(self) -> Tree:
        return at(self._config, "router", "pbr", "map")

    def _steered_to(self, maps: object) -> Iterator[Domain]:
        for name in subtree(maps) or [str(maps)]:
            for number in at(self._policy_routes, name, "rule"):
                action = at(self._policy_routes, name, "rule", number, "action")
                if "vrf" in action:
                    yield vrf(action["vrf"])
                groups = action.get("nexthop-group")
                for group in subtree(groups) or [str(groups)]:
                    yield from self._hops(at(self._config, "router", "nexthop", "group", group))

    def _hops(self, route: Tree) -> Iterator[Domain]:
        for hop in at(route, "via"):
            via = at(route, "via", hop)
            if via.get("vrf", "auto") != "auto":
                yield vrf(via["vrf"])
            yield from (
                self.vrf_of(name) for name in (hop, via.get("interface")) if name in self.interfaces
            )
        for distance in at(route, "distance"):
            yield from self._hops(at(route, "distance", distance))

    def _vrf_joins(self, name: str) -> Iterator[Join]:
        own, settings, bgp = (
            vrf(name),
            at(self._config, "vrf", name),
            ("vrf", name, "router", "bgp"),
        )
        for number in at(settings, "evpn", "vni"):
            yield Join(("vrf", name, "evpn", "vni", number), own, vni(number))
        if (number := at(settings, "evpn").get("vlan", "auto")) != "auto":
            yield Join(("vrf", name, "evpn", "vlan"), own, vlan(number))
        for family in ("ipv4-unicast", "ipv6-unicast"):
            path: Path = (*bgp, "address-family", family, "route-import", "from-vrf")
            if (leak := at(self._config, *path)).get("state") != "disabled":
                yield from (Join((*path, "list", n), own, vrf(n)) for n in at(leak, "list"))
        yield from self._targets(own, *bgp, "route-import", "from-evpn", "route-target")
        yield from self._targets(own, *bgp, "route-export", "to-evpn", "route-target")
        for prefix in at(settings, "router", "static"):
            path = ("vrf", name, "router", "static", prefix)
            yield from (Join(path, own, other) for other in self._hops(at(self._config, *path)))

    def _targets(self, own: Domain, *path: str) -> Iterator[Join]:
        """By default a VNI exports AS:VNI and imports *:VNI, so the second part is what counts."""
        for target in at(self._config, *path):
            if target != "auto":
                yield Join((*path, target), own, vni(target.rpartition(":")[2]))


def _vlans_routed_by(name: str, settings: Tree) -> list[Domain]:
    if not (name.startswith("vlan") or settings.get("type") == "svi"):
        return []
    numbers = {str(settings.get("vlan", "")), name.removeprefix("vlan")}
    return [vlan(number) for number in sorted(numbers) if number.isdecimal()]


def numbers_in(text: str) -> Iterator[int]:
    """Those of `10,20-22`."""
    for first, last in _RANGE.findall(text):
        yield from range(int(first), min(int(last or first), int(first) + 4094) + 1)
