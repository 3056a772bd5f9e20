"""Whether a config is for the switch that answers."""

from collections.abc import Collection

from aifactory_iac.common.errors import quoted
from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.nvue.health import is_new

_FACTORY_NAME = "cumulus"
_CHECK = "It was not changed. Check its address and the inventory."


def require_same_switch(name: str, running: Tree, wanted: Tree, allowed: Collection[str]) -> None:
    """By site and id. Where either config has none, the host name stands in."""
    has, wants = Identity.of(running), Identity.of(wanted)
    hostname = str(at(running, "system").get("hostname", _FACTORY_NAME))
    if has and wants:
        if has.id != wants.id:
            cause = f"it is {hostname}, with the id {has.id}, and the config is for {wants.id}"
            _require(name, cause, "If it has taken that place,", f"{name}:was-{has.id}", allowed)
        if has.site != wants.site:
            cause = (
                f"it is of the site {quoted(has.site)}, and the config is for {quoted(wants.site)}"
            )
            word = f"{wants.site}:was-{has.site}"
            _require(name, cause, "If the site was renamed,", word, allowed)
        return
    wanted_name = str(at(wanted, "system").get("hostname", name))
    is_as_delivered = is_new(running) and hostname in (_FACTORY_NAME, name)
    if hostname.lower() != wanted_name.lower() and not is_as_delivered:
        cause = f"what answers at its address is called {quoted(hostname)}, not {wanted_name}"
        _require(name, cause, "If that is the same switch,", f"{name}:was-{hostname}", allowed)


def _require(name: str, cause: str, condition: str, word: str, allowed: Collection[str]) -> None:
    if not is_allowed(word, allowed):
        raise ConsentError(name, cause, f"{_CHECK} {condition}", word)
