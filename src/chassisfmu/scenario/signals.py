"""Inputs as functions of time: step, sine and points."""

import datetime
import math
import numbers
import sys
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.errors import InputError
from chassisfmu.files.clocks import Origin, is_date, split_dates

# A sample time that misses a point by rounding alone counts as on it.
_SAME_TIME = 1e-12


@dataclass(frozen=True, eq=False)
class Points:
    """Straight lines between points, level beyond the ends. A time that is given twice is a jump."""

    times: np.ndarray
    values: np.ndarray
    origin: Origin | None = None  # where the times were dates

    def __call__(self, time: ArrayLike, hold: bool = False) -> np.ndarray:
        """With `hold`, each value lasts until the next point."""
        time, times, values = np.asarray(time, float), self.times, self.values
        latest = time + _SAME_TIME * np.abs(time)
        if np.array_equal(time, times) and (latest[:-1] < times[1:]).all():  # a table made for this run, with no jump
            return values.copy()
        after = np.searchsorted(times, latest, side="right")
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


def as_vector(values: ArrayLike) -> np.ndarray:
    """Return an array, which is flat if it was one column or one row, as MATLAB's vectors are."""
    array = np.asarray(values)
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array


def seconds(times: ArrayLike) -> np.ndarray:
    """Return numbers, or the durations of NumPy, pandas or datetime, in seconds. Dates count from the first."""
    return _seconds_and_origin(as_vector(times))[0]


def _seconds_and_origin(array: np.ndarray) -> tuple[np.ndarray, Origin | None]:
    first = array.flat[0] if array.size else None
    if array.ndim == 1 and is_date(first):
        return split_dates(array)
    if isinstance(first, datetime.timedelta):
        array = array.astype("timedelta64[us]")
    return (array / np.timedelta64(1, "s") if array.dtype.kind == "m" else array.astype(float, copy=False)), None


def points(times: ArrayLike, values: ArrayLike) -> Points:
    """Return the signal through these points."""
    try:
        (x, origin), y = _seconds_and_origin(as_vector(times)), as_vector(np.asarray(values, float))
    except (TypeError, ValueError):
        raise InputError("times and values must be numbers") from None
    if x.ndim != 1 or x.shape != y.shape or not len(x):
        raise InputError(f"times and values must be two lists of one length, not of shapes {x.shape} and {y.shape}")
    if not (np.isfinite(x).all() and (np.diff(x) >= 0).all()):
        raise InputError("the times must be finite, and must not go back")
    return Points(x, y, origin)


def check_numbers(function: str, **arguments: object) -> None:
    """Refuse an argument that is not one finite number.

    Elsewhere a text may carry a unit, but these functions do not always know which unit they are to give.
    """
    if any(isinstance(value, str) for value in arguments.values()):
        call = ", ".join(f"{name}={value}" for name, value in arguments.items() if isinstance(value, str))
        raise InputError(
            f'{function} takes numbers in SI; with units, give it all as a text: "{function}({call}, ...)"'
        )
    for name, value in arguments.items():
        number = value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value
        is_real = isinstance(number, numbers.Real) and not isinstance(number, np.timedelta64)
        if not (is_real and abs(number) <= sys.float_info.max):  # type: ignore[arg-type]
            raise InputError(f"{function}: {name} = {value!r:.60} must be one finite number")


def step(amplitude: float, at: float = 0.0, rise: float = 0.0, offset: float = 0.0) -> Points:
    """Return a step from `offset` by `amplitude`. It begins `at` seconds, and takes `rise` seconds."""
    check_numbers("step", amplitude=amplitude, at=at, rise=rise, offset=offset)
    if rise < 0:
        raise InputError(f"a step's rise = {rise:g} s must not be negative")
    return points([at, at + rise], [offset, offset + amplitude])


def sine(amplitude: float, frequency: float, at: float = 0.0, cycles: float = math.inf, offset: float = 0.0) -> Sine:
    """Return a sine of `frequency` hertz, which begins `at` seconds and stands still after `cycles` periods."""
    counted = {} if isinstance(cycles, float) and cycles == math.inf else {"cycles": cycles}
    check_numbers("sine", amplitude=amplitude, frequency=frequency, at=at, offset=offset, **counted)
    if not (frequency > 0 and cycles > 0):
        raise InputError(f"a sine's frequency = {frequency:g} Hz and cycles = {cycles:g} must be positive")
    return Sine(amplitude, frequency, at, cycles, offset)
