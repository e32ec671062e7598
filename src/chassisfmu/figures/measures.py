"""One number from one run, by name: what the standard manoeuvres report and what sweeps tabulate."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.result import Result
from chassisfmu.errors import InputError, suggestion
from chassisfmu.figures import handling
from chassisfmu.figures.comfort import weighted_rms
from chassisfmu.files.tabular import split_title
from chassisfmu.fmi.native.case_library import Summary
from chassisfmu.fmi.stored_roles import StoredRoles
from chassisfmu.scenario.excitations import CALL


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    unit: str
    signals: tuple[str, ...] | None  # None where it is not known which are read
    of: Callable[[Result], float]
    statistic: str = ""  # such as "rms", where it is no more than that

    @property
    def needs_only_summary(self) -> bool:
        return self.statistic in _OF_SUMMARY

    def of_summary(self, summary: Summary, signals: Sequence[str]) -> np.ndarray:
        """Return what `of` does, for each run. `signals` name the summary's columns."""
        values = _OF_SUMMARY[self.statistic](summary)[:, [signals.index(name) for name in self.signals or ()]]
        if self.statistic in ("min", "max"):
            return values.min(axis=1) if self.statistic == "min" else values.max(axis=1)
        return np.take_along_axis(values, np.abs(values).argmax(axis=1, keepdims=True), axis=1)[:, 0]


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

# The same, for many runs at once, where a signal's summary is enough.
_OF_SUMMARY: dict[str, Callable[[Summary], np.ndarray]] = {
    "min": lambda summary: summary.min,
    "max": lambda summary: summary.max,
    "peak": lambda summary: np.maximum(summary.max, -summary.min),
    "range": lambda summary: summary.max - summary.min,
    "mean": lambda summary: summary.mean,
    "rms": lambda summary: np.hypot(summary.mean, summary.std),
    "std": lambda summary: summary.std,
    "final": lambda summary: summary.final,
    "dlc": lambda summary: summary.std / np.where(summary.mean, summary.mean, np.nan),
}

# Each figure's label, statistic and role.
RIDE = {
    "comfort": ("Vertical acceleration, Wk-weighted RMS", "wk", "vertical_acceleration"),
    "lateral_comfort": ("Lateral acceleration, Wd-weighted RMS", "wd", "lateral_acceleration"),
    "tire_load": ("Dynamic tyre load, RMS over mean, worst wheel", "dlc", "tire_load"),
    "travel": ("Suspension travel, RMS, worst wheel", "std", "suspension_travel"),
    "peak_travel": ("Suspension travel, peak", "peak", "suspension_travel"),
}
# A body that stands on the road with no tyre between does not ride as a car does.
RIDE_ROLES = ("vertical_acceleration", "tire_load")
STEERING_ROLES = ("steering", "speed", "yaw_rate", "lateral_acceleration")
UNDERSTEER_ROLES = (*STEERING_ROLES, "front_distance", "rear_distance")
# Each figure's label, unit, role, and part of the step response.
STEP_STEER = {
    "yaw_gain": ("Yaw rate: steady gain per wheel angle", "1/s", "yaw_rate", "gain"),
    "yaw_response_time": ("Yaw rate: response time", "s", "yaw_rate", "response_time"),
    "yaw_peak_time": ("Yaw rate: peak response time", "s", "yaw_rate", "peak_time"),
    "yaw_overshoot": ("Yaw rate: overshoot", "%", "yaw_rate", "overshoot"),
    "ay_steady": ("Lateral acceleration: steady value", "m/s2", "lateral_acceleration", "steady"),
    "ay_response_time": ("Lateral acceleration: response time", "s", "lateral_acceleration", "response_time"),
    "ay_peak_time": ("Lateral acceleration: peak response time", "s", "lateral_acceleration", "peak_time"),
    "ay_overshoot": ("Lateral acceleration: overshoot", "%", "lateral_acceleration", "overshoot"),
}
_SENSOR = re.compile(r"(sensor\.(\w+))\.az")
_GROUPS = ("ride", "step_steer")


def measures(fmu: Fmu, wanted: str | Sequence[str] | Mapping[str, object]) -> list[Measure]:
    """Return the measures that texts stand for. A mapping names them, and may hold functions of a Result."""
    if isinstance(wanted, Mapping):
        return [_renamed(fmu, title, what) for title, what in wanted.items()]
    texts = [wanted] if isinstance(wanted, str) else wanted
    if not all(isinstance(text, str) for text in texts):
        raise InputError('a measure is a text such as "rms(z)"; give functions by name, like {"lift": function}')
    names = dict.fromkeys(name for text in texts for name in _members(fmu, text))
    return [_measure(fmu, name) for name in names]


def steering_angle(result: Result, roles: StoredRoles) -> np.ndarray:
    """Return the mean angle of the front wheels, which the steering wheel turns."""
    return result[roles["steering"]].reshape(len(result.time), -1)[:, :2].mean(axis=1)


