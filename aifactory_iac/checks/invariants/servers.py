"""Servers are cabled as designed: on non-blocking rails, dual-homed, and reachable on OOB."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from aifactory_iac.catalog.architecture import EastWestDesign
from aifactory_iac.checks.scope import Scope, rails_on
from aifactory_iac.common.networks import TIERS, Role
from aifactory_iac.plan import Network, Plan
from aifactory_iac.site import ComputeGroup

_ENDS = attrgetter("a_device", "b_device", "gbps", "rail")
_TIERS = {role: tier for tier, role in enumerate((Role.NODE, *TIERS))}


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
    meeting_points: dict[tuple[int, str, int, int], Counter[str]] = defaultdict(Counter)
    rails_of: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for node in plan.nodes_in[compute.name]:
        cables = [cable for cable in plan.cables_of[node.name] if cable.rail]
        if sorted((cable.plane, cable.rail) for cable in cables) != wanted:
            yield f"{node.name} does not have one link on each rail of each plane"
        for cable in cables:
            meeting_points[node.unit, node.rack if rack else "", cable.plane, cable.rail][
                cable.b_device
            ] += 1
            rails_of[cable.b_device].add((cable.plane, cable.rail))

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
    neighbours: dict[str, dict[str, int]] = {name: {} for name in members}
    for (a, b, speed, rail), links in Counter(map(_ENDS, plan.cables)).items():
        if b in members and (rail or (a in members and speed > 1)):
            neighbours[b][a] = neighbours[b].get(a, 0) + speed * links
            if not rail:
                neighbours[a][b] = neighbours[b][a]
    for name, plane in members.items():
        gbps = neighbours[name]
        tier, top = tiers[name], tops[plane.group]
        up = [speed for peer, speed in gbps.items() if tiers[peer] >= tier]
        down = sum(gbps.values()) - sum(up)
        others = {members.get(peer, plane) for peer in gbps} - {plane}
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
    bonded = (Network.NORTH_SOUTH, Network.STORAGE)
    for device in plan.devices:
        name = device.name
        if device.role.is_server or device.role is Role.EDGE:
            cables = [cable for cable in plan.cables_of[name] if cable.network in bonded]
        elif device.role is Role.LEAF and device.network is Network.OOB:
            cables = [c for c in plan.cables_of[name] if c.a_device == name and c.gbps > 1]
        else:
            continue
        networks = {cable.network for cable in cables} or {Network.NORTH_SOUTH}
        for network in sorted(networks):
            ends = {end for c in cables if c.network == network for end in (c.a_device, c.b_device)}
            if len(switches := ends - {name}) < 2:
                yield f"{name} has {network} links to {len(switches)} switch(es), and needs two"
        for port in device.management:
            if not any(c.a_port == port and c.a_device == name for c in plan.cables_of[name]):
                yield f"{name} {port} is not cabled to OOB"


def only_admins_reach_bmcs(plan: Plan) -> Iterator[str]:
    bmc_vrfs: set[str] = set()
    host_vrfs: dict[str, set[str]] = {}
    for attachment in plan.attachments:
        link = attachment.links[0]
        device = plan.device[link.a_device]
        kinds = device.management
        vrfs = {subnet.vrf for subnet in (attachment.untagged, *attachment.tagged)}
        if kinds.get(link.a_port) in ("bmc", "dpu"):
            bmc_vrfs |= vrfs
        elif device.role.is_server:
            host_vrfs.setdefault(device.name, set()).update(vrfs)
    for name, vrfs in host_vrfs.items():
        if plan.device[name].admin and not bmc_vrfs <= vrfs:
            yield f"{name} is an admin server, but is not in {' and '.join(bmc_vrfs - vrfs)}"
        elif not plan.device[name].admin and bmc_vrfs & vrfs:
            yield f"{name} is no admin server, but is in {' and '.join(bmc_vrfs & vrfs)} with BMCs"


def arm_sides(plan: Plan) -> Iterator[str]:
    for attachment in plan.attachments:
        node = attachment.links[0].a_device
        for side in plan.arm_sides_of(plan.device[node]):
            ports = {link.a_port for link in attachment.links}
            if side.bmc in ports:
                own = [a.subnet for a in plan.addresses_of[node] if a.interface == side.interface]
                if [plan.secondary_subnets.get(s, s) for s in own] != [attachment.untagged]:
                    yield f"{node} {side.interface} needs one address in the VLAN of {side.bmc}"
            elif side.bonds and ports & side.ports.keys() and ports != side.ports.keys():
                yield f"{node} {side.interface} bonds other ports than its switches do"
