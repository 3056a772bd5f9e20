"""What the operator's cluster and the tenants' have in common."""

from aifactory_iac.common.networks import Network
from aifactory_iac.plan.plan import Plan
from aifactory_iac.plan.records import Subnet, SubnetKind, VrfName

_TENANT_NODES, _INBAND = SubnetKind.TENANT_NODES, VrfName.INBAND


def is_in_band(subnet: Subnet) -> bool:
    """Whether it holds the address that a server's name stands for, and its default route."""
    if subnet.kind is _TENANT_NODES:
        return subnet.network is Network.NORTH_SOUTH
    return subnet.vrf == _INBAND


def cluster_name(plan: Plan) -> str:
    """A tenant's follows from its id, since neither scheduler takes a new name once it runs."""
    return f"tenant{plan.tenant[plan.owner].id}" if plan.owner else plan.slug