def wheelbase(result: Result, roles: StoredRoles) -> np.ndarray:
    return result[roles["front_distance"]] + result[roles["rear_distance"]]


def _members(fmu: Fmu, text: str) -> list[str]:
    """Return those of a group's figures that the model can give, or the text itself if it is no group."""
    if text == "ride":
        fmu.roles.need("a ride figure", *RIDE_ROLES)
        return [name for name, (_, _, role) in RIDE.items() if role in fmu.roles] + list(_at_sensors(fmu))
    return list(STEP_STEER) if text.replace("-", "_") == "step_steer" else [text]


def _renamed(fmu: Fmu, title: str, what: Any) -> Measure:
    name, unit = split_title(title)
    if callable(what):
        return Measure(name, name, unit, None, what)
    found = _measure(fmu, what)
    return replace(found, name=title, label=title)


def _measure(fmu: Fmu, name: str) -> Measure:
    if name in RIDE:
        label, kind, role = RIDE[name]
        signal, *_ = fmu.roles.need("a ride figure", *dict.fromkeys([role, *RIDE_ROLES]))
        return _statistic(fmu, name, label, f"{kind}({signal})")
    if name in STEP_STEER:
        label, unit, role, part = STEP_STEER[name]
        signals = fmu.roles.need("a handling figure", "steering", role)
        return Measure(name, label, unit, tuple(signals), partial(_of_step, fmu.roles, role, part))
    if name == "understeer":
        signals = fmu.roles.need("a handling figure", *UNDERSTEER_ROLES)
        return Measure(name, "Understeer gradient", "deg/g", tuple(signals), partial(_understeer, fmu.roles))
    return _at_sensors(fmu).get(name) or _statistic(fmu, name, name, name)


def _at_sensors(fmu: Fmu) -> dict[str, Measure]:
    """Return the comfort figures of each point that has the outputs sensor.NAME.ax, .ay and .az."""
    found = []
    for output in fmu.names("output"):
        if match := _SENSOR.fullmatch(output):
            prefix, name = match.groups()
            label = f"Vertical acceleration at {name}, Wk-weighted RMS"
            found.append(_statistic(fmu, f"comfort_at_{name}", label, f"wk({output})"))
            signals = (f"{prefix}.ax", f"{prefix}.ay", output)
            if all(signal in fmu for signal in signals):
                label, total = f"Vibration total value at {name}", partial(_vibration_total, signals)
                found.append(Measure(f"total_comfort_at_{name}", label, "m/s2", signals, total))
    return {measure.name: measure for measure in found}


def _vibration_total(signals: Sequence[str], result: Result) -> float:
    """ISO 2631-1's sum for the comfort of a seated person, in which each direction has the factor 1."""
    weighted = zip(signals, ("Wd", "Wd", "Wk"), strict=True)
    return math.hypot(*(weighted_rms(result.time, result[signal], weighting) for signal, weighting in weighted))


def _statistic(fmu: Fmu, name: str, label: str, text: str) -> Measure:
    found = CALL.fullmatch(text)
    if not found:
        hint = (
            suggestion(text, [*_GROUPS, *RIDE, *STEP_STEER, "understeer", *_at_sensors(fmu)])
            if text not in fmu
            else "say what of it"
        )
        raise InputError(f"the measure {text!r} is unknown; {hint} (a signal's statistic is written like rms(z))")
    kind, signal = found[1].lower(), found[2].strip()
    if kind not in _STATISTICS:
        raise InputError(f"{text}: {found[1]} is unknown; {suggestion(kind, _STATISTICS)}")
    variables = fmu.find(signal, "output")
    elements = tuple(variable.name for variable in variables)
    unit = "1" if kind == "dlc" else variables[0].unit
    return Measure(name, label, unit, elements, partial(_worst, kind, elements), kind)


def _worst(kind: str, elements: Sequence[str], result: Result) -> float:
    values = [float(_STATISTICS[kind](result.time, result[element])) for element in elements]
    if kind == "min":
        return min(values)
    return max(values) if kind == "max" else max(values, key=abs)


def _of_step(roles: StoredRoles, role: str, part: str, result: Result) -> float:
    response = handling.step_response(result.time, steering_angle(result, roles), result[roles[role]])
    return getattr(response, part) * (100 if part == "overshoot" else 1)


def _understeer(roles: StoredRoles, result: Result) -> float:
    yaw_rate, speed, acceleration = (result[roles[role]] for role in ("yaw_rate", "speed", "lateral_acceleration"))
    steer = steering_angle(result, roles)
    gradient = handling.understeer_gradient(steer, yaw_rate, speed, acceleration, wheelbase(result, roles))
    return math.degrees(gradient) * handling.STANDARD_GRAVITY
