"""One switch's final config, with the views of it that several rules share."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from aifactory_iac.catalog import Cages, SwitchModel
from aifactory_iac.catalog.ports import front_port
from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.common.trees import Tree, at, subtree

_DEFAULT_MTU = 9216
_MOST_DIGITS = 10
_EACH_ITS_OWN = ("acl", "description", "ipv4")


class Interfaces(NamedTuple):
    """Interfaces that differ only in description, address and ACLs. A rule judges them once."""

    names: list[str]
    settings: Tree

    @property
    def name(self) -> str:
        return self.names[0]


class Link(NamedTuple):
    """What a front-panel port puts on the wire."""

    speed: str
    lanes: int
    fec: str
    mtu: int
    negotiates: bool
    split: int
    """The number of ports that its cage is split into."""
    width: int
    """The lanes that the cage's split gives the port."""
    lane_gbps: int
    """The most that one lane of the cage carries; 0 if the catalog does not give its lanes."""

    @property
    def gbps(self) -> int:
        """Without a set speed, the highest that the port advertises."""
        if self.speed == "auto":
            return self.lanes * self.lane_gbps
        return number(self.speed.removesuffix("G"), 0)


@dataclass(frozen=True)
class Config:
    switch: str
    model: SwitchModel
    tree: Tree

    def violation(self, rule: str, subject: str, message: str, *paths: NvuePath) -> Violation:
        settings = tuple((self.switch, path) for path in paths)
        return Violation(rule, self.switch, subject, message, settings)

    def narrowed_to(self, ports: Set[str]) -> "Config":
        """With no interfaces but these ports, and the cages and bonds that shape their links."""
        kept = ports | {place[1] for place in map(_place, ports) if place}
        interfaces = {
            name: value
            for name, value in self.interfaces.items()
            if name in kept or not ports.isdisjoint(_members(value))
        }
        return Config(self.switch, self.model, self.tree | {"interface": interfaces})

    @cached_property
    def interfaces(self) -> Tree:
        return at(self.tree, "interface")

    @cached_property
    def groups(self) -> list[Interfaces]:
        groups: dict[Hashable, Interfaces] = {}
        for name, value in self.interfaces.items():
            key = _likeness(value)
            if key in groups:
                groups[key].names.append(name)
            else:
                groups[key] = Interfaces([name], subtree(value) or {})
        return list(groups.values())

    def having(self, *path: str) -> Iterator[tuple[Interfaces, Tree]]:
        """The interfaces with settings under `path`, and those settings."""
        for group in self._by_section.get(path[0], ()):
            if found := at(group.settings, *path):
                yield group, found

    @cached_property
    def _by_section(self) -> dict[str, list[Interfaces]]:
        groups: dict[str, list[Interfaces]] = defaultdict(list)
        for group in self.groups:
            for section in group.settings:
                groups[section].append(group)
        return groups

    @cached_property
    def acls(self) -> dict[str, Tree]:
        """Those that are bound to each interface."""
        names = (name for group in self._by_section.get("acl", ()) for name in group.names)
        return {name: at(self.interfaces, name, "acl") for name in names}

    @cached_property
    def bonds(self) -> dict[str, Tree]:
        """Each bond's members."""
        return {name: ports for g, ports in self.having("bond", "member") for name in g.names}

    @cached_property
    def bond_of(self) -> dict[str, str]:
        """The first that names each port."""
        return {port: bond for bond, ports in reversed(self.bonds.items()) for port in ports}

    @cached_property
    def breakouts(self) -> dict[str, Tree]:
        """By the name of the cage."""
        return {name: modes for g, modes in self.having("link", "breakout") for name in g.names}

    @cached_property
    def links(self) -> dict[str, Link]:
        """By name, the front-panel ports that exist as the cages are split."""
        links = {}
        only_bonded = [port for port in self.bond_of if port not in self.interfaces]
        for group in (*self.groups, Interfaces(only_bonded, {})):
            settings = at(group.settings, "link")
            last_run, last_modes = None, None
            for name in group.names:
                if (place := _place(name)) is None:
                    continue
                number, cage, index = place
                run, modes = self.runs.get(number), self.breakouts.get(cage)
                if run is None or (name == cage and modes and "1x" not in modes):
                    continue
                # Neighbouring ports are mostly alike.
                if run is not last_run or modes is not last_modes:
                    last_run, last_modes = run, modes
                    link = _link(run, modes or {}, settings)
                if index is None or (link.split > 1 and index < link.split):
                    links[name] = link
        # A bond's members inherit its MTU.
        for group, settings in self.having("link"):
            for port in self.bonds.get(group.name, ()) if "mtu" in settings else ():
                if port in links and (mtu := _mtu(settings)) != links[port].mtu:
                    links[port] = links[port]._replace(mtu=mtu)
        return links

    @cached_property
    def runs(self) -> dict[int, Cages]:
        """By the number of the cage."""
        return dict(enumerate(chain(*([run] * run.count for run in self.model.cages)), 1))


