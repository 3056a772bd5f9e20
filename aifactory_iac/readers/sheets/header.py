"""What the titles of a sheet's columns mean."""

import re
from enum import StrEnum
from typing import NamedTuple

from aifactory_iac.readers.sheets.tables import Row

BMC_WORDS = {"bmc", "ipmi", "idrac", "ilo", "xcc"}

# Where several titles of one key appear, the first of these counts.
_KEYS = {
    "device": (
        *("hostname", "devicename", "device", "host", "nodename", "node", "name"),
        *("servername", "switchname", "systemname", "parent"),
    ),
    "rack": ("rack", "rackname", "rackid", "cabinet"),
    "rack_unit": ("rackunit", "u", "ru", "uposition", "rackposition", "racku", "position"),
    "port": ("port", "portname", "interface", "interfacename", "ifname"),
}
_SERIAL = re.compile(
    r"(system|chassis|device|server|node|host|switch)?(serial(number|num|no|nr)?|sn|servicetag)s?"
)
_OF_A_PORT = re.compile(r"(.*?)(mac|guid)(?:address(?:es)?|addrs?|ids?|s)?(?![a-z])(.*)")
_FILLERS = re.compile(r"\b(of|port|node|primary|server|system|device)\b")
_HINT = re.compile(r"serial|serien|\bs ?n\b|service ?tag|\bmac(\b|add?r)|guid(?!e|a)")


class Kind(StrEnum):
    SERIAL = "serial number"
    MAC = "MAC"
    GUID = "GUID"


class Header(NamedTuple):
    row: Row
    keys: dict[str, int]
    """The columns that say whose a row is."""
    columns: dict[int, tuple[Kind, str]]
    """The columns of values, each with the port that its title names."""
    unread: frozenset[int]
    """The other columns with a title."""

    def hints_at_values(self, column: int) -> bool:
        return bool(_HINT.search(re.sub(r"[\W_]+", " ", str(self.row.cells[column]).lower())))


def squeezed(title: str) -> str:
    """Without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", title.lower())


def header_in(row: Row) -> Header | None:
    titles = {squeezed(str(cell)): column for column, cell in reversed(row.cells.items())}
    keys = {
        key: titles[title]
        for key, known in _KEYS.items()
        for title in reversed(known)
        if title in titles
    }
    if "device" not in keys and not {"rack", "rack_unit"} <= keys.keys():
        return None
    # In a list of interfaces, such as NetBox exports, Name is the port's.
    if "name" in titles and titles["name"] != keys["device"]:
        keys.setdefault("port", titles["name"])
    meanings = ((column, _meaning(str(cell))) for column, cell in row.cells.items())
    columns = {column: meaning for column, meaning in meanings if meaning}
    unread = frozenset(row.cells.keys() - columns.keys() - set(keys.values()))
    return Header(row, keys, columns, unread) if columns else None


def _meaning(title: str) -> tuple[Kind, str] | None:
    if _SERIAL.fullmatch(squeezed(title)):
        return Kind.SERIAL, ""
    words = re.sub(r"[\W_]+(?=addr|id\b)|\(e?s\)", "", title.lower())
    if parts := _OF_A_PORT.fullmatch(words):
        port = _FILLERS.sub("", f"{parts[1]} {parts[3]}".replace("_", " "))
        return Kind[parts[2].upper()], port.strip(" ()-:")
    return None
