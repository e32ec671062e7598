"""Configure a model, and for a variant check only the values that a change can reach."""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from chassisfmu.modelling import Model
from chassisfmu.modelling.configuration import Configuration, Values, checked_value, configure
from chassisfmu.modelling.variables import Option, Table
from chassisfmu.vehicle.steps import keep, kept, same


def configured(model: type[Model], given: Values, place: str) -> Configuration:
    """Return what `configure` does."""
    if earlier := kept(model):
        with suppress(ValueError):  # `configure` lists every problem.
            return earlier.with_values(given)
    configuration = configure(model, given, place)
    keep(model, lambda: _Checked(configuration, given))
    return configuration


class _NotingLayout:
    def __init__(self, values: Values) -> None:
        self._layout, self.names_read = SimpleNamespace(**values), set[str]()

    def __getattr__(self, name: str) -> Any:
        self.names_read.add(name)
        return getattr(self._layout, name)


class _Checked:
    """A configuration, and which other values each one's shape and default follow from."""

    def __init__(self, configuration: Configuration, given: Values) -> None:
        self._configuration, self._given, self._structure = configuration, given, configuration.structure
        self._follows_from: dict[str, set[str]] = {}
        for name in configuration.values:
            declared, layout = self._structure.declarations[name], _NotingLayout(configuration.values)
            declared.indices(layout)
            declared.sizes(layout)
            if name not in given:
                declared.default_for(layout)
            self._follows_from[name] = {
                name,
                *layout.names_read,
                *(declared.axes if isinstance(declared, Table) else ()),
            }
        layout = _NotingLayout(configuration.values)
        list(self._structure.problems(layout))
        self._read_by_problems = layout.names_read

    def with_values(self, given: Values) -> Configuration:
        """Raise ValueError if one is wrong, or if they make another structure."""
        if given.keys() != self._given.keys():
            raise ValueError("other names")
        changed = {name for name, value in given.items() if not same(value, self._given[name])}
        layout = self._configuration.layout
        for name, sources in self._follows_from.items():
            if not changed.isdisjoint(sources):
                declared = self._structure.declarations[name]
                if isinstance(declared, Option):
                    raise ValueError("another choice")
                value = given[name] if name in given else declared.default_for(layout)
                setattr(layout, name, checked_value(name, declared, value, layout))
                changed.add(name)
        if changed & self._read_by_problems and any(self._structure.problems(layout)):
            raise ValueError("values that do not fit together")
        return Configuration(self._configuration.model, vars(layout))
