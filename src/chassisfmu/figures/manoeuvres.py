"""The standard tests, each with its run and its figures: a drive over a road, a step steer and a ramp steer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from chassisfmu.engine.result import Result
from chassisfmu.engine.sources import Source
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.figures.assessment import Assessment
from chassisfmu.figures.handling import LINEAR_RANGE
from chassisfmu.figures.linear import USUAL_SPEED
from chassisfmu.figures.measures import RIDE_ROLES, STEERING_ROLES, UNDERSTEER_ROLES, measures
from chassisfmu.figures.vehicle_under_test import SPIN, VehicleUnderTest, caveats_of, under_test, until
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.scenario import excitations
from chassisfmu.scenario.arguments import Quantity, quantity
from chassisfmu.scenario.excitations import Road
from chassisfmu.scenario.signals import Points

STEP_AT, _STEP_RISE, _STEP_HOLD = 0.5, 0.1, 4.0  # s
_RAMP_RATE = 0.4  # m/s² per second, while the car is linear
_RAMP_END = 9.0  # m/s²
_USUAL_STEP = 4.0  # m/s²
_TRIAL_STEER = 1e-3  # rad
_SETTLED = 0.003  # the yaw rate's spread over the last 40 % of the hold
_KEPT_SPEED, _KEPT_RIDE_SPEED = 0.99, 0.75
_RIDE_RECORDS = (*RIDE_ROLES, "lateral_acceleration", "speed", "roll", "pitch", "suspension_travel", "road_height")
_RIDE_TIME = 90.0  # s; at the usual speed, once over a generated road


def ride(
    fmu: Source | VehicleUnderTest,
    road: Road | str = "B",
    speed: Quantity = USUAL_SPEED,
    parameters: Mapping[str, object] | None = None,
    *,
    stop_time: Quantity | None = None,
    model: ModelChoice | None = None,
) -> Assessment:
    """Drive straight over a road: for 90 s, or to the end of a measured one, or for 10 s over a bump."""
    car = under_test(fmu, model, parameters)
    car.roles.need("a ride figure", *RIDE_ROLES)
    road = excitations.road(road)
    if stop_time is None and road.repeats and math.isinf(road.end):
        stop_time = _RIDE_TIME
    at_sensors = [s for measure in measures(car.fmu, "ride") for s in measure.signals or () if s.startswith("sensor.")]
    # With the wheel held straight, a surface lies along the car's own track, and no driver adds to the swaying.
    inputs = [road, {car.roles["steering"]: 0}] if "steering" in car.roles and not road.line else road
    duration = quantity("stop_time", stop_time, "s")
    result = car.drive(duration, inputs, [*_RIDE_RECORDS, *at_sensors], speed, None)
    result.raise_if_failed(car.fmu.name)
    notes = caveats_of([result])
    if "speed" in car.roles:
        kept = result[car.roles["speed"]] / result[car.roles["speed"]][0]
        if (is_slow := kept < _KEPT_RIDE_SPEED).any():
            raise SimulationError(f"{car.fmu.name} has spun or lost its speed at time {result.time[is_slow][0]:g}")
        if kept.mean() < _KEPT_SPEED:
            notes.append(f"the car lacks the grip to hold its speed, and keeps {100 * kept.mean():.0f} % of it")
    return _assessed(car, "ride", result, notes)


def step_steer(
    fmu: Source | VehicleUnderTest,
    speed: Quantity = USUAL_SPEED,
    lateral_acceleration: Quantity | None = None,
    parameters: Mapping[str, object] | None = None,
    *,
    model: ModelChoice | None = None,
) -> Assessment:
    """ISO 7401: steer within 0.1 s to the angle that gives this steady lateral acceleration, and hold it.

    By default that is 4 m/s². A car that cannot hold so much gets half of what it reaches, with a note.
    """
    car = under_test(fmu, model, parameters)
    target, notes = quantity("lateral_acceleration", lateral_acceleration, "m/s2"), []
    if target == 0:
        raise InputError("lateral_acceleration must not be zero")
    gain = _linear_gain(car, speed)
    result = _step_to(car, speed, gain, target or _USUAL_STEP)
    if result is None and target is None:
        target = float(np.abs(_ramp(car, speed, gain)[car.roles["lateral_acceleration"]]).max()) / 2
        notes = [f"the car does not hold {_USUAL_STEP:g} m/s2, so the step is to {target:.2g} m/s2"]
        result = _step_to(car, speed, gain, target)
    if result is None:
        raise InputError(f"{car.fmu.name} does not hold a lateral acceleration of {target:g} m/s2 at this speed")
    return _assessed(car, "step_steer", result, notes + caveats_of([result]))


def ramp_steer(
    fmu: Source | VehicleUnderTest,
    speed: Quantity = USUAL_SPEED,
    parameters: Mapping[str, object] | None = None,
    *,
    model: ModelChoice | None = None,
) -> Assessment:
    """Steer slowly from straight ahead into the tyres' nonlinear range, for the understeer gradient."""
    car = under_test(fmu, model, parameters)
    car.roles.need("a ramp steer", *UNDERSTEER_ROLES)
    result = _ramp(car, speed, _linear_gain(car, speed))
    # The curve shows the whole run, so a loss of control needs its note even where the gradient is sound.
    spin = tuple(left for left in result.outcome.ranges_left if left.description == SPIN)
    lost = caveats_of([Result(dict(result), result.units, [], replace(result.outcome, ranges_left=spin))])
    is_beyond = np.abs(result[car.roles["lateral_acceleration"]]) > LINEAR_RANGE[1]
    if is_beyond.any():
        of_fit = caveats_of([until(result, result.time[is_beyond.argmax()])])
        later = [f"{note}, beyond the range of the gradient" for note in lost if note not in of_fit]
        return _assessed(car, "understeer", result, of_fit + later)
    (measure,) = measures(car.fmu, "understeer")
    notes = {measure.name: ["the car does not reach 2 m/s2, up to which the gradient is fitted", *lost]}
    declared = {measure.name: (measure.label, measure.unit)}
    return car.assessment("understeer", declared, result, {measure.name: math.nan}, notes=notes)


