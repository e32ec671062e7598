"""How a driver reaches the wheels: the axles' shares of drive and brake torque, and the steering ratio."""

import math
from collections.abc import Sequence

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.models import FullVehicle
from chassisfmu.models.parts.steering import Steering
from chassisfmu.vehicle.description import Axle, Description
from chassisfmu.vehicle.steps import step

_ROUNDING = 0.005
_SMALL_RACK = 1e-4  # m


def drive_shares(vehicle: Description) -> list[float]:
    axles = [axle.given for axle in vehicle.two_axles()]
    if any(axle.drive_share is not None for axle in axles):
        shares = _completed("drive_share", [axle.drive_share for axle in axles])
        if any(axle.driven not in (None, share > 0) for axle, share in zip(axles, shares, strict=True)):
            raise InputError("driven contradicts drive_share; give one of them")
        return shares
    # Naming the driven axle leaves the other undriven, and the other way round.
    driven = [bool(axle.driven) for axle in axles]
    if not any(driven):
        driven = [axle.driven is None for axle in axles]
    if not any(driven):
        raise InputError("no axle is driven; set driven = true on one")
    return [is_driven / sum(driven) for is_driven in driven]


def brake_shares(vehicle: Description) -> list[float]:
    stated = [axle.given.brake_share for axle in vehicle.two_axles()]
    return [0.65, 0.35] if stated == [None, None] else _completed("brake_share", stated)


def _completed(key: str, stated: Sequence[float | None]) -> list[float]:
    rest = 1 - sum(share or 0.0 for share in stated)
    if None not in stated and abs(rest) > _ROUNDING:
        raise InputError(f"the axles' {key} adds up to {1 - rest:g}; give one, and the other axle gets the rest")
    return [rest if share is None else share for share in stated]


def steering_ratio(vehicle: Description) -> float | None:
    """Return it where the file says enough for it."""
    has_gears = (
        vehicle.steering and vehicle.steering.rack_per_turn and vehicle.axles and _steer_per_rack(vehicle.axles[0])
    )
    return steering_gears(vehicle)[0] if has_gears else _stated_ratio(vehicle)


def steering_gears(vehicle: Description) -> tuple[float, float]:
    """Return the steering ratio straight ahead, and the rack's travel per turn. A linkage ties one to the other."""
    ratio, rack_per_turn = _stated_ratio(vehicle), vehicle.steering and vehicle.steering.rack_per_turn
    steer_per_rack = _steer_per_rack(vehicle.axles[0])
    if steer_per_rack and rack_per_turn:
        found = 2 * math.pi / (rack_per_turn * steer_per_rack)
        if ratio:
            raise InputError(f"gives a steering ratio of {found:.3g}, and steering_ratio says {ratio:g}; keep one")
        return found, rack_per_turn
    ratio = ratio or FullVehicle.SteeringRatio.default
    if steer_per_rack:
        return ratio, 2 * math.pi / (ratio * steer_per_rack)
    return ratio, rack_per_turn or Steering.RackPerTurn.default


def _stated_ratio(vehicle: Description) -> float | None:
    axles = [axle.given for axle in vehicle.axles]
    ratios = [axle.steering_ratio for axle in axles] + [a.kinematics.steering_ratio for a in axles if a.kinematics]
    return next(filter(None, ratios), None)


@step
def _steer_per_rack(axle: Axle) -> float | None:
    if axle.mechanism and axle.mechanism.rack_end:
        return float(np.diff(axle.mechanism.poses(0, 0, [-_SMALL_RACK, _SMALL_RACK]).steer.mean(axis=1))[0]) / (
            2 * _SMALL_RACK
        )
    stated = axle.given.kinematics and axle.given.kinematics.steer_per_rack_travel
    return abs(stated) if stated else None
