"""Inputs as functions of time: step, sine, points, and the columns of a log."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.errors import InputError
from chassisfmu.files import Column, read_table

_TIME_NAMES = ("time", "t", "timestamp", "elapsed time", "simulation time", "zeit")
# A sample time that misses a point by rounding alone counts as on it.
_SAME_TIME = 1e-12


@dataclass(frozen=True, eq=False)
class Points:
    """Straight lines between points, level beyond the ends. A time that is given twice is a jump."""

    times: np.ndarray
    values: np.ndarray

    def __call__(self, time: ArrayLike, hold: bool = False) -> np.ndarray:
        """With `hold`, each value lasts until the next point."""
        time, times, values = np.asarray(time, float), self.times, self.values
        after = np.searchsorted(times, time + _SAME_TIME * np.abs(time), side="right")
        first, second = np.maximum(after - 1, 0), np.minimum(after, len(times) - 1)
        if hold:
            return values[first]
        span = times[second] - times[first]
        share = np.maximum(time - times[first], 0) / np.where(span > 0, span, np.inf)
        return values[first] + share * (values[second] - values[first])


@dataclass(frozen=True)
class Sine:
    amplitude: float
    frequency: float
    at: float
    cycles: float
    offset: float

    def __call__(self, time: ArrayLike) -> np.ndarray:
        turns = np.clip((np.asarray(time, float) - self.at) * self.frequency, 0, self.cycles)
        return self.offset + self.amplitude * np.sin(2 * math.pi * turns)


def points(times: ArrayLike, values: ArrayLike) -> Points:
    """Return the signal through these points."""
    x, y = np.asarray(times, float), np.asarray(values, float)
    if x.ndim != 1 or x.shape != y.shape or not len(x):
        raise InputError(f"times and values must be two lists of one length, not of shapes {x.shape} and {y.shape}")
    if not (np.isfinite(x).all() and (np.diff(x) >= 0).all()):
        raise InputError("the times must be finite, and must not go back")
    return Points(x, y)


def step(amplitude: float, at: float = 0.0, rise: float = 0.0, offset: float = 0.0) -> Points:
    """Return a step from `offset` by `amplitude`. It begins `at` seconds, and takes `rise` seconds."""
    if rise < 0:
        raise InputError(f"a step's rise = {rise:g} s must not be negative")
    return points([at, at + rise], [offset, offset + amplitude])


def sine(amplitude: float, frequency: float, at: float = 0.0, cycles: float = math.inf, offset: float = 0.0) -> Sine:
    """Return a sine of `frequency` hertz, which begins `at` seconds and stands still after `cycles` periods."""
    if not (frequency > 0 and cycles > 0):
        raise InputError(f"a sine's frequency = {frequency:g} Hz and cycles = {cycles:g} must be positive")
    return Sine(amplitude, frequency, at, cycles, offset)


class Log:
    """A measured run. As `inputs`, its columns drive the inputs that they are named after.

    units: for the columns whose titles state none, by name: {"Steer": "deg"}; or "SI" for all of them.
    time: the column of the time, if its name does not tell.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        units: Mapping[str | int, str] | str | None = None,
        *,
        time: str | int | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> None:
        self.table = table = read_table(os.fspath(path), sheet=sheet, decimal=decimal)
        if isinstance(units, str) and units.upper() != "SI":
            raise InputError(f'{path}: units = {units!r} must be "SI", or a unit for each column by its name')
        self._is_si = isinstance(units, str)
        stated = units if isinstance(units, Mapping) else {}
        self._units = {table.column(key).position: unit for key, unit in stated.items()}
        clock = table.find(*_TIME_NAMES) if time is None else table.column(time)
        if clock is None:
            raise InputError(
                f"{table.source}: has no column named time; give its name or position: "
                "Log(FILE, time=1) in Python, --log-time 1 on the command line"
            )
        self.clock = clock
        self.times = self.values(self.clock, "s")
        self.clock.check_rising(self.times)

    def __getitem__(self, column: str | int) -> "Channel":
        return self.channel(column)

    def channel(self, column: str | int, scale: float = 1.0) -> "Channel":
        """Return one column as an input, times `scale`: -1 for another sign, 1 / 15 for a steering ratio."""
        return Channel(self, self.table.column(column), scale)

    def values(self, column: Column, unit: str, allow_empty: bool = False) -> np.ndarray:
        stated = self._units.get(column.position) or column.unit or (unit if self._is_si else None)
        advice = (
            f"write it in the header, like '{column.name or 'name'} [{unit}]', "
            'or state it: Log(FILE, units="SI") in Python, --log-units SI on the command line'
        )
        return column.values(unit, stated, how_to_state=advice, allow_empty=allow_empty)


@dataclass(frozen=True, eq=False)
class Channel:
    """A log's column. It takes the unit of the input that it drives."""

    log: Log
    column: Column
    scale: float

    def in_unit(self, unit: str) -> Points:
        # A logger leaves cells empty where a channel is sampled more slowly than the others.
        values = self.log.values(self.column, unit, allow_empty=True)
        given = ~np.isnan(values)
        return Points(self.log.times[given], self.scale * values[given])
