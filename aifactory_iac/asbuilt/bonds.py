"""Which member of a server's bond a neighbour is on, when several hear it.

Some kernels and NICs hand each LLDP frame to every member, and lldpd then lists all of the
bond's switches on each.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from aifactory_iac.asbuilt.observations import End, PortObservation
from aifactory_iac.plan import Cable, Plan


def bonds_of_servers(plan: Plan) -> dict[str, list[tuple[Cable, ...]]]:
    bonds = defaultdict(list)
    for attachment in plan.attachments:
        if len(attachment.links) > 1 and not plan.device[attachment.links[0].a_device].is_switch:
            bonds[attachment.links[0].a_device].append(attachment.links)
    return bonds


def untangled(
    bond: tuple[Cable, ...], heard: Mapping[str, Mapping[End, PortObservation]]
) -> Iterator[tuple[str, PortObservation | None]]:
    """For each member that shares a switch port with another, the one that is left to it."""
    planned = {cable.a_port: (cable.b_device, cable.b_port) for cable in bond}
    listeners = defaultdict(list)
    for member in planned:
        for end in heard.get(member, ()):
            listeners[end].append(member)
    tangled = {member for members in listeners.values() if len(members) > 1 for member in members}

    def rank(member: str, end: End) -> tuple[bool, bool, float]:
        return not is_certain(member, end), end != planned[member], heard[member][end].age

    def is_certain(member: str, end: End) -> bool:
        hearing_no_other = [each for each in listeners[end] if len(heard[each]) == 1]
        return [member] in (listeners[end], hearing_no_other)

    found: dict[str, PortObservation | None] = dict.fromkeys(sorted(tangled))
    taken = set()
    for _, member, end in sorted((rank(m, end), m, end) for m in tangled for end in heard[m]):
        if not found[member] and end not in taken:
            taken.add(end)
            seen = heard[member][end]
            # The plan's word is no evidence, so only the switch can confirm the port.
            is_assumed = end == planned[member] and not is_certain(member, end)
            found[member] = PortObservation(seen.device, "", seen.age) if is_assumed else seen
    return iter(found.items())
