"""To be written."""

from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.intent.tree import Tree


def access(switch: Switch) -> Tree:
    return {}
