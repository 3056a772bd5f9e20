"""The filters between INBAND, EXIT and the customer. No other VRF is ever leaked."""

from collections.abc import Iterable

from aifactory_iac.intent.tree import Tree, members
from aifactory_iac.ipv4 import Prefix
from aifactory_iac.plan import Exit, VrfName

FROM_OUTSIDE = "FROM_OUTSIDE"
TO_OUTSIDE = "TO_OUTSIDE"
_TO_EXIT = "INBAND_TO_EXIT"

LEAKS: dict[str, tuple[str, str]] = {
    VrfName.INBAND: (VrfName.EXIT, FROM_OUTSIDE),
    VrfName.EXIT: (VrfName.INBAND, _TO_EXIT),
}
"""For each VRF, the one that it imports from and the route map that it does so through."""


def exit_filters(exit_: Exit) -> Tree:
    return {
        "prefix-list": {
            # EXIT needs the host routes, to send each packet straight to the host's own leaves.
            "INBAND_HOSTS": _prefix_list(exit_.announced, longer=True),
            "INBAND_SUBNETS": _prefix_list(exit_.announced, longer=False),
            "SITE_PREFIXES": _prefix_list(exit_.private, longer=True),
        },
        "route-map": {
            FROM_OUTSIDE: {
                "rule": {"10": _rule("deny", "SITE_PREFIXES"), "20": {"action": members("permit")}}
            },
            _TO_EXIT: {"rule": {"10": _rule("permit", "INBAND_HOSTS")}},
            TO_OUTSIDE: {"rule": {"10": _rule("permit", "INBAND_SUBNETS")}},
        },
    }


def _prefix_list(prefixes: Iterable[Prefix], *, longer: bool) -> Tree:
    lengths = {"max-prefix-len": 32} if longer else {}
    rules = {
        str(10 * number): {"action": "permit", "match": {str(prefix): lengths}}
        for number, prefix in enumerate(prefixes, start=1)
    }
    return {"rule": rules, "type": "ipv4"}


def _rule(action: str, prefix_list: str) -> Tree:
    return {"action": members(action), "match": {"ip-prefix-list": prefix_list, "type": "ipv4"}}
