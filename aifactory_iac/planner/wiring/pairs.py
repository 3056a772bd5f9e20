"""Servers and uplinks, each over both switches of a pair, and the fabric above them."""

from collections import Counter
from collections.abc import Sequence

from aifactory_iac.catalog.ports import bond_ports
from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.planner.devices import edge_of
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Bank, Fabric, Series, ServicePorts, Shape
from aifactory_iac.planner.wiring.clos import fabric_cables
from aifactory_iac.planner.wiring.records import Bond, Faceplate, Uplink, Wiring

Leaves = tuple[Position, Position]


def wire_pairs(wiring: Wiring, shape: Shape, positions: Positions, fabric: Fabric) -> None:
    services = fabric.services
    assert services is not None
    pairs = [
        (
            positions.pair(fabric, series, number),
            pair,
            _ports(services, pair.banks)[len(pair.rails) :],
        )
        for series, own in ((Series.LEAF, services.pairs), (Series.SHARED_LEAF, services.border))
        for number, pair in enumerate(own)
    ]
    banks = [
        (switches, bank, ports)
        for switches, pair, own in pairs
        for bank, ports in zip(pair.nodes, own, strict=False)
    ]
    nodes = {n: {node.number: node for node in own} for n, own in positions.nodes.items()}
    for switches, (compute, network, slots, _), ports in sorted(
        banks, key=lambda own: own[1].network
    ):
        adapter = services.design.nodes[compute.number].adapters[network]
        each, names = adapter.ports // 2, bond_ports(network, adapter.ports)
        for place, slot in enumerate(slots):
            if node := nodes[compute.number].get(slot):
                _bond(wiring, node, names, network, switches, ports[place * each :][:each])

    edge_ports: Counter[Position] = Counter()
    for switches, pair, own in pairs:
        for service, ports in zip(pair.services, own[len(pair.nodes) :], strict=True):
            if service.group:
                _servers(wiring, positions, switches, service, ports)
            else:
                _uplinks(wiring, shape, positions, switches, service, ports, edge_ports)
    wiring.cables.extend(fabric_cables(fabric, positions))


def oob_ports(shape: Shape, leaves: int) -> list[str]:
    """Where the OOB leaves plug in, on the lone pair or on the first two spines."""
    gbps = shape.oob.gbps
    if shape.north_south.clos.has_spines:
        return Faceplate(shape.spec.switch).take(leaves, gbps, from_top=True)
    services = shape.services
    return next_free_ports(services, Bank(Purpose.MANAGEMENT, gbps, services.oob_ports))


def next_free_ports(services: ServicePorts, bank: Bank) -> list[str]:
    """For one more bank on a lone pair."""
    return _ports(services, (*services.pairs[0].banks, bank))[-1]


def _ports(services: ServicePorts, banks: Sequence[Bank]) -> list[list[str]]:
    """Each bank's ports. Double splits go under the fabric's cages, the rest from the bottom."""
    switch, fabric = services.design.switch, services.fabric_bank
    faceplate = Faceplate(switch)
    faceplate.take(fabric.ports, fabric.gbps, from_top=True)
    main = switch.cages[0]
    doubled = {gbps for gbps in main.splits if main.span(gbps) == 2}
    return [faceplate.take(bank.ports, bank.gbps, from_top=bank.gbps in doubled) for bank in banks]


def _bond(
    wiring: Wiring,
    server: Position,
    own: list[str],
    network: Network,
    pair: Leaves,
    ports: list[str],
) -> None:
    """A server's `own` ports go to the two switches in turn."""
    ends = [(switch.name, port) for port in ports for switch in pair]
    links = tuple(
        Cable(network, Purpose.SERVER, server.name, name, switch, port, server.ports[name].gbps)
        for name, (switch, port) in zip(own, ends, strict=True)
    )
    assert pair[0].fabric is not None
    wiring.cables.extend(links)
    wiring.bonds.append(Bond(server, links, pair[0].fabric.network))


def _servers(
    wiring: Wiring, positions: Positions, pair: Leaves, bank: Bank, ports: list[str]
) -> None:
    group = bank.group
    assert group is not None
    each, own = group.ports // 2, bond_ports(group.network, group.ports)
    for slot, number in enumerate(bank.members):
        server = positions.servers[group.role, number]
        _bond(wiring, server, own, group.network, pair, ports[slot * each :][:each])


def _uplinks(
    wiring: Wiring,
    shape: Shape,
    positions: Positions,
    pair: Leaves,
    bank: Bank,
    ports: list[str],
    edge_ports: Counter[Position],
) -> None:
    for link, port in zip(bank.members, ports, strict=False):
        edge = positions.edges[edge_of(shape.spec, link)]
        for side, switch in enumerate(pair):
            ends = (switch.name, port, edge.name, list(edge.ports)[edge_ports[edge]])
            edge_ports[edge] += 1
            cable = Cable(Network.NORTH_SOUTH, Purpose.UPLINK, *ends, bank.gbps)
            wiring.cables.append(cable)
            wiring.uplinks.append(Uplink(edge, 2 * link + side, cable))
