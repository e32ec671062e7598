"""Which values a sweep tries: a grid or a random sample, any case of which follows from its number alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chassisfmu.errors import InputError, naming
from chassisfmu.files.units import is_usual_unit, split_quantity
from chassisfmu.scenario.excitations import number, plain

MAX_CASES = 100_000_000
Value = float | str | list[Any]


@dataclass(frozen=True)
class Axis:
    """One varied name. Its values are numbers in `unit`, or what a vehicle file takes instead, such as file names."""

    name: str
    unit: str
    values: tuple[Value, ...]
    in_vehicle_file: bool

    def setting(self, value: Value) -> Value:
        return f"{value!r} {self.unit}" if self.in_vehicle_file and self.unit else value


@dataclass(frozen=True)
class Cases:
    axes: tuple[Axis, ...]
    samples: int | None
    seed: int

    def __len__(self) -> int:
        return self.samples or math.prod(len(axis.values) for axis in self.axes)

    def between(self, first: int, stop: int) -> list[tuple[Value, ...]]:
        """Return the values of these cases. In a grid the last name varies fastest."""
        if self.samples:
            shares = [np.random.default_rng([self.seed, index]).random(len(self.axes)) for index in range(first, stop)]
            low, high = np.array([axis.values for axis in self.axes], float).T
            return list(map(tuple, (low + np.array(shares) * (high - low)).tolist()))
        positions = np.unravel_index(np.arange(first, stop), [len(axis.values) for axis in self.axes])
        columns = [[axis.values[i] for i in own.tolist()] for axis, own in zip(self.axes, positions, strict=True)]
        return list(zip(*columns, strict=True))


def cases(vary: Mapping[str, object], units: Mapping[str, str], samples: int | None, seed: int) -> Cases:
    """`units` has the FMU's names; the others are the vehicle file's."""
    if not vary:
        raise InputError("a sweep needs at least one name to vary")
    if samples is not None and not (_is_whole(samples, least=1) and _is_whole(seed, least=0)):
        raise InputError(f"samples = {samples!r} must be a whole number from 1, and seed = {seed!r} one from 0")
    axes = []
    for name, given in vary.items():
        with naming(name):
            axes.append(_axis(name, given, units.get(name), bool(samples)))
    count = samples or math.prod(len(axis.values) for axis in axes)
    if count > MAX_CASES:
        raise InputError(f"{count:,} cases are more than the limit of {MAX_CASES:,}; take a sample")
    return Cases(tuple(axes), samples and int(samples), int(seed) if samples else 0)


def _is_whole(value: object, least: int) -> bool:
    return (
        isinstance(value, int | float | np.integer | np.floating)
        and float(value) >= least
        and float(value).is_integer()
    )


def _axis(name: str, given: Any, unit: str | None, is_sampled: bool) -> Axis:
    count = None
    if isinstance(given, str) and ":" in given:
        items: list[Any] = given.split(":")
        if len(items) != (2 if is_sampled else 3) or not (is_sampled or items[2].strip().isdecimal()):
            raise InputError(f"{given!r} must be LOW:HIGH:COUNT for a grid, or LOW:HIGH with a number of samples")
        count = None if is_sampled else int(items.pop())
    elif isinstance(given, str):
        items = given.split(",")
    else:
        items = [np.asarray(item).tolist() for item in (given if np.iterable(given) else [given])]
    if not items or (count is not None and not 1 <= count <= MAX_CASES // 100):
        raise InputError(f"needs from 1 to {MAX_CASES // 100:,} values")

    in_vehicle_file = unit is None
    stated = set(map(_unit_of, items))
    if len(stated) > 1 and "" in stated and None not in stated:
        raise InputError("some of its values have a unit and some have none; give each its unit")
    if unit is not None:
        values = [number(item, unit) for item in items]
    elif None in stated:
        unit, values = "", [plain(item) for item in items]
    else:
        unit = _unit_of(items[0]) or ""
        values = [number(item, unit) if unit else plain(item) for item in items]
    if is_sampled or count:
        if len(values) != 2 or not all(type(value) in (int, float) and math.isfinite(value) for value in values):
            raise InputError("needs two numbers, its lowest and its highest")
        if count:  # Rounded, so that 0.7 is not written as 0.7000000000000001.
            values = [float(f"{value:.15g}") for value in np.linspace(values[0], values[1], count)]
    return Axis(name, unit, tuple(values), in_vehicle_file)


def _unit_of(item: Any) -> str | None:
    """Return "" for a bare number, and None for what is no quantity."""
    found = split_quantity(str(item))
    return found[1] if found and (not found[1] or is_usual_unit(found[1])) else None
