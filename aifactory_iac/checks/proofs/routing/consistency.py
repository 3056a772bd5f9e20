"""What must be the same on all switches of a network, and what must differ."""

from collections import defaultdict
from collections.abc import Iterator

from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import at
from aifactory_iac.plan import Plan

_VXLAN_PORT = 4789
_VRR_MAC = "00:00:5e:00:01:01"


class Consistency:
    """Takes the configs one at a time. Every kind of switch is among them."""

    def __init__(self, plan: Plan) -> None:
        self._values: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._unusual: list[tuple[tuple[str, str], Outage]] = []
        self._ids = {dotted_quad(router.loopback): name for name, router in plan.routers.items()}

    def add(self, reading: FinalConfig) -> Iterator[Outage]:
        name, path = reading.switch.name, ("router", "bgp", "router-id")
        own = str(reading.value(*path))
        if reading.is_on("router", "bgp") and (other := self._ids.setdefault(own, name)) != name:
            yield reading.outage("router-id", "", f"its router id, {own}, is {other}'s too.", path)
        if not reading.router.vrfs:
            return
        self._note(reading, "vxlan-port", ("nve", "vxlan", "port"), _VXLAN_PORT)
        shared = ("system", "global")
        for svi in (svi for svi in reading.interfaces if svi.startswith("vlan")):
            vrr = ("interface", svi, "ipv4", "vrr")
            choices = (
                (*vrr, "mac-address"),
                (*vrr, "mac-id"),
                (*shared, "fabric-mac"),
                (*shared, "fabric-id"),
            )
            chosen = (
                p for p in choices if reading.value(*p) not in (None, "auto", "none", "fabric-mac")
            )
            if at(reading.config, *vrr):
                self._note(reading, "gateway-mac", next(chosen, choices[2]), _VRR_MAC)

    def _note(self, reading: FinalConfig, what: str, path: NvuePath, usual: object) -> None:
        key, value = (
            (reading.switch.network, what),
            str(reading.value(*path, default=usual)).lower(),
        )
        self._values[key].add(value)
        if value != str(usual):
            message = (
                f"its `{path[-1]}` is {value}, and differs from that of other {key[0]} switches."
            )
            self._unusual.append((key, reading.outage(what, "", message, path)))

    def differences(self) -> Iterator[Outage]:
        return (stop for key, stop in self._unusual if len(self._values[key]) > 1)
