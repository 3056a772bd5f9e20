"""Which compute group each device is bought for."""

from collections.abc import Mapping

from aifactory_iac.plan import Plan, Purpose, Role
from aifactory_iac.plan.plan import cached_per_plan

SHARED = ""
"""The share of what serves all groups. Like `Device.compute`, it has no name."""
_BETWEEN_SWITCHES = (Purpose.FABRIC, Purpose.TRACKING)


@cached_per_plan
def shares_of(plan: Plan) -> Mapping[str, str]:
    """A leaf of the shared networks is a group's if it serves that group's devices alone."""
    own = {device.name: device.compute for device in plan.devices}
    leaves = (s.name for s in plan.switches if s.role is Role.LEAF and not s.compute)
    return own | {leaf: _served_by(plan, leaf, own) for leaf in leaves}


def _served_by(plan: Plan, leaf: str, groups: Mapping[str, str]) -> str:
    served = {
        groups[cable.a_device]
        for cable in plan.cables_of[leaf]
        if cable.purpose is Purpose.UPLINK
        or (cable.b_device == leaf and cable.purpose not in _BETWEEN_SWITCHES)
    }
    return served.pop() if len(served) == 1 else SHARED
