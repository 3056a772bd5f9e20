"""What a switch knows of its ports: their links, and who is on them."""

import time
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Protocol

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.lab.dataplane.neighbours import speaks_lldp
from aifactory_iac.lab.wiring import Port, Wiring

# The smallest rate that a switch can show, which stands for none.
_CLEAN = {"effective-errors": 0, "effective-ber": "15E-255", "symbol-errors": 0}

Listening = Callable[[str], Mapping[str, Tree]]
"""For a switch, the neighbours on each port that has a real LLDP daemon."""


class Configured(Protocol):
    is_on: bool
    applied: Tree


class Ports:
    def __init__(
        self, wiring: Wiring, switches: Mapping[str, Configured], listening: Listening | None
    ) -> None:
        self._wiring, self._switches, self._listening = wiring, switches, listening

    def listing(self, switch: str, *, with_lldp: bool) -> Tree:
        """As `nv show interface` gives it, for the ports that the plan cables."""
        heard = self._listening(switch) if self._listening and with_lldp else {}
        listing = {}
        for cable in self._wiring.plan.cables_of[switch]:
            name = cable.a_port if cable.a_device == switch else cable.b_port
            port, far = (switch, name), self._wiring.far_end[switch, name]
            is_up = self._wiring.carries(port) and self._is_enabled(port) and self._is_enabled(far)
            neighbours = heard.get(name, self._neighbours(far) if is_up else {})
            listing[name] = {
                "type": "swp" if name.startswith("swp") else "eth",
                "link": {
                    "admin-status": "up" if self._is_enabled(port) else "down",
                    "oper-status": "up" if is_up else "down",
                    **({"speed": f"{cable.gbps}G"} if is_up else {}),
                },
                "counters": {"link": {"carrier-transitions": self._wiring.transitions[port]}},
                **({"lldp": {"neighbor": neighbours}} if neighbours else {}),
            }
        return listing

    def health(self, switch: str, port: str) -> Tree | None:
        """A switch with 1G ports is a Spectrum-1, which has no such counters."""
        model = self._wiring.plan.device[switch].chassis
        assert isinstance(model, SwitchModel)
        return _CLEAN if (switch, port) in self._wiring.far_end and not model.radix(1) else None

    def _is_enabled(self, port: Port) -> bool:
        """A switch's port is down until its config names it."""
        if not (switch := self._switches.get(port[0])):
            return True
        settings = at(switch.applied, "interface", port[1])
        return switch.is_on and bool(settings) and "down" not in at(settings, "link", "state")

    def _neighbours(self, far: Port) -> Tree:
        name, port = far
        mac = f"02:{sha256(' '.join(far).encode()).digest()[:5].hex(':')}"
        if switch := self._switches.get(name):
            name = at(switch.applied, "system").get("hostname", name)
            identity = {"name": port, "type": "ifname"}
        elif speaks_lldp(self._wiring.plan.device[name], port):
            identity = {"name": mac, "type": "mac"}
        else:
            return {}
        neighbour = {
            "age": int(time.monotonic() - self._wiring.plugged_at(far)),
            "chassis": {"chassis-id": mac, "system-name": name},
            "port": {**identity, "description": port, "ttl": 120},
        }
        return {name: neighbour}
