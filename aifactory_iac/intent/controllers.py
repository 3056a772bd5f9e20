"""What BMCs, DPUs and NVLink switch trays are to be set to, as their drivers take it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Tree, members
from aifactory_iac.intent.hosts import InventoryVars, for_compute
from aifactory_iac.intent.nvue.front_panel import MTU
from aifactory_iac.intent.nvue.qos import ROCE_PRIORITY, STORAGE_PRIORITY
from aifactory_iac.plan import Address, Device, Plan
from aifactory_iac.plan.partitions import nvlink_domains
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.compute import ArmSide
from aifactory_iac.site.sections.controllers import GroupBmcs

BMC_GROUPS = {
    Role.NODE: "node_bmcs",
    Role.SUPPORT: "support_bmcs",
    Role.NVLINK_SWITCH: "nvlink_switch_bmcs",
}
DPU_FOLDER = "dpus"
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


def inventory_vars(plan: Plan) -> InventoryVars:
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
    first_trays = {tray.rack: tray.name for tray in reversed(trays(plan))} if plan.tenants else {}
    for rack in nvlink_domains(plan):
        variables[first_trays[rack]] = {"aifactory_nvlink_domain": nvlink_layout(plan, rack)}
    # The admin servers publish these for every compute group.
    shared: Tree = {}
    if images := _dpu_images(plan):
        shared["aifactory_dpu_images"] = images
    racks = (nvlink_settings(plan, compute) for compute in plan.compute_groups)
    if topologies := sorted({rack["topology"] for rack in racks if rack}):
        shared["aifactory_nvlink_topologies"] = topologies
    support = {BMC_GROUPS[Role.SUPPORT]: _bmc_vars(plan.site.bmcs, Role.SUPPORT)}
    return InventoryVars(shared, groups, variables, support)


def compute_vars(plan: Plan, compute: ComputeGroup) -> InventoryVars:
    variables = _bmc_vars(compute.settings.bmcs, Role.NODE, Role.NVLINK_SWITCH)
    variables["aifactory_dpus"] = dpu_settings(compute)
    if links := {s.interface: "bond" if s.bonds else "pass-through" for s in compute.arm_sides}:
        variables |= {"aifactory_dpu_links": links, "aifactory_dpu_folder": dpu_folder(compute)}
    if nvlink := nvlink_settings(plan, compute):
        variables["aifactory_nvlink"] = nvlink
    return for_compute(compute.name, variables)


def _bmc_vars(bmcs: GroupBmcs, *roles: Role) -> Tree:
    """Each variable is by inventory group."""
    machines = {BMC_GROUPS[role]: bmcs.of_role(role) for role in roles}
    settings = {
        group: machine.model_dump(mode="json", exclude_defaults=True, exclude={"images"})
        for group, machine in machines.items()
    }
    images = {
        group: [
            image.model_dump(mode="json", exclude={"components"})
            | {"versions": machine.versions_in(image)}
            for image in machine.images
        ]
        for group, machine in machines.items()
        if machine.images
    }
    return {"aifactory_bmcs": settings, "aifactory_firmware_images": images}


def dpu_settings(compute: ComputeGroup) -> Tree:
    dpus = compute.settings.dpus
    settings = compute.dpus.model_dump(exclude_none=True)
    if bfb := dpus.bfb:
        version = bfb.version or bfb.url.rpartition("/")[2].removesuffix(".bfb")
        settings |= {"bfb_url": bfb.url, "bfb_version": version}
    if dpus.firmware:
        settings["firmware"] = dict(dpus.firmware)
    return settings


def dpu_folder(compute: ComputeGroup) -> str:
    """Where the output has the files for its Arm sides."""
    return compute.suffixed(DPU_FOLDER, "/")


def _dpu_images(plan: Plan) -> list[Tree]:
    """Groups with the same cards may share one."""
    images: dict[str, Tree] = {}
    for compute in plan.compute_groups:
        if not (compute.arm_sides and (bfb := compute.settings.dpus.bfb) and bfb.source):
            continue
        image = {"source": bfb.source, "path": bfb.path, "folder": dpu_folder(compute)}
        images.setdefault(bfb.path, image)
    return list(images.values())


def trays(plan: Plan) -> list[Device]:
    return [device for device in plan.devices if device.role is Role.NVLINK_SWITCH]


def nvlink_settings(plan: Plan, compute: ComputeGroup) -> Tree:
    """Empty for a group without switch trays."""
    rack, services = compute.architecture.integrated_rack, plan.services
    if not (rack and any(part.role == Role.NVLINK_SWITCH for part in rack.parts)):
        return {}
    servers = {
        "dns": members(*map(dotted_quad, services.dns)),
        "ntp": members(*services.ntp),
        "syslog": {s.host: {"port": s.port, "protocol": s.protocol} for s in services.syslog},
    }
    return {"topology": rack.nvlink_topology, "servers": servers}


def nvlink_layout(plan: Plan, rack: str) -> Tree:
    """Whose each compute tray is. Empty on a site without tenants."""
    if not (domain := nvlink_domains(plan).get(rack)):
        return {}
    return {
        "slots": list(domain.slots),
        "gpus_per_tray": domain.gpus_per_tray,
        "trays": {own.node: {"slot": own.slot, "tenant": own.tenant_id} for own in domain.trays},
    }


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
