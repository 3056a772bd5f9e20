"""The names of front-panel ports, as each operating system writes them."""

import re
from functools import cache
from typing import NamedTuple

from aifactory_iac.catalog import SwitchModel

_CUMULUS = re.compile(r"swp([1-9][0-9]{0,2})(?:s([0-7]))?")
_INFINIBAND = {
    "mlnx-os": ("IB1/{}/{}", re.compile(r"IB1/([1-9][0-9]{0,2})/([1-8])")),
    "nvos": ("sw{}p{}", re.compile(r"sw([1-9][0-9]{0,2})p([1-8])")),
}


class FrontPort(NamedTuple):
    cage: int
    lane: int | None
    """Its place in a split cage, from 0."""


@cache
def front_port(name: str, system: str = "cumulus") -> FrontPort | None:
    if system in _INFINIBAND:
        parts = _INFINIBAND[system][1].fullmatch(name)
        return FrontPort(int(parts[1]), int(parts[2]) - 1) if parts else None
    parts = _CUMULUS.fullmatch(name)
    return FrontPort(int(parts[1]), int(parts[2]) if parts[2] else None) if parts else None


@cache
def port_names(cage: int, split: int, system: str) -> tuple[str, ...]:
    if system in _INFINIBAND:
        return tuple(_INFINIBAND[system][0].format(cage, lane + 1) for lane in range(split))
    return (f"swp{cage}",) if split == 1 else tuple(f"swp{cage}s{lane}" for lane in range(split))


def port_number(model: SwitchModel, name: str) -> int:
    """An InfiniBand port as the subnet manager counts it, from 1."""
    place = front_port(name, model.system)
    assert place is not None
    return (place.cage - 1) * max(model.cages[0].splits.values()) + (place.lane or 0) + 1
