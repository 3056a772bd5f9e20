"""What a GPU server's host needs to know of itself: its GPUs, its links and its scheduler."""

from aifactory_iac.intent.additions import Additions
from aifactory_iac.plan import Plan


def additions(plan: Plan) -> Additions:
    site, nodes = plan.site, [device for device in plan.devices if device.role == "node"]
    # Only rails: a job needs each of them, while a bond or storage serves with one port.
    cables = plan.cables_of[nodes[0].name] if nodes else ()
    ports = {c.a_port: c.gbps for c in cables if c.rail}
    variables = {
        "count": plan.blueprint.server.gpus,
        "nvlink_racks": plan.blueprint.architecture.integrated_rack is not None,
        "ports": ports,
    }
    others = {
        node.name: {"aifactory_node_scheduler": scheduler}
        for node in nodes
        if (scheduler := site.scheduler_of(node.unit)) != site.scheduler
    }
    return Additions({"aifactory_gpus": variables}, host_variables=others)
