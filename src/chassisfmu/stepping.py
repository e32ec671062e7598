"""`stepper`: a model in your own loop, for controllers and for learning."""

import math
import warnings
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from fmpy.fmi1 import FMICallException
from numpy.typing import ArrayLike

from chassisfmu.engine.coupling import CoupledFmu
from chassisfmu.engine.fleets import fleet_of
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.instance import Instance, are_accepted, remembered_variables
from chassisfmu.engine.outcome import FINISHED, LEFT_THE_ROAD, Outcome
from chassisfmu.engine.sources import Source
from chassisfmu.errors import InputError, SimulationError, naming
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario import excitations
from chassisfmu.scenario.logs import Channel
from chassisfmu.scenario.roads.road import Road
from chassisfmu.simulation import Experiment, Quantity, prepared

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
    opened, parameters = prepared(source, model, parameters)
    if not (opened.is_native and hasattr(opened.binding().dll, "chassisfmuStepFleet")):
        raise InputError(f"a stepper needs the native kind of {opened.name}, built by this release")
    inputs = [inputs] if isinstance(inputs, str) else list(inputs)
    road = None if road is None else excitations.road(road)
    experiment = Experiment(opened, 0, step, _start_values(opened, inputs) | parameters, road, outputs, speed)
    if isinstance(experiment.fmu, CoupledFmu):
        raise InputError("a stepper with speed= or road= needs the model's name, class or vehicle file, not its .fmu")
    return Stepper(experiment, _input_variables(experiment.fmu, inputs), cars)


def _start_values(fmu: Fmu, names: Sequence[str]) -> dict[str, float]:
    """Naming an input's value tells the driver that it is the user's. The driver's own inputs start at zero."""
    with Instance(fmu) as instance:
        of_car = [variable for name in names if name in fmu for variable in fmu.find(name)]
        starts = {variable.name: instance.get(variable) for variable in of_car if variable.causality == "input"}
    return starts | {name: 0.0 for name in names if name not in fmu and "." in name}


