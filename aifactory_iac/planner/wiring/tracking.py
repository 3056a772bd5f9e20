"""Tracking links, which keep a lone pair's bonds up when one of its switches dies.

A switch takes its bonds down when all its multihoming uplinks are down, and the links to its
partner must be among those. So it needs one more, on a routed port to something else. A pair that
has neither OOB leaves below it nor routed customer uplinks gets a cable to an OOB leaf for that.
"""

from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.planner.devices import Position, Positions
from aifactory_iac.planner.shape import Bank, Fabric, Series, Shape
from aifactory_iac.planner.sizing import oob
from aifactory_iac.planner.wiring.faceplate import Faceplate, NoFreeCageError
from aifactory_iac.planner.wiring.pairs import next_free_ports
from aifactory_iac.planner.wiring.records import Wiring


def tracked_links(shape: Shape, fabric: Fabric) -> tuple[Purpose, ...]:
    """The links that are multihoming uplinks on those of a fabric's switches that have bonds."""
    if fabric.leaf_model.is_infiniband:
        return ()
    is_north_south = fabric is shape.north_south
    if fabric.clos.has_spines or (is_north_south and not shape.layout.oob_spines):
        return (Purpose.FABRIC,)
    if is_north_south and shape.spec.site.uplink.routing == "bgp":
        return Purpose.FABRIC, Purpose.UPLINK
    return Purpose.FABRIC, Purpose.TRACKING


def wire_tracking_links(wiring: Wiring, shape: Shape, positions: Positions) -> None:
    gbps = shape.oob.gbps
    # Each fabric has its own port of the OOB leaves, so that neither moves the other's cable.
    for place, fabric in enumerate((shape.storage, shape.north_south)):
        if fabric is None or Purpose.TRACKING not in tracked_links(shape, fabric):
            continue
        assert fabric.services is not None
        try:
            [port] = next_free_ports(fabric.services, Bank(Purpose.TRACKING, gbps, 1))
            oob_port = _free_uplink_ports(shape, place + 1)[place]
        except NoFreeCageError as error:
            cause = f"the {fabric.id.network} pair needs a tracking link to OOB, and {error}"
            remedy = "Use a switch with more ports, or a `grow_to` at which the pair has spines."
            raise shape.spec.site.error(shape.spec.site.size_key, cause, remedy) from None
        pair = positions.pair(fabric, Series.LEAF, 0)
        for leaf, switch in zip(_first_oob_leaves(shape, positions), pair, strict=True):
            ends = (leaf.name, oob_port, switch.name, port)
            wiring.cables.append(Cable(Network.OOB, Purpose.TRACKING, *ends, gbps))


def _first_oob_leaves(shape: Shape, positions: Positions) -> list[Position]:
    """The two that take the admin servers, and so are built first."""
    leaves = positions.of(shape.oob, shape.oob.clos.leaf_runs())
    return [leaf for leaf in leaves if oob.spare_ports(shape.spec, leaf.series)][:2]


def _free_uplink_ports(shape: Shape, ports: int) -> list[str]:
    faceplate, gbps = Faceplate(shape.oob.leaf_model), shape.oob.gbps
    faceplate.take(shape.oob.clos.uplinks, gbps, from_top=True)
    return faceplate.take(ports, gbps)
