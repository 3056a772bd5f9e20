"""Which of a server's ports are on which card."""

from collections import defaultdict
from itertools import chain, product
from typing import NamedTuple

from aifactory_iac.catalog.adapters import AdapterModel
from aifactory_iac.catalog.loading import Catalog
from aifactory_iac.catalog.ports import BOND_PORT_PREFIXES, bond_ports, rail_port
from aifactory_iac.catalog.servers import ServerModel
from aifactory_iac.common.networks import Network

_PORTS_OF_A_CARD = 2


class Card(NamedTuple):
    adapter: AdapterModel | None
    """None for one that the catalog does not know."""
    ports: dict[str, int]
    """For each name in the plan, its number on the card: 1 is `LINK_TYPE_P1` and PCI function 0."""
    rail: int = 0
    """That of its first port."""
    bmc: str | None = None
    """The server's management port that is this BlueField's BMC, if that is cabled."""
    storage_ports: tuple[str, ...] = ()

    @property
    def is_bluefield(self) -> bool:
        return self.bmc is not None or (self.adapter is not None and self.adapter.is_bluefield)


def rail_cards(server: ServerModel, catalog: Catalog) -> tuple[Card, ...]:
    """With every port that they have, though a site of one plane cables only the first."""
    if not (rails := server.east_west):
        return ()
    adapter, each = catalog.adapter(rails.adapter), rails.adapter_ports
    ports = list(product(range(1, rails.count + 1), range(1, rails.ports + 1)))
    cards = (ports[first : first + each] for first in range(0, len(ports), each))
    return tuple(
        Card(adapter, {rail_port(*port): number for number, port in enumerate(own, 1)}, own[0][0])
        for own in cards
    )


def bond_cards(server: ServerModel, catalog: Catalog) -> tuple[Card, ...]:
    """Those of north-south and storage. The BlueFields take the `dpu` ports in their order."""
    bonds = {Network.NORTH_SOUTH: server.north_south, Network.STORAGE: server.storage}
    names = {net: bond_ports(net, bond.ports if bond else 0) for net, bond in bonds.items()}
    bmcs = (port for port, kind in server.management.items() if kind == "dpu")
    cards = []
    for ports in _ports_by_address(server, names) or _ports_by_design(server, names):
        storage = tuple(port for port in ports if port in names[Network.STORAGE])
        bond = (len(storage) == len(ports) and server.storage) or server.north_south
        adapter = catalog.adapter(bond.adapter)
        bmc = next(bmcs, None) if adapter is None or adapter.is_bluefield else None
        cards.append(Card(adapter, ports, bmc=bmc, storage_ports=storage))
    return tuple(cards)


def _ports_by_address(server: ServerModel, names: dict[Network, list[str]]) -> list[dict[str, int]]:
    """Nothing, unless every port has a PCI address."""
    cards: dict[str, dict[str, int]] = defaultdict(dict)
    for port in chain(*names.values()):
        if not (address := server.pci.get(port)):
            return []
        slot, _, function = address.partition(".")
        cards[slot][port] = int(function) + 1
    return list(cards.values())


def _ports_by_design(server: ServerModel, names: dict[Network, list[str]]) -> list[dict[str, int]]:
    cards: dict[object, dict[str, int]] = defaultdict(dict)
    for network, ports in names.items():
        for number, port in enumerate(ports):
            if (word := BOND_PORT_PREFIXES[network]) in server.card_ports:
                cards[number][port] = server.card_ports.index(word) + 1
            else:
                card, place = divmod(number, _PORTS_OF_A_CARD)
                cards[network, card][port] = place + 1
    return list(cards.values())
