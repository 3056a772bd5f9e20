"""Network adapters, and which of a server's ports are on which card."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from aifactory_iac.catalog.hardware import AdapterModel, ServerModel
from aifactory_iac.catalog.loading import Catalog, builtin_ids
from aifactory_iac.readers.documents import Document

_PORTS_OF_A_CARD = 2


class Card(NamedTuple):
    adapter: AdapterModel | None
    """None for one that the catalog does not know."""
    ports: dict[str, int]
    """For each name in the plan, its number on the card: 1 is `LINK_TYPE_P1` and PCI function 0."""
    rail: int = 0
    bmc: str | None = None
    """The server's management port that is this BlueField's BMC, if that is cabled."""

    @property
    def is_bluefield(self) -> bool:
        return self.bmc is not None or (self.adapter is not None and self.adapter.is_bluefield)


@cache
def adapter_named(label: str) -> AdapterModel | None:
    """By a word of the label, so `ConnectX-8 SuperNIC` is a ConnectX-8."""
    known = builtin_ids(AdapterModel)
    name = next((word for word in label.lower().split() if word in known), None)
    return Catalog().load(AdapterModel, name, Document(), ()) if name else None


def rail_cards(server: ServerModel) -> list[Card]:
    """With every port that they have, though a site of one plane cables only the first."""
    if not (rails := server.east_west):
        return []
    adapter, planes = adapter_named(rails.adapter), range(1, rails.ports + 1)
    return [
        Card(adapter, {f"ew{rail}p{plane}": plane for plane in planes}, rail)
        for rail in range(1, rails.count + 1)
    ]


def bond_cards(server: ServerModel) -> list[Card]:
    """Those of north-south and storage. The BlueFields take the `dpu` ports in their order."""
    bmcs = (port for port, kind in server.management.items() if kind == "dpu")
    cards = []
    for ports in _ports_by_address(server) or _ports_by_design(server):
        is_storage = all(port.startswith("st") for port in ports)
        adapter = adapter_named(((is_storage and server.storage) or server.north_south).adapter)
        may_be_bluefield = adapter is None or adapter.is_bluefield
        cards.append(Card(adapter, ports, bmc=next(bmcs, None) if may_be_bluefield else None))
    return cards


def _bond_ports(server: ServerModel) -> Iterator[tuple[str, int]]:
    for prefix, bond in (("ns", server.north_south), ("st", server.storage)):
        yield from ((prefix, number) for number in range(1, bond.ports + 1 if bond else 1))


def _ports_by_address(server: ServerModel) -> list[dict[str, int]]:
    """Nothing, unless every port has a PCI address."""
    cards: dict[str, dict[str, int]] = defaultdict(dict)
    for prefix, number in _bond_ports(server):
        if not (address := server.pci.get(f"{prefix}{number}")):
            return []
        slot, _, function = address.partition(".")
        cards[slot][f"{prefix}{number}"] = int(function) + 1
    return list(cards.values())


def _ports_by_design(server: ServerModel) -> list[dict[str, int]]:
    cards: dict[object, dict[str, int]] = defaultdict(dict)
    for prefix, number in _bond_ports(server):
        if prefix in server.card_ports:
            cards[number][f"{prefix}{number}"] = server.card_ports.index(prefix) + 1
        else:
            card, place = divmod(number - 1, _PORTS_OF_A_CARD)
            cards[prefix, card][f"{prefix}{number}"] = place + 1
    return list(cards.values())
