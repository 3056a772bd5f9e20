"""From a folder of LLDP files to observations of the Ethernet cables.

Some kernels and NICs hand each LLDP frame to every member, and lldpd then lists all of the
bond's switches on each.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from aifactory_iac.asbuilt.findings import some
from aifactory_iac.asbuilt.observations import (
    SECONDS_OF_DOUBT,
    Cabling,
    Directory,
    End,
    Fault,
    Observations,
    PortObservation,
    ends_of,
    mac_in,
)
from aifactory_iac.common.errors import InputError, shortened
from aifactory_iac.common.progress import Progress
from aifactory_iac.plan import Cable, Plan, Purpose
from aifactory_iac.readers.lldp import Link, Neighbour, read_ports

MOST_BIT_ERRORS = 1e-12
MOST_BAD_FRAMES = 1e-6

# What a switch shows until it has measured one.
_NO_RATE = 15e-255
_SWITCH_PORT = re.compile(r"swp\d+(s\d)?|eth\d")
_MAKERS_NAME = re.compile(
    r"$|(localhost|ubuntu|cumulus)(\.|$)|mt\d{4}|.*(connectx|bluefield|mellanox)", re.IGNORECASE
)


def observe_ethernet(
    plan: Plan,
    directory: Directory,
    folder: Path,
    devices: Collection[str],
    flaps: int,
    progress: Progress,
) -> Observations:
    infiniband = {switch.name for switch in plan.switches if switch.is_infiniband}
    observations = Observations(
        Cabling(plan, (c for c in plan.cables if c.b_device not in infiniband))
    )
    files = _files(folder, directory, observations.notes)
    listener = _Listener(observations, directory, flaps)
    witnesses = _witnesses(observations.cabling, files, devices)
    for number, device in enumerate(witnesses):
        progress("reading the LLDP neighbours", number / len(witnesses))
        listener.read(device, files[device])
    return observations


def _files(folder: Path, directory: Directory, notes: list[str]) -> dict[str, Path]:
    try:
        found = sorted(folder.iterdir(), key=lambda file: file.name)
    except OSError as error:
        remedy = "Name the folder that the playbook aifactory.iac.cables wrote."
        raise InputError(f"cannot be read: {error.strerror}", remedy, file=folder) from None
    files: dict[str, Path] = {}
    strays, misnamed = [], []
    for file in found:
        if file.name.startswith("."):
            continue
        device, controller = directory.by_name(file.name)
        if not file.name.lower().endswith(".json"):
            misnamed += [(device, file.name)] if device else []
        elif not device or controller or not file.is_file():
            strays.append(file.name)
        elif files.setdefault(device, file) != file:
            cause = f"{files[device].name} is for {device} too"
            raise InputError(cause, "Remove the older of the two.", file=file)
    if strays:
        notes.append(f"Not read, for want of such a device in the plan: {some(strays)}.")
    if unread := [name for device, name in misnamed if device not in files]:
        notes.append(f"Not read, since the name does not end in .json: {some(unread)}.")
    return files


def _witnesses(cabling: Cabling, files: Collection[str], devices: Collection[str]) -> list[str]:
    """A named device that has a file speaks for itself: the others' files may be older."""
    asked = set(devices)
    for device in asked - set(files):
        cables = cabling.ports.get(device, {}).values()
        asked.update(name for cable in cables for name, _ in ends_of(cable))
    # But a host hears nothing through a DPU that bonds its ports.
    for device in devices:
        sides = cabling.plan.arm_sides_of(cabling.plan.device[device])
        unheard = {port for side in sides if side.bonds for port in side.ports}
        cables = cabling.ports.get(device, {}).values()
        asked.update(cable.b_device for cable in cables if cable.a_port in unheard)
    return [name for name in files if name in cabling.ports and (name in asked or not devices)]


