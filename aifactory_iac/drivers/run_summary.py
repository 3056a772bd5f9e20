"""What a run did to the devices, in one screen at any size of site."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Self

from aifactory_iac.common.errors import DeviceError, printable
from aifactory_iac.common.wording import counted, first_few
from aifactory_iac.drivers.consent import RefusalError
from aifactory_iac.drivers.host_ranges import host_ranges
from aifactory_iac.drivers.polling import UnreachableError

ROWS, COLUMNS = 36, 120
SITE = ""
"""Stands for the device where an outcome is the whole run's."""

_NAMES_WIDTH, _INDENT = 90, " " * 6
_WORD = re.compile(r"'[^']*'(?!\S)|\S+")
# What differs among devices that get the same change: a description, an address, a name or a
# port (which mix letters and digits), and the numbers that the plan gives out.
_OWN_WORD = re.compile(r"'.*|.*([0-9]\.[0-9]+\.[0-9]+\.[0-9]|[0-9a-f]:[0-9a-f:]|[A-Za-z_][0-9]).*")
_OWN_AFTER = re.compile(r"description|hostname|autonomous-system|remote-as|r(ule|evision)|.*-id")
_NO_NAMES = {"ipv4", "ipv6", "l2vpn-evpn"}

_Words = tuple[str, ...]


class Kind(StrEnum):
    DISRUPTIVE = "disruptive"
    REFUSED = "refused"
    FAILED = "failed"
    UNREACHABLE = "unreachable"
    WAITING = "waiting"
    """A change that the run has left for later."""
    NOTE = "note"


FAULTS = (Kind.REFUSED, Kind.FAILED, Kind.UNREACHABLE)


class Remark(NamedTuple):
    device: str
    kind: Kind
    text: str
    words: tuple[str, ...] = ()
    """Those by which the operator allows what was refused."""

    @classmethod
    def of(cls, error: DeviceError) -> Self:
        text = f"{error.cause}. {error.remedy}"
        if isinstance(error, RefusalError):
            return cls(error.device, Kind.REFUSED, text, error.words)
        kind = Kind.UNREACHABLE if isinstance(error, UnreachableError) else Kind.FAILED
        return cls(error.device, kind, text)


@dataclass
class _Change:
    count: int = 0
    lines: dict[_Words, _Words] = field(default_factory=dict)
    """By its shape, each kind of line, with a star where those of that kind differ."""

    def add(self, shape: _Words, words: _Words) -> None:
        if (known := self.lines.setdefault(shape, words)) != words:
            self.lines[shape] = tuple(
                a if a == b else "*" for a, b in zip(known, words, strict=True)
            )


class _Group(NamedTuple):
    devices: list[str]
    text: str


class Summary:
    """Tell it the outcomes as they come, and print `lines()` at the end."""

    def __init__(self, *, check: bool) -> None:
        self.check = check
        self._devices: set[str] = set()
        self._changes: dict[str, _Change] = defaultdict(_Change)
        self._remarks: dict[Remark, None] = {}

    def saw(self, device: str) -> None:
        """It counts as unchanged until more is said of it."""
        self._devices.add(device)

    def changed(self, device: str, lines: Iterable[str]) -> None:
        self.saw(device)
        change = self._changes[device]
        for line in lines:
            change.count += 1
            change.add(*_parsed(line))

    def remark(self, remark: Remark) -> None:
        self.saw(remark.device)
        text = remark.text.removeprefix(f"{remark.device}: ").strip()
        if remark.device and text.startswith(f"{remark.device} "):
            text = "it" + text.removeprefix(remark.device)
        # An error of several lines has no full stop before its remedy.
        text = " ".join(re.sub(r"(?<=\w)\n\s*(?=[A-Z])", ". ", text).split())
        self._remarks[remark._replace(text=text)] = None

    @property
    def is_empty(self) -> bool:
        return not self._devices

    def remarks(self, *kinds: Kind) -> list[Remark]:
        return sorted(remark for remark in self._remarks if remark.kind in kinds)

    @property
    def changed_devices(self) -> set[str]:
        """In a check, without those whose change would not be made."""
        return self._changes.keys() - (self._devices_of(*FAULTS) if self.check else set())

    def lines(self) -> list[str]:
        """At most `ROWS` of `COLUMNS` characters. It counts whatever it has no room for."""
        sections = list(self._sections())
        for most, rows in (
            (12, 8),
            (12, 5),
            (8, 4),
            (6, 3),
            (4, 3),
            (3, 3),
            (2, 3),
            (2, 2),
            (1, 2),
        ):
            lines = [self._headline()]
            for heading, groups in sections:
                lines += ["", f"{heading}:", *_fitted(groups, most, rows)]
            if len(lines) <= ROWS:
                break
        return lines

    def in_full(self) -> Iterator[str]:
        """The same with every group and every name, for the file."""
        yield self._headline()
        for heading, groups in self._sections():
            yield from ("", f"{heading}:")
            yield from (printable(f"  {_names(g.devices, 10**9)}{g.text}") for g in groups)

    def _devices_of(self, *kinds: Kind) -> set[str]:
        return {remark.device for remark in self._remarks if remark.kind in kinds}

    def _headline(self) -> str:
        counts = {"to change" if self.check else "changed": self.changed_devices}
        counts |= {str(kind): self._devices_of(kind) for kind in (*FAULTS, Kind.WAITING)}
        counts["unchanged"] = self._devices.difference(*counts.values())
        if SITE in self._changes or SITE in self._devices_of(*FAULTS):
            # What was done once for all, or failed for all, says nothing of the single device.
            del counts["unchanged"]
        said = [f"{len(own - {SITE}):,} {what}" for what, own in counts.items() if own - {SITE}]
        total = counted(len(self._devices - {SITE}), "device")
        start = f"Dry run on {total}" if self.check else f"Ran on {total}"
        if SITE in self._devices_of(*FAULTS):
            start = "The run failed"
        return f"{start}: {', '.join(said)}." if said else f"{start}."

    def _sections(self) -> Iterator[tuple[str, list[_Group]]]:
        alike = _grouped((frozenset(self._changes[d].lines), d) for d in self.changed_devices)
        if alike:
            groups = [_Group(own, _in_short([self._changes[d] for d in own])) for own in alike]
            yield "To change" if self.check else "Changed", groups
        for kind in Kind:
            if remarks := self.remarks(kind):
                yield "Notes" if kind is Kind.NOTE else kind.title(), list(_by_cause(remarks))


