"""What stands behind a switch's API, and a model of it for the lab without a data plane."""

from typing import Protocol

from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.lab.wiring import Port, Wiring


class ConfigError(Exception):
    """The config cannot be made to run."""


class Forwarding(Protocol):
    def verify(self, switch: str, config: Tree) -> None:
        """Raises `ConfigError`, and changes nothing."""

    def load(self, switch: str, config: Tree) -> None:
        """Raises `ConfigError`. An empty config is a switch without power."""

    def sessions(self, switch: str, vrf: str) -> dict[str, bool]:
        """Whether each BGP neighbour is established."""

    def replug(self, port: Port) -> None:
        """The port's cable has been pulled or put back."""


class Model:
    """A session is up if both ends of a whole cable ask for it, and accept each other's AS."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._configs: dict[str, Tree] = {}

    def verify(self, switch: str, config: Tree) -> None:
        pass

    def load(self, switch: str, config: Tree) -> None:
        self._configs[switch] = config

    def replug(self, port: Port) -> None:
        pass

    def sessions(self, switch: str, vrf: str) -> dict[str, bool]:
        neighbours = at(self._configs[switch], "vrf", vrf, "router", "bgp", "neighbor")
        return {neighbour: self._is_up(switch, vrf, neighbour) for neighbour in neighbours}

    def _is_up(self, switch: str, vrf: str, neighbour: str) -> bool:
        # A numbered neighbour is the customer's router, which is taken to answer.
        if not neighbour.startswith("swp"):
            return True
        if not self._wiring.carries((switch, neighbour)):
            return False
        peer, port = self._wiring.far_end[switch, neighbour]
        ours = self._offer(switch, vrf, neighbour)
        if peer not in self._configs:
            return bool(ours)
        theirs = self._offer(peer, "default", port)
        return bool(ours and theirs and _accepts(ours, theirs[0]) and _accepts(theirs, ours[0]))

    def _offer(self, switch: str, vrf: str, port: str) -> tuple[object, object] | None:
        """The AS that a port speaks as and the one that it expects, if it speaks."""
        config = self._configs[switch]
        shared, bgp = at(config, "router", "bgp"), at(config, "vrf", vrf, "router", "bgp")
        own = at(bgp, "neighbor", port)
        session = at(bgp, "peer-group", own.get("peer-group", "")) | own
        is_off = (
            port not in at(config, "interface")
            or "down" in at(config, "interface", port, "link", "state")
            or "disabled" in (shared.get("state"), bgp.get("state"), session.get("state"))
            or session.get("shutdown") == "enabled"
        )
        if is_off or not own:
            return None
        asn = bgp.get("autonomous-system", shared.get("autonomous-system"))
        return asn, session.get("remote-as")


def _accepts(offer: tuple[object, object], asn: object) -> bool:
    own, expected = offer
    return expected == asn or expected == ("internal" if own == asn else "external")
