"""A model's values, as far as they follow from the physical description."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chassisfmu.modelling.configuration import Values
from chassisfmu.vehicle.derive.rates import Rates
from chassisfmu.vehicle.description import MissingError


@dataclass
class Derived:
    values: dict[str, Any] = field(default_factory=dict)
    lacking: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by value: what the file does not say
    assumptions: list[str] = field(default_factory=list)
    generic: set[str] = field(default_factory=set)  # the values that stand in for keys which the file leaves out
    later: "Callable[[], Derived] | None" = None  # more values, which take long and are worked out on first use

    def add(self, recipes: Mapping[str, Callable[[], object]]) -> "Derived":
        for name, recipe in recipes.items():
            try:
                self.values[name] = recipe()
            except MissingError as missing:
                self.lacking[name] = missing.args
        return self

    def add_group(self, name: str, recipe: Callable[[], Values]) -> None:
        """Add values that are worked out together, and lack together under `name`."""
        try:
            self.values |= recipe()
        except MissingError as missing:
            self.lacking[name] = missing.args


@dataclass(frozen=True)
class SharedSuspension:
    """The suspension that the other models ride on: MappedSuspension's values, and what they lack."""

    derived: Derived
    rates: Sequence[Rates] = ()  # at the design position
    tables: Values | None = None  # all the configured values, if they are sound

    @property
    def needs(self) -> list[str]:
        return [key for keys in self.derived.lacking.values() for key in keys]

    def need_rates(self) -> Sequence[Rates]:
        if not self.rates:
            raise MissingError(*self.needs)
        return self.rates
