"""VLANs and AS numbers, from the site's ranges."""

from aifactory_iac.plan import Network, Vrf, VrfName
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.demand import Demand
from aifactory_iac.planner.shape import DoesNotFitError, FabricId, Series
from aifactory_iac.site.fields import span
from aifactory_iac.site.spec import SiteSpec


class Numbers:
    def __init__(self, spec: SiteSpec) -> None:
        self._spec = spec
        self._vlans, self._as_numbers = spec.site.vlans.range, spec.site.as_numbers
        names = (vlan.vrf for vlan in spec.site.vlans.extra if vlan.vrf not in scheme.VRF_VLANS)
        self._extra_vrfs = list(dict.fromkeys(names))

    def vlan(self, network: Network, offset: int) -> int:
        part = len(self._vlans) // len(scheme.VLAN_ORDER)
        return self._vlans.start + scheme.VLAN_ORDER.index(network) * part + offset

    def vrf(self, name: str) -> Vrf:
        if name in self._extra_vrfs:
            offset = scheme.FIRST_EXTRA_VRF_VLAN + self._extra_vrfs.index(name)
            vlan = self.vlan(Network.NORTH_SOUTH, offset)
        else:
            vlan = self.vlan(*scheme.VRF_VLANS[VrfName(name)])
        return Vrf(name, vlan, vni=vlan)

    def as_number(self, fabric: FabricId, series: Series, index: int) -> int:
        part = scheme.FABRICS.index(fabric) * len(Series) + series
        return self._as_numbers.start + part * (len(self._as_numbers) // scheme.AS_PARTS) + index

    def require(self, demand: Demand) -> None:
        site = self._spec.site
        used = {n: scheme.FIRST_SHARED_VLAN + b + 1 for n, b in demand.shared_blocks.items()}
        rails = (
            self._spec.compute.planes * self._spec.compute.rails
            if self._spec.compute.rails_are_bridged
            else 0
        )
        used[Network.EAST_WEST] = scheme.FIRST_RAIL_VLAN + rails
        for key, numbers, needed in (
            (("vlans", "range"), self._vlans, max(used.values()) * len(scheme.VLAN_ORDER)),
            (("as_numbers",), self._as_numbers, (demand.as_index + 1) * scheme.AS_PARTS),
        ):
            if needed > len(numbers):
                remedy = f"This site needs a range of {needed} numbers. Widen it."
                raise DoesNotFitError(f"{span(numbers)} is too small", remedy, key)

        own = [range(self.vlan(n, 0), self.vlan(n, count)) for n, count in used.items()]
        for index, vlan in enumerate(site.vlans.extra):
            for taken in (vlans for vlans in own if vlan.id in vlans):
                cause = f"VLANs {span(taken)} are the plan's own"
                remedy = f"Take an id outside `vlans.range`, {span(self._vlans)}."
                raise DoesNotFitError(cause, remedy, ("vlans", "extra", index, "id"))
        for index, peer in enumerate(site.uplink.peers or ()):
            if peer.asn and peer.asn in self._as_numbers:
                cause = f"it is inside `as_numbers`, {span(self._as_numbers)}"
                remedy = "Give the switches a range without it."
                raise DoesNotFitError(cause, remedy, ("uplink", "peers", index, "asn"))
