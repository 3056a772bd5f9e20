"""What the page's scripts read of the plan, as JSON."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from netaddr import IPRange

from aifactory_iac.catalog import Chassis, SwitchModel
from aifactory_iac.catalog.ports import port_names
from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.outputs.report.encoding import Column, Encoder, Kind, object_json
from aifactory_iac.plan import Network, Plan
from aifactory_iac.review import summary
from aifactory_iac.review.bill import loads_of

_MOST_PLAIN_LINKS = 5000
"""Up to here, each row is a line that a Git diff shows."""


class Block(NamedTuple):
    """A run of addresses with one purpose."""

    first: int
    last: int
    label: str
    network: str
    purpose: str
    vrf: str = ""
    vlan: int = 0
    vni: int = 0
    gateway: int = 0
    rail: int = 0


def data_of(plan: Plan) -> dict[str, str]:
    table = Encoder(plan.devices, pack=len(plan.cables) > _MOST_PLAIN_LINKS).table
    asns = {name: router.asn for name, router in plan.routers.items()}
    loads = loads_of(plan)
    return {
        "site": object_json(_site(plan)),
        "racks": table(
            plan.racks,
            name=Column.of("name"),
            height=Column.of("budget.height_u"),
            powerBudget=Column.of("budget.power_kw"),
            weightBudget=Column.of("budget.weight_kg"),
            pod=Column.of("pod"),
            x=Column.of("x_m"),
            y=Column.of("y_m"),
            power=Column(lambda rack: loads[rack.name].power_kw),
            weight=Column(lambda rack: loads[rack.name].weight_kg),
            heatToAir=Column(lambda rack: loads[rack.name].heat_to_air_kw),
            heatToLiquid=Column(lambda rack: loads[rack.name].heat_to_liquid_kw),
        ),
        "devices": table(
            plan.devices,
            **_plain_columns("name role model network plane pod unit rack"),
            rackUnit=Column.of("rack_unit"),
            asn=Column(lambda device: asns.get(device.name, 0)),
        ),
        "cables": table(
            plan.cables,
            a=Column.of("a_device", Kind.DEVICE),
            aPort=Column.of("a_port"),
            b=Column.of("b_device", Kind.DEVICE),
            bPort=Column.of("b_port"),
            **_plain_columns("gbps network purpose rail"),
        ),
        "addresses": table(
            # The two ends of a link, taken in turn, would hide that both count up.
            sorted(plan.addresses, key=attrgetter("kind")),
            device=Column.of("device", Kind.DEVICE),
            **_plain_columns("interface kind"),
            ip=Column.of("ip", Kind.IP),
            length=Column.of("subnet.prefix.length"),
            network=Column.of("subnet.network"),
            vrf=Column.of("subnet.vrf"),
            vlan=Column.of("subnet.vlan"),
        ),
        "blocks": table(
            sorted(_blocks(plan), key=lambda block: (block.first, -block.last)),
            **_plain_columns("label network purpose vrf vlan vni rail"),
            **{name: Column.of(name, Kind.IP) for name in ("first", "last", "gateway")},
        ),
    }


def _plain_columns(names: str) -> dict[str, Column]:
    return {name: Column.of(name) for name in names.split()}


def _site(plan: Plan) -> Tree:
    roles = dict.fromkeys([*(device.role for device in plan.devices), "switch", "border leaf"])
    [compute] = plan.compute_groups
    adapters = compute.server.east_west
    return {
        "planes": compute.planes,
        "rails": adapters.count if adapters else 0,
        "rackWidth": plan.site.floor.rack_width_m,
        "rowPitch": plan.site.floor.row_pitch_m,
        "pools": [
            {"network": network, "first": prefix.first, "last": prefix.last}
            for network, prefix, _ in plan.pools
        ],
        "models": {model: _model(chassis) for model, chassis in _chassis(plan).items()},
        "nouns": {
            role: [summary.counted_equipment(count, role).partition(" ")[2] for count in (1, 2)]
            for role in roles
        },
    }


def _chassis(plan: Plan) -> dict[str, Chassis]:
    return {device.model: device.chassis for device in plan.devices}


def _model(chassis: Chassis) -> Tree:
    model: Tree = {"height": chassis.height_u, "power": chassis.power_kw}
    if isinstance(chassis, SwitchModel):
        model["cages"] = sum(run.count for run in chassis.cages)
        model["cagePrefix"] = port_names(0, 1, chassis.system)[0].partition("0")[0]
    return model


def _blocks(plan: Plan) -> Iterator[Block]:
    """Subnets, with each rail in place of its links' /31s, and what else takes room."""
    east_west, north_south = Network.EAST_WEST, Network.NORTH_SOUTH
    rail_vrf = ""
    for network, _, purpose, vrf, prefix, gateway, vlan, vni, _ in plan.subnets:
        if prefix.length == 31 and network is east_west:
            rail_vrf = vrf
        else:
            yield Block(*_extent(prefix), network, purpose, vrf, vlan, vni, gateway)
    for plane, rail, prefix in plan.rails:
        yield Block(*_extent(prefix), east_west, f"plane {plane} rail {rail}", rail_vrf, rail=rail)
    for reserved in plan.site.pools.reserved:
        yield Block(*_extent(reserved), "", "reserved")
    if cluster := plan.kubernetes:
        yield Block(*_extent(cluster.pod_subnet), north_south, "Kubernetes pods")
        yield Block(*_extent(cluster.service_subnet), north_south, "Kubernetes services")
        yield Block(*_extent(Prefix(cluster.api_address, 32)), north_south, "Kubernetes API")
        if own := cluster.load_balancers:
            yield Block(
                *_extent(IPRange(own[0], own[-1])), north_south, "Kubernetes load balancers"
            )


def _extent(addresses: Prefix | IPRange) -> tuple[int, int, str]:
    is_one = isinstance(addresses, IPRange) and addresses.size == 1
    first, last = addresses.first, addresses.last
    return first, last, dotted_quad(first) if is_one else str(addresses)
