"""What an update may not do to the site that a stack holds.

These run before the program has any resource, so neither `--skip-preview` nor `--target` gets by.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from netaddr import IPNetwork

from aifactory_iac.common.errors import InputError, quoted
from aifactory_iac.common.wording import first_few
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.state import StackState, StateEntry

_MOST_SHOWN = 3


def require_same_target(history: StackState, config: Config) -> None:
    """The state of the lab says nothing of the real devices, and the reverse."""
    lab = history.settings.get("lab")
    if not history.resources or bool(lab) == bool(config.lab):
        return
    if lab:
        cause = "this stack has configured the lab, and no real device"
        other, undo = "the real site", f"pulumi config set aifactory:lab {lab}"
    else:
        cause = "this stack has configured the real site"
        other, undo = "the lab", "pulumi config rm aifactory:lab"
    remedy = f"Run `{undo}`, and give {other} a stack of its own with `pulumi stack init`."
    raise InputError(cause, remedy, key=("aifactory:lab",))


def require_room_for(site: str, history: StackState, config: Config) -> None:
    """A site that is new to a stack may be in the wrong stack, or stand in another's place."""
    if (others := history.unclaimed_sites()) and not _may_remove(history, config):
        cause = f"this stack holds the site {quoted(others[0])}, and nothing of {quoted(site)}"
        remedy = (
            "Nothing was changed. Select the right stack. To rename a site, keep its addresses."
            " To add one to a program, declare it after the others."
        )
        raise InputError(cause, remedy)


def require_released(leaving: Sequence[StateEntry], history: StackState, config: Config) -> None:
    """Pulumi's own protection objects only after every other change has been made."""
    if not leaving or _may_remove(history, config):
        return
    names = first_few([held.device for held in leaving], _MOST_SHOWN)
    cause = f"the update would remove {names} from the stack"
    remedy = (
        "Nothing was changed. If that is meant, run `pulumi config set aifactory:allowRemoval true`"
        " and `pulumi up` with the site as it was, and then remove them."
    )
    raise InputError(cause, remedy)


def _may_remove(history: StackState, config: Config) -> bool:
    last = Config.of({"allowRemoval": history.settings.get("allowRemoval", False)})
    return config.allow_removal and last.allow_removal


def require_no_moves(moves: Iterable[str], config: Config) -> None:
    if not config.allow_address_change and (found := list(moves)):
        remedy = (
            "Nothing was changed."
            " If that is meant, run `pulumi config set aifactory:allowAddressChange true`."
        )
        raise InputError(f"the update would move {first_few(found, _MOST_SHOWN)}", remedy)


def moved_pools(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """A stack may hold no server, and still readdress the switches that others' servers are on."""
    for network, prefix in old.items():
        if IPNetwork(prefix) not in IPNetwork(new.get(network, prefix)):
            yield f"the pool {network} from {prefix} to {new[network]}"


def moved_addresses(held: StateEntry, host: str, addresses: Mapping[str, str]) -> Iterator[str]:
    holders = {address: interface for interface, address in addresses.items()}
    for interface, old in held.outputs.get("addresses", {}).items():
        if addresses.get(interface, old) != old:
            yield f"{held.device} {interface} from {old} to {addresses[interface]}"
        elif holders.get(old, interface) != interface:
            yield f"{held.device} {old} from {interface} to {holders[old]}"
    if held.host != host and "addresses" not in held.outputs:
        yield f"{held.device} from {held.host} to {host}"
