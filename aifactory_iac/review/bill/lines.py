"""Counted pieces as the lines of an order, with spares."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from fractions import Fraction
from math import ceil
from operator import attrgetter, ge
from typing import NamedTuple

from aifactory_iac.plan import Plan
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.review.bill.pieces import (
    CATEGORIES,
    Item,
    Piece,
    Supply,
    pieces_of,
    racks_of,
)

_SIZED_BY_DESIGN = ("switch", "transceiver", "fibre", "splitter", "coupler", "copper")


class Line(NamedTuple):
    category: str
    part: str
    description: str
    quantity: int
    """With the spares."""
    spares: int
    to_order: int
    """The quantity, less what comes in a rack or with a device."""
    order_number: str
    choose: str
    """Where there is no order number, what the buyer must settle."""
    source: str
    note: str


@cached_per_plan
def bill_of(plan: Plan) -> tuple[Line, ...]:
    return _lines(plan, _whole(plan))


@cached_per_plan
def bill_by_group(plan: Plan) -> Mapping[str, tuple[Line, ...]]:
    """The groups, and then `SHARED`. In every column of figures they add up to the whole bill."""
    return {share: _lines(plan, pieces, share) for share, pieces in _with_spares(plan).items()}


def quantities_by_group(plan: Plan) -> dict[str, list[int]]:
    """For each share, its part of every line of `bill_of`."""
    items = list(_by_item(_whole(plan)))
    shares = {share: _by_item(pieces) for share, pieces in _with_spares(plan).items()}
    return {
        share: [own[item].total() if item in own else 0 for item in items]
        for share, own in shares.items()
    }


def more_in(plan: Plan, than: Plan) -> tuple[Line, ...]:
    """What `plan` takes once it has used all that it can of the other, wherever that was."""
    wanted, at_hand = _whole(plan), _whole(than)
    # A rack that stays in its use is not bought again because its limits are restated.
    old_racks = racks_of(than)
    for use, rack in racks_of(plan).items():
        if (old := old_racks.get(use)) and _kind(old) == _kind(rack):
            wanted[rack] -= 1
            at_hand[old] -= 1
    wanted, at_hand = wanted - at_hand, at_hand - wanted
    freed = defaultdict(list)
    for piece in sorted(at_hand, key=attrgetter("limits")):
        freed[_kind(piece)].append(piece)
    for piece in sorted(wanted, key=lambda piece: piece.supply is Supply.SPARE):
        for other in freed[_kind(piece)]:
            if all(map(ge, other.limits, piece.limits)):
                reused = min(wanted[piece], at_hand[other])
                wanted[piece] -= reused
                at_hand[other] -= reused
    return _lines(plan, +wanted)


def _kind(piece: Piece) -> tuple[object, ...]:
    """Pieces of one kind replace each other. What came with a rack or a device leaves with it."""
    category, part, _ = piece.item.part
    return category, part, piece.variant, piece.supply is Supply.INCLUDED


def _whole(plan: Plan) -> Counter[Piece]:
    return sum(_with_spares(plan).values(), Counter())


@cached_per_plan
def _with_spares(plan: Plan) -> Mapping[str, Counter[Piece]]:
    """Spares are rounded up for the whole site, and then dealt out by need."""
    shares = {share: pieces.copy() for share, pieces in pieces_of(plan).items()}
    needs: dict[Piece, Counter[str]] = defaultdict(Counter)
    for share, pieces in shares.items():
        for piece, count in pieces.items():
            needs[piece._replace(supply=Supply.SPARE)][share] += count
    percent = plan.site.bill.spares.model_dump()
    for spare, need in needs.items():
        # As a float, 7% of 100 would round up to 8.
        rate = Fraction(str(percent.get(spare.item.part.category, 0))) / 100
        for share, count in _dealt(ceil(need.total() * rate), need).items():
            shares[share][spare] = count
    return shares


def _dealt(total: int, weights: Counter[str]) -> Counter[str]:
    """In proportion, by the largest remainder."""
    whole = weights.total()
    dealt = Counter({share: total * weight // whole for share, weight in weights.items()})
    by_remainder = sorted(weights, key=lambda share: -(total * weights[share] % whole))
    return dealt + Counter(by_remainder[: total - dealt.total()])


def _by_item(pieces: Counter[Piece]) -> dict[Item, Counter[Supply]]:
    """In the order of the bill."""
    items: dict[Item, Counter[Supply]] = {}
    for piece in sorted(pieces, key=lambda p: (CATEGORIES.index(p.item.part.category), p.item)):
        items.setdefault(piece.item, Counter())[piece.supply] += pieces[piece]
    return items


def _lines(plan: Plan, pieces: Counter[Piece], share: str | None = None) -> tuple[Line, ...]:
    doubts, names = _doubts(plan, share), _names(plan)
    return tuple(
        _line(item, own, doubts[item])._replace(part=names[item])
        for item, own in _by_item(pieces).items()
    )


@cached_per_plan
def _names(plan: Plan) -> Mapping[Item, str]:
    """A part has one line. Where groups need it in several forms, each is named after them."""
    needed_by: dict[Item, dict[str, None]] = defaultdict(dict)
    for share, pieces in pieces_of(plan).items():
        for piece in pieces:
            needed_by[piece.item][share or "shared"] = None
    forms = Counter(item.part.part for item in needed_by)
    return {
        item: item.part.part + f" ({' '.join(shares)})" * (forms[item.part.part] > 1)
        for item, shares in needed_by.items()
    }


def _doubts(plan: Plan, share: str | None) -> dict[Item, set[str]]:
    """Which quantities come from a design that we did not read in NVIDIA's own document."""
    doubts = defaultdict(set)
    for compute in plan.compute_groups:
        design = compute.architecture
        if compute.planes and design.provenance.needs_checking and share in (None, compute.name):
            doubt = f"The quantity rests on {design.id}, whose design is {design.provenance.label}."
            for piece in pieces_of(plan)[compute.name]:
                if piece.item.part.category in _SIZED_BY_DESIGN:
                    doubts[piece.item].add(doubt)
    return doubts


def _line(item: Item, counts: Counter[Supply], doubts: set[str]) -> Line:
    (number, choose, source, note), included = item.ordering, counts[Supply.INCLUDED]
    to_order, notes = counts.total() - included, [note, *sorted(doubts)]
    where = "with the device" if item.part.category in ("licence", "support") else "in its rack"
    if not to_order:
        number, choose, source = "", f"Nothing: each comes {where}.", ""
    elif included:
        notes.insert(0, f"Each of the other {included:,} comes {where}.")
    figures = counts.total(), counts[Supply.SPARE], to_order
    return Line(*item.part, *figures, number, choose, source, " ".join(filter(None, notes)))
