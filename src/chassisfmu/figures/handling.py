"""Handling figures from the signals of a run: the ISO 7401 step steer, and the understeer gradient."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.errors import InputError
from chassisfmu.scenario.signals import seconds

STANDARD_GRAVITY = 9.80665
_STEADY_SHARE = 0.1  # of the time after the step
_STEADY_SPREAD = 0.02
_LEAST_OVERSHOOT = 1e-3
LINEAR_RANGE = (1.0, 2.0)  # m/s²
_SMALL_ANGLE = 0.1  # rad; in a tighter bend the geometry, not the tyres, bends the steering curve


@dataclass(frozen=True)
class StepResponse:
    """Times count from the instant when the steering has made half of its step."""

    steady: float
    gain: float  # steady value per steering angle
    response_time: float  # s, to 90 % of the steady value
    peak_time: float  # s; NaN if there is no overshoot
    overshoot: float  # as a share of the steady value


def step_response(time: ArrayLike, steer: ArrayLike, response: ArrayLike) -> StepResponse:
    """Evaluate a yaw rate or a lateral acceleration as ISO 7401 does. The run starts before the step."""
    time, steer, response = seconds(time), np.asarray(steer, float), np.asarray(response, float)
    steer, response = steer - steer[0], response - response[0]
    if steer[-1] == 0:
        raise InputError("step-steer figures need a step in the steering after the run's start")
    origin = _first_reaching(time, steer / steer[-1], 0.5)
    end = response[time >= time[-1] - _STEADY_SHARE * (time[-1] - origin)]
    steady = float(end.mean())
    if len(end) < 2 or not np.ptp(end) < _STEADY_SPREAD * abs(steady):
        raise InputError("the response to the steering step has not settled by the end of the run")
    share = response / steady
    peak = int(share.argmax())
    overshoot = float(share[peak] - 1)
    peak_time, overshoot = (float(time[peak] - origin), overshoot) if overshoot > _LEAST_OVERSHOOT else (math.nan, 0.0)
    return StepResponse(steady, steady / steer[-1], _first_reaching(time, share, 0.9) - origin, peak_time, overshoot)


def _first_reaching(time: np.ndarray, signal: np.ndarray, level: float) -> float:
    after = int((signal >= level).argmax())
    return float(np.interp(level, signal[after - 1 : after + 1], time[after - 1 : after + 1]))


def understeer_angle(steer: ArrayLike, yaw_rate: ArrayLike, speed: ArrayLike, wheelbase: ArrayLike) -> np.ndarray:
    """Return the steering angle beyond what the bend's geometry asks for."""
    return np.asarray(steer) - np.asarray(wheelbase) * np.asarray(yaw_rate) / np.asarray(speed)


def understeer_gradient(
    steer: ArrayLike, yaw_rate: ArrayLike, speed: ArrayLike, lateral_acceleration: ArrayLike, wheelbase: ArrayLike
) -> float:
    """Return the gradient in rad/(m/s²), fitted from 1 to 2 m/s² of a run in which the steering rises slowly."""
    acceleration = np.asarray(lateral_acceleration, float)
    beyond = np.flatnonzero(np.abs(acceleration) > LINEAR_RANGE[1])
    inside = np.flatnonzero(np.abs(acceleration[: beyond[0] if len(beyond) else 0]) >= LINEAR_RANGE[0])
    signals = [np.broadcast_to(signal, acceleration.shape)[inside] for signal in (steer, yaw_rate, speed, wheelbase)]
    if len(inside) < 3 or not (np.ptp(signals[0]) > 0.2 * np.abs(signals[0]).max()):
        raise InputError("the understeer gradient needs steering that rises slowly through 1 to 2 m/s2")
    beyond_geometry = understeer_angle(*signals)
    if np.abs(signals[0] - beyond_geometry).max() > _SMALL_ANGLE:
        raise InputError("the speed is too low for an understeer gradient: 2 m/s2 takes a bend of under 10 wheelbases")
    return float(np.polyfit(acceleration[inside], beyond_geometry, 1)[0])
