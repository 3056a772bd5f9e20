"""One NVL72 rack of the lab, and the driver's view of it."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

from aifactory_iac.common.passwords import new_site_secret
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Options, Rack, Settings, converge
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.intent.inventory import site_variables
from aifactory_iac.lab.devices import Lab

SECRET, BY_HAND = new_site_secret(), "Typed-by-hand-1"
FIRST, FIFTH, LAST = (f"t-u001-nvlink-switch0{number}" for number in (1, 5, 9))


@dataclass
class LabRack:
    lab: Lab

    @property
    def trays(self):
        return self.lab.controllers.trays

    @property
    def settings(self):
        return Settings(**site_variables(self.lab.plan)["aifactory_nvlink"])

    def rack(self, secret=SECRET, old="", site="t"):
        trays = [
            Endpoint(
                *(name, "127.0.0.1", self.lab.listeners[name].port, "admin", secret),
                trust=Trust(Mode.INSECURE),
                identities=(f"{site}/{self.lab.plan.device[name].id}",),
                old_password=old,
                reattempt_seconds=0,
            )
            for name in self.trays
        ]
        return Rack("r1", trays)

    def converge(self, rack=None, topology=None, seconds=20, **options):
        settings = self.settings if topology is None else replace(self.settings, topology=topology)
        return converge(rack or self.rack(), settings, Options(seconds=seconds, **options))

    def starts(self):
        return {
            name: tray.cluster.starts for name, tray in self.trays.items() if tray.cluster.starts
        }

    def writes(self):
        return sum(tray.writes for tray in self.trays.values())


@contextmanager
def lab_rack(plan, secret=SECRET):
    with Lab(plan, "password", tray_secret=secret) as lab:
        yield LabRack(lab)
