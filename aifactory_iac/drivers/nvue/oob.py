"""The way from where a run is to the management ports behind a switch."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import health
from aifactory_iac.drivers.nvue.client import connect
from aifactory_iac.drivers.polling import poll_until

_CONNECT_SECONDS = 3


class ManagementPort(NamedTuple):
    name: str
    host: str
    port: int

    def answers(self) -> bool:
        with suppress(OSError), socket.create_connection(self[1:], _CONNECT_SECONDS):
            return True
        return False


@dataclass(frozen=True)
class Downstream:
    """What a change of one switch could cut off."""

    oob_leaves: Sequence[Endpoint] = ()
    """Each reaches the admin servers' leaves only while it has EVPN routes."""
    ports: Sequence[ManagementPort] = ()

    def __bool__(self) -> bool:
        return bool(self.oob_leaves or self.ports)

    def reached(self) -> "Downstream":
        leaves = [leaf for leaf in self.oob_leaves if _has_routes(leaf)]
        return Downstream(leaves, [port for port in self.ports if port.answers()])

    def cut_off(self, seconds: float) -> list[str]:
        """The names of those that are not back in `seconds`."""

        def missing() -> list[str]:
            names = [leaf.name for leaf in self.oob_leaves if not _has_routes(leaf)]
            return names or [port.name for port in self.ports if not port.answers()]

        return poll_until(missing, lambda names: not names, seconds)


def _has_routes(leaf: Endpoint) -> bool:
    with suppress(DeviceError), connect(leaf) as client:
        return any(map(health.brings_evpn_routes, health.established(client, "default").values()))
    return False
