"""From a configuration to a Variant of an FMU that is already built, with no tracing and no compiler."""

from collections import defaultdict

import numpy as np

from chassisfmu.fmi.native.variants import Variant
from chassisfmu.modelling.configuration import Configuration
from chassisfmu.modelling.variables import Breakpoints, Constant, Option
from chassisfmu.tracing.kernels import Trace


def values_in_code(configuration: Configuration) -> list[object]:
    """Return the values that shape a model's code. Its other values are data."""
    values = configuration.values
    structure: list[object] = []
    for name, declaration in configuration.declarations.items():
        if isinstance(declaration, Option) or (isinstance(declaration, Constant) and declaration.type != "Real"):
            structure.append(values[name])
        elif isinstance(declaration, Breakpoints):
            structure.append(len(values[name]) == 1)
    return structure


class DataMap:
    """Where a traced model's code expects its data. It can be pickled."""

    def __init__(self, trace: Trace) -> None:
        configuration, stored = trace.configuration, trace.interface.stored
        self._store = trace.tables
        self._starts = np.array([variable.start for variable in stored])
        self.reach = self.reach_of(configuration)
        declarations = configuration.declarations
        self._axes = tuple(name for name, declaration in declarations.items() if isinstance(declaration, Breakpoints))
        # For each name: its variables' value references, and their positions among its flattened values.
        self._places: dict[str, tuple[list[int], list[int]]] = defaultdict(_two_lists)
        for variable in stored:
            if variable.declared_as in configuration.values:
                shape = np.shape(configuration.values[variable.declared_as])
                references, positions = self._places[variable.declared_as]
                references.append(variable.reference)
                positions.append(int(np.ravel_multi_index([i - 1 for i in variable.index], shape)) if shape else 0)

    def reach_of(self, configuration: Configuration) -> list[bool]:
        """Tell which fixed coordinates lie within their breakpoints. The code takes that for granted too."""
        values = configuration.values
        return [bool(values[axis][0] <= x <= values[axis][-1]) for axis, x in self._store.fixed_coordinates]

    def variant(self, configuration: Configuration) -> Variant:
        """Return the data of a configuration whose structure and reach are this map's."""
        starts = self._starts.copy()
        for name, (references, positions) in self._places.items():
            value = configuration.values[name]
            if isinstance(value, int | float):
                starts[references[0]] = value
            else:
                starts[references] = np.asarray(value, float).take(positions)
        tables, index = self._store.pack(configuration.values)
        return Variant(starts, tables, np.array([*index, 0], np.intc), self._axes)


def _two_lists() -> tuple[list[int], list[int]]:
    return [], []
