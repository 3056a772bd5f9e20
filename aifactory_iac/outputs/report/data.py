"""What the page's scripts read of the plan, as JSON: a line for each row, or packed by column."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter, sub
from typing import Any, NamedTuple, TypeVar

from netaddr import IPRange

from aifactory_iac.catalog import Chassis, SwitchModel
from aifactory_iac.catalog.ports import SYSTEMS
from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.common.wording import plural
from aifactory_iac.outputs.report.work import Work
from aifactory_iac.plan import Device, Network, Plan, SubnetKind
from aifactory_iac.review.loads import loads_of
from aifactory_iac.review.summary import noun_of, of_group
from aifactory_iac.review.tenants import gpus_in

Value = TypeVar("Value", bound=Hashable)
Copy = tuple[int, int]
"""How far back to start, and how many values to take. It may run into its own output."""

_SHORTEST_COPY = 4
# Comparing more at once costs more in slicing than it saves in steps.
_LONGEST_STRIDE = 4096
_MOST_PLAIN_LINKS = 5000
"""Up to here, each row is a line that a Git diff shows."""


class Kind(StrEnum):
    VALUE = "value"
    IP = "ip"
    DEVICE = "device"
    """A device's name."""


class Column(NamedTuple):
    cells: Callable[[Sequence[Any]], Iterable[Any]]
    kind: Kind = Kind.VALUE

    @classmethod
    def of(cls, attribute: str, kind: Kind = Kind.VALUE) -> "Column":
        return cls(partial(map, attrgetter(attribute)), kind)

    @classmethod
    def by(cls, cell: Callable[[Any], Any]) -> "Column":
        return cls(partial(map, cell))


class Encoder:
    def __init__(self, devices: Sequence[Device], *, pack: bool) -> None:
        self._number_of = {device.name: number for number, device in enumerate(devices)}
        self._pack = pack

    def table(self, rows: Sequence[object], /, **columns: Column) -> str:
        kinds = _json({name: column.kind for name, column in columns.items()})
        if self._pack:
            key, lines = "packed", [self._packed(rows, column) for column in columns.values()]
        else:
            cells = (_plain(rows, column) for column in columns.values())
            key, lines = "rows", list(map(_json, zip(*cells, strict=True)))
        return f'{{"columns":{kinds},"{key}":[\n' + ",\n".join(lines) + "\n]}"

    def _packed(self, rows: Sequence[object], column: Column) -> str:
        cells = column.cells(rows)
        if column.kind is Kind.DEVICE:
            cells = map(self._number_of.__getitem__, cells)
        values = cells if isinstance(cells, list) else list(cells)
        return _json(list(packed(values if column.kind is Kind.VALUE else steps(values))))


def object_json(members: Tree) -> str:
    return "{\n" + ",\n".join(f"{_json(k)}:{_json(v)}" for k, v in members.items()) + "\n}"


def _plain(rows: Sequence[object], column: Column) -> list[object]:
    cells = column.cells(rows)
    return list(map(dotted_quad, cells) if column.kind is Kind.IP else cells)


_encode = json.JSONEncoder(separators=(",", ":")).encode


def _json(value: object) -> str:
    # Without a `<`, no text can end the element or open a comment in it.
    return _encode(value).replace("<", "\\u003c")


def steps(numbers: Sequence[int]) -> list[int]:
    """Each number less the one before, which makes counting up a repetition."""
    return [*numbers[:1], *map(sub, numbers[1:], numbers)]


def packed(values: Sequence[Value]) -> Iterator[Value | Copy]:
    last_seen: dict[tuple[Value, ...], int] = {}
    at = 0
    while at < len(values):
        opening = tuple(values[at : at + _SHORTEST_COPY])
        earlier = last_seen.get(opening)
        last_seen[opening] = at
        if earlier is None:
            yield values[at]
            at += 1
        else:
            length = _shared_length(values, earlier, at)
            yield at - earlier, length
            at += length


def _shared_length(values: Sequence[Value], earlier: int, later: int) -> int:
    """By slices that grow while they match and shrink when they do not."""
    length, stride = _SHORTEST_COPY, 16
    while stride:
        first, second = earlier + length, later + length
        if values[first : first + stride] == values[second : second + stride] and (
            second + stride <= len(values)
        ):
            length += stride
            stride = min(stride * 2, _LONGEST_STRIDE)
        else:
            stride //= 2
    return length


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


