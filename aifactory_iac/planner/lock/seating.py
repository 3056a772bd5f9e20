"""The ports of every switch: first the locked ones, then the formula's, then the first free."""

from collections import defaultdict
from collections.abc import Iterable

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.errors import quoted
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.positions import Position
from aifactory_iac.planner.wiring.panel import Faces, Panel
from aifactory_iac.site.lock.rows import Line


class NoRoomError(Exception):
    """A new link finds no free port among the locked ones."""

    def __init__(self, switch: Position, gbps: int, *, may_add: bool = False) -> None:
        """With `may_add`, one more switch of its kind would take the link."""
        super().__init__(f"{switch.name} has no free {gbps}G port")
        self.switch, self.may_add = switch, may_add


class _Panels(dict[str, Panel]):
    """Most switches are cabled as the formula has them, and never need theirs."""

    def __init__(self) -> None:
        self.faces: dict[str, Faces] = {}
        self.locked: dict[str, dict[str, tuple[int, Line]]] = defaultdict(dict)
        """By switch and port, with the speed."""

    def __missing__(self, switch: str) -> Panel:
        panel = self[switch] = Panel(self.faces[switch])
        for port, (gbps, _) in self.locked[switch].items():
            panel.take(port, gbps)
        return panel


class Seating:
    def __init__(self, held: Holding, switches: Iterable[Position]) -> None:
        self._held = held
        faces: dict[int, Faces] = {}
        self._panels = _Panels()
        for switch in switches:
            assert isinstance(switch.chassis, SwitchModel)
            own = faces.setdefault(id(switch.chassis), Faces(switch.chassis))
            self._panels.faces[switch.name] = own
        self._kept_for: dict[str, dict[str, object]] = defaultdict(dict)
        """The ports that the formula proposes for a link, which may not be due yet."""

    def hold_proposed(self, switch: str, port: str, gbps: int, line: Line) -> None:
        """The same for a link that is locked just as the formula has it."""
        if switch in self._panels:
            self.hold(switch, port, gbps, line)
        else:
            self._panels.locked[switch][port] = gbps, line

    def hold(self, switch: str, written: str, gbps: int, line: Line) -> str:
        """Take a locked port, and return its name. Empty if the switch is now another model."""
        panel, lock = self._panels[switch], self._held.lock
        if not (port := panel.faces.spelt(written, gbps)):
            model, row = panel.faces.model.model, self._held.device_row(switch)
            cause = f"the {model} has no {gbps}G port {quoted(written)}"
            if row and row.model and row.model.lower() != model.lower():
                self._held.why[line] = cause
                return ""
            ports = list(panel.faces[gbps]) or ["none"]
            raise lock.error(line, cause, f"Its {gbps}G ports are {ports[0]} to {ports[-1]}.")
        if other := panel.obstacle(port, gbps):
            theirs = self._panels.locked[switch][other][1]
            if theirs in self._held.pinned:
                line, theirs = theirs, line
            if other == port:
                raise lock.clash(line, theirs, f"a cable in {switch}:{port}")
            cause = f"on {switch}, {panel.why_not(port, gbps)}, on {lock.cited(theirs)}"
            raise lock.error(line, cause, "Use a port in another cage.")
        panel.take(port, gbps)
        self._panels.locked[switch][port] = gbps, line
        return port

    def withhold(self, switch: str, written: str, planned: str) -> None:
        """Keep a spare port for the link that is on, or proposed for, the `planned` one."""
        if switch not in self._panels.faces:
            return
        panel = self._panels[switch]
        gbps = next((g for port, g in panel.ports.items() if port.lower() == planned.lower()), 0)
        if (port := panel.faces.spelt(written, gbps)) and not panel.obstacle(port, gbps):
            panel.take(port, gbps)

    def propose(self, switch: str, port: str, gbps: int, link: object) -> None:
        if not self._panels[switch].obstacle(port, gbps):
            self._panels[switch].take(port, gbps)
            self._kept_for[switch][port] = link

    def is_kept_for(self, switch: str, port: str, link: object) -> bool:
        return self._kept_for[switch].get(port) is link

    def seat(self, switch: str, port: str, gbps: int, link: object, *, evict: bool = False) -> str:
        """The proposed `port` if it is kept for this link, and else the first free one, if any.

        With `evict`, also one that is kept for a link that has not been seated.
        """
        if self.is_kept_for(switch, port, link):
            del self._kept_for[switch][port]
            return port
        return self.first_free(switch, gbps, evict=evict)

    def first_free(self, switch: str, gbps: int, *, evict: bool = False, skipped: int = 0) -> str:
        """Empty if there is none. The first `skipped` ports of that speed do not count."""
        panel = self._panels[switch]
        if evict and (kept := self._kept_for.pop(switch, None)):
            panel.release(*kept)
        if port := next(panel.free(gbps, skipped), ""):
            panel.take(port, gbps)
        return port

    def give_back(self, switch: str, *ports: str) -> None:
        self._panels[switch].release(*ports)

    def speed(self, switch: str, port: str) -> int:
        return self._panels[switch].ports[port]
