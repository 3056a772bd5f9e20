"""The border pairs of a site whose shared servers and uplinks do not sit with the nodes."""

from dataclasses import dataclass

from aifactory_iac.catalog import Cages
from aifactory_iac.plan import Purpose
from aifactory_iac.planner.due import Due
from aifactory_iac.planner.shape import Bank, DoesNotFitError, Pair, ceil_div
from aifactory_iac.site.sections.uplink import Uplink


@dataclass(slots=True)
class _BorderPair:
    banks: list[Bank]
    free_cages: int
    free_gbps: int


def free_cages(cages: Cages, fabric: Bank) -> int:
    # An even number, so that the double splits below the fabric's cages start on odd ones.
    return cages.count - 2 * ceil_div(cages.needed(fabric.ports, fabric.gbps), 2)


def border_pairs(cages: Cages, uplink: Uplink, fabric: Bank, banks: list[Bank]) -> tuple[Pair, ...]:
    """Each is filled until its cages or its bandwidth to the spines run out.

    Servers and uplinks get pairs of their own: one switch could not hold the routes of both.
    """
    pairs: list[list[Bank]] = []
    filling: dict[Purpose, _BorderPair] = {}
    for purpose, gbps, _, left, group, due in banks:
        each = group.ports // 2 if group else 1
        # Each peer is linked to each switch, and a firewall's bond cannot span two pairs.
        step = 1 if group else len(left) if uplink.routing == "static" else uplink.peer_count
        while left:
            if (pair := filling.get(purpose)) is None:
                pair = _BorderPair([], free_cages(cages, fabric), fabric.ports * fabric.gbps)
                filling[purpose] = pair
                pairs.append(pair.banks)
            members = min(cages.ports_in(pair.free_cages, gbps), pair.free_gbps // gbps) // each
            if members := members // step * step:
                taken, left = left[:members], left[members:]
                ports = len(taken) * each
                pair.banks.append(Bank(purpose, gbps, ports, taken, group, due))
                pair.free_cages -= cages.needed(ports, gbps)
                pair.free_gbps -= ports * gbps
            elif not filling.pop(purpose).banks:
                cause, remedy = "a border pair cannot take these links", "Use fewer or slower."
                raise DoesNotFitError(cause, remedy, group.key if group else ("uplink",))
    return tuple(Pair(0, Due.earliest([b.due for b in own]), services=tuple(own)) for own in pairs)
