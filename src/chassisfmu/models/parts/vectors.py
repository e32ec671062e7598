"""Three-vectors, rotations and sums for equations in space."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from chassisfmu.modelling import Scalar, cos, sin

Summand = TypeVar("Summand", Scalar, np.ndarray)


def vector(*components: Scalar) -> np.ndarray:
    return np.array(components, dtype=object)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return vector(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def turned(v: Iterable[Scalar], axis: str, angle: Scalar, back: bool = False) -> np.ndarray:
    """Rotate a vector about "x", "y" or "z"."""
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    sine, cosine = -sin(angle) if back else sin(angle), cos(angle)
    result = vector(*v)
    a, b = result[first], result[second]
    result[first], result[second] = cosine * a - sine * b, sine * a + cosine * b
    return result


def sum_of_wheels(by_wheel: Sequence[Summand] | np.ndarray) -> Summand:
    """Add left and right first, so that a mirrored run rounds alike."""
    return reduce(add, (left + right for left, right in zip(by_wheel[::2], by_wheel[1::2], strict=True)))


def wrench(force: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Return a force together with its moment about the origin."""
    return vector(*force, *cross(place, force))


def acceleration_rows(place: np.ndarray) -> np.ndarray:
    """Return the matrix that takes a body's acceleration and angular acceleration to a point's acceleration."""
    x, y, z = place
    return np.array([vector(1, 0, 0, 0, z, -y), vector(0, 1, 0, -z, 0, x), vector(0, 0, 1, y, -x, 0)])


def mass_matrix(mass: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Return what a point adds to a body's 6×6 mass matrix. Its 3×3 `mass` may differ by direction."""
    rows = acceleration_rows(place)
    return rows.T @ (mass @ rows)


def symmetric(matrix: np.ndarray) -> np.ndarray:
    """Mirror the upper triangle. The lower one is then never computed, and `solve` can take its short way."""
    return np.where(np.tri(len(matrix), dtype=bool), matrix.T, matrix)
