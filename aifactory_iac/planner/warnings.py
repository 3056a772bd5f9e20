"""Warnings: what builds, but departs from the reference architecture or outgrows a switch."""

from collections.abc import Iterator, Sequence

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.errors import suggest
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Device, InfinibandFabric, Network, Purpose, TierLoad
from aifactory_iac.plan.records import Today
from aifactory_iac.plan.releases import is_drained, nodes_on, release_entries, release_of, roles_of
from aifactory_iac.planner.addressing import AddressSpace
from aifactory_iac.planner.shape import Shape
from aifactory_iac.site import ComputeGroup, Site
from aifactory_iac.site.fields import CUMULUS_RELEASES
from aifactory_iac.site.spec import SiteSpec


def site_warnings(
    shape: Shape,
    groups: Sequence[ComputeGroup],
    today: Today,
    tiers: tuple[TierLoad, ...],
    infiniband: tuple[InfinibandFabric, ...],
) -> tuple[str, ...]:
    spec = shape.spec
    return (
        *(warning for compute in groups for warning in _size(spec.site, compute)),
        *_slowed(spec, groups),
        *_firsts(spec.site, today),
        *_bandwidth(shape, groups, today),
        *_tables(spec.site, tiers),
        *_guids(spec, infiniband),
        *_drains(spec.site, today),
        *_new_switches(spec.site, today),
    )


def dense_numbering(site: Site, space: AddressSpace) -> tuple[str, ...]:
    keys = [f"pools.{site.pools.choice(n.key).key or n.key}" for n in Network if n in space.dense]
    keys += ["vlans.range"] * bool(space.numbers.dense_vlans)
    keys += ["as_numbers"] * bool(space.numbers.dense_as_numbers)
    return tuple(dict.fromkeys(keys))


def _size(site: Site, compute: ComputeGroup) -> Iterator[str]:
    architecture, grow_to = compute.architecture, compute.settings.grow_to
    if compute.design_units > architecture.published_units:
        yield (
            f"{architecture.id} is published up to {architecture.published_units} units;"
            f" the design for {compute.design_units:,} units follows the same rules, but is no"
            " reference design"
        )
    if grow_to and grow_to < compute.units:
        whose = f"the group {compute.name}" if site.compute else "the site"
        yield (
            f"{whose} has outgrown `grow_to: {grow_to}`, so cables may have moved:"
            " raise `grow_to`, or remove it"
        )


def _slowed(spec: SiteSpec, groups: Sequence[ComputeGroup]) -> Iterator[str]:
    for compute in (compute for compute in groups if compute.slowed_from):
        yield (
            f"the {compute.slowed_from}G north-south ports of the group {compute.name} run at"
            f" {compute.server.north_south.gbps}G, the top speed of the {spec.switch.model}"
        )


def _firsts(site: Site, today: Today) -> Iterator[str]:
    for role, groups in ((Role.SUPPORT, site.support), (Role.STORAGE, site.storage.groups)):
        for group in (group for group in groups or () if group.first):
            server = next(d for d in today.devices if (d.role, d.group) == (role, group.name))
            if server.number != group.first:
                yield (
                    f"`first: {group.first}` of the group {group.name} has no effect, because"
                    f" the lock gives {server.name} the number {server.number}"
                )


def _bandwidth(shape: Shape, groups: Sequence[ComputeGroup], today: Today) -> Iterator[str]:
    """A node without GPUs counts as one GPU, as in the summary and the proofs."""
    gpus = sum(compute.nodes * compute.shares for compute in groups)
    design, uplink = shape.spec.design.north_south, Purpose.UPLINK
    uplink_gbps = sum([cable.gbps for cable in today.cables if cable.purpose is uplink])
    storage_gbps = sum(
        group.ports * group.gbps
        for group in shape.spec.storage.groups
        for _, due in shape.servers.dues(group)
        if due.is_now
    )
    for what, gbps, wanted in (
        ("the uplink", uplink_gbps, design.uplink_gbps_per_gpu),
        ("storage", storage_gbps, design.storage_gbps_per_gpu),
    ):
        if gbps < gpus * wanted:
            yield f"{what} has {gbps / gpus:.3g} Gb/s a GPU; the architecture reserves {wanted:g}"


