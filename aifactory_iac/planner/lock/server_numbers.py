"""A support or storage server keeps its number, which is in its bond's Ethernet segment."""

from aifactory_iac.common.networks import Role
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.numbers import Pool, Wish, hold_numbers
from aifactory_iac.planner.patterns import IDS
from aifactory_iac.planner.shape import Shape
from aifactory_iac.site.server_groups import MAX_SUPPORT_SERVERS, ServerGroup, support_numbers


def server_numbers(held: Holding, shape: Shape) -> dict[tuple[ServerGroup, int], int]:
    """By group and place in it, from 0. A group that outgrows its numbers takes free ones."""
    spec, rows = shape.spec, {row.id: row for row in held.lock.devices if row.number}
    numbers: dict[tuple[ServerGroup, int], int] = {}
    support, ids = (
        support_numbers(spec.support),
        {c.number: c.numbering.id_prefix for c in spec.groups},
    )
    pools = {
        Role.SUPPORT: Pool("the number", support, ("support",)),
        Role.UFM: Pool(
            "the number", range(support.stop, MAX_SUPPORT_SERVERS + 3), ("architecture",)
        ),
        Role.STORAGE: Pool("the number", range(1, 100_000), ("storage",)),
    }
    for role, pool in pools.items():
        wishes = {}
        for group in (own for own in (*spec.support, *spec.storage.groups) if own.role is role):
            prefix = "" if group.compute is None else ids[group.compute]
            for index in shape.servers.of(group):
                row = rows.get(prefix + IDS[role].format(group=group.name, index=index + 1))
                wishes[group, index] = Wish(
                    group.first + index + 1, *((row.number, row.line) if row else ())
                )
        numbers |= hold_numbers(held, pool, wishes)
    return {server: number - 1 for server, number in numbers.items()}
