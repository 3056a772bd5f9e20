"""A switch's bonds, and the Ethernet segments that it shares with its partner."""

from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.nvue.client import Client
from aifactory_iac.drivers.nvue.trees import branch
from aifactory_iac.drivers.waiting import patiently

DEFAULT_STARTUP_DELAY = 180


def members(config: Tree, bond: str) -> list[str]:
    return list(branch(config, "interface", bond, "bond", "member"))


def live_members(config: Tree, bond: str) -> set[str]:
    """Those that the config does not shut down."""

    def is_shut(name: str) -> bool:
        return "down" in branch(config, "interface", name, "link", "state")

    return {port for port in members(config, bond) if not (is_shut(port) or is_shut(bond))}


def segments(config: Tree) -> dict[str, str]:
    """For each multihomed bond, an id that its other half on the partner has too."""
    shared, found = branch(config, "evpn", "multihoming", "segment"), {}
    for name in branch(config, "interface"):
        own = branch(config, "interface", name, "evpn", "multihoming", "segment")
        if own and own.get("state") != "disabled":
            derived = f"{(shared | own).get('mac-address')} {own.get('local-id')}"
            found[name] = str(own.get("identifier", derived)).lower()
    return found


def up(client: Client, among: frozenset[str]) -> frozenset[str]:
    states = client.interfaces("link/oper-status") if among else {}
    return frozenset(b for b in among if branch(states, b, "link").get("oper-status") == "up")


def startup_delay(config: Tree) -> int:
    """The seconds for which FRR holds multihomed bonds down after it starts."""
    return int(branch(config, "evpn", "multihoming").get("startup-delay", DEFAULT_STARTUP_DELAY))


def wait_for_startup_delay(client: Client, config: Tree) -> None:
    def is_running() -> bool:
        # A timer that has ended shows as --:--:--.
        timer = client.state_if_any("evpn/multihoming").get("startup-delay-timer", "")
        return str(timer)[:1].isdigit()

    if segments(config):
        patiently(is_running, lambda running: not running, startup_delay(config))


def restarts_frr(before: Tree, after: Tree) -> bool:
    """By NVIDIA's manual, NVUE restarts it for another AS, for BFD, and when SNMP is turned off."""
    old, new = (branch(c, "router", "bgp").get("autonomous-system") for c in (before, after))
    had, has = (branch(c, "system", "snmp-server").get("state") for c in (before, after))
    bfd = {branch(c, "router", "bfd").get("state", "disabled") for c in (before, after)}
    return old != new or len(bfd) > 1 or had == "enabled" != has
