"""Three-vectors and rotations for equations in space."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from chassisfmu.modelling import Scalar, cos, sin


def vector(*components: Any) -> np.ndarray:
    return np.array(components, dtype=object)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return vector(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def turned(v: Iterable[Any], axis: str, angle: Scalar, back: bool = False) -> np.ndarray:
    """Rotate a vector about "x", "y" or "z"."""
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    sine, cosine = -sin(angle) if back else sin(angle), cos(angle)
    result = vector(*v)
    a, b = result[first], result[second]
    result[first], result[second] = cosine * a - sine * b, sine * a + cosine * b
    return result
