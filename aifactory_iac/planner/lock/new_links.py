"""A port for each link of a server, router or management port that the lock does not place."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Purpose
from aifactory_iac.planner.lock.mesh import BETWEEN_SWITCHES
from aifactory_iac.planner.lock.recabling import Leaves, Recabling, switch_end
from aifactory_iac.planner.lock.seating import NoRoomError
from aifactory_iac.planner.positions import Position
from aifactory_iac.planner.shape import Series
from aifactory_iac.planner.sizing import oob
from aifactory_iac.planner.wiring import Bond, Uplink, Wiring

_ON_PAIRS = (Purpose.SERVER, Purpose.UPLINK)


class NewLinks:
    def __init__(self, work: Recabling, wiring: Wiring) -> None:
        self._work, self._wiring, self._final = work, wiring, work.final
        self._load: Counter[str] = Counter()
        """Of each leaf of a pair, in Gb/s."""
        self._serves: dict[str, Purpose] = {}
        self._uplinks: dict[tuple[str, str], str] = {}
        """By a router's port, its switch."""
        self._waiting: set[Cable] = set()
        for cable in (cable for cable in wiring.cables if cable.purpose not in BETWEEN_SWITCHES):
            final = self._final.get(cable)
            if final is None or not (final.a_port and final.b_port):
                self._waiting.add(cable)
                if final is None or switch_end(final) == (switch_end(cable)[0], ""):
                    work.seating.propose(*switch_end(cable), cable.gbps, cable)
            if final and cable.purpose in _ON_PAIRS:
                self._count(final)
                if cable.purpose is Purpose.UPLINK:
                    self._uplinks[final.b_end] = final.a_device

    def seat(self, due: set[str]) -> None:
        """`due` are the devices that the formula has today."""
        if not self._waiting:
            self._sort_uplinks()
            return
        wiring, device = self._wiring, self._work.device
        for _, cable in (*wiring.rails, *wiring.managers):
            if cable in self._waiting and cable.a_device in due:
                self._together([cable], [[device[self._final.get(cable, cable).b_device]]])
        for bond in wiring.bonds:
            if bond.server.name in due and not self._waiting.isdisjoint(bond.links):
                self._together(bond.links, self._pairs_for(bond))
        for link in wiring.uplinks:
            if link.cable in self._final or {link.cable.a_device, link.edge.name} <= due:
                self._uplink(link)
        self._sort_uplinks()
        waiting = [cable for _, cable in wiring.management if cable in self._waiting]
        while patches := [cable for cable in waiting if cable.a_device in self._work.here]:
            waiting = [cable for cable in waiting if cable.a_device not in self._work.here]
            for cable in patches:
                self._patch(cable)

    def _sort_uplinks(self) -> None:
        """By the router's ports, so that rows keep their order once the new ones are locked."""
        alike: dict[tuple[Position, int], list[Cable]] = defaultdict(list)
        for edge, number, cable in self._wiring.uplinks:
            if cable in self._final:
                alike[edge, number % 2].append(cable)
        for (edge, _), cables in alike.items():
            places = {port: place for place, port in enumerate(edge.ports)}
            finals = [self._final[cable] for cable in cables]
            finals.sort(key=lambda own: (places.get(own.b_port, len(places)), own.b_port))
            self._final.update(zip(cables, finals, strict=True))

    def _is_seated(self, cable: Cable) -> bool:
        return cable in self._final and bool(switch_end(self._final[cable])[1])

    def _count(self, cable: Cable) -> None:
        if cable.purpose in _ON_PAIRS:
            switch, _ = switch_end(cable)
            self._load[switch] += cable.gbps
            self._serves.setdefault(switch, cable.purpose)

    def _settle(self, cable: Cable, switch: str, port: str) -> None:
        is_new, final = cable not in self._final, self._final.get(cable, cable)
        if cable.purpose is Purpose.UPLINK:
            self._final[cable] = final._replace(a_device=switch, a_port=port)
        else:
            self._final[cable] = final._replace(b_device=switch, b_port=port)
        if is_new:
            self._count(self._final[cable])
        self._work.bring(switch)

    def _together(self, cables: Sequence[Cable], choices: Sequence[Sequence[Position]]) -> None:
        """On the first choice of switches that has a port for each link. They take turns."""
        for evict in (False, True):
            if any(self._fits(cables, switches, evict=evict) for switches in choices):
                return
        first = self._final.get(cables[0], cables[0])
        switch = self._work.device[switch_end(first)[0]]
        is_bound = any(cable in self._final for cable in cables)
        may_add = not is_bound and self._work.device[first.a_device].role is not Role.NODE
        raise NoRoomError(switch, first.gbps, may_add=may_add)

    def _fits(self, cables: Sequence[Cable], switches: Sequence[Position], *, evict: bool) -> bool:
        seating = self._work.seating
        pinned = {c: switch_end(self._final[c])[0] for c in cables if c in self._final}
        turns = Counter([switch.name for switch in switches] * (len(cables) // len(switches)))
        turns -= Counter(pinned.values())
        ends = {}
        for cable in (cable for cable in cables if not self._is_seated(cable)):
            proposed, port = switch_end(cable)
            if not (switch := pinned.get(cable)):
                switch = proposed if turns[proposed] else next(iter(+turns))
                turns[switch] -= 1
            ends[cable] = switch, seating.seat(switch, port, cable.gbps, cable, evict=evict)
        if not all(port for _, port in ends.values()):
            for end in ends.values():
                seating.give_back(*end)
            return False
        for cable, end in ends.items():
            self._settle(cable, *end)
        return True

    def _pairs_for(self, bond: Bond) -> list[Leaves]:
        locked = [self._final[cable] for cable in bond.links if cable in self._final]
        pair = self._work.pair_of((locked or bond.links)[0].b_device)
        if locked or bond.server.role is Role.NODE:
            return [pair]
        return self._pairs(pair, Purpose.SERVER, bond.links[0].gbps * len(bond.links) // 2)

    def _pairs(self, proposed: Leaves, purpose: Purpose, gbps: int) -> list[Leaves]:
        """A border pair takes no more than its uplinks carry, and not both servers and routers."""
        work, fabric = self._work, self._work.fabric_of(proposed[0].name)
        runs = [run for run in fabric.clos.leaf_runs() if run.series is Series.SHARED_LEAF]
        border = (work.pair_of(leaf.name) for leaf in work.positions.of(fabric, runs)[::2])
        pairs = sorted(dict.fromkeys((proposed, *border)), key=lambda p: p[0].name not in work.here)
        room = fabric.clos.uplinks * fabric.gbps - gbps
        return [
            (one, other)
            for one, other in pairs
            if one.series is Series.LEAF
            or (
                min(self._load[one.name], self._load[other.name]) <= room
                and self._serves.get(one.name, purpose) is purpose
            )
        ]

    def _uplink(self, link: Uplink) -> None:
        (edge, number, cable), work = link, self._work
        has_port = cable in self._final and self._final[cable].b_port
        if has_port and self._is_seated(cable):
            return
        if cable in self._final:
            pairs = [work.pair_of(self._final[cable].a_device)]
        elif self._uplinks and work.shape.spec.site.uplink.routing == "static":
            # A firewall's links are one bond, which cannot span two pairs.
            pairs = [work.pair_of(next(iter(self._uplinks.values())))]
        else:
            pairs = self._pairs(work.pair_of(cable.a_device), cable.purpose, cable.gbps)
        if not self._is_seated(cable):
            self._together([cable], [[pair[number % 2]] for pair in pairs])
        work.here.add(edge.name)
        if not has_port:
            ports = chain([cable.b_port], edge.ports, (f"port{n}" for n in count(1)))
            free = (port for port in ports if (edge.name, port) not in self._uplinks)
            port = next(port for port in free if port not in edge.management)
            self._uplinks[edge.name, port] = self._final[cable].a_device
            self._final[cable] = self._final[cable]._replace(b_port=port)

    def _patch(self, cable: Cable) -> None:
        seating, leaf = self._work.seating, self._final.get(cable, cable).b_device
        if seating.is_kept_for(leaf, cable.b_port, cable):
            self._settle(cable, leaf, seating.seat(leaf, cable.b_port, cable.gbps, cable))
            return
        for evict in (False, True):
            for other, skipped in self._oob_leaves_for(cable, self._work.device[leaf]):
                if port := seating.first_free(other, cable.gbps, evict=evict, skipped=skipped):
                    self._settle(cable, other, port)
                    return
        raise NoRoomError(self._work.device[leaf], cable.gbps, may_add=cable not in self._final)

    def _oob_leaves_for(self, cable: Cable, proposed: Position) -> Iterator[tuple[str, int]]:
        """Each with the number of its first ports that stay a unit's, even one that is to come."""
        work, device = self._work, self._work.device[cable.a_device]
        spec, fabric = work.shape.spec, work.shape.oob
        if cable in self._final or (device.unit and not device.fabric):
            yield proposed.name, 0
        if cable not in self._final:
            leaves = work.positions.of(fabric, fabric.clos.leaf_runs())
            near = (leaf for leaf in leaves if leaf.hall == proposed.hall and leaf is not device)
            for leaf in sorted(near, key=lambda o: (o.name not in work.here, o is not proposed)):
                yield leaf.name, oob.node_ports(spec, leaf.series, leaf.pod)
