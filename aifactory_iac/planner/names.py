"""Names from the site's patterns or from its lock, each valid and each given once."""

import re
from functools import cache
from typing import NamedTuple

from aifactory_iac.catalog import Appliance
from aifactory_iac.common.errors import InputError, KeyPath, quoted
from aifactory_iac.plan import Network
from aifactory_iac.planner.lock.holding import Holding, Register
from aifactory_iac.planner.patterns import NOBODY, Owner, Patterns, Placeholders
from aifactory_iac.planner.shape import FabricId, Run, Series
from aifactory_iac.site.compute import arm_interface
from aifactory_iac.site.lock.rows import Line
from aifactory_iac.site.sections.naming import GroupNaming
from aifactory_iac.site.spec import SiteSpec

FABRIC_WORDS = {
    Network.EAST_WEST: "ew",
    Network.NORTH_SOUTH: "ns",
    Network.STORAGE: "st",
    Network.OOB: "oob",
}
RACK_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")
RACK_NAME_RULE = "Use up to 63 letters, digits, dots, hyphens and underscores."

# Each series has its own word, so that a pattern may leave out the pod.
_KIND_WORDS = {Series.AUX: "aux", Series.SHARED_LEAF: "border", Series.SHARED_SPINE: "bspine"}
# Ansible reads these as its own group and host, whatever the inventory says.
_TAKEN = ("all", "localhost", "ungrouped")
# The inventory's groups whose names a host could have; the others hold an underscore.
_GROUPS = frozenset(
    {"admin", "bmcs", "cdus", "dpus", "nodes", "support", "switches", "ufm"}
    | {"cores", "leaves", "oob", "spines", "storage"}
)
_HOST_NAME = re.compile(r"(?![0-9]+$)[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?")
_HOST_NAME_RULE = "Use up to 63 characters with a letter among them, and no hyphen at an end."


class Named(NamedTuple):
    name: str
    id: str


Source = KeyPath | Line
"""Where a name is from: a key of the site file, or a row of the lock."""


@cache
def _named_ports(management: tuple[tuple[str, str], ...]) -> list[str]:
    """A device's own name stands for its host, or else for its first controller."""
    controllers = [(port, kind) for port, kind in management if kind != "host"]
    ports = []
    for port, kind in controllers if len(controllers) < len(management) else controllers[1:]:
        ports += [port, arm_interface(port)] if kind == "dpu" else [port]
    return ports


class Namer:
    def __init__(self, spec: SiteSpec, held: Holding) -> None:
        self._site, self.held = spec.site, held
        self._now = Patterns(spec.site, {own.number: own.name for own in spec.in_service})
        locked = {row.number - 1: row.name for row in held.lock.groups if not row.retired}
        self._earlier = (
            Patterns(held.lock.site, locked or self._now.groups) if held.lock.site else self._now
        )
        self._is_alike = self._earlier.named_by == self._now.named_by
        self._hosts: dict[str, Source] = dict.fromkeys(_TAKEN, ())
        self._racks: dict[str, Source] = {}

    def host(
        self, pattern: str, chassis: Appliance | None, position: Placeholders, owner: Owner = NOBODY
    ) -> Named:
        """Also takes the names that the inventory gives to its BMC and its DPUs."""
        (name, id_), source = self._name(self.held.devices, pattern, position, owner)
        if not _HOST_NAME.fullmatch(name):
            raise self._error([source], f"{quoted(name)} is not a valid host name", _HOST_NAME_RULE)
        self._take(self._hosts, name, source)
        if name.lower() in _GROUPS:
            cause = f"a host and a group of the inventory would both be called {quoted(name)}"
            raise self._error([source], cause, "Add a placeholder, such as {site} or {index}.")
        for port in _named_ports(tuple(chassis.management.items())) if chassis else ():
            self._take(self._hosts, f"{name}-{port}", source)
        return Named(name, id_)

    def switch(self, fabric: FabricId, run: Run, number: int, owner: Owner) -> Named:
        position: Placeholders = {
            "fabric": f"{FABRIC_WORDS[fabric.network]}{fabric.plane or ''}",
            "kind": _KIND_WORDS.get(run.series, run.series.role),
            "pod": run.pod,
            "index": number - run.base + 1,
            "number": number - run.origin + 1,
        }
        return self.host("switch", None, position, owner)

    def rack(self, pattern: str, position: Placeholders, owner: Owner) -> Named:
        named, source = self._name(self.held.racks, pattern, position, owner)
        is_pinned = isinstance(source, int)
        if not (RACK_NAME if is_pinned else _HOST_NAME).fullmatch(named.name):
            cause = f"{quoted(named.name)} is not a valid {'rack' if is_pinned else 'host'} name"
            raise self._error([source], cause, RACK_NAME_RULE if is_pinned else _HOST_NAME_RULE)
        self._take(self._racks, named.name, source)
        return named

    def is_locked_rack(self, pattern: str, position: Placeholders, owner: Owner) -> bool:
        earlier, _ = self._earlier.name(pattern, position, owner)
        return bool(self.held.racks.row(owner.id(pattern, position), earlier))

    def _name(
        self, names: Register, pattern: str, position: Placeholders, owner: Owner
    ) -> tuple[Named, Source]:
        """A locked name that the locked pattern does not give was given by hand, and stays."""
        source: Source
        (name, source), id_ = self._now.name(pattern, position, owner), owner.id(pattern, position)
        is_stated = False
        if pattern == "edge" and (peers := self._site.uplink.peers):
            own = int(position["index"]) - 1
            if is_stated := bool(peers[own].name):
                source = ("uplink", "peers", own, "name")
        if self.held.lock.folder:
            earlier = name if self._is_alike else self._earlier.name(pattern, position, owner)[0]
            row = names.row(id_, earlier)
            if row and row.name.lower() not in ("", earlier.lower()) and not is_stated:
                self.held.departs |= row.name != name
                name, source = row.name, row.line
            elif name != earlier:
                names.renamed[name] = earlier
            names.enter(name, id_, earlier, row)
        return Named(name, id_), source

    def _take(self, given: dict[str, Source], name: str, source: Source) -> None:
        if (other := given.get(name.lower())) is not None:
            remedy = "Add a placeholder that tells them apart, or rename a group."
            if (
                self._site.compute
                and isinstance(source, tuple)
                and source[-1] in GroupNaming.model_fields
            ):
                remedy = "Add {unit} or {pod}, or give each compute group a `naming` of its own."
            if any(isinstance(own, tuple) and own[:1] == ("uplink",) for own in (source, other)):
                remedy = "Give the router another name."
            raise self._error([source, other], f"two things would be called {quoted(name)}", remedy)
        given[name.lower()] = source

    def _error(self, sources: list[Source], cause: str, remedy: str) -> InputError:
        """Points at what was written by hand: a row, a pattern, a group, or the site's name."""
        site, keys = self._site, list[KeyPath]()
        for source in sources:
            if isinstance(source, int):
                is_rule = remedy in (_HOST_NAME_RULE, RACK_NAME_RULE)
                return self.held.lock.error(source, cause, remedy if is_rule else "Choose another.")
            if source[:1] in (("uplink",), ("compute",)) or (
                source and source[1] in site.naming.model_fields_set
            ):
                keys.append(source)
        groups = {"support", "storage"} & site.model_fields_set
        keys += [own[1:] for own in sources if isinstance(own, tuple) and groups & set(own[1:])]
        return site.error(keys[0] if keys else ("name",), cause, remedy)
