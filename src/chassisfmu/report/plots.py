"""The report's plots. Each is a function from a car to one curve, so two cars share their axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from chassisfmu.figures import weighting
from chassisfmu.figures.handling import understeer_angle
from chassisfmu.figures.manoeuvres import STEP_AT
from chassisfmu.figures.measures import steering_angle
from chassisfmu.report.car import Car

COLOURS = ("#1f66b3", "#d9640a")
_DASHES = ("-", (0, (4, 1.5)))
_RIDE_BAND = np.geomspace(0.3, 30, 240)
_HANDLING_BAND = np.geomspace(0.1, 4, 120)
_STEP_SHOWN = 2.0  # s
_SPECTRUM_SECONDS = 8.0
_BREAKAWAY = 0.2  # m/s²; once the lateral acceleration has fallen by this, the ramp is no longer steady

Curve = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Panel:
    title: str
    x: str
    y: str
    needs: str  # the part of a Car that the curve is drawn from
    curve: Callable[[Any], Curve]


def _road_response(output: str, scale: float) -> Callable[[Any], Curve]:
    return lambda model: (_RIDE_BAND, scale * np.abs(model.frequency_response("RoadHeight", output, _RIDE_BAND)))


def _steering_response(output: str, part: Callable[[np.ndarray], np.ndarray]) -> Callable[[Any], Curve]:
    def curve(model: Any) -> Curve:
        source = "delta" if "delta" in model.inputs else "StrgAng"
        return _HANDLING_BAND, part(model.frequency_response(source, output, _HANDLING_BAND))

    return curve


def _felt_spectrum(ride: Any) -> Curve:
    """Welch's method, in a few lines because scipy.signal takes longer to import than the report to draw."""
    time, acceleration = ride.result.time, ride.result["az"]
    step = time[1] - time[0]
    size = min(round(_SPECTRUM_SECONDS / step), len(time))
    window = np.hanning(size)
    pieces = np.lib.stride_tricks.sliding_window_view(acceleration - acceleration.mean(), size)[:: max(size // 4, 1)]
    density = 2 * step * np.mean(np.abs(np.fft.rfft(pieces * window)) ** 2, axis=0) / np.sum(window**2)
    frequency = np.fft.rfftfreq(size, step)
    shown = (_RIDE_BAND[0] <= frequency) & (frequency <= _RIDE_BAND[-1])
    return frequency[shown], (np.sqrt(density) * weighting("Wk", frequency))[shown]


def _after_step(signal: str, scale: float) -> Callable[[Any], Curve]:
    def curve(test: Any) -> Curve:
        time = test.result.time - STEP_AT
        shown = (time > -0.2) & (time <= _STEP_SHOWN)
        return time[shown][::4], scale * test.result[signal][shown][::4]

    return curve


def _over_ay(values: Callable[[Any], np.ndarray]) -> Callable[[Any], Curve]:
    def curve(test: Any) -> Curve:
        acceleration = test.result["ay"]
        held = np.logical_and.accumulate(np.maximum.accumulate(acceleration) - acceleration < _BREAKAWAY)
        rising = slice(int((acceleration > 0.3).argmax()), acceleration[held].argmax() + 1, 50)
        return acceleration[rising], np.degrees(values(test.result))[rising]

    return curve


def _understeer(result: Any) -> np.ndarray:
    return understeer_angle(steering_angle(result), result["r"], result["vx"], result["lf"] + result["lr"])


def _phase(response: np.ndarray) -> np.ndarray:
    return np.degrees(np.unwrap(np.angle(response)))


_HZ, _TIME, _AY, _DEGREE = "Frequency [Hz]", "Time [s]", "Lateral acceleration [m/s²]", math.degrees(1)
RIDE = [
    Panel("Body bounce per road height", _HZ, "Gain [mm/mm]", "ride_model", _road_response("Z", 1)),
    Panel("Front tyre load per road height", _HZ, "Gain [N/mm]", "ride_model", _road_response("TireFz[1]", 1e-3)),
    Panel("Felt vibration on the road (Wk)", _HZ, "Spectral density [m/s²/√Hz]", "ride", _felt_spectrum),
]
HANDLING = [
    Panel("Step steer: yaw rate", _TIME, "Yaw rate [deg/s]", "step_steer", _after_step("r", _DEGREE)),
    Panel("Step steer: lateral acceleration", _TIME, _AY, "step_steer", _after_step("ay", 1)),
    Panel("Ramp steer: understeer", _AY, "Steer beyond Ackermann [deg]", "ramp_steer", _over_ay(_understeer)),
    Panel("Yaw rate per wheel angle", _HZ, "Gain [1/s]", "handling_model", _steering_response("r", np.abs)),
    Panel("Yaw rate after wheel angle", _HZ, "Phase [deg]", "handling_model", _steering_response("r", _phase)),
    Panel("Ramp steer: sideslip", _AY, "Sideslip angle [deg]", "ramp_steer", _over_ay(lambda result: result["beta"])),
]
SUMMARY = [RIDE[0], HANDLING[0], HANDLING[2]]


def draw(panels: Sequence[Panel], cars: Sequence[Car], legend: bool = False) -> Figure | None:
    """Return the panels that any of the cars has a curve for, three to a row."""
    panels = [panel for panel in panels if any(getattr(car, panel.needs) for car in cars)]
    if not panels:
        return None
    rows = -(-len(panels) // 3)
    figure = Figure(figsize=(11.4, 3.1 * rows + 0.3 * legend))
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.04)
    lines = {}
    for position, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, 3, position, xlabel=panel.x, ylabel=panel.y)
        axes.set_title(panel.title, fontsize="medium", loc="left", fontweight="bold")
        for index, car in enumerate(cars):
            if part := getattr(car, panel.needs):
                (lines[index],) = axes.plot(*panel.curve(part), color=COLOURS[index], linestyle=_DASHES[index])
        if panel.x == _HZ:
            axes.set_xscale("log")
            axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        if panel.y.startswith(("Gain", "Spectral")):
            axes.set_ylim(bottom=0)
        axes.margins(x=0)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    if legend:
        names = [cars[index].name.replace("$", r"\$") for index in lines]
        figure.legend(list(lines.values()), names, loc="outside lower center", ncols=2, frameon=False)
    return figure
