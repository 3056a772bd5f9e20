"""From a compute group's keys to its catalog entries, and what its design forbids."""

from collections.abc import Callable
from dataclasses import replace

from aifactory_iac.catalog import (
    AdapterProfile,
    Appliance,
    Architecture,
    Catalog,
    RackBudget,
    ServerModel,
    SwitchModel,
    bond_cards,
    rail_cards,
    varied,
)
from aifactory_iac.catalog.loading import E
from aifactory_iac.catalog.planes import with_planes, with_port_speeds
from aifactory_iac.common.errors import InputError, KeyPath, quoted, suggest
from aifactory_iac.site.compute import ComputeGroup, arm_sides_of
from aifactory_iac.site.group_numbers import is_built_as, numbered, numbering_of, rows_of
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.lock.rows import GroupRow
from aifactory_iac.site.model import Site
from aifactory_iac.site.sections.compute import Compute
from aifactory_iac.site.sections.floor import RackLimits

_PLANES = {1: "one plane", 2: "two planes", 3: "three planes", 4: "four planes"}


class Groups:
    """The site's compute groups, and those that its lock has as retired."""

    def __init__(self, site: Site, lock: Lock, catalog: Catalog) -> None:
        self._site, self._lock, self._catalog = site, lock, catalog
        self._architectures = {
            key: self._architecture(key, own) for key, own in site.groups.items()
        }
        ids = {key: architecture.id for key, architecture in self._architectures.items()}
        self._rows = rows_of(site, lock, ids)
        numbers = {row.number: key for key, row in self._rows.items()}
        self._retired = [row for row in lock.groups if row.number not in numbers]
        if 1 in numbers:
            self.design = self._architectures[numbers[1]]
        else:
            self.design = self._of_retired(Architecture, lambda row: row.architecture)

    def resolved(self, *, storage_on_infiniband: bool) -> tuple[ComputeGroup, ...]:
        sections = self._site.groups
        groups = [self._group(key, own, storage_on_infiniband) for key, own in sections.items()]
        if self._retired:
            first = next((group.server for group in groups if not group.number), None)
            server = first or self._of_retired(
                ServerModel, lambda r: r.server or self.design.server
            )
            server = self._on_north_south(self.design, server)
            groups += (self._retire(row, groups[0], server) for row in self._retired)
        return tuple(numbered(sorted(groups, key=lambda group: group.number), self._lock))

    def ethernet_switch(self, architecture: Architecture) -> SwitchModel:
        site = self._site
        asker, name = (site, site.switch) if site.switch else (architecture, architecture.switch)
        switch = self._catalog.load(SwitchModel, name, asker.document, ("switch",))
        if switch.is_infiniband:
            cause = f"the {switch.model} is InfiniBand, and this sets the Ethernet switches"
            raise asker.error(("switch",), cause, "Use sn5600 or sn5610.")
        return switch

    def _on_north_south(self, architecture: Architecture, server: ServerModel) -> ServerModel:
        switch = self.ethernet_switch(self.design)
        is_shared = (self._site.storage.fabric or self.design.storage.fabric) == "north-south"
        return with_port_speeds(architecture, server, switch, storage_on_north_south=is_shared)

    def _at_any_speed(self, architecture: Architecture) -> Architecture:
        """A later group cannot choose the switches, and NVIDIA's adapters also run slower."""
        fastest = max(self.ethernet_switch(self.design).cages[0].splits)
        design = architecture.north_south.model_copy(update={"fallback_gbps": fastest})
        return architecture.model_copy(update={"north_south": design})

    def _of_retired(self, model: type[E], name: Callable[[GroupRow], str]) -> E:
        row = next(row for row in self._retired if row.number == 1)
        try:
            return self._catalog.load(model, name(row), self._site.document, ())
        except InputError as error:
            cause = f"the shared networks are designed after the group {row.name}: {error.cause}"
            remedy = "Keep that catalog file beside the site file, although the group is retired."
            raise self._lock.error(row.line, cause, remedy) from None

    def _retire(self, row: GroupRow, like: ComputeGroup, server: ServerModel) -> ComputeGroup:
        """Without nodes, it has no use for an architecture but to size what its pods keep."""
        return replace(
            like,
            settings=Compute.model_construct(name=row.name, architecture=row.architecture),
            numbering=numbering_of(row)._replace(units=(), rail_pool=None),
            architecture=self.design,
            server=server,
            cards_in_dpu_mode=(),
            arm_sides=(),
            planes=0,
            rack_parts=(),
            wanted_units=0,
            wanted_nodes=0,
            grow_to=0,
        )

    def _architecture(self, key: KeyPath, group: Compute) -> Architecture:
        site, place = self._site, (*key, "architecture")
        architecture = self._catalog.load(Architecture, group.architecture, site.document, place)
        variants = architecture.variants
        for field in ("adapter", "fabric") if variants else ():
            if (wanted := getattr(group.east_west, field)) is not None:
                offered = dict.fromkeys(getattr(variant, field).lower() for variant in variants)
                variants = tuple(v for v in variants if getattr(v, field).lower() == wanted.lower())
                if not variants:
                    cause = f"{architecture.id} does not offer {quoted(wanted)}"
                    raise site.error((*key, "east_west", field), cause, suggest(wanted, offered))
        return varied(architecture, variants[0].changes) if variants else architecture

    def _group(self, key: KeyPath, group: Compute, storage_on_infiniband: bool) -> ComputeGroup:
        site, catalog, architecture = self._site, self._catalog, self._architectures[key]
        row, document = self._rows[key], architecture.document
        asker, place = (
            (site.document, (*key, "server")) if group.server else (document, ("server",))
        )
        server = catalog.load(ServerModel, group.server or architecture.server, asker, place)
        planes = _planes(site, key, group, architecture, is_first=row.number == 1)
        architecture, server = with_planes(architecture, server, planes)
        server = self._on_north_south(architecture, server)
        slowed_from = 0
        if row.number > 1 and catalog.adapter(server.north_south.adapter):
            usual, server = server, self._on_north_south(self._at_any_speed(architecture), server)
            slowed_from = usual.north_south.gbps * (usual.north_south != server.north_south)
        switch = self.ethernet_switch(architecture)
        if own := architecture.east_west and architecture.east_west.switch:
            switch = catalog.load(SwitchModel, own, document, ("east_west", "switch"))

        dpus, cards = group.dpus.over(architecture.dpus), bond_cards(server, catalog)
        in_dpu_mode = cards if dpus.mode == "dpu" and "bmcs" not in site.managed_elsewhere else ()
        arm_sides = tuple(arm_sides_of(in_dpu_mode, storage_on_infiniband=storage_on_infiniband))
        parts = architecture.integrated_rack.parts if architecture.integrated_rack else ()
        numbering, is_as_built = numbering_of(row), is_built_as(row, architecture.id)
        return ComputeGroup(
            settings=group,
            key=key,
            numbering=numbering if is_as_built else numbering._replace(rail_pool=None),
            architecture=architecture,
            server=server,
            rail_cards=rail_cards(server, catalog),
            bond_cards=cards,
            adapter_profile=catalog.load(AdapterProfile, "spectrum-x", document, ()),
            dpus=dpus,
            cards_in_dpu_mode=arm_sides,
            arm_sides=arm_sides if group.dpus.manage_arm else (),
            east_west_switch=switch,
            planes=planes,
            rails_are_bridged=group.east_west.addressing == "vlan-per-rail",
            rack_parts=tuple(
                catalog.load(Appliance, part.appliance, document, ("integrated_rack", "parts"))
                for part in parts
            ),
            rack_budget=budget(
                architecture.rack_budget, site.racks, group.racks, group.racks.compute
            ),
            wanted_units=group.units or 0,
            wanted_nodes=group.nodes or 0,
            slowed_from=slowed_from,
            # A fabric that is built never gets smaller.
            grow_to=max(group.grow_to or 0, len(row.units) * is_as_built),
        )