def _members(interface: object) -> Iterable[str]:
    """A bond's. Settings that interfaces share name no port."""
    own = interface[0] if isinstance(interface, tuple) else interface
    return at(own, "bond", "member") if isinstance(own, dict) and "bond" in own else ()


def _likeness(value: object) -> Hashable:
    """Equal for interfaces that are written from the same shared settings."""
    if not isinstance(value, tuple):
        return id(value)
    own, common = value
    if len(own) == 1 and "description" in own:
        return (id(common),)
    rest = [(key, id(inner)) for key, inner in own.items() if key not in _EACH_ITS_OWN]
    return id(common), "acl" in own, tuple(own.get("ipv4", ())), *rest


@cache
def _place(name: str) -> tuple[int, str, int | None] | None:
    """The number and the name of a port's cage, and the port's place in it."""
    place = front_port(name)
    return place and (place.cage, f"swp{place.cage}", place.lane)


def _link(run: Cages, modes: Tree, settings: Tree) -> Link:
    mode = next(iter(modes), "1x")
    split = number(mode.removesuffix("x"), 0)
    width = number(at(modes, mode).get("lanes-per-port"), max(1, run.lanes // max(1, split)))
    fastest = max(gbps * ports for gbps, ports in run.splits.items())
    return Link(
        speed=str(settings.get("speed", "auto")),
        lanes=number(settings.get("lanes"), width),
        fec=str(settings.get("fec", "auto")),
        mtu=_mtu(settings),
        negotiates=settings.get("auto-negotiate") != "disabled",
        split=split,
        width=width,
        lane_gbps=fastest // run.lanes if has_lanes(run) else 0,
    )


def _mtu(link: Tree) -> int:
    return number(link.get("mtu"), _DEFAULT_MTU)


def has_lanes(run: Cages) -> bool:
    return "lanes" in run.model_fields_set


def number(value: object, default: int) -> int:
    """NVUE takes a number as text too, and has words such as `auto` in a number's place."""
    text = str(value)
    return int(text) if text.isdecimal() and len(text) <= _MOST_DIGITS else default


def ranges(text: object) -> list[range]:
    """The numbers in a list such as `10,20-29`."""
    ends = ([number(end, -1) for end in part.split("-")] for part in str(text).split(","))
    return [range(each[0], each[-1] + 1) for each in ends if each[0] >= 0]


def is_on(feature: Tree) -> bool:
    return feature.get("state") in ("enabled", "enable")


def listed(names: list[str]) -> str:
    """Several ports with one fault, as the subject of a sentence in the singular."""
    return names[0] if len(names) == 1 else f"{names[0]}, like {len(names) - 1} more,"


def link_paths(bond_of: dict[str, str], port: str, setting: str) -> list[NvuePath]:
    """Where one setting of a port's link can come from."""
    paths: list[NvuePath] = [("interface", port, "link", setting)]
    if setting == "lanes" and (place := _place(port)):
        paths.append(("interface", place[1], "link", "breakout"))
    if setting == "mtu" and port in bond_of:
        paths.append(("interface", bond_of[port], "link", "mtu"))
    return paths
