"""Which NVLink switch tray asks for ZTP from which address."""

from collections.abc import Iterator

from aifactory_iac.catalog import Appliance
from aifactory_iac.emit.folder import File
from aifactory_iac.intent.nvlink import trays
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Plan


def files(plan: Plan) -> Iterator[File]:
    """NVOS asks on all of its management ports, and goes on with the first that is answered."""
    rows = [
        f"{dotted_quad(plan.oob_address(tray.name, port).ip)},{tray.name},{tray.id}\n"
        for tray in trays(plan)
        if isinstance(tray.chassis, Appliance)
        for port, kind in tray.chassis.management.items()
        if kind == "host"
    ]
    if rows:
        yield File("provisioning/nvlink-trays.csv", "".join(["address,tray,id\n", *rows]))
