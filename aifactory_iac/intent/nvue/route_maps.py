"""Route maps: the weights of ECMP, and the filters between INBAND, EXIT and the customer."""

from collections.abc import Iterable
from functools import cache

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Shared, Tree, members, merged
from aifactory_iac.plan import Exit, VrfName

WEIGHTED_ECMP = "WEIGHTED_ECMP"
FROM_OUTSIDE = "FROM_OUTSIDE"
TO_OUTSIDE = "TO_OUTSIDE"
_TO_EXIT = "INBAND_TO_EXIT"

LEAKS: dict[str, tuple[str, str]] = {
    VrfName.INBAND: (VrfName.EXIT, FROM_OUTSIDE),
    VrfName.EXIT: (VrfName.INBAND, _TO_EXIT),
}
"""For each VRF, the one that it imports from and the route map that it does so through.

No other VRF is ever leaked.
"""


def policy(exit_: Exit | None, *, is_leaf: bool) -> Tree:
    weights = _weights(is_leaf)
    return merged(_exit_filters(exit_), weights) if exit_ else weights


@cache
def _weights(is_leaf: bool) -> Shared:
    """A leaf announces its number of paths, and each tier above the sum of what it hears.

    So a switch that has lost links to a leaf draws less of that leaf's traffic.
    """
    bandwidth = "multipaths" if is_leaf else "cumulative"
    rule = {"action": members("permit"), "set": {"ext-community-bw": bandwidth}}
    return Shared({"route-map": {WEIGHTED_ECMP: {"rule": {"10": rule}}}})


def _exit_filters(exit_: Exit) -> Tree:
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
