"""The plan, the bill and the racks' loads as CSV tables.

Every text in them is a name that the site's models have checked: it starts with a letter or a
digit, and has no comma or quote. So no cell needs quoting, and none can start a formula.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.errors import printable
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.group_table import GROUPS, group_rows
from aifactory_iac.outputs.tenant_table import TENANTS, tenant_rows
from aifactory_iac.plan import Plan, Subnet
from aifactory_iac.review.bill import (
    Line,
    bill_by_group,
    bill_of,
    uses_of,
)
from aifactory_iac.review.loads import Load, loads_of, total_load

Rows = Iterator[tuple[str, ...]]
DEVICES = "name,role,model,network,plane,unit,rack,rack_unit,pod,asn,group,tenant,id"
CABLES = "label,network,plane,rail,a_device,a_port,b_device,b_port,gbps"
ADDRESSES = "device,interface,network,kind,vrf,vlan,address"
SUBNETS = "network,purpose,vrf,vlan,vni,prefix,gateway"
# As `_number` writes them: no plane, rail, speed or VLAN is higher.
_SMALL = ("", *map(str, range(1, 4097)))
_STARTS_A_FORMULA = ("=", "+", "-", "@")


def files(plan: Plan) -> Iterator[File]:
    for name, columns, rows in (
        ("devices", DEVICES, device_rows(plan)),
        ("groups", GROUPS, group_rows(plan)),
        ("tenants", TENANTS, tenant_rows(plan)),
        ("cables", CABLES, cable_rows(plan)),
        ("addresses", ADDRESSES, address_rows(plan)),
        ("subnets", SUBNETS, subnet_rows(plan.subnets)),
    ):
        yield File(f"plan/{name}.csv", "\n".join([columns, *map(",".join, rows), ""]))


def device_rows(plan: Plan) -> Rows:
    for d in plan.devices:
        asn = plan.routers[d.name].asn if d.name in plan.routers else 0
        place = (_SMALL[d.plane], _number(d.unit), d.rack, _number(d.rack_unit), str(d.pod))
        # A support or storage server's group is no compute group.
        group = d.group if d.group == d.compute else ""
        yield d.name, d.role, d.model, d.network, *place, _number(asn), group, d.tenant, d.id


def cable_rows(plan: Plan) -> Rows:
    for c in plan.cables:
        a, port, plane, rail = c.a_device, c.a_port, _SMALL[c.plane], _SMALL[c.rail]
        yield f"{a}:{port}", c.network, plane, rail, a, port, c.b_device, c.b_port, _SMALL[c.gbps]


def address_rows(plan: Plan) -> Rows:
    for device in plan.devices:
        for a in plan.addresses_of[device.name]:
            s = a.subnet
            yield a.device, a.interface, s.network, a.kind, s.vrf, _SMALL[s.vlan], a.cidr


def subnet_rows(subnets: Iterable[Subnet]) -> Rows:
    for s in subnets:
        router = dotted_quad(s.gateway) if s.gateway else ""
        yield s.network, s.purpose, s.vrf, _SMALL[s.vlan], _number(s.vni), str(s.prefix), router


def _number(number: int) -> str:
    """0 is an empty cell."""
    return str(number) if number else ""


def bill_files(plan: Plan) -> Iterator[File]:
    yield _table("bom", Line._fields, bill_of(plan))
    shares = ((group, *line) for group, lines in bill_by_group(plan).items() for line in lines)
    yield _table("bom-by-group", ("group", *Line._fields), shares)
    yield _table(
        "bom-by-network",
        ("network", "use", "category", "part", "quantity"),
        ((u.network, u.use, u.part.category, u.part.part, count) for u, count in uses_of(plan)),
    )
    loads = loads_of(plan)
    racks = ((r.name, r.pod, r.x_m, r.y_m, *loads[r.name]) for r in plan.racks)
    yield _table("racks", ("rack", "pod", "x_m", "y_m", *Load._fields), racks)
    yield _table("totals", ("racks", *Load._fields), [(len(plan.racks), *total_load(plan))])


def _table(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> File:
    return File(f"plan/{name}.csv", csv_text(columns, rows))


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *(map(_cell, row) for row in rows)])
    return text.getvalue()


def _cell(value: object) -> object:
    """A description is free text, which a spreadsheet must not take for a formula."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if not isinstance(value, str):
        return value
    text = printable(" ".join(value.split()))
    return f"'{text}" if text.startswith(_STARTS_A_FORMULA) else text
