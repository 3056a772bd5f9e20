"""A site with its catalog entries looked up and its defaults filled in."""

import re
import unicodedata
from dataclasses import dataclass

from aifactory_iac.catalog import (
    Appliance,
    Architecture,
    Catalog,
    RackBudget,
    ServerModel,
    SwitchModel,
)
from aifactory_iac.site import consistency
from aifactory_iac.site.groups import Group, storage_groups, support_groups
from aifactory_iac.site.model import Site
from aifactory_iac.site.sections import RackLimits

__all__ = ["Blueprint", "Group", "resolve"]

_NETWORK_RACK = RackBudget(height_u=48, power_kw=30, weight_kg=1000)


@dataclass(frozen=True, slots=True)
class Blueprint:
    site: Site
    slug: str
    """The site's name as the start of a host name."""
    architecture: Architecture
    server: ServerModel
    switch: SwitchModel
    oob_switch: SwitchModel
    edge: Appliance
    rack_parts: tuple[Appliance, ...]
    """One for each of the integrated rack's `parts`."""
    support: tuple[Group, ...]
    storage: tuple[Group, ...]
    planes: int
    compute_rack: RackBudget
    network_rack: RackBudget

    @property
    def nodes(self) -> int:
        return self.site.nodes or (self.site.units or 0) * self.architecture.nodes_per_unit

    @property
    def units(self) -> int:
        return -(-self.nodes // self.architecture.nodes_per_unit)

    @property
    def design_units(self) -> int:
        """The size that the site is laid out for."""
        return max(self.units, self.site.grow_to or 0)

    @property
    def rails(self) -> int:
        return self.server.east_west.count if self.planes and self.server.east_west else 0

    @property
    def uplink_gbps_per_gpu(self) -> float:
        return self.site.uplink.gbps_per_gpu or self.architecture.north_south.uplink_gbps_per_gpu

    @property
    def storage_gbps_per_gpu(self) -> float:
        return self.site.storage.gbps_per_gpu or self.architecture.north_south.storage_gbps_per_gpu


def resolve(site: Site) -> Blueprint:
    file = site.document.file
    catalog = Catalog(file.parent if file else None)
    architecture = catalog.load(Architecture, site.architecture, site.document, ("architecture",))

    def appliance(name: str) -> Appliance:
        return catalog.load(Appliance, name, architecture.document, ("integrated_rack", "parts"))

    server_asker = site if site.server else architecture
    switch_asker = site if site.switch else architecture
    server, switch = site.server or architecture.server, site.switch or architecture.switch
    parts = architecture.integrated_rack.parts if architecture.integrated_rack else ()
    blueprint = Blueprint(
        site=site,
        slug=_slug(site),
        architecture=architecture,
        server=catalog.load(ServerModel, server, server_asker.document, ("server",)),
        switch=catalog.load(SwitchModel, switch, switch_asker.document, ("switch",)),
        oob_switch=catalog.load(
            SwitchModel, architecture.oob.switch, architecture.document, ("oob", "switch")
        ),
        edge=appliance("edge-router"),
        rack_parts=tuple(appliance(part.appliance) for part in parts),
        support=support_groups(site, architecture, appliance("support-server")),
        storage=storage_groups(site, appliance("storage-server")),
        planes=_planes(site, architecture),
        compute_rack=_budget(architecture.rack_budget, site.racks, site.racks.compute),
        network_rack=_budget(_NETWORK_RACK, site.racks),
    )
    consistency.check(blueprint)
    return blueprint


def _slug(site: Site) -> str:
    plain = unicodedata.normalize("NFKD", site.name.casefold()).encode("ascii", "ignore").decode()
    if slug := re.sub(r"[^a-z0-9]+", "-", plain).strip("-"):
        return slug
    raise site.error(("name",), "no host name can be made of it", "Add Latin letters or digits.")


def _planes(site: Site, architecture: Architecture) -> int:
    design, wanted = architecture.east_west, site.east_west.planes
    if design is None:
        for key in sorted(site.east_west.model_fields_set):
            cause = f"{architecture.id} has no east-west network"
            raise site.error(("east_west", key), cause, "Remove this line.")
        return 0
    if wanted and wanted not in design.planes:
        cause = f"{architecture.id} cannot have {_counted(wanted)}"
        cause += f": {design.planes_reason}" if design.planes_reason else ""
        remedy = f"Remove this line to get {_counted(design.planes[0])}."
        raise site.error(("east_west", "planes"), cause, remedy)
    if site.layout != "consolidated":
        return wanted or design.planes[0]
    if not design.consolidated_up_to_units or 1 not in design.planes:
        cause = f"{architecture.id} cannot be consolidated"
        cause += f": {design.dedicated_reason}" if design.dedicated_reason else ""
        raise site.error(("layout",), cause, "Remove this line.")
    if wanted == 2:
        cause = "a consolidated site has one switch pair, so it has one plane"
        raise site.error(("east_west", "planes"), cause, "Remove this line, or `layout`.")
    return 1


def _counted(planes: int) -> str:
    return "one plane" if planes == 1 else "two planes"


def _budget(default: RackBudget, *limits: RackLimits) -> RackBudget:
    for limit in limits:
        own = limit.model_dump(include=set(RackLimits.model_fields), exclude_none=True)
        default = default.model_copy(update=own)
    return default
