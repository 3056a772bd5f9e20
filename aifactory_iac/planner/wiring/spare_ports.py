"""`ports`: links that are on another port of their switch than the planned one."""

from dataclasses import dataclass, field

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.plan import Cable
from aifactory_iac.planner.positions import Positions
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.planner.wiring.panel import Faces, Panel
from aifactory_iac.site import Site

End = tuple[str, str]

_FREE_PORTS_SHOWN = 8


@dataclass
class _Panel:
    """A switch's front panel with every link of the site at its full size."""

    name: str
    model: SwitchModel
    links: dict[str, Cable] = field(default_factory=dict)

    def taken(self) -> Panel:
        panel = Panel(Faces(self.model))
        for port, cable in self.links.items():
            panel.take(port, cable.gbps)
        return panel


def move_links(site: Site, positions: Positions, wiring: Wiring) -> tuple[Wiring, dict[End, str]]:
    """The wiring as it is on the floor, and the planned port of each end that has moved."""
    if not site.ports:
        return wiring, {}
    panels = _panels(site, positions, wiring)
    # All leave before any arrives, so that two links may trade places.
    leaving: dict[End, tuple[str, Cable]] = {}
    for key in site.ports:
        panel = panels[_switch_of(key)]
        port = _planned_port(site, key, panel)
        if (panel.name, port) in leaving:
            raise site.error(("ports", key), "this link is moved twice", "Keep one of the lines.")
        leaving[panel.name, port] = key, panel.links[port]
    for switch, port in leaving:
        del panels[switch.lower()].links[port]

    planned: dict[End, str] = {}
    moved: dict[Cable, Cable] = {}
    for (switch, old), (key, cable) in leaving.items():
        panel = panels[switch.lower()]
        new = _spare_port(site, key, panel, cable.gbps, old)
        panel.links[new], planned[switch, new] = cable, old
        now = moved.get(cable, cable)
        is_lower = cable.a_device == switch
        moved[cable] = now._replace(a_port=new) if is_lower else now._replace(b_port=new)
    cables = [moved.get(cable, cable) for cable in wiring.cables]
    return wiring.replaced(lambda cable: moved.get(cable, cable), cables), planned


def _switch_of(key: str) -> str:
    return key.partition(":")[0].strip().lower()


def _panels(site: Site, positions: Positions, wiring: Wiring) -> dict[str, _Panel]:
    """Those of the switches that the site names, by their names in lower case."""
    switches = {switch.name.lower(): switch for switch in positions.switches.values()}
    panels: dict[str, _Panel] = {}
    for key in site.ports:
        if not (switch := switches.get(_switch_of(key))):
            raise _no_such_switch(site, key, positions, wiring)
        assert isinstance(switch.chassis, SwitchModel)
        panels[switch.name] = _Panel(switch.name, switch.chassis)
    for cable in [c for c in wiring.cables if c.a_device in panels or c.b_device in panels]:
        for name, port in ((cable.a_device, cable.a_port), (cable.b_device, cable.b_port)):
            if (panel := panels.get(name)) and port != panel.model.management_port:
                panel.links[port] = cable
    return {name.lower(): panel for name, panel in panels.items()}


def _no_such_switch(site: Site, key: str, positions: Positions, wiring: Wiring) -> InputError:
    remedy = suggest(_switch_of(key), (switch.name for switch in positions.switches.values()))
    label = key.replace(" ", "").lower()
    if cable := next((c for c in wiring.cables if c.label.lower() == label), None):
        remedy = f"Name the link by its other end, {cable.b_device}:{cable.b_port}."
    return site.error(("ports", key), "no switch of this site has this name", remedy)


def _planned_port(site: Site, key: str, panel: _Panel) -> str:
    written = key.partition(":")[2].strip()
    if port := next((port for port in panel.links if port.lower() == written.lower()), None):
        return port
    if not written:
        remedy = f"Write the line like '{panel.name}:{next(iter(panel.links))}: SPARE_PORT'."
        raise site.error(("ports", key), "this names no port", remedy)
    cause = f"the plan has no link on a front-panel port {quoted(written)} of {panel.name}"
    raise site.error(("ports", key), cause, suggest(written, panel.links))


def _spare_port(site: Site, key: str, switch: _Panel, gbps: int, planned: str) -> str:
    written, panel = site.ports[key].strip(), switch.taken()
    if not (port := panel.faces.spelt(written, gbps)):
        cause = f"the {switch.model.model} has no {gbps}G port {quoted(written)}"
    elif port == planned:
        cause = f"the plan has the link on {port} already"
    elif cable := switch.links.get(port):
        peer = cable.b_device if cable.a_device == switch.name else cable.a_device
        cause = f"{port} is kept for the link to {peer}"
    elif panel.obstacle(port, gbps):
        cause = panel.why_not(port, gbps)
    else:
        return port
    remedy = f"{switch.name} has no free {gbps}G port. Two links may trade their ports."
    if free := [port for port in panel.free(gbps) if port != planned]:
        more = ", ..." if len(free) > _FREE_PORTS_SHOWN else "."
        remedy = f"Free for {gbps}G: {', '.join(free[:_FREE_PORTS_SHOWN])}{more}"
    raise site.error(("ports", key), cause, remedy)
