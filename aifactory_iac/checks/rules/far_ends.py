"""The part of a switch's final config that its neighbours must agree with."""

from functools import reduce

from aifactory_iac.common.trees import Tree, merged
from aifactory_iac.intent.nvue.interfaces import interfaces
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.plan import Device, Plan


def link_settings(plan: Plan, switch: Device) -> Tree:
    """Its breakouts, speeds, MTUs, bonds and Ethernet segments, with the site's own NVUE merged in.

    The rest of a config takes as long again to make, and sets none of these.
    """
    own: Tree = {"interface": interfaces(Switch.of(plan, switch.name))}
    return reduce(merged, (override for _, override in overrides_for(plan.site, switch)), own)
