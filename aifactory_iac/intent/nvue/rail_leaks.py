"""While rails leave the underlay, each leaf announces its own both there and in the VRF GPU.

Only its connected routes are leaked, since Cumulus Linux leaks none with an unnumbered next hop.
It makes no difference then which of the two has its ports.
"""

from collections.abc import Iterable

from aifactory_iac.common.addresses import Prefix, merge_prefixes
from aifactory_iac.common.trees import Tree, members, merged
from aifactory_iac.intent.nvue.bgp import WEIGHTED_ECMP
from aifactory_iac.intent.nvue.route_maps import PERMIT_ALL, matching, route_map
from aifactory_iac.intent.nvue.switch import ENABLED, Switch
from aifactory_iac.plan import SubnetKind, VrfName

OWN_RAILS, SUMMARISED = "RAILS_OWN", "RAILS_SUMMARISED"
_LINK = 31


def rail_leaks(switch: Switch) -> Tree:
    """What to merge into the config that the leaf will end with."""
    if not (switch.router.overlay_peers and switch.plan.lock.overlay.leaks):
        return {}
    subnets = (address.subnet for address in switch.addresses.values())
    if not (rails := merge_prefixes(s.prefix for s in subnets if s.kind is SubnetKind.RAIL)):
        return {}
    policy = {
        "prefix-list": {OWN_RAILS: _links_in(rails)},
        "route-map": {OWN_RAILS: route_map(matching("permit", OWN_RAILS))},
    }
    vrfs = {
        VrfName.DEFAULT: _ipv4(_import_from(VrfName.GPU)),
        VrfName.GPU: _ipv4(_import_from(VrfName.DEFAULT)),
    }
    return merged({"router": {"policy": policy}, "vrf": vrfs}, _summaries(switch.router.summaries))


def _import_from(vrf: str) -> Tree:
    return {"route-import": {"from-vrf": {"list": members(vrf), "route-map": OWN_RAILS, **ENABLED}}}


def _summaries(summaries: tuple[Prefix, ...]) -> Tree:
    """Recent FRR leaks no route that `summary-only` hides, so the sessions hide them instead.

    A filter on the export to EVPN would withdraw all routes when it goes.
    """
    if not summaries:
        return {}
    hidden = matching("deny", SUMMARISED)
    maps = {SUMMARISED: route_map(hidden, PERMIT_ALL), WEIGHTED_ECMP: {"rule": {"5": hidden}}}
    both = _ipv4({"aggregate-route": {str(own): {"summary-only": "disabled"} for own in summaries}})
    evpn = {"l2vpn-evpn": {"policy": {"outbound": {"route-map": SUMMARISED}}}}
    sessions = {"router": {"bgp": {"peer-group": {"overlay": {"address-family": evpn}}}}}
    return {
        "router": {
            "policy": {"prefix-list": {SUMMARISED: _links_in(summaries)}, "route-map": maps}
        },
        "vrf": {VrfName.DEFAULT: merged(both, sessions), VrfName.GPU: both},
    }


def _ipv4(family: Tree) -> Tree:
    return {"router": {"bgp": {"address-family": {"ipv4-unicast": family}}}}


def _links_in(prefixes: Iterable[Prefix]) -> Tree:
    lengths = {"max-prefix-len": _LINK, "min-prefix-len": _LINK}
    matches = ({str(own): lengths if own.length < _LINK else {}} for own in prefixes)
    rules = {str(10 * n): {"action": "permit", "match": own} for n, own in enumerate(matches, 1)}
    return {"rule": rules, "type": "ipv4"}
