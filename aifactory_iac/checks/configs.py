"""The final configs that are read, and the line of the site file behind each violation in them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache, partial
from hashlib import sha256
from typing import NamedTuple

from aifactory_iac.checks.results import Fault, NvuePath, Violation, finding_name
from aifactory_iac.checks.scope import Scope
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.trees import Tree, at, leaves
from aifactory_iac.common.wording import counted
from aifactory_iac.intent.nvue import settings
from aifactory_iac.intent.nvue.overrides import all_overrides, overrides_for
from aifactory_iac.intent.nvue.switch import ends_of
from aifactory_iac.plan import Attachment, Device, Plan
from aifactory_iac.plan.memo import per_design
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.plan.releases import is_drained, release_of
from aifactory_iac.site import Site

MOST_CONFIGS_READ = 32
"""Up to so many, reading them all adds little to a command's time."""
# Enough for a spine and all of its neighbours.
_CONFIGS_KEPT = 256
_WORD = re.compile(r"[a-z-]+")
_PORTS = ("swp", "bond")
# These hold none of a switch's own ports, peers and prefixes, so an override means the same on all.
_SAME_ON_ALL = {"qos", "system"}
# Except where it speaks of these.
_PARTICULAR = ("swp", "bond", "vlan")


class Cause(NamedTuple):
    override: KeyPath
    path: NvuePath
    """As far as the override spells it."""


class Configs:
    def __init__(
        self, plan: Plan, *, every: bool, alike: Callable[[Plan], list[list[Device]]] | None = None
    ) -> None:
        """Without `every`, one switch is read for all of its kind."""
        self.plan = plan
        groups = [[s] for s in plan.ethernet_switches] if every else (alike or kinds)(plan)
        self.switches = [group[0] for group in groups]
        self.stood_for = {group[0].name: group[1:] for group in groups}
        self._settings = lru_cache(_CONFIGS_KEPT)(partial(settings, plan))

    def of(self, switch: Device) -> Tree:
        return self._settings(switch.name)

    @property
    def source(self) -> str:
        """What was read, as the end of a sentence."""
        total = len(self.plan.ethernet_switches)
        which = "all" if len(self.switches) == total else "one of each kind among"
        return f"{which} {counted(total, 'config')}, with the site's own NVUE merged in"

    def faults(self, check: str, violations: Iterable[Violation]) -> tuple[Fault, ...]:
        """One for all that have the same cause."""
        same: dict[tuple[str, str], list[Violation]] = defaultdict(list)
        for violation in violations:
            same[self.trace(check, violation)].append(violation)
        return tuple(
            Fault(name, self._message(all_), place) for (name, place), all_ in same.items()
        )

    def trace(self, check: str, violation: Violation) -> tuple[str, str]:
        """The name of its finding, and the place of its cause."""
        rule, name, subject, *_ = violation
        if (cause := self._cause(violation)) is None:
            switch = self.plan.device[name]
            network, group = Scope.of_switch(self.plan, switch).in_finding
            return finding_name(check, f"{network}-{switch.role}", group, rule, subject), ""
        # One line, in a peer group say, is one finding however many ports it reaches.
        if subject.startswith(_PORTS):
            subject = next((key for key in cause.path if key.startswith(_PORTS)), "")
        name = finding_name(check, cause.override[-1], rule, subject, self._extent(violation))
        return name, place_of(self.plan.site, (*cause.override, *cause.path))

    def _cause(self, violation: Violation) -> Cause | None:
        """The closest override that sets or removes one of its settings, or else comes nearest."""
        nearest = None
        for switch, path in violation.settings:
            for key, tree in reversed(
                list(overrides_for(self.plan.site, self.plan.device[switch]))
            ):
                depth, decides = _reach(tree, path)
                if decides:
                    return Cause(key, path[:depth])
                if depth > (len(nearest.path) if nearest else 1):
                    nearest = Cause(key, path[:depth])
        return nearest

    def _extent(self, violation: Violation) -> str:
        """The figure or a digest of what the site wrote, so that a worse fault has a new name."""
        values: list[object] = []
        for switch, path in violation.settings:
            for _, tree in overrides_for(self.plan.site, self.plan.device[switch]):
                value = at(tree, *path[:-1]).get(path[-1])
                if value not in (None, {}, *values) and not _WORD.fullmatch(str(value)):
                    values.append(value)
        if len(values) == 1 and str(values[0]).isdecimal():
            return str(values[0])
        text = json.dumps(values, sort_keys=True, default=str)
        return sha256(text.encode()).hexdigest()[:6] if values else ""

    def _message(self, violations: list[Violation]) -> str:
        first, *_ = violations
        switches = {violation.switch for violation in violations}
        switches.update([s.name for name in switches for s in self.stood_for.get(name, ())])
        more = f" (and {len(switches) - 1:,} more)" if len(switches) > 1 else ""
        return f"{first.switch}{more}: {first.message}"


