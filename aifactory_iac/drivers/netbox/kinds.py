"""The kinds of object that are synced, and what is particular to each."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

Fields = Mapping[str, Any]


class Kind(StrEnum):
    """By endpoint, and each after those that it needs."""

    SITE = "dcim/sites"
    MANUFACTURER = "dcim/manufacturers"
    ROLE = "dcim/device-roles"
    DEVICE_TYPE = "dcim/device-types"
    RACK = "dcim/racks"
    VRF = "ipam/vrfs"
    VLAN_GROUP = "ipam/vlan-groups"
    VLAN = "ipam/vlans"
    PREFIX = "ipam/prefixes"
    DEVICE = "dcim/devices"
    INTERFACE = "dcim/interfaces"
    MAC = "dcim/mac-addresses"
    ADDRESS = "ipam/ip-addresses"
    CABLE = "dcim/cables"

    @property
    def plural(self) -> str:
        return self.partition("/")[2].replace("-", " ")


class Ref(NamedTuple):
    """Stands for an object's id, in another's fields."""

    kind: Kind
    name: str


class Record(NamedTuple):
    ref: Ref
    fields: Fields
    initial: Fields = MappingProxyType({})
    """Set once, and then the operators' to change."""


class Rules(NamedTuple):
    identity: tuple[str, ...]
    """The fields by which an object is found again."""
    search: tuple[str, str] | None = None
    """A filter and the field that feeds it, to find others' objects of the same identity."""
    borrowed: bool = False
    """Whether such an object is used as it is. If not, it stops the sync."""
    shared: bool = False
    """Other sites may have come to use it, so it is never deleted."""
    late: tuple[str, ...] = ()
    """Fields that name objects which can only be made after this one."""
    needs: Mapping[str, Kind] = MappingProxyType({})
    """Fields that name what must stay for as long as this does."""
    dependents: tuple[tuple[str, str], ...] = ()
    """An endpoint and its filter, for each thing that deleting this would delete or change."""


_COMPONENTS = (
    *("interfaces", "console-ports", "console-server-ports", "power-ports", "power-outlets"),
    *("front-ports", "rear-ports", "module-bays", "device-bays", "inventory-items"),
    "virtual-device-contexts",
)
_SHARED = Rules(("slug",), ("slug", "slug"), borrowed=True, shared=True)
_ASSIGNED = ("assigned_object_type", "assigned_object_id")

RULES = {
    Kind.SITE: _SHARED,
    Kind.MANUFACTURER: _SHARED,
    Kind.ROLE: _SHARED,
    Kind.DEVICE_TYPE: _SHARED,
    Kind.RACK: Rules(
        ("site", "name"),
        ("site_id", "site"),
        borrowed=True,
        dependents=(
            (Kind.DEVICE, "rack_id"),
            ("dcim/rack-reservations", "rack_id"),
            ("dcim/power-feeds", "rack_id"),
        ),
    ),
    Kind.VRF: Rules(
        ("name",),
        ("name", "name"),
        borrowed=True,
        dependents=tuple(
            (endpoint, "vrf_id")
            for endpoint in (Kind.PREFIX, Kind.ADDRESS, Kind.INTERFACE, "ipam/ip-ranges")
        ),
    ),
    Kind.VLAN_GROUP: Rules(
        ("slug",), ("slug", "slug"), borrowed=True, dependents=((Kind.VLAN, "group_id"),)
    ),
    Kind.VLAN: Rules(
        ("group", "vid"),
        ("group_id", "group"),
        borrowed=True,
        needs={"group": Kind.VLAN_GROUP},
        dependents=((Kind.PREFIX, "vlan_id"), (Kind.INTERFACE, "vlan_id")),
    ),
    Kind.PREFIX: Rules(("vrf", "prefix"), ("vrf_id", "vrf"), borrowed=True),
    Kind.DEVICE: Rules(
        ("site", "name"),
        ("site_id", "site"),
        late=("primary_ip4", "oob_ip"),
        needs={"rack": Kind.RACK},
        dependents=(
            *((f"dcim/{component}", "device_id") for component in _COMPONENTS),
            ("ipam/services", "device_id"),
            ("virtualization/virtual-machines", "device_id"),
        ),
    ),
    Kind.INTERFACE: Rules(
        ("device", "name"),
        ("device_id", "device"),
        borrowed=True,
        late=("primary_mac_address",),
        needs={"device": Kind.DEVICE, "parent": Kind.INTERFACE},
        dependents=(
            *((endpoint, "interface_id") for endpoint in (Kind.ADDRESS, Kind.MAC, Kind.CABLE)),
            *((Kind.INTERFACE, f"{field}_id") for field in ("parent", "lag", "bridge")),
        ),
    ),
    Kind.MAC: Rules(("mac_address", *_ASSIGNED)),
    Kind.ADDRESS: Rules(
        ("vrf", "address", *_ASSIGNED),
        ("vrf_id", "vrf"),
        needs={"vrf": Kind.VRF, "assigned_object_id": Kind.INTERFACE},
        dependents=((Kind.ADDRESS, "nat_inside_id"), ("ipam/services", "ip_address_id")),
    ),
    Kind.CABLE: Rules(("a_terminations", "b_terminations")),
}
