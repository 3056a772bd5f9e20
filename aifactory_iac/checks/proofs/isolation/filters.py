"""The route maps at the exit, tried on one prefix of every sort that their rules can tell apart."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from aifactory_iac.checks.proofs.isolation.reading import Path
from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.ipv4 import Prefix
from aifactory_iac.plan import Network, Plan, VrfName

_LEAK = ("address-family", "ipv4-unicast", "route-import", "from-vrf")
_EVERYTHING = Prefix(0, 0)


class _Entry(NamedTuple):
    permits: bool
    prefix: Prefix
    lengths: range


class _Rule(NamedTuple):
    permits: bool
    entries: tuple[_Entry, ...] | None = None
    """Its prefix list, if it has one."""


class ExitFilters:
    def __init__(self, plan: Plan) -> None:
        in_use = (u for u in plan.pools if plan.blueprint.planes or u.network != Network.EAST_WEST)
        extra = (vlan.subnet for vlan in plan.site.vlans.extra)
        self._private = (*(use.prefix for use in in_use), *extra)
        self._public = tuple(s.prefix for s in plan.subnets if s.vrf == VrfName.INBAND)
        self._passed: dict[tuple[str, str, bool], Prefix | None] = {}

    def leaks(self, config: Tree) -> Iterator[tuple[Path, str]]:
        """None of the site's prefixes may come in, and only those of INBAND may go out."""
        policy = at(config, "router", "policy")
        text = repr(policy)
        for path, way, outward in _gates(config):
            name = str(at(config, *path).get("route-map", "none"))
            if (key := (text, name, outward)) not in self._passed:
                excepted = self._public if outward else ()
                self._passed[key] = _first_passed(_route_map(policy, name), self._private, excepted)
            if prefix := self._passed[key]:
                if name in at(policy, "route-map"):
                    blamed = ("router", "policy", "route-map", name)
                    yield blamed, f"lets {prefix} {way}, through the route map {name}"
                else:
                    yield (*path, "route-map"), f"lets {prefix} {way}, for want of a route map"


def _gates(config: Tree) -> Iterator[tuple[Path, str, bool]]:
    """Each place where routes cross the exit, and whether they are on their way out."""
    for into, source in ((VrfName.EXIT, VrfName.INBAND), (VrfName.INBAND, VrfName.EXIT)):
        path: Path = ("vrf", into, "router", "bgp", *_LEAK)
        if source in at(config, *path, "list") and at(config, *path).get("state") != "disabled":
            yield path, f"from {source} into {into}", into == VrfName.EXIT
    bgp = ("vrf", VrfName.EXIT, "router", "bgp")
    for peer in at(config, *bgp, "neighbor"):
        group = str(at(config, *bgp, "neighbor", peer).get("peer-group"))
        for direction, way in (("inbound", "in from"), ("outbound", "out to")):
            policy = ("address-family", "ipv4-unicast", "policy", direction)
            path = (*bgp, "neighbor", peer, *policy)
            if at(config, *path).get("route-map", "auto") == "auto":
                path = (*bgp, "peer-group", group, *policy)
            yield path, f"{way} the customer", direction == "outbound"


def _route_map(policy: Tree, name: str) -> tuple[_Rule, ...]:
    """A condition other than a prefix list is taken at its worst: it permits and never denies."""
    rules = []
    if name not in at(policy, "route-map"):
        return (_Rule(permits=True),)
    for rule in _in_order(at(policy, "route-map", name)):
        match, permits = at(rule, "match"), set(at(rule, "action")) != {"deny"}
        listed = at(policy, "prefix-list", str(match.get("ip-prefix-list")))
        is_certain = match.keys() <= {"type", *(["ip-prefix-list"] if listed else [])}
        if permits or (is_certain and match.get("type", "ipv4") == "ipv4"):
            rules.append(_Rule(permits, tuple(_entries(listed)) if listed else None))
    return tuple(rules)


def _entries(prefix_list: Tree) -> Iterator[_Entry]:
    for rule in _in_order(prefix_list):
        permits = rule.get("action") != "deny"
        for text in at(rule, "match"):
            if text == "any":
                yield _Entry(permits, _EVERYTHING, range(33))
                continue
            limits = at(rule, "match", text)
            # An IPv6 prefix matches no IPv4 route.
            with suppress(ValueError):
                address, _, length = text.partition("/")
                prefix = Prefix.around(Prefix.parse(address).first, int(length or 32))
                least = int(limits.get("min-prefix-len", prefix.length))
                most = int(limits.get("max-prefix-len", 32 if limits else prefix.length))
                yield _Entry(permits, prefix, range(max(least, prefix.length), most + 1))


def _in_order(tree: Tree) -> list[Tree]:
    numbers = sorted(at(tree, "rule"), key=lambda number: (len(number), number))
    return [at(tree, "rule", number) for number in numbers]


def _first_passed(
    rules: tuple[_Rule, ...], barred: tuple[Prefix, ...], excepted: tuple[Prefix, ...]
) -> Prefix | None:
    """A prefix that is inside `barred` and not inside `excepted`, and yet is permitted."""
    entries = [entry for rule in rules for entry in rule.entries or ()]
    known = {*barred, *excepted, *(entry.prefix for entry in entries)}
    # No rule's answer changes between two of these addresses, or between two of these lengths.
    addresses = sorted({edge for prefix in known for edge in (prefix.first, prefix.last + 1)})
    lengths = {prefix.length for prefix in known}
    lengths |= {edge for entry in entries for edge in (entry.lengths.start, entry.lengths.stop)}
    for length in sorted(length for length in lengths if length <= 32):
        for prefix in dict.fromkeys(Prefix.around(address, length) for address in addresses):
            if (
                _inside(prefix, barred)
                and not _inside(prefix, excepted)
                and _permits(rules, prefix)
            ):
                return prefix
    return None


def _inside(prefix: Prefix, others: tuple[Prefix, ...]) -> bool:
    return any(prefix.length >= other.length and other.holds(prefix.first) for other in others)


def _permits(rules: tuple[_Rule, ...], prefix: Prefix) -> bool:
    for permits, entries in rules:
        verdicts = (
            entry.permits
            for entry in entries or ()
            if prefix.length in entry.lengths and entry.prefix.holds(prefix.first)
        )
        if entries is None or next(verdicts, False):
            return permits
    return False
