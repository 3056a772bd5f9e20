"""A switch's bonds, the segments that it shares with its partner, and the drain that shuts them."""

from aifactory_iac.common.trees import Tree, at
from aifactory_iac.drivers.nvue.client import Client
from aifactory_iac.drivers.polling import poll_until

DEFAULT_STARTUP_DELAY = 180


def members(config: Tree, bond: str) -> list[str]:
    return list(at(config, "interface", bond, "bond", "member"))


def live_members(config: Tree, bond: str) -> set[str]:
    """Those that the config does not shut down."""

    def is_shut(name: str) -> bool:
        return "down" in at(config, "interface", name, "link", "state")

    return {port for port in members(config, bond) if not (is_shut(port) or is_shut(bond))}


def segments(config: Tree) -> dict[str, str]:
    """For each multihomed bond, an id that its other half on the partner has too."""
    shared, found = at(config, "evpn", "multihoming", "segment"), {}
    for name in at(config, "interface"):
        own = at(config, "interface", name, "evpn", "multihoming", "segment")
        if own and own.get("state") != "disabled":
            derived = f"{(shared | own).get('mac-address')} {own.get('local-id')}"
            found[name] = str(own.get("identifier", derived)).lower()
    return found


def up(client: Client, among: frozenset[str]) -> frozenset[str]:
    states = client.interfaces("link/oper-status") if among else {}
    return frozenset(b for b in among if at(states, b, "link").get("oper-status") == "up")


def startup_delay(config: Tree) -> int:
    """The seconds for which FRR holds multihomed bonds down after it starts."""
    return int(at(config, "evpn", "multihoming").get("startup-delay", DEFAULT_STARTUP_DELAY))


def wait_for_startup_delay(client: Client, config: Tree) -> None:
    def is_running() -> bool:
        # A timer that has ended shows as --:--:--.
        timer = client.state_if_any("evpn/multihoming").get("startup-delay-timer", "")
        return str(timer)[:1].isdigit()

    if segments(config):
        poll_until(is_running, lambda running: not running, startup_delay(config))


def restarts_frr(before: Tree, after: Tree) -> bool:
    """By NVIDIA's manual, NVUE restarts it for another AS, for BFD, and when SNMP is turned off."""
    old, new = (at(c, "router", "bgp").get("autonomous-system") for c in (before, after))
    had, has = (at(c, "system", "snmp-server").get("state") for c in (before, after))
    bfd = {at(c, "router", "bfd").get("state", "disabled") for c in (before, after)}
    return old != new or len(bfd) > 1 or had == "enabled" != has


def drain_of(config: Tree) -> Tree:
    """The patch that drains a switch with this config."""
    ports: Tree = {
        port: {"link": {"state": {"up": None, "down": {}}}}
        for bond in segments(config)
        for port in members(config, bond)
    }
    protocols = {"maintenance": {"unit": {"all-protocols": {"mode": "enabled"}}}}
    return {"interface": ports, **protocols} if ports else protocols


def is_drained(config: Tree) -> bool:
    units = at(config, "maintenance", "unit")
    return any(at(units, unit).get("mode") == "enabled" for unit in units)


def only_undrains(removed: Tree, added: Tree) -> bool:
    """Such a change interrupts nothing, and is the cure if the partner is down or drained too."""

    def ports_are_only(half: Tree, state: str) -> bool:
        return all(p == {"link": {"state": {state: {}}}} for p in at(half, "interface").values())

    return (
        is_drained(removed)
        and not is_drained(added)
        and {*removed, *added} <= {"maintenance", "interface"}
        and ports_are_only(removed, "down")
        and ports_are_only(added, "up")
    )
