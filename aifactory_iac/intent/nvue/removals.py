"""A `null` in the site's own NVUE must remove something, or it is a slip of the pen."""

from aifactory_iac.intent.nvue import generated
from aifactory_iac.intent.overrides import all_overrides, leaves, overrides_for
from aifactory_iac.intent.tree import has, merged
from aifactory_iac.plan import Plan


def check_removals(plan: Plan) -> None:
    site = plan.site
    idle = [
        (key, path)
        for key, override in all_overrides(site)
        for path, value in leaves(override)
        if value is None
    ]
    for switch in plan.ethernet_switches if idle else ():
        overrides = dict(overrides_for(site, switch))
        if any(key in overrides for key, _ in idle):
            tree = generated(plan, switch.name)
            for own, override in overrides.items():
                idle = [(k, p) for k, p in idle if k != own or not has(tree, p)]
                tree = merged(tree, override)
    if idle:
        key, path = idle[0]
        remedy = "Check its spelling against a generated config, or give it a value."
        raise site.error((*key, *path), "this would remove a setting that is not there", remedy)
