"""Whose a tray is, and what its rack runs. NVOS keeps it as the description of `eth0`."""

from dataclasses import dataclass
from typing import NamedTuple, Self

_PREFIX = "aifactory:"

STARTING = "starting"
"""In place of the topology, until NMX-C has first been ready."""


class Domain(NamedTuple):
    """Every tray holds this, so that it outlives the one that runs NMX-C."""

    controller: str
    """That tray's id."""
    topology: str = ""
    """Empty if someone else gave NMX-C its `fm_config`."""


@dataclass(frozen=True)
class Marker:
    site: str
    id: str
    domain: Domain | None = None

    @classmethod
    def of(cls, description: str) -> Self | None:
        if not description.startswith(_PREFIX):
            return None
        label, *domain = description.removeprefix(_PREFIX).split(",")
        site, _, id_ = label.partition("/")
        return cls(site, id_, Domain(*domain[:2]) if domain else None)

    def __str__(self) -> str:
        return _PREFIX + ",".join(filter(None, (f"{self.site}/{self.id}", *(self.domain or ()))))
