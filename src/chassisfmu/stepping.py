"""`stepper`: a model in your own loop, for controllers and for learning."""

import math
import warnings
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from fmpy.fmi1 import FMICallException
from numpy.typing import ArrayLike

from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.guards import Guards
from chassisfmu.engine.instance import Instance, are_accepted
from chassisfmu.engine.lockstep import Lockstep
from chassisfmu.engine.one_run import instance_for, start, watched_distance
from chassisfmu.engine.outcome import FINISHED, LEFT_THE_ROAD, Outcome
from chassisfmu.engine.program import FileProgram
from chassisfmu.engine.sources import Source, guards_of, open_with_parameters
from chassisfmu.errors import InputError, SimulationError, naming
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.fmi.variables import ModelInterface, Variable
from chassisfmu.scenario import excitations
from chassisfmu.scenario.arguments import Quantity
from chassisfmu.scenario.logs import Channel
from chassisfmu.scenario.roads.road import Road
from chassisfmu.simulation import Run, initial_value, plan_run

MAX_CARS = 100_000
_NAMED_FAILURES = 3


def stepper(
    source: Source,
    inputs: Sequence[str],
    outputs: Sequence[str],
    step: Quantity | None = None,
    *,
    parameters: Mapping[str, object] | None = None,
    speed: Quantity | None = None,
    road: Road | str | None = None,
    model: ModelChoice | None = None,
    cars: int | None = None,
) -> "Stepper":
    """Return a model that you step yourself: `y = car.step(u)`.

    inputs, outputs: the names of what `u` and `y` hold. An array's name stands for all its elements.
    step: in seconds; by default the FMU's own. Inputs are held over it.
    parameters: as in `simulate`. They may also give any input a constant value, or the one that it starts with.
    speed, road: as in `simulate`. The driver leaves the inputs that you name to you.
    cars: how many to step in each call. `u` and `y` then have a row for each.
    """
    if cars is not None and not (isinstance(cars, Integral) and 1 <= cars <= MAX_CARS):
        raise InputError(f"cars = {cars!r} must be a whole number from 1 to {MAX_CARS:,}")
    if callable(speed) or isinstance(speed, tuple | list | np.ndarray | Channel):
        raise InputError("a stepper's speed is one number; for one that varies, add driver.target_speed to the inputs")
    opened, own = open_with_parameters(source, model, parameters)
    is_file = isinstance(opened.program, FileProgram)
    if is_file and not (opened.is_native and hasattr(Instance(opened).fmi.dll, "chassisfmuStepFleet")):
        raise InputError(f"a stepper needs the native kind of {opened.name}, built by this release")
    inputs = [inputs] if isinstance(inputs, str) else list(inputs)
    road = None if road is None else excitations.road(road)
    run = plan_run(opened, 0, step, _start_values(opened, inputs) | own, road, outputs, speed)
    if is_file and run.program.car:
        raise InputError("a stepper with speed= or road= needs the model's name, class or vehicle file, not its .fmu")
    return Stepper(run, _input_variables(run.program.interface, inputs), cars, guards_of(source, model, parameters))


def _start_values(fmu: Fmu, names: Sequence[str]) -> dict[str, float]:
    """Naming an input's value tells the driver that it is the user's. The driver's own inputs start at zero."""
    of_car = [v.name for name in names if name in fmu for v in fmu.find(name) if v.causality == "input"]
    if isinstance(fmu.program, FileProgram):
        with Instance(fmu) as instance:  # Its defaults may not start without the user's parameters.
            starts = {name: instance.value(name) for name in of_car}
    else:
        starts = {name: initial_value(fmu, {}, name) for name in of_car}
    return starts | {name: 0.0 for name in names if name not in fmu and "." in name}


def _input_variables(model: ModelInterface, names: Sequence[str]) -> list[Variable]:
    variables = [variable for name in names for variable in model.find(name, "input")]
    for variable in variables:
        if variable.causality != "input":
            raise InputError(f"{variable.name} is no input of {model.name}, but its causality is {variable.causality}")
        if variables.count(variable) > 1:
            raise InputError(f"input {variable.name}: is given twice")
    return variables


