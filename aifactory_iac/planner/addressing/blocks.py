"""Blocks of one size in a pool, counted past what is reserved."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.shape import DoesNotFitError


class PoolFullError(DoesNotFitError):
    def __init__(self, network: Network) -> None:
        super().__init__(f"the {network} pool is full")
        self.network = network


class Span(NamedTuple):
    first: int
    last: int


class Blocks:
    def __init__(self, network: Network, reserved: Sequence[Prefix | Span]) -> None:
        self._network, self._reserved = network, reserved

    def up(self, within: range, size: int, number: int) -> int:
        """The first address of the `number`th free block of `size`, counted from the bottom."""
        taken = ((r.first - within.start, r.last - within.start) for r in self._reserved)
        return within.start + self._offset(len(within), size, number, taken)

    def down(self, within: range, size: int, number: int) -> int:
        """The same, counted from the top."""
        top = within.stop // size * size
        taken = ((top - 1 - r.last, top - 1 - r.first) for r in self._reserved)
        return top - size - self._offset(top - within.start, size, number, taken)

    def largest(self, within: Prefix, size: int) -> Prefix:
        """The largest block up to `size` that is free."""
        while size > 1:
            with suppress(PoolFullError):
                return Prefix.sized(self.up(addresses_in(within), size, 0), size)
            size //= 2
        raise PoolFullError(self._network)

    def loopbacks(self, within: Prefix, block: int) -> Prefix:
        size = scheme.LOOPBACK_BLOCK
        return Prefix.sized(self.down(addresses_in(within), size, block), size)

    def without(self, taken: Iterable[Prefix | Span]) -> "Blocks":
        return Blocks(self._network, [*self._reserved, *taken])

    def _offset(self, room: int, size: int, number: int, taken: Iterable[tuple[int, int]]) -> int:
        passed = -1
        for first, last in sorted((first // size, last // size) for first, last in taken):
            first = max(first, passed + 1)
            if first <= last and first <= number:
                number += last - first + 1
                passed = last
        if (number + 1) * size > room:
            raise PoolFullError(self._network)
        return number * size


def addresses_in(prefix: Prefix) -> range:
    return range(prefix.first, prefix.last + 1)
