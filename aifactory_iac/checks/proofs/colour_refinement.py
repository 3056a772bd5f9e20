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

    def singling_out(self, vertices: Iterable[int]) -> Self:
        """Finer cells, where each of `vertices` is alone. Only what is near them is looked at."""
        finer = copy(self)
        finer.cell_of, finer.members = self.cell_of.copy(), self.members.copy()
        finer._refine([new for v in vertices for new in finer._split(finer.cell_of[v], [{v}])])
        return finer

    def bandwidths(self) -> list[dict[int, int]]:
        """For each cell, the Gb/s of all its links to each cell."""
        totals = []
        for members in self.members:
            gbps: dict[int, int] = defaultdict(int)
            for neighbour, speed in self._links[next(iter(members))].items():
                gbps[self.cell_of[neighbour]] += speed
            totals.append({cell: speed * len(members) for cell, speed in gbps.items()})
        return totals

    def _refine(self, waiting: list[int]) -> None:
        while waiting:
            gbps: dict[int, int] = defaultdict(int)
            for vertex in self.members[waiting.pop()]:
                for neighbour, speed in self._links[vertex].items():
                    gbps[neighbour] += speed
            pieces: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
            for vertex, speed in gbps.items():
                pieces[self.cell_of[vertex]][speed].add(vertex)
            for cell, by_speed in pieces.items():
                waiting += self._split(cell, list(by_speed.values()))

    def _split(self, cell: int, pieces: list[set[int]]) -> range:
        """Returns the new cells. The largest piece stays, since the others tell all it could."""
        first_new = len(self.members)
        if len(pieces[0]) < len(self.members[cell]):
            rest = self.members[cell].difference(*pieces)
            *smaller, self.members[cell] = sorted(filter(None, (*pieces, rest)), key=len)
            for piece in smaller:
                for vertex in piece:
                    self.cell_of[vertex] = len(self.members)
                self.members.append(piece)
        return range(first_new, len(self.members))
