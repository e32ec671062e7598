"""A stop in a straight line, on even or on split friction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chassisfmu.engine.result import Result
from chassisfmu.engine.sources import Source
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.figures.assessment import OF_WHEELS, Assessment
from chassisfmu.figures.handling import STANDARD_GRAVITY
from chassisfmu.figures.measures import steering_angle
from chassisfmu.figures.vehicle_under_test import VehicleUnderTest, under_test, until, wheel_count, within
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.numerics import integral
from chassisfmu.scenario.arguments import Quantity
from chassisfmu.scenario.driver_setup import PATH_ROLES, WHEEL_ROLES
from chassisfmu.scenario.excitations import straight
from chassisfmu.scenario.signals import step

ROLES = (
    *("speed", "lateral_speed", "yaw_rate", "heading", "y", "steering", "initial_speed", "longitudinal_acceleration"),
    "wheel_speed",
)
BRAKES = (("brake_pedal",), ("brake_torque", "brake_share", "mass", "wheel_radius"))  # a car needs either
SPLIT_ROLES = (*ROLES, *PATH_ROLES, *WHEEL_ROLES, "road_friction")
FIGURES = {
    "stopping_distance": ("Stopping distance", "m"),
    "stopping_time": ("Stopping time", "s"),
    "mfdd": ("Mean fully developed deceleration", "m/s2"),
    "brake_demand": ("Deceleration that the brake torque asks for", "m/s2"),
    "brake_pedal": ("Brake pedal", "%"),
    "locked_wheels": ("Wheels that lock", OF_WHEELS),
}
SPLIT_FIGURES = {
    **FIGURES,
    "peak_yaw_rate": ("Yaw rate, peak", "deg/s"),
    "heading_change": ("Change of heading, peak", "deg"),
    "lateral_drift": ("Drift from the line, peak", "m"),
    "steering_correction": ("Steering wheel angle, peak", "deg"),
}

SideFrictions = float | Sequence[float] | str

_BEGINS, _RISE = 0.3, 0.15  # s
_STOPPED = 0.1  # m/s
_DEVELOPED = (0.8, 0.1)  # of the initial speed
_LOCKED_SLIP, _LOCKED_TIME, _LOCKED_ABOVE = 0.9, 0.1, 15 / 3.6  # 1, s, m/s
_LOCKED_TIME_SHARE, _LOCKED_ABOVE_SHARE = 0.05, 0.3  # of a short stop's duration, and of its initial speed
_FULL_DEMAND = 2 * STANDARD_GRAVITY  # what stands for the full pedal
_DEMAND_RESOLUTION = 0.005
_GENTLEST = 1e-3  # of the full pedal
_LONGEST = 600.0  # s


@dataclass(frozen=True)
class _Stop:
    result: Result
    values: dict[str, float]
    curves: dict[str, np.ndarray]

    @property
    def is_controlled(self) -> bool:
        return not (self.values["locked_wheels"] or math.isnan(self.values["mfdd"]))


def braking(
    fmu: Source | VehicleUnderTest,
    speed: Quantity = "100 km/h",
    parameters: Mapping[str, object] | None = None,
    *,
    friction: SideFrictions = 1.0,
    demand: Quantity | None = None,
    steer: bool = False,
    model: ModelChoice | None = None,
) -> Assessment:
    """Brake to rest, with the torque shared between the axles as the car's brakes share it.

    friction: a factor on the tyres' own, or (left, right), which as a text is "0.3/1".
    demand: the deceleration that the torque asks for, like "1.5 g"; wheels may lock. By default it is the hardest that
        locks no wheel, and on split friction the full pedal. For a model with a brake pedal, it is that, from 0 to 1.
    steer: the driver steers to keep the line. Otherwise the wheel is held straight.
    """
    car = under_test(fmu, model, parameters)
    car.roles.need("a braking test", *ROLES)
    sides = friction.split("/") if isinstance(friction, str) else np.ravel(friction).tolist()
    if not 1 <= len(sides) <= 2:
        raise InputError(f"friction = {friction!r} must be one number, or (left, right)")
    left, right = (within("friction", side, "1", 0.02, 5) for side in (sides[0], sides[-1]))
    stops = _Stops(car, within("speed", speed, "m/s", 1, 120), left, right, steer)
    if demand is not None:
        stop = stops.stop(within("demand", demand, *(("1", 0.01, 1) if stops.has_pedal else ("m/s2", 0.2, 100))))
    else:
        stop = stops.hardest() if left == right else stops.stop(stops.full)
    return car.assessment("braking", FIGURES if left == right else SPLIT_FIGURES, stop.result, stop.values, stop.curves)


def split_braking(
    fmu: Source | VehicleUnderTest,
    speed: Quantity = "50 km/h",
    parameters: Mapping[str, object] | None = None,
    *,
    friction: SideFrictions = (0.3, 1.0),
    demand: Quantity | None = None,
    steer: bool = True,
    model: ModelChoice | None = None,
) -> Assessment:
    """`braking` with the left wheels on a slippery surface, and a driver who steers against the pull."""
    return braking(fmu, speed, parameters, friction=friction, demand=demand, steer=steer, model=model)


class _Stops:
    """Stops of one car on one road."""

    def __init__(self, car: VehicleUnderTest, speed: float, left: float, right: float, steer: bool) -> None:
        self.car, self.speed, self.friction = car, speed, min(left, right)
        self.has_pedal = "brake_pedal" in car.roles
        if self.has_pedal:
            self.brakes, self.per_demand, self.full = car.roles["brake_pedal"], np.ones(1), 1.0
        else:
            self.brakes, *_ = car.roles.need("a braking test", *BRAKES[1])
            axles = wheel_count(car.fmu) // 2
            shares, mass, radii = (
                np.resize(values, axles) for values in car.fixed("brake_share", "mass", "wheel_radius")
            )
            self.per_demand, self.full = (mass * radii * shares / shares.sum() / 2).repeat(2), _FULL_DEMAND
        if len(car.fmu.find(self.brakes)) != len(self.per_demand):
            raise InputError(f"{car.fmu.name} has one brake torque, and a braking test needs one for each wheel")
        self.ratio = car.steering_ratio()
        self.inputs: list[object] = [] if steer else [car.steering(0)]
        if steer or not left == right == 1:
            self.inputs.append(straight(friction=(left, right)))

    def hardest(self) -> _Stop:
        hard = self.full
        best = self.stop(hard)
        if best.is_controlled and not self.has_pedal and best.values["mfdd"] > 0.85 * hard:  # as with downforce
            hard *= 4
            best = self.stop(hard)
        gentle = hard
        while not best.is_controlled:
            if gentle < _GENTLEST * self.full:
                raise SimulationError(
                    f"{self.car.fmu.name} locks a wheel, overturns or jackknifes even in the gentlest stop"
                )
            hard, gentle = gentle, gentle / 2
            best = self.stop(gentle)
        while hard > gentle * (1 + _DEMAND_RESOLUTION):
            middle = math.sqrt(gentle * hard)
            tried = self.stop(middle)
            if tried.is_controlled:
                gentle, best = middle, tried
            else:
                hard = middle
        return best

    def stop(self, demand: float) -> _Stop:
        car = self.car
        applied = [step(demand * each, _BEGINS, _RISE) for each in self.per_demand]
        inputs, recorded = [*self.inputs, {self.brakes: applied}], (*ROLES, "x", "pitch", "tire_load")
        duration = 1 + self.speed / min(0.9 * _FULL_DEMAND * demand / self.full, 0.6 * self.friction * STANDARD_GRAVITY)
        while duration < _LONGEST:
            result = car.coast(duration, inputs, recorded, self.speed)
            speed = np.hypot(result[car.roles["speed"]], result[car.roles["lateral_speed"]])
            if (speed < _STOPPED).any() or not result.outcome.finished:
                return self._evaluated(result, speed, demand)
            duration *= 2
        raise SimulationError(f"{car.fmu.name} does not stop within {_LONGEST:g} s")

    def _evaluated(self, whole: Result, speed: np.ndarray, demand: float) -> _Stop:
        """A car that overturns has no stopping figures."""
        roles, has_stopped = self.car.roles, (speed < _STOPPED).any()
        result = until(whole, whole.time[(speed < _STOPPED).argmax()]) if has_stopped else whole
        time, speed = result.time, speed[: len(result.time)]
        distance = integral(time, speed)
        distance -= np.interp(_BEGINS, time, distance)
        first, last = np.interp(_BEGINS, time, speed) * np.array(_DEVELOPED)
        at_first, at_last = np.interp([-first, -last], -np.minimum.accumulate(speed), distance)

        spins = result[roles["wheel_speed"]]
        rim_speeds = spins / spins[0] * speed[0]  # The wheels start rolling freely, which gives their rolling radii.
        forward = np.abs(result[roles["speed"]])[:, None]
        lowest_speed = min(_LOCKED_ABOVE, _LOCKED_ABOVE_SHARE * self.speed)
        least_time = min(_LOCKED_TIME, _LOCKED_TIME_SHARE * max(time[-1] - _BEGINS, 0))
        is_locked = (np.abs(rim_speeds) < (1 - _LOCKED_SLIP) * forward) & (forward > lowest_speed)
        samples = min(round(least_time / (time[1] - time[0])) + 1, len(time))
        stays_locked = np.lib.stride_tricks.sliding_window_view(is_locked, samples, axis=0).all(axis=2)
        steering_wheel = self.ratio * steering_angle(result, roles)
        values = {
            "stopping_distance": distance[-1] if has_stopped else math.nan,
            "stopping_time": time[-1] - _BEGINS if has_stopped else math.nan,
            "mfdd": (first**2 - last**2) / (2 * (at_last - at_first)) if has_stopped else math.nan,
            **({"brake_pedal": 100 * demand} if self.has_pedal else {"brake_demand": demand}),
            "locked_wheels": stays_locked.any(axis=0).sum(),
            "peak_yaw_rate": math.degrees(np.abs(result[roles["yaw_rate"]]).max()),
            "heading_change": math.degrees(np.abs(result[roles["heading"]]).max()),
            "lateral_drift": np.abs(result[roles["y"]]).max(),
            "steering_correction": math.degrees(np.abs(steering_wheel).max()),
        }
        curves = {"time": time - _BEGINS, "distance": distance, "speed": speed, "rim_speeds": rim_speeds}
        return _Stop(result, values, curves | {"steering_wheel": steering_wheel})
