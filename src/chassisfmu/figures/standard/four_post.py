"""A four-post rig: the parked car's answer to a swept sine under its wheels, in heave, pitch and roll."""

import math
from collections.abc import Mapping

import numpy as np

from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.result import Result
from chassisfmu.engine.sources import Source
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.figures.assessment import Assessment
from chassisfmu.figures.vehicle_under_test import VehicleUnderTest, caveats_of, under_test, wheel_count, within
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.scenario.arguments import Quantity

ROLES = ("road_height", "tire_load", "bounce", "pitch", "roll", "front_distance", "rear_distance", "track_width")
FIGURES = {
    "heave_frequency": ("Heave: frequency of the body's peak", "Hz"),
    "heave_gain": ("Heave: peak of the body's motion per the posts'", "1"),
    "pitch_frequency": ("Pitch: frequency of the body's peak", "Hz"),
    "pitch_gain": ("Pitch: peak of the body's motion per the posts'", "1"),
    "roll_frequency": ("Roll: frequency of the body's peak", "Hz"),
    "roll_gain": ("Roll: peak of the body's motion per the posts'", "1"),
    "front_load_variation": ("Heave: front tyre load, largest amplitude of static", "%"),
    "rear_load_variation": ("Heave: rear tyre load, largest amplitude of static", "%"),
}

_FREQUENCIES = np.geomspace(0.5, 25, 240)  # Hz
_FIRST, _LAST = 0.25, 34.0  # Hz; the sweep fades in and out beyond the frequencies that count
_SWEEP_TIME, _FADE_IN, _FADE_OUT, _RINGING = 32.0, 2.0, 1.0, 6.0  # s
_STEP = 0.002  # s
_PADDED = 2**15  # samples
_HIGHEST_BODY_PEAK = 6.0  # Hz


def obstacle(fmu: Fmu) -> str:
    """Return why a model that has the roles cannot stand on the rig, or nothing."""
    wheels = wheel_count(fmu)
    return f"{fmu.name} has {wheels} wheels, and the rig has four posts" if wheels > 4 else ""


def four_post(
    fmu: Source | VehicleUnderTest,
    velocity: Quantity = 0.05,
    parameters: Mapping[str, object] | None = None,
    *,
    model: ModelChoice | None = None,
) -> Assessment:
    """Sweep from 0.5 to 25 Hz with this peak `velocity` of the posts, once for each motion. The result is heave's."""
    car = under_test(fmu, model, parameters)
    car.roles.need("a four-post rig", *ROLES)
    if reason := obstacle(car.fmu):
        raise InputError(reason)
    if len(car.fmu.find(car.roles["road_height"])) != 4:
        raise InputError(f"{car.fmu.name} has one road height, and a four-post rig needs one for each wheel")
    peak_velocity = within("velocity", velocity, "m/s", 1e-5, 2)
    front, rear, tracks = car.fixed("front_distance", "rear_distance", "track_width")
    sides = np.repeat(np.broadcast_to(tracks, 2), 2) / 2 * [1, -1, 1, -1]
    # The posts stay in one plane. Each motion's role, and each post's height per unit of the plane's motion.
    motions = {
        "heave": ("bounce", np.ones(4)),
        "pitch": ("pitch", np.repeat([front[0], -rear[0]], 2)),
        "roll": ("roll", sides),
    }

    time = _STEP * np.arange(1 + round((_SWEEP_TIME + _RINGING) / _STEP))
    sweep = peak_velocity * _swept_sine(time)
    results, curves, values = {}, {}, {}
    for motion, (role, levers) in motions.items():
        plane = sweep / np.abs(levers).max()
        results[motion] = _shaken(car, time, np.outer(plane, levers))
        curves[motion] = _gain(plane, results[motion][car.roles[role]])
        values[f"{motion}_frequency"], values[f"{motion}_gain"] = _body_peak(curves[motion])

    loads = results["heave"][car.roles["tire_load"]]
    amplitudes = peak_velocity / (2 * math.pi * _FREQUENCIES)
    for axle, load in (("front", loads[:, :2].mean(axis=1)), ("rear", loads[:, 2:].mean(axis=1))):
        curves[f"{axle}_load"] = _gain(sweep, load) * amplitudes / load[0]
        values[f"{axle}_load_variation"] = 100 * curves[f"{axle}_load"].max()
    notes = {f"{motion}_{part}": caveats_of([results[motion]]) for motion in motions for part in ("frequency", "gain")}
    return car.assessment("four_post", FIGURES, results["heave"], values, {"frequency": _FREQUENCIES, **curves}, notes)


