"""What a vehicle's body and a trailer's have in common."""

from typing import Any

import numpy as np

from chassisfmu.modelling import Scalar, cos, sin, sqrt
from chassisfmu.models.parts.vectors import cross, symmetric, turned, vector, wrench

UPRIGHT: dict[str, Any] = {"min": -1.2, "max": 1.2, "beyond_limits": "overturned"}  # rad


def attitude_of(roll: Scalar, pitch: Scalar, heading: Scalar) -> np.ndarray:
    """Return the rotation from body axes to X, Y and down."""
    return np.array([turned(turned(turned(axis, "x", roll), "y", pitch), "z", heading) for axis in np.eye(3)]).T


def angle_rates(roll: Scalar, pitch: Scalar, spin: np.ndarray) -> tuple[Scalar, Scalar, Scalar]:
    """Return the rates of roll, pitch and heading."""
    _, pitch_rate, level_yaw_rate = turned(spin, "x", roll)
    heading_rate = level_yaw_rate / cos(pitch)
    return spin[0] + heading_rate * sin(pitch), pitch_rate, heading_rate


def from_level(level: np.ndarray, roll: Scalar, pitch: Scalar) -> np.ndarray:
    """Turn a vector from level axes with the body's heading into body axes."""
    return turned(turned(level, "y", pitch, back=True), "x", roll, back=True)


def with_own_mass(
    mass: Scalar, inertia: np.ndarray, spin: np.ndarray, added_inertia: np.ndarray, load: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mass matrix and the load, about the body's centre of gravity."""
    own = np.diag(vector(mass, mass, mass, *inertia))
    return own + symmetric(added_inertia), vector(0, 0, 0, *cross(inertia * spin, spin)) + load


def air_load(airflow: np.ndarray, density: Scalar, areas: tuple[Scalar, Scalar], pressure: np.ndarray) -> np.ndarray:
    """Return the force and moment on a body that moves through the air, forward and to the right.

    `areas` are those of the drag, which acts at the origin, and of the side force, at the centre of `pressure`.
    """
    per_speed = -0.5 * density * sqrt(airflow[0] ** 2 + airflow[1] ** 2 + 1e-24)
    drag, side_force = per_speed * areas[0] * airflow[:2], per_speed * areas[1] * airflow[1]
    return vector(*drag, 0, 0, 0, 0) + wrench(vector(0, side_force, 0), pressure)
