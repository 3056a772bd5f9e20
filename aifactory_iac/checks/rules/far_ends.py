"""The part of a switch's final config that its neighbours must agree with."""

from collections.abc import Hashable
from functools import reduce

from aifactory_iac.common.trees import Shared, Tree, merged
from aifactory_iac.intent.nvue.interfaces import interfaces
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.intent.nvue.switch import Switch, ends_of
from aifactory_iac.plan import Device, Plan


class FarEnds:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._alike: dict[Hashable, Shared] = {}

    def link_settings(self, switch: Device) -> Tree:
        """Its breakouts, speeds, MTUs, bonds and Ethernet segments, with the site's own NVUE.

        The rest of a config sets none of these. Whatever else the tree has may be another switch's.
        """
        plan = self._plan
        overrides = dict(overrides_for(plan.site, switch))

        def make() -> Tree:
            own: Tree = {"interface": interfaces(Switch.of(plan, switch.name)).tree()}
            return reduce(merged, overrides.values(), own)

        if plan.routers[switch.name].segment_mac:
            return make()
        key = id(switch.chassis), ends_of(plan, switch.name), *overrides
        if key not in self._alike:
            self._alike[key] = Shared(make())
        return self._alike[key]
