"""Servers are cabled as designed: on non-blocking rails, dual-homed, and reachable on OOB."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from aifactory_iac.catalog.architecture import EastWestDesign
from aifactory_iac.checks.scope import Scope, rails_on
from aifactory_iac.common.networks import TIERS, Role
from aifactory_iac.plan import Network, Plan
from aifactory_iac.site import ComputeGroup

_BONDED = (Network.NORTH_SOUTH, Network.STORAGE)
_TIERS = {role: tier for tier, role in enumerate((Role.NODE, *TIERS))}

_Rail = tuple[int, int, str]
"""A node's link by its plane, its rail and its leaf."""


class _Plane(NamedTuple):
    group: str
    number: int


def rails_on_their_leaves(plan: Plan) -> Iterator[str]:
    for compute in plan.compute_groups:
        if design := compute.architecture.east_west:
            yield from _rails(plan, compute, design)
        else:
            cables = (c for node in plan.nodes_in[compute.name] for c in plan.cables_of[node.name])
            yield from (f"{c.label} is on a rail, and its group has none" for c in cables if c.rail)


def _rails(plan: Plan, compute: ComputeGroup, design: EastWestDesign) -> Iterator[str]:
    planes, rails = range(1, compute.planes + 1), range(1, compute.rails + 1)
    wanted = [(plane, rail) for plane in planes for rail in rails]
    rack = compute.architecture.integrated_rack
    has_spines = any(s.role is Role.SPINE and s.compute == compute.name for s in plan.switches)
    # Neighbouring nodes mostly have each rail on the same leaf.
    places: dict[tuple[int, str, tuple[_Rail, ...]], None] = {}
    is_whole = cache(lambda links: sorted(link[:2] for link in links) == wanted)
    for node in plan.nodes_in[compute.name]:
        links = tuple([(c.plane, c.rail, c.b_device) for c in plan.cables_of[node.name] if c.rail])
        if not is_whole(links):
            yield f"{node.name} does not have one link on each rail of each plane"
        places[node.unit, node.rack if rack else "", links] = None
    meeting_points: dict[tuple[int, str, int, int], dict[str, None]] = defaultdict(dict)
    rails_of: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for unit, place, links in places:
        for plane, rail, name in links:
            meeting_points[unit, place, plane, rail][name] = None
            rails_of[name].add((plane, rail))

    # The nodes of a unit, or of a rack that is delivered whole, are on as few leaves as hold them.
    together = len(rack.nodes) if rack else compute.architecture.nodes_per_unit
    aligned = together % design.nodes_per_leaf == 0 or design.nodes_per_leaf % together == 0
    most_leaves = -(-together // design.nodes_per_leaf) + (not aligned)
    for (unit, _, plane, rail), leaves in meeting_points.items():
        if len(leaves) > most_leaves:
            yield f"rail {rail} of unit {unit} is spread over {', '.join(leaves)} in plane {plane}"
    most_rails = (
        -(-compute.rails // 2) if compute.name in plan.layout.kept_pairs else design.rails_per_leaf
    )
    for name, served in rails_of.items():
        leaf = plan.device[name]
        if rails_on(plan, leaf) != compute.name:
            yield f"{name} takes a rail of {compute.name}, but is not in that group's fabric"
        elif leaf.role is not Role.LEAF or any(plane != (leaf.plane or 1) for plane, _ in served):
            yield f"{name} takes a rail, but is not a leaf of that rail's plane"
        elif has_spines and len(served) > most_rails:
            yield f"{name} serves {len(served)} rails, and a leaf is for {most_rails}"


def non_blocking(plan: Plan) -> Iterator[str]:
    """Each switch has as much uplink as downlink bandwidth, spread evenly.

    Between two stages of a move it cannot, and the proofs say what bandwidth is left.
    """
    tiers = {device.name: _TIERS.get(device.role, -1) for device in plan.devices}
    members = {
        switch.name: _Plane(group, switch.plane or 1)
        for switch in plan.switches
        if (group := rails_on(plan, switch))
    }
    tops = Counter[str]()
    for name, plane in members.items():
        tops[plane.group] = max(tops[plane.group], tiers[name])
    to_servers, neighbours = _gbps_of(plan, members)
    switches_in: dict[_Plane, set[str]] = defaultdict(set)
    for name, plane in members.items():
        switches_in[plane].add(name)
    for name, plane in members.items():
        gbps = neighbours[name]
        tier, top = tiers[name], tops[plane.group]
        up = [speed for peer, speed in gbps.items() if tiers[peer] >= tier]
        down = to_servers[name] + sum(gbps.values()) - sum(up)
        others = {members[peer] for peer in gbps.keys() - switches_in[plane] if peer in members}
        if groups := sorted({other.group for other in others} - {plane.group}):
            yield f"{name} of {plane.group} is linked to the fabric of {' and '.join(groups)}"
        elif others:
            yield f"{name} is linked to another plane"
        elif plan.lock.settings.between_stages:
            continue
        elif (tier < top or top == 1) and sum(up) < down:
            yield f"{name} has {down:,}G of downlinks and only {sum(up):,}G of uplinks"
        elif len(set(up)) > 1:
            yield f"{name} has more links to some switches above it than to others"
    yield from _islands(plan, members, neighbours)


def _gbps_of(
    plan: Plan, members: dict[str, _Plane]
) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
    """Of each member: to all of its servers, and to each switch."""
    switches = {switch.name for switch in plan.switches}
    to_servers = dict.fromkeys(members, 0)
    neighbours: dict[str, dict[str, int]] = {name: defaultdict(int) for name in members}
    for cable in plan.cables:
        if (b := cable.b_device) not in members:
            continue
        a, speed = cable.a_device, cable.gbps
        if cable.rail and a not in switches:
            to_servers[b] += speed
        elif cable.rail:
            neighbours[b][a] += speed
        elif a in members and speed > 1:
            neighbours[a][b] += speed
            neighbours[b][a] += speed
    return to_servers, neighbours


def _islands(
    plan: Plan, members: dict[str, _Plane], neighbours: dict[str, dict[str, int]]
) -> Iterator[str]:
    unreached, planes = dict(members), set()
    while unreached:
        start, plane = unreached.popitem()
        if plane in planes:
            whole = Scope.of(plan, f"plane {plane.number}", plane.group)
            yield f"{start} is cut off from a part of {whole}"
        planes.add(plane)
        frontier = [start]
        while frontier:
            frontier += [peer for peer in neighbours[frontier.pop()] if unreached.pop(peer, None)]


def on_two_switches(plan: Plan) -> Iterator[str]:
    for device in plan.devices:
        if not _needs_two_switches(device.role, device.network):
            continue
        name, cables = device.name, plan.cables_of[device.name]
        if device.is_switch:
            uplinks = [c for c in cables if c.a_device == name and c.gbps > 1]
        else:
            uplinks = [cable for cable in cables if cable.network in _BONDED]
        ends: dict[Network, set[str]] = defaultdict(set)
        for cable in uplinks:
            ends[cable.network].update((cable.a_device, cable.b_device))
        for network in sorted(ends) or [Network.NORTH_SOUTH]:
            if len(switches := ends[network] - {name}) < 2:
                yield f"{name} has {network} links to {len(switches)} switch(es), and needs two"
        cabled = {cable.a_port for cable in cables if cable.a_device == name}
        for port in device.management:
            if port not in cabled:
                yield f"{name} {port} is not cabled to OOB"


@cache
def _needs_two_switches(role: Role, network: str) -> bool:
    return role.is_server or role is Role.EDGE or (role, network) == (Role.LEAF, Network.OOB)


def only_admins_reach_bmcs(plan: Plan) -> Iterator[str]:
    bmc_vrfs: set[str] = set()
    host_vrfs: dict[str, set[str]] = defaultdict(set)
    server_roles = {role for role in Role if role.is_server}
    for attachment in plan.attachments:
        link = attachment.links[0]
        device = plan.device[link.a_device]
        if device.management.get(link.a_port) in ("bmc", "dpu"):
            vrfs = bmc_vrfs
        elif device.role in server_roles:
            vrfs = host_vrfs[device.name]
        else:
            continue
        vrfs.add(attachment.untagged.vrf)
        for subnet in attachment.tagged:
            vrfs.add(subnet.vrf)
    for name, vrfs in host_vrfs.items():
        if plan.device[name].admin and not bmc_vrfs <= vrfs:
            yield f"{name} is an admin server, but is not in {' and '.join(bmc_vrfs - vrfs)}"
        elif not plan.device[name].admin and bmc_vrfs & vrfs:
            yield f"{name} is no admin server, but is in {' and '.join(bmc_vrfs & vrfs)} with BMCs"


def arm_sides(plan: Plan) -> Iterator[str]:
    sides_of = {node.name: plan.arm_sides_of(node) for node in plan.nodes}
    for attachment in plan.attachments:
        node = attachment.links[0].a_device
        if not (sides := sides_of.get(node)):
            continue
        ports = {link.a_port for link in attachment.links}
        for side in sides:
            if side.bmc in ports:
                interface = side.interface
                own = [a.subnet for a in plan.addresses_of[node] if a.interface == interface]
                if [plan.secondary_subnets.get(s, s) for s in own] != [attachment.untagged]:
                    yield f"{node} {interface} needs one address in the VLAN of {side.bmc}"
            elif side.bonds and not ports.isdisjoint(side.ports) and ports != side.ports.keys():
                yield f"{node} {side.interface} bonds other ports than its switches do"
