"""Whom a switch's applied config lets in."""

import hmac

from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.lab.nvue import settings


def answers(config: Tree, address: str, client: str) -> bool:
    """Like a real one, it is lost if its config turns off the API or moves its `address`."""
    port = at(config, "interface", "eth0")
    own = at(port, "ipv4", "address")
    has_lease = at(port, "ipv4", "dhcp-client").get("state") != "disabled"
    return (
        at(config, "system", "api").get("state") != "disabled"
        and "down" not in at(port, "link", "state")
        and (address in own if own else bool(port) and has_lease)
    )


def admits(config: Tree, user: str, password: str) -> bool:
    known = at(config, "system", "aaa", "user", user).get("hashed-password", "")
    return hmac.compare_digest(known.encode(), settings.hashed(password).encode())
