"""Figures and lists as the proofs print them."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor

from aifactory_iac.errors import first_few

_NAMES_SHOWN = 3


def figure(value: float | Fraction) -> str:
    """Rounded down, so that a near miss never looks like enough."""
    return f"{floor(round(float(value) * 10, 6)) / 10:,.1f}".removesuffix(".0")


def percent(part: int, whole: int) -> str:
    return f"{figure(Fraction(100 * part, whole))}%" if whole else ""


def rounded(value: Fraction) -> float:
    return round(float(value), 3)


def listed(names: Sequence[str]) -> str:
    return first_few(names, _NAMES_SHOWN)