def data_of(plan: Plan, work: Work | None) -> dict[str, str]:
    table = Encoder(plan.devices, pack=len(plan.cables) > _MOST_PLAIN_LINKS).table
    asns = {name: router.asn for name, router in plan.routers.items()}
    loads = loads_of(plan)
    of_devices = {"tenant": Column.of("tenant")} if plan.tenants else {}
    of_cables = {}
    if work:
        of_devices["tasks"] = Column.by(lambda device: " ".join(work.devices.get(device.name, ())))
        of_cables["task"] = Column.by(lambda cable: work.cables.get(cable.label, ""))
    return {
        "site": object_json(_site(plan) | {"work": work and _work(work)}),
        "racks": table(
            plan.racks,
            name=Column.of("name"),
            height=Column.of("budget.height_u"),
            powerBudget=Column.of("budget.power_kw"),
            weightBudget=Column.of("budget.weight_kg"),
            pod=Column.of("pod"),
            x=Column.of("x_m"),
            y=Column.of("y_m"),
            power=Column.by(lambda rack: loads[rack.name].power_kw),
            weight=Column.by(lambda rack: loads[rack.name].weight_kg),
            heatToAir=Column.by(lambda rack: loads[rack.name].heat_to_air_kw),
            heatToLiquid=Column.by(lambda rack: loads[rack.name].heat_to_liquid_kw),
        ),
        "devices": table(
            plan.devices,
            **_plain_columns("name role model network plane pod unit rack"),
            group=Column.of("compute"),
            rackUnit=Column.of("rack_unit"),
            asn=Column.by(lambda device: asns.get(device.name, 0)),
            **of_devices,
        ),
        "cables": table(
            plan.cables,
            # For the two long tables, a comprehension is quicker than `Column.of`.
            a=Column(lambda cables: [c.a_device for c in cables], Kind.DEVICE),
            aPort=Column(lambda cables: [c.a_port for c in cables]),
            b=Column(lambda cables: [c.b_device for c in cables], Kind.DEVICE),
            bPort=Column(lambda cables: [c.b_port for c in cables]),
            gbps=Column(lambda cables: [c.gbps for c in cables]),
            network=Column(lambda cables: [c.network for c in cables]),
            purpose=Column(lambda cables: [c.purpose for c in cables]),
            rail=Column(lambda cables: [c.rail for c in cables]),
            **of_cables,
        ),
        "addresses": table(
            # The two ends of a link, taken in turn, would hide that both count up.
            sorted(plan.addresses, key=attrgetter("kind")),
            device=Column(lambda rows: [a.device for a in rows], Kind.DEVICE),
            interface=Column(lambda rows: [a.interface for a in rows]),
            kind=Column(lambda rows: [a.kind for a in rows]),
            ip=Column(lambda rows: [a.ip for a in rows], Kind.IP),
            length=Column(lambda rows: [a.subnet.prefix.length for a in rows]),
            network=Column(lambda rows: [a.subnet.network for a in rows]),
            vrf=Column(lambda rows: [a.subnet.vrf for a in rows]),
            vlan=Column(lambda rows: [a.subnet.vlan for a in rows]),
        ),
        "tenants": table(
            plan.tenants,
            **_plain_columns("name id scheduler"),
            vrf=Column.of("vrf.name"),
            vni=Column.of("vrf.vni"),
            uplinkVlan=Column.of("vlans.uplink"),
            gpus=Column.by(lambda tenant: gpus_in(plan, tenant.nodes)),
            uplinks=Column.by(lambda tenant: " ".join(cable.label for cable in tenant.uplinks)),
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
    return {
        "groups": [
            {
                "name": compute.name,
                "architecture": compute.architecture.id,
                "description": compute.architecture.description,
                "gpus": compute.gpus,
                "planes": compute.planes,
                "rails": compute.rails,
                "pods": list(compute.numbering.pods),
            }
            for compute in plan.compute_groups
        ],
        "rackWidth": plan.site.floor.rack_width_m,
        "rowPitch": plan.site.floor.row_pitch_m,
        "pools": [
            {"network": network, "first": prefix.first, "last": prefix.last}
            for network, prefix, _ in plan.pools
        ],
        "models": {model: _model(chassis) for model, chassis in _chassis(plan).items()},
        "nouns": {role: [noun_of(role), plural(noun_of(role))] for role in roles},
    }


def _work(work: Work) -> Tree:
    leaving = [[row[key] for key in ("name", "model", "rack", "rack_unit")] for row in work.leaving]
    return {"title": work.title, "leaving": leaving}


def _chassis(plan: Plan) -> dict[str, Chassis]:
    return {device.model: device.chassis for device in plan.devices}


def _model(chassis: Chassis) -> Tree:
    model: Tree = {"height": chassis.height_u, "power": chassis.power_kw}
    if isinstance(chassis, SwitchModel):
        model["cages"] = sum(run.count for run in chassis.cages)
        model["cagePrefix"] = SYSTEMS[chassis.system].cage_prefix
    return model


def _blocks(plan: Plan) -> Iterator[Block]:
    """Subnets, with each rail in place of its links' /31s, and what else takes room."""
    east_west, north_south = Network.EAST_WEST, Network.NORTH_SOUTH
    rail_vrf = ""
    for s in plan.subnets:
        if s.prefix.length == 31 and s.network is east_west:
            rail_vrf = "each owner's" if plan.tenants else s.vrf
        elif s.kind is not SubnetKind.TENANT_MANAGEMENT:
            yield Block(*_extent(s.prefix), s.network, s.purpose, s.vrf, s.vlan, s.vni, s.gateway)
    yield from _tenants_blocks(plan) if plan.tenants else ()
    for group, plane, rail, addresses in _rails(plan):
        purpose = of_group(f"plane {plane} rail {rail}", group if plan.compute_groups[1:] else "")
        yield Block(*_extent(addresses), east_west, purpose, rail_vrf, rail=rail)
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


def _tenants_blocks(plan: Plan) -> Iterator[Block]:
    for tenant in plan.tenants:
        for network, block in tenant.blocks.items():
            yield Block(*_extent(block), network, f"block of {tenant.name}", tenant.vrf.name)
    in_order = sorted(
        (s for s in plan.subnets if s.network is Network.OOB), key=attrgetter("prefix")
    )
    for kind, run in groupby(in_order, key=attrgetter("kind")):
        if kind is SubnetKind.TENANT_MANAGEMENT:
            links = list(run)
            span = IPRange(links[0].prefix.first, links[-1].prefix.last)
            purpose = "management ports of tenants' nodes, a /30 each"
            yield Block(*_extent(span), Network.OOB, purpose, links[0].vrf)


def _rails(plan: Plan) -> Iterator[tuple[str, int, int, Prefix | IPRange]]:
    """The prefixes of two groups overlap, so each of several has the runs that its links take."""
    groups = [compute for compute in plan.compute_groups if compute.planes]
    if len(groups) == 1:
        yield from ((groups[0].name, *rail) for rail in plan.rails[groups[0].name])
        return
    # The other subnets are there to end a run.
    owners: dict[Prefix, tuple[str, int, int] | None] = {
        subnet.prefix: None for subnet in plan.subnets if subnet.network is Network.EAST_WEST
    }
    for compute in groups:
        rails = {c.a_port: (compute.name, c.plane, c.rail) for c in plan.rails_of(compute)}
        for node in plan.nodes_in[compute.name]:
            for address in plan.addresses_of[node.name]:
                if address.subnet.prefix.length == 31:
                    owners[address.subnet.prefix] = rails.get(address.interface)
    for owner, run in groupby(sorted(owners.items(), key=itemgetter(0)), key=itemgetter(1)):
        if owner:
            (group, plane, rail), links = owner, [prefix for prefix, _ in run]
            yield group, plane, rail, IPRange(links[0].first, links[-1].last)


def _extent(addresses: Prefix | IPRange) -> tuple[int, int, str]:
    is_one = isinstance(addresses, IPRange) and addresses.size == 1
    first, last = addresses.first, addresses.last
    return first, last, dotted_quad(first) if is_one else str(addresses)
