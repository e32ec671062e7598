"""`simulate`: one run of an FMU."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from fmpy.fmi1 import FMICallException
from numpy.typing import ArrayLike

from chassisfmu.engine import journey
from chassisfmu.engine.coupling import CoupledFmu, CoupledInstance
from chassisfmu.engine.driven_fmu import DrivenFmu, SurroundedFmu
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.inputs import Inputs
from chassisfmu.engine.instance import Instance, are_accepted
from chassisfmu.engine.journey import Journey, speed_setting
from chassisfmu.engine.outcome import FAILED, FINISHED, LEFT_THE_ROAD, Outcome
from chassisfmu.engine.result import Result
from chassisfmu.engine.sources import Source, is_vehicle_file, open_fmu, open_vehicle_file, split_overrides
from chassisfmu.engine.steering_wheel import geared
from chassisfmu.errors import InputError, SimulationError, naming
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario.drive import Drive
from chassisfmu.scenario.excitations import CALL, number
from chassisfmu.scenario.logs import Channel
from chassisfmu.scenario.roads.over_time import ROAD_END_SLACK, SPEED_OVER_ROAD, PassingRoad, arrival, count_on_road
from chassisfmu.scenario.signals import Points

if TYPE_CHECKING:
    from chassisfmu.fmi.native.variants import Variant

MAX_NUMBERS = 500_000_000  # 4 GB of times, inputs and outputs
_MOST_OVERTIME = 64
Quantity = float | str
Speed = Quantity | Points | Callable[[float], float] | tuple[ArrayLike, ArrayLike] | np.ndarray | Channel


def simulate(
    fmu: Source,
    stop_time: Quantity | None = None,
    step: Quantity | None = None,
    parameters: Mapping[str, object] | None = None,
    inputs: object = None,
    outputs: Sequence[str] | None = None,
    *,
    speed: Speed | None = None,
    model: ModelChoice | None = None,
    start_time: Quantity | None = None,
    extend: bool = False,
    hold: bool = False,
) -> Result:
    """Run an FMU and return its outputs after each step.

    A failed run raises SimulationError, with `time` and the run so far as `result`. A result's `outcome` says how
    the run ended, and which ranges it left.

    fmu: an .fmu file, a shipped model's name, a vehicle file, or your own model's file or class.
    stop_time, step: by default a log's or a measured road's end, or else the FMU's DefaultExperiment.
    parameters: by name. With a vehicle file, a dotted name such as "body.mass" changes the file's value.
    inputs: by name, each a number, a function of time, an array with a value for each sample, or
        (times, values). Or a log file, or a road, or a list of these. Each is ramped from sample to sample.
    outputs: the variables to record; by default all outputs.
    speed: the forward speed, in any form of an input. A car on wheels starts at it, and a driver follows it.
    model: which of a vehicle file's models; by default FullVehicle.
    extend: let a log's first and last values last where the run reaches past it, which is otherwise refused.
    hold: hold each input over a step, which gives the numbers of FMPy.

    An array's name stands for all its elements, and a number may be a text with a unit: "80 km/h".
    """
    opened, parameters = prepared(fmu, model, parameters)
    result = Experiment(opened, stop_time, step, parameters, inputs, outputs, speed, start_time, extend, hold).run()
    for warning in result.warnings:
        warnings.warn(f"{opened.name}: {warning}", stacklevel=2)
    return result


def prepared(
    source: Source, model: ModelChoice | None, parameters: Mapping[str, object] | None
) -> tuple[Fmu, dict[str, object]]:
    """Return the FMU, built with the parameters that are the vehicle file's, and the other parameters."""
    own, overrides = split_overrides(source, parameters or {}, model)
    if not is_vehicle_file(source):
        return open_fmu(source, model, overrides), own
    vehicle = open_vehicle_file(source, model, overrides)
    for name, value in own.items():
        vehicle.guards.check(vehicle.fmu, name, value, own)
    return vehicle.fmu, own


