"""Numbered blocks of a pool. Blocks that touch a reserved range do not count."""

from collections.abc import Iterable, Sequence

from aifactory_iac.plan import Network
from aifactory_iac.planner.shape import DoesNotFitError


class PoolFullError(DoesNotFitError):
    def __init__(self, network: Network) -> None:
        super().__init__(f"the {network} pool is full")
        self.network = network


class Blocks:
    def __init__(self, network: Network, reserved: Sequence[range]) -> None:
        self._network, self._reserved = network, reserved

    def up(self, within: range, size: int, number: int) -> int:
        """The first address of the `number`th free block of `size`, counted from the bottom."""
        taken = ((r[0] - within.start, r[-1] - within.start) for r in self._reserved)
        return within.start + self._offset(len(within), size, number, taken)

    def down(self, within: range, size: int, number: int) -> int:
        """The same, counted from the top."""
        top = within.stop // size * size
        taken = ((top - 1 - r[-1], top - 1 - r[0]) for r in self._reserved)
        return top - size - self._offset(top - within.start, size, number, taken)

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
