"""The GUIDs of an InfiniBand fabric's roots, from what `ibnetdiscover` finds on a manager."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from aifactory_iac.common.errors import InputError
from aifactory_iac.intent.subnet_managers import is_placeholder
from aifactory_iac.readers.ibnetdiscover import Node, read_switches, switches_in

_HEADING = "# Written by aifactory.iac.subnet_manager, from the plan and ibnetdiscover.\n"
_ROOT = re.compile(r"(?m)^0x([0-9a-f]{16}) # (\S+)$")
_ORIGIN = re.compile(r"Initiated from node ([0-9a-f]{16})")

Roots = dict[int, str]
"""The planned name of each GUID."""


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