@dataclass(frozen=True, eq=False)
class Saved:
    """The whole state of some cars. It can be pickled, and restored by any stepper of the same model."""

    identity: str
    states: tuple[bytes, ...]  # one for each car
    start_values: tuple[Mapping[Variable, float], ...] = ()  # that each was last reset with


class Stepper:
    """One car or many. Where a method takes `cars`, that chooses some of them: by index, or by a mask."""

    def __init__(self, run: Run, inputs: Sequence[Variable], cars: int | None, guards: Guards) -> None:
        self._run, self._model, self._guards = run, run.program.interface, guards
        self.inputs = [variable.name for variable in inputs]
        self.outputs = [variable.name for variable in run.record.variables]
        self.step_size = run.scenario.step
        self._road_end = run.scenario.road.end if run.scenario.road else math.inf
        self._watches_road_end = bool(watched := watched_distance(run.scenario))
        outputs = run.record.variables + watched

        self._unreported: list[str] = []
        self._remembered = set(self._model.held_and_states)
        self._reported: set[str] = set()
        self._input_variables = inputs
        self._start_values: list[Mapping[Variable, float]] = [{}] * (cars or 1)
        self._failures: dict[int, Outcome] = {}

        stack = ExitStack()
        self._cars = [
            stack.enter_context(instance_for(run.program, run.values, run.scenario)) for _ in range(cars or 1)
        ]
        for car in self._cars:
            car.warnings = self._unreported
        self._lockstep = lockstep = Lockstep(self._cars, inputs, outputs, self.step_size)
        weakref.finalize(lockstep, stack.close)
        self._step_all, self._has_failed = lockstep.step, lockstep.has_failed
        self._u: np.ndarray = lockstep.u[0] if cars is None else lockstep.u
        self._read: np.ndarray = lockstep.y[0] if cars is None else lockstep.y
        self._y, self._u_shape = self._read[..., : len(self.outputs)], self._u.shape

        self._initialise(0, {})
        self._start = self._cars[0].save()
        self.reset()

    def __repr__(self) -> str:
        return f"<Stepper of {len(self._cars)} {self._model.name}>"

    @cached_property
    def _identity(self) -> str:
        road = self._run.scenario.road
        return self._run.program.digest(self._run.values) + (road.digest if road else "")

    def step(self, u: ArrayLike) -> np.ndarray:
        """Hold the inputs `u` for one step, and return the outputs at its end.

        If a car fails, this raises SimulationError once the others have stepped; see `failed` and `y`.
        """
        u = np.asarray(u)
        self._u[...] = u if u.shape == self._u_shape else self._reshaped(u)
        if self._step_all() or self._unreported or self._watches_road_end:
            self._report()
        return self._y.copy()

    @property
    def y(self) -> np.ndarray:
        """The outputs now. Those of a failed car are NaN."""
        return self._y.copy()

    @property
    def failed(self) -> np.ndarray:
        """For each car, whether it has failed since its last reset."""
        return self._has_failed.copy()

    @property
    def time(self) -> float | np.ndarray:
        """The time since the reset, for each car."""
        self._lockstep.update_instances(range(len(self._cars)))
        times = [car.fmi.getReal([0])[0] for car in self._cars]
        return times[0] if self._u.ndim == 1 else np.array(times)

    @property
    def outcome(self) -> Outcome | list[Outcome]:
        """For each car, how it has failed and which ranges it has left. One that runs has finished, up to now."""
        outcomes = [
            self._failures.get(index) or Outcome(FINISHED, time, "", car.ranges_left())
            for index, (car, time) in enumerate(zip(self._cars, np.atleast_1d(self.time).tolist(), strict=True))
        ]
        return outcomes[0] if self._u.ndim == 1 else outcomes

    def reset(self, values: Mapping[str, ArrayLike] | None = None, *, cars: ArrayLike | None = None) -> np.ndarray:
        """Start again at time zero, and return the outputs. Without `values`, each car starts as it last did.

        values: states, parameters and inputs by name. With many cars, a list always runs over the chosen cars, and an
        array's elements come second. A car keeps the parameters and inputs of earlier resets that are not named.
        The states that are not named start as they would by themselves.
        """
        chosen = self._chosen(cars)
        columns = self._columns(values or {}, len(chosen))
        self._check_guards([name for name in values or {} if self._guards.watches(name)], columns, chosen)
        with self._changing(chosen):
            for row, index in enumerate(chosen):
                first = self._start_values[index]
                if values is not None:
                    kept = {variable: value for variable, value in first.items() if variable.is_settable}
                    first = kept | {variable: column[row] for variable, column in columns.items()}
                self._failures.pop(index, None)
                self._restart(index, first)
                self._start_values[index] = first
        return self.y

    def save(self, *, cars: ArrayLike | None = None) -> Saved:
        chosen = self._chosen(cars)
        self._lockstep.update_instances(chosen)
        states = tuple(self._cars[index].save() for index in chosen)
        return Saved(self._identity, states, tuple(self._start_values[index] for index in chosen))

    def restore(self, saved: Saved, *, cars: ArrayLike | None = None) -> np.ndarray:
        """Go back to what `save` returned, bit for bit, and return the outputs. One saved car may serve many."""
        chosen = self._chosen(cars)
        is_same = isinstance(saved, Saved) and saved.identity == self._identity
        if not is_same or any(len(state) != len(self._start) for state in saved.states):  # C reads them unchecked.
            raise InputError(f"this was not saved from the same {self._model.name}")
        if len(saved.states) not in (1, len(chosen)):
            raise InputError(f"{len(saved.states)} cars were saved, and {len(chosen)} are to be restored")
        with self._changing(chosen):
            for row, index in enumerate(chosen):
                self._cars[index].restore(saved.states[row % len(saved.states)])
                self._start_values[index] = saved.start_values[row % len(saved.states)]
                self._failures.pop(index, None)
        return self.y

    def _check_guards(self, names: Sequence[str], columns: Mapping[Variable, list[float]], chosen: list[int]) -> None:
        for row, index in enumerate(chosen if names else ()):
            own = {**self._start_values[index], **{variable: column[row] for variable, column in columns.items()}}
            settings = {**self._run.values.settings, **{variable.name: value for variable, value in own.items()}}
            named = [(name, [own[variable] for variable in self._model.find(name)]) for name in names]
            self._guards.check(self._model, named, settings.items())

    def _restart(self, index: int, values: Mapping[Variable, float]) -> None:
        settings = {variable.name: value for variable, value in values.items() if variable.is_settable}
        states = {variable: value for variable, value in values.items() if not variable.is_settable}
        if settings:
            self._initialise(index, settings)
        else:
            self._cars[index].restore(self._start)
        if states:
            with self._explaining(index):
                self._cars[index].set_states(states)

    def _initialise(self, index: int, settings: Mapping[str, float]) -> None:
        _, values, scenario, _ = self._run
        with self._explaining(index):
            self._cars[index].reset()
            drive = start(self._cars[index], values.with_settings(scenario.settings(settings)), scenario)
        if drive.inputs:
            raise InputError(f"{self._model.name} does not look a road up; give {drive.inputs[0].name} as an input")

    def _chosen(self, cars: ArrayLike | None) -> list[int]:
        everyone = np.arange(len(self._cars))
        try:
            return np.atleast_1d(everyone if cars is None else everyone[np.array(cars).tolist()]).tolist()
        except IndexError:
            raise InputError(f"cars must be indices below {len(everyone)}, or a mask of that length") from None

    def _columns(self, values: Mapping[str, ArrayLike], count: int) -> dict[Variable, list[float]]:
        """Return each named variable's value for each of so many cars."""
        columns: dict[Variable, list[float]] = {}
        for name, value in values.items():
            variables = self._model.find(name)
            with naming(name):
                if not (variables[0].is_settable or variables[0] in self._remembered):
                    raise InputError(f"is no state, parameter or input of {self._model.name}")
                given = np.array(value, object)
                numbers = np.reshape([excitations.number(item, variables[0].unit) for item in given.flat], given.shape)
                rows = self._rows(numbers, count, len(variables))
            columns.update(zip(variables, rows.T.tolist(), strict=True))
        return columns

    def _rows(self, numbers: np.ndarray, count: int, width: int) -> np.ndarray:
        """Return a row for each car, with a column for each element. No size decides which is which."""
        is_many = self._u.ndim > 1
        rows = numbers if is_many and numbers.ndim else numbers[None]
        rows = rows.reshape(len(rows), math.prod(rows.shape[1:]))
        if len(rows) in (1, count) and rows.shape[1] in (1, width):
            return np.broadcast_to(rows, (count, width))
        forms = ["one value"]
        if is_many:
            forms.append(f"a list with one for each of the {count} cars")
        if width > 1:
            forms.append(f"its {width} elements")
            if is_many:
                forms[-1] += f" in the shape (1, {width}) for all cars or ({count}, {width}) for each"
        raise InputError(f"has the shape {numbers.shape}; give {', or '.join(forms)}")

    def _reshaped(self, u: np.ndarray) -> np.ndarray:
        if len(self.inputs) == 1 and u.shape == self._u_shape[:-1]:
            return u[..., None]
        raise InputError(f"u has the shape {u.shape}, and needs {self._u_shape} for {', '.join(self.inputs)}")

    @contextmanager
    def _changing(self, chosen: Sequence[int]) -> Iterator[None]:
        """The block may change these cars' instances. If it fails, those that it has not reached go on as they were."""
        self._lockstep.update_instances(chosen)
        try:
            yield
        finally:
            self._lockstep.read_instances(chosen)
            self._warn(stacklevel=5)
            self._note_failures(has_stepped=False)

    def _warn(self, stacklevel: int) -> None:
        """Each warning is given once, though every car and every start logs it anew."""
        while self._unreported:
            message = self._unreported.pop(0)
            if (cause := message.partition(" (first at")[0]) not in self._reported:
                self._reported.add(cause)
                warnings.warn(f"{self._model.name}: {message}", stacklevel=stacklevel)

    def _report(self) -> None:
        self._warn(stacklevel=4)
        self._note_failures(has_stepped=True)
        if self._failures:
            error = self._failure({index: self._failures[index].cause for index in sorted(self._failures)})
            error.time = next(reversed(self._failures.values())).time
            raise error

    def _note_failures(self, has_stepped: bool) -> None:
        """Keep the outcome of each car that has just failed."""
        if self._watches_road_end:
            for index in np.flatnonzero(self._read[..., -1] > self._road_end).tolist():
                if index not in self._failures:
                    car, cause = self._cars[index], f"it left the road: the road ends at {self._road_end:g} m"
                    self._lockstep.update_instances([index])
                    self._failures[index] = Outcome(LEFT_THE_ROAD, car.fmi.getReal([0])[0], cause, car.ranges_left())
            for index in self._failures:  # Their FMUs know nothing of the road's end, so each reading marks them anew.
                self._has_failed[index] = True
                np.atleast_2d(self._y)[index] = math.nan
        for index in np.flatnonzero(self._has_failed).tolist():
            if index not in self._failures:
                may_have_diverged = has_stepped and are_accepted(self._input_variables, self._lockstep.u[index])
                self._failures[index] = self._cars[index].failure(
                    "it had failed when it was saved", 0, may_have_diverged
                )

    @contextmanager
    def _explaining(self, index: int) -> Iterator[None]:
        try:
            yield
        except FMICallException:
            raise self._failure({index: self._cars[index].logged_errors}) from None

    def _failure(self, causes: Mapping[int, str]) -> SimulationError:
        is_many = self._u.ndim > 1
        named = [f"car {index}: {cause}" if is_many else cause for index, cause in causes.items()][:_NAMED_FAILURES]
        others = f"; and {len(causes) - len(named)} more" if len(causes) > len(named) else ""
        return SimulationError(f"{self._model.name}: {'; '.join(named)}{others}. Reset or restore it to go on")
