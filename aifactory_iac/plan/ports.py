"""The names of front-panel ports."""

import re
from functools import cache
from typing import NamedTuple

_NAME = re.compile(r"swp([1-9][0-9]{0,2})(?:s([0-7]))?")


class FrontPort(NamedTuple):
    cage: int
    lane: int | None
    """Its place in a split cage."""


@cache
def front_port(name: str) -> FrontPort | None:
    parts = _NAME.fullmatch(name)
    return FrontPort(int(parts[1]), int(parts[2]) if parts[2] else None) if parts else None


@cache
def port_names(cage: int, split: int) -> tuple[str, ...]:
    return (f"swp{cage}",) if split == 1 else tuple(f"swp{cage}s{lane}" for lane in range(split))
