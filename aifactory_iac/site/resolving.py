"""From a site to its spec: look up what it names, and refuse what its design forbids."""

import re
import unicodedata

from aifactory_iac.catalog import (
    AdapterProfile,
    Appliance,
    Architecture,
    Catalog,
    Parts,
    RackBudget,
    ServerModel,
    SwitchModel,
    bond_cards,
    rail_cards,
    varied,
)
from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.site import consistency, server_fabrics, server_groups
from aifactory_iac.site.compute import ComputeGroup, arm_sides_of
from aifactory_iac.site.model import Site
from aifactory_iac.site.sections.floor import RackLimits
from aifactory_iac.site.server_fabrics import StorageNetwork, bandwidth_of
from aifactory_iac.site.spec import SiteSpec

_NETWORK_RACK = RackBudget(height_u=48, power_kw=30, weight_kg=1000)
# Unicode does not take these apart into a plain letter and an accent.
_SPELLINGS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ð": "d", "đ": "d", "ħ": "h", "ł": "l"}
    | {"\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)


def resolve(site: Site) -> SiteSpec:
    catalog = Catalog(site.document, site.plugins)
    named = catalog.load(Architecture, site.architecture, site.document, ("architecture",))
    architecture = _variant(site, named)

    def appliance(name: str) -> Appliance:
        return catalog.load(Appliance, name, architecture.document, ())

    def switch(name: str, *key: str) -> SwitchModel:
        return catalog.load(SwitchModel, name, architecture.document, key)

    asker = site if site.server else architecture
    server = catalog.load(
        ServerModel, site.server or architecture.server, asker.document, ("server",)
    )
    asker = site if site.switch else architecture
    ethernet = catalog.load(
        SwitchModel, site.switch or architecture.switch, asker.document, ("switch",)
    )
    if ethernet.is_infiniband:
        cause = f"the {ethernet.model} is InfiniBand, and this sets the Ethernet switches"
        raise asker.error(("switch",), cause, "Use sn5600 or sn5610.")
    own = architecture.east_west.switch if architecture.east_west else None
    east_west = switch(own, "east_west", "switch") if own else ethernet

    fabric = site.storage.fabric or architecture.storage.fabric
    apart, bandwidth = fabric != "north-south", bandwidth_of(site, architecture)
    support = server_groups.support_groups(
        site, architecture, appliance("support-server"), storage_fabric=apart
    )
    support += (server_groups.ufm_group(appliance("ufm")),) if east_west.is_infiniband else ()
    storage_gbps = server_fabrics.STORAGE_FABRIC_GBPS if apart else server_groups.DEFAULT_GBPS
    storage = server_groups.storage_groups(site, appliance("storage-server"), storage_gbps)
    storage_fabric = None
    if apart:
        model = ethernet
        if fabric == "infiniband":
            model = switch(architecture.storage.infiniband_switch, "storage", "infiniband_switch")
        storage_fabric = server_fabrics.storage_fabric(
            site, architecture, server, model, support + storage, bandwidth.storage_gbytes_per_node
        )

    storage_network = StorageNetwork(storage, storage_fabric)
    spec = SiteSpec(
        site=site,
        slug=slug_of(site),
        reserved=site.pools.reserved_prefixes,
        compute=_compute_group(site, catalog, architecture, server, east_west, storage_network),
        north_south=server_fabrics.north_south_fabric(
            architecture, server, ethernet, support + storage, with_storage=not apart
        ),
        storage=storage_network,
        oob_switch=switch(architecture.oob.switch, "oob", "switch"),
        edge=appliance("edge-router"),
        support=support,
        bandwidth=bandwidth,
        network_rack=_budget(_NETWORK_RACK, site.racks),
        parts=catalog.load(Parts, site.bill.parts, site.document, ("bill", "parts")),
    )
    consistency.check_hardware(spec)
    consistency.check(spec)
    return spec


def _compute_group(
    site: Site,
    catalog: Catalog,
    architecture: Architecture,
    server: ServerModel,
    east_west_switch: SwitchModel,
    storage: StorageNetwork,
) -> ComputeGroup:
    dpus, cards = site.dpus.over(architecture.dpus), bond_cards(server, catalog)
    in_dpu_mode = cards if dpus.mode == "dpu" and "bmcs" not in site.managed_elsewhere else ()
    arm_sides = tuple(arm_sides_of(in_dpu_mode, storage_on_infiniband=storage.on_infiniband))
    parts = architecture.integrated_rack.parts if architecture.integrated_rack else ()
    key = ("integrated_rack", "parts")
    return ComputeGroup(
        architecture=architecture,
        server=server,
        rail_cards=rail_cards(server, catalog),
        bond_cards=cards,
        adapter_profile=catalog.load(AdapterProfile, "spectrum-x", architecture.document, ()),
        dpus=dpus,
        cards_in_dpu_mode=arm_sides,
        arm_sides=arm_sides if site.dpus.manage_arm else (),
        east_west_switch=east_west_switch,
        planes=_planes(site, architecture),
        rails_are_bridged=site.east_west.addressing == "vlan-per-rail",
        rack_parts=tuple(
            catalog.load(Appliance, part.appliance, architecture.document, key) for part in parts
        ),
        rack_budget=_budget(architecture.rack_budget, site.racks, site.racks.compute),
        wanted_units=site.units or 0,
        wanted_nodes=site.nodes or 0,
        absent_nodes=len(site.absent),
        grow_to=site.grow_to or 0,
    )


def _variant(site: Site, architecture: Architecture) -> Architecture:
    variants = architecture.variants
    for field in ("adapter", "fabric") if variants else ():
        if (wanted := getattr(site.east_west, field)) is not None:
            offered = dict.fromkeys(getattr(variant, field).lower() for variant in variants)
            variants = tuple(v for v in variants if getattr(v, field).lower() == wanted.lower())
            if not variants:
                key: KeyPath = ("east_west", field)
                cause = f"{architecture.id} does not offer {quoted(wanted)}"
                raise site.error(key, cause, suggest(wanted, offered))
    return varied(architecture, variants[0].changes) if variants else architecture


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