class _Listener:
    def __init__(self, observations: Observations, directory: Directory, flaps: int) -> None:
        self._observations, self._directory, self._flaps = observations, directory, flaps
        self._ports = observations.cabling.ports
        self._switches = {switch.name for switch in observations.cabling.plan.ethernet_switches}
        self._bonds = bonds_of_servers(observations.cabling.plan)

    def read(self, device: str, file: Path) -> None:
        planned, is_switch = self._ports[device], device in self._switches
        own = self._observations.ports[device] = {}
        heard = {}
        for name, neighbours, link in read_ports(file):
            port = name if name in planned else name.lower()
            cable, state = planned.get(port), link.state if link else ""
            if is_switch and not (cable or _SWITCH_PORT.fullmatch(port)):
                continue
            heard[port] = neighbours = [] if state in ("down", "shut") else neighbours
            if not neighbours:
                seen = PortObservation(state=state)
            elif len(neighbours) == 1:
                seen = self._sighting(device, neighbours[0], state)
            else:
                seen = self._true_one(device, cable, neighbours, state)
            if cable or is_switch:
                own[port] = seen
            else:
                self._note_hearsay(device, seen, neighbours)
            if link and cable and (faults := self._faults(link, cable)):
                self._observations.faults[device, port] = faults
        for bond in self._bonds.get(device, ()):
            voices = [(n.name, n.port) for cable in bond for n in heard.get(cable.a_port, ())]
            if len(set(voices)) == len(voices):
                continue
            members = {c.a_port: self._switch_ports(device, heard.get(c.a_port, ())) for c in bond}
            for port, left in untangled(bond, members):
                own[port] = left or PortObservation(state=own[port].state)

    def _note_hearsay(
        self, server: str, youngest: PortObservation, neighbours: list[Neighbour]
    ) -> None:
        """A port that the plan has no name for may be a bond, which hears several switches."""
        for end, seen in self._switch_ports(server, neighbours).items():
            far = self._observations.cabling.far_end(end)
            if end == youngest.end or (far and far[0] == server):
                self._observations.heard_from_far_end[end] = PortObservation(server, "", seen.age)

    def _switch_ports(
        self, device: str, neighbours: Iterable[Neighbour]
    ) -> dict[End, PortObservation]:
        heard = (self._sighting(device, neighbour, "") for neighbour in neighbours)
        return {seen.end: seen for seen in heard if seen.device in self._switches and seen.port}

    def _true_one(
        self, device: str, cable: Cable | None, neighbours: list[Neighbour], state: str
    ) -> PortObservation:
        heard = [self._sighting(device, neighbour, state) for neighbour in neighbours]
        planned = ends_of(cable) if cable else ()
        heard.sort(key=lambda seen: seen.age - SECONDS_OF_DOUBT * (seen.end in planned))
        if not (known := [seen for seen in heard if seen.device]):
            return max(heard, key=lambda seen: seen.is_named)
        # Only between two switches is there no NIC or DPU that might be the stranger.
        if {device, known[0].device} <= self._switches and heard[0].is_named:
            return heard[0]
        if known[0].device in self._switches:
            return known[0]
        # A server, its NIC and its BMC may all speak on one cable.
        voices = (seen for seen in known if seen.device == known[0].device)
        return min(voices, key=lambda seen: self._is_aside(seen, planned))

    def _is_aside(self, seen: PortObservation, planned: Collection[End]) -> bool:
        cable = self._ports[seen.device].get(seen.port)
        return not cable or (cable.purpose is Purpose.MANAGEMENT and seen.end not in planned)

    def _sighting(self, listener: str, neighbour: Neighbour, state: str) -> PortObservation:
        name, port, age = neighbour.name, neighbour.port, neighbour.age
        device = self._directory.by_name(name)[0]
        if port not in self._ports.get(device, ()):
            device, port = self._identify(neighbour)
        if device == listener and device not in self._switches:
            return PortObservation(state=state)
        if device in self._ports:
            return PortObservation(device, port, age, state)
        is_named = not (_MAKERS_NAME.match(name) or mac_in(name))
        stranger = shortened(name or neighbour.chassis or neighbour.port) or "no name"
        return PortObservation("", shortened(neighbour.port), age, state, stranger, is_named)

    def _identify(self, neighbour: Neighbour) -> End:
        directory = self._directory
        device, port = directory.by_name(neighbour.name)
        owner, owned = directory.by_mac(neighbour.port)
        device = device or owner or directory.by_mac(neighbour.chassis)[0]
        ports, is_switch = self._ports.get(device, {}), device in self._switches
        for text in (neighbour.port, neighbour.description):
            if text in ports:
                return device, text
            if (text := text.lower()) in ports or (is_switch and _SWITCH_PORT.fullmatch(text)):
                return device, text
        return device, port or (owned if owner == device else "")

    def _faults(self, link: Link, cable: Cable) -> list[Fault]:
        faults = []
        # Some BMCs and power shelves run at 100M.
        if 0 < link.gbps < cable.gbps > 1 and link.state not in ("down", "shut"):
            faults.append(Fault("slow", f"runs at {link.gbps:g}G, not {cable.gbps}G"))
        if link.transitions >= self._flaps:
            faults.append(Fault("flapping", f"went down or up {link.transitions:,.0f} times"))
        if link.bit_error_rate > MOST_BIT_ERRORS:
            detail = f"has a bit error rate of {link.bit_error_rate:.0e} after FEC"
            faults.append(Fault("errors", detail))
        elif link.uncorrected and link.bit_error_rate <= _NO_RATE:
            faults.append(Fault("errors", f"had {link.uncorrected:,.0f} errors that FEC missed"))
        elif link.bad_frames > MOST_BAD_FRAMES * link.frames > 0:
            faults.append(Fault("errors", f"got {link.bad_frames:,.0f} damaged frames"))
        return faults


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
