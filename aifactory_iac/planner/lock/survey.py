"""The switches that a lock has, as counts that sizing can start from."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

from aifactory_iac.plan import Network
from aifactory_iac.planner.names import FABRIC_WORDS
from aifactory_iac.site.group_numbers import with_another_architecture
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.spec import Built, SiteSpec

_SWITCH_ID = re.compile(r"(ns|st|oob)-p([0-9]{2,4})-([a-z]+)([0-9]{2,4})")
_MEMBER_ID = re.compile(r"([a-z0-9-]+\.)?(u[0-9]+-|ew[0-9]-|ufm)[^.]+")
_NODE_ID = re.compile(r"([a-z0-9-]+\.)?u[0-9]+-n[0-9]+")
_RAIL_PORT = re.compile(r"ew[0-9]+p[0-9]", re.IGNORECASE)
_FIRST_LEAF = "ew1-p01-leaf01"
_NETWORKS = {word: network for network, word in FABRIC_WORDS.items()}


class _Switch(NamedTuple):
    network: Network
    pod: int
    kind: str
    number: int


class Survey:
    """A lock's switches of the shared networks, by their ids, and what is cabled to them."""

    def __init__(self, spec: SiteSpec, lock: Lock) -> None:
        self._spec, self._lock = spec, lock
        self._changed = with_another_architecture(spec.in_service, lock)
        self._ids = {row.name: row.id for row in lock.devices}
        self._switches = {
            row.name: _Switch(_NETWORKS[parts[1]], int(parts[2]), parts[3], int(parts[4]))
            for row in lock.devices
            if (parts := _SWITCH_ID.fullmatch(row.id))
        }

    def built(self) -> Built:
        most: Counter[tuple[Network, int, str]] = Counter()
        for switch in self._switches.values():
            most[switch[:3]] = max(most[switch[:3]], switch.number)
        most = self._without_idle_leaves(most)
        of_oob = {name for name, own in self._switches.items() if own.network is Network.OOB}
        above = {row.b_device for row in self._lock.cables if row.a_device in of_oob}
        is_shared = any(
            own.network is Network.NORTH_SOUTH
            for name, own in self._switches.items()
            if name in above
        )
        leaves = Counter({key[:2]: n for key, n in most.items() if key[2] == "leaf"})
        for pod in (pod for compute in self._changed for pod in compute.numbering.pods):
            del leaves[Network.OOB, pod]
        aux = {
            pod: n
            for (net, pod, kind), n in most.items()
            if net is Network.OOB and kind in ("aux", "border")
        }
        cores = [switch for switch in self._switches.values() if switch.kind == "core"]
        return Built(
            border_pairs=Counter({n: -(-most[n, 0, "border"] // 2) for n in Network}),
            spines=Counter({network: most[network, 1, "spine"] for network in Network}),
            cores={n: frozenset(c.number - 1 for c in cores if c.network is n) for n in Network},
            leaves=leaves,
            aux_leaves=Counter(aux),
            lodgers=frozenset(own for own in self._lodgers() if own[1]),
            rails_of_first_leaf=self._rails_of_first_leaves(),
            rail_subnets={
                r.id: r.prefix
                for r in self._lock.subnets
                if r.prefix and r.id.startswith(Network.EAST_WEST)
            },
            server_numbers={row.id: row.number for row in self._lock.devices if row.number},
            oob_spines="dedicated" if most[Network.OOB, 1, "spine"] else "shared" * is_shared,
        )

    def _lodgers(self) -> Iterator[tuple[Network, int]]:
        later = {own.numbering.id_prefix: own.number for own in self._spec.in_service if own.number}
        pair = {name: own.network for name, own in self._switches.items() if own.pod == 1}
        for row in self._lock.cables if later else ():
            if row.b_device in pair and (
                parts := _NODE_ID.fullmatch(self._ids.get(row.a_device, ""))
            ):
                yield pair[row.b_device], later.get(parts[1] or "", 0)

    def _rails_of_first_leaves(self) -> Counter[int]:
        wanted = {
            own.numbering.id_prefix + _FIRST_LEAF: own.number
            for own in self._spec.with_rails
            if own not in self._changed
        }
        leaves = {name: wanted[id_] for name, id_ in self._ids.items() if id_ in wanted}
        on_them = (row for row in self._lock.cables if row.b_device in leaves)
        rails = {
            (leaves[row.b_device], row.a_port.lower())
            for row in on_them
            if _RAIL_PORT.fullmatch(row.a_port)
        }
        return Counter(number for number, _ in rails) | Counter(leaves.values())

    def _without_idle_leaves(
        self, most: Counter[tuple[Network, int, str]]
    ) -> Counter[tuple[Network, int, str]]:
        """A retired group's pod keeps its leaves up to the last that something else still needs."""
        pods = {pod for own in self._spec.groups if own.is_retired for pod in own.numbering.pods}
        if not pods:
            return most
        most = Counter(
            {key: n for key, n in most.items() if key[1] not in pods or key[2] == "spine"}
        )
        groups = {own.numbering.id_prefix for own in self._spec.in_service}
        rows = [
            row
            for row in self._lock.cables
            if (own := self._switches.get(row.b_device)) and own.pod in pods and own.kind != "spine"
        ]
        for network in (Network.NORTH_SOUTH, Network.STORAGE, Network.OOB):
            for row in (row for row in rows if self._switches[row.b_device].network is network):
                leaf, own = self._switches[row.b_device], self._switches.get(row.a_device)
                if own is None:
                    stays = _stays(self._ids.get(row.a_device, ""), groups)
                else:
                    # Of a switch, only the management port counts, and not that of an OOB leaf.
                    is_kept = (
                        own.pod not in pods
                        or own.number <= most[own[:3]]
                        or (own.pod == 1 and own.number <= 2)
                    )
                    is_chained = own.network is Network.OOB and own.kind in ("leaf", "aux")
                    stays = network is Network.OOB and is_kept and not is_chained
                if stays:
                    index = leaf.number + leaf.number % 2 * (network is not Network.OOB)
                    most[leaf[:3]] = max(most[leaf[:3]], index)
        return most


def _stays(id_: str, groups: Container[str]) -> bool:
    """Whether a device is shared, or else belongs to a group in service."""
    parts = _MEMBER_ID.fullmatch(id_)
    return not parts or (parts[1] or "") in groups
