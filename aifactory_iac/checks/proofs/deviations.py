"""Where the site differs from its published reference architecture. None of it fails the check."""

from collections.abc import Iterator

from aifactory_iac.catalog import Architecture, SwitchModel, builtin_ids
from aifactory_iac.checks.proofs.bandwidth import Share
from aifactory_iac.checks.results import Proof, Table
from aifactory_iac.common.errors import dotted
from aifactory_iac.common.networks import Network, Role
from aifactory_iac.common.wording import counted, figure, listed
from aifactory_iac.intent.nvue.overrides import all_overrides
from aifactory_iac.plan import Plan
from aifactory_iac.site import ComputeGroup

Deviation = tuple[str, str, str]
"""The subject, what the architecture has, and what the site has."""

_HEADINGS = ("subject", "architecture", "site")


def list_deviations(plan: Plan, compute: ComputeGroup, shares: list[Share]) -> Proof:
    short = (
        (f"{s.traffic} Gb/s a GPU", figure(s.minimum), figure(s.gbps_per_gpu))
        for s in shares
        if s.is_under(s.minimum)
    )
    compared = (
        *_size(plan, compute),
        *_hardware(plan, compute),
        *_layout(plan, compute),
        *short,
        *_settings(plan, compute),
        *_floor(plan),
    )
    rows = tuple(row for row in compared if row[1] != row[2])
    count = counted(len(rows), "deviation") if rows else "No deviation"
    return Proof(
        "Deviations from the reference architecture",
        f"{count} from {compute.architecture.id}.",
        table=Table(_HEADINGS, rows),
        figures=tuple(dict(zip(_HEADINGS, row, strict=True)) for row in rows),
    )


def _size(plan: Plan, compute: ComputeGroup) -> Iterator[Deviation]:
    architecture = compute.architecture
    if compute.design_units > (most := architecture.published_units):
        subject = "size" if compute.units == compute.design_units else "size laid out for"
        yield subject, f"up to {counted(most, 'unit')}", counted(compute.design_units, "unit")
    if last := compute.slots % architecture.nodes_per_unit:
        yield "node places in the last unit", figure(architecture.nodes_per_unit), figure(last)
    if not plan.storage.groups:
        yield "storage servers", "sized by bandwidth", "none"
    servers = sum(device.role is Role.SUPPORT for device in plan.devices)
    yield "support servers", figure(architecture.north_south.support_servers), figure(servers)


def _floor(plan: Plan) -> Iterator[Deviation]:
    if links := plan.lock.postponed:
        yield "links between switches", "spread evenly", f"{counted(links, 'link')} left as locked"
    if plan.lock.settings.between_stages:
        yield "bandwidth and redundancy", "full", "lower, between two stages of a move"
    if plan.absent:
        yield "absent nodes", "none", listed(list(plan.absent))
    for (switch, port), planned in plan.moved_from.items():
        yield f"a link of {switch}", f"on {planned}", f"on {port}"


def _hardware(plan: Plan, compute: ComputeGroup) -> Iterator[Deviation]:
    architecture = compute.architecture
    if architecture.id not in builtin_ids(Architecture):
        yield "architecture", "one of NVIDIA's", "the site's own file"
    if plan.site.server and compute.server.id != architecture.server:
        yield "server", architecture.server, compute.server.model
    # NVIDIA names the built-in Ethernet switches interchangeably.
    switch = next(own.chassis for own in plan.switches if own.network is Network.NORTH_SOUTH)
    if plan.site.switch and switch.id not in builtin_ids(SwitchModel):
        yield "switch", architecture.switch, switch.id
    for key, unit in (("height_u", "U"), ("power_kw", "kW"), ("weight_kg", "kg")):
        usual, own = (getattr(b, key) for b in (architecture.rack_budget, compute.rack_budget))
        yield "compute rack", f"{figure(usual)} {unit}", f"{figure(own)} {unit}"


def _layout(plan: Plan, compute: ComputeGroup) -> Iterator[Deviation]:
    architecture = compute.architecture
    if design := architecture.east_west:
        may_share = compute.design_units <= design.consolidated_up_to_units
        if plan.layout.consolidated and not may_share:
            yield "east-west", "dedicated at this size", "consolidated"
        elif may_share and design.consolidated_by_default and not plan.layout.consolidated:
            yield "east-west", "consolidated at this size", "dedicated"
        if compute.name in plan.layout.kept_pairs:
            rails = figure(design.rails_per_leaf), f"{-(-compute.rails // 2)}, as the pair had"
            yield "rails on each of the first leaves", *rails
    usual, own = architecture.storage.fabric, plan.site.storage.fabric
    # Where storage has its own switches, they may be of either kind.
    if own and "north-south" in (usual, own):
        yield "storage fabric", usual, own
    yield "OOB spines", architecture.oob.spines, "dedicated" if plan.layout.oob_spines else "shared"
    past = architecture.north_south.border_leaves_past_units
    small = architecture.published_units if past is None else past
    if plan.layout.border_leaves and compute.design_units <= small:
        yield "uplinks and shared servers", "on the nodes' leaves", "on border leaves"


def _settings(plan: Plan, compute: ComputeGroup) -> Iterator[Deviation]:
    site, design = plan.site, compute.architecture.dpus
    yield "uplink routing", "bgp", site.uplink.routing
    for key, usual in design.model_dump(exclude_none=True).items():
        value = getattr(compute.dpus, key)
        yield f"dpus.{key}", str(usual).lower(), "not set" if value is None else str(value).lower()
    yield "dpus.manage_arm", "true", str(site.dpus.manage_arm).lower()
    if site.vlans.extra:
        yield "extra VLANs", "none", listed([vlan.name for vlan in site.vlans.extra])
    for name in site.accept:
        yield name, "holds", "accepted"
    for place, tree in all_overrides(site):
        if tree:
            yield dotted(place), "as generated", f"changes {', '.join(tree)}"
