"""VLANs and AS numbers, from the site's ranges."""

from aifactory_iac.plan import Network, Vrf, VrfName
from aifactory_iac.planner.addressing import dense, scheme
from aifactory_iac.planner.addressing.demand import AsHolder, Demand, as_holder
from aifactory_iac.planner.addressing.pod_room import Rooms
from aifactory_iac.planner.shape import DoesNotFitError, Series, Shape
from aifactory_iac.site.fields import span
from aifactory_iac.site.spec import SiteSpec


class Numbers:
    def __init__(self, spec: SiteSpec) -> None:
        self._spec = spec
        self._vlans, self._as_numbers = spec.site.vlans.range, spec.site.as_numbers
        names = (vlan.vrf for vlan in spec.site.vlans.extra if vlan.vrf not in scheme.VRF_VLANS)
        self._extra_vrfs = list(dict.fromkeys(names))
        self.dense_vlans: dict[tuple[Network, int], int] = {}
        self.dense_as_numbers: dict[AsHolder, int] = {}
        """Both are empty where the sparse numbering fits."""
        self.held: dict[str, Vrf] = {}

    def vlan(self, network: Network, offset: int) -> int:
        if self.dense_vlans:
            return self.dense_vlans[network, offset]
        part = len(self._vlans) // len(scheme.VLAN_ORDER)
        first = self._vlans.start + scheme.VLAN_ORDER.index(network) * part
        if offset >= 0:
            return first + offset
        # A later group may come long after the site's own VLANs, and so steps over them.
        extra = {vlan.id for vlan in self._spec.site.vlans.extra}
        return [vlan for vlan in range(first, first + part) if vlan not in extra][offset]

    def vrf(self, name: str) -> Vrf:
        if name in self.held:
            return self.held[name]
        vlan = self.vlan(*self._vrf_offset(name))
        return Vrf(name, vlan, vni=vlan)

    def _vrf_offset(self, name: str) -> tuple[Network, int]:
        if name in self._extra_vrfs:
            return Network.NORTH_SOUTH, scheme.FIRST_EXTRA_VRF_VLAN + self._extra_vrfs.index(name)
        return scheme.VRF_VLANS[VrfName(name)]

    def vrfs_of(self, shape: Shape) -> list[str]:
        unused, groups = set[str](), self._spec.with_rails
        if not (shape.services.consolidated or any(own.rails_are_bridged for own in groups)):
            unused.add(VrfName.GPU)
        if self._spec.storage.on_infiniband:
            unused.add(VrfName.STORAGE)
        return [name for name in (*scheme.VRF_VLANS, *self._extra_vrfs) if name not in unused]

    def as_number(self, holder: AsHolder) -> int:
        if self.dense_as_numbers:
            return self.dense_as_numbers[holder]
        fabric, series, index = holder
        part = scheme.FABRICS.index(fabric) * len(Series) + series
        return self._as_numbers.start + part * (len(self._as_numbers) // scheme.AS_PARTS) + index

    def fit(self, shape: Shape, demand: Demand, rooms: Rooms) -> None:
        """Number densely where a range is too small for the formula. Raises if even that fails."""
        site, groups = self._spec.site, self._spec.groups
        rails = max(own.planes * own.rails * own.rails_are_bridged for own in groups)
        later = groups[-1].number and groups[-1].number + len(site.vlans.extra)
        used = {n: scheme.FIRST_SHARED_VLAN + b + 1 for n, b in demand.shared_blocks.items()}
        used[Network.EAST_WEST] = scheme.FIRST_RAIL_VLAN + rails
        if (max(used.values()) + later) * len(scheme.VLAN_ORDER) > len(self._vlans):
            self._pack_vlans(shape, rooms, rails)
        if (demand.as_index + 1) * scheme.AS_PARTS > len(self._as_numbers):
            self._pack_as_numbers(shape)

        own = () if self.dense_vlans else used.items()
        taken = [range(self.vlan(n, 0), self.vlan(n, count)) for n, count in own]
        for index, vlan in enumerate(site.vlans.extra):
            for vlans in (vlans for vlans in taken if vlan.id in vlans):
                cause = f"VLANs {span(vlans)} are the plan's own"
                remedy = f"Take an id outside `vlans.range`, {span(self._vlans)}."
                raise DoesNotFitError(cause, remedy, ("vlans", "extra", index, "id"))
        for index, peer in enumerate(site.uplink.peers or ()):
            if peer.asn and peer.asn in self._as_numbers:
                cause = f"it is inside `as_numbers`, {span(self._as_numbers)}"
                remedy = "Give the switches a range without it."
                raise DoesNotFitError(cause, remedy, ("uplink", "peers", index, "asn"))

    def _pack_vlans(self, shape: Shape, rooms: Rooms, rails: int) -> None:
        wanted = {(need.kind.network, need.kind.vlan) for need in dense.needs(shape, rooms)}
        wanted.update(map(self._vrf_offset, self.vrfs_of(shape)))
        wanted.update((Network.EAST_WEST, scheme.FIRST_RAIL_VLAN + rail) for rail in range(rails))
        extra = {vlan.id for vlan in self._spec.site.vlans.extra if vlan.id in self._vlans}
        _require(("vlans", "range"), self._vlans, len(wanted) + len(extra))
        ordered = sorted(wanted, key=lambda own: (scheme.VLAN_ORDER.index(own[0]), own[1]))
        free = (vlan for vlan in self._vlans if vlan not in extra)
        self.dense_vlans = dict(zip(ordered, free, strict=False))

    def _pack_as_numbers(self, shape: Shape) -> None:
        holders = {
            as_holder(fabric, run.series, number): None
            for fabric in shape.fabrics
            if not fabric.leaf_model.is_infiniband
            for run in fabric.clos.runs()
            for number in run.numbers
        }
        _require(("as_numbers",), self._as_numbers, len(holders))
        self.dense_as_numbers = dict(zip(holders, self._as_numbers, strict=False))


def _require(key: tuple[str, ...], numbers: range, needed: int) -> None:
    if needed > len(numbers):
        remedy = f"This site needs a range of {needed} numbers. Widen it."
        raise DoesNotFitError(f"{span(numbers)} is too small", remedy, key)
