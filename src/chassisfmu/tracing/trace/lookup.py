"""Multilinear table lookups, extended linearly beyond the last breakpoint.

Only the cell search and the reading of a value are nodes of their own; the interpolation is traced, so its
derivatives are exact. Code refers to the values as T and to their offsets and strides as N. Both are data,
so tables of any content and size run on the same compiled code. `graph.Node` says what each target must write.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, cast

from chassisfmu.modelling.configuration import Configuration
from chassisfmu.modelling.maths import Number, Scalar, Signal, expression_of
from chassisfmu.modelling.variables import Data, Table
from chassisfmu.tracing.graph import Address, Graph, Rows
from chassisfmu.tracing.table_store import Slice, TableStore


class Lookup:
    """What a declared table is inside `equations`: `self.map(x, y).torque`."""

    def __init__(self, name: str, configuration: Configuration, graph: Graph, store: TableStore) -> None:
        self._name, self._values = name, configuration.values
        self._table = cast(Table, configuration.declarations[name])
        self._graph, self._store = graph, store

    def __call__(self, *coordinates: Scalar, channels: Sequence[str] = ()) -> SimpleNamespace:
        """Return the channels by name, and `outside`: whether a coordinate lies beyond its breakpoints."""
        table, graph = self._table, self._graph
        if len(coordinates) != len(table.axes):
            raise TypeError(f"{self._name} takes {len(table.axes)} coordinates: {', '.join(table.axes)}")
        outside: Any = Signal(expression_of(False))
        fixed: list[float | None] = []
        cells, weights = [], []
        for axis, coordinate in zip(table.axes, coordinates, strict=True):
            points = self._values[axis]
            if len(points) == 1:
                fixed.append(0.0)
            elif not isinstance(coordinate, Signal):
                fixed.append(float(coordinate))
                self._store.fixed_coordinates.append((axis, float(coordinate)))
                outside |= not points[0] <= coordinate <= points[-1]
            else:
                fixed.append(None)
                at = self._store.position(axis)
                cells.append(graph.node("cell", graph.record([coordinate]), at))
                lower, upper = (self._entry(at, cells[-1:], offset) for offset in (0, 1))
                # As a symbol, or CasADi would turn the product back into a division.
                (per_width,) = graph.symbols(graph.record([1 / (upper - lower)]))
                weights.append((coordinate - lower) * per_width)
                outside |= (coordinate < self._entry(at)) | (coordinate > self._entry(at + 1))

        names = channels or table.channels
        at = self._store.position(Slice(self._name, table.axes, tuple(fixed), tuple(map(table.channels.index, names))))
        origin = graph.node("index", cells, Address(at, tuple(range(at + 1, at + 1 + len(cells)))))

        def blend(corner: int, dimension: int, channel: int) -> Signal:
            if dimension == len(cells):
                return graph.symbol(graph.node("entry", (corner,), channel))
            neighbour = graph.node("index", (corner,), Address(at + 1 + dimension))
            near, far = blend(corner, dimension + 1, channel), blend(neighbour, dimension + 1, channel)
            return near + weights[dimension] * (far - near)

        return SimpleNamespace(outside=outside, **{name: blend(origin, 0, i) for i, name in enumerate(names)})

    def on_numbers(self, *coordinates: float, channels: Sequence[str] = ()) -> SimpleNamespace:
        """The same lookup, for equations that run on plain numbers."""
        table, names = self._table, channels or self._table.channels
        at = tuple(map(float, coordinates))
        found = Slice(self._name, table.axes, at, tuple(map(table.channels.index, names))).cut(self._values)
        axes = [self._values[axis] for axis in table.axes]
        outside = any(len(axis) > 1 and not axis[0] <= x <= axis[-1] for axis, x in zip(axes, at, strict=True))
        return SimpleNamespace(outside=Number(outside), **dict(zip(names, map(Number, found), strict=True)))

    def _entry(self, start: int, cells: Sequence[int] = (), offset: int = 0) -> Signal:
        return self._graph.symbol(
            self._graph.node("entry", (self._graph.node("index", cells, Address(start)),), offset)
        )


class DataLookup(Lookup):
    """What declared `Data` is inside `equations`. Values that are not used cost nothing."""

    def __call__(self, position: Scalar) -> list[Signal]:  # type: ignore[override]
        graph, at, width = self._graph, self._store.position(self._name), cast(Data, self._table).width
        row = graph.node("row", graph.record([position]), Rows(at, width))
        return [self._entry(at, [row], offset) for offset in range(width)]

    def on_numbers(self, position: float) -> list[Number]:  # type: ignore[override]
        values, width = self._values[self._name], cast(Data, self._table).width
        first = int(min(max(0.0, position), len(values) - width))
        return [Number(value) for value in values[first : first + width]]


def lookup_of(name: str, configuration: Configuration, graph: Graph, store: TableStore) -> Lookup:
    kind = DataLookup if isinstance(configuration.declarations[name], Data) else Lookup
    return kind(name, configuration, graph, store)
