"""The rows of a lock's tables. An empty cell is 0, None or an empty text, and pins nothing."""

import re
from collections.abc import Iterable
from enum import StrEnum
from itertools import groupby
from socket import AF_INET, inet_pton
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Network
from aifactory_iac.common.record import Record
from aifactory_iac.readers.csv_tables import Columns, Parse
from aifactory_iac.site.fields import MAX_AS_NUMBER, MAX_VLAN
from aifactory_iac.site.sections.tenants import MAX_TENANTS

Line = int
"""Stands for a file and a line in it. `Lock.place` tells which."""

MAX_GROUP_NUMBER = 32
"""Retired groups count."""

_MAX_VNI = (1 << 24) - 2
_WHOLE = re.compile(r"([0-9]{1,12}|[0-9]{1,3}([ ,.'][0-9]{3}){1,3})([.,]0{1,2})?")
_SCIENTIFIC = re.compile(r"[0-9.,]+e\+?[0-9]+", re.IGNORECASE)
_FARTHEST_M = 100_000
_RUN = re.compile(r"([1-9][0-9]{0,4})(?:(?:\.\.|-)([0-9]{1,5}))?")
_MOST_NUMBERS = 100_000


class Table(StrEnum):
    GROUPS = "groups"
    TENANTS = "tenants"
    DEVICES = "devices"
    RACKS = "racks"
    CABLES = "cables"
    ADDRESSES = "addresses"
    SUBNETS = "subnets"
    VRFS = "vrfs"
    SETTINGS = "settings"


class GroupRow(NamedTuple):
    line: Line
    name: str
    number: int
    """From 1."""
    id: str
    architecture: str
    server: str
    units: tuple[int, ...]
    pods: tuple[int, ...]
    storage_servers: tuple[int, ...]
    east_west_pool: Prefix | None
    retired: bool


class TenantRow(NamedTuple):
    line: Line
    name: str
    id: int
    north_south: Prefix | None = None
    storage: Prefix | None = None
    in_band_vlan: int = 0
    storage_vlan: int = 0
    uplink_vlan: int = 0
    vrf_vlan: int = 0
    controllers: tuple[str, ...] = ()
    uplinks: tuple[str, ...] = ()
    """The cables' labels."""

    @property
    def blocks(self) -> dict[Network, Prefix]:
        blocks = {Network.NORTH_SOUTH: self.north_south, Network.STORAGE: self.storage}
        return {network: block for network, block in blocks.items() if block}

    @property
    def vlans(self) -> tuple[int, ...]:
        return self.in_band_vlan, self.storage_vlan, self.uplink_vlan, self.vrf_vlan


class DeviceRow(NamedTuple):
    line: Line
    id: str
    name: str
    model: str
    rack: str
    rack_unit: int
    asn: int
    number: int
    formerly: tuple[str, ...]
    tenant: str


class RackRow(NamedTuple):
    line: Line
    id: str
    name: str
    x_m: float | None
    y_m: float | None
    number: int
    formerly: tuple[str, ...]


class CableRow(Record, frozen=True):
    line: Line
    a_device: str
    a_port: str
    b_device: str
    b_port: str
    gbps: int

    @property
    def a_end(self) -> tuple[str, str]:
        return self.a_device, self.a_port

    @property
    def ends(self) -> tuple[str, str, str, str]:
        return self.a_device, self.a_port, self.b_device, self.b_port


class AddressRow(Record, frozen=True):
    line: Line
    device: str
    interface: str
    kind: str
    vlan: int
    address: tuple[int, int]
    """With the length of its prefix."""
    vrf: str
    """It pins nothing, but tells whether the rails are still in the underlay."""


class SubnetRow(NamedTuple):
    line: Line
    id: str
    vlan: int
    vni: int
    prefix: Prefix | None
    gateway: int

    @property
    def is_tenants(self) -> bool:
        return "/tenant" in self.id and not self.id.startswith("extra-vlan/")


class VrfRow(NamedTuple):
    line: Line
    name: str
    vlan: int
    vni: int


class SettingRow(NamedTuple):
    line: Line
    name: str
    value: str


def whole_number(most: int) -> Parse:
    def parse(cell: str) -> int:
        if _SCIENTIFIC.fullmatch(cell):
            raise ValueError("has lost digits in a spreadsheet: format its column as text")
        parts = _WHOLE.fullmatch(cell)
        number = int(re.sub(r"\D", "", parts[1])) if parts else 0
        if cell and not 1 <= number <= most:
            raise ValueError(f"is not a number from 1 to {most}")
        return number

    return parse


def _metres(cell: str) -> float | None:
    if not cell:
        return None
    if not re.fullmatch(r"-?[0-9]{1,5}([.,][0-9]{1,20})?", cell):
        raise ValueError(f"is not a number of metres below {_FARTHEST_M:,}")
    return round(float(cell.replace(",", ".")), 2) + 0


