"""One device's ports and neighbours, from `lldpctl -f json` or from NVUE."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from pydantic_core import from_json

from aifactory_iac.document.text import read_bytes
from aifactory_iac.errors import InputError

MAX_BYTES = 10_000_000

_SAVE = "Save the output of `lldpctl -f json` or `nv show interface -o json`."
_NOTHING: Any = MappingProxyType({})
_CLOCK = re.compile(r"(?:(\d+) days?, *)?(\d+):(\d+):(\d+)")
_SPEED = re.compile(r"([\d.]+) ?([MGT]?)")
_GBPS = {"": 0.001, "M": 0.001, "G": 1, "T": 1000}
_OF_AN_INTERFACE = {"lldp", "neighbor", "link", "type", "ifindex", "counters"}


class Neighbour(NamedTuple):
    name: str
    chassis: str
    port: str
    description: str
    """The port's. It holds the name when `port` is a MAC."""
    age: float
    """Seconds since it was first heard as it is."""


class Link(NamedTuple):
    """What NVUE knows of a port, and lldpd does not. A figure that is not given is 0."""

    state: str = ""
    """`up`, `down`, or `shut` by its config."""
    gbps: float = 0
    transitions: float = 0
    bit_error_rate: float = 0
    """After FEC."""
    uncorrected: float = 0
    bad_frames: float = 0
    frames: float = 0


Port = tuple[str, list[Neighbour], Link | None]


def read_ports(file: Path) -> list[Port]:
    document = _parsed(file)
    # Looking before each of millions of steps would cost more than all the rest.
    try:
        return list(_lldpctl(document) if "lldp" in document else _nvue(document))
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise InputError("this JSON is neither lldpd's nor NVUE's", _SAVE, file=file) from None


def _parsed(file: Path) -> Any:
    raw = read_bytes(file, MAX_BYTES)
    try:
        return from_json(raw)
    except ValueError:
        # lldpd passes on whatever bytes a neighbour sent, and Windows saves UTF-16.
        text = raw.decode(json.detect_encoding(raw), "replace")
    if not text.strip():
        raise InputError("the file is empty", _SAVE, file=file, line=1)
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else 1
        raise InputError("the JSON is damaged or cut short", _SAVE, file=file, line=line) from None


def _lldpctl(document: Any) -> Iterator[Port]:
    """One neighbour is an object and several are a list; a name, if there is one, is a key."""
    lldp = document["lldp"]
    if isinstance(lldp, list):
        [lldp] = lldp
        entries = [_from_json0(entry) for entry in lldp.get("interface", ())]
    else:
        entries = lldp["interface"] if lldp else []
    ports: dict[str, list[Neighbour]] = {}
    for entry in [entries] if isinstance(entries, dict) else entries:
        for port, seen in entry.items():
            name, chassis, far = "", seen["chassis"], seen["port"]
            if chassis and "id" not in chassis:
                [(name, chassis)] = chassis.items()
            neighbour = Neighbour(
                name,
                str(chassis.get("id", _NOTHING).get("value", "")),
                str(far.get("id", _NOTHING).get("value", "")),
                str(far.get("descr", "")),
                _seconds(seen.get("age")),
            )
            ports.setdefault(port, []).append(neighbour)
    return ((port, neighbours, None) for port, neighbours in ports.items())


def _from_json0(seen: Any) -> Any:
    def first(parent: Any, key: str) -> Any:
        return parent.get(key, [{}])[0]

    chassis, port = first(seen, "chassis"), first(seen, "port")
    plain = {
        "age": seen.get("age"),
        "chassis": {str(first(chassis, "name").get("value", "")): {"id": first(chassis, "id")}},
        "port": {"id": first(port, "id"), "descr": first(port, "descr").get("value", "")},
    }
    return {str(seen["name"]): plain}


def _nvue(document: Any) -> Iterator[Port]:
    for port, interface in document.get("interface", document).items():
        if interface.keys().isdisjoint(_OF_AN_INTERFACE) and interface:
            raise ValueError(port)
        heard = (interface.get("lldp") or interface).get("neighbor") or _NOTHING
        neighbours = []
        for key, seen in heard.items():
            chassis, far = seen.get("chassis") or _NOTHING, seen.get("port") or _NOTHING
            neighbour = Neighbour(
                str(chassis.get("system-name", key) or ""),
                str(chassis.get("chassis-id") or ""),
                str(far.get("name") or ""),
                str(far.get("description") or ""),
                _seconds(seen.get("age")),
            )
            neighbours.append(neighbour)
        link = interface.get("link")
        yield port, neighbours, _link(link, interface.get("counters")) if link else None


def _link(link: Any, counters: Any) -> Link:
    """Releases keep the state and the counters in different places."""
    stats = link.get("stats") or link.get("counters") or _NOTHING
    carrier = counters.get("link", counters) if counters else stats
    phy = link["phy"].get("health") if "phy" in link else link.get("phy-detail")
    told = link.get("oper-status") or link.get("state") or ()
    state = "up" if "up" in told else "down" if "down" in told else ""
    return Link(
        "shut" if link.get("admin-status") == "down" else state,
        _gbps(link.get("speed")),
        _number(carrier.get("carrier-transitions")),
        _number(phy.get("effective-ber")) if phy else 0,
        _number(phy.get("effective-errors")) if phy else 0,
        _number(stats.get("in-errors")),
        _number(stats.get("in-pkts")),
    )


def _number(value: Any) -> float:
    """NVUE writes some as text, and `n/a` for none."""
    try:
        return float(value or 0)
    except ValueError:
        return 0


@lru_cache(maxsize=64)
def _gbps(speed: object) -> float:
    parts = _SPEED.match(str(speed).upper())
    return _number(parts[1]) * _GBPS[parts[2]] if parts else 0


def _seconds(age: Any) -> float:
    if isinstance(age, str) and (clock := _CLOCK.match(age)):
        days, hours, minutes, seconds = clock.groups("0")
        return ((float(days) * 24 + float(hours)) * 60 + float(minutes)) * 60 + float(seconds)
    return _number(age)
