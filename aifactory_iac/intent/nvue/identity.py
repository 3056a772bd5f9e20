"""What a switch remembers of who it is, and of who is at the far end of each cable."""

from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.intent.overrides import overrides_for
from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.nvue_identity import Identity
from aifactory_iac.plan import Plan
from aifactory_iac.plan.once import once_a_plan


def identity(switch: Switch) -> Tree:
    plan, name = switch.plan, switch.device.name
    ids = _ids_unlike_names(plan)
    overridden = (at(tree, "interface") for _, tree in overrides_for(plan.site, switch.device))
    described = {port for own in overridden for port in own if "description" in at(own, port)}
    far_ends = {}
    for _, _, a, a_port, b, b_port, *_ in plan.cables_of[name]:
        port, peer, peer_port = (a_port, b, b_port) if a == name else (b_port, a, a_port)
        if peer in ids or port in described:
            far_ends[port] = f"{plan.device[peer].id} {peer_port}"
    return Identity(plan.blueprint.slug, switch.device.id, far_ends).settings()


@once_a_plan
def _ids_unlike_names(plan: Plan) -> set[str]:
    site = plan.blueprint.slug
    return {device.name for device in plan.devices if device.name != f"{site}-{device.id}"}