def _planes(
    site: Site, key: KeyPath, group: Compute, architecture: Architecture, *, is_first: bool
) -> int:
    design, wanted, key = architecture.east_west, group.east_west.planes, (*key, "east_west")
    if design is None:
        for field in sorted(group.east_west.model_fields_set):
            cause = f"{architecture.id} has no east-west network"
            raise site.error((*key, field), cause, "Remove this line.")
        return 0
    if wanted and wanted not in design.planes:
        cause = f"{architecture.id} cannot have {_PLANES[wanted]}"
        cause += f": {design.planes_reason}" if design.planes_reason else ""
        remedy = f"Remove this line to get {_PLANES[design.planes[0]]}."
        raise site.error((*key, "planes"), cause, remedy)
    if site.layout != "consolidated" or not is_first:
        return wanted or design.planes[0]
    if not design.consolidated_up_to_units or 1 not in design.planes:
        cause = f"{architecture.id} cannot be consolidated"
        cause += f": {design.dedicated_reason}" if design.dedicated_reason else ""
        raise site.error(("layout",), cause, "Remove this line.")
    if wanted not in (None, 1):
        cause = "a consolidated site has one switch pair, so it has one plane"
        raise site.error((*key, "planes"), cause, "Remove this line, or `layout`.")
    return 1


def budget(default: RackBudget, *limits: RackLimits) -> RackBudget:
    for limit in limits:
        own = limit.model_dump(include=set(RackLimits.model_fields), exclude_none=True)
        default = default.model_copy(update=own)
    return default
