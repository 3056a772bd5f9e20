"""A switch that carries traffic restarts switchd only with the operator's word."""

import json
from collections.abc import Collection
from hashlib import sha256

from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers import switchd
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.nvue.multihoming import is_drained
from aifactory_iac.drivers.nvue.outages import word_for_build

PORT_RESETS = "port-resets"


def refusal(
    name: str, before: Tree, after: Tree, build: str, allowed: Collection[str]
) -> ConsentError | None:
    """The switch's own health would not show it: its sessions come back.

    The word ends with the `build`. Without one, as under Pulumi, it stands for these values alone.
    """
    if not (settings := switchd.restarted_by(before, after)) or is_drained(before):
        return None
    digest = sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
    word = word_for_build(PORT_RESETS, build or digest)
    if is_allowed(word, allowed) or (not build and is_allowed(PORT_RESETS, allowed)):
        return None
    named = ", ".join(f"`{setting}`" for setting in settings)
    cause = f"the change of {named} restarts switchd, which takes all its ports down"
    remedy = "It was not changed. Drain the switch in a run of its own."
    if not build:
        remedy += f" The word `{PORT_RESETS}` allows any such change until you remove it."
    return ConsentError(name, cause, f"{remedy} If its ports may drop for this one,", word)