def _swept_sine(time: np.ndarray) -> np.ndarray:
    """A height whose velocity has the amplitude 1, and which takes the same time for each octave."""
    growth = math.log(_LAST / _FIRST) / _SWEEP_TIME
    circular_frequency = 2 * math.pi * _FIRST * np.exp(growth * time)
    fade = _plateau(time, [0, _FADE_IN, _SWEEP_TIME - _FADE_OUT, _SWEEP_TIME])
    return fade * np.sin(circular_frequency / growth) / circular_frequency


def _shaken(car: VehicleUnderTest, time: np.ndarray, heights: np.ndarray) -> Result:
    recorded = ("road_height", "tire_load", "bounce", "pitch", "roll", "vertical_acceleration", "suspension_travel")
    result = car.coast(time[-1], {car.roles["road_height"]: heights}, recorded, 0.0, _STEP)
    if not result.outcome.finished:
        raise SimulationError(f"{car.fmu.name}: {result.outcome.cause}")
    return result


def _gain(cause: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """Return the gain of the first harmonic, by Farina's method for exponential sweeps.

    In the response to an impulse, which the ratio of the spectra gives, the harmonics that dampers and stops add
    come seconds early. A window leaves them out.
    """
    of_cause, of_effect = np.fft.rfft(cause, _PADDED), np.fft.rfft(effect - effect[0], _PADDED)
    frequency, lag = np.fft.rfftfreq(_PADDED, _STEP), _STEP * _PADDED * np.fft.fftfreq(_PADDED)
    band = _plateau(frequency, [0.3 * _FIRST, _FREQUENCIES[0], _FREQUENCIES[-1] + 2, _LAST])
    window = _plateau(lag, [-3.0, -1.5, 6.0, 9.0])

    def windowed(spectrum: np.ndarray) -> np.ndarray:
        return np.fft.rfft(window * np.fft.irfft(band * spectrum))

    # The window blurs the band's edges. Dividing by what it makes of a gain of 1 takes that out.
    gain = np.abs(windowed(of_effect / of_cause)) / np.maximum(np.abs(windowed(np.ones(len(band)))), 1e-9)
    return np.interp(_FREQUENCIES, frequency, gain)


def _plateau(x: np.ndarray, corners: list[float]) -> np.ndarray:
    """Rise smoothly from 0 to 1 between the first two corners, and fall back between the last two."""
    return np.sin(math.pi / 2 * np.interp(x, corners, [0, 1, 1, 0])) ** 2


def _body_peak(gain: np.ndarray) -> tuple[float, float]:
    """Return its frequency and height, from a parabola over the top. The frequency is NaN if the curve only falls."""
    among = np.flatnonzero(_FREQUENCIES <= _HIGHEST_BODY_PEAK)
    top = int(gain[among].argmax())
    near = slice(top - 4, top + 5)
    if not 4 <= top < among[-1]:
        return math.nan, float(gain[top])
    curvature, slope, _ = np.polyfit(np.log(_FREQUENCIES[near]), gain[near], 2)
    vertex = np.clip(-slope / (2 * curvature), *np.log(_FREQUENCIES[near][[0, -1]]))
    return math.exp(vertex), float(gain[top])
