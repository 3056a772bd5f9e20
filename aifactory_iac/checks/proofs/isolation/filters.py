"""The route maps at the exit, tried on one prefix of every sort that their rules can tell apart."""

from collections.abc import Iterator
from functools import lru_cache

from aifactory_iac.checks.proofs.isolation.domains import Breach, Path
from aifactory_iac.checks.proofs.route_maps import Filter, is_inside, route_map
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.plan import Plan, VrfName

_LEAK = ("address-family", "ipv4-unicast", "route-import", "from-vrf")


class ExitFilters:
    def __init__(self, plan: Plan) -> None:
        extra = (vlan.subnet for vlan in plan.site.vlans.extra)
        self._private = (*(use.prefix for use in plan.pools), *extra)
        self._public = tuple(s.prefix for s in plan.subnets if s.vrf == VrfName.INBAND)

    def leaks(self, config: Tree) -> Iterator[Breach]:
        """None of the site's prefixes may come in, and only those of INBAND may go out."""
        policy = at(config, "router", "policy")
        for path, way, outward in _gates(config):
            name = str(at(config, *path).get("route-map", "none"))
            rules = route_map(policy, name)
            # Each is a finding of its own, so that accepting one hides no other.
            for prefix in _passed(rules, self._private, self._public if outward else ()):
                if name in at(policy, "route-map"):
                    paths = [("router", "policy", "route-map", name), (*path, "route-map")]
                    paths.append(("router", "policy", "prefix-list"))
                    means = f"through the route map {name}"
                else:
                    paths, means = [(*path, "route-map")], "for want of a route map"
                what = "prefix-out" if outward else "prefix-in"
                yield Breach(what, str(prefix), f"lets {prefix} {way}, {means}", paths)


def _gates(config: Tree) -> Iterator[tuple[Path, str, bool]]:
    """Each place where routes cross the exit, and whether they are on their way out."""
    bgp = ("vrf", VrfName.EXIT, "router", "bgp")
    for peer in at(config, *bgp, "neighbor"):
        group = str(at(config, *bgp, "neighbor", peer).get("peer-group"))
        for direction, way in (("inbound", "in from"), ("outbound", "out to")):
            policy = ("address-family", "ipv4-unicast", "policy", direction)
            path: Path = (*bgp, "neighbor", peer, *policy)
            if at(config, *path).get("route-map", "auto") == "auto":
                path = (*bgp, "peer-group", group, *policy)
            yield path, f"{way} the customer", direction == "outbound"
    for into, source in ((VrfName.EXIT, VrfName.INBAND), (VrfName.INBAND, VrfName.EXIT)):
        path = ("vrf", into, "router", "bgp", *_LEAK)
        if source in at(config, *path, "list") and at(config, *path).get("state") != "disabled":
            yield path, f"from {source} into {into}", into == VrfName.EXIT


@lru_cache(maxsize=64)
def _passed(
    rules: Filter, barred: tuple[Prefix, ...], excepted: tuple[Prefix, ...]
) -> list[Prefix]:
    """The widest prefixes that are inside `barred` and not inside `excepted`, yet permitted."""
    found: list[Prefix] = []
    for prefix in rules.samples(*barred, *excepted):
        is_barred = is_inside(prefix, *barred) and not is_inside(prefix, *excepted, *found)
        if is_barred and rules.may_permit(prefix):
            found.append(prefix)
    return found