def shape_of(lines: Iterable[str]) -> Hashable:
    """It is equal for changes that differ only in the devices' own names, addresses and ports."""
    return frozenset(_parsed(line)[0] for line in lines)


@lru_cache(maxsize=65536)
def _parsed(line: str) -> tuple[_Words, _Words]:
    words = tuple(_WORD.findall(line))
    return tuple(map(_masked, ("", *words), words)), words


@lru_cache(maxsize=65536)
def _masked(previous: str, word: str) -> str:
    is_own = _OWN_AFTER.fullmatch(previous) or (_OWN_WORD.fullmatch(word) and word not in _NO_NAMES)
    return "*" if is_own else word


def _grouped(pairs: Iterable[tuple[Hashable, str]]) -> list[list[str]]:
    """The largest group first."""
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for key, device in pairs:
        groups[key].append(device)
    return sorted(map(sorted, groups.values()), key=lambda own: (-len(own), own))


def _in_short(changes: Sequence[_Change]) -> str:
    """The lines themselves if they are few, and otherwise what they are about."""
    common = _Change()
    for change in changes:
        for shape, words in change.lines.items():
            common.add(shape, words)
    lines = [" ".join(words) for words in common.lines.values()]
    least, most = min(c.count for c in changes), max(c.count for c in changes)
    size = f"{least:,} to {most:,}" if least < most else f"{most:,}"
    each = " each" if len(changes) > 1 else ""
    if len(lines) == 1 or len("; ".join(lines)) <= COLUMNS:
        return "; ".join(lines) + (f" ({size} lines{each})" if most > len(lines) else "")
    commands = [words for words in common.lines.values() if words[:1] == ("nv",)]
    if actions := [line for line in lines if line.startswith("nv action ")]:
        return f"{size} lines{each}, with {'; '.join(actions)}"
    if topics := Counter(word for words in commands for word in words[2:3]):
        unset = ", some of them `nv unset`" if any("unset" in own[:2] for own in commands) else ""
        return f"{size} lines{each}{unset}: {first_few([t for t, _ in topics.most_common()], 4)}"
    shown = max(1, sum(end <= 1.5 * COLUMNS for end in accumulate(map(len, lines))))
    more = f"; and {len(lines) - shown:,} more" if lines[shown:] else ""
    return "; ".join(lines[:shown]) + more


def _by_cause(remarks: Sequence[Remark]) -> Iterator[_Group]:
    alike: dict[Hashable, list[Remark]] = defaultdict(list)
    for remark in remarks:
        alike[_cause(remark)].append(remark)
    for first, *others in sorted(alike.values(), key=len, reverse=True):
        devices = sorted({first.device, *(other.device for other in others)})
        if all(other.text == first.text for other in others):
            yield _Group(devices, first.text)
        elif len(devices) > 1:
            yield _Group(devices, f"such as {first.device or 'this'}: {first.text}")
        else:
            yield _Group(devices, f"{first.text} ({len(others):,} more like it)")


def _cause(remark: Remark) -> Hashable:
    """A refusal is known by its kind of word, since each lists the device's own losses."""
    if remark.words:
        return frozenset(re.sub(r".*:|-[0-9a-f]{8}$|[0-9]+", "", word) for word in remark.words)
    text = remark.text.replace(remark.device, "*") if remark.device else remark.text
    return frozenset(word for word in _parsed(text)[0] if word != "*")


def _names(devices: Sequence[str], width: int) -> str:
    if not (named := [device for device in devices if device != SITE]):
        return ""
    return host_ranges(named, width) + (f" ({len(named):,}): " if len(named) > 1 else ": ")


def _wrapped(text: str, indent: str, rows: int) -> list[str]:
    return textwrap.wrap(
        text,
        COLUMNS,
        initial_indent=indent,
        subsequent_indent=_INDENT,
        break_on_hyphens=False,
        max_lines=rows,
        placeholder=" ... (see the details)",
    )


def _fitted(groups: Sequence[_Group], most: int, rows: int) -> Iterator[str]:
    for group in groups[:most]:
        names = printable(_names(group.devices, _NAMES_WIDTH))
        text = printable(group.text[: rows * COLUMNS])
        if len(names) > COLUMNS / 3 and len(f"  {names}{text}") > COLUMNS and rows > 2:
            yield from _wrapped(names, "  ", 1)
            yield from _wrapped(text, _INDENT, rows - 1)
        else:
            yield from _wrapped(names + text, "  ", rows)
    if rest := groups[most:]:
        devices = counted(len({device for group in rest for device in group.devices}), "device")
        yield f"  and {len(rest):,} more, on {devices} (see the details)"
