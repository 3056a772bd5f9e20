"""The settings for which NVUE restarts switchd, by NVIDIA's manual for Cumulus Linux 5.15 and 5.16.

A restart takes all ports down. A reload, as for adaptive routing, QoS and breakouts, does not.
"""

from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import Tree, at

_DEFAULTS = {
    "router bgp wait-for-install": "disabled",
    "system counter polling-interval logical-interface": "5",
    "system counter polling-interval physical-interface": "2",
    "system forwarding hash-seed": "",
    "system forwarding profile": "default",
    "system forwarding programming log-level": "info",
    "system forwarding resource-mode": "full",
    "system global reserved vlan internal range": "3725-3999",
}
_ON_SPECTRUM_1 = {"evpn multihoming state": "disabled", "system acl mode": "atomic"}


def restarted_by(before: Tree, after: Tree) -> dict[str, object]:
    """The settings of a change that restart it, with their new values."""
    is_spectrum_1 = any(own and own.is_spectrum_1 for own in map(Identity.of, (before, after)))
    settings = _DEFAULTS | _ON_SPECTRUM_1 if is_spectrum_1 else _DEFAULTS
    was, now = _read_at_start(before, settings), _read_at_start(after, settings)
    return {key: now.get(key) for key in was | now if was.get(key) != now.get(key)}


def _read_at_start(config: Tree, defaults: dict[str, str]) -> dict[str, object]:
    found: dict[str, object] = {}
    for setting, default in defaults.items():
        *path, key = setting.split()
        found[setting] = str(at(config, *path).get(key, default))
    clocks = at(config, "service", "ptp")
    found["service ptp"] = any(at(clocks, name).get("state") == "enabled" for name in clocks)
    snippets = at(config, "system", "config", "snippet")
    for name, snippet in snippets.items():
        if name == "traffic.conf" or _asks_for_a_restart(at(snippets, name, "services")):
            found[f"system config snippet {name}"] = snippet
    return found


def _asks_for_a_restart(services: Tree) -> bool:
    return any(
        own.get("service") in ("switchd", "switchd.service") and own.get("action") != "reload"
        for own in (at(services, name) for name in services)
    )