def _linear_gain(car: VehicleUnderTest, speed: Quantity) -> float:
    velocity = quantity("speed", speed, "m/s") or 0
    if not velocity > 0:
        raise InputError("a steering test needs a positive speed")
    car.roles.need("a steering test", *STEERING_ROLES)
    result, is_settled = _step(car, speed, _TRIAL_STEER)
    if result[car.roles["speed"]].min() < _KEPT_SPEED * velocity:
        raise InputError(f"{car.fmu.name} does not hold this speed: it is out of grip, or unstable")
    if not is_settled:
        raise InputError(f"{car.fmu.name} does not settle after a steering step at this speed: it is unstable")
    return _steady_acceleration(car, result) / _TRIAL_STEER


def _step_to(car: VehicleUnderTest, speed: Quantity, gain: float, target: float) -> Result | None:
    angle = target / gain
    for _ in range(16):
        result, is_settled = _step(car, speed, angle)
        speeds = result[car.roles["speed"]]
        if not is_settled or speeds[-1] < _KEPT_SPEED * speeds[0] or abs(angle) > 1:
            break
        share = _steady_acceleration(car, result) / target
        if abs(share - 1) < 0.001:
            return result
        angle /= share
    return None


def _steady_acceleration(car: VehicleUnderTest, result: Result) -> float:
    return measures(car.fmu, "ay_steady")[0].of(result)


def _step(car: VehicleUnderTest, speed: Quantity, angle: float) -> tuple[Result, bool]:
    """Return the run, and whether the yaw rate has settled by its end."""
    for hold in (_STEP_HOLD, 4 * _STEP_HOLD, 16 * _STEP_HOLD):  # A trailer's sway dies away slowly.
        result = _steered(car, speed, excitations.step(angle, STEP_AT, _STEP_RISE), STEP_AT + hold)
        if not result.outcome.finished:
            break
        end = result[car.roles["yaw_rate"]][result.time > STEP_AT + 0.6 * hold]
        if np.ptp(end) < _SETTLED * abs(end[-1]):
            return result, True
    return result, False


def _ramp(car: VehicleUnderTest, speed: Quantity, gain: float) -> Result:
    duration = _RAMP_END / _RAMP_RATE
    return _steered(car, speed, excitations.step(_RAMP_END / gain, 0, duration), duration)


def _steered(car: VehicleUnderTest, speed: Quantity, steer: Points, stop_time: float) -> Result:
    return car.drive(
        stop_time, car.steering(steer), (*UNDERSTEER_ROLES, "sideslip", "roll", "drive_torque"), speed, None
    )


def _assessed(car: VehicleUnderTest, wanted: str, result: Result, notes: Sequence[str] | None = None) -> Assessment:
    found = measures(car.fmu, wanted)
    declared = {measure.name: (measure.label, measure.unit) for measure in found}
    values = {measure.name: measure.of(result) for measure in found}
    return car.assessment(
        wanted, declared, result, values, notes=None if notes is None else dict.fromkeys(values, notes)
    )
