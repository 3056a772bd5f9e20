"""The half of Spectrum-X that is in the adapters: a switch adapts only packets that they mark."""

from functools import cache

from aifactory_iac.catalog import AdapterProfile, Catalog
from aifactory_iac.common.trees import Tree
from aifactory_iac.plan import Plan
from aifactory_iac.readers.documents import Document
from aifactory_iac.site import ComputeGroup

_PARAMETER = "nvidia/cc/slot[id=0]/param[id={}]/config/value"
_GAP = "ethernet/nvidia/config/inter-packet-gap"
_SPLIT_PORTS = 2


@cache
def profile() -> AdapterProfile:
    return Catalog().load(AdapterProfile, "spectrum-x", Document(), ())


def is_spectrum_x(plan: Plan, compute: ComputeGroup) -> bool:
    """Whether the rails' switches route adaptively, and the profile covers their adapters."""
    if not compute.rails or compute.rails_on_infiniband:
        return False
    adapter = compute.rail_cards[0].adapter
    is_adaptive = any(router.adaptive_routing for router in plan.routers.values())
    return is_adaptive and adapter is not None and adapter.spectrum_x


def rails_are_in_overlay(plan: Plan, compute: ComputeGroup) -> bool:
    """VXLAN then makes each packet longer, and the adapter leaves a gap for that."""
    return plan.layout.consolidated or compute.rails_are_bridged


def runtime_settings(plan: Plan, compute: ComputeGroup) -> Tree:
    """By their paths below a port in DOCA's management service, in the order of their stages."""
    own, rails = profile(), compute.server.east_west
    speed = {0: rails.gbps} if rails and rails.ports == _SPLIT_PORTS else {}
    parameters = {_PARAMETER.format(n): value for n, value in (speed | own.algorithm).items()}
    gap = (
        own.inter_packet_gap_in_overlay
        if rails_are_in_overlay(plan, compute)
        else own.inter_packet_gap
    )
    return {
        "adaptive_routing": dict(own.adaptive_routing),
        "congestion_control": own.congestion_control | parameters,
        "inter_packet_gap": {_GAP: gap},
    }
