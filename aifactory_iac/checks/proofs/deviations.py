"""Where the site differs from its published reference architecture. None of it fails the check."""

from collections.abc import Iterator

from aifactory_iac.catalog import Architecture, SwitchModel, builtin_ids
from aifactory_iac.checks.proofs.bandwidth import Share
from aifactory_iac.checks.results import Proof, Table
from aifactory_iac.common.errors import dotted
from aifactory_iac.common.wording import counted, figure, listed
from aifactory_iac.intent.nvue.overrides import all_overrides
from aifactory_iac.plan import Plan

Departure = tuple[str, str, str]
"""The subject, what the architecture has, and what the site has."""

_HEADINGS = ("subject", "architecture", "site")


def departures(plan: Plan, shares: list[Share]) -> Proof:
    short = (
        (f"{s.traffic} Gb/s a GPU", figure(s.minimum), figure(s.gbps_per_gpu))
        for s in shares
        if s.is_under(s.minimum)
    )
    compared = (
        *_size(plan),
        *_hardware(plan),
        *_layout(plan),
        *short,
        *_settings(plan),
        *_floor(plan),
    )
    rows = tuple(row for row in compared if row[1] != row[2])
    count = counted(len(rows), "departure") if rows else "No departure"
    return Proof(
        "departures",
        "Departures from the reference architecture",
        f"{count} from {plan.blueprint.architecture.id}.",
        Table(_HEADINGS, rows),
        figures=tuple(dict(zip(_HEADINGS, row, strict=True)) for row in rows),
    )


def _size(plan: Plan) -> Iterator[Departure]:
    blueprint, architecture = plan.blueprint, plan.blueprint.architecture
    if blueprint.design_units > (most := architecture.published_units):
        subject = "size" if blueprint.units == blueprint.design_units else "size laid out for"
        yield subject, f"up to {counted(most, 'unit')}", counted(blueprint.design_units, "unit")
    if last := blueprint.slots % architecture.nodes_per_unit:
        yield "node places in the last unit", figure(architecture.nodes_per_unit), figure(last)
    if not blueprint.storage:
        yield "storage servers", "sized by bandwidth", "none"
    servers = sum(device.role == "support" for device in plan.devices)
    yield "support servers", figure(architecture.north_south.support_servers), figure(servers)


def _floor(plan: Plan) -> Iterator[Departure]:
    if plan.absent:
        yield "absent nodes", "none", listed(list(plan.absent))
    for (switch, port), planned in plan.moved_from.items():
        yield f"a link of {switch}", f"on {planned}", f"on {port}"


def _hardware(plan: Plan) -> Iterator[Departure]:
    blueprint, architecture = plan.blueprint, plan.blueprint.architecture
    if architecture.id not in builtin_ids(Architecture):
        yield "architecture", "one of NVIDIA's", "the site's own file"
    if plan.site.server and blueprint.server.id != architecture.server:
        yield "server", architecture.server, blueprint.server.model
    # NVIDIA names the built-in Ethernet switches interchangeably.
    if plan.site.switch and blueprint.switch.id not in builtin_ids(SwitchModel):
        yield "switch", architecture.switch, blueprint.switch.id
    for key, unit in (("height_u", "U"), ("power_kw", "kW"), ("weight_kg", "kg")):
        usual, own = (getattr(b, key) for b in (architecture.rack_budget, blueprint.compute_rack))
        yield "compute rack", f"{figure(usual)} {unit}", f"{figure(own)} {unit}"


def _layout(plan: Plan) -> Iterator[Departure]:
    blueprint, architecture = plan.blueprint, plan.blueprint.architecture
    if design := architecture.east_west:
        may_share = blueprint.design_units <= design.consolidated_up_to_units
        if plan.layout.consolidated and not may_share:
            yield "east-west", "dedicated at this size", "consolidated"
        elif may_share and design.consolidated_by_default and not plan.layout.consolidated:
            yield "east-west", "consolidated at this size", "dedicated"
    usual, own = architecture.storage.fabric, plan.site.storage.fabric
    # Where storage has its own switches, they may be of either kind.
    if own and "north-south" in (usual, own):
        yield "storage fabric", usual, own
    yield "OOB spines", architecture.oob.spines, "dedicated" if plan.layout.oob_spines else "shared"
    past = architecture.north_south.border_leaves_past_units
    small = architecture.published_units if past is None else past
    if plan.layout.border_leaves and blueprint.design_units <= small:
        yield "uplinks and shared servers", "on the nodes' leaves", "on border leaves"


def _settings(plan: Plan) -> Iterator[Departure]:
    site, design = plan.site, plan.blueprint.architecture.dpus
    yield "uplink routing", "bgp", site.uplink.routing
    own = site.dpus.over(design)
    for key, usual in design.model_dump(exclude_none=True).items():
        value = getattr(own, key)
        yield f"dpus.{key}", str(usual).lower(), "not set" if value is None else str(value).lower()
    yield "dpus.manage_arm", "true", str(site.dpus.manage_arm).lower()
    if site.vlans.extra:
        yield "extra VLANs", "none", listed([vlan.name for vlan in site.vlans.extra])
    for name in site.accept:
        yield name, "holds", "accepted"
    for place, tree in all_overrides(site):
        if tree:
            yield dotted(place), "as generated", f"changes {', '.join(tree)}"
