"""A road and a driver beside a car that exists only as an FMU. The two exchange their values every millisecond."""

import math
import pickle
from collections.abc import Iterator, Sequence
from functools import cached_property
from types import TracebackType
from typing import Any

import numpy as np
from fmpy import fmi2

from chassisfmu import cache
from chassisfmu.engine import builds
from chassisfmu.engine.driven_fmu import Build, SurroundedFmu, on_road
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.instance import Instance
from chassisfmu.engine.outcome import RangeLeft
from chassisfmu.errors import InputError
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario.drive import Drive
from chassisfmu.scenario.ports import FEEDS, OWN_PREFIXES, SENSED, combined, with_length
from chassisfmu.scenario.roads.road import Road

_INTERVAL = 1e-3  # s
_STARTING_ROUNDS = 8  # The car settles on the road, which is looked up where that puts its wheels.
_STEADY = 1e-3  # m/s² and rad/s²
_BESIDE = 1 << 30  # added to the value references of the road's and the driver's variables


class CoupledFmu(SurroundedFmu):
    def __init__(self, car: Fmu, road: Road | None, beside: Build | None = None) -> None:
        super().__init__(car, road)
        self.beside = beside or _surroundings()

    def __reduce__(self) -> tuple[object, ...]:
        return CoupledFmu, (self.car, self.road, self.beside)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        shown = (v for v in self.beside.fmu.variables.values() if v.name.startswith(OWN_PREFIXES))
        own = {v.name: v._replace(reference=v.reference + _BESIDE) for v in shown if f".{SENSED}" not in v.name}
        return self.car.variables | own

    def binding(self, model_exchange: bool = False) -> Any:
        raise InputError(f"for this, a road or a driver must be built into {self.name}; give its vehicle file or model")


def _surroundings() -> Build:
    def build() -> bytes:
        from chassisfmu.modelling.configuration import configure
        from chassisfmu.models.driven import Surroundings

        return pickle.dumps(Build.of(configure(Surroundings)))

    key = builds.build_key("surroundings")
    return cache.remembered(key, lambda: pickle.loads(cache.stored(key, build)))


class _Buffer:
    """Some variables of an instance, with a buffer for their values."""

    def __init__(self, instance: Instance, variables: Sequence[Variable]) -> None:
        self._instance, self._count = instance, len(variables)
        self._others = [(i, variable) for i, variable in enumerate(variables) if variable.type != "Real"]
        self._reals: Any = [i for i, variable in enumerate(variables) if variable.type == "Real"]
        count = len(self._reals)
        references = (fmi2.fmi2ValueReference * count)(*(variables[i].reference % _BESIDE for i in self._reals))
        buffer = (fmi2.fmi2Real * count)()
        self._arguments = instance.fmi.component, references, count, buffer
        self._orders = (fmi2.fmi2Integer * count)(*[1] * count)
        self._values = np.frombuffer(buffer)
        self._reals = np.array(self._reals, int) if self._others else slice(None)

    def get(self) -> np.ndarray:
        self._instance.fmi.fmi2GetReal(*self._arguments)
        values = np.empty(self._count)
        values[self._reals] = self._values
        for position, variable in self._others:
            values[position] = self._instance.get(variable)
        return values

    def set(self, values: np.ndarray) -> None:
        self._values[:] = values[self._reals]
        self._instance.fmi.fmi2SetReal(*self._arguments)
        for position, variable in self._others:
            self._instance.set(variable, values[position])

    def set_slopes(self, slopes: np.ndarray) -> None:
        self._values[:] = slopes[self._reals]
        *first, buffer = self._arguments
        self._instance.fmi.fmi2SetRealInputDerivatives(*first, self._orders, buffer)


