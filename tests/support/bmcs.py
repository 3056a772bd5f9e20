"""Single BMCs for tests of the drivers."""

from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.redfish import Options, Settings, Timing, converge
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.lab.redfish import api
from aifactory_iac.lab.redfish.accounts import FACTORY_PASSWORD
from aifactory_iac.lab.redfish.bmc import Bmc
from aifactory_iac.lab.server import Server, self_signed

PASSWORD = "N3w {{ 1 }} 'pä\":ss"
TIMING = Timing(task=10, shutdown=0.2, boot=0.5)
IDENTITY = self_signed("bmc")


class Served:
    """`meddle` may answer a request in the BMC's place, or drop it by returning None."""

    def __init__(self, server, mockup, name, pins):
        self.bmc, self.server, self.requests = Bmc(mockup), server, []
        self.store, self.quirks, self.accounts = self.bmc.store, self.bmc.quirks, self.bmc.accounts
        self.meddle = lambda request, answer: answer()
        port = server.serve(self.answer, IDENTITY.context)
        self.records = pins / "records"
        trust = Trust(Mode.PIN_NEW, pins=pins)
        user = self.accounts.administrator
        self.endpoint = Endpoint(name, "127.0.0.1", port, user, PASSWORD, trust, timeout=20)

    def answer(self, request):
        self.requests.append(request)
        return self.meddle(request, partial(api.answer, self.bmc, request))

    def converge(self, settings=None, password=PASSWORD, **options):
        defaults = {"old_password": FACTORY_PASSWORD, "timing": TIMING, "records": self.records}
        options = Options(**defaults | options)
        return converge(replace(self.endpoint, password=password), settings or Settings(), options)

    def commissioned(self):
        self.accounts.passwords[self.endpoint.username] = PASSWORD
        self.accounts.must_change.clear()
        return self

    def boot(self):
        """As when someone restarts the host."""
        self.bmc.act("#ComputerSystem.Reset", {"ResetType": "ForceRestart"})

    def writes(self):
        """The requests that could change something, sessions aside."""
        return [r for r in self.requests if r.method != "GET" and "Sessions" not in r.path]


@contextmanager
def serving(trees, pins):
    with closing(Server()) as server:
        yield lambda tree: Served(server, trees(tree), tree, pins)


def commission(lab):
    """A lab's controllers on the site's password, and their hosts on."""
    for bmc in lab.controllers.bmcs.values():
        bmc.accounts.passwords[bmc.accounts.administrator] = lab.controllers.bmc_password
        bmc.accounts.must_change.clear()
        bmc.store.edit(bmc.system)["PowerState"] = "On"
