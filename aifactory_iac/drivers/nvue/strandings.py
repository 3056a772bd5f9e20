"""Servers that a new config would leave without a port, or with a gateway that is gone."""

from collections.abc import Collection, Container

from aifactory_iac.common.trees import Tree
from aifactory_iac.common.wording import first_few
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.nvue import moves
from aifactory_iac.drivers.nvue.client import Client
from aifactory_iac.drivers.nvue.trees import branch

REMOVALS, NEW_ADDRESSES = "removals", "new-addresses"

_MOST_SHOWN = 6


def word_for(what: str, build: str) -> str:
    """One word serves all the switches, since a node is on many. It ends with the next build."""
    return f"{what}-{build[:8]}" if build else what


def removals(
    client: Client,
    before: Tree,
    after: Tree,
    planned: Container[str] | None,
    word: str,
    allowed: Collection[str],
) -> ConsentError | None:
    _, dropped = moves.moved_and_dropped(before, after, planned)
    if is_allowed(word, allowed) or not (live := moves.still_cabled(client, dropped, after)):
        return None
    devices = first_few(sorted({move.device for move in live}), _MOST_SHOWN)
    cause = f"the new config cuts off {devices}, which left the plan but still have a link"
    remedy = "It was not changed. If they are to go,"
    return ConsentError(client.name, cause, remedy, word)


def new_addresses(
    name: str, before: Tree, after: Tree, word: str, allowed: Collection[str]
) -> ConsentError | None:
    """The switch's own health would not show it: sessions and bonds stay up."""
    recabled = {move.port for move in moves.recabled(before, after)}
    vlans = (name for name in branch(after, "interface") if name.startswith("vlan"))
    on_vlans = {address for vlan in vlans for address in _gateways(after, vlan)}
    lost = [
        f"{address} on {interface}"
        for interface in branch(before, "interface")
        if interface.startswith(("swp", "vlan")) and interface not in recabled
        for address in sorted(_gateways(before, interface) - _gateways(after, interface))
        # A VLAN may leave with its devices, but not take another number under them.
        if branch(after, "interface", interface) or address in on_vlans
    ]
    if not lost or is_allowed(word, allowed):
        return None
    cause = f"the new config takes away gateways that are in use: {first_few(lost, _MOST_SHOWN)}"
    remedy = (
        "It was not changed. The devices behind them are cut off until they have their new"
        " addresses, which `aifactory diff` lists. If that is meant,"
    )
    return ConsentError(name, cause, remedy, word)


def _gateways(config: Tree, interface: str) -> set[str]:
    ipv4 = branch(config, "interface", interface, "ipv4")
    return set(branch(ipv4, "vrr", "address") or branch(ipv4, "address"))
