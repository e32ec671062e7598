"""What a suspension's tables and bars amount to at the design position, generated or the user's own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.modelling.configuration import Values
from chassisfmu.vehicle.curves.curve import Vector, interpolate
from chassisfmu.vehicle.curves.elements import RATE_SPEED, RATE_TRAVEL
from chassisfmu.vehicle.steps import step

_TRAVELS, _SPEEDS = np.outer([RATE_TRAVEL, RATE_SPEED], [-1, 0, 1])


@dataclass(frozen=True)
class Rates:
    """Of one wheel. Slopes are per metre of compression."""

    wheels: int
    travel: float  # where they hold
    force: float
    spring: float
    bump_damping: float
    rebound_damping: float
    bar: float  # force per travel when the two wheels move opposite ways
    camber: float
    camber_slope: float
    toe: float
    toe_slope: float

    @property
    def damping(self) -> float:
        return (self.bump_damping + self.rebound_damping) / 2


def force_at(suspension: Values, axle: int, travel: ArrayLike, speed: ArrayLike) -> Vector:
    """Return the force table on the grid of travel × speed, with the wheels straight."""
    by_speed = interpolate(suspension["f_susp_dz_bp"], _straight_ahead(suspension, axle), travel)
    return interpolate(suspension["f_susp_dzdot_bp"], by_speed.T, speed).T


def _straight_ahead(suspension: Values, axle: int) -> Vector:
    """Return one axle's forces over the breakpoints of travel and speed."""
    by_steer = _at(suspension["f_susp_axl_bp"], suspension["f_susp_fmz"][..., 0].T, axle)
    return _at(suspension["f_susp_strgdelta_bp"], by_steer, 0.0).T


def _at(breakpoints: Vector, values: Vector, at: float) -> Vector:
    """Interpolate along the first axis. A breakpoint's values need no arithmetic."""
    points = breakpoints.tolist()
    return values[points.index(at)] if at in points else interpolate(breakpoints, values, at)


def angles_at(suspension: Values, axle: int, travel: ArrayLike, steer: float = 0.0) -> Vector:
    """Return the left wheel's camber, caster and toe, each over `travel`."""
    direction = 1 if suspension["geometry_axis"] == "compression" else -1
    axes = [suspension[f"f_susp_{axis}_bp"] for axis in ("dz", "strgdelta", "axl")]
    return _angles(axle, direction * np.asarray(travel), steer, suspension["f_susp_geom"], axes)


@step
def _angles(axle: int, travel: Vector, steer: float, geometry: Vector, axes: Sequence[Vector]) -> Vector:
    values = interpolate(axes[0], geometry, travel)
    return interpolate(axes[2], interpolate(axes[1], values.transpose(1, 2, 3, 0), steer), axle)


def rest_travel(suspension: Values, axle: int, load: float | None) -> float:
    """Return the compression at which one of the axle's springs carries `load`."""
    at_rest = _at(suspension["f_susp_dzdot_bp"], _straight_ahead(suspension, axle).T, 0.0)
    return 0.0 if load is None else _travel_under(load, at_rest.copy(), suspension["f_susp_dz_bp"])


@step
def _travel_under(load: float, force: Vector, travel: Vector) -> float:
    force = np.maximum.accumulate(force)
    rising = np.diff(force, prepend=-np.inf) > 0
    return 0.0 if rising.sum() < 2 else float(interpolate(force[rising], travel[rising], load))


def design_rates(suspension: Values, travels: Sequence[float] = ()) -> list[Rates]:
    """`suspension` holds a configured suspension's values. Each axle's rates are those at its travel, or at zero."""
    found = []
    for index, wheels in enumerate(suspension["NumTracksByAxl"]):
        at = travels[index] if travels else 0.0
        travel = at + _TRAVELS
        force = force_at(suspension, index + 1, travel, _SPEEDS).tolist()
        camber, _, toe = angles_at(suspension, index + 1, travel).tolist()
        arm, neutral, torsion = (suspension[f"AntiSway{name}"][index] for name in ("R", "NtrlAng", "TrsK"))
        has_bar = suspension["AntiSwayEnByAxl"][index] and wheels == 2
        found.append(
            Rates(
                wheels=wheels,
                travel=at,
                force=force[1][1],
                spring=(force[2][1] - force[0][1]) / (2 * RATE_TRAVEL),
                bump_damping=(force[1][2] - force[1][1]) / RATE_SPEED,
                rebound_damping=(force[1][1] - force[1][0]) / RATE_SPEED,
                bar=2 * torsion * (math.cos(neutral) / arm) ** 2 if has_bar else 0.0,
                camber=camber[1],
                camber_slope=(camber[2] - camber[0]) / (2 * RATE_TRAVEL),
                toe=toe[1],
                toe_slope=(toe[2] - toe[0]) / (2 * RATE_TRAVEL),
            )
        )
    return found
