"""What is left while switches are drained, and while links that the site accepts are dead."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from aifactory_iac.checks.configs import place_of
from aifactory_iac.checks.proofs.bisection import worst_share, worst_shares
from aifactory_iac.checks.proofs.graph import EndpointClass, Graph, head_count
from aifactory_iac.checks.proofs.links import Links, gbps_by_switch
from aifactory_iac.checks.proofs.traffic import Ends, Side, Traffic, every_traffic
from aifactory_iac.checks.results import Fault, Figures, Proof, Table, finding_name
from aifactory_iac.checks.scope import Scope
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.common.wording import counted, figure, listed, percent, rounded
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Cable, Plan, Purpose
from aifactory_iac.site import ComputeGroup

_TITLE = "Maintenance"
_HEADINGS = ("traffic", "cut off", ">Gb/s a GPU left", ">of all Gb/s")
_NOTE = (
    "A drained switch counts as gone, since that is what a drain is for. What hangs on it by a"
    " single cable is cut off by design."
)
NO_MAINTENANCE = Proof(_TITLE, "No switch is drained, and no link is shut.")


def drained_switches(plan: Plan) -> dict[str, KeyPath]:
    """Each with the key that drains it: `maintenance`, or the site's own NVUE."""
    site, found = plan.site, dict[str, KeyPath]()
    numbers = {name.lower(): number for number, name in enumerate(site.maintenance)}
    for switch in plan.ethernet_switches:
        units: Tree = {}
        for override, tree in overrides_for(site, switch):
            if "maintenance" in tree:
                units = merged(units, at(tree, "maintenance", "unit"))
                key = (*override, "maintenance")
        if (number := numbers.get(switch.name.lower())) is not None:
            found[switch.name] = ("maintenance", number)
        elif any(at(units, unit).get("mode") == "enabled" for unit in units):
            found[switch.name] = key
    return found


def prove_maintenance(
    in_service: Links, drained: Mapping[str, KeyPath], designed: Mapping[Scope, Graph]
) -> Proof:
    figures: list[Figures] = []
    rows, faults = [], []
    for traffic in every_traffic(in_service):
        whole = designed[traffic.scope]
        cut_off, total, rate = Graph(in_service, traffic).intact
        names = _Victims(in_service, whole.traffic, cut_off)
        counts = head_count(cut_off).items()
        victims = ", ".join(counted(count, noun) for noun, count in counts) or "nobody"
        has_rate = bool(traffic.gpus)
        left = (figure(rate), percent(total, whole.intact.total_gbps)) if has_rate else ("", "")
        rows.append((str(traffic.scope), victims, *left))
        figures.append(
            traffic.scope.figures("traffic")
            | {"cut_off": [n for like_ends in cut_off for n in like_ends.names()]}
            | {"gbps_per_gpu": rounded(rate) if has_rate else None}
            | {"total_gbps": total if has_rate else None}
        )
        if lost := list(names.with_a_second_way()):
            what = f"{len(lost)}-cut-off", f"is left with no way for {listed(lost)}"
        elif traffic.rails_of and _is_split(in_service, traffic.rails_of):
            what = "split", "is split: no plane joins all the nodes that are left"
        elif not traffic.rails_of and not _joins_its_servers(in_service, traffic):
            what = "split", "is split: some of its leaves have no way to each other"
        else:
            continue
        faults.append(_fault(in_service, drained, traffic, *what))
    dead = sum(drained.keys().isdisjoint((c.a_device, c.b_device)) for c in in_service.shut)
    parts = [f"{listed(list(drained))} drained"] if drained else []
    parts += [f"{counted(dead, 'link')} shut"] if dead else []
    verdict = "a redundant path is gone" if faults else "all that has two ways keeps one"
    summary = f"With {' and '.join(parts)}, {verdict}."
    table = Table(_HEADINGS, tuple(rows))
    return Proof(_TITLE, summary, (*faults,), table, (_NOTE,), (*figures,))


def _fault(
    links: Links, drained: Mapping[str, KeyPath], traffic: Traffic, what: str, effect: str
) -> Fault:
    own = {switch.name for switch in traffic.switches}
    causes = [name for name in drained if name in own]
    message = f"{traffic.scope} {effect}. " + (
        f"Put one of these back in service: {listed(causes)}."
        if causes
        else "Put one of the shut links back in service."
    )
    place = place_of(links.plan.site, drained[causes[-1]] if causes else ("accept",))
    return Fault(finding_name("maintenance", *traffic.scope.in_finding, what), message, place)


class _Victims:
    def __init__(self, links: Links, designed: Traffic, cut_off: list[EndpointClass]) -> None:
        self._links, self._designed = links, designed
        self._cut_off: dict[tuple[str, Side], list[Any]] = defaultdict(list)
        for like_ends in cut_off:
            self._cut_off[like_ends.ends.noun, like_ends.ends.side] += like_ends.members

    def with_a_second_way(self) -> Iterator[str]:
        """Those cut off by more than the loss of the one switch or cable that they hang on."""
        every = self._designed.ends
        # Without its only receiver nothing has anywhere to go, and that was so by design.
        receivers = [c for e in every if e.side is Side.RECEIVER for c in e.cables.values()]
        if receivers and self._is_single([cable for cables in receivers for cable in cables]):
            return
        gone = self._links.shut.issuperset
        if receivers and all(map(gone, receivers)):
            yield from (e.name(end) for e in every if e.side is Side.RECEIVER for end in e.cables)
        for ends in every:
            cut_off = self._cut_off[ends.noun, ends.side]
            # One with no cable left is not in the graph at all.
            cut_off = list(
                dict.fromkeys([*cut_off, *(e for e, c in ends.cables.items() if gone(c))])
            )
            if not (ends.side is Side.RECEIVER and all(map(gone, receivers))):
                yield from (ends.name(e) for e in cut_off if not self._is_single(ends.cables[e]))
            if compute := self._designed.rails_of:
                yield from self._nodes_without_rails(compute, ends, cut_off)

    def _nodes_without_rails(
        self, compute: ComputeGroup, ends: Ends, cut_off: list[Any]
    ) -> Iterator[str]:
        rails = range(1, compute.rails + 1)
        for node, lost in Counter(node for node, _ in cut_off).items():
            adapters = [ends.cables[node, rail] for rail in rails]
            is_news = lost == len(rails) and all(map(self._is_single, adapters))
            if is_news and not self._is_single([c for cables in adapters for c in cables]):
                yield node

    def _is_single(self, cables: list[Cable]) -> bool:
        """Whether they end on one switch, and are out of service there."""
        switches = {c.a_device if c.purpose is Purpose.UPLINK else c.b_device for c in cables}
        return len(switches) == 1 and self._links.shut.issuperset(cables)


def _joins_its_servers(links: Links, traffic: Traffic) -> bool:
    """A node needs the servers on other leaves too, however near its storage and its exit are."""
    own = {switch.name for switch in traffic.switches}
    cables = links.of(Purpose.SERVER) if traffic.gpus else ()
    return worst_share(links, gbps_by_switch(c for c in cables if c.b_device in own)) > 0


def _is_split(links: Links, compute: ComputeGroup) -> bool:
    """An adapter that has lost one plane cannot reach one that has lost the other."""
    plan = links.plan
    whole = {plane for plane, share in worst_shares(links, compute).items() if share > 0}
    if compute.planes > 1:
        drained = (own for own in links.east_west(compute) if own.name in links.drained)
        whole -= {
            cable.plane for own in drained for cable in plan.cables_of[own.name] if cable.rail
        }
    return not whole and bool(links.rails(compute))
