"""Servers are dual-homed, their DPUs can be reached, and only admin servers reach the BMCs."""

from collections.abc import Iterator

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Plan


def on_two_switches(plan: Plan) -> Iterator[str]:
    for device in plan.devices:
        name = device.name
        if device.role.is_server or device.role is Role.EDGE:
            cables = [
                c for c in plan.cables_of[name] if c.network not in (Network.EAST_WEST, Network.OOB)
            ]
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
