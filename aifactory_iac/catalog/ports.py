"""The names of ports: a server's in the plan, and a switch's in its operating system."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from aifactory_iac.common.networks import Network

BOND = "bond0"


class System(NamedTuple):
    """A switch's operating system."""

    is_infiniband: bool
    management_port: str
    cage_prefix: str
    lane_mark: str
    first_lane: int
    lane_pattern: str
    """Where it may be empty, a cage that is not split has a name without a lane."""


_CAGE = "([1-9][0-9]{0,2})"


SYSTEMS = {
    "cumulus": System(False, "eth0", "swp", "s", 0, "(?:s([0-7]))?"),
    "mlnx-os": System(True, "mgmt0", "IB1/", "/", 1, "/([1-8])"),
    "nvos": System(True, "eth0", "sw", "p", 1, "p([1-8])"),
}
BOND_PORT_PREFIXES = {Network.NORTH_SOUTH: "ns", Network.STORAGE: "st"}


class FrontPort(NamedTuple):
    cage: int
    lane: int | None
    """Its place in a split cage, from 0."""


@cache
def front_port(name: str, system: str = "cumulus") -> FrontPort | None:
    own = SYSTEMS[system]
    if not (parts := re.fullmatch(f"{own.cage_prefix}{_CAGE}{own.lane_pattern}", name)):
        return None
    return FrontPort(int(parts[1]), int(parts[2]) - own.first_lane if parts[2] else None)


def in_panel_order(ports: Iterable[str]) -> list[str]:
    return sorted(ports, key=lambda port: front_port(port) or ())


@cache
def port_names(cage: int, split: int, system: str) -> tuple[str, ...]:
    own = SYSTEMS[system]
    whole = f"{own.cage_prefix}{cage}"
    if split == 1 and front_port(whole, system):
        return (whole,)
    return tuple(f"{whole}{own.lane_mark}{own.first_lane + lane}" for lane in range(split))


def rail_port(rail: int, plane: int) -> str:
    return f"ew{rail}p{plane}"


def bond_ports(network: Network, count: int) -> list[str]:
    return [f"{BOND_PORT_PREFIXES[network]}{number}" for number in range(1, count + 1)]
