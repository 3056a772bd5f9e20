"""Sorts a graph's vertices into cells of alike ones, by colour refinement.

Every vertex of a cell has the same bandwidth to each cell. A flow between cells can then be spread
evenly over their links, so a maximum flow among a few dozen cells equals that of the whole graph.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from typing import Self


class Cells:
    def __init__(self, links: Sequence[Mapping[int, int]], colours: Iterable[Hashable]) -> None:
        """`links` has each vertex's Gb/s to its neighbours. No cell mixes two `colours`."""
        self._links = links
        numbers: dict[Hashable, int] = {}
        self.cell_of = [numbers.setdefault(colour, len(numbers)) for colour in colours]
        self.members: list[set[int]] = [set() for _ in numbers]
        for vertex, cell in enumerate(self.cell_of):
            self.members[cell].add(vertex)
        self._refine(list(numbers.values()))
        self.gbps = [self._gbps_of(members) for members in self.members]
        """For each cell, the Gb/s of all its links to each cell."""

    def singling_out(self, vertex: int) -> Self:
        """Finer cells, where `vertex` is alone. Only what is near it is looked at."""
        if len(self.members[self.cell_of[vertex]]) == 1:
            return self
        finer = copy(self)
        finer.cell_of, finer.members = self.cell_of.copy(), self.members.copy()
        finer._refine(list(finer._split(self.cell_of[vertex], [{vertex}])))
        finer.gbps = self._gbps_between(finer)
        return finer

    def _gbps_of(self, members: set[int]) -> dict[int, int]:
        gbps: dict[int, int] = defaultdict(int)
        for neighbour, speed in self._links[next(iter(members))].items():
            gbps[self.cell_of[neighbour]] += speed
        return {cell: speed * len(members) for cell, speed in gbps.items()}

    def _gbps_between(self, finer: Self) -> list[dict[int, int]]:
        """The links of each new cell are counted, and taken from the cell that it came from."""
        old = len(self.members)
        gbps = [*map(dict.copy, self.gbps), *map(finer._gbps_of, finer.members[old:])]
        came_from = [*range(old), *(self.cell_of[next(iter(own))] for own in finer.members[old:])]

        def take(cell: int, other: int, speed: int) -> None:
            gbps[cell][other] -= speed
            if not gbps[cell][other]:
                del gbps[cell][other]

        for new in range(old, len(gbps)):
            for other, speed in gbps[new].items():
                take(came_from[new], came_from[other], speed)
                if other < old:
                    take(other, came_from[new], speed)
                    gbps[other][new] = speed
        return gbps

    def _refine(self, waiting: list[int]) -> None:
        while waiting:
            gbps: dict[int, int] = defaultdict(int)
            for vertex in self.members[waiting.pop()]:
                for neighbour, speed in self._links[vertex].items():
                    gbps[neighbour] += speed
            alike: dict[tuple[int, int], set[int]] = defaultdict(set)
            for vertex, speed in gbps.items():
                alike[self.cell_of[vertex], speed].add(vertex)
            pieces: dict[int, list[set[int]]] = defaultdict(list)
            for (cell, _), piece in alike.items():
                if len(piece) < len(self.members[cell]):
                    pieces[cell].append(piece)
            for cell, own in pieces.items():
                waiting += self._split(cell, own)

    def _split(self, cell: int, pieces: list[set[int]]) -> range:
        """Returns the new cells. The largest piece stays, since the others tell all it could."""
        first_new = len(self.members)
        rest = self.members[cell].difference(*pieces)
        *smaller, self.members[cell] = sorted(filter(None, (*pieces, rest)), key=len)
        for piece in smaller:
            for vertex in piece:
                self.cell_of[vertex] = len(self.members)
            self.members.append(piece)
        return range(first_new, len(self.members))
