"""The plan as CSV tables.

Every text in them is a name that the site's models have checked: it starts with a letter or a
digit, and has no comma or quote. So no cell needs quoting, and none can start a formula.
"""

from collections.abc import Iterator

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.outputs.files import File
from aifactory_iac.plan import Plan

Rows = Iterator[tuple[str, ...]]


def files(plan: Plan) -> Iterator[File]:
    for name, columns, rows in (
        ("devices", "name,role,model,network,plane,unit,rack,rack_unit,pod,asn,id", _devices),
        ("cables", "label,network,plane,rail,a_device,a_port,b_device,b_port,gbps", _cables),
        ("addresses", "device,interface,network,kind,vrf,vlan,address", _addresses),
        ("subnets", "network,purpose,vrf,vlan,vni,prefix,gateway", _subnets),
    ):
        yield File(f"plan/{name}.csv", "\n".join([columns, *map(",".join, rows(plan)), ""]))


class _Numbers(dict[int, str]):
    """A number's text, made once. 0 is an empty cell."""

    def __missing__(self, number: int) -> str:
        text = self[number] = str(number or "")
        return text


def _devices(plan: Plan) -> Rows:
    cell = _Numbers()
    for d in plan.devices:
        asn = plan.routers[d.name].asn if d.name in plan.routers else 0
        place = (cell[d.plane], cell[d.unit], d.rack, cell[d.rack_unit], str(d.pod))
        yield d.name, d.role, d.model, d.network, *place, cell[asn], d.id


def _cables(plan: Plan) -> Rows:
    cell = _Numbers()
    for cable in plan.cables:
        network, _, a, a_port, b, b_port, gbps, plane, rail = cable
        yield cable.label, network, cell[plane], cell[rail], a, a_port, b, b_port, cell[gbps]


def _addresses(plan: Plan) -> Rows:
    cell = _Numbers()
    for device in plan.devices:
        for address in plan.addresses_of[device.name]:
            name, interface, kind, _, subnet = address
            yield name, interface, subnet.network, kind, subnet.vrf, cell[subnet.vlan], address.cidr


def _subnets(plan: Plan) -> Rows:
    cell = _Numbers()
    for network, _, purpose, vrf, prefix, gateway, vlan, vni, _ in plan.subnets:
        router = dotted_quad(gateway) if gateway else ""
        yield network, purpose, vrf, cell[vlan], cell[vni], str(prefix), router
