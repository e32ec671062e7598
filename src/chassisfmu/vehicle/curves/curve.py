"""A piecewise-linear curve that extends linearly beyond its ends, as the models' tables do."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]
Ends = tuple[float, float]

ENDLESS = (-math.inf, math.inf)
SAME_POINT = 1e-9  # Abscissas (m, m/s, rad) closer than this count as one.
_END_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Curve:
    x: Vector  # strictly increasing
    y: Vector

    @classmethod
    def line(cls, slope: float, reach: float, offset: float = 0.0) -> "Curve":
        x = np.array([-reach, reach])
        return cls(x, offset + slope * x)

    @property
    def ends(self) -> Ends:
        """A single point stands for a constant, which has none."""
        return (float(self.x[0]), float(self.x[-1])) if len(self.x) > 1 else ENDLESS

    def __call__(self, at: ArrayLike) -> Vector:
        if isinstance(at, float) and self.x[0] <= at <= self.x[-1]:  # far quicker, and by far the most common
            return np.interp(at, self.x, self.y)
        return interpolate(self.x, self.y, at)

    def slope(self, reach: float) -> float:
        """Return the mean slope from -reach to +reach."""
        return float(self(reach) - self(-reach)) / (2 * reach)

    def scaled(self, x: float = 1.0, y: float = 1.0) -> "Curve":
        if x == 1:
            return Curve(self.x, self.y * y)
        order = slice(None, None, 1 if x > 0 else -1)
        return Curve(self.x[order] * x, self.y[order] * y)

    def shifted(self, x: float = 0.0, y: float = 0.0) -> "Curve":
        return Curve(self.x + x, self.y + y)

    def with_steady_ends(self, rising: bool) -> "Curve":
        """Add a point past each end whose last segment would be a bad guide to what lies beyond.

        That is a segment so short that noise sets its slope or, in a `rising` curve, one that falls.
        """
        if len(self.x) == 1:
            return self
        reach = _END_SHARE * float(self.x[-1] - self.x[0])
        mirrored = self._with_steady_top(reach, rising).scaled(-1, -1)
        return mirrored._with_steady_top(reach, rising).scaled(-1, -1)

    def _with_steady_top(self, reach: float, rising: bool) -> "Curve":
        x, y = self.x, self.y
        if not (x[-1] - x[-2] < reach / 4 or (rising and y[-1] < y[-2])):
            return self
        slope = float(y[-1] - self(x[-1] - reach)) / reach
        slope = max(slope, 0.0) if rising else slope
        return Curve(np.append(x, x[-1] + reach), np.append(y, y[-1] + slope * reach))

    def thinned(self, tolerance: float | None) -> "Curve":
        """Keep only the points that are needed to pass within `tolerance` of all, and the one at zero."""
        if tolerance is None:
            return self
        keep = np.abs(self.x) < SAME_POINT
        keep[[0, -1]] = True
        while True:
            kept = np.flatnonzero(keep)
            miss = np.abs(self.y - np.interp(self.x, self.x[kept], self.y[kept]))
            worst_in_segment = np.maximum.reduceat(miss, kept)[np.cumsum(keep) - 1]
            worst = (miss == worst_in_segment) & (miss > tolerance)
            if not worst.any():
                return Curve(self.x[keep], self.y[keep])
            keep |= worst


def interpolate(x: Vector, y: Vector, at: ArrayLike) -> Vector:
    """Interpolate linearly along the first axis of `y`, and extend beyond the ends."""
    at = np.asarray(at, dtype=float)
    if len(x) == 1:
        return y[np.zeros(at.shape, dtype=int)]
    cell = x[1:-1].searchsorted(at, side="right")
    above, start = cell + 1, x[cell]
    share = (at - start) / (x[above] - start)
    share = share.reshape(share.shape + (1,) * (y.ndim - 1))
    return y[cell] * (1 - share) + y[above] * share


def union(*axes: ArrayLike) -> Vector:
    """Return the sorted distinct values of all the axes, with what is nearly zero made zero."""
    points = np.concatenate([np.ravel(axis) for axis in axes]).astype(float)
    points = np.sort(np.where(np.abs(points) <= SAME_POINT, 0.0, points))
    return points[np.diff(points, prepend=-np.inf) > SAME_POINT]


def overlap(*ranges: Ends) -> Ends:
    lows, highs = zip(ENDLESS, *ranges, strict=True)
    return max(lows), min(highs)


def total(*curves: Curve) -> Curve:
    x = union(*(curve.x for curve in curves))
    return Curve(x, np.sum([curve(x) for curve in curves], axis=0))
