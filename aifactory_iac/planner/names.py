"""Names from the site's patterns, each a valid host name and each given once."""

import re
from typing import NamedTuple

from aifactory_iac.catalog import Appliance
from aifactory_iac.common.errors import InputError, KeyPath, quoted
from aifactory_iac.plan import Network
from aifactory_iac.planner.shape import FabricId, Series
from aifactory_iac.site.compute import arm_interface
from aifactory_iac.site.spec import SiteSpec

_FABRIC_WORDS = {
    Network.EAST_WEST: "ew",
    Network.NORTH_SOUTH: "ns",
    Network.STORAGE: "st",
    Network.OOB: "oob",
}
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
# A server's starts with its role, since a support group and a storage group may share a name.
_IDS = {
    "node": "u{unit:03}-n{index:02}",
    "switch": "{fabric}-p{pod:02}-{kind}{index:02}",
    "rack_part": "u{unit:03}-{kind}{index:02}",
    "support": "support.{group}.{index}",
    "storage": "storage.{group}.{index}",
    "ufm": "ufm{index:02}",
    "edge": "edge{index:02}",
}


class Named(NamedTuple):
    name: str
    id: str


class Namer:
    def __init__(self, spec: SiteSpec) -> None:
        self._site, self._slug = spec.site, spec.slug
        self._given = dict.fromkeys(_TAKEN, "")

    def name(self, pattern: str, **position: str | int) -> str:
        name: str = getattr(self._site.naming, pattern).format(site=self._slug, **position)
        if not _HOST_NAME.fullmatch(name):
            remedy = "Use up to 63 characters with a letter among them, and no hyphen at an end."
            raise self._error((pattern,), f"{quoted(name)} is not a valid host name", remedy)
        self._take(name, pattern)
        return name

    def host(self, pattern: str, chassis: Appliance | None, **position: str | int) -> Named:
        """Also takes the names that the inventory gives to its BMC and its DPUs."""
        name = self.name(pattern, **position)
        if name.lower() in _GROUPS:
            cause = f"a host and a group of the inventory would both be called {quoted(name)}"
            raise self._error((pattern,), cause, "Add a placeholder, such as {site} or {index}.")
        if chassis:
            # A device's own name stands for its host, or else for its first controller.
            ports = chassis.management
            controllers = [port for port, kind in ports.items() if kind != "host"]
            for port in controllers if len(controllers) < len(ports) else controllers[1:]:
                self._take(f"{name}-{port}", pattern)
                if ports[port] == "dpu":
                    self._take(f"{name}-{arm_interface(port)}", pattern)
        return Named(name, _IDS[pattern].format(**position))

    def _take(self, name: str, pattern: str) -> None:
        if (other := self._given.get(name.lower())) is not None:
            remedy = "Add a placeholder that tells them apart, or rename a group."
            raise self._error(
                (pattern, other), f"two things would be called {quoted(name)}", remedy
            )
        self._given[name.lower()] = pattern

    def switch(self, fabric: FabricId, series: Series, pod: int, index: int, number: int) -> Named:
        kind = _KIND_WORDS.get(series, series.role)
        word = f"{_FABRIC_WORDS[fabric.network]}{fabric.plane or ''}"
        return self.host(
            "switch", None, fabric=word, kind=kind, pod=pod, index=index + 1, number=number + 1
        )

    def _error(self, patterns: tuple[str, ...], cause: str, remedy: str) -> InputError:
        """Points at what the site itself wrote: a pattern, else a group, else its name."""
        site = self._site
        keys: list[KeyPath] = [("naming", p) for p in patterns if p in site.naming.model_fields_set]
        keys += [(p,) for p in patterns if p in {"support", "storage"} & site.model_fields_set]
        return site.error(keys[0] if keys else ("name",), cause, remedy)
