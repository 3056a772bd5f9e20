"""What is wrong, as instructions for whoever stands at the rack."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from aifactory_iac.asbuilt.comparison import Comparison
from aifactory_iac.asbuilt.observations import End, Observations, PortObservation, ends_of
from aifactory_iac.common.errors import shortened
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Cable, Network, Plan

Kind = Literal["missing", "miswired", "unexpected", "degraded"]

_REMEDIES = {
    "slow": "Check that the cable and both transceivers are the planned parts, and reseat them.",
    "flapping": "Reseat both ends, and replace the cable if it goes on.",
    "errors": "Clean both ends, and replace the cable or a transceiver if it goes on.",
}


class Finding(NamedTuple):
    kind: Kind
    problem: str
    device: str
    port: str
    """Empty if it is about the whole device."""
    rack: str
    labels: tuple[str, ...]
    message: str


def place(plan: Plan, device: str, port: str = "") -> str:
    racked = plan.device[device]
    return f"{device} {port}".rstrip() + f" (rack {racked.rack}, U{racked.rack_unit})"


def finding(
    plan: Plan, kind: Kind, problem: str, end: End, cables: Sequence[Cable], message: str
) -> Finding:
    labels = tuple(cable.label for cable in cables)
    return Finding(kind, problem, *end, plan.device[end[0]].rack, labels, message)


class _Move(NamedTuple):
    """One plug of `cable` is right, in `fixed`. The other is in `found`."""

    cable: Cable
    fixed: End
    found: End
    wanted: End


class Instructions:
    def __init__(
        self, observations: Observations, comparison: Comparison, devices: Collection[str]
    ) -> None:
        self._observations, self._comparison, self._devices = observations, comparison, devices
        self._cabling, self._plan = observations.cabling, observations.cabling.plan

    def __iter__(self) -> Iterator[Finding]:
        moves = {move.wanted: move for move in self._moves()}
        moved = {move.cable for move in moves.values()}
        yield from (self._dead(*entry) for entry in self._comparison.dead.items())
        yield from self._miswired(moves)
        yield from (self._absent(c) for c in self._comparison.absent if c not in moved)
        yield from self._unexpected()
        yield from self._degraded()

    def _at(self, end: End) -> str:
        return place(self._plan, *end)

    def _concerns(self, *ends: End) -> bool:
        return not self._devices or any(device in self._devices for device, _ in ends)

    def _dead(self, device: str, cables: list[Cable]) -> Finding:
        heard = (
            self._observations.at(end) for c in cables for end in ends_of(c) if end[0] != device
        )
        names = Counter(seen.stranger for seen in heard if seen.is_named)
        where, links = self._at((device, "")), counted(len(cables), "link")
        if names and (usual := names.most_common(1)[0])[1] * 2 > len(cables):
            message = (
                f"What is on the {links} of {where} calls itself '{usual[0]}'."
                " Set its host name, or rack the right device."
            )
            return finding(self._plan, "miswired", "wrong-name", (device, ""), cables, message)
        is_shut = any(s.state == "shut" for s in self._observations.ports.get(device, {}).values())
        advice = "Apply its config." if is_shut else "Check its power, and that it sends LLDP."
        if self._observations.is_infiniband:
            advice = "Check its power."
        message = f"{where} is dark: {links} missing, and no data link up. {advice}"
        return finding(self._plan, "missing", "dead", (device, ""), cables, message)

    def _moves(self) -> Iterator[_Move]:
        """The plug to stay is the one that the label names, if it is in a planned port."""
        for ends in self._comparison.wrong.items():
            choices = [
                (fixed != ends_of(cable)[0], fixed, found, cable)
                for fixed, found in (ends, ends[::-1])
                if (cable := self._cable_at(fixed))
            ]
            if choices:
                _, fixed, found, cable = min(choices)
                [wanted] = set(ends_of(cable)) - {fixed}
                yield _Move(cable, fixed, found, wanted)

    def _cable_at(self, end: End) -> Cable | None:
        """An adapter may turn up in the dump of another fabric than its own."""
        cable = self._cabling.cable_at(end)
        return cable or (self._planned_at(end) if self._observations.is_infiniband else None)

    def _miswired(self, moves: dict[End, _Move]) -> Iterator[Finding]:
        swaps: dict[tuple[str, str], list[tuple[_Move, _Move]]] = defaultdict(list)
        swapped: set[frozenset[End]] = set()
        for move in sorted(moves.values()):
            if frozenset((move.fixed, move.found)) in swapped:
                continue
            if other := self._swapped_with(move):
                swapped.add(frozenset((other.fixed, other.found)))
                swaps[move.fixed[0], other.fixed[0]].append((move, other))
            elif self._concerns(move.fixed, move.found, move.wanted):
                yield self._move(move)
        for devices, pairs in swaps.items():
            wanted = [p for p in pairs if self._concerns(p[0].fixed, p[1].fixed, *p[0][2:])]
            if wanted and self._have_changed_places(devices, pairs):
                yield self._exchange(*devices, pairs)
            else:
                yield from (self._swap(*pair) for pair in wanted)

    def _swapped_with(self, move: _Move) -> _Move | None:
        cable, fixed = self._cabling.cable_at(move.found), self._cabling.far_end(move.found)
        if cable and fixed and self._comparison.wrong.get(fixed) == move.wanted:
            return _Move(cable, fixed, move.wanted, move.found)
        return None

    def _have_changed_places(
        self, devices: tuple[str, str], pairs: list[tuple[_Move, _Move]]
    ) -> bool:
        are_alike = all(one.fixed[1] == other.fixed[1] for one, other in pairs)
        return are_alike and len(pairs) > max(len(self._cabling.ports[devices[0]]) / 2, 1)

    def _exchange(self, one: str, other: str, pairs: list[tuple[_Move, _Move]]) -> Finding:
        message = (
            f"{self._at((one, ''))} and {self._at((other, ''))} have each other's cables, on"
            f" {len(pairs)} ports. Exchange their names or their places, or else those cables."
        )
        cables = [move.cable for pair in pairs for move in pair]
        return finding(self._plan, "miswired", "swapped-devices", (one, ""), cables, message)

    def _swap(self, one: _Move, other: _Move) -> Finding:
        """Nothing tells at which end it happened, but it is likelier within one device."""
        is_near = one.fixed[0] == other.fixed[0] and one.found[0] != other.found[0]
        here, there = (one.fixed, other.fixed) if is_near else (one.wanted, other.wanted)
        message = (
            f"Cables {one.cable.label} and {other.cable.label} are swapped"
            f" ({self._mistake(one).replace('-', ' ')})."
            f" Exchange the plugs in {self._at(here)} and {self._at(there)}."
        )
        cables = one.cable, other.cable
        return finding(self._plan, "miswired", "swapped", one.fixed, cables, message)

    def _move(self, move: _Move) -> Finding:
        problem = self._mistake(move)
        how = f"the {problem.replace('-', ' ')}"
        if problem == "wrong-port":
            how = f"the right {self._noun(move.wanted)} but the wrong port"
        message = (
            f"Cable {move.cable.label} from {self._at(move.fixed)} is on {how}."
            f" Move it from {self._at(move.found)} to {self._at(move.wanted)}."
        )
        return finding(self._plan, "miswired", problem, move.fixed, [move.cable], message)

    def _mistake(self, move: _Move) -> str:
        cable, device = move.cable, move.found[0]
        if device == move.wanted[0]:
            return "wrong-port"
        there = self._cabling.cable_at(move.found)
        if self._group_of(cable) and self._group_at(move.found) not in ("", self._group_of(cable)):
            return "wrong-fabric"
        served = [there] if there and there.rail else self._cabling.ports.get(device, {}).values()
        rails = {(other.plane, other.rail) for other in served if other.rail}
        if cable.rail and rails and cable.rail not in {rail for _, rail in rails}:
            return "wrong-rail"
        if cable.plane and self._plan.device[device].plane not in (0, cable.plane):
            return "wrong-plane"
        return f"wrong-{self._noun(move.found)}"

    def _group_of(self, cable: Cable) -> str:
        """The compute group whose east-west fabric it is in, if any."""
        is_east_west = cable.network is Network.EAST_WEST
        return self._plan.device[cable.a_device].compute if is_east_west else ""

    def _group_at(self, end: End) -> str:
        """Of the port's planned cable, or else of the switch."""
        device = self._plan.device[end[0]]
        if cable := self._planned_at(end):
            return self._group_of(cable)
        return device.compute if device.network is Network.EAST_WEST else ""

    def _planned_at(self, end: End) -> Cable | None:
        """Also in a fabric that gave no data."""
        return next((c for c in self._plan.cables_of[end[0]] if end in ends_of(c)), None)

    def _noun(self, end: End) -> str:
        return "switch" if self._plan.device[end[0]].is_switch else "device"

    def _absent(self, cable: Cable) -> Finding:
        a, b = ends_of(cable)
        for end, wanted in ((b, a), (a, b)):
            if (seen := self._observations.at(end)).is_named:
                message = (
                    f"Cable {cable.label} from {self._at(end)} reaches {_stranger(seen)}, which is"
                    f" not in the plan. Move it to {self._at(wanted)}, or set that one's host name."
                )
                return finding(self._plan, "miswired", "wrong-device", end, [cable], message)
        advice = "Plug it in, or reseat both ends."
        if shut := [end for end in (a, b) if self._observations.at(end).state == "shut"]:
            advice = f"The port of {shut[0][0]} is shut down: apply its config."
        message = (
            f"Cable {cable.label} is missing between {self._at(a)} and {self._at(b)}. {advice}"
        )
        return finding(self._plan, "missing", "no-link", a, [cable], message)

    def _unexpected(self) -> Iterator[Finding]:
        wrong, cable_at = self._comparison.wrong, self._cable_at
        extra = {
            near: self._at(far)
            for near, far in wrong.items()
            if not (cable_at(near) or cable_at(far))
            and (near < far if near[1] and far[1] else near[1])
            and self._concerns(near, far)
        }
        for device, own in self._observations.ports.items():
            for port in own.keys() - self._cabling.ports[device].keys():
                end, seen = (device, port), own[port]
                is_used = seen.stranger or (seen.state == "up" and not seen.device)
                if is_used and end not in wrong and self._concerns(end):
                    extra[end] = _stranger(seen) if seen.stranger else "something silent"
        for end, far in sorted(extra.items()):
            message = (
                f"{self._at(end)} has a cable to {far}, and the plan has none there."
                " Remove it, or add it to the site file."
            )
            yield finding(self._plan, "unexpected", "extra-link", end, [], message)

    def _degraded(self) -> Iterator[Finding]:
        """Both ends may tell of one fault."""
        told = set()
        for end, faults in sorted(self._observations.faults.items()):
            cable = self._cabling.cable_at(end)
            assert cable
            a, b = ends_of(cable)
            for problem, detail in faults:
                if (cable, problem) not in told and self._concerns(a, b):
                    told.add((cable, problem))
                    message = (
                        f"Cable {cable.label} {detail}, says {self._at(end)}. Its other end is"
                        f" {self._at(b if end == a else a)}. {_REMEDIES[problem]}"
                    )
                    yield finding(self._plan, "degraded", problem, end, [cable], message)


def _stranger(seen: PortObservation) -> str:
    return f"'{seen.stranger}'" + (f" port '{seen.port}'" if seen.port else "")


def some(names: Sequence[str], most: int = 4) -> str:
    shown = ", ".join(map(shortened, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
