"""What NetBox deletes, empties or protects along with an object."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import NamedTuple

from aifactory_iac.drivers.netbox.client import IDS_IN_A_URL, Client, NetboxError, batches
from aifactory_iac.drivers.netbox.kinds import Fields, Kind


class Dependent(NamedTuple):
    endpoint: str
    filter: str
    type_filter: str = ""
    """For one that can hang on several models."""
    may_be_ours: bool = False
    """Whether the sync makes such links too. If not, even the tag does not make one ours."""
    takes_one_id: bool = False


def _ours(endpoint: Kind, name: str) -> Dependent:
    return Dependent(endpoint, name, may_be_ours=True)


_JOURNAL = Dependent("extras/journal-entries", "assigned_object_id", "assigned_object_type")
_CONTACTS = Dependent("tenancy/contact-assignments", "object_id", "object_type")
_IMAGES = Dependent("extras/image-attachments", "object_id", "object_type")
_VMS, _VM_INTERFACES = "virtualization/virtual-machines", "virtualization/interfaces"
_VDCS, _L2VPNS = "dcim/virtual-device-contexts", "vpn/l2vpn-terminations"
_COMPONENTS = (
    *("console-ports", "console-server-ports", "power-ports", "power-outlets", "front-ports"),
    *("rear-ports", "module-bays", "modules", "device-bays", "inventory-items"),
    *("cooling-intakes", "cooling-outflows"),
)
_NOT_IN_EVERY_RELEASE = "dcim/cooling-"

DEPENDENTS: dict[Kind, tuple[Dependent, ...]] = {
    Kind.RACK: (
        _ours(Kind.DEVICE, "rack_id"),
        Dependent("dcim/rack-reservations", "rack_id"),
        Dependent("dcim/power-feeds", "rack_id"),
        Dependent("dcim/cooling-feeds", "rack_id"),
        Dependent(Kind.VLAN_GROUP, "scope_id", "scope_type"),
        *(_JOURNAL, _CONTACTS, _IMAGES),
    ),
    Kind.VRF: (
        *(_ours(kind, "vrf_id") for kind in (Kind.PREFIX, Kind.ADDRESS, Kind.INTERFACE)),
        Dependent("ipam/ip-ranges", "vrf_id"),
        Dependent(_VM_INTERFACES, "vrf_id"),
        _JOURNAL,
    ),
    Kind.VLAN_GROUP: (_ours(Kind.VLAN, "group_id"), _JOURNAL),
    Kind.VLAN: (
        _ours(Kind.PREFIX, "vlan_id"),
        Dependent(Kind.INTERFACE, "vlan_id", may_be_ours=True, takes_one_id=True),
        Dependent(_VM_INTERFACES, "vlan_id", takes_one_id=True),
        Dependent(Kind.VLAN, "qinq_svlan_id"),
        Dependent("wireless/wireless-lans", "vlan_id"),
        Dependent(_L2VPNS, "vlan_id"),
        _JOURNAL,
    ),
    Kind.PREFIX: (_JOURNAL, _CONTACTS),
    Kind.DEVICE: (
        _ours(Kind.INTERFACE, "device_id"),
        *(Dependent(f"dcim/{component}", "device_id") for component in _COMPONENTS),
        *(Dependent(endpoint, "device_id") for endpoint in (_VDCS, _VMS, "ipam/services")),
        Dependent("dcim/device-bays", "installed_device_id"),
        Dependent("dcim/virtual-chassis", "master_id"),
        *(_JOURNAL, _CONTACTS, _IMAGES),
    ),
    Kind.INTERFACE: (
        *(_ours(kind, "interface_id") for kind in (Kind.ADDRESS, Kind.MAC, Kind.CABLE)),
        *(_ours(Kind.INTERFACE, name) for name in ("parent_id", "lag_id")),
        Dependent(Kind.INTERFACE, "bridge_id"),
        Dependent(_L2VPNS, "interface_id"),
        Dependent("vpn/tunnel-terminations", "interface_id"),
        Dependent("circuits/virtual-circuit-terminations", "interface_id"),
        Dependent("ipam/fhrp-group-assignments", "interface_id", "interface_type"),
        Dependent("dcim/inventory-items", "component_id", "component_type"),
        *(Dependent("wireless/wireless-links", f"interface_{end}_id") for end in "ab"),
        _JOURNAL,
    ),
    Kind.MAC: (
        _ours(Kind.INTERFACE, "primary_mac_address_id"),
        Dependent(_VM_INTERFACES, "primary_mac_address_id"),
        _JOURNAL,
    ),
    Kind.ADDRESS: (
        *(_ours(Kind.DEVICE, name) for name in ("primary_ip4_id", "oob_ip_id")),
        *(Dependent(endpoint, "primary_ip4_id") for endpoint in (_VDCS, _VMS)),
        Dependent(Kind.ADDRESS, "nat_inside_id"),
        Dependent("ipam/services", "ip_address_id"),
        Dependent("vpn/tunnel-terminations", "outside_ip_id"),
        *(_JOURNAL, _CONTACTS),
    ),
    Kind.CABLE: (_JOURNAL,),
}


def in_use(client: Client, tag: str, kind: Kind, ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Those on which something of someone else's depends, and its endpoint."""
    for dependent in DEPENDENTS[kind]:
        filters = {"tag__n": tag} if dependent.may_be_ours else {}
        if dependent.type_filter:
            filters[dependent.type_filter] = kind.model
        for some in batches(ids, 1 if dependent.takes_one_id else IDS_IN_A_URL):
            yield from (
                (id_, dependent.endpoint) for id_ in _used(client, dependent, filters, some)
            )


def _used(client: Client, dependent: Dependent, filters: Fields, ids: Sequence[int]) -> list[int]:
    endpoint = dependent.endpoint
    try:
        if not client.has_any(endpoint, {**filters, dependent.filter: ids}):
            return []
    except NetboxError as error:
        if error.status == HTTPStatus.NOT_FOUND and endpoint.startswith(_NOT_IN_EVERY_RELEASE):
            return []
        if error.status == HTTPStatus.FORBIDDEN:
            cause = f"the token may not view {endpoint}, which a deletion could take along"
            raise NetboxError(cause, "Let its user view all objects, and run this again.") from None
        raise
    if len(ids) == 1:
        return list(ids)
    halves = batches(ids, -(-len(ids) // 2))
    return [id_ for half in halves for id_ in _used(client, dependent, filters, half)]
