"""Small Redfish trees of our own. Each has the ids and the oddities of one kind of real BMC."""

import json
from functools import cache

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import merged
from aifactory_iac.lab.redfish import generic
from aifactory_iac.lab.redfish.generic import action, collection, link, links
from aifactory_iac.lab.redfish.mockups import ROOT, read_mockup
from aifactory_iac.plan import Address, AddressKind, Network, Subnet, SubnetKind
from aifactory_iac.site.sections.controllers import Machine

_PREFIX = Prefix.parse("192.0.2.0/24")
_SUBNET = Subnet(Network.OOB, SubnetKind.NODE_BMCS, "", "OOB", _PREFIX, _PREFIX.first + 1)
_LEASE = Address("node", "bmc", AddressKind.HOST, _PREFIX.first + 9, _SUBNET)


class Tree:
    """The lab's generic tree under other ids. Paths are below the service root."""

    def __init__(
        self, system, manager, firmware, bios=None, boot=None, kind="support", port="eth0"
    ):
        self.system, self.manager = f"/Systems/{system}", f"/Managers/{manager}"
        text = json.dumps(generic.tree(kind, _LEASE, Machine()))
        for old, new in (("/Systems/1", self.system), ("/Managers/1", self.manager)):
            text = text.replace(old, new)
        self.resources = json.loads(text.replace("Interfaces/eth0", f"Interfaces/{port}"))
        self.set(self.system, Id=system)
        self.set(self.manager, Id=manager)
        self.set(f"{self.system}/Bios", Attributes=None)
        self.set(f"{self.system}/Bios", Attributes=bios or {})
        versions = {name: {"Version": version} for name, version in firmware.items()}
        self.put(collection("/UpdateService/FirmwareInventory", versions))
        options = {
            reference: {"BootOptionReference": reference, "DisplayName": name}
            for reference, name in (boot or {}).items()
        }
        self.put(collection(f"{self.system}/BootOptions", options))
        self.set(self.system, Boot={"BootOrder": list(options)})

    def put(self, resources):
        self.resources |= {ROOT + path: link(path) | body for path, body in resources.items()}

    def set(self, path, **properties):
        """None removes one."""
        self.resources[ROOT + path] = merged(self.resources[ROOT + path], properties)

    def add(self, path, name, **body):
        self.resources[ROOT + path]["Members"].append(link(f"{path}/{name}"))
        self.resources[ROOT + path]["Members@odata.count"] += 1
        self.put({f"{path}/{name}": {"Id": name, **body}})

    def add_gpu_baseboard(self):
        """A second system and a second manager, of which neither is ours to set."""
        self.add("/Systems", "HGX_Baseboard_0", SystemType="Physical", PowerState="On")
        self.add("/Managers", "HGX_BMC_0", ManagerType="BMC")


def _compute_tray():
    firmware = {
        "FW_BMC_0": "GB200Nvl-24.12-8",
        "FW_CPLD_0": "0x00 0x0b 0x03 0x04",
        "FW_CPLD_2": "0x00 0x10 0x01 0x0f",
        "HGX_FW_GPU_0": "97.00",
        "HGX_FW_GPU_1": "97.00",
        "UEFI": "1.0",
    }
    boot = {"Boot0001": "ubuntu", "Boot000E": "UEFI PXEv4 (MAC:D0F405439504)"}
    tree = Tree("System_0", "BMC_0", firmware, {"EGM": False, "ActiveCores": 0}, boot)
    tree.add_gpu_baseboard()
    ports = f"{tree.manager}/EthernetInterfaces"
    spare = tree.resources[f"{ROOT}{ports}/eth0"] | link(f"{ports}/eth1")
    tree.add(ports, "eth1", **spare | {"Id": "eth1", "IPv4Addresses": []})
    user = {"UserName": "ipmiuser", "RoleId": "Administrator", "Enabled": True, "Locked": False}
    tree.add("/AccountService/Accounts", "ipmiuser", **user)
    standby = action("/Chassis/BMC_0", "NvidiaChassis.AuxPowerReset", ResetType=["AuxPowerCycle"])
    tree.put(collection("/Chassis", {"BMC_0": {"Actions": {"Oem": standby}}}))
    tree.add("/Chassis", "HGX_Chassis_0")
    tree.set(tree.manager, Links={"ManagerForServers": [link(tree.system)]})
    tree.set("", **links("", "Chassis"))
    push = f"{ROOT}/UpdateService/update-multipart"
    tree.set("/UpdateService", MultipartHttpPushUri=push, Actions=None)
    return tree


def _switch_tray():
    tree = Tree("System_0", "BMC_0", {"MGX_FW_BMC_0": "88.0002.1950"})
    tree.set(tree.system, Bios=None, Boot=None)
    return tree


def _dgx():
    firmware = {"CPLDMB_0": "0.2.1.8", "HGX_FW_BMC_0": "22", "HGX_FW_GPU_SXM_1": "96"}
    boot = {"Boot0001": "UEFI PXEv4", "Boot0000": "DGX OS"}
    tree = Tree("DGX", "BMC", firmware, {"AcpiSpcrBaudRate": "115200"}, boot)
    tree.add_gpu_baseboard()
    tree.set("", Vendor="AMI", Oem={"Ami": {"RtpVersion": "1"}})
    tree.set(
        tree.manager, Actions=action(tree.manager, "Manager.Reset", ResetType=["ForceRestart"])
    )
    return tree


def _bluefield():
    firmware = {"DPU_NIC": "32.43.1008", "DPU_OS": "factory-image"}
    bios = {"EnableSMMU": True, "HostPrivilegeLevel": "Restricted"}
    boot = {"Boot0001": "ubuntu", "Boot0002": "NET-NIC_P1-IPV4"}
    tree = Tree("Bluefield", "Bluefield_BMC", firmware, bios, boot, "dpu")
    tree.set(f"{tree.system}/Oem/Nvidia", HostRshim="Disabled")
    return tree


def _supermicro():
    boot = {"Boot0001": "UEFI Hard Disk", "Boot0018": "UEFI: Built-in EFI Shell"}
    firmware = {"BMC": "11.01.01", "BIOS": "1.0"}
    tree = Tree("1", "1", firmware, {"ARISupport_0049": "Enabled"}, boot, port="1")
    tree.set("", Vendor="Supermicro", Oem={"Supermicro": {"Product": "BMC"}})
    tree.set("/AccountService", AccountLockoutThreshold=3)
    return tree


def _ilo():
    """Its link to the BIOS is in another letter case than the resource."""
    tree = Tree("1", "1", {"BMC": "1.0"}, {"Sriov": "Disabled"}, port="1")
    tree.set(f"{tree.system}/Bios", **{"@Redfish.Settings": None})
    bios = f"{ROOT}{tree.system}/Bios"
    tree.resources[bios.removesuffix("Bios") + "bios"] = tree.resources.pop(bios)
    state = {"Hpe": {"ConfigurationSettings": "Current"}}
    tree.set(f"{tree.manager}/EthernetInterfaces/1", Oem=state)
    return tree


_TREES = {
    "nvidia_gb200": _compute_tray,
    "nvidia_gbswitch": _switch_tray,
    "nvidia_viking": _dgx,
    "nvidia_dpu": _bluefield,
    "supermicro": _supermicro,
    "ilo": _ilo,
}


@cache
def own_tree(name):
    return _TREES[name]().resources


@cache
def captured_tree(shared, name):
    place = "cases/mockup-link-case/tree" if name == "ilo" else f"data/redfish/{name}.tar.xz"
    return read_mockup(shared / place)
