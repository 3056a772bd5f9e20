"""Everything that a plan needs, counted by share: devices, racks, cabling and licences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from aifactory_iac.catalog import Entry, Parts, ServerModel, SwitchModel
from aifactory_iac.catalog.parts import Licence
from aifactory_iac.plan import Device, Network, Plan, Rack, RackKind, Role
from aifactory_iac.plan.cabling import Part, Use
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.review.bill.ordering import NO_NUMBER, OrderBook, Ordering
from aifactory_iac.review.bill.shares import SHARED, shares_of
from aifactory_iac.site import ComputeGroup

CATEGORIES = (
    *("server", "switch", "equipment", "rack"),
    *("transceiver", "fibre", "splitter", "coupler", "copper"),
    *("licence", "support"),
)
_RACKS = {
    RackKind.COMPUTE: ("compute", "for nodes"),
    RackKind.INTEGRATED: ("compute", "delivered whole"),
    RackKind.NETWORK: ("network", "for switches and servers"),
}
_FIGURES = {
    "gpus": "GPUs",
    "height_u": "height",
    "power_kw": "power",
    "weight_kg": "weight",
    "cages": "ports",
    "east_west": "east-west ports",
    "north_south": "north-south ports",
    "storage": "storage ports",
    "rack_budget": "limits",
}
"""Those that a buyer relies on."""


class Supply(Enum):
    ORDERED = auto()
    INCLUDED = auto()
    """It comes in a rack, or with a device."""
    SPARE = auto()


class Item(NamedTuple):
    """What a line of the bill is for."""

    part: Part
    ordering: Ordering


class Piece(NamedTuple):
    item: Item
    variant: str = ""
    """Of two things with one part number, what keeps one from replacing the other."""
    supply: Supply = Supply.ORDERED
    limits: tuple[float, ...] = ()
    """Of a rack, the power and the weight that it takes."""


class _Alike(NamedTuple):
    """Devices that the bill cannot tell apart."""

    example: Device
    number: int
    share: str
    compute: ComputeGroup | None
    """That of its share."""
    in_rack: bool


@cached_per_plan
def pieces_of(plan: Plan) -> Mapping[str, Counter[Piece]]:
    """By share, without spares: the groups from the oldest, and then what they share."""
    parts = plan.cabling.parts_list
    book = OrderBook(parts, plan.site.bill)
    groups = plan.compute_group
    shares = {share: Counter[Piece]() for share in (*groups, SHARED)}
    for devices in _alike(plan, groups):
        shares[devices.share][_device(devices, book)] += devices.number
        for piece, count in _licences(devices, parts, book, plan.site.bill.without):
            shares[devices.share][piece] += count
    for share, piece, racks in _racks(plan, groups, book):
        shares[share][piece] += len(racks)
    for (share, use), count in _cabling(plan).items():
        shares[share][Piece(Item(use.part, book.link_part(use.part)))] += count
    return shares


def racks_of(plan: Plan) -> dict[tuple[str, str], Piece]:
    """By the rack's id, and the model of the nodes that it is for."""
    book = OrderBook(plan.cabling.parts_list, plan.site.bill)
    models = {node.rack: node.model for node in plan.nodes}
    return {
        (rack.id or rack.name, models.get(rack.name, "")): piece
        for _, piece, racks in _racks(plan, plan.compute_group, book)
        for rack in racks
    }


def uses_of(plan: Plan) -> list[tuple[Use, int]]:
    """The optics and cables by network and by where they go, without spares."""

    def order(counted: tuple[Use, int]) -> tuple[int, int, str, str]:
        network, use, (category, part, _) = counted[0]
        return list(Network).index(network), CATEGORIES.index(category), use, part

    uses: Counter[Use] = Counter()
    for (_, use), count in _cabling(plan).items():
        uses[use] += count
    return sorted(uses.items(), key=order)


@cached_per_plan
def _cabling(plan: Plan) -> Mapping[tuple[str, Use], int]:
    return plan.cabling.count(shares_of(plan))


def _alike(plan: Plan, groups: Mapping[str, ComputeGroup]) -> Iterator[_Alike]:
    whole = {rack.name for rack in plan.racks if rack.kind is RackKind.INTEGRATED}
    shares = shares_of(plan)
    kinds = [(id(d.chassis), d.role, shares[d.name], d.rack in whole) for d in plan.devices]
    examples = dict(zip(kinds, plan.devices, strict=True))
    for kind, number in Counter(kinds).items():
        *_, share, in_rack = kind
        yield _Alike(examples[kind], number, share, groups.get(share), in_rack)


