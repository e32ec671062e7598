"""A model's layout: what shapes its code, its variables, and where each value goes. Nothing here is traced."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np

from chassisfmu.engine.archive import Archive
from chassisfmu.fmi.variables import ModelInterface

if TYPE_CHECKING:
    from chassisfmu.modelling.configuration import Configuration

# The language is imported where it is needed, since a run from the cache starts faster without it.


@dataclass(eq=False)
class Layout:
    interface: ModelInterface  # without the breakpoints, whose number varies from table to table
    choices: dict[str, Any]  # the options and whole numbers that shape the code
    breakpoints: dict[str, bool]  # for each axis, whether it is a single point, which shapes the code too
    has_tables: bool
    first_starts: np.ndarray  # by value reference
    places: dict[str, tuple[Any, Any]]  # for each name, its value references and their positions in its flat values

    def __post_init__(self) -> None:
        # From one case to the next, most values are the very same objects.
        self._last: tuple[list[Any], np.ndarray] = [None] * len(self.places), self.first_starts

    def starts(self, configured: Mapping[str, Any]) -> np.ndarray:
        """Return each variable's start by value reference. The road's and the driver's keep their defaults."""
        last_values, last_starts = self._last
        values, starts = [configured.get(name) for name in self.places], last_starts.copy()
        for value, last, (references, positions) in zip(values, last_values, self.places.values(), strict=True):
            if value is not last and value is not None:
                starts[references] = value if positions is None else np.asarray(value, float).take(positions)
        self._last = values, starts.copy()
        return starts

    def fits(self, configured: Mapping[str, Any]) -> bool:
        """Whether the same code serves these values of the same class."""
        # A part's variables come after the option that chooses it, so each name is there when it is reached.
        has_same_choices = all(configured.get(name) == value for name, value in self.choices.items())
        return has_same_choices and all((len(configured[n]) == 1) == one for n, one in self.breakpoints.items())


def shape_of(configuration: "Configuration") -> tuple[dict[str, Any], dict[str, bool]]:
    """Return a layout's `choices` and `breakpoints`. A model's other values are data."""
    from chassisfmu.modelling.variables import Breakpoints, Constant, Option

    choices, breakpoints = {}, {}
    for name, declaration in configuration.declarations.items():
        if isinstance(declaration, Option) or (isinstance(declaration, Constant) and declaration.type != "Real"):
            choices[name] = configuration.values[name]
        elif isinstance(declaration, Breakpoints):
            breakpoints[name] = len(configuration.values[name]) == 1
    return choices, breakpoints


def layout_of(configuration: "Configuration") -> Layout:
    from chassisfmu.fmi.model_description import declarations
    from chassisfmu.modelling.variables import Data, Table
    from chassisfmu.tracing.trace.interface import Interface

    numbered, values = Interface(configuration), configuration.values
    numbered.variables = [variable for variable in numbered.variables if variable.role != "breakpoints"]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("modelDescription.xml", ElementTree.tostring(declarations(numbered)))

    places: dict[str, tuple[Any, Any]] = {}
    for variable in (variable for variable in numbered.stored if variable.declared_as in values):
        if variable.index:
            references, positions = places.setdefault(variable.declared_as, ([], []))
            references.append(variable.reference)
            shape = np.shape(values[variable.declared_as])
            positions.append(int(np.ravel_multi_index([i - 1 for i in variable.index], shape)))
        else:
            places[variable.declared_as] = variable.reference, None
    return Layout(
        Archive(content.getvalue()).interface,
        *shape_of(configuration),
        any(isinstance(declaration, Table | Data) for declaration in configuration.declarations.values()),
        np.array([variable.start for variable in numbered.stored]),
        places,
    )
