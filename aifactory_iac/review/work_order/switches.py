"""The commands that take each Ethernet switch that stays from one plan to the other."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial

from aifactory_iac.common.trees import Tree, at, merged, only_in, spelt_out
from aifactory_iac.drivers.nvue.commands import commands
from aifactory_iac.drivers.switch_impact import PREFIX_LISTS, Impact, impacts
from aifactory_iac.intent.nvue import document_with_forms, settings
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Plan
from aifactory_iac.review.work_order.changes import Renames
from aifactory_iac.review.work_order.effects import ACCESS, PORTS_RESET, RECONFIGURED, Effect
from aifactory_iac.review.work_order.switch_inputs import with_same_inputs, without_ports

_EFFECTS = {Impact.FORWARDING: RECONFIGURED, Impact.ACCESS: ACCESS, Impact.RESTART: PORTS_RESET}
# Small jobs let two processes end together.
_JOBS = 64


@dataclass(frozen=True)
class SwitchChange:
    name: str
    commands: list[str]
    release: str | None
    """The one to install, if it is another."""
    disruptive: bool
    """Whether the commands touch traffic that flows, or logins that work, today."""


Judged = tuple[SwitchChange, list[Effect]]


def switch_jobs(old: Plan, new: Plan, renames: Renames) -> list[Callable[[], list[Judged]]]:
    """Each compares some of the switches. Together they keep the new plan's order."""
    old_names = {renames.new_name(name): name for name in old.routers}
    same_ports, same = (own - set(renames.renamed) for own in with_same_inputs(old, new))
    pairs = [
        (old_names[switch.name], switch.name)
        for switch in new.ethernet_switches
        if switch.name in old_names and switch.name not in same
    ]
    size, comparison = len(pairs) // _JOBS + 1, _Comparison(old, new, same_ports)
    starts = range(0, len(pairs), size)
    return [partial(comparison.of, pairs[start : start + size]) for start in starts]


class _Comparison:
    def __init__(self, old: Plan, new: Plan, same_ports: Set[str]) -> None:
        self._old, self._new, self._same_ports = old, new, same_ports
        self._alone: dict[Plan, Plan] = {}

    def of(self, names: Sequence[tuple[str, str]]) -> list[Judged]:
        return [judged for was, now in names for judged in self._change(was, now)]

    def _change(self, old_name: str, name: str) -> Iterator[Judged]:
        old, new = self._without_ports if name in self._same_ports else (self._old, self._new)
        earlier, later = document_with_forms(old, old_name), document_with_forms(new, name)
        before, after = _unlike_sections(earlier[1]["set"], later[1]["set"])
        removed, added = merged({}, only_in(before, after)), merged({}, only_in(after, before))
        was, release = earlier[0]["header"]["version"], later[0]["header"]["version"]
        if not (removed or added or release != was):
            return
        lines = commands(removed, added, after)
        # What tenants bring is left out of the effects: it is judged by tenant, and by node.
        if self._old.unshared or self._new.unshared:
            before = settings(self._without_tenants(self._old), old_name)
            after = settings(self._without_tenants(self._new), name)
        effects = [_EFFECTS[own] for own in impacts(before, after, self._own_lists(name))]
        yield SwitchChange(name, lines, None if release == was else release, bool(effects)), effects

    @cached_property
    def _without_ports(self) -> tuple[Plan, Plan]:
        return without_ports(self._old), without_ports(self._new)

    def _without_tenants(self, plan: Plan) -> Plan:
        if plan not in self._alone:
            self._alone[plan] = plan.unshared() if plan.unshared else plan
        return self._alone[plan]

    def _own_lists(self, name: str) -> set[str]:
        overrides = overrides_for(self._new.site, self._new.device[name])
        return {key for _, tree in overrides for key in at(tree, *PREFIX_LISTS)}


def _unlike_sections(before: Tree, after: Tree) -> tuple[Tree, Tree]:
    """So that a hundred ports that stay as they are get compared only once."""
    same = {key for key in before.keys() & after.keys() if before[key] == after[key]}
    if before.get("evpn") != after.get("evpn"):
        # It names the chip, on which it depends whether multihoming restarts switchd.
        same.discard("system")
    return (
        spelt_out({key: section for key, section in before.items() if key not in same}),
        spelt_out({key: section for key, section in after.items() if key not in same}),
    )
