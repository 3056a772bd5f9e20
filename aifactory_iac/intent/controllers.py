"""What BMCs, DPUs and NVLink switch trays are to be set to, as their drivers take it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Tree, members
from aifactory_iac.intent.hosts import InventoryVars
from aifactory_iac.intent.nvue.interfaces import MTU
from aifactory_iac.intent.nvue.qos import ROCE_PRIORITY, STORAGE_PRIORITY
from aifactory_iac.plan import Address, Device, Plan
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.compute import ArmSide

BMC_GROUPS = {
    Role.NODE: "node_bmcs",
    Role.SUPPORT: "support_bmcs",
    Role.NVLINK_SWITCH: "nvlink_switch_bmcs",
}
_INFINIBAND, _ETHERNET = 1, 2
_BOND = "bond0"
# As on a server, whose bond the switches cannot tell from this one.
_LACP = {"mode": "802.3ad", "lacp_rate": "fast", "miimon": 100, "xmit_hash_policy": "layer3+4"}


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
        if "host" in device.management.values():
            for port, kind in device.controllers.items():
                address = plan.oob_address(device.name, port)
                yield Controller(f"{device.name}-{port}", kind, device, address)


def inventory_vars(plan: Plan, compute: ComputeGroup) -> InventoryVars:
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
        elif kind == "bmc" and device.role in BMC_GROUPS:
            groups[BMC_GROUPS[device.role]].append(name)
    for node in bmc_of:
        for side in plan.arm_sides_of(plan.device[node]):
            variables[f"{node}-{side.interface}"] = {"aifactory_host_bmc": bmc_of[node]}
    shared = {"aifactory_bmcs": bmc_settings(plan), "aifactory_dpus": dpu_settings(plan, compute)}
    if images := firmware_images(plan):
        shared["aifactory_firmware_images"] = images
    if links := {s.interface: "bond" if s.bonds else "pass-through" for s in compute.arm_sides}:
        shared["aifactory_dpu_links"] = links
    if compute.arm_sides and (bfb := plan.site.dpus.bfb) and bfb.source:
        shared["aifactory_dpu_image"] = {"source": bfb.source, "path": bfb.path}
    return InventoryVars(shared, groups, variables)


def bmc_settings(plan: Plan) -> Tree:
    """By inventory group."""
    return {
        group: plan.site.bmcs.of_role(role).model_dump(
            mode="json", exclude_defaults=True, exclude={"images"}
        )
        for role, group in BMC_GROUPS.items()
    }


def firmware_images(plan: Plan) -> Tree:
    """By inventory group."""
    return {
        group: [
            image.model_dump(mode="json", exclude={"components"})
            | {"versions": machine.versions_in(image)}
            for image in machine.images
        ]
        for role, group in BMC_GROUPS.items()
        if (machine := plan.site.bmcs.of_role(role)).images
    }


def dpu_settings(plan: Plan, compute: ComputeGroup) -> Tree:
    dpus = plan.site.dpus
    settings = compute.dpus.model_dump(exclude_none=True)
    if bfb := dpus.bfb:
        version = bfb.version or bfb.url.rpartition("/")[2].removesuffix(".bfb")
        settings |= {"bfb_url": bfb.url, "bfb_version": version}
    if dpus.firmware:
        settings["firmware"] = dict(dpus.firmware)
    return settings


def trays(plan: Plan) -> list[Device]:
    return [device for device in plan.devices if device.role is Role.NVLINK_SWITCH]


def nvlink_vars(plan: Plan, compute: ComputeGroup) -> InventoryVars:
    rack, services = compute.architecture.integrated_rack, plan.services
    if not (rack and trays(plan)):
        return InventoryVars()
    servers = {
        "dns": members(*map(dotted_quad, services.dns)),
        "ntp": members(*services.ntp),
        "syslog": {s.host: {"port": s.port, "protocol": s.protocol} for s in services.syslog},
    }
    return InventoryVars(
        {"aifactory_nvlink": {"topology": rack.nvlink_topology, "servers": servers}}
    )


def arm_settings(side: ArmSide) -> Tree:
    ethernet = {n - 1: port for port, n in side.ports.items() if port not in side.infiniband}
    uplinks = {f"p{index}": port for index, port in sorted(ethernet.items())}
    if side.bonds:
        bonds = {_BOND: {"members": list(uplinks), "options": _LACP}}
        bridges = {"ovsbr1": [_BOND, "pf0hpf"]}
    else:
        bonds = {}
        bridges = {f"ovsbr{n + 1}": [f"p{n}", f"pf{n}hpf"] for n in sorted(ethernet)}
    return {
        "name": side.interface,
        "firmware": _firmware(side),
        "links": {"bonds": bonds, "bridges": bridges, "forward_bpdu": not side.bonds, "mtu": MTU},
        "uplinks": uplinks,
        "lossless_priorities": [ROCE_PRIORITY, STORAGE_PRIORITY],
    }


def _firmware(side: ArmSide) -> dict[str, int]:
    settings = {
        f"LINK_TYPE_P{number}": _INFINIBAND if port in side.infiniband else _ETHERNET
        for port, number in sorted(side.ports.items(), key=lambda item: item[1])
    }
    if side.bonds:
        return settings | {"LAG_RESOURCE_ALLOCATION": 1, "HIDE_PORT2_PF": 1, "NUM_OF_PF": 1}
    return settings | ({"HIDE_PORT2_PF": 0, "NUM_OF_PF": 2} if len(side.ports) > 1 else {})
