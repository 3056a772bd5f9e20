"""A site with its catalog entries looked up and its defaults filled in."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from aifactory_iac.catalog import Appliance, Architecture, RackBudget, ServerModel, SwitchModel
from aifactory_iac.readers.sheets.entries import Sheets
from aifactory_iac.site.model import Site
from aifactory_iac.site.server_fabrics import Bandwidth, ServerFabric
from aifactory_iac.site.server_groups import Group
from aifactory_iac.site.sources import beside, read_sheets

UFM_LINKS = 4
"""Of both appliances together, to east-west."""


@dataclass(frozen=True)
class Blueprint:
    site: Site
    slug: str
    """The site's name as the start of a host name."""
    architecture: Architecture
    server: ServerModel
    east_west_switch: SwitchModel
    oob_switch: SwitchModel
    north_south: ServerFabric
    storage_fabric: ServerFabric | None
    edge: Appliance
    rack_parts: tuple[Appliance, ...]
    """One for each of the integrated rack's `parts`."""
    support: tuple[Group, ...]
    """With the UFM appliances, if there are any."""
    storage: tuple[Group, ...]
    bandwidth: Bandwidth
    planes: int
    compute_rack: RackBudget
    network_rack: RackBudget

    @property
    def fingerprint(self) -> str:
        """Changes with the release, with any setting of the site, and with the files it names."""
        from importlib.metadata import version

        text = json.dumps([version("aifactory-iac"), self.inputs], default=str, sort_keys=True)
        return sha256(text.encode()).hexdigest()[:16]

    @property
    def inputs(self) -> dict[str, Any]:
        """All that the plan is made from, apart from how it is spelt."""
        entries = {
            "architecture": self.architecture,
            "server": self.server,
            "switch": self.switch,
            "east_west.switch": self.east_west_switch,
            "oob.switch": self.oob_switch,
        }
        # The entries stand for the words that name them, which can be spelt in several ways.
        names: Any = {
            "architecture": True,
            "server": True,
            "switch": True,
            "east_west": {"adapter"},
            "sheets": True,
        }
        dumps = (beside(self.site, name) for name in self.site.infiniband.discovered)
        return {
            "site": self.site.model_dump(exclude=names, exclude_defaults=True, warnings=False),
            **{key: entry.model_dump(exclude_defaults=True) for key, entry in entries.items()},
            # What a sheet says counts, and not how it was saved.
            "sheets": sorted({entry[1:] for entry in self.sheets.entries}),
            "infiniband.discovered": [
                sha256(dump.read_bytes()).hexdigest() for dump in dumps if dump.is_file()
            ],
        }

    @cached_property
    def sheets(self) -> Sheets:
        return read_sheets(self.site)

    @property
    def switch(self) -> SwitchModel:
        """The site's Ethernet switch."""
        return self.north_south.switch

    @property
    def server_fabrics(self) -> tuple[ServerFabric, ...]:
        return tuple(filter(None, (self.north_south, self.storage_fabric)))

    @property
    def rack_part_ports(self) -> int:
        """The management ports of one integrated rack's parts."""
        rack = self.architecture.integrated_rack
        parts = zip(rack.parts if rack else (), self.rack_parts, strict=True)
        return sum(len(part.positions) * len(appliance.management) for part, appliance in parts)

    @property
    def rails(self) -> int:
        return self.server.east_west.count if self.planes and self.server.east_west else 0

    @property
    def rails_on_infiniband(self) -> bool:
        return bool(self.planes) and self.east_west_switch.is_infiniband

    @property
    def storage_on_infiniband(self) -> bool:
        return self.storage_fabric is not None and self.storage_fabric.switch.is_infiniband

    @cached_property
    def ufm_slot(self) -> int | None:
        """Where the leaves are full, the node position that is given up for UFM's ports."""
        design, adapters = self.architecture.east_west, self.server.east_west
        if not (self.rails_on_infiniband and design and adapters):
            return None
        taken = 2 * design.nodes_per_leaf * design.rails_per_leaf
        if taken + UFM_LINKS <= self.east_west_switch.radix(adapters.gbps):
            return None
        return min(self.architecture.nodes_per_unit, design.nodes_per_leaf) - 1

    def unit_start(self, slot: int) -> int:
        """The first node position of the unit that `slot` is in."""
        return slot - slot % self.architecture.nodes_per_unit

    def nodes_in(self, slots: int) -> int:
        """The real systems in the first `slots` node positions."""
        return slots - (self.ufm_slot is not None and slots > self.ufm_slot)

    @property
    def slots(self) -> int:
        """The node positions up to the last one in use."""
        if (nodes := self.site.nodes) is None:
            return (self.site.units or 0) * self.architecture.nodes_per_unit
        return nodes + (self.ufm_slot is not None and nodes > self.ufm_slot)

    @property
    def nodes(self) -> int:
        return self.nodes_in(self.slots) - len(self.site.absent)

    @property
    def units(self) -> int:
        return -(-self.slots // self.architecture.nodes_per_unit)

    @property
    def design_units(self) -> int:
        """The size that the site is laid out for."""
        return max(self.units, self.site.grow_to or 0)
