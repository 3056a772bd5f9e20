"""The Kubernetes cluster as plain data: its hosts, objects and Helm releases."""

from aifactory_iac.intent.additions import Additions
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Plan


def additions(plan: Plan) -> Additions:
    if not (cluster := plan.kubernetes):
        return Additions()
    return Additions(
        site_variables={"aifactory_kubernetes_api": dotted_quad(cluster.api_address)},
        groups={
            "kubernetes_control_plane": list(cluster.control_plane),
            "kubernetes_workers": [node.name for node in plan.nodes_of("kubernetes")],
        },
    )
