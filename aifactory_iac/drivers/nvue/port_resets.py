"""A switch that carries traffic restarts switchd only with the operator's word."""

from collections.abc import Collection

from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers import switchd
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.nvue.multihoming import is_drained

PORT_RESETS = "port-resets"


def refusal(
    name: str, before: Tree, after: Tree, word: str, allowed: Collection[str]
) -> ConsentError | None:
    """The switch's own health would not show it: its sessions come back."""
    settings = switchd.restarted_by(before, after)
    if not settings or is_drained(before) or is_allowed(word, allowed):
        return None
    named = ", ".join(f"`{setting}`" for setting in settings)
    cause = f"the change of {named} restarts switchd, which takes all its ports down"
    remedy = "It was not changed. Drain the switch in a run of its own. Or, if its ports may drop,"
    return ConsentError(name, cause, remedy, word)
