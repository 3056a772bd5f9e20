"""The rows that `diff` and `show` report, under the tables' columns."""

from collections.abc import Iterable
from typing import Any

from aifactory_iac.common.wording import spans
from aifactory_iac.plan import Address, Cable, Device, Plan
from aifactory_iac.plan.moves import RAIL_STEPS, Move, Stage
from aifactory_iac.site import ComputeGroup

Row = dict[str, Any]
"""What does not apply is None."""


def group_row(compute: ComputeGroup) -> Row:
    pods = -(-compute.units // compute.architecture.units_per_pod)
    return {
        "name": compute.name,
        "architecture": compute.architecture.id,
        "server": compute.server.model,
        "units": compute.units,
        "nodes": compute.nodes,
        "gpus": compute.gpus,
        "pods": pods,
        "unit_numbers": list(compute.numbering.units[: compute.units]),
        "pod_numbers": list(compute.numbering.pods[:pods]),
        "planes": compute.planes,
    }


def ranges(numbers: Iterable[int]) -> str:
    """As in "1-4, 9"."""
    return ", ".join(spans(map(str, sorted(numbers))))


def device_row(plan: Plan, device: Device) -> Row:
    router = plan.routers.get(device.name)
    return {
        "name": device.name,
        "role": device.role,
        "model": device.model,
        "network": device.network or None,
        "plane": device.plane or None,
        "unit": device.unit or None,
        "rack": device.rack or None,
        "rack_unit": device.rack_unit or None,
        "asn": router.asn if router else None,
        "group": device.group if device.compute and device.group == device.compute else None,
        "tenant": device.tenant or None,
        "id": device.id,
    }


def cable_row(cable: Cable) -> Row:
    return {
        "label": cable.label,
        "network": cable.network,
        "plane": cable.plane or None,
        "rail": cable.rail or None,
        "a_device": cable.a_device,
        "a_port": cable.a_port,
        "b_device": cable.b_device,
        "b_port": cable.b_port,
        "gbps": cable.gbps,
    }


def address_row(address: Address) -> Row:
    return {
        "device": address.device,
        "interface": address.interface,
        "network": address.subnet.network,
        "kind": address.kind,
        "vrf": address.subnet.vrf or None,
        "vlan": address.subnet.vlan or None,
        "address": address.cidr,
    }


def move_row(move: Move) -> Row:
    file, line = move.row
    return {"kind": move.kind, "what": move.what, "why": move.why, "file": file.name, "line": line}


def stage_row(number: int, stage: Stage) -> Row:
    cables, drain, left, overlay = stage
    row = {"stage": number, "cables": cables, "drain": list(drain), "bandwidth_left_percent": left}
    return row | {"rails": overlay and RAIL_STEPS[overlay]._asdict()}
