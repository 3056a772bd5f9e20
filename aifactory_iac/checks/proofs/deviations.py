"""Where the site differs from its reference architectures. None of it fails the check."""

from collections.abc import Iterable, Iterator

from aifactory_iac.catalog import Architecture
from aifactory_iac.catalog.loading import is_built_in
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

_HEADINGS = ("group", "subject", "architecture", "site")


def list_deviations(plan: Plan, shares: list[Share]) -> Proof:
    groups = plan.compute_groups
    compared = [(own.name, *row) for own in groups for row in _of_group(plan, own, shares)]
    compared += (("", *row) for row in _of_site(plan, shares))
    first = 0 if len(groups) > 1 else 1
    headings, rows = _HEADINGS[first:], tuple(row[first:] for row in compared if row[2] != row[3])
    count = counted(len(rows), "deviation") if rows else "No deviation"
    architectures = dict.fromkeys((plan.design.id, *(own.architecture.id for own in groups)))
    return Proof(
        "Deviations from the reference architecture",
        f"{count} from {', '.join(architectures)}.",
        table=Table(headings, rows),
        notes=() if first else (f"A row without a group is held to {plan.design.id}.",),
        figures=tuple(dict(zip(headings, row, strict=True)) for row in rows),
    )


def _of_group(plan: Plan, compute: ComputeGroup, shares: list[Share]) -> Iterator[Deviation]:
    yield from _size(compute)
    yield from _hardware(compute)
    yield from _east_west(plan, compute)
    yield from _short(share for share in shares if share.traffic.group == compute.name)
    if compute.number:
        yield from _as_a_later_group(plan, compute.architecture, shares)
    for key, usual in compute.architecture.dpus.model_dump(exclude_none=True).items():
        value = getattr(compute.dpus, key)
        yield f"dpus.{key}", str(usual).lower(), "not set" if value is None else str(value).lower()
    yield "dpus.manage_arm", "true", str(compute.settings.dpus.manage_arm).lower()


def _of_site(plan: Plan, shares: list[Share]) -> Iterator[Deviation]:
    yield from _shared_equipment(plan)
    yield from _shared_layout(plan)
    yield from _short(share for share in shares if not share.traffic.group)
    yield from _settings(plan)
    yield from _floor(plan)


def _short(shares: Iterable[Share]) -> Iterator[Deviation]:
    for share in (share for share in shares if share.is_under(share.minimum)):
        yield f"{share.traffic.name} Gb/s a GPU", figure(share.minimum), figure(share.gbps_per_gpu)


def _as_a_later_group(plan: Plan, own: Architecture, shares: list[Share]) -> Iterator[Deviation]:
    """The shared networks follow the first group's architecture, which may ask for less."""
    design = own.north_south
    minima = {"storage": design.storage_gbps_per_gpu, "uplink": design.uplink_gbps_per_gpu}
    yield from _short(
        share._replace(minimum=minimum)
        for share in shares
        if (minimum := minima.get(share.traffic.name, 0)) > share.minimum
    )
    if own.storage.fabric != "north-south" and not plan.storage.fabric:
        yield "storage fabric", own.storage.fabric, "north-south"


def _size(compute: ComputeGroup) -> Iterator[Deviation]:
    architecture = compute.architecture
    if compute.design_units > (most := architecture.published_units):
        subject = "size" if compute.units == compute.design_units else "size laid out for"
        yield subject, f"up to {counted(most, 'unit')}", counted(compute.design_units, "unit")
    if last := compute.slots % architecture.nodes_per_unit:
        yield "node places in the last unit", figure(architecture.nodes_per_unit), figure(last)


def _shared_equipment(plan: Plan) -> Iterator[Deviation]:
    architecture = plan.design
    if not plan.storage.groups:
        yield "storage servers", "sized by bandwidth", "none"
    servers = sum(device.role is Role.SUPPORT for device in plan.devices)
    yield "support servers", figure(architecture.north_south.support_servers), figure(servers)
    # NVIDIA names the built-in Ethernet switches interchangeably.
    switch = next(own.chassis for own in plan.switches if own.network is Network.NORTH_SOUTH)
    if plan.site.switch and not is_built_in(switch.document):
        yield "switch", architecture.switch, switch.id


def _floor(plan: Plan) -> Iterator[Deviation]:
    if links := plan.lock.postponed:
        yield "links between switches", "spread evenly", f"{counted(links, 'link')} left as locked"
    if plan.lock.settings.between_stages:
        yield "bandwidth and redundancy", "full", "lower, between two stages of a move"
    if plan.absent:
        yield "absent nodes", "none", listed(list(plan.absent))
    for (switch, port), planned in plan.moved_from.items():
        yield f"a link of {switch}", f"on {planned}", f"on {port}"


def _hardware(compute: ComputeGroup) -> Iterator[Deviation]:
    architecture = compute.architecture
    if not is_built_in(architecture.document):
        yield "architecture", "one of NVIDIA's", "the site's own file"
    if compute.settings.server and compute.server.id != architecture.server:
        yield "server", architecture.server, compute.server.model
    if compute.slowed_from:
        yield "north-south ports", f"{compute.slowed_from}G", f"{compute.server.north_south.gbps}G"
    for key, unit in (("height_u", "U"), ("power_kw", "kW"), ("weight_kg", "kg")):
        usual, own = (getattr(b, key) for b in (architecture.rack_budget, compute.rack_budget))
        yield "compute rack", f"{figure(usual)} {unit}", f"{figure(own)} {unit}"


def _east_west(plan: Plan, compute: ComputeGroup) -> Iterator[Deviation]:
    architecture = compute.architecture
    if design := architecture.east_west:
        may_share = compute.design_units <= design.consolidated_up_to_units
        is_consolidated = plan.layout.consolidated == compute.name
        if is_consolidated and not may_share:
            yield "east-west", "dedicated at this size", "consolidated"
        elif may_share and design.consolidated_by_default and not is_consolidated:
            yield "east-west", "consolidated at this size", "dedicated"
        if compute.name in plan.layout.kept_pairs:
            rails = figure(design.rails_per_leaf), f"{-(-compute.rails // 2)}, as the pair had"
            yield "rails on each of the first leaves", *rails


def _shared_layout(plan: Plan) -> Iterator[Deviation]:
    architecture = plan.design
    usual, own = architecture.storage.fabric, plan.site.storage.fabric
    # Where storage has its own switches, they may be of either kind.
    if own and "north-south" in (usual, own):
        yield "storage fabric", usual, own
    yield "OOB spines", architecture.oob.spines, "dedicated" if plan.layout.oob_spines else "shared"
    if plan.layout.border_leaves and all(
        own.design_units <= own.architecture.units_without_border_leaves
        for own in plan.compute_groups
    ):
        yield "uplinks and shared servers", "on the nodes' leaves", "on border leaves"


def _settings(plan: Plan) -> Iterator[Deviation]:
    site = plan.site
    yield "uplink routing", "bgp", site.uplink.routing
    if site.vlans.extra:
        yield "extra VLANs", "none", listed([vlan.name for vlan in site.vlans.extra])
    for name in site.accept:
        yield name, "holds", "accepted"
    for place, tree in all_overrides(site):
        if tree:
            yield dotted(place), "as generated", f"changes {', '.join(tree)}"
