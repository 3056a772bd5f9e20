"""A site with its catalog entries looked up and its defaults filled in."""

from dataclasses import dataclass
from functools import cached_property

from aifactory_iac.catalog import Appliance, Architecture, RackBudget, ServerModel, SwitchModel
from aifactory_iac.site.groups import Group
from aifactory_iac.site.model import Site
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.workloads import Bandwidth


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
    def switch(self) -> SwitchModel:
        """The site's Ethernet switch."""
        return self.north_south.switch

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
        if taken + 4 <= self.east_west_switch.radix(adapters.gbps):
            return None
        return min(self.architecture.nodes_per_unit, design.nodes_per_leaf) - 1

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
        return self.nodes_in(self.slots)

    @property
    def units(self) -> int:
        return -(-self.slots // self.architecture.nodes_per_unit)

    @property
    def design_units(self) -> int:
        """The size that the site is laid out for."""
        return max(self.units, self.site.grow_to or 0)
