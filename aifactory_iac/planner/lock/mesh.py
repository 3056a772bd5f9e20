"""The links between switches, with as few of the locked ones moved as an even fabric allows.

The design says how many links join each two switches. Locked ones stay up to that number, on any
ports. That is the least that can move ("Minimal Rewiring", Zhao et al., NSDI 2019).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.ports import front_port
from aifactory_iac.common.networks import TIERS, Role
from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.planner.lock.cable_rows import GONE, CableRows
from aifactory_iac.planner.lock.recabling import Recabling
from aifactory_iac.planner.lock.seating import NoRoomError
from aifactory_iac.planner.positions import Position
from aifactory_iac.planner.shape import Series
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site.lock.rows import CableRow, Table

BETWEEN_SWITCHES = (Purpose.FABRIC, Purpose.TRACKING)


class Mesh:
    def __init__(self, work: Recabling, wiring: Wiring, rows: CableRows) -> None:
        self._work = work
        self.proposed: dict[str, list[Cable]] = defaultdict(list)
        """By the lower switch, as are the others."""
        self.kept: dict[str, list[Cable]] = defaultdict(list)
        self.leaving: list[Cable] = []
        self.coming: list[Cable] = []
        self._missing: dict[str, list[Cable]] = {}
        self._dropped: Counter[str] = Counter()
        self._freed: dict[str, list[str]] = defaultdict(list)
        for cable in wiring.cables:
            if cable.purpose in BETWEEN_SWITCHES:
                self.proposed[cable.a_device].append(cable)
        locked: dict[str, list[CableRow]] = defaultdict(list)
        for row in self._rows(rows):
            locked[row.a_device].append(row)
        later = [self._sort_out(lower, locked[lower]) for lower in self.proposed | locked]
        # Of two rows that collide, the error is to point at the one that was edited.
        for row, purpose, stays in chain.from_iterable(later):
            self._hold(row, purpose, stays=stays)
        for lower, proposed in self.proposed.items():
            for cable in proposed if self._missing[lower] else ():
                work.seating.propose(lower, cable.a_port, cable.gbps, cable)
            for cable in self._missing[lower]:
                work.seating.propose(cable.b_device, cable.b_port, cable.gbps, cable)

    def _rows(self, rows: CableRows) -> Iterator[CableRow]:
        work = self._work
        switches = {switch.name: switch for switch in work.positions.switches.values()}
        for row in rows.values():
            lower = switches.get(row.a_device)
            if not lower or row.a_port in lower.ports or row.a_device not in work.here:
                continue
            if not row.b_device:
                own = (c for c in self.proposed.get(row.a_device, ()) if c.a_port == row.a_port)
                row = row._replace(b_device=next((cable.b_device for cable in own), ""))
            if row.b_device == GONE:
                work.held.why[row.line] = "the site no longer has the device at its end"
                self._dropped[row.a_device] += 1
            elif row.b_device in switches:
                yield row

    def _sort_out(self, lower: str, rows: list[CableRow]) -> list[tuple[CableRow, Purpose, bool]]:
        """Hold the rows that are the formula's. The others are returned, with whether they stay."""
        work, gbps = self._work, self._work.fabric_of(lower).gbps
        missing, others = {cable.ends: cable for cable in self.proposed.get(lower, ())}, []
        hold, kept = work.seating.hold_proposed, self.kept[lower]
        for row in rows:
            if row.gbps not in (0, gbps):
                work.held.why[row.line] = f"the link now runs at {gbps}G"
                self._dropped[lower] += 1
            elif cable := missing.pop(row.ends, None):
                hold(lower, row.a_port, gbps, row.line)
                hold(row.b_device, row.b_port, gbps, row.line)
                kept.append(cable)
            else:
                others.append(row)
        wanted: dict[str, list[Cable]] = defaultdict(list)
        for cable in missing.values():
            wanted[cable.b_device].append(cable)
        may_exceed = bool(others) and self._is_hung_on_north_south(lower, rows)
        sorted_out = []
        # Those that are nearest the top of the panel stay, whatever the order of the rows.
        for row in sorted(others, key=lambda row: from_top(work.device[lower], row.a_port)):
            if own := wanted[row.b_device]:
                own.remove(cable := min(own, key=lambda c: c.b_port != row.b_port))
                sorted_out.append((row, cable.purpose, True))
            elif self._is_fabric_link(row, rows):
                is_pair = not work.fabric_of(lower).clos.has_spines and self._is_in_pair(row)
                sorted_out.append((row, Purpose.FABRIC, may_exceed or is_pair))
        # A stage of a move is to reach every new switch above, so they take turns.
        turns = chain.from_iterable(zip_longest(*wanted.values()))
        self._missing[lower] = [
            cable
            for cable in turns
            if cable and not (may_exceed and cable.purpose is Purpose.FABRIC)
        ]
        return sorted_out

    def _is_hung_on_north_south(self, lower: str, rows: list[CableRow]) -> bool:
        """An OOB leaf without spines of its own may keep any two north-south switches."""
        work = self._work
        if work.fabric_of(lower) is not work.shape.oob or work.shape.layout.oob_spines:
            return False
        above = {row.b_device for row in rows}
        return len(above) > 1 and all(work.fabric_of(s) is work.shape.north_south for s in above)

    def _is_in_pair(self, row: CableRow) -> bool:
        lower, upper = self._work.device[row.a_device], self._work.device[row.b_device]
        ends = {(switch.series, switch.number) for switch in (lower, upper)}
        return lower.fabric == upper.fabric and ends == {(Series.LEAF, 0), (Series.LEAF, 1)}

    def _is_fabric_link(self, row: CableRow, rows: list[CableRow]) -> bool:
        """False for a tracking link that is no longer needed. Raises if no design has the link."""
        work = self._work
        lower, upper = work.device[row.a_device], work.device[row.b_device]
        own, theirs = work.fabric_of(lower.name), work.fabric_of(upper.name)
        is_next_tier = TIERS.index(upper.role) == TIERS.index(lower.role) + 1
        if own is theirs and (is_next_tier or self._is_in_pair(row)):
            return True
        if own is not work.shape.oob or lower.role is not Role.LEAF or not theirs.services:
            cause = f"no design links {lower.name} to {upper.name}"
            raise work.held.lock.error(row.line, cause)
        above = Counter(work.fabric_of(other.b_device).id.network for other in rows)
        if theirs is work.shape.north_south and above[Network.OOB] < own.clos.uplinks:
            return True
        work.held.why[row.line] = "the pair no longer needs a tracking link"
        return False

    def _hold(self, row: CableRow, purpose: Purpose, *, stays: bool) -> None:
        work, line, (a, a_port, b, b_port) = self._work, row.line, row.ends
        fabric = work.fabric_of(a)
        a_port = work.seating.hold(a, a_port, fabric.gbps, line)
        b_port = b_port and work.seating.hold(b, b_port, fabric.gbps, line)
        cable = Cable(
            fabric.id.network, purpose, a, a_port, b, b_port, fabric.gbps, fabric.id.plane
        )
        work.held.pin(Table.CABLES, line, *(() if stays else (a, b)))
        if stays:
            self.kept[a].append(cable)
            work.bring(b)
        elif a_port and b_port:
            work.held.why[line] = self._why_it_leaves(row)
            self.leaving.append(cable)
            self._freed[a].append(a_port)
            self._freed[b].append(b_port)

    def _why_it_leaves(self, row: CableRow) -> str:
        work = self._work
        if work.fabric_of(row.a_device) is not work.fabric_of(row.b_device):
            return "OOB gets spines of its own"
        if self._is_in_pair(row):
            return "the pair gets spines"
        if any(c.b_device not in work.held.devices.rows for c in self._missing[row.a_device]):
            return "the fabric gains spines or cores, and they need this uplink"
        return "each switch needs as many links to one switch above it as to another"

    def seat(self) -> None:
        """A link that moves keeps its lower port, and so its label."""
        for lower in (lower for lower in self.proposed if lower in self._work.here):
            self.kept[lower] = [self._completed(cable) for cable in self.kept[lower]]
            for cable in self._missing[lower]:
                a_port = self._freed_port(lower, cable.gbps) or self._lower_port(cable)
                b_port = self._port(cable.b_device, cable.b_port, cable)
                self.coming.append(cable._replace(a_port=a_port, b_port=b_port))

    def _completed(self, cable: Cable) -> Cable:
        if cable.a_port and cable.b_port:
            return cable
        a_port = cable.a_port or self._port(cable.a_device, "", cable)
        return cable._replace(
            a_port=a_port, b_port=cable.b_port or self._port(cable.b_device, "", cable)
        )

    def _freed_port(self, switch: str, gbps: int) -> str:
        """Empty if no link of this speed leaves the switch."""
        seating, freed = self._work.seating, self._freed[switch]
        if port := next((own for own in freed if seating.speed(switch, own) == gbps), ""):
            freed.remove(port)
        return port

    def _lower_port(self, cable: Cable) -> str:
        seating, lower = self._work.seating, cable.a_device
        others = chain([cable], reversed(self.proposed[lower]))
        spare = next((c for c in others if seating.is_kept_for(lower, c.a_port, c)), cable)
        return self._port(lower, spare.a_port, spare)

    def _port(self, switch: str, proposed: str, cable: Cable) -> str:
        seating = self._work.seating
        port = seating.seat(switch, proposed, cable.gbps, cable) or self._freed_port(
            switch, cable.gbps
        )
        if port := port or seating.first_free(switch, cable.gbps, evict=True):
            return port
        raise NoRoomError(self._work.device[switch], cable.gbps)

    def percent_left(self) -> dict[str, int]:
        """By network, the least that a switch keeps where links have to go at once."""
        left: dict[str, int] = {}
        for lower, dropped in self._dropped.items():
            network, kept = str(self._work.fabric_of(lower).id.network), len(self.kept[lower])
            left[network] = min(left.get(network, 100), 100 * kept // (kept + dropped))
        return left

    def is_still_free(self, cable: Cable) -> bool:
        """For a link that is not due yet."""
        return self._work.seating.is_kept_for(cable.b_device, cable.b_port, cable)


def from_top(switch: Position, port: str) -> tuple[int, int]:
    """Sorts uplinks as the formula lists them."""
    assert isinstance(switch.chassis, SwitchModel)
    place = front_port(port, switch.chassis.system)
    return (-place.cage, place.lane or 0) if place else (0, 0)