def place_of(site: Site, key: KeyPath) -> str:
    document = site.document
    return f"{document.file}:{document.line_of(key)}" if document.file else ""


def _reach(override: Tree, path: NvuePath) -> tuple[int, bool]:
    """How many of the path's keys an override has, and whether it sets or removes the setting."""
    value: object = override
    for depth, key in enumerate(path):
        if not isinstance(value, dict):
            return depth, True
        if key not in value:
            return depth, False
        value = value[key]
    return len(path), True


@cached_per_plan
def kinds(plan: Plan) -> list[list[Device]]:
    """Two of a kind differ only in their names and their numbers."""
    site = plan.site
    particular = {key for key, tree in all_overrides(site) if _is_particular(tree)}
    moved = {switch for switch, _ in plan.moved_from}
    alike: dict[Hashable, list[Device]] = defaultdict(list)
    designs = per_design(plan, "kinds", partial(_designs, plan))
    for switch, design in zip(plan.ethernet_switches, designs, strict=True):
        overrides = tuple(key for key, _ in overrides_for(site, switch))
        is_alone = switch.name in moved or not particular.isdisjoint(overrides)
        kind = design, overrides, release_of(site, switch), is_drained(site, switch)
        alike[switch.name if is_alone else kind].append(switch)
    return list(alike.values())


def _designs(plan: Plan) -> list[int]:
    """A number for each switch, which those share that the planner has made alike."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(_kind(plan, own), len(numbers)) for own in plan.ethernet_switches]


def _kind(plan: Plan, switch: Device) -> Hashable:
    name, router = switch.name, plan.routers[switch.name]
    attachments = plan.attachments_of.get(name, ())
    counts = Counter([(a.kind, a.subnet.network, a.subnet.vrf) for a in plan.addresses_of[name]])
    addresses: Iterable[Hashable] = counts.items()
    sorts = set(map(_sort_of, attachments))
    vrfs: Hashable = router.vrfs
    if plan.tenants:
        # Which tenants a switch has, and how many ports each has, are numbers like any other.
        owners = _sorts_of_tenants(plan)
        addresses = {(kind, network, owners.get(vrf, vrf)) for kind, network, vrf in counts}
        sorts = {tuple(owners.get(word, word) for word in sort) for sort in sorts}
        vrfs = (
            frozenset(owners.get(vrf.name, vrf) for vrf in router.vrfs),
            bool(router.shared_hosts),
        )
    return (
        (switch.network, switch.role, switch.plane, switch.model),
        (switch.compute, plan.pod_groups.get(switch.pod)),
        (router.evpn, vrfs, router.exit, router.tracked_links, router.adaptive_routing),
        ends_of(plan, name).counts,
        frozenset(addresses),
        frozenset(sorts),
    )


@cached_per_plan
def _sorts_of_tenants(plan: Plan) -> dict[Hashable, Hashable]:
    """By VRF."""
    return {tenant.vrf.name: tenant.reaches for tenant in plan.tenants}


def _sort_of(attachment: Attachment) -> tuple[Hashable, ...]:
    vrfs = [subnet.vrf for subnet in attachment.tagged]
    return attachment.links[0].network, attachment.untagged.vrf, *vrfs, not attachment.segment


def _is_particular(override: Tree) -> bool:
    words = (str(word) for path, value in leaves(override) for word in (*path, value))
    return bool(override.keys() - _SAME_ON_ALL) or any(w.startswith(_PARTICULAR) for w in words)
