"""Plurals, figures and lists, as messages print them."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import floor

_PLURALS = {"leaf": "leaves", "switch": "switches", "address": "addresses"}
_NAMES_SHOWN = 3


def plural(noun: str) -> str:
    *words, last = noun.split()
    several = _PLURALS.get(last) or (f"{last[:-1]}ves" if last.endswith("lf") else f"{last}s")
    return " ".join([*words, several])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def figure(value: float | Fraction) -> str:
    """Rounded down, so that a near miss never looks like enough."""
    return f"{floor(round(float(value) * 10, 6)) / 10:,.1f}".removesuffix(".0")


def percent(part: int, whole: int) -> str:
    return f"{figure(Fraction(100 * part, whole))}%" if whole else ""


def rounded(value: Fraction) -> float:
    return round(float(value), 3)


def spans(numbers: Iterable[str]) -> list[str]:
    """In their order, with each run as FIRST-LAST. A run is padded to the width of its first."""
    runs: list[list[str]] = []
    for number in numbers:
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return [first if first == last else f"{first}-{last}" for first, last in runs]


def listed(names: Sequence[str]) -> str:
    return first_few(names, _NAMES_SHOWN)


def first_few(things: Sequence[str], most: int) -> str:
    more = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(things[:most]) + more
