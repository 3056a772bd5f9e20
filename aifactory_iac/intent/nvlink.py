"""What the NVLink switch trays of an NVL72 rack are to be set to."""

from aifactory_iac.intent.additions import Additions
from aifactory_iac.intent.tree import members
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Device, Plan


def trays(plan: Plan) -> list[Device]:
    return [device for device in plan.devices if device.role == "nvlink-switch"]


def additions(plan: Plan) -> Additions:
    rack, services = plan.blueprint.architecture.integrated_rack, plan.services
    if not (rack and trays(plan)):
        return Additions()
    servers = {
        "dns": members(*map(dotted_quad, services.dns)),
        "ntp": members(*services.ntp),
        "syslog": {s.host: {"port": s.port, "protocol": s.protocol} for s in services.syslog},
    }
    return Additions({"aifactory_nvlink": {"topology": rack.nvlink_topology, "servers": servers}})
