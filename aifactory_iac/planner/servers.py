"""How many support and storage servers a site has, and which come with which nodes."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from math import ceil

from aifactory_iac.planner.due import ALWAYS, Due
from aifactory_iac.planner.patterns import IDS
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.server_groups import ServerGroup
from aifactory_iac.site.spec import SiteSpec


class Servers:
    """The support and storage servers, each by its place in its group, from 0."""

    _FEWEST_STORAGE_SERVERS = 2

    def __init__(self, spec: SiteSpec) -> None:
        self._spec = spec
        self._gbps_per_gpu = {
            c.number: spec.bandwidth_for(c).storage_gbps_per_gpu for c in spec.groups
        }
        self.growing = next((group for group in spec.storage.groups if not group.count), None)
        """The group that is sized by bandwidth."""
        self.shares: dict[int, Sequence[int]] = {}
        """Its servers, by the number of the compute group that they come with."""
        if not self.growing:
            return
        locked = {c.number: [n - 1 for n in c.numbering.storage_servers] for c in spec.groups}
        # Storage outlives a retired group, and is the first that another group gains.
        retired = [c.number for c in spec.groups if c.is_retired]
        held = set(chain(*locked.values()))
        free = chain(*(locked[number] for number in retired), (n for n in count() if n not in held))
        for compute in spec.in_service:
            wanted, own = self.count(compute, compute.design_slots), locked[compute.number]
            self.shares[compute.number] = [*own[:wanted], *islice(free, max(0, wanted - len(own)))]
        taken = set(chain(*self.shares.values()))
        self.shares |= {n: [own for own in locked[n] if own not in taken] for n in retired}

    @property
    def left(self) -> list[int]:
        """Those that retired groups have left behind."""
        retired = (compute.number for compute in self._spec.groups if compute.is_retired)
        return [index for number in retired for index in self.shares.get(number, ())]

    def count(self, compute: ComputeGroup, nodes: int) -> int:
        """Of the growing group, the servers that so many nodes call for."""
        if not (self.growing and nodes):
            return 0
        gbps = nodes * compute.shares * self._gbps_per_gpu[compute.number]
        fewest = self._FEWEST_STORAGE_SERVERS * (compute is self._spec.first)
        return max(fewest, ceil(gbps / (self.growing.ports * self.growing.gbps)))

    def of(self, group: ServerGroup) -> Sequence[int]:
        return range(group.count) if group.count else sorted(chain(*self.shares.values()))

    def storage_numbers(self, group: ServerGroup) -> list[int]:
        """Among all storage servers, from 0: the lock's, or else the formula's."""
        locked, id_ = (
            self._spec.built.server_numbers,
            partial(IDS["storage"].format, group=group.name),
        )
        return [locked.get(id_(index=n + 1), group.first + n + 1) - 1 for n in self.of(group)]

    def dues(self, group: ServerGroup) -> Iterator[tuple[int, Due]]:
        if group.count:
            yield from ((index, ALWAYS) for index in range(group.count))
            return
        for compute in self._spec.groups:
            sizes, needed = range(compute.design_slots + 1), partial(self.count, compute)
            for place, index in enumerate(self.shares[compute.number]):
                nodes = compute.unit_start(bisect_right(sizes, place, key=needed) - 1)
                yield index, ALWAYS if compute.is_retired else Due(nodes, compute)
