"""What BMCs and DPUs are to be set to, as the plain data that their drivers take."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.catalog import Appliance
from aifactory_iac.intent.additions import Additions
from aifactory_iac.intent.tree import Tree
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Address, Device, Plan

_GROUPS = {"node": "node_bmcs", "support": "support_bmcs", "nvlink-switch": "nvlink_switch_bmcs"}


class Controller(NamedTuple):
    name: str
    kind: str
    """`bmc` or `dpu`."""
    device: Device
    address: Address

    @property
    def id(self) -> str:
        return f"{self.device.id}-{self.address.interface}"


def controllers(plan: Plan) -> Iterator[Controller]:
    """Those beside a host. An appliance with no host port is its own controller, and not ours."""
    for device in plan.devices:
        if isinstance(device.chassis, Appliance) and "host" in device.chassis.management.values():
            for port, kind in device.chassis.management.items():
                if kind != "host":
                    address = plan.oob_address(device.name, port)
                    yield Controller(f"{device.name}-{port}", kind, device, address)


def additions(plan: Plan) -> Additions:
    found = list(controllers(plan))
    bmc_of = {c.device.name: c.name for c in reversed(found) if c.kind == "bmc"}
    is_static = plan.site.bmcs.addressing == "static"
    groups: dict[str, list[str]] = defaultdict(list)
    variables: dict[str, Tree] = {}
    for name, kind, device, address in found:
        own = variables[name] = {}
        if is_static:
            own["aifactory_address"] = address.cidr
            own["aifactory_gateway"] = dotted_quad(address.subnet.gateway)
        if kind == "dpu" and device.name in bmc_of:
            own["aifactory_host_bmc"] = bmc_of[device.name]
        elif kind == "bmc" and device.role in _GROUPS:
            groups[_GROUPS[device.role]].append(name)
    for node in (name for name in bmc_of if plan.device[name].role == "node"):
        for side in plan.arm_sides:
            variables[f"{node}-{side.interface}"] = {"aifactory_host_bmc": bmc_of[node]}
    shared = {"aifactory_bmcs": bmc_settings(plan), "aifactory_dpus": dpu_settings(plan)}
    if images := firmware_images(plan):
        shared["aifactory_firmware_images"] = images
    if links := {s.interface: "bond" if s.bonds else "pass-through" for s in plan.arm_sides}:
        shared["aifactory_dpu_links"] = links
    if plan.arm_sides and (bfb := plan.site.dpus.bfb) and bfb.source:
        shared["aifactory_dpu_image"] = {"source": bfb.source, "path": bfb.path}
    return Additions(shared, groups, variables)


def bmc_settings(plan: Plan) -> Tree:
    """By inventory group."""
    return {
        group: plan.site.bmcs.of_role(role).model_dump(
            mode="json", exclude_defaults=True, exclude={"images"}
        )
        for role, group in _GROUPS.items()
    }


def firmware_images(plan: Plan) -> Tree:
    """By inventory group."""
    return {
        group: [
            image.model_dump(mode="json", exclude={"components"})
            | {"versions": machine.versions_in(image)}
            for image in machine.images
        ]
        for role, group in _GROUPS.items()
        if (machine := plan.site.bmcs.of_role(role)).images
    }


def dpu_settings(plan: Plan) -> Tree:
    dpus = plan.site.dpus
    settings = dpus.over(plan.blueprint.architecture.dpus).model_dump(exclude_none=True)
    if bfb := dpus.bfb:
        version = bfb.version or bfb.url.rpartition("/")[2].removesuffix(".bfb")
        settings |= {"bfb_url": bfb.url, "bfb_version": version}
    if dpus.firmware:
        settings["firmware"] = dict(dpus.firmware)
    return settings
