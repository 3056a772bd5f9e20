"""Whose each serial number, MAC and GUID of the vendors' sheets is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from aifactory_iac.common.errors import InputError, printable, quoted, suggest
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Device, Identities
from aifactory_iac.plan.moves import LockState
from aifactory_iac.plan.records import Today
from aifactory_iac.readers.sheets.entries import Entry, Sheets
from aifactory_iac.readers.sheets.header import BMC_WORDS, Kind, squeezed

End = tuple[str, str]

_OWN_PORT = {"", "mgmt", "management", "oob", "host", "eth0", "mgmt0", "pxe"}


def identify(entries: Iterable[Entry], finder: "Finder") -> Identities:
    by_end: dict[Kind, dict[End, Entry]] = {kind: {} for kind in Kind}
    owners: dict[tuple[Kind, str], End] = {}
    for entry in entries:
        kind, value, end = entry.kind, entry.value, finder.end(entry)
        if (earlier := by_end[kind].setdefault(end, entry)).value != value:
            cause = f"{_label(end)} already has the {kind} {earlier.value}, in {earlier.row}"
            raise entry.row.error(cause, "Remove the one that is wrong.")
        if (owner := owners.setdefault((kind, value.lower()), end)) != end:
            cause = f"the {kind} {value} is also that of {_label(owner)}"
            raise entry.row.error(f"{cause}, in {by_end[kind][owner].row}", "Correct one of them.")
    return Identities(
        serials={end: entry.value for end, entry in by_end[Kind.SERIAL].items()},
        macs={end: entry.value for end, entry in by_end[Kind.MAC].items()},
        guids={end: int(entry.value, 16) for end, entry in by_end[Kind.GUID].items()},
    )


def sheet_warnings(sheets: Sheets, finder: "Finder") -> Iterator[str]:
    yield from sheets.unread
    for entry in sheets.entries:
        if not entry.device and (device := finder.placed(entry)).role is not Role.NODE:
            yield (
                f"The {entry.kind} in {printable(str(entry.row))} goes to {device.name} by its rack"
                " position. Switches and shared servers move in their racks when the site changes,"
                " and it would then go to another device. Add a column Device to the sheet."
            )
            return


def _label(end: End) -> str:
    return ":".join(filter(None, end))


class Finder:
    """Its indexes are made on first use, so a site without sheets pays nothing."""

    def __init__(self, today: Today, lock: LockState) -> None:
        self._today, self._lock = today, lock

    def knows(self, entry: Entry) -> bool:
        try:
            self.end(entry)
        except InputError:
            return False
        return True

    def end(self, entry: Entry) -> End:
        device, port = self._named(entry) if entry.device else (self.placed(entry), "")
        if entry.kind is Kind.SERIAL:
            return device.name, port
        if entry.kind is Kind.GUID and device.is_infiniband and not entry.port:
            return device.name, ""
        return device.name, self._port(entry, device, entry.port or port)

    def _named(self, entry: Entry) -> tuple[Device, str]:
        """A device, or a controller of it as the inventory names that: `fra1-u001-n01-bmc`."""
        name = entry.device.partition(".")[0]
        if found := self._names.get(name):
            return found
        cause = f"the plan has no device {quoted(entry.device)}"
        raise entry.row.error(cause, suggest(name, (d.name for d in self._today.devices)))

    def placed(self, entry: Entry) -> Device:
        if entry.rack not in self._racks:
            cause = f"the plan has no rack {quoted(entry.rack)}"
            raise entry.row.error(cause, suggest(entry.rack, self._racks))
        for device in self._racks[entry.rack]:
            if 0 <= entry.rack_unit - device.rack_unit < device.chassis.height_u:
                return device
        cause = f"the plan has nothing at U{entry.rack_unit} of {entry.rack}"
        raise entry.row.error(cause, "plan/devices.csv lists the positions.")

    def _port(self, entry: Entry, device: Device, title: str) -> str:
        on_infiniband = entry.kind is Kind.GUID
        ports, wanted = self._ports[device.name, on_infiniband], squeezed(title)
        if port := next((port for port in ports if squeezed(port) == wanted), None):
            return port
        if not on_infiniband and (port := _management_port(device, wanted)):
            return port
        technology = "InfiniBand adapter" if on_infiniband else "Ethernet port"
        if not ports:
            raise entry.row.error(f"{device.name} has no {technology}", "Empty this cell.")
        cause = f"{device.name} has no {technology} {quoted(title)}"
        raise entry.row.error(
            cause if title else f"the {entry.kind} of {device.name} needs a port",
            f"Put the plan's name for the port in the column's title, as in '{ports[0]}"
            f" {entry.kind}', or in a column Port, Interface or Name. {suggest(title, ports)}",
        )

    @cached_property
    def _names(self) -> dict[str, tuple[Device, str]]:
        """A sheet may be older than a rename."""
        devices, former = self._today.devices, self._lock.former_names
        named = [(name, d) for d in devices for name in former.get(d.name, ())]
        named += ((device.name, device) for device in devices)
        controllers = {f"{n}-{port}".lower(): (d, port) for n, d in named for port in d.management}
        return controllers | {name.lower(): (device, "") for name, device in named}

    @cached_property
    def _racks(self) -> dict[str, list[Device]]:
        racks = defaultdict(list)
        for device in self._today.devices:
            for rack in (device.rack, *self._lock.former_rack_names.get(device.rack, ())):
                racks[rack.lower()].append(device)
        return racks

    @cached_property
    def _ports(self) -> dict[tuple[str, bool], list[str]]:
        """By device, and by whether they have a GUID or else a MAC."""
        infiniband = {device.name for device in self._today.devices if device.is_infiniband}
        ports = defaultdict(list)
        for cable in self._today.cables:
            if cable.b_device not in infiniband:
                ports[cable.a_device, False].append(cable.a_port)
                ports[cable.b_device, False].append(cable.b_port)
            elif cable.a_device not in infiniband:
                ports[cable.a_device, True].append(cable.a_port)
        return ports


def _management_port(device: Device, word: str) -> str | None:
    """The port that a vendor's word stands for."""
    if word in _OWN_PORT:
        return device.own_port
    if word in BMC_WORDS:
        return next((p for p, kind in device.management.items() if kind == "bmc"), None)
    return None
