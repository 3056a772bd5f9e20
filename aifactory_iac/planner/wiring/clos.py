"""The links between the switches of one fabric."""

from collections.abc import Iterator, Sequence

from aifactory_iac.plan import Cable, Purpose
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Fabric
from aifactory_iac.planner.wiring.records import Faceplate


def fabric_cables(fabric: Fabric, positions: Positions) -> Iterator[Cable]:
    """A switch's links up start at its highest cage, and its links down at its lowest."""
    clos, gbps = fabric.clos, fabric.gbps
    up = leaf_uplinks(fabric)
    if not clos.has_spines:
        first, second = positions.of(fabric, clos.leaf_runs())
        yield from mesh(fabric, [first], up, [second], up)
        return

    down = Faceplate(fabric.spine_model).take(fabric.spine_model.radix(gbps), gbps)
    spine_groups = [positions.of(fabric, [group.spines]) for group in clos.groups if group.spines]
    for group, spines in zip(clos.groups, spine_groups, strict=True):
        yield from mesh(fabric, positions.of(fabric, group.leaves), up, spines, down)

    up = Faceplate(fabric.spine_model).take(clos.spine_uplinks, gbps, from_top=True)
    for j, cores in enumerate(clos.cores):
        below = [spines[j] for spines in spine_groups if j < len(spines)]
        yield from mesh(fabric, below, up, positions.of(fabric, [cores]), down)


def leaf_uplinks(fabric: Fabric) -> list[str]:
    return Faceplate(fabric.leaf_model).take(fabric.clos.uplinks, fabric.gbps, from_top=True)


def mesh(
    fabric: Fabric,
    lower: Sequence[Position],
    up: Sequence[str],
    upper: Sequence[Position],
    down: Sequence[str],
) -> Iterator[Cable]:
    """Each lower switch's `up` ports, in equal parts to each upper switch."""
    (network, plane, _), gbps, purpose = fabric.id, fabric.gbps, Purpose.FABRIC
    each = len(up) // len(upper)
    targets = [(port, upper[i // each].name, i % each) for i, port in enumerate(up)]
    for place, switch in enumerate(lower):
        name, first = switch.name, place * each
        yield from [
            Cable(network, purpose, name, port, target, down[first + link], gbps, plane)
            for port, target, link in targets
        ]