def _tables(site: Site, tiers: tuple[TierLoad, ...]) -> Iterator[str]:
    for tier in tiers:
        model, whose = tier.model, f" of {tier.group}" * bool(tier.group and site.compute)
        for what, count, limit in (
            ("LIDs" if model.is_infiniband else "routes", tier.routes, model.routes),
            ("neighbours", tier.neighbours, model.neighbours),
        ):
            if limit and count > limit:
                yield (
                    f"each {tier.network} {tier.role}{whose} needs up to {count:,} {what},"
                    f" but the {model.model} holds only {limit:,}"
                )


def _guids(spec: SiteSpec, fabrics: tuple[InfinibandFabric, ...]) -> Iterator[str]:
    for fabric in fabrics if spec.site.infiniband.discovered else ():
        if fabric.placeholders:
            yield (
                f"`infiniband.discovered` lacks {fabric.placeholders:,} of the {fabric.network}"
                " GUIDs; check the switches' host names and the cables"
            )


def _drains(site: Site, today: Today) -> Iterator[str]:
    """Raises `InputError` for a name that is no Ethernet switch's."""
    if not site.maintenance and not any(site.releases.entries()):
        return
    switches = [d for d in today.devices if d.is_switch and not d.is_infiniband]
    _check_releases(site, switches)
    _check_maintenance(site, switches)
    drained = {switch.name: switch for switch in switches if is_drained(site, switch)}
    cables = [cable for cable in today.cables if cable.b_device in drained] if drained else []
    for name, switch in drained.items():
        if nodes := nodes_on(switch, cables):
            yield f"{name} is drained; cordon the nodes with a rail on it: {', '.join(nodes)}"
        elif (switch.network, switch.role) == (Network.OOB, Role.LEAF):
            yield f"{name} is drained, but its management ports have no other switch to use"
        else:
            yield f"{name} is drained"


def _new_switches(site: Site, today: Today) -> Iterator[str]:
    """The models that the site's release of Cumulus Linux does not run."""
    switches = {d.model: d for d in today.devices if d.is_switch and not d.is_infiniband}
    for name, switch in switches.items():
        model = switch.chassis
        if not (isinstance(model, SwitchModel) and model.is_too_new_for(site.cumulus)):
            continue
        release = release_of(site, switch)
        fact = (
            f"no Cumulus Linux release that aifactory supports runs the {name}"
            if model.is_too_new_for(CUMULUS_RELEASES[-1])
            else f"the {name} needs Cumulus Linux {model.first_cumulus} or later, so it gets"
            f" {release.number} and not {site.cumulus}"
        )
        yield (
            f"{fact}; its configs follow the NVUE schema of {release.series} and are checked"
            " against our config rules, but were never applied to such a switch"
        )


def _check_releases(site: Site, switches: list[Device]) -> None:
    used = {key for switch in switches for key, _ in release_entries(site, switch)}
    for key, _ in site.releases.entries():
        if key not in used:
            kind = "role" if key[1] == "roles" else "name"
            words = (w for s in switches for w in (roles_of(s) if kind == "role" else [s.name]))
            cause = f"no Ethernet switch of this site has this {kind}"
            raise site.error(key, cause, suggest(key[-1], dict.fromkeys(words)))
    for switch in switches:
        model, named = switch.chassis, list(release_entries(site, switch))
        assert isinstance(model, SwitchModel)
        if named and model.is_too_new_for(named[-1][1]) and model.first_cumulus in CUMULUS_RELEASES:
            cause = f"the {model.model} needs Cumulus Linux {model.first_cumulus} or later"
            raise site.error(named[-1][0], cause, f"Give {switch.name} a release that runs it.")


def _check_maintenance(site: Site, switches: list[Device]) -> None:
    names = {switch.name.lower(): switch.name for switch in switches}
    for place, name in enumerate(site.maintenance):
        if name.lower() not in names:
            cause = "no Ethernet switch of this site has this name"
            raise site.error(("maintenance", place), cause, suggest(name, names.values()))
