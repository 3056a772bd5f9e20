"""From `ibnetdiscover` output to observations of the InfiniBand cables, and the roots' GUIDs."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from aifactory_iac.asbuilt.observations import (
    Cabling,
    Directory,
    End,
    Fault,
    Observations,
    PortObservation,
)
from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.errors import InputError, shortened
from aifactory_iac.intent.subnet_managers import adapter_numbers, is_placeholder
from aifactory_iac.plan import Device, Plan
from aifactory_iac.readers.ibnetdiscover import Link, Node, Rate, read_switches, switches_in

_SIMULATED = "4xSDR"
_SIMULATOR_NOTE = "The fabric runs at 4xSDR, as in a simulator. Only less counts as slow."
_HEADING = "# Written by aifactory.iac.subnet_manager, from the plan and ibnetdiscover.\n"
_ROOT = re.compile(r"(?m)^0x([0-9a-f]{16}) # (\S+)$")
_ORIGIN = re.compile(r"Initiated from node ([0-9a-f]{16})")

Roots = dict[int, str]
"""The planned name of each GUID."""


def observe_infiniband(plan: Plan, directory: Directory, files: Sequence[Path]) -> Observations:
    """Of the fabrics that the files reach."""
    if not plan.infiniband:
        raise plan.site.error((), "the site has no InfiniBand", "Use `--lldp` for Ethernet.")
    nodes = [node for file in files for node in _read(plan, directory, file)]
    names = _Names(plan, directory, nodes)
    seen = set(names.switches.values())
    reached = {_fabric(plan.device[name]) for name in seen}
    switches = {switch.name for switch in plan.switches if _fabric(switch) in reached}
    cables = (c for fabric in plan.infiniband for c in fabric.cables if c.b_device in switches)
    observations = Observations(Cabling(plan, cables), is_infiniband=True)
    rates: dict[Hashable, dict[End, Rate]] = defaultdict(dict)
    for node, switch in names.switches.items():
        dark = dict.fromkeys(observations.cabling.ports[switch], PortObservation(state="down"))
        own = observations.ports.setdefault(switch, dark)
        for number, link in node.links.items():
            if not link.peer.is_inside_switch and (port := names.port(switch, number)):
                own[port] = names.sighting(link)
                rates[_fabric(plan.device[switch])][switch, port] = link.rate
    for own_rates in rates.values():
        _note_slow_links(observations, own_rates)
    for fabric in plan.infiniband:
        if seen.isdisjoint(switch.name for switch in fabric.switches):
            whose = f" of {fabric.group}" if fabric.group and plan.compute_groups[1:] else ""
            observations.notes.append(f"No dump reaches the {fabric.network} fabric{whose}.")
    return observations


def _fabric(switch: Device) -> Hashable:
    return switch.network, switch.compute, switch.plane


def _read(plan: Plan, directory: Directory, file: Path) -> list[Node]:
    nodes = read_switches(file)
    if not any(_switch(plan, directory, node) for node in nodes):
        remedy = "Give the switches their host names, or list their GUIDs in a vendor sheet."
        raise InputError(f"none of its switches is one of {plan.site.name}", remedy, file=file)
    return nodes


def _switch(plan: Plan, directory: Directory, node: Node) -> str:
    owners = (directory.by_guid(guid)[0] for guid in (*node.guids, node.system_guid))
    name = directory.by_name(node.name)[0] or next(filter(None, owners), "")
    return name if name and plan.device[name].is_infiniband else ""


def _note_slow_links(observations: Observations, rates: dict[End, Rate]) -> None:
    """Of one fabric, since each may be of another generation."""
    [(usual, _)] = Counter(rates.values()).most_common(1)
    is_simulated = usual.name == _SIMULATED
    if is_simulated and _SIMULATOR_NOTE not in observations.notes:
        observations.notes.append(_SIMULATOR_NOTE)
    for end, rate in rates.items():
        if not (cable := observations.cabling.cable_at(end)):
            continue
        wanted = usual.gbps if is_simulated else cable.gbps
        if 0 < rate.gbps < wanted:
            observations.faults[end] = [
                Fault("slow", f"runs at {rate.gbps:g}G ({rate}), not {wanted:g}G")
            ]
        elif not rate.gbps and rate.planes < usual.planes:
            # An `ibnetdiscover` from before XDR cannot name its speed.
            observations.faults[end] = [
                Fault("slow", f"has {rate.planes} of {usual.planes} planes up")
            ]


class _Names:
    def __init__(self, plan: Plan, directory: Directory, nodes: Sequence[Node]) -> None:
        self._plan, self._directory = plan, directory
        # Of a switch that two files hold, the later counts.
        latest = {node.guid: node for node in nodes}.values()
        self.switches = {node: name for node in latest if (name := _switch(plan, directory, node))}
        self._adapters = {
            host: {f"mlx5_{number}": port for port, number in ports.items()}
            for host, ports in adapter_numbers(plan).items()
        }
        self._distrust_own_numbers(link.peer for node in latest for link in node.links.values())

    def port(self, switch: str, number: int) -> str:
        """Empty for one that is not on the front panel."""
        model = self._plan.device[switch].chassis
        assert isinstance(model, SwitchModel)
        return model.port_at(number)

    def sighting(self, link: Link) -> PortObservation:
        peer, directory = link.peer, self._directory
        if peer.is_switch:
            device = self.switches.get(peer, "")
            port = device and self.port(device, link.port)
        else:
            device, port = directory.by_guid(link.port_guid or peer.guid)
            device = device or directory.by_name(peer.name)[0]
            port = port or self._adapters.get(device, {}).get(peer.adapter, "")
        if device:
            return PortObservation(device, port, state="up")
        if peer.is_named:
            port = str(link.port) if peer.is_switch else shortened(peer.adapter)
            return PortObservation(
                "", port, state="up", stranger=shortened(peer.name), is_named=True
            )
        return PortObservation(state="up", stranger=f"0x{peer.guid:016x}")

    def _distrust_own_numbers(self, peers: Iterable[Node]) -> None:
        """A host with an adapter number that the plan lacks still counts as its kernel does."""
        for peer in peers:
            host = self._directory.by_name(peer.name)[0]
            if host in self._adapters and peer.adapter not in self._adapters[host]:
                del self._adapters[host]


def root_guid_file(output: str, folder: Path, manager: str, installed: str = "") -> str:
    """OpenSM's file, or nothing if no root is known. `folder` has the fabric's generated files."""
    generated = (folder / "root-guids.conf").read_text(encoding="utf-8")
    planned, before = _listed(generated), _real(_listed(installed))
    names, known = set(planned.values()), _real(planned)
    seen = _switches(output)
    places = _places(seen, read_switches(folder / "fabric.net"), output, manager)
    roots = {guid: name for node, name in places.items() if name in names for guid in node.guids}
    # A root that is off just now is to carry traffic as soon as it is back.
    present = {guid for node in seen for guid in node.guids}
    for source in (before, known) if roots else (known, before):
        missing = names - set(roots.values())
        roots |= {g: name for g, name in source.items() if name in missing and g not in present}
    if not roots:
        return installed if before else ""
    if roots.keys() == planned.keys():
        return generated
    if roots.keys() == before.keys():
        return installed
    in_order = sorted(roots.items(), key=lambda root: root[::-1])
    return _HEADING + "".join(f"0x{guid:016x} # {name}\n" for guid, name in in_order)


def _listed(text: str) -> Roots:
    return {int(guid, 16): name for guid, name in _ROOT.findall(text)}


def _real(roots: Roots) -> Roots:
    return {guid: name for guid, name in roots.items() if not is_placeholder(guid)}


def _switches(output: str) -> list[Node]:
    """None, if the manager's own link is dark."""
    try:
        return switches_in(output, Path("ibnetdiscover"), whole=False)
    except InputError:
        return []


