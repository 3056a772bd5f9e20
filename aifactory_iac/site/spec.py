"""What the planner is asked for: a site with its catalog entries looked up and its defaults set."""

from collections import Counter
from dataclasses import dataclass, field

from aifactory_iac.catalog import Appliance, Parts, RackBudget, SwitchModel
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Network
from aifactory_iac.site.compute import ComputeGroup
from aifactory_iac.site.model import Site
from aifactory_iac.site.server_fabrics import Bandwidth, ServerFabric, StorageNetwork
from aifactory_iac.site.server_groups import ServerGroup


@dataclass(frozen=True)
class Built:
    """The switches that a lock has, and that sizing must not take away."""

    border_pairs: Counter[Network] = field(default_factory=Counter)
    oob_leaves: Counter[int] = field(default_factory=Counter)
    aux_leaves: Counter[int] = field(default_factory=Counter)
    """Both are by pod."""
    has_east_west: bool = False
    rails_of_first_leaf: int = 0
    oob_spines: str = ""
    """`shared` or `dedicated`, if the lock tells."""


@dataclass(frozen=True)
class SiteSpec:
    """A compute group, and the networks and servers that are shared around it."""

    site: Site
    slug: str
    """The site's name as the start of a host name."""
    compute: ComputeGroup
    north_south: ServerFabric
    storage: StorageNetwork
    oob_switch: SwitchModel
    edge: Appliance
    support: tuple[ServerGroup, ...]
    """With the UFM appliances, if there are any."""
    bandwidth: Bandwidth
    network_rack: RackBudget
    parts: Parts
    reserved: tuple[Prefix, ...]
    """What no subnet may touch."""
    rail_pool: Prefix | None = None
    """The part of a widened east-west pool that locked rails are in."""
    built: Built = field(default_factory=Built)

    @property
    def switch(self) -> SwitchModel:
        """The site's Ethernet switch."""
        return self.north_south.switch

    @property
    def server_fabrics(self) -> tuple[ServerFabric, ...]:
        return tuple(filter(None, (self.north_south, self.storage.fabric)))