def _input_variables(fmu: Fmu, names: Sequence[str]) -> list[Variable]:
    variables = [variable for name in names for variable in fmu.find(name, "input")]
    for variable in variables:
        if variable.causality != "input":
            raise InputError(f"{variable.name} is no input of {fmu.name}, but its causality is {variable.causality}")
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

    def __init__(self, experiment: Experiment, inputs: Sequence[Variable], cars: int | None) -> None:
        self._experiment, self._fmu = experiment, experiment.fmu
        self.inputs = [variable.name for variable in inputs]
        self.outputs = [variable.name for variable in experiment.outputs]
        self.step_size = experiment.step
        self._road_end = experiment.road.end if experiment.road else math.inf
        self._watches_road_end = math.isfinite(self._road_end) and "road.distance" in self._fmu
        outputs = experiment.outputs + (self._fmu.find("road.distance") if self._watches_road_end else [])

        self._unreported: list[str] = []
        self._remembered = set(remembered_variables(self._fmu))
        self._reported: set[str] = set()
        self._input_variables = inputs
        self._start_values: list[Mapping[Variable, float]] = [{}] * (cars or 1)
        self._failures: dict[int, Outcome] = {}

        stack = ExitStack()
        self._cars = [stack.enter_context(experiment.instance()) for _ in range(cars or 1)]
        for car in self._cars:
            car.warnings = self._unreported
        self._fleet = fleet = fleet_of(self._cars, inputs, outputs, experiment.step)
        weakref.finalize(fleet, stack.close)
        self._step_fleet, self._has_failed = fleet.step, fleet.has_failed
        self._u: np.ndarray = fleet.u[0] if cars is None else fleet.u
        self._read: np.ndarray = fleet.y[0] if cars is None else fleet.y
        self._y, self._u_shape = self._read[..., : len(self.outputs)], self._u.shape

        self._initialise(0, {})
        self._start = self._cars[0].save()
        self.reset()

    def __repr__(self) -> str:
        return f"<Stepper of {len(self._cars)} {self._fmu.name}>"

    def step(self, u: ArrayLike) -> np.ndarray:
        """Hold the inputs `u` for one step, and return the outputs at its end.

        If a car fails, this raises SimulationError once the others have stepped; see `failed` and `y`.
        """
        u = np.asarray(u)
        self._u[...] = u if u.shape == self._u_shape else self._reshaped(u)
        if self._step_fleet() or self._unreported or self._watches_road_end:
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
        self._fleet.update_instances(range(len(self._cars)))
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
        with self._changing(chosen):
            for row, index in enumerate(chosen):
                start = self._start_values[index]
                if values is not None:
                    kept = {variable: value for variable, value in start.items() if variable.is_settable}
                    start = kept | {variable: column[row] for variable, column in columns.items()}
                self._failures.pop(index, None)
                self._restart(index, start)
                self._start_values[index] = start
        return self.y

    def save(self, *, cars: ArrayLike | None = None) -> Saved:
        chosen = self._chosen(cars)
        self._fleet.update_instances(chosen)
        states = tuple(self._cars[index].save() for index in chosen)
        return Saved(self._fmu.digest, states, tuple(self._start_values[index] for index in chosen))

    def restore(self, saved: Saved, *, cars: ArrayLike | None = None) -> np.ndarray:
        """Go back to what `save` returned, bit for bit, and return the outputs. One saved car may serve many."""
        chosen = self._chosen(cars)
        is_same = isinstance(saved, Saved) and saved.identity == self._fmu.digest
        if not is_same or any(len(state) != len(self._start) for state in saved.states):  # C reads them unchecked.
            raise InputError(f"this was not saved from the same {self._fmu.name}")
        if len(saved.states) not in (1, len(chosen)):
            raise InputError(f"{len(saved.states)} cars were saved, and {len(chosen)} are to be restored")
        with self._changing(chosen):
            for row, index in enumerate(chosen):
                self._cars[index].restore(saved.states[row % len(saved.states)])
                self._start_values[index] = saved.start_values[row % len(saved.states)]
                self._failures.pop(index, None)
        return self.y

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
        with self._explaining(index):
            self._cars[index].reset()
            drive = self._experiment.start(self._cars[index], settings, self._experiment.speed)
        if drive.inputs:
            raise InputError(f"{self._fmu.name} does not look a road up; give {drive.inputs[0].name} as an input")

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
            variables = self._fmu.find(name)
            with naming(name):
                if not (variables[0].is_settable or variables[0] in self._remembered):
                    raise InputError(f"is no state, parameter or input of {self._fmu.name}")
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
        self._fleet.update_instances(chosen)
        try:
            yield
        finally:
            self._fleet.read_instances(chosen)
            self._warn(stacklevel=5)
            self._note_failures(has_stepped=False)

    def _warn(self, stacklevel: int) -> None:
        """Each warning is given once, though every car and every start logs it anew."""
        while self._unreported:
            message = self._unreported.pop(0)
            if (cause := message.partition(" (first at")[0]) not in self._reported:
                self._reported.add(cause)
                warnings.warn(f"{self._fmu.name}: {message}", stacklevel=stacklevel)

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
                    self._fleet.update_instances([index])
                    self._failures[index] = Outcome(LEFT_THE_ROAD, car.fmi.getReal([0])[0], cause, car.ranges_left())
            for index in self._failures:  # Their FMUs know nothing of the road's end, so each reading marks them anew.
                self._has_failed[index] = True
                np.atleast_2d(self._y)[index] = math.nan
        for index in np.flatnonzero(self._has_failed).tolist():
            if index not in self._failures:
                may_have_diverged = has_stepped and are_accepted(self._input_variables, self._fleet.u[index])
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
        return SimulationError(f"{self._fmu.name}: {'; '.join(named)}{others}. Reset or restore it to go on")
