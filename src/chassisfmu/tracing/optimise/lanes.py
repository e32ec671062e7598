"""Putting the copies of a repeated part into vector lanes, so that one instruction serves four of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from chassisfmu.tracing.graph import Graph
from chassisfmu.tracing.optimise.elementary import POLYNOMIAL_FUNCTIONS

LANES = 4
# One node of each copy.
Bundle = tuple[int, ...]

# A table is read at another place for each copy.
_SCALAR_OPERATIONS = ("cell", "row", "index", "entry")


class Repeated(NamedTuple):
    """One operation of a repeated part, in all its copies."""

    nodes: Bundle
    operation: str
    operands: tuple[Bundle, ...]


class Vectoriser:
    """Each result is the same number as before. A `pack` node leads into the lanes, and a `lane` node out of them."""

    def __init__(self, graph: Graph, repeated: Iterable[Repeated]) -> None:
        self._graph = graph
        self._recipes: dict[Bundle, Repeated] = {}
        self._homes: dict[int, Bundle] = {}  # the bundle that computes a node
        self._done: dict[int | Bundle, int] = {}
        for recipe in repeated:
            self._add_all(recipe)

    @property
    def has_work(self) -> bool:
        return bool(self._recipes)

    def _add_all(self, recipe: Repeated) -> None:
        nodes, operation, operands = recipe
        for first in range(0, len(nodes), LANES):
            self._add(Repeated(_chunk(nodes, first), operation, tuple(_chunk(each, first) for each in operands)))

    def _add(self, recipe: Repeated) -> None:
        varying = {node for node in recipe.nodes if not self._graph.static[node]}
        if len(varying) < 2 or recipe.nodes in recipe.operands or recipe.operation in _SCALAR_OPERATIONS:
            return
        self._recipes.setdefault(recipe.nodes, recipe)
        # A copy that multiplies by one, say, only passes its operand on.
        for node in varying.difference(*recipe.operands):
            self._homes.setdefault(node, recipe.nodes)

    def rewritten(self, roots: Sequence[int]) -> list[int]:
        self._bundle_lone_functions(roots)
        return [self._rewritten(root) for root in roots]

    def _bundle_lone_functions(self, roots: Sequence[int]) -> None:
        """Such as the sines of a body's three angles. Those with equally many functions before them run together."""
        graph = self._graph
        depths: dict[int, int] = {}
        alike: dict[tuple[str, int], list[int]] = {}
        for number in graph.reachable(roots):
            operation, arguments, _ = graph.nodes[number]
            is_costly = operation in POLYNOMIAL_FUNCTIONS and not graph.static[number]
            depths[number] = is_costly + max((depths[argument] for argument in arguments), default=0)
            if is_costly and number not in self._homes and number not in self._done:
                alike.setdefault((operation, depths[number]), []).append(number)
        for (operation, _), numbers in alike.items():
            # By their operands, so that an angle's sine and cosine lie in the same lane.
            numbers.sort(key=lambda number: graph.nodes[number].arguments)
            operands = zip(*(graph.nodes[number].arguments for number in numbers), strict=True)
            self._add_all(Repeated(tuple(numbers), operation, tuple(operands)))

    def _rewritten(self, root: int) -> int:
        path: dict[int | Bundle, None] = {} if root in self._done else {root: None}  # a stack that is quick to search
        while path:
            item = next(reversed(path))
            missing = next((need for need in self._needs(item) if need not in self._done), None)
            if missing is None:
                self._done[item] = self._made(item)
                path.popitem()
            elif missing in path:
                self._break_circle(path, missing)
            else:
                path[missing] = None
        return self._done[root]

    def _break_circle(self, path: dict[int | Bundle, None], first: int | Bundle) -> None:
        """One copy feeds another, so one of them must be computed by itself."""
        items = list(path)
        circle = items[items.index(first) :]
        culprit = next((item for item in circle if item in self._homes), circle[0])
        del (self._homes if isinstance(culprit, int) else self._recipes)[culprit]  # type: ignore[arg-type]
        while next(reversed(path)) != culprit:
            path.popitem()

    def _needs(self, item: int | Bundle) -> Sequence[int | Bundle]:
        if isinstance(item, tuple):
            return self._recipes[item].operands if item in self._recipes else item
        if item in self._homes:
            return [self._homes[item]]
        return () if self._graph.static[item] else self._graph.nodes[item].arguments

    def _made(self, item: int | Bundle) -> int:
        graph = self._graph
        operands = [self._done[need] for need in self._needs(item)]
        if isinstance(item, int):
            if item in self._homes:
                (vector,) = operands
                return graph.node("lane", operands, self._homes[item].index(item)) if graph.in_lanes[vector] else vector
            return graph.node(graph.nodes[item].operation, operands, graph.nodes[item].detail) if operands else item
        if item not in self._recipes:
            return self._packed(operands)
        _, operation, bundles = self._recipes[item]
        if operation == "div" and all(graph.static[node] for node in bundles[1]):
            return graph.node("mul", (operands[0], self._packed([graph.node("inv", [node]) for node in bundles[1]])))
        return graph.node(operation, operands)

    def _packed(self, nodes: Sequence[int]) -> int:
        return nodes[0] if len(set(nodes)) == 1 else self._graph.node("pack", nodes)


def _chunk(nodes: Bundle, first: int) -> Bundle:
    """Spare lanes repeat the last copy."""
    return (nodes[first : first + LANES] + nodes[-1:] * LANES)[:LANES]
