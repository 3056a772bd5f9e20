"""Whom a switch's applied config lets in."""

import hmac
import threading
import time
from dataclasses import dataclass, field
from ipaddress import IPv4Address, ip_network

from aifactory_iac.common.trees import Tree, at
from aifactory_iac.lab.nvue import settings

_API_PORT = 8765
_PASSWORD_DAYS = 180
_LOCKOUT_ATTEMPTS, _LOCKOUT_WINDOW = 5, 900


class _Connection(threading.local):
    """The server gives each connection a thread."""

    is_established = False


_connection = _Connection()


def answers(config: Tree, address: str, client: str) -> bool:
    """Like a real one, it is lost if its config turns off the API or moves its `address`."""
    port = at(config, "interface", "eth0")
    own = at(port, "ipv4", "address")
    has_lease = at(port, "ipv4", "dhcp-client").get("state") != "disabled"
    api = at(config, "system", "api")
    # The default rules accept an established connection before any list of ours is read.
    _connection.is_established = _connection.is_established or _lets_in(
        config, client, address.partition("/")[0]
    )
    return (
        _connection.is_established
        and api.get("state") != "disabled"
        and api.get("port", _API_PORT) == _API_PORT
        and "down" not in at(port, "link", "state")
        and (address in own if own else bool(port) and has_lease)
    )


def _lets_in(config: Tree, client: str, own: str) -> bool:
    """The first rule that matches decides, and the default whitelist, which comes last, permits."""
    for name, direction in at(config, "system", "control-plane", "acl").items():
        acl = at(config, "acl", name)
        applies = "inbound" in direction and acl.get("type") == "ipv4"
        for number in sorted(at(acl, "rule"), key=int) if applies else ():
            action, match = (
                at(acl, "rule", number, "action"),
                at(acl, "rule", number, "match", "ip"),
            )
            if action.keys() & {"permit", "deny"} and _matches(match, client, own):
                return "permit" in action
    return True


def _matches(match: Tree, client: str, own: str) -> bool:
    ends = (client, match.get("source-ip", "ANY")), (own, match.get("dest-ip", "ANY"))
    ports = at(match, "tcp", "dest-port")
    return (
        all(net == "ANY" or IPv4Address(ip) in ip_network(net, strict=False) for ip, net in ends)
        and match.get("protocol", "tcp") == "tcp"
        and (not ports or str(_API_PORT) in ports)
    )


def has_expired(config: Tree, release: str, age_in_days: int) -> bool:
    """Password hardening is on by default before 5.18, and gives every password 180 days."""
    policy = at(config, "system", "security", "password-hardening")
    default = "enabled" if settings.series(release) < (5, 18) else "disabled"
    is_on: bool = policy.get("state", default) == "enabled"
    return is_on and 0 <= policy.get("expiration", _PASSWORD_DAYS) < age_in_days


def ssh_keys(config: Tree) -> set[tuple[str, str]]:
    """Each key, with its user."""
    users = at(config, "system", "aaa", "user")
    keys = {user: at(users, user, "ssh", "authorized-key").values() for user in users}
    return {(user, key.get("key", "")) for user in users for key in keys[user]}


def admits(config: Tree, user: str, password: str) -> bool:
    """The lab has no login servers, so each is unreachable and the next method is tried."""
    aaa = at(config, "system", "aaa")
    account = at(aaa, "user", user)
    known = account.get("hashed-password", "")
    salt = known.removeprefix("$6$").partition("$")[0]
    return (
        "local" in at(aaa, "authentication").get("order", ["local"])
        and account.get("state") != "disabled"
        and hmac.compare_digest(known.encode(), settings.hashed(password, salt).encode())
    )


@dataclass
class Lockout:
    """The manual's "AAA Authentication Restrictions", which hold for the API too."""

    failures: dict[str, list[float]] = field(default_factory=dict)
    """By user, the times of those in a row."""
    locked: set[str] = field(default_factory=set)

    def passes(self, user: str, is_right: bool, reattempt_seconds: float) -> bool:
        """The manual does not say whether a login that comes too early counts. Here it does."""
        now = time.monotonic()
        recent = [when for when in self.failures.pop(user, []) if now - when < _LOCKOUT_WINDOW]
        is_early = bool(recent) and now - recent[-1] < reattempt_seconds
        if is_right and not is_early and user not in self.locked:
            return True
        self.failures[user] = [*recent, now]
        if len(recent) + 1 >= _LOCKOUT_ATTEMPTS:
            self.locked.add(user)
        return False
