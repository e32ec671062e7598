"""One number from one run, by name: what the standard manoeuvres report and what sweeps tabulate."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from chassisfmu.errors import InputError, suggestion
from chassisfmu.figures import handling
from chassisfmu.figures.comfort import weighted_rms
from chassisfmu.runs.excitations import CALL
from chassisfmu.runs.fmu import Fmu
from chassisfmu.runs.result import Result
from chassisfmu.runs.tabular import split_title


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    unit: str
    signals: tuple[str, ...] | None  # None where it is not known which are read
    of: Callable[[Result], float]


def _load_coefficient(time: np.ndarray, load: np.ndarray) -> float:
    return float(load.std() / load.mean()) if load.mean() else math.nan


_STATISTICS: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "min": lambda _, values: values.min(),
    "max": lambda _, values: values.max(),
    "peak": lambda _, values: max(values.max(), -values.min()),
    "range": lambda _, values: np.ptp(values),
    "mean": lambda _, values: values.mean(),
    "rms": lambda _, values: np.sqrt(np.square(values).mean()),
    "std": lambda _, values: values.std(),
    "final": lambda _, values: values[-1],
    "wk": partial(weighted_rms, name="Wk"),
    "wd": partial(weighted_rms, name="Wd"),
    "dlc": _load_coefficient,
}

# Each figure's label, and the statistic that it is.
RIDE = {
    "comfort": ("Vertical acceleration, Wk-weighted RMS", "wk(az)"),
    "lateral_comfort": ("Lateral acceleration, Wd-weighted RMS", "wd(ay)"),
    "tire_load": ("Dynamic tyre load, RMS over mean, worst wheel", "dlc(TireFz)"),
    "travel": ("Suspension travel, RMS, worst wheel", "std(SuspTravel)"),
    "peak_travel": ("Suspension travel, peak", "peak(SuspTravel)"),
}
# Each figure's label, unit, signal, and part of the step response.
STEP_STEER = {
    "yaw_gain": ("Yaw rate: steady gain per wheel angle", "1/s", "r", "gain"),
    "yaw_response_time": ("Yaw rate: response time", "s", "r", "response_time"),
    "yaw_peak_time": ("Yaw rate: peak response time", "s", "r", "peak_time"),
    "yaw_overshoot": ("Yaw rate: overshoot", "%", "r", "overshoot"),
    "ay_steady": ("Lateral acceleration: steady value", "m/s2", "ay", "steady"),
    "ay_response_time": ("Lateral acceleration: response time", "s", "ay", "response_time"),
    "ay_peak_time": ("Lateral acceleration: peak response time", "s", "ay", "peak_time"),
    "ay_overshoot": ("Lateral acceleration: overshoot", "%", "ay", "overshoot"),
}
_GROUPS: dict[str, Iterable[str]] = {"ride": RIDE, "step_steer": STEP_STEER}


def measures(fmu: Fmu, wanted: str | Sequence[str] | Mapping[str, Any]) -> list[Measure]:
    """Return the measures that texts stand for. A mapping names them, and may hold functions of a Result."""
    if isinstance(wanted, Mapping):
        return [_renamed(fmu, title, what) for title, what in wanted.items()]
    texts = [wanted] if isinstance(wanted, str) else wanted
    if not all(isinstance(text, str) for text in texts):
        raise InputError('a measure is a text such as "rms(z)"; give functions by name, like {"lift": function}')
    names = dict.fromkeys(name for text in texts for name in _GROUPS.get(text.replace("-", "_"), [text]))
    return [_measure(fmu, name) for name in names]


def steering(fmu: Fmu) -> str:
    """Return the name of the input that steers."""
    for name in ("StrgAng", "delta"):
        if name in fmu and "r" in fmu:
            return name
    raise InputError(f"{fmu.name} does not turn; handling figures need Bicycle or FullVehicle")


def steering_angle(result: Result) -> np.ndarray:
    return result["delta"] if "delta" in result else result["StrgAng"].mean(axis=1)


def _renamed(fmu: Fmu, title: str, what: Any) -> Measure:
    name, unit = split_title(title)
    if callable(what):
        return Measure(name, name, unit, None, what)
    found = _measure(fmu, what)
    return Measure(title, title, found.unit, found.signals, found.of)


def _measure(fmu: Fmu, name: str) -> Measure:
    if name in RIDE:
        if "TireFz" not in fmu or "az" not in fmu:
            raise InputError(f"{name} is a ride figure, and those come from FullVehicle, not {fmu.name}")
        return _statistic(fmu, name, *RIDE[name])
    if name in STEP_STEER:
        label, unit, signal, part = STEP_STEER[name]
        return Measure(name, label, unit, (steering(fmu), signal), partial(_of_step, signal, part))
    if name == "understeer":
        return Measure(name, "Understeer gradient", "deg/g", (steering(fmu), "r", "vx", "ay", "lf", "lr"), _understeer)
    return _statistic(fmu, name, name, name)


def _statistic(fmu: Fmu, name: str, label: str, text: str) -> Measure:
    found = CALL.fullmatch(text)
    if not found:
        hint = suggestion(text, [*_GROUPS, *RIDE, *STEP_STEER, "understeer"]) if text not in fmu else "say what of it"
        raise InputError(f"the measure {text!r} is unknown; {hint} (a signal's statistic is written like rms(z))")
    kind, signal = found[1].lower(), found[2].strip()
    if kind not in _STATISTICS:
        raise InputError(f"{text}: {found[1]} is unknown; {suggestion(kind, _STATISTICS)}")
    variables = fmu.find(signal, "output")
    elements = tuple(variable.name for variable in variables)
    return Measure(name, label, "1" if kind == "dlc" else variables[0].unit, elements, partial(_worst, kind, elements))


def _worst(kind: str, elements: Sequence[str], result: Result) -> float:
    values = [float(_STATISTICS[kind](result.time, result[element])) for element in elements]
    return min(values) if kind == "min" else max(values) if kind == "max" else max(values, key=abs)


def _of_step(signal: str, part: str, result: Result) -> float:
    response = handling.step_response(result.time, steering_angle(result), result[signal])
    return getattr(response, part) * (100 if part == "overshoot" else 1)


def _understeer(result: Result) -> float:
    wheelbase = result["lf"] + result["lr"]
    gradient = handling.understeer_gradient(steering_angle(result), result["r"], result["vx"], result["ay"], wheelbase)
    return math.degrees(gradient) * handling.STANDARD_GRAVITY
