"""Which rail each adapter of a fabric is on, from the names that the hosts give them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from aifactory_iac.readers.ibnetdiscover import Node


class Rails(NamedTuple):
    of: dict[Node, int]
    dark: dict[str, list[str]]
    """By host, the adapters that its like have and that it does not show."""


def rails_of(adapters: Iterable[Node]) -> Rails:
    """An adapter's rail is its place among those that its kind of host has."""
    hosts: dict[str, list[Node]] = defaultdict(list)
    for adapter in adapters:
        if adapter.is_named and adapter.adapter:
            hosts[adapter.name].append(adapter)
    shown = {host: frozenset(a.adapter for a in own) for host, own in hosts.items()}
    kinds = _kinds_of_host(Counter(shown.values()))
    rails = Rails({}, {})
    for host, names in sorted(shown.items()):
        kind = max(kinds, key=lambda kind: len(names.intersection(kind)), default=[])
        # A host with few adapters is a manager or a storage server, and on no rail.
        if len(names.intersection(kind)) * 2 > len(kind) > 1:
            rails.of.update(
                {a: kind.index(a.adapter) + 1 for a in hosts[host] if a.adapter in kind}
            )
            if dark := [name for name in kind if name not in names]:
                rails.dark[host] = dark
    return rails


def _kinds_of_host(hosts: Counter[frozenset[str]]) -> list[list[str]]:
    """The names of a whole host's adapters, for each way of naming them. No host need be whole."""
    together = {frozenset(pair) for names in hosts for pair in combinations(names, 2)}
    kinds: list[Counter[str]] = []
    for names in sorted(hosts, key=lambda names: (-hosts[names] * len(names), sorted(names))):
        for kind in kinds:
            if all(frozenset((a, b)) in together for a in names - kind.keys() for b in kind):
                break
        else:
            kinds.append(kind := Counter())
        kind.update(dict.fromkeys(names, hosts[names]))
    kinds.sort(key=Counter.total, reverse=True)
    # What few hosts of a kind have is an extra, such as an adapter for storage.
    usual = [[n for n in kind if kind[n] * 3 > max(kind.values())] for kind in kinds]
    return [sorted(names, key=_natural) for names in usual if len(names) == len(usual[0])]


def _natural(name: str) -> list[str]:
    return [part.zfill(9) for part in re.split(r"(\d+)", name)]
