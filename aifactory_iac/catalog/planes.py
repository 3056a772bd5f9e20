"""An architecture and its server, with the adapters' ports as a site runs them."""

from aifactory_iac.catalog.architecture import Architecture, EastWestDesign
from aifactory_iac.catalog.entry import Entry
from aifactory_iac.catalog.loading import E, varied
from aifactory_iac.catalog.ports import rail_port
from aifactory_iac.catalog.provenance import Provenance, figure_keys
from aifactory_iac.catalog.servers import ServerModel
from aifactory_iac.catalog.switches import SwitchModel
from aifactory_iac.common.trees import Tree


def with_planes(
    architecture: Architecture, server: ServerModel, planes: int
) -> tuple[Architecture, ServerModel]:
    """With more planes than ports, each adapter is split into more and slower ports.

    A leaf splits its cages alike and takes that many times the links, so a full block of nodes
    needs as many switches as before. A server that cannot be split so is returned as it is.
    """
    design, adapters = architecture.east_west, server.east_west
    if not (design and adapters and planes > adapters.ports > 1):
        return architecture, server
    if planes not in adapters.further_splits or planes % adapters.ports:
        return architecture, server
    factor = planes // adapters.ports
    ports = {
        "ports": planes,
        "gbps": adapters.gbps // factor,
        "split_firmware": list(adapters.further_splits[planes]),
    }
    reason = f"from {adapters.ports} planes, split into {planes}"
    return (
        _derived(architecture, {"east_west": _leaves(design, adapters.count, factor)}, reason),
        _derived(server, {"east_west": ports, "pci": _functions(server, planes)}, reason),
    )


def with_port_speeds(
    architecture: Architecture,
    server: ServerModel,
    switch: SwitchModel,
    *,
    storage_on_north_south: bool,
) -> ServerModel:
    """With `north_south.fallback_gbps` on the ports that are too fast for that network's switch."""
    gbps, speeds = architecture.north_south.fallback_gbps, switch.cages[0].splits
    if gbps not in speeds:
        return server
    storage = server.storage if storage_on_north_south else None
    bonds = {"north_south": server.north_south, "storage": storage}
    too_fast = [key for key, bond in bonds.items() if bond and bond.gbps > max(speeds)]
    if not too_fast:
        return server
    changes: Tree = {key: {"gbps": gbps} for key in too_fast}
    if not (storage_on_north_south or server.storage):
        # Its second adapter, like the first, is on other switches and keeps its speed.
        changes["storage"] = server.north_south.model_dump(exclude_none=True)
    return _derived(server, changes, f"from the ports of the {switch.model}")


def _leaves(design: EastWestDesign, rails: int, factor: int) -> Tree:
    """More rails on a leaf keep the blocks of nodes as they are, so that is tried first."""
    changes: Tree = {"pair_up_to_units": design.pair_up_to_units * factor}
    if rails % (design.rails_per_leaf * factor) == 0:
        changes["rails_per_leaf"] = design.rails_per_leaf * factor
    else:
        changes["nodes_per_leaf"] = design.nodes_per_leaf * factor
    if design.uplinks:
        changes["uplinks"] = design.uplinks * factor
    if design.gbps_per_gpu:
        changes["gbps_per_gpu"] = design.gbps_per_gpu / factor
    return {key: value for key, value in changes.items() if value}


def _functions(server: ServerModel, planes: int) -> Tree:
    """Each port is a PCI function of its adapter, counted from the first."""
    rails = range(1, server.east_west.count + 1) if server.east_west else ()
    return {
        rail_port(rail, plane + 1): f"{first.partition('.')[0]}.{plane}"
        for rail in rails
        if (first := server.pci.get(rail_port(rail, 1)))
        for plane in range(planes)
    }


def _derived(entry: E, changes: Tree, reason: str) -> E:
    changes = {key: value for key, value in changes.items() if value}
    sources = {key: {_provenance(entry, key).value: reason} for key in figure_keys(changes)}
    return varied(entry, changes | {"sources": sources})


def _provenance(entry: Entry, key: str) -> Provenance:
    """A figure is no surer than the one that it is worked out from."""
    source = entry.source_of(key)
    return source.provenance if source and source.provenance.needs_checking else Provenance.DERIVED
