"""The locked links of servers, routers and management ports that stay where they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from aifactory_iac.common.errors import quoted
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Purpose
from aifactory_iac.planner.lock.cable_rows import CableRows
from aifactory_iac.planner.lock.recabling import Recabling
from aifactory_iac.planner.wiring import Uplink, Wiring
from aifactory_iac.site.lock.rows import CableRow, Table
from aifactory_iac.site.sections.uplink import PORT_NAME, PORT_NAME_RULE

Kept = tuple[Cable, CableRow]
"""The formula's link, and the row that stands for it."""


def hold_access(work: Recabling, wiring: Wiring, rows: CableRows, due: set[str]) -> None:
    """`due` are the devices that the formula has today."""
    rails = (cable for _, cable in (*wiring.rails, *wiring.managers) if cable.a_device in due)
    kept = list(_kept(work, rails, rows))
    for bond in (bond for bond in wiring.bonds if bond.server.name in due):
        own = list(_kept(work, bond.links, rows))
        _require_one_pair(work, own, len(bond.links))
        kept += own
    for switch in {row.b_device for _, row in kept}:
        work.bring(switch)
    for cable, row in _kept_uplinks(work, wiring.uplinks, rows, due):
        work.bring(row.a_device)
        work.here.add(row.b_device)
        kept.append((cable, row))
    waiting = list(_kept(work, (cable for _, cable in wiring.management), rows))
    while patches := [own for own in waiting if own[0].a_device in work.here]:
        waiting = [own for own in waiting if own[0].a_device not in work.here]
        work.here.update(row.b_device for _, row in patches)
        kept += patches
    # Of two rows that collide, the error is to point at the one that was edited.
    others, uplink = [], Purpose.UPLINK
    for cable, row in kept:
        if cable.ends == row.ends and cable.purpose is not uplink:
            work.seating.hold_proposed(cable.b_device, cable.b_port, cable.gbps, row.line)
            work.final[cable] = cable
        else:
            others.append((cable, row))
    router_ports: dict[tuple[str, str], CableRow] = {}
    for cable, row in sorted(others, key=lambda own: own[0].ends != own[1].ends):
        _hold(work, cable, row, router_ports)


def _kept(work: Recabling, cables: Iterable[Cable], rows: CableRows) -> Iterator[Kept]:
    for cable in cables:
        if row := rows.get(cable.a_end):
            row = row if row.b_device else row._replace(b_device=cable.b_device)
            if _suits(work, row, cable.gbps, row.b_device, cable.b_device):
                yield cable, row


def _suits(work: Recabling, row: CableRow, gbps: int, switch: str, proposed: str) -> bool:
    """Any leaf of the right fabric will do."""
    if switch == proposed and row.gbps == gbps:
        return True
    own, fabric = work.device.get(switch), work.fabric_of(proposed).id
    if row.gbps not in (0, gbps):
        cause = f"the link now runs at {gbps}G"
    elif not own:
        cause = "the site no longer has that switch"
    elif own.fabric != fabric or own.role is not Role.LEAF:
        plane = f" of plane {fabric.plane}" if fabric.plane else ""
        cause = f"it belongs on one of the {fabric.network} leaves{plane}"
    elif row.a_device == row.b_device:
        cause = "a switch cannot be managed through itself"
    else:
        return True
    work.held.why[row.line] = cause
    return False


def _require_one_pair(work: Recabling, kept: Sequence[Kept], links: int) -> None:
    if all(cable.b_device == row.b_device for cable, row in kept):
        return
    rows = [row for _, row in sorted(kept, key=lambda own: own[0].b_device != own[1].b_device)]
    one, other = (switch.name for switch in work.pair_of(rows[0].b_device))
    left = Counter({one: links // 2, other: links // 2})
    for row in rows:
        left[row.b_device] -= 1
        if left[row.b_device] < 0:
            cause = f"the bond of {row.a_device} needs as many links to {one} as to {other}"
            remedy = f"Make this row agree with {work.held.lock.cited(rows[0].line)}."
            raise work.held.lock.error(row.line, cause, remedy)


def _kept_uplinks(
    work: Recabling, uplinks: Sequence[Uplink], rows: CableRows, due: set[str]
) -> Iterator[Kept]:
    """One link to a router is as good as another, so only their number must agree."""
    wanted: dict[tuple[str, int], list[Cable]] = defaultdict(list)
    for edge, number, cable in sorted(uplinks, key=lambda own: own.cable.a_device not in due):
        wanted[edge.name, number % 2].append(cable)
    proposed = {cable.a_end: cable for _, _, cable in uplinks}
    edges = {edge.name for edge in work.positions.edges}
    locked = [row for row in rows.values() if row.b_device in edges]
    for end, cable in proposed.items():
        if (row := rows.get(end)) and not row.b_device:
            locked.append(row._replace(b_device=cable.b_device))
    for row in sorted(locked, key=lambda row: (row.a_end not in proposed, row.ends, row.gbps)):
        if not (others := wanted[row.b_device, work.device[row.a_device].number % 2]):
            work.held.why[row.line] = "the site has fewer uplinks to that router"
        elif _suits(work, row, others[0].gbps, row.a_device, others[0].a_device):
            alike = (c for c in others if (c.a_device in due) == (others[0].a_device in due))
            others.remove(cable := next((c for c in alike if c.a_end == row.a_end), others[0]))
            yield cable, row


def _hold(
    work: Recabling, cable: Cable, row: CableRow, router_ports: dict[tuple[str, str], CableRow]
) -> None:
    line, (a, a_port, b, b_port) = row.line, row.ends
    if cable.purpose is Purpose.UPLINK:
        a_port = work.seating.hold(a, a_port, cable.gbps, line)
        b_port = _router_port(work, row)
        if b_port and (other := router_ports.setdefault((b, b_port), row)) is not row:
            raise work.held.lock.clash(line, other.line, f"a cable in {b}:{b_port}")
    elif b_port:
        b_port = work.seating.hold(b, b_port, cable.gbps, line)
    if (a, a_port, b, b_port) == cable.ends:
        work.final[cable] = cable
        return
    work.final[cable] = cable._replace(a_device=a, a_port=a_port, b_device=b, b_port=b_port)
    is_rewired = (a, b) != (cable.a_device, cable.b_device)
    work.held.pin(Table.CABLES, line, *((a, b) if is_rewired else ()))


def _router_port(work: Recabling, row: CableRow) -> str:
    edge, peers = work.device[row.b_device], work.shape.spec.site.uplink.peers
    if row.b_port in edge.ports and row.b_port not in edge.management:
        return row.b_port
    known = {port.lower(): port for port in edge.ports if port not in edge.management}
    if not row.b_port or row.b_port.lower() in known:
        return known.get(row.b_port.lower(), "")
    if peers and (peers[edge.number].ports or peers[edge.number].addresses):
        work.held.why[row.line] = "the site file names the router's ports"
        return ""
    if not PORT_NAME.fullmatch(row.b_port):
        cause = f"{quoted(row.b_port)} cannot be the name of a port"
        raise work.held.lock.error(row.line, cause, PORT_NAME_RULE)
    return row.b_port
