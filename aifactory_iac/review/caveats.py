"""The catalog figures under a plan that are second-hand, or our choice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aifactory_iac.catalog import Provenance
from aifactory_iac.catalog.entry import Entry
from aifactory_iac.common.wording import first_few, listed
from aifactory_iac.plan import Plan

_MOST_NAMES = 8


@dataclass(frozen=True, slots=True)
class Caveat:
    kind: str
    name: str
    second_hand: list[str]
    our_choice: list[str]
    """Both are keys of its catalog file."""


def caveats_of(plan: Plan) -> list[Caveat]:
    architectures = (plan.design, *(compute.architecture for compute in plan.compute_groups))
    entries: dict[tuple[str, str], Entry] = {
        **{("architecture", each.id): each for each in architectures},
        **{("server", each.server.model): each.server for each in plan.compute_groups},
        **{("switch", switch.model): switch.chassis for switch in plan.switches},
    }
    return [
        Caveat(
            *key,
            second_hand=list(found.get(Provenance.SECOND_HAND, ())),
            our_choice=list(found.get(Provenance.OUR_CHOICE, ())),
        )
        for key, entry in entries.items()
        if (found := entry.caveats)
    ]


def caveat_sentences(caveats: Sequence[Caveat]) -> Iterator[str]:
    """Nearly every file has an estimate, so only what is second-hand is spelled out."""
    if reported := [f"{c.name} ({listed(c.second_hand)})" for c in caveats if c.second_hand]:
        yield f"Check these second-hand figures with your supplier: {', '.join(reported)}."
    # An architecture is often named after its server.
    if chosen := {caveat.name.lower(): caveat.name for caveat in caveats if caveat.our_choice}:
        names = first_few(list(chosen.values()), _MOST_NAMES)
        yield f"Some figures for {names} are our estimates, and not the makers'."
