"""The errors that reach a user."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]

_FINDINGS_SHOWN = 20
_URL_SECRETS = re.compile(r"(?<=://)[^@\n]{0,200}@(\S{0,200}@)?|(?<=\?)\w{1,40}=\S*")


class AifactoryError(Exception):
    """Base of every error that aifactory raises on purpose."""

    def __reduce__(self) -> tuple[Any, ...]:
        """So that a worker process can hand it over: its message is not what `__init__` takes."""
        return _restored, (type(self), self.args), vars(self)


def _restored(kind: type[AifactoryError], args: tuple[object, ...]) -> AifactoryError:
    return kind.__new__(kind, *args)


class InputError(AifactoryError):
    """Bad input: where it is, what is wrong, and what to do about it."""

    def __init__(
        self,
        cause: str,
        remedy: str,
        *,
        file: Path | None = None,
        line: int | None = None,
        key: KeyPath = (),
    ) -> None:
        self.cause, self.remedy = cause, remedy
        self.file, self.line, self.key = file, line, key
        place = f"{file}:{line}" if file and line else str(file or "")
        heading = ": ".join(filter(None, (place, dotted(key), cause)))
        super().__init__(f"{printable(heading)}\n  {printable(remedy)}")


class DeviceError(AifactoryError):
    """A device that could not be brought to its intent: which, why, and what to do."""

    def __init__(self, device: str, cause: str, remedy: str) -> None:
        self.device, self.cause, self.remedy = device, cause, remedy
        super().__init__(printable(f"{device}: {cause}. {remedy}"))


class Finding(NamedTuple):
    check: str
    message: str


class BrokenPlanError(AifactoryError):
    """A site that is not valid is never written or applied."""

    def __init__(self, findings: Sequence[Finding], acceptable: str = "") -> None:
        """`acceptable` is the name of a finding that a site file may accept."""
        self.findings = tuple(findings)
        lines = [f"  {check}: {message}" for check, message in findings[:_FINDINGS_SHOWN]]
        if len(findings) > _FINDINGS_SHOWN:
            lines.append(f"  and {len(findings) - _FINDINGS_SHOWN:,} more")
        if acceptable:
            lines += ["Correct each one. To keep one on purpose, name it in the site file:"]
            lines += ["  accept:", f"    {acceptable}: the reason"]
        heading = "The plan fails its checks, so nothing was written."
        super().__init__("\n".join(map(printable, [heading, *lines])))


def dotted(key: KeyPath) -> str:
    """`("support", 0, "count")` as `support[0].count`."""
    parts = (f"[{part}]" if isinstance(part, int) else f".{shortened(part)}" for part in key)
    return "".join(parts).removeprefix(".")


def shortened(text: str, limit: int = 60) -> str:
    """Without a URL's user, password and query."""
    text = _URL_SECRETS.sub("...", text)
    return text if len(text) <= limit else f"{text[:limit]}..."


def quoted(value: object) -> str:
    """A user's value, fit for a one-line message."""
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    return "an empty value" if value is None else f"'{shortened(str(value))}'"


def printable(text: str) -> str:
    """Escape control characters, so that input cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def suggest(word: object, choices: Iterable[str]) -> str:
    """A remedy for a word that is not among `choices`."""
    by_folded = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(str(word).lower()[:100], by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:24])}{', ...' if len(names) > 24 else '.'}"
