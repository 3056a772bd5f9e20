"""Each DPU's Arm side can be reached, and no bond is half the host's and half a DPU's."""

from collections.abc import Iterator

from aifactory_iac.plan import Plan


def arm_sides(plan: Plan) -> Iterator[str]:
    if not plan.arm_sides:
        return
    for attachment in plan.attachments:
        node = attachment.links[0].a_device
        ports = {link.a_port for link in attachment.links}
        for side in plan.arm_sides if plan.device[node].role == "node" else ():
            if side.bmc in ports:
                own = [a.subnet for a in plan.addresses_of[node] if a.interface == side.interface]
                if [plan.secondary_subnets.get(s, s) for s in own] != [attachment.untagged]:
                    yield f"{node} {side.interface} needs one address in the VLAN of {side.bmc}"
            elif side.bonds and ports & side.ports.keys() and ports != side.ports.keys():
                yield f"{node} {side.interface} bonds other ports than its switches do"