class Experiment:
    """A checked run that can be repeated with some values changed, on any thread or in another process."""

    def __init__(
        self,
        fmu: Fmu,
        stop_time: Quantity | None = None,
        step: Quantity | None = None,
        parameters: Mapping[str, object] | None = None,
        inputs: object = None,
        outputs: Sequence[str] | None = None,
        speed: Speed | None = None,
        start_time: Quantity | None = None,
        extend: bool = False,
        hold: bool = False,
    ) -> None:
        self._arguments = (stop_time, step, parameters, inputs, outputs, speed, start_time, extend, hold)
        self._extend, self.hold = extend, hold
        outputs = [outputs] if isinstance(outputs, str) else outputs
        self.road, inputs = journey.split_road(fmu, inputs)
        named = [*(outputs or ()), *(parameters or ()), *(key for part in inputs if type(part) is dict for key in part)]
        self.fmu = fmu = journey.surrounded(fmu.showing(outputs or ()), self.road, speed is not None, named)
        self._journey = Journey(fmu, self.road)
        self.inputs = Inputs(fmu, inputs)
        self.speed = None if _varies(speed) else quantity("speed", cast(Quantity | None, speed), "m/s")
        self._speed_input = self._journey.speed_input() if _varies(speed) else None
        if self._speed_input:
            self.inputs.add([self._speed_input], speed, "speed")
        self.start_time = quantity("start_time", start_time, "s")
        self.stop_time = quantity("stop_time", stop_time, "s")
        self._passing_road = None
        if self.road and (under_road := self._journey.passed_over):
            with naming(f"input {under_road[0].name}"):
                self.inputs.claim(under_road)
            self._passing_road = PassingRoad(self.road, under_road, self.stop_time)
        self.starts = self.settings(parameters or {})
        self.step = self._default("stepSize", 1e-3) if step is None else quantity("step", step, "s") or 0.0
        if self.step <= 0:
            raise InputError(f"step = {self.step:g} s must be positive")
        names = fmu.names("output") if outputs is None else outputs
        self.outputs = list({v: None for name in names if name != "time" for v in fmu.find(name)})
        if isinstance(fmu, SurroundedFmu):
            self.outputs = [fmu.recorded_as(variable) for variable in self.outputs]
        self.starts |= self.inputs.constants
        self._sampled: dict[tuple[float, float], Drive] = {}

    def on(self, fmu: Fmu) -> "Experiment":
        """Return the same run on another build of the model."""
        is_surrounded = isinstance(self.fmu, SurroundedFmu)
        return Experiment(journey.surround(fmu, self.road) if is_surrounded else fmu, *self._arguments)

    def settings(self, values: Mapping[str, object]) -> dict[Variable, float]:
        """Return the variables that these parameters, or constant inputs, set."""
        settings = {}
        for name, value in values.items():
            variables = self.fmu.find(name, "parameter")
            with naming(name):
                if not variables[0].is_settable:
                    raise InputError(f"cannot be set: it is no parameter of {self.fmu.name}")
                if self.inputs.variables.intersection(variables):
                    raise InputError("is given as an input too")
                for variable, item in zip(variables, per_element(value, len(variables)), strict=True):
                    settings[variable] = setting = number(item, variable.unit)
                    if variable.type == "Boolean" and setting not in (0, 1):
                        raise InputError(f"{item!r} must be true or false")
                    if variable.type == "Integer" and not (setting.is_integer() and abs(setting) < 2**31):
                        raise InputError(f"{item!r} must be a whole number of at most 32 bits")
        return settings

    def run(
        self, changes: Mapping[str, object] | None = None, speed: float | None = None, variant: "Variant | None" = None
    ) -> Result:
        """`variant` is one of the car, whether or not a road and a driver are around it."""
        watches_end = self._journey.is_looked_up and self.road and math.isfinite(self.road.end)
        watched = self.fmu.find("road.distance") if watches_end else []
        overtime, reached = 1, -math.inf
        while True:
            with self.instance(variant) as instance:
                given_speed = self.speed if speed is None else speed
                drive, outcome = self._attempt(instance, changes or {}, given_speed, watched, overtime)
            times, rows = drive.times[: instance.recorded], instance.rows[:, : instance.recorded]
            if not (self.road and watched and outcome.finished and drive.is_until_road_end):
                break
            # The time came from the driver's target, and a car that lags behind that needs more.
            before, reached = reached, float(rows[-1].max())
            if reached >= self.road.end - ROAD_END_SLACK:
                break
            if reached < before + ROAD_END_SLACK or overtime >= _MOST_OVERTIME:
                cause = f"it does not reach the road's end: after {times[-1]:.4g} s it has come {reached:.4g} m"
                outcome = Outcome(FAILED, outcome.time, f"{cause} of {self.road.end:.4g} m", outcome.ranges_left)
                break
            overtime *= 2
        if not len(times):
            rows = np.empty((len(self.outputs + watched), 0))
        count, passed_at = len(times), drive.leaves_road_at if outcome.finished else None
        if self.road and watched:
            count, passed_at = count_on_road(self.road, times, rows[-1])
        if passed_at is not None:
            outcome = self._at_road_end(outcome, passed_at, float(times[count - 1]))
        if outcome.finished and self.stop_time is not None and self.stop_time - outcome.time > 1e-3 * self.step:
            instance.warnings.append(
                f"it takes whole steps only, and ends at {outcome.time:g} s, before stop_time = {self.stop_time:g} s"
            )
        signals = {v.name: row[:count] for v, row in zip(self.outputs, rows, strict=False)}
        result = Result(
            {"time": times[:count].copy(), **signals},
            {"time": "s", **{v.name: v.unit for v in self.outputs}},
            [*instance.warnings, *self.inputs.recordings.notes(drive.times[0], drive.times[-1])],
            outcome,
        )
        if not outcome.finished:
            error = SimulationError(f"{self.fmu.name}: {outcome.cause}")
            error.time, error.result = outcome.time, result
            raise error
        return result

    def _attempt(
        self,
        instance: Instance,
        changes: Mapping[str, object],
        speed: float | None,
        watched: list[Variable],
        overtime: float,
    ) -> tuple[Drive, Outcome]:
        """Run as far as the FMU goes, which leaves the samples in the instance."""
        drive = Drive(np.array([self.start_time or 0.0]), [], np.empty((0, 1)), np.empty((0, 1)))
        try:
            drive = self.start(instance, changes, speed, overtime)
            instance.run(drive, self.outputs + watched, self.hold)
        except (FMICallException, SimulationError) as error:
            last = max(instance.recorded - 1, 0)
            is_in_a_step = isinstance(error, FMICallException) and instance.recorded > 0
            may_have_diverged = is_in_a_step and all(
                are_accepted(drive.inputs, values[:, last]) for values in (drive.starts, drive.ends)
            )
            cause = str(error).removeprefix(f"{self.fmu.name}: ")
            return drive, instance.failure(cause, float(drive.times[last]), may_have_diverged)
        return drive, Outcome(FINISHED, float(drive.times[-1]), "", instance.ranges_left())

    def _at_road_end(self, outcome: Outcome, passed_at: float, last_sample: float) -> Outcome:
        """What happened past the road's end is no part of the run."""
        ranges_left = tuple(left for left in outcome.ranges_left if left.time <= passed_at)
        if self.stop_time is None:
            return Outcome(FINISHED, last_sample, "", ranges_left)
        cause = f"it left the road: the road ends after {passed_at:g} s, before stop_time = {self.stop_time:g} s"
        return Outcome(LEFT_THE_ROAD, passed_at, cause, ranges_left)

    def instance(self, variant: "Variant | None" = None) -> Instance:
        if isinstance(self.fmu, CoupledFmu):
            return CoupledInstance(self.fmu)
        if isinstance(self.fmu, DrivenFmu) and variant:
            variant = self.fmu.variant_for(variant)
        return Instance(self.fmu, variant)

    def start(
        self, instance: Instance, changes: Mapping[str, object], speed: float | None, overtime: float = 1
    ) -> Drive:
        """Initialise the instance. Return the times, and the inputs that vary.

        overtime: a factor on the time that a road would take at the expected speed.
        """
        starts = self.starts | self.settings(changes)
        if speed is not None:
            if self._speed_input:
                raise InputError("the speed is given twice: as a signal, and as a number")
            starts |= self._journey.constant_speed(speed, {*starts, *self.inputs.variables})
        speed = starts.pop(SPEED_OVER_ROAD, speed)
        for variable, value in starts.items():
            instance.set(variable, value)
        on_road = self._speed_on_road(instance, speed) if self.road else 0.0

        start, stop, is_until_road_end = self._span(on_road, overtime)
        drive = geared(instance, self._sample(start, stop))
        first_values = starts | dict(zip(drive.inputs, drive.starts[:, 0].tolist(), strict=True))
        if self.road:
            speeds = drive.starts[drive.inputs.index(on_road)] if isinstance(on_road, Variable) else on_road
            self._journey.check_speeds(speeds, first_values)
        for variable, value in self._journey.driver_settings(first_values, instance.value).items():
            instance.set(variable, value)
        if self._passing_road:
            drive = self._passing_road.added_to(drive, instance.fmu.roles, instance.value, on_road)
        instance.initialise(drive, self._default("tolerance", 0.0) or None)
        return drive._replace(is_until_road_end=True) if is_until_road_end else drive

    def _speed_on_road(self, instance: Instance, speed: float | None) -> float | Variable:
        """Return the speed that is expected, or the input that varies it."""
        setting = speed_setting(self.fmu)
        varying = self._speed_input or setting
        if varying and any(varying in variables for variables, _ in self.inputs.signals):
            return varying
        return instance.get(setting) if speed is None and setting else speed or 0.0

    def _span(self, speed: float | Variable, overtime: float) -> tuple[float, float, bool]:
        """Return the start, the stop, and whether the run is meant to last until the road's end."""
        is_until_road_end = False
        recorded = self.inputs.recordings.span
        start, stop = self.start_time, self.stop_time
        if start is None:
            start = recorded[0] if recorded and stop is None else self._default("startTime", 0.0)
        if stop is None:
            stop = recorded[1] if recorded else math.inf
            expected = self.inputs.signal_of(speed) if isinstance(speed, Variable) else speed
            if self.road and expected and math.isfinite(self.road.end):
                arrives = start + overtime * (arrival(start, expected, self.road.end) - start)
                # A speed that comes to rest at the end gives a late car no way to get there.
                is_until_road_end = arrives < stop and math.isfinite(arrival(start, expected, 2 * self.road.end))
                stop = min(stop, arrives)
            stop = self._default("stopTime", start + 1) if math.isinf(stop) else stop
        if stop < start:
            raise InputError(f"stop_time = {stop:g} s lies before the start at {start:g} s")
        self.inputs.recordings.check(start, stop, self._extend)
        return start, stop, is_until_road_end

    def _sample(self, start: float, stop: float) -> Drive:
        sampled = self._sampled.get((start, stop))
        if sampled is None:
            steps = (stop - start) / self.step
            if (steps + 1) * (2 + 2 * len(self.inputs.variables) + len(self.outputs)) > MAX_NUMBERS:
                raise InputError(
                    f"{steps:.3g} steps of {len(self.outputs)} outputs are more than the limit of "
                    f"{MAX_NUMBERS:,} numbers; take a longer step or fewer outputs"
                )
            is_whole = abs(steps - round(steps)) < 1e-6
            times = start + self.step * np.arange(1 + (round(steps) if is_whole else math.floor(steps)))
            interface = self.fmu.description.coSimulation
            if not is_whole and interface and interface.canHandleVariableCommunicationStepSize:
                times = np.append(times, stop)
            sampled = Drive(times, *self.inputs.sampled(times, self.hold))
            self._sampled = {(start, stop): sampled}
        return sampled

    def _default(self, name: str, fallback: float) -> float:
        value = getattr(self.fmu.description.defaultExperiment, name, None)
        return fallback if value is None else float(value)


def per_element(value: object, count: int) -> list[object]:
    """Return a parameter's value for each element of its array. One value stands for all."""
    is_many = isinstance(value, list | tuple) or np.asarray(value).ndim > 0
    items = np.array(value, object).ravel().tolist() if is_many else [value] * count
    if len(items) != count:
        raise InputError(f"has {len(items)} values; give {count}, or one for all")
    return items


def quantity(name: str, value: Quantity | None, unit: str) -> float | None:
    with naming(name):
        converted = None if value is None else number(value, unit)
        if converted is not None and not math.isfinite(converted):
            raise InputError(f"{value} is not finite")
    return converted


def _varies(speed: Speed | None) -> bool:
    if isinstance(speed, str):
        return bool(CALL.fullmatch(speed))
    return callable(speed) or isinstance(speed, Channel | tuple | list) or np.ndim(cast(Any, speed)) > 0
