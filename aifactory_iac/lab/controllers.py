"""A lab's BMCs, DPUs and NVLink switch trays, and how each depends on the others."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from hashlib import sha256
from itertools import groupby

from aifactory_iac.errors import InputError, quoted
from aifactory_iac.intent.controllers import Controller, controllers
from aifactory_iac.intent.tree import Tree
from aifactory_iac.lab import nvos
from aifactory_iac.lab.certificates import Identity, self_signed
from aifactory_iac.lab.redfish import api, generic
from aifactory_iac.lab.redfish.bmc import Bmc
from aifactory_iac.lab.redfish.mockups import Mockup
from aifactory_iac.lab.server import Listener, Server, Service
from aifactory_iac.plan import Plan

KINDS = ("node", "support", "nvlink-switch", "dpu")
MOST_CONTROLLERS = 2000

Mockups = Mapping[str, Mockup]
"""By kind."""


class Controllers:
    def __init__(self, password: str, mockups: Mockups) -> None:
        self.bmcs: dict[str, Bmc] = {}
        self.trays: dict[str, nvos.Tray] = {}
        self.bmc_password = f"Lab-{sha256(password.encode()).hexdigest()[:12]}"
        """Of a length that every BMC takes."""
        self._password, self._mockups = password, mockups
        self._racks_with_nmx: set[str] = set()

    def rack(self, plan: Plan, server: Server) -> dict[str, Listener]:
        """Serve what is new, a whole rack at a time, for as long as the lab has room."""
        listeners = {}
        by_rack = sorted(controllers(plan), key=lambda c: (c.device.pod, c.device.rack))
        for _, members in groupby(by_rack, lambda c: c.device.rack):
            new = [controller for controller in members if controller.name not in self.bmcs]
            if len(self.bmcs) + len(new) > MOST_CONTROLLERS:
                break
            for _, of_one_device in groupby(new, lambda c: c.device.name):
                for name, service in self._machine(plan, list(of_one_device)):
                    port = server.serve(service, self._identity.context)
                    listeners[name] = Listener(port, self._identity.certificate)
        return listeners

    def set_failed(self, name: str, part: str, failed: bool) -> None:
        if name in self.trays and part == nvos.NMX_C:
            self.trays[name].nmx_has_failed = failed
        elif part:
            remedy = f"Name it alone, or as TRAY:{nvos.NMX_C}."
            raise InputError(f"{name} has no part {quoted(part)} that can fail", remedy)
        else:
            (self.trays.get(name) or self.bmcs[name]).is_dead = failed

    def states(self) -> dict[str, Tree]:
        devices: dict[str, Bmc | nvos.Tray] = {**self.bmcs, **self.trays}
        return {name: devices[name].status() for name in sorted(devices)}

    @cached_property
    def _identity(self) -> Identity:
        """One for all, which keeps a lab quick to start."""
        return self_signed("bmc")

    def _machine(self, plan: Plan, members: list[Controller]) -> Iterator[tuple[str, Service]]:
        device = members[0].device
        for controller in members:
            kind = "dpu" if controller.kind == "dpu" else device.role
            asked = plan.site.bmcs.of_role(kind)
            tree = self._mockups.get(kind) or generic.tree(kind, controller.address, asked)
            bmc = self.bmcs[controller.name] = Bmc(tree)
            yield controller.name, partial(api.answer, bmc)
        own = [self.bmcs[c.name] for c in members if c.kind == "bmc"]
        for bmc in own:
            bmc.cards = [self.bmcs[c.name] for c in members if c.kind == "dpu"]
        if own and device.role == "nvlink-switch":
            has_cluster = device.rack not in self._racks_with_nmx
            self._racks_with_nmx.add(device.rack)
            tray = self.trays[device.name] = nvos.Tray(own[0], self._password, has_cluster)
            yield device.name, tray.answer
