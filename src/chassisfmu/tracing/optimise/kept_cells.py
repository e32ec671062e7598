"""Keeping what follows from a table's cell alone, until a lookup leaves that cell.

A solver looks up nearly the same place five times a step. The corners' values and the cell's width then stay the same.
"""

from collections.abc import Sequence

from chassisfmu.tracing.graph import Graph

_VARYING = ("argument", "parameter", "call", "pack")


class KeptCells:
    """A `visit` node takes the place of a cell's search, and a `kept` node that of a value which follows from cells.

    cells: for each site of a visit, the cell's node.
    values: for each position of a kept value, its node and the sites that it follows from.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.cells: list[int] = []
        self.values: list[tuple[int, frozenset[int]]] = []
        self._sites: dict[int, frozenset[int]] = {}  # of the nodes that follow from cells and constants alone
        self._visits: list[int] = []
        self._done: dict[int, int] = {}

    def rewritten(self, roots: Sequence[int]) -> list[int]:
        graph = self._graph
        for number in graph.reachable(roots):
            if number in self._done or number in self._sites:
                continue
            operation, arguments, detail = graph.nodes[number]
            if operation == "cell":
                site = len(self.cells)
                self._visits.append(graph.node("visit", [self._read(arguments[0])], site))
                self.cells.append(number)
                self._sites[number] = frozenset([site])
            elif operation not in _VARYING and all(argument in self._sites for argument in arguments):
                self._sites[number] = frozenset().union(*(self._sites[argument] for argument in arguments))
            else:
                self._done[number] = graph.node(operation, [self._read(argument) for argument in arguments], detail)
        return [self._read(root) for root in roots]

    def _read(self, number: int) -> int:
        if number not in self._done and self._sites[number]:
            visits = [self._visits[site] for site in sorted(self._sites[number])]
            self._done[number] = self._graph.node("kept", visits, len(self.values))
            self.values.append((number, self._sites[number]))
        return self._done.get(number, number)
