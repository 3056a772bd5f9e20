"""How records name each other."""

from aifactory_iac.drivers.netbox import Kind, Ref
from aifactory_iac.plan import Address, Subnet, VrfName

SITE = Ref(Kind.SITE, "the site")
INTERFACE_TYPE = Kind.INTERFACE.model
PLANNED = {"status": "planned"}


def interface(device: str, port: str) -> Ref:
    return Ref(Kind.INTERFACE, f"{device}:{port}")


def on_interface(device: str, port: str) -> dict[str, object]:
    return {"assigned_object_type": INTERFACE_TYPE, "assigned_object_id": interface(device, port)}


def address(own: Address) -> Ref:
    return Ref(Kind.ADDRESS, f"{own.cidr} on {own.device}:{own.interface}")


def vrf(subnet: Subnet) -> Ref:
    return Ref(Kind.VRF, subnet.vrf or VrfName.DEFAULT)


def vlan_group(subnet: Subnet) -> Ref:
    """Every pod uses the same VLAN ids."""
    return Ref(Kind.VLAN_GROUP, f"pod{subnet.pod:02}" if subnet.pod else "shared")


def vlan(subnet: Subnet) -> Ref:
    return Ref(Kind.VLAN, f"{subnet.vlan} of {vlan_group(subnet).name}")
