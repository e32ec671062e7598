"""A road's centre line, sampled evenly. Curvature, offsets and bank are positive to the right."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

MAX_LENGTH = 200_000.0  # m
_SPACING = 0.25  # m
_TURN_PER_CELL = 0.02  # rad
_MOST_CELLS = 800_000

Along = Callable[[np.ndarray], np.ndarray]  # a value as a function of the distance


@dataclass(frozen=True, eq=False)
class CentreLine:
    """Beyond its ends it runs straight on, with its last grade. One that is `closed` joins its end to its start."""

    distance: np.ndarray
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    curvature: np.ndarray
    grade: np.ndarray
    bank: np.ndarray  # rad; positive is right side down
    friction: np.ndarray  # a row for the left side, and one for the right
    closed: bool = False
    ends: bool = False  # it may not be driven past its last point

    @property
    def length(self) -> float:
        return float(self.distance[-1])

    @property
    def height(self) -> np.ndarray:
        return running_integral(self.grade, self.distance[1])

    def at(self, distance: float, values: np.ndarray) -> float:
        """Return one of the line's values at a distance along it."""
        return float(np.interp(distance % self.length if self.closed else distance, self.distance, values))

    def pose(self, distance: float) -> tuple[float, float, float]:
        """Return x, y and the heading at a distance along it."""
        x, y, heading = (self.at(distance, values) for values in (self.x, self.y, self.heading))
        beyond = 0 if self.closed else distance - min(max(distance, 0), self.length)
        return x + beyond * math.cos(heading), y + beyond * math.sin(heading), heading

    def heights(self, distance: np.ndarray) -> np.ndarray:
        on_line = distance % self.length if self.closed else np.clip(distance, 0, self.length)
        beyond = 0 if self.closed else distance - on_line
        return np.interp(on_line, self.distance, self.height) + beyond * np.interp(on_line, self.distance, self.grade)

    def nearest(self, x: float, y: float) -> float:
        """Return the distance of the line's point that is nearest to this one."""
        i = np.hypot(self.x - x, self.y - y).argmin()
        ahead = (x - self.x[i]) * math.cos(self.heading[i]) + (y - self.y[i]) * math.sin(self.heading[i])
        return float(self.distance[i] + ahead)


def even_distances(length: float, sharpest: float) -> np.ndarray:
    """Return distances close enough for straight lines between them to stand for a bend of this curvature."""
    cells = max(length / _SPACING, length * sharpest / _TURN_PER_CELL)
    return np.linspace(0, length, min(math.ceil(cells), _MOST_CELLS) + 1)


def positions(distance: np.ndarray, heading: Along) -> tuple[np.ndarray, np.ndarray]:
    """Return x and y of a line from the origin, by Simpson's rule."""
    ends, middles = np.exp(1j * heading(distance)), np.exp(1j * heading(distance[:-1] + distance[1] / 2))
    points = np.append(0, np.cumsum(ends[:-1] + 4 * middles + ends[1:])) * distance[1] / 6
    return points.real, points.imag


def running_integral(values: np.ndarray, spacing: float) -> np.ndarray:
    """Return the integral, along the first axis, of straight lines between evenly spaced values."""
    total = np.zeros_like(values)
    np.cumsum((values[:-1] + values[1:]) * (spacing / 2), axis=0, out=total[1:])
    return total
