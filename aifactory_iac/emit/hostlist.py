"""Slurm's short form of a list of names: `n[01-18,20]`."""

import re
from collections.abc import Iterable
from itertools import groupby

# Slurm's manual allows a range only at a name's end, and a long number would overflow in it.
_NUMBERED = re.compile(r"(.*[^0-9])([0-9]{1,9})")


def hostlist(names: Iterable[str]) -> str:
    """It keeps their order, by which Slurm pairs names with addresses."""
    parts = []
    for (stem, numbered), alike in groupby(map(_split, names), lambda n: (n[0], bool(n[1]))):
        numbers = [number for _, number in alike]
        if numbered and len(numbers) > 1:
            parts.append(f"{stem}[{_ranges(numbers)}]")
        else:
            parts += (stem + number for number in numbers)
    return ",".join(parts)


def _split(name: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def _ranges(numbers: list[str]) -> str:
    runs: list[list[str]] = []
    for number in numbers:
        # A range is padded to the width of its first number.
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in runs)
