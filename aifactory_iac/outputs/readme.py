"""`plan/README.md`: the site for a reviewer, with a Mermaid diagram that Git hosts draw."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import counted
from aifactory_iac.intent.subnet_managers import fabric_name
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.isolation import isolation_files
from aifactory_iac.plan import Device, Network, Plan, Purpose, Subnet, SubnetKind
from aifactory_iac.review.caveats import caveat_sentences
from aifactory_iac.review.summary import (
    architectures,
    fabrics,
    fact_sentences,
    group_rows,
    noun_of,
    of_group,
    size_sentence,
    summarize,
    tier_rows,
)

_MOST_ROWS = 64


class Box(NamedTuple):
    id: str
    label: str
    style: str


class Line(NamedTuple):
    upper: str
    lower: str
    label: str
    is_oob: bool


class RackRow(NamedTuple):
    name: str
    contents: str
    height_u: int
    power_kw: float
    weight_kg: float


def files(plan: Plan) -> Iterator[File]:
    # Imported here so that `aifactory plan` does not wait for it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    environment.filters |= {"text": _as_text, "ip": dotted_quad, "n": "{:,}".format}
    environment.globals["of_group"] = of_group
    summary = summarize(plan)
    boxes, lines = _diagram(plan)
    vrfs = {vrf[:3] for router in plan.routers.values() for vrf in router.vrfs}
    text = environment.get_template("README.md.j2").render(
        summary=summary,
        architectures=architectures(summary),
        groups=group_rows(summary),
        fabrics=fabrics(summary),
        caveats=caveat_sentences(summary.caveats),
        size=size_sentence(summary),
        facts=fact_sentences(summary),
        tiers=tier_rows(summary),
        infiniband={fabric_name(plan, fabric): fabric for fabric in plan.infiniband},
        boxes=boxes,
        lines=lines,
        subnets=[subnet for subnet in plan.subnets if not _is_one_link(subnet)],
        rails={name: own for name, own in plan.rails.items() if own},
        kubernetes=plan.kubernetes,
        vrfs=sorted(vrf for vrf in vrfs if vrf[0] not in plan.tenant_of_vrf),
        racks=list(_racks(plan)),
        most_rows=_MOST_ROWS,
    )
    yield File("plan/README.md", text)
    yield from isolation_files(plan)


def _is_one_link(subnet: Subnet) -> bool:
    return subnet.prefix.length == 31 or subnet.kind is SubnetKind.TENANT_MANAGEMENT


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&~])", r"\\\1", text)


def _group_of(plan: Plan, device: Device) -> str:
    """Where there are several. An OOB leaf in a group's rack is still of the shared network."""
    return device.compute if plan.compute_groups[1:] and device.network is not Network.OOB else ""


def _box_of(device: Device, group: str) -> str:
    words = (device.network, str(device.plane or ""), device.role, group and f"of_{group}")
    own = "_".join(filter(None, words)).replace("-", "_")
    return f"border_{own}" if _is_border_leaf(device) else own


def _is_border_leaf(device: Device) -> bool:
    return device.role is Role.LEAF and not device.pod and device.network is not Network.OOB


def _diagram(plan: Plan) -> tuple[list[Box], list[Line]]:
    """One box for each tier of each network, whatever the size of the site."""
    box_of = {device.name: _box_of(device, _group_of(plan, device)) for device in plan.devices}
    management = Purpose.MANAGEMENT
    links = Counter(
        [
            (box_of[cable.b_device], box_of[cable.a_device], cable.gbps, cable.network)
            for cable in plan.cables
            if cable.purpose is not management
        ]
    )
    members = defaultdict(list)
    for device in plan.devices:
        members[box_of[device.name]].append(device)
    lines = []
    for (upper, lower, gbps, network), count in links.items():
        # A link is named where it rides on another network's switches.
        guest = f" {network}" if members[upper][0].network not in ("", network) else ""
        lines.append(Line(upper, lower, f"{count:,} x {gbps}G{guest}", network is Network.OOB))
    linked = {end for line in lines for end in line[:2]}
    boxes = [_box(plan, name, devices) for name, devices in members.items() if name in linked]

    managed = len(plan.cables) - links.total()
    boxes.append(Box("managed", "every management port", "server"))
    lines.append(Line("oob_leaf", "managed", f"{managed:,} x 1G", is_oob=True))
    return boxes, lines


def _box(plan: Plan, name: str, devices: list[Device]) -> Box:
    first = devices[0]
    group = _group_of(plan, first)
    if not first.is_switch:
        return Box(name, of_group(counted(len(devices), noun_of(first.role)), group), "server")
    network = f"{first.network} plane {first.plane}" if first.plane else first.network
    noun = "border leaf" if _is_border_leaf(first) else first.role
    label = f"{of_group(network, group)}<br>{counted(len(devices), noun)}, {first.model}"
    return Box(name, label, Network(first.network).key)


def _racks(plan: Plan) -> Iterator[RackRow]:
    contents = defaultdict(list)
    for device in plan.devices:
        contents[device.rack].append(device.chassis)
    for rack in plan.racks:
        chassis = contents[rack.name]
        models = Counter(item.model for item in chassis)
        yield RackRow(
            rack.name,
            ", ".join(f"{count} {model}" for model, count in models.items()),
            sum(item.height_u for item in chassis),
            round(sum(item.power_kw for item in chassis), 1),
            round(sum(item.weight_kg for item in chassis)),
        )
