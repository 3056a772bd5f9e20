"""From a site to its spec: look up what it names, and refuse what its design forbids."""

import re
import unicodedata

from aifactory_iac.catalog import (
    Appliance,
    Catalog,
    Parts,
    RackBudget,
    SwitchModel,
)
from aifactory_iac.site import consistency, server_fabrics, server_groups
from aifactory_iac.site.compute_resolving import Groups, budget
from aifactory_iac.site.hardware_fit import check_hardware
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.model import Site
from aifactory_iac.site.parts_names import check_parts_names
from aifactory_iac.site.server_fabrics import StorageNetwork, bandwidth_of
from aifactory_iac.site.spec import SiteSpec

_NETWORK_RACK = RackBudget(height_u=48, power_kw=30, weight_kg=1000)
# Unicode does not take these apart into a plain letter and an accent.
_SPELLINGS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ð": "d", "đ": "d", "ħ": "h", "ł": "l"}
    | {"\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)


def resolve(site: Site, lock: Lock | None = None) -> SiteSpec:
    """The lock has the groups' numbers, and tells which of them is the first."""
    catalog = Catalog(site.document, site.plugins)
    groups = Groups(site, lock or Lock(), catalog)
    design = groups.design
    ethernet, kind = groups.ethernet_switch(design), site.storage.fabric or design.storage.fabric
    computes = groups.resolved(storage_on_infiniband=kind == "infiniband")

    def appliance(name: str) -> Appliance:
        return catalog.load(Appliance, name, design.document, ())

    def switch(name: str, *key: str) -> SwitchModel:
        return catalog.load(SwitchModel, name, design.document, key)

    apart, bandwidth = kind != "north-south", bandwidth_of(site, design)
    gbps = ethernet.speed_up_to(server_groups.DEFAULT_GBPS)
    ufms = [
        server_groups.ufm_group(appliance("ufm"), c, gbps)
        for c in computes
        if c.rails_on_infiniband
    ]
    support = server_groups.support_groups(
        site, design, appliance("support-server"), ufms, gbps, storage_fabric=apart
    )
    storage_gbps = server_fabrics.STORAGE_FABRIC_GBPS if apart else gbps
    storage = server_groups.storage_groups(site, appliance("storage-server"), gbps, storage_gbps)
    storage_fabric = None
    if apart:
        model = ethernet
        if kind == "infiniband":
            model = switch(design.storage.infiniband_switch, "storage", "infiniband_switch")
        storage_fabric = server_fabrics.storage_fabric(
            site, computes, model, support + storage, bandwidth.storage_gbytes_per_node
        )

    spec = SiteSpec(
        site=_with_uplink_speed(site, ethernet),
        slug=slug_of(site),
        reserved=site.pools.reserved_prefixes,
        groups=computes,
        north_south=server_fabrics.north_south_fabric(
            site, computes, ethernet, support + storage, with_storage=not apart
        ),
        storage=StorageNetwork(storage, storage_fabric),
        oob_switch=switch(design.oob.switch, "oob", "switch"),
        edge=appliance("edge-router"),
        support=support,
        bandwidth=bandwidth,
        network_rack=budget(_NETWORK_RACK, site.racks),
        parts=catalog.load(Parts, site.bill.parts, site.document, ("bill", "parts")),
    )
    check_hardware(spec)
    check_parts_names(spec, catalog)
    consistency.check(spec)
    return spec


def _with_uplink_speed(site: Site, switch: SwitchModel) -> Site:
    """The default is lowered to what the switch has, and a speed that is written never is."""
    uplink, gbps = site.uplink, switch.speed_up_to(site.uplink.gbps)
    if gbps == uplink.gbps or "gbps" in uplink.model_fields_set:
        return site
    return site.model_copy(update={"uplink": uplink.model_copy(update={"gbps": gbps})})


def slug_of(site: Site) -> str:
    """A word in another script is left out, but never a letter of a Latin word."""
    name = unicodedata.normalize("NFKD", site.name.casefold()).translate(_SPELLINGS)
    for word in re.split(r"[ ._-]", name):
        lost = [letter for letter in word if letter.islower() and not letter.isascii()]
        if lost and re.search("[a-z]", word):
            cause = f"a host name cannot hold its letter '{lost[0]}'"
            raise site.error(("name",), cause, "Spell that with the letters a to z.")
    if slug := re.sub(r"[^a-z0-9]+", "-", name.encode("ascii", "ignore").decode()).strip("-"):
        return slug
    raise site.error(("name",), "no host name can be made of it", "Add Latin letters or digits.")
