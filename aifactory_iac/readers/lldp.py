"""One device's ports and neighbours, from `lldpctl -f json` or from NVUE."""

import json
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from msgspec import DecodeError, Raw, Struct
from msgspec.json import Decoder

from aifactory_iac.common.errors import InputError
from aifactory_iac.readers import lldp_formats as formats
from aifactory_iac.readers.text import decoded, read_bytes, without_terminal_codes

MAX_BYTES = 10_000_000

_SAVE = "Save the output of `lldpctl -f json` or `nv show interface -o json`."
_KEYS = Decoder(dict[str, Raw])
_LLDPD = Decoder(formats.Lldpd)
_FIRST_KEY = re.compile(rb'\s*{\s*"(\w+)"')
# A prompt may start with a bracket, as in [root@host ~]#.
_START = re.compile(r"^[ \t]*(?={|\[(?![\w@]))", re.MULTILINE)
_MORE = re.compile(r'{\s*"|"\s*:')
_NVUE = Decoder(dict[str, formats.NvueInterface])
_NO_COUNTERS, _NO_HEALTH = formats.Counters(), formats.Health()
_CLOCK = re.compile(r"(?:(\d+) days?, *)?(\d+):(\d+):(\d+)")
_SPEED = re.compile(r"([\d.]+) ?([MGT]?)")
_GBPS = {"": 0.001, "M": 0.001, "G": 1, "T": 1000}


class Neighbour(Struct, frozen=True, gc=False):
    name: str
    chassis: str
    port: str
    description: str
    """The port's. It holds the name when `port` is a MAC."""
    age: float
    """Seconds since it was first heard as it is."""


class Link(Struct, frozen=True, gc=False):
    """What NVUE knows of a port, and lldpd does not. A figure that is not given is 0."""

    state: str
    """`up`, `down`, or `shut` by its config."""
    gbps: float
    transitions: float
    bit_error_rate: float
    """After FEC."""
    uncorrected: float
    bad_frames: float
    frames: float


Port = tuple[str, list[Neighbour], Link | None]


def read_ports(file: Path) -> list[Port]:
    # Making room for the limit takes longer than reading a usual file.
    raw = read_bytes(file, min(file.stat().st_size, MAX_BYTES))
    try:
        return _ports(raw)
    except (DecodeError, ValueError, RecursionError):
        tidied = _tidied(raw, file)
    try:
        return _ports(tidied)
    except (DecodeError, ValueError, RecursionError):
        raise InputError("this JSON is neither lldpd's nor NVUE's", _SAVE, file=file) from None


def _tidied(raw: bytes, file: Path) -> bytes:
    """lldpd passes on any byte of a neighbour's, terminals add prompts, and scripts add keys."""
    text = without_terminal_codes(decoded(raw))
    if not text.strip():
        raise InputError("the file is empty", _SAVE, file=file, line=1)
    if not (start := _START.search(text)):
        raise InputError("this is not JSON", _SAVE, file=file, line=1)
    try:
        document, end = json.JSONDecoder(strict=False).raw_decode(text, start.end())
        if isinstance(document, dict) and "lldp" in document:
            document = {"lldp": document["lldp"]}
        tidied = json.dumps(document).encode()
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else 1
        raise InputError("the JSON is damaged or cut short", _SAVE, file=file, line=line) from None
    if more := _MORE.search(text, end):
        line = text.count("\n", 0, more.end()) + 1
        raise InputError("more JSON follows the first document", _SAVE, file=file, line=line)
    return tidied


def _ports(raw: bytes) -> list[Port]:
    first_key = start[1] if (start := _FIRST_KEY.match(raw)) else b""
    if first_key == b"interface":
        return _from_nvue(_NVUE.decode(_KEYS.decode(raw)["interface"]))
    if first_key != b"lldp":
        return _from_nvue(_NVUE.decode(raw))
    lldp = _LLDPD.decode(raw).lldp
    heard = _from_json0(lldp[0]) if isinstance(lldp, tuple) else _from_lldpctl(lldp)
    return [(port, neighbours, None) for port, neighbours in heard.items()]


def _from_lldpctl(lldp: formats.Lldpctl) -> dict[str, list[Neighbour]]:
    heard = defaultdict(list)
    for entry in (lldp.interface,) if isinstance(lldp.interface, dict) else lldp.interface:
        for port, seen in entry.items():
            name = identity = ""
            for key, chassis in seen.chassis.items():
                if isinstance(chassis, formats.LldpctlChassis):
                    if key == "id" and chassis.value:
                        name, identity = "", chassis.value
                        break
                    name, identity = key, chassis.id.value
            far, age = seen.port, _seconds(seen.age)
            heard[port].append(Neighbour(name, identity, far.id.value, far.descr or "", age))
    return heard


def _from_json0(lldp: formats.Json0) -> dict[str, list[Neighbour]]:
    heard = defaultdict(list)
    for seen in lldp.interface:
        [chassis], [port] = seen.chassis, seen.port
        lists = chassis.name, chassis.id, port.id, port.descr
        name, identity, far, description = (each[0].value if each else "" for each in lists)
        heard[seen.name].append(Neighbour(name, identity, far, description, _seconds(seen.age)))
    return heard


def _from_nvue(interfaces: dict[str, formats.NvueInterface]) -> list[Port]:
    is_told = any(each.type or each.link or each.lldp for each in interfaces.values())
    if interfaces and not (is_told or any(name.startswith(("swp", "eth")) for name in interfaces)):
        raise ValueError("no interfaces")
    ports: list[Port] = []
    for port, interface in interfaces.items():
        neighbours = []
        if interface.lldp and interface.lldp.neighbor:
            for key, seen in interface.lldp.neighbor.items():
                chassis, far = seen.chassis, seen.port
                name = key if chassis.system_name is None else chassis.system_name
                identity, age = chassis.chassis_id or "", _seconds(seen.age)
                neighbours.append(
                    Neighbour(name, identity, str(far.name or ""), far.description or "", age)
                )
        link = _link(interface.link, interface.counters) if interface.link else None
        ports.append((port, neighbours, link))
    return ports


def _link(link: formats.NvueLink, counters: formats.Counters | None) -> Link:
    stats = link.stats or link.counters or counters or _NO_COUNTERS
    carrier = (counters and counters.link) or stats
    health = (link.phy and link.phy.health) or link.phy_detail or _NO_HEALTH
    told = link.oper_status or link.state or ""
    state = "up" if "up" in told else "down" if "down" in told else ""
    bad_frames = _number(stats.in_errors) if stats.in_errors else 0
    return Link(
        "shut" if link.admin_status == "down" else state,
        _gbps(link.speed),
        _number(carrier.carrier_transitions),
        _number(health.effective_ber),
        _number(health.effective_errors) if health.effective_errors else 0,
        bad_frames,
        bad_frames and _number(stats.in_pkts),
    )


@lru_cache(maxsize=1024)
def _number(figure: formats.Figure) -> float:
    try:
        return float(figure or 0)
    except ValueError:
        return 0


@lru_cache(maxsize=64)
def _gbps(speed: formats.Figure) -> float:
    parts = _SPEED.match(str(speed).upper())
    return _number(parts[1]) * _GBPS[parts[2]] if parts else 0


@lru_cache(maxsize=100_000)
def _seconds(age: formats.Figure) -> float:
    if isinstance(age, str) and (clock := _CLOCK.match(age)):
        days, hours, minutes, seconds = map(float, clock.groups("0"))
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return _number(age)
