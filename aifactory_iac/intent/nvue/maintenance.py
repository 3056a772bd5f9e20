"""A drain. It is a setting, so it outlives a reboot and every later run."""

from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan.upkeep import is_drained


def maintenance(switch: Switch) -> Tree:
    if not is_drained(switch.plan.site, switch.device):
        return {}
    return {"unit": {"all-protocols": {"mode": "enabled"}}}