def address(cell: str) -> tuple[int, int]:
    if not cell:
        return 0, 0
    ip, slash, length = cell.partition("/")
    try:
        if slash and not 1 <= int(length) <= 32:
            raise ValueError(length)
        return int.from_bytes(inet_pton(AF_INET, ip.strip())), int(length or 0)
    except (OSError, ValueError):
        raise ValueError("is not an address like 10.64.0.11/24") from None


def prefix(cell: str) -> Prefix | None:
    ip, length = address(cell)
    if cell and (not length or Prefix.around(ip, length).first != ip):
        raise ValueError("is not a prefix like 10.64.0.0/24")
    return Prefix(ip, length) if cell else None


def yes(cell: str) -> bool:
    if cell.lower() not in ("yes", "true", "no", "false", ""):
        raise ValueError("is neither yes nor no")
    return cell.lower() in ("yes", "true")


def _numbers(cell: str) -> tuple[int, ...]:
    """Written with dots, since a spreadsheet takes 1-4 for a date."""
    numbers: list[int] = []
    for word in cell.replace(",", " ").split():
        ends = _RUN.fullmatch(word)
        run = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
        if not run or len(numbers) + len(run) > _MOST_NUMBERS:
            raise ValueError("is not a list of numbers like 1..4 13")
        numbers += run
    return tuple(numbers)


def runs_of(numbers: Iterable[int]) -> str:
    runs = (
        [n for _, n in run] for _, run in groupby(enumerate(numbers), lambda own: own[1] - own[0])
    )
    return " ".join(f"{run[0]}..{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _group_name(cell: str) -> str:
    if cell and not re.fullmatch(r"[a-z]([a-z0-9-]{0,13}[a-z0-9])?", cell.lower()):
        raise ValueError("cannot be the name of a group")
    return cell.lower()


def _kind(cell: str) -> str:
    if cell.lower() not in ("", "host", "link", "loopback", "gateway"):
        raise ValueError("is not host, link, loopback or gateway")
    return cell.lower()


def _words(cell: str) -> tuple[str, ...]:
    return tuple(cell.replace(",", " ").split())


_VLAN, _VNI = whole_number(MAX_VLAN), whole_number(_MAX_VNI)
_RACK_FIGURES = (
    "devices",
    "used_u",
    "power_kw",
    "weight_kg",
    "heat_to_air_kw",
    "heat_to_liquid_kw",
)

COLUMNS = {
    Table.GROUPS: Columns(
        {"group": _group_name, "number": whole_number(MAX_GROUP_NUMBER), "id": _group_name}
        | dict.fromkeys(("architecture", "server"), str)
        | dict.fromkeys(("units", "pods", "storage_servers"), _numbers)
        | {"east_west_pool": prefix, "retired": yes},
        keys=("group",),
    ),
    Table.TENANTS: Columns(
        {"tenant": str.lower, "id": whole_number(MAX_TENANTS)}
        | dict.fromkeys(("north_south", "storage"), prefix)
        | dict.fromkeys(("in_band_vlan", "storage_vlan", "uplink_vlan", "vrf_vlan"), _VLAN)
        | dict.fromkeys(("controllers", "uplinks"), _words),
        keys=("tenant",),
        ignored=("vrf",),
    ),
    Table.DEVICES: Columns(
        {
            "id": str.lower,
            "name": str,
            "model": str,
            "rack": str,
            "rack_unit": whole_number(60),
            "asn": whole_number(MAX_AS_NUMBER),
            "number": whole_number(99_999),
            "formerly": _words,
            "tenant": str.lower,
        },
        keys=("id", "name"),
        ignored=("role", "network", "plane", "unit", "pod", "group"),
    ),
    Table.RACKS: Columns(
        {
            "id": str.lower,
            "rack": str,
            "x_m": _metres,
            "y_m": _metres,
            "number": whole_number(999_999),
            "formerly": _words,
        },
        keys=("id", "rack"),
        ignored=("pod", *_RACK_FIGURES),
    ),
    Table.CABLES: Columns(
        dict.fromkeys(("a_device", "a_port", "b_device", "b_port"), str)
        | {"gbps": whole_number(3200)},
        keys=("a_device",),
        ignored=("label", "network", "plane", "rail"),
    ),
    Table.ADDRESSES: Columns(
        {
            "device": str,
            "interface": str.lower,
            "kind": _kind,
            "vlan": _VLAN,
            "address": address,
            "vrf": str.lower,
        },
        keys=("device",),
        ignored=("network",),
    ),
    Table.SUBNETS: Columns(
        {"id": str.lower, "vlan": _VLAN, "vni": _VNI, "prefix": prefix}
        | {"gateway": lambda cell: address(cell)[0]},
        keys=("id", "prefix"),
        ignored=("network", "purpose", "vrf"),
    ),
    Table.VRFS: Columns({"vrf": str.upper, "vlan": _VLAN, "vni": _VNI}, keys=("vrf",)),
    Table.SETTINGS: Columns({"setting": str.lower, "value": str}, keys=("setting",)),
}
"""Those that are read are in the order of the rows' fields."""
