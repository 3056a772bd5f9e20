"""A tenant's VRF and VLANs, from its id. Changing these numbers renumbers sites that are built."""

from collections.abc import Iterable

from aifactory_iac.common.errors import KeyPath
from aifactory_iac.plan import Network, Subnet, SubnetKind, TenantVlans, Vrf
from aifactory_iac.planner.addressing.scheme import VLAN_ORDER
from aifactory_iac.site import Site
from aifactory_iac.site.fields import span
from aifactory_iac.site.sections.tenants import Tenant

_OPERATORS_SHARE = 5
"""The first fifth of each part of the VLAN range is the operator's."""


class Vlans:
    """A tenant has one in each of the four parts of the range."""

    def __init__(self, site: Site, subnets: Iterable[Subnet], vrfs: Iterable[Vrf]) -> None:
        self._site, self._range = site, site.vlans.range
        self._part = len(self._range) // len(VLAN_ORDER)
        self._offset = self._part // _OPERATORS_SHARE
        self._holders = {vrf.vlan: f"the VRF {vrf.name}" for vrf in vrfs}
        # No tenant has a VLAN on an OOB leaf, and a routed uplink's tag is in no bridge.
        self._holders |= {
            s.vlan: f"the VLAN {s.purpose}"
            if s.kind is SubnetKind.EXTRA_VLAN
            else f"the {s.network} subnet of the {s.purpose}"
            for s in subnets
            if s.vlan and (s.network is not Network.OOB or site.uplink.routing == "static")
        }

    def formula(self, id_: int) -> TenantVlans:
        first = self._range.start + self._offset + id_
        return TenantVlans._make(first + place * self._part for place in range(len(VLAN_ORDER)))

    def take(self, key: KeyPath, tenant: Tenant, locked: Iterable[int]) -> TenantVlans:
        formula = self.formula(tenant.id)
        kept = [vlan if vlan in self._range else 0 for vlan in locked]
        if not all(kept) and tenant.id > (most := self._part - self._offset - 1):
            cause = f"VLANs {span(self._range)} have room for ids up to {max(most, 0)}"
            raise self._site.error((*key, "id"), cause, "Use a lower id, or widen `vlans.range`.")
        vlans = TenantVlans._make(own or usual for own, usual in zip(kept, formula, strict=True))
        for vlan in vlans:
            if holder := self._holders.get(vlan):
                cause = f"{tenant.name} needs VLAN {vlan}, which {holder} has"
                remedy = "Give the tenant another id, or move what has this VLAN."
                raise self._site.error((*key, "id"), cause, remedy)
            self._holders[vlan] = f"the tenant {tenant.name}"
        return vlans
