"""The plan as CSV tables.

No cell can start a spreadsheet formula: every text in them starts with a letter or a digit.
"""

import csv
import io
from collections.abc import Iterable, Iterator

from aifactory_iac.emit.folder import File
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Plan

Rows = Iterator[tuple[object, ...]]


def files(plan: Plan) -> Iterator[File]:
    for name, columns, rows in (
        ("devices", "name,role,model,network,plane,unit,rack,rack_unit,pod,asn", _devices),
        ("cables", "label,network,plane,rail,a_device,a_port,b_device,b_port,gbps", _cables),
        ("addresses", "device,interface,network,kind,vrf,vlan,address", _addresses),
        ("subnets", "network,purpose,vrf,vlan,vni,prefix,gateway", _subnets),
    ):
        yield File(f"plan/{name}.csv", _table(columns, rows(plan)))


def _table(columns: str, rows: Iterable[tuple[object, ...]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns.split(","))
    writer.writerows(rows)
    return text.getvalue()


def _devices(plan: Plan) -> Rows:
    for d in plan.devices:
        asn = plan.routers[d.name].asn if d.name in plan.routers else ""
        place = (d.plane or "", d.unit or "", d.rack, d.rack_unit, d.pod)
        yield d.name, d.role, d.model, d.network, *place, asn


def _cables(plan: Plan) -> Rows:
    for c in plan.cables:
        ends = (c.a_device, c.a_port, c.b_device, c.b_port)
        yield c.label, c.network, c.plane or "", c.rail or "", *ends, c.gbps


def _addresses(plan: Plan) -> Rows:
    for device in plan.devices:
        for a in plan.addresses_of[device.name]:
            s = a.subnet
            yield a.device, a.interface, s.network, a.kind, s.vrf, s.vlan or "", a.cidr


def _subnets(plan: Plan) -> Rows:
    for s in plan.subnets:
        gateway = dotted_quad(s.gateway) if s.gateway else ""
        yield s.network, s.purpose, s.vrf, s.vlan or "", s.vni or "", s.prefix, gateway