class CoupledInstance(Instance):
    """It is the car's instance, and passes on what belongs to the road and the driver."""

    def __init__(self, coupled: CoupledFmu) -> None:
        super().__init__(coupled.car)
        self._beside = Instance(coupled.beside.fmu, on_road(coupled.beside.without_road, coupled.road_samples))

    def __enter__(self) -> "CoupledInstance":
        super().__enter__()
        self._beside.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._beside.__exit__(None, None, None)
        self.warnings += self._beside.warnings
        super().__exit__(kind, error, traceback)

    @property
    def logged_errors(self) -> str:
        return "; ".join(self._errors + self._beside._errors)

    def ranges_left(self) -> tuple[RangeLeft, ...]:
        return tuple(sorted(super().ranges_left() + self._beside.ranges_left(), key=lambda left: left.time))

    def set(self, variable: Variable, value: float) -> None:
        if variable.reference < _BESIDE:
            super().set(variable, value)
        else:
            self._beside.set(variable._replace(reference=variable.reference - _BESIDE), value)

    def initialise(self, drive: Drive, tolerance: float | None) -> None:
        for fmi in (self.fmi, self._beside.fmi):
            fmi.setupExperiment(tolerance, float(drive.times[0]), float(drive.times[-1]))
            fmi.enterInitializationMode()
        self._connect(drive)
        self._given[self._varying] = drive.starts[:, 0]
        for _ in range(_STARTING_ROUNDS):
            self._exchange()
        if self._beside.value("driver.starts_turning"):
            self._start_turning()
        for fmi in (self.fmi, self._beside.fmi):
            fmi.exitInitializationMode()

    def _start_turning(self) -> None:
        """Find the sideslip and the steering of the steady turn. Of a built FMU's states, only those can be set."""
        car, roles = self.fmu, self.fmu.roles
        rates = [f"der({name})" for name in roles.among("lateral_speed", "yaw_rate")]
        if not (self.value(roles["initial_yaw_rate"]) and all(rate in car for rate in rates)):
            return
        from scipy.optimize import root  # slow to import

        lateral_speed, heading = (car.variables[roles[role]] for role in ("initial_lateral_speed", "initial_heading"))
        speed, trim = self.value(roles["speed"]), self._beside.fmu.variables["driver.initial_trim"]
        guess = [math.atan(self.get(lateral_speed) / speed), 0.0]
        course = self.get(heading) + guess[0]

        def unsteadiness(unknowns: Sequence[float]) -> list[float]:
            self.set(lateral_speed, speed * math.tan(np.clip(unknowns[0], -1, 1)))
            self.set(heading, course - unknowns[0])
            self._beside.set(trim, unknowns[1])
            for _ in range(_STARTING_ROUNDS):
                self._exchange()
            return [self.value(rate) for rate in rates]

        found = root(unsteadiness, guess, method="lm", options={"eps": 1e-10})
        unsteadiness(found.x if np.abs(found.fun).max() < _STEADY else guess)

    def _connect(self, drive: Drive) -> None:
        """`_given` holds the user's part of the inputs: first the car's, then those of the driver."""
        car, beside = self.fmu, self._beside.fmu
        fed = {role: car.find(car.roles[role]) for role in FEEDS if role in car.roles}
        inputs = [variable for variables in fed.values() for variable in variables]
        inputs += [variable for variable in drive.inputs if variable not in inputs and variable.reference < _BESIDE]
        own = [variable for variable in drive.inputs if variable not in inputs]
        self._inputs = _Buffer(self, inputs)
        self._given = np.append(self._inputs.get(), np.zeros(len(own)))
        self._varying = [(inputs + own).index(variable) for variable in drive.inputs]

        sensed = list(self._sensed())
        read = list(dict.fromkeys(source for source, _ in sensed if source not in inputs))
        self._read = _Buffer(self, read)
        self._sensing = _Buffer(self._beside, [port for _, port in sensed] + own)
        self._sources = [(read + inputs + own).index(source) for source in [source for source, _ in sensed] + own]

        outputs = [variable for role in fed for variable in beside.find(FEEDS[role])]
        self._feeding = _Buffer(self._beside, outputs)
        self._weights = np.zeros((len(inputs), len(outputs)))
        for role, variables in fed.items():
            units = [np.eye(len(outputs))[outputs.index(variable)] for variable in beside.find(FEEDS[role])]
            neutral = [float(role == "road_friction")] * len(variables)
            for variable, weights in zip(variables, combined(role, neutral, units), strict=True):
                self._weights[inputs.index(variable)] = weights
        self._is_factor = np.array([variable in fed.get("road_friction", ()) for variable in inputs])
        self._is_height = np.array([variable in fed.get("road_height", ()) for variable in inputs])

    def _sensed(self) -> Iterator[tuple[Variable, Variable]]:
        """Yield each variable of the car with an input that reads it."""
        car, beside = self.fmu, self._beside.fmu
        for name in dict.fromkeys(name.partition("[")[0] for name in beside.names("input")):
            role = name.partition(f".{SENSED}")[2]
            if role in car.roles:
                ports = beside.find(name)
                yield from zip(with_length(car.find(car.roles[role]), len(ports)), ports, strict=True)

    def _exchange(self) -> np.ndarray:
        """Return what the road and the driver feed into each of the car's inputs."""
        self._sensing.set(np.append(self._read.get(), self._given)[self._sources])
        fed = self._weights @ self._feeding.get()
        given = self._given[: len(fed)]
        self._inputs.set(np.where(self._is_factor, given * fed, given + fed))
        return fed

    def run(self, drive: Drive, outputs: Sequence[Variable], hold: bool = False) -> np.ndarray:
        """The road's height goes on within an interval as it did in the last, since holding it would smooth it."""
        self.rows = rows = np.empty((len(outputs), len(drive.times)))
        of_car = np.array([variable.reference < _BESIDE for variable in outputs], bool)
        recorders = [
            (chosen, _Buffer(instance, [outputs[i] for i in np.flatnonzero(chosen).tolist()]))
            for instance, chosen in ((self, of_car), (self._beside, ~of_car))
            if chosen.any()
        ]
        ends, times = drive.starts if hold else drive.ends, drive.times.tolist()
        fed = self._exchange()
        rising, slopes = np.zeros(len(fed)), np.zeros(len(self._given))
        for n, time in enumerate(times):
            for chosen, port in recorders:
                rows[chosen, n] = port.get()
            self.recorded = n + 1
            if n == len(times) - 1:
                break
            if n and (drive.starts[:, n] != ends[:, n - 1]).any():
                self._given[self._varying] = drive.starts[:, n]
                self._exchange()
            count = math.ceil((times[n + 1] - time) / _INTERVAL - 1e-6)
            interval = (times[n + 1] - time) / count
            slopes[self._varying] = (ends[:, n] - drive.starts[:, n]) / (times[n + 1] - time)
            for part in range(count):
                self._inputs.set_slopes(slopes[: len(fed)] + rising)
                for fmi in (self.fmi, self._beside.fmi):
                    fmi.fmi2DoStep(fmi.component, time + part * interval, interval, fmi2.fmi2True)
                self._given[self._varying] = ends[:, n] - slopes[self._varying] * interval * (count - 1 - part)
                before, fed = fed, self._exchange()
                rising = self._is_height * (fed - before) / interval
        self.fmi.terminate()
        return rows
