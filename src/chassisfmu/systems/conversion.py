"""How a value changes between two FMUs' units."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from chassisfmu.engine.fmu import Fmu
from chassisfmu.files import UnitError, factor
from chassisfmu.fmi.variables import Variable

BASE_UNITS = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")


class Scaling(NamedTuple):
    """value -> factor * value + offset"""

    factor: float = 1.0
    offset: float = 0.0

    def then(self, second: "Scaling") -> "Scaling":
        return Scaling(second.factor * self.factor, second.factor * self.offset + second.offset)

    def of(self, value: float) -> float:
        return self.factor * value + self.offset


UNCHANGED = Scaling()


class Unit(NamedTuple):
    """A unit's name, and its definition where the file gives one. The name is empty if none is stated."""

    name: str
    exponents: tuple[int, ...] | None = None
    in_base_units: Scaling = UNCHANGED


def defined_unit(name: str, base_unit: Mapping[str, str | float]) -> Unit:
    """Take the attributes of a BaseUnit element, which FMI and SSP share."""
    exponents = tuple(int(base_unit.get(base, 0)) for base in BASE_UNITS)
    return Unit(name, exponents, Scaling(float(base_unit.get("factor", 1)), float(base_unit.get("offset", 0))))


def unit_of(fmu: Fmu, variable: Variable) -> Unit:
    for definition in fmu.description.unitDefinitions:
        if definition.name == variable.unit and definition.baseUnit is not None:
            stated = {key: getattr(definition.baseUnit, key) for key in (*BASE_UNITS, "factor", "offset")}
            return defined_unit(variable.unit, stated)
    return Unit(variable.unit)


@lru_cache(maxsize=1024)
def conversion(source: Unit, target: Unit) -> Scaling:
    """Raise UnitError if they are of different kinds. An angle is a kind, so 1/s does not pass for rad/s."""
    if source.name == target.name or not (source.name and target.name):
        return UNCHANGED
    try:
        return Scaling(factor(source.name, target.name))
    except UnitError:
        # Names go first, because exporters leave the angle out of a definition, or all of one that they do not know.
        size, zero = target.in_base_units
        has_angle = any("rad" in unit.name for unit in (source, target))
        if not (source.exponents and any(source.exponents) and source.exponents == target.exponents and size):
            raise
        if has_angle and not source.exponents[-1]:
            raise
        return source.in_base_units.then(Scaling(1 / size, -zero / size))
