"""A small tree of our own, in the shape of DMTF's schemas. It is no vendor's."""

from ipaddress import IPv4Interface
from uuid import uuid4

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.redfish.mockups import ROOT, Mockup
from aifactory_iac.plan import Address
from aifactory_iac.site.sections.controllers import Machine

_SYSTEM, _MANAGER = "/Systems/1", "/Managers/1"
_BOOT_OPTIONS = ("UEFI Disk", "UEFI PXEv4", "UEFI HTTPv4")
_ATTRIBUTES = {"SriovEnable": False, "PowerProfile": "Balanced", "BootTimeout": 5}
_RESETS = ["On", "ForceOff", "GracefulShutdown", "GracefulRestart", "ForceRestart", "PowerCycle"]


def tree(kind: str, address: Address, asked: Machine) -> Mockup:
    """It also has the settings and the firmware that the site would change, so any site runs."""
    resources = _service() | _manager(address) | _system("Off" if kind == "node" else "On", asked)
    held = (name.replace("*", "0") for image in asked.images for name in asked.versions_in(image))
    firmware = dict.fromkeys(("BMC", "BIOS", *held), "1.0.0")
    if kind == "dpu":
        firmware = {"BMC": "1.0.0", "DPU_NIC": "1.0.0", "DPU_OS": "factory-image"}
        _add_bluefield(resources)
    inventory = {name: {"Version": version} for name, version in firmware.items()}
    resources |= collection("/UpdateService/FirmwareInventory", inventory)
    return {ROOT + path: link(path) | body for path, body in resources.items()}


def link(path: str) -> Tree:
    return {"@odata.id": ROOT + path}


def links(path: str, *names: str) -> Tree:
    return {name: link(f"{path}/{name}") for name in names}


def action(path: str, name: str, **allowed: list[str]) -> Tree:
    values = {f"{parameter}@Redfish.AllowableValues": v for parameter, v in allowed.items()}
    return {f"#{name}": {"target": f"{ROOT}{path}/Actions/{name}", **values}}


def collection(path: str, members: dict[str, Tree]) -> Tree:
    own = {f"{path}/{name}": {"Id": name, **body} for name, body in members.items()}
    return {path: {"Members": list(map(link, own)), "Members@odata.count": len(own)}, **own}


def _service() -> Tree:
    services = ("Systems", "Managers", "AccountService", "SessionService", "UpdateService")
    root = {"UserName": "root", "RoleId": "Administrator", "Enabled": True, "Locked": False}
    return {
        "": {
            "RedfishVersion": "1.17.0",
            "Vendor": "aifactory lab",
            "UUID": str(uuid4()),
            **links("", *services),
            "Tasks": link("/TaskService"),
            "Links": links("/SessionService", "Sessions"),
        },
        "/AccountService": {
            **links("/AccountService", "Accounts"),
            "MinPasswordLength": 8,
            "MaxPasswordLength": 20,
            "AccountLockoutThreshold": 5,
            "AccountLockoutDuration": 30,
        },
        **collection("/AccountService/Accounts", {"root": root}),
        "/SessionService": links("/SessionService", "Sessions"),
        **collection("/SessionService/Sessions", {}),
        "/TaskService": links("/TaskService", "Tasks"),
        **collection("/TaskService/Tasks", {}),
        "/UpdateService": {
            **links("/UpdateService", "FirmwareInventory"),
            "MultipartHttpPushUri": f"{ROOT}/UpdateService/upload",
            "Actions": action(
                "/UpdateService", "UpdateService.SimpleUpdate", TransferProtocol=["HTTP", "HTTPS"]
            ),
        },
    }


def _manager(address: Address) -> Tree:
    lease = IPv4Interface(address.cidr)
    port = {
        "HostName": "bmc",
        "DHCPv4": {"DHCPEnabled": True},
        "IPv4Addresses": [
            {
                "Address": str(lease.ip),
                "SubnetMask": str(lease.netmask),
                "Gateway": dotted_quad(address.subnet.gateway),
                "AddressOrigin": "DHCP",
            }
        ],
        "IPv4StaticAddresses": [],
    }
    manager = {"ManagerType": "BMC", **links(_MANAGER, "NetworkProtocol", "EthernetInterfaces")}
    manager["Actions"] = action(_MANAGER, "Manager.Reset", ResetType=["GracefulRestart"])
    return {
        **collection("/Managers", {"1": manager}),
        **collection(f"{_MANAGER}/EthernetInterfaces", {"eth0": port}),
        f"{_MANAGER}/NetworkProtocol": {
            "IPMI": {"Port": 623, "ProtocolEnabled": True},
            "NTP": {"ProtocolEnabled": False, "NTPServers": []},
        },
    }


def _system(power: str, asked: Machine) -> Tree:
    names = [*_BOOT_OPTIONS, *(text for text in asked.boot_order if not _is_offered(text))]
    options = {
        (reference := f"Boot{number:04X}"): {"BootOptionReference": reference, "DisplayName": name}
        for number, name in enumerate(names, 1)
    }
    system = {
        "SystemType": "Physical",
        "PowerState": power,
        **links(_SYSTEM, "Bios"),
        "Boot": {"BootOrder": list(options), **links(_SYSTEM, "BootOptions")},
        "Links": {"ManagedBy": [link(_MANAGER)]},
        "Actions": action(_SYSTEM, "ComputerSystem.Reset", ResetType=_RESETS),
        "@Redfish.Settings": {"SettingsObject": link(f"{_SYSTEM}/Settings")},
    }
    return {
        **collection("/Systems", {"1": system}),
        **collection(f"{_SYSTEM}/BootOptions", options),
        f"{_SYSTEM}/Settings": {"Boot": {"BootOrder": []}},
        f"{_SYSTEM}/Bios": {
            "Attributes": dict.fromkeys(asked.bios, "Factory") | _ATTRIBUTES,
            "@Redfish.Settings": {"SettingsObject": link(f"{_SYSTEM}/Bios/Settings")},
        },
        f"{_SYSTEM}/Bios/Settings": {"Attributes": {}},
    }


def _is_offered(text: str) -> bool:
    return any(text.lower() in name.lower() for name in _BOOT_OPTIONS)


def _add_bluefield(resources: Tree) -> None:
    card, own = f"{_SYSTEM}/Oem/Nvidia", f"{_MANAGER}/Oem/Nvidia"
    resources[_SYSTEM]["Oem"] = {"Nvidia": link(card)}
    resources[_MANAGER]["Oem"] = {"Nvidia": link(own)}
    resources[f"{_SYSTEM}/Bios"]["Attributes"] = {"HostPrivilegeLevel": "Privileged"}
    resources[own] = {"BmcRShim": {"BmcRShimEnabled": False}}
    resources[card] = {
        "Mode": "DpuMode",
        "HostRshim": "Enabled",
        "Actions": action(card, "Mode.Set", Mode=["DpuMode", "NicMode"])
        | action(card, "HostRshim.Set", HostRshim=["Enabled", "Disabled"]),
    }