def _places(
    seen: Sequence[Node], planned: Sequence[Node], output: str, manager: str
) -> dict[Node, str]:
    """A switch is known by its GUID or its name, or else by the ports that lead to it."""
    by_name = {switch.name: switch for switch in planned}
    by_guid = {switch.guid: switch.name for switch in planned}
    known = {}
    for node in seen:
        listed = (by_guid[guid] for guid in (*node.guids, node.system_guid) if guid in by_guid)
        if (name := next(listed, node.name.lower().partition(".")[0])) in by_name:
            known[node] = name
    places = dict(_leaf_of(manager, seen, planned, output)) | known
    while (neighbours := _by_cables(places, by_name)).keys() - places.keys():
        places = neighbours | places
    # A switch that was first reached over a wrong cable is now outvoted by its other links.
    guessed = (places | neighbours).items()
    # If the manager itself is on a spine, all is upside down, and leaves would become roots.
    return {
        n: name for n, name in guessed if _has_hosts(by_name[name]) or not _has_hosts(n)
    } | known


def _has_hosts(switch: Node) -> bool:
    peers = (link.peer for link in switch.links.values())
    return any(not (peer.is_switch or peer.is_inside_switch) for peer in peers)


def _leaf_of(
    manager: str, seen: Sequence[Node], planned: Sequence[Node], output: str
) -> Iterator[tuple[Node, str]]:
    """Only if the manager is on a port of its planned number."""
    origin = int(found[1], 16) if (found := _ORIGIN.search(output)) else None
    leaves = {
        port: switch.name
        for switch in reversed(planned)
        for port, link in switch.links.items()
        if link.peer.name == manager
    }
    for node in seen:
        for port, link in node.links.items():
            if link.peer.guid == origin and port in leaves:
                yield node, leaves[port]


def _by_cables(places: Mapping[Node, str], planned: Mapping[str, Node]) -> dict[Node, str]:
    """The neighbours of `places`, each with the name that most of its links give it."""
    votes: dict[Node, Counter[str]] = defaultdict(Counter)
    for node, name in places.items():
        for port, link in node.links.items():
            due = planned[name].links.get(port)
            if due and due.peer.is_switch and link.peer.is_switch:
                votes[link.peer][due.peer.name] += 1
    return {node: own.most_common(1)[0][0] for node, own in votes.items()}
