"""Names from the site's patterns or from its lock, each valid and each given once."""

import re
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from aifactory_iac.catalog import Appliance
from aifactory_iac.common.errors import InputError, KeyPath, quoted
from aifactory_iac.plan import Network
from aifactory_iac.planner.lock.holding import Holding, Register
from aifactory_iac.planner.shape import FabricId, Series
from aifactory_iac.site import Site
from aifactory_iac.site.compute import arm_interface
from aifactory_iac.site.lock.rows import Line
from aifactory_iac.site.resolving import slug_of
from aifactory_iac.site.spec import SiteSpec

FABRIC_WORDS = {
    Network.EAST_WEST: "ew",
    Network.NORTH_SOUTH: "ns",
    Network.STORAGE: "st",
    Network.OOB: "oob",
}
RACK_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")
RACK_NAME_RULE = "Use up to 63 letters, digits, dots, hyphens and underscores."

Placeholders = Mapping[str, str | int]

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
# A server's starts with its role, since a support group and a storage group may share a name.
IDS = {
    "node": "u{unit:03}-n{index:02}",
    "switch": "{fabric}-p{pod:02}-{kind}{index:02}",
    "rack_part": "u{unit:03}-{kind}{index:02}",
    "support": "support.{group}.{index}",
    "storage": "storage.{group}.{index}",
    "ufm": "ufm{index:02}",
    "edge": "edge{index:02}",
    "compute_rack": "gpu-u{unit:03}-{index}",
    "network_rack": "net-p{pod:02}-{side}{index:02}",
}


class Named(NamedTuple):
    name: str
    id: str


Source = KeyPath | Line
"""Where a name is from: a key of the site file, or a row of the lock."""


class Namer:
    def __init__(self, spec: SiteSpec, held: Holding) -> None:
        self._site, self._slug, self.held = spec.site, spec.slug, held
        self._earlier = held.lock.site or spec.site
        self._earlier_slug = slug_of(self._earlier)
        named_by = attrgetter("name", "naming", "uplink.peers")
        self._is_alike = named_by(self._earlier) == named_by(self._site)
        self._hosts: dict[str, Source] = dict.fromkeys(_TAKEN, ())
        self._racks: dict[str, Source] = {}

    def host(self, pattern: str, chassis: Appliance | None, **position: str | int) -> Named:
        """Also takes the names that the inventory gives to its BMC and its DPUs."""
        (name, id_), source = self._name(self.held.devices, pattern, position)
        if not _HOST_NAME.fullmatch(name):
            raise self._error([source], f"{quoted(name)} is not a valid host name", _HOST_NAME_RULE)
        self._take(self._hosts, name, source)
        if name.lower() in _GROUPS:
            cause = f"a host and a group of the inventory would both be called {quoted(name)}"
            raise self._error([source], cause, "Add a placeholder, such as {site} or {index}.")
        if chassis:
            # A device's own name stands for its host, or else for its first controller.
            ports = chassis.management
            controllers = [port for port, kind in ports.items() if kind != "host"]
            for port in controllers if len(controllers) < len(ports) else controllers[1:]:
                self._take(self._hosts, f"{name}-{port}", source)
                if ports[port] == "dpu":
                    self._take(self._hosts, f"{name}-{arm_interface(port)}", source)
        return Named(name, id_)

    def switch(self, fabric: FabricId, series: Series, pod: int, index: int, number: int) -> Named:
        kind = _KIND_WORDS.get(series, series.role)
        word = f"{FABRIC_WORDS[fabric.network]}{fabric.plane or ''}"
        return self.host(
            "switch", None, fabric=word, kind=kind, pod=pod, index=index + 1, number=number + 1
        )

    def rack(self, pattern: str, position: Placeholders) -> Named:
        named, source = self._name(self.held.racks, pattern, position)
        is_pinned = isinstance(source, int)
        if not (RACK_NAME if is_pinned else _HOST_NAME).fullmatch(named.name):
            cause = f"{quoted(named.name)} is not a valid {'rack' if is_pinned else 'host'} name"
            raise self._error([source], cause, RACK_NAME_RULE if is_pinned else _HOST_NAME_RULE)
        self._take(self._racks, named.name, source)
        return named

    def is_locked_rack(self, pattern: str, position: Placeholders) -> bool:
        earlier = self._pattern_name(self._earlier, pattern, position)
        return bool(self.held.racks.row(IDS[pattern].format_map(position), earlier))

    def _pattern_name(self, site: Site, pattern: str, position: Placeholders) -> str:
        peers = site.uplink.peers or ()
        if pattern == "edge" and (own := peers[int(position["index"]) - 1 :][:1]) and own[0].name:
            return own[0].name
        slug = self._slug if site is self._site else self._earlier_slug
        return str(getattr(site.naming, pattern).format(site=slug, **position))

    def _name(self, names: Register, pattern: str, position: Placeholders) -> tuple[Named, Source]:
        """A locked name that the locked pattern does not give was given by hand, and stays."""
        name, id_ = (
            self._pattern_name(self._site, pattern, position),
            IDS[pattern].format_map(position),
        )
        source: Source = ("naming", pattern)
        is_stated = False
        if pattern == "edge" and (peers := self._site.uplink.peers):
            own = int(position["index"]) - 1
            if is_stated := bool(peers[own].name):
                source = ("uplink", "peers", own, "name")
        if self.held.lock.folder:
            earlier = (
                name if self._is_alike else self._pattern_name(self._earlier, pattern, position)
            )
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
            raise self._error([source, other], f"two things would be called {quoted(name)}", remedy)
        given[name.lower()] = source

    def _error(self, sources: list[Source], cause: str, remedy: str) -> InputError:
        """Points at what was written by hand: a row, a pattern, a group, or the site's name."""
        site, keys = self._site, list[KeyPath]()
        for source in sources:
            if isinstance(source, int):
                is_rule = remedy in (_HOST_NAME_RULE, RACK_NAME_RULE)
                return self.held.lock.error(source, cause, remedy if is_rule else "Choose another.")
            if source[:1] == ("uplink",) or (source and source[1] in site.naming.model_fields_set):
                keys.append(source)
        groups = {"support", "storage"} & site.model_fields_set
        keys += [own[1:] for own in sources if isinstance(own, tuple) and groups & set(own[1:])]
        return site.error(keys[0] if keys else ("name",), cause, remedy)