def _device(devices: _Alike, book: OrderBook) -> Piece:
    device, compute = devices.example, devices.compute
    choose, variant = "The maker and the model.", ""
    switch = compute.east_west_switch.model if compute else ""
    if compute and device.role is Role.NODE:
        variant = _adapters(compute)
        choose = f"The maker and the model, with {variant}."
    elif device.role is Role.UFM:
        variant = switch
    elif device.is_switch:
        choose = NO_NUMBER
    ordering = _with_caveats(book.equipment(device.model, choose, switch), device.chassis)
    category = "switch" if device.is_switch else "server" if device.role.is_server else "equipment"
    part = Part(category, device.model, device.chassis.description)
    return Piece(
        Item(part, ordering), variant, Supply.INCLUDED if devices.in_rack else Supply.ORDERED
    )


def _adapters(compute: ComputeGroup) -> str:
    """As in `8 ConnectX-8 and 1 B3220`."""
    server, cards = compute.server, Counter[str]()
    if server.east_west:
        cards[server.east_west.adapter] += server.east_west.adapters
    for card in compute.bond_cards:
        for_storage = len(card.storage_ports) == len(card.ports)
        cards[((for_storage and server.storage) or server.north_south).adapter] += 1
    return " and ".join(f"{count} {adapter}" for adapter, count in cards.items())


def _licences(
    devices: _Alike, parts: Parts, book: OrderBook, without: tuple[str, ...]
) -> Iterator[tuple[Piece, int]]:
    chassis = devices.example.chassis
    includes = listed.includes if (listed := parts.equipment.get(chassis.model)) else ()
    gpus = chassis.gpus if isinstance(chassis, ServerModel) else 0
    for name, licence in parts.licences.items():
        each = gpus if licence.per == "gpu" else 1
        if each and name not in without and _needs(devices, licence):
            item = Item(Part(licence.category, name, licence.description), book.licence(name))
            variant = "" if licence.transferable else chassis.model
            supply = Supply.INCLUDED if name in includes else Supply.ORDERED
            yield Piece(item, variant, supply), each * devices.number


def _needs(devices: _Alike, licence: Licence) -> bool:
    device, compute, fabric = devices.example, devices.compute, ""
    if compute and compute.planes:
        fabric = "infiniband" if compute.rails_on_infiniband else "ethernet"
    system = device.chassis.system if isinstance(device.chassis, SwitchModel) else ""
    return (
        (not licence.roles or device.role in licence.roles)
        and (not licence.systems or system in licence.systems)
        and (not licence.models or any(fnmatchcase(device.model, m) for m in licence.models))
        and licence.east_west in (None, fabric)
    )


def _racks(
    plan: Plan, groups: Mapping[str, ComputeGroup], book: OrderBook
) -> Iterator[tuple[str, Piece, list[Rack]]]:
    """A rack is a group's if that group's nodes, or only that group's devices, are in it."""
    shares, holds = shares_of(plan), defaultdict(set)
    for device in plan.devices:
        holds[device.rack].add(shares[device.name])
    of_nodes = {node.rack: shares[node.name] for node in plan.nodes}
    alike = defaultdict(list)
    for rack in plan.racks:
        held = holds[rack.name]
        share = of_nodes.get(rack.name) or (min(held) if len(held) == 1 else SHARED)
        alike[share, rack.kind, rack.budget].append(rack)
    for (share, _, _), racks in alike.items():
        yield share, _rack(racks[0], groups.get(share), book), racks


def _rack(rack: Rack, compute: ComputeGroup | None, book: OrderBook) -> Piece:
    (word, use), budget = _RACKS[rack.kind], rack.budget
    name = f"{word}-rack-{budget.height_u}U"
    limits = f"up to {budget.power_kw:g} kW and {budget.weight_kg:g} kg"
    if compute and rack.kind is RackKind.INTEGRATED:
        variant = f"{compute.server.model} with {_adapters(compute)}"
        choose = f"The maker of the whole rack. Each node is a {variant}."
        ordering = book.equipment(f"{compute.server.model}-rack", choose)
    else:
        variant, ordering = "", book.equipment(name, "The maker, the depth and the PDUs.")
    if compute and rack.kind is not RackKind.NETWORK and budget == compute.architecture.rack_budget:
        ordering = _with_caveats(ordering, compute.architecture, only="rack_budget")
    part = Part("rack", name, f"{budget.height_u}U rack, {use}, {limits}")
    return Piece(Item(part, ordering), variant, limits=(budget.power_kw, budget.weight_kg))


def _with_caveats(ordering: Ordering, entry: Entry, only: str = "") -> Ordering:
    """Its note says which of the catalog's figures for it are second-hand or our choice."""
    notes = [ordering.note]
    for provenance, keys in entry.caveats.items():
        paths = [key.split(".") for key in keys if key.startswith(only)]
        names = (_FIGURES.get(path[-1]) or _FIGURES.get(path[0]) for path in paths)
        if figures := ", ".join(dict.fromkeys(filter(None, names))):
            notes.append(f"Figures that are {provenance.label}: {figures}.")
    return ordering._replace(note=" ".join(filter(None, notes)))
