"""One run of a system at one step. FMPy's container FMU is the master: it steps all components, then exchanges."""

import ctypes
import itertools
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import fmpy
import fmpy.container_fmu
import numpy as np
from fmpy.fmi1 import FMICallException
from fmpy.fmi2 import FMU2Slave, fmi2Warning

from chassisfmu import scratch
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.instance import Instance
from chassisfmu.engine.outcome import FAILED, FINISHED, Outcome, RangeLeft
from chassisfmu.errors import SimulationError
from chassisfmu.fmi.native import compiler
from chassisfmu.fmi.variables import Variable
from chassisfmu.systems.ordering import exchange_order
from chassisfmu.systems.system import Port, System

_CONTAINER_TYPES = {"Real": "Float64", "Integer": "Int32", "Boolean": "Boolean"}
_RELAYED = ("DoStep", "GetReal", "GetInteger", "GetBoolean", "SetReal", "SetInteger", "SetBoolean")
_STEPS_PER_CALL = 20_000  # Between two calls Python can see Ctrl-C.
_MAX_START_ROUNDS = 100
_TOKEN = "system"


class SystemRun(NamedTuple):
    rows: np.ndarray  # one for each recorded port, as far as the run went
    warnings: list[str]
    outcome: Outcome


class _Member(Instance):
    """An instance whose failures bear its name in the system."""

    def __init__(self, name: str, fmu: Fmu) -> None:
        super().__init__(fmu)
        self._name = name

    def _failure(self, fallback: str) -> SimulationError:
        return SimulationError(f"{self._name}: {self.logged_errors or fallback}")

    def start_value(self, variable: Variable) -> float:
        with self.explaining():
            return self.get(variable)

    @contextmanager
    def explaining(self) -> Iterator["_Member"]:
        try:
            yield self
        except FMICallException as error:
            raise self._failure(str(error)) from None


class _Relay(ctypes.Structure):
    """`Relay` in relay.c."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("instance", *_RELAYED)),
        *((name, ctypes.c_int) for name in ("has_failed", "has_refused_input")),
    )


def run_system(system: System, recorded: Sequence[Port], step: float, counts: np.ndarray) -> SystemRun:
    """Record the ports after each of `counts` steps from the start. `step` must have at most 15 digits.

    A failure after the start is no error here, since a shorter step may cure it. The outcome has it.
    """
    order = exchange_order(system)
    with ExitStack() as stack:
        instances = _initialising(system, order, stack)
        for instance in instances.values():
            with instance.explaining():
                instance.fmi.exitInitializationMode()
        relays = {name: _relay(instance) for name, instance in instances.items()}
        container = stack.enter_context(_container(system, relays, order, step))
        recorder = _Recorder(instances, recorded, len(counts))
        done = 0
        try:
            container.setupExperiment(startTime=system.start_time)
            container.enterInitializationMode()
            container.exitInitializationMode()
            do_step = _bare(container, "fmi2DoStep", ctypes.c_double, ctypes.c_double, ctypes.c_int)
            for sample, count in enumerate(counts.tolist()):
                while done < count:
                    steps = min(count - done, _STEPS_PER_CALL)
                    # The container wants its own time back to the last bit, so this is its formula.
                    if do_step(container.component, system.start_time + done * step, steps * step, 1) > fmi2Warning:
                        raise FMICallException("fmi2DoStep", 3)
                    done += steps
                recorder.take(sample)
        except FMICallException:
            failed = [name for name, relay in relays.items() if relay.has_failed] or recorder.failed
            time = system.start_time + done * step
            outcome = _failure({name: (instances[name], relays[name]) for name in failed}, time)
        else:
            outcome = Outcome(FINISHED, system.start_time + done * step)
            for instance in instances.values():
                with instance.explaining():
                    instance.fmi.terminate()
        outcome = replace(outcome, ranges_left=_ranges_left(instances))
    logged = [f"{name}: {text}" for name, instance in instances.items() for text in instance.warnings]
    return SystemRun(recorder.rows(), logged, outcome)


def _failure(failed: dict[str, tuple[_Member, _Relay]], time: float) -> Outcome:
    """The component that failed first gives the ending. `time` is the last that all of them had reached."""
    outcomes = {
        name: instance.failure(f"it ended the run after {time:g} s", time, not relay.has_refused_input)
        for name, (instance, relay) in failed.items()
    }
    if not outcomes:
        return Outcome(FAILED, time, f"the master ended the run after {time:g} s")
    first = min(outcomes.values(), key=lambda outcome: outcome.time)
    return replace(first, cause="; ".join(f"{name}: {outcome.cause}" for name, outcome in outcomes.items()))


def _ranges_left(instances: dict[str, _Member]) -> tuple[RangeLeft, ...]:
    named = [
        left._replace(name=f"{name}.{left.name}")
        for name, instance in instances.items()
        for left in instance.ranges_left()
    ]
    return tuple(sorted(named, key=lambda left: left.time))


def pass_fixed_values(system: System) -> None:
    """Give each target of `system.fixed_sources` its value. Each round takes a chain one link further."""
    order = exchange_order(system)
    for _ in range(len(system.fixed_sources) + 1):
        found = {}
        with ExitStack() as stack:
            instances = _initialising(system, order, stack)
            for target, (source, change) in system.fixed_sources.items():
                found[target] = change.of(instances[source.component].start_value(source.variable))
        changed = [target for target, value in found.items() if system.values.get(target) != value]
        if not changed:
            return
        for target in changed:
            system.set(target, found[target])
    raise SimulationError(f"{', '.join(map(str, changed[:10]))}: these are calculated from each other, in a circle")


def _initialising(system: System, order: Sequence[Port], stack: ExitStack) -> dict[str, _Member]:
    """Return new instances, in initialisation mode.

    Start values may follow inputs, so the connections are passed on until nothing changes.
    """
    instances = {name: _Member(name, fmu) for name, fmu in system.components.items()}
    for instance in instances.values():
        stack.enter_context(instance)
    for (name, variable), value in system.values.items():
        with instances[name].explaining() as instance:
            if isinstance(value, str):
                instance.fmi.setString([variable.reference], [value])
            else:
                instance.set(variable, value)
    for instance in instances.values():
        with instance.explaining():
            instance.fmi.setupExperiment(startTime=system.start_time)
            instance.fmi.enterInitializationMode()
    passed: dict[Port, float] = {}
    for _ in range(_MAX_START_ROUNDS):
        changed = []
        for target in order:
            source = system.sources[target]
            value = instances[source.component].start_value(source.variable)
            if not (target in passed and abs(value - passed[target]) <= 1e-12 * max(abs(value), 1)):
                changed.append(target)
            with instances[target.component].explaining() as instance:
                instance.set(target.variable, value)
            passed[target] = value
        if not changed:
            return instances
    for target, value in passed.items():
        if not math.isfinite(value):
            raise SimulationError(f"{system.sources[target]} is not finite at the start")
    raise SimulationError(
        f"{', '.join(map(str, changed[:10]))}: these form an algebraic loop that finds no start values; "
        "cut the system where a state lies in between"
    )


def _relay(instance: Instance) -> _Relay:
    functions = (ctypes.cast(getattr(instance.fmi.dll, f"fmi2{name}"), ctypes.c_void_p) for name in _RELAYED)
    return _Relay(instance.fmi.component, *functions)


def _bare(binding: FMU2Slave, name: str, *argument_types: type) -> Callable[..., int]:
    """Return an FMI function without FMPy's wrapper, which takes longer than a car's step."""
    address = ctypes.cast(getattr(binding.dll, name), ctypes.c_void_p).value or 0
    return ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, *argument_types)(address)


@contextmanager
def _container(system: System, relays: dict[str, _Relay], order: Sequence[Port], step: float) -> Iterator[FMU2Slave]:
    library = Path(fmpy.container_fmu.__file__).with_name("binaries") / fmpy.platform_tuple
    library /= f"container_fmu{fmpy.sharedLibraryExtension}"
    if not library.is_file():
        raise SimulationError(f"FMPy has no master for {fmpy.platform_tuple}; use the Modelica package")
    relay = compiler.compile_shim((resources.files(__package__) / "relay.c").read_bytes(), compiler.platforms(None)[0])
    with scratch.folder() as folder:
        for platform in (fmpy.platform, fmpy.platform_tuple):  # On Apple silicon it looks under the second.
            binaries = folder / "resources" / "relay" / "binaries" / platform
            binaries.mkdir(parents=True, exist_ok=True)
            (binaries / f"relay{fmpy.sharedLibraryExtension}").write_bytes(relay)
        configuration = json.dumps(_configuration(system, relays, order, step))
        (folder / "resources" / "container.json").write_text(configuration, encoding="ascii")
        container = FMU2Slave(
            guid=_TOKEN, modelIdentifier=library.stem, unzipDirectory=str(folder), libraryPath=str(library)
        )
        container.instantiate()
        try:
            yield container
        finally:
            container.freeInstance()


def _configuration(system: System, relays: dict[str, _Relay], order: Sequence[Port], step: float) -> dict[str, object]:
    """Return container.json. FMPy's own writer would read each component's FMU again, which here is the relay."""
    positions = {name: position for position, name in enumerate(relays)}

    def route(target: Port) -> tuple[str, str, str]:
        return system.sources[target].component, target.component, target.variable.type

    connections = []
    for (sender, receiver, kind), neighbours in itertools.groupby(order, route):
        # Neighbours on one route share a call, unless a component feeds itself.
        together = list(neighbours)
        for targets in [[target] for target in together] if sender == receiver else [together]:
            connections.append(
                {
                    "variableType": _CONTAINER_TYPES[kind],
                    "srcComponent": positions[sender],
                    "dstComponent": positions[receiver],
                    "srcValueReferences": [system.sources[target].variable.reference for target in targets],
                    "dstValueReferences": [target.variable.reference for target in targets],
                    "size": len(targets),
                }
            )
    shared = {"fmiMajorVersion": "2", "modelIdentifier": "relay", "path": "relay"}
    return {
        "containerVersion": fmpy.container_fmu.__version__,
        "instantiationToken": _TOKEN,
        "fixedStepSize": step,
        "parallelDoStep": False,
        "components": [
            {**shared, "name": str(positions[name]), "instantiationToken": str(ctypes.addressof(relay))}
            for name, relay in relays.items()
        ],
        "variables": [],
        "connections": connections,
    }


class _Recorder:
    """Each component writes the values of one type straight into a row of its own block."""

    def __init__(self, instances: dict[str, _Member], ports: Sequence[Port], samples: int) -> None:
        self.failed: list[str] = []
        self._width, self._taken = len(ports), 0
        groups: dict[tuple[str, str], list[int]] = {}
        for position, port in enumerate(ports):
            groups.setdefault((port.component, port.variable.type), []).append(position)
        self._blocks, self._calls = [], []
        for (name, kind), positions in groups.items():
            block = np.empty((samples, len(positions)), float if kind == "Real" else np.intc)
            references = (ctypes.c_uint * len(positions))(*(ports[i].variable.reference for i in positions))
            binding = instances[name].fmi
            get = _bare(binding, f"fmi2Get{kind}", ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
            self._blocks.append((positions, block))
            self._calls.append((name, get, binding.component, references, block.ctypes.data, block.strides[0]))

    def take(self, sample: int) -> None:
        for name, get, component, references, address, stride in self._calls:
            if get(component, references, len(references), address + sample * stride) > fmi2Warning:
                self.failed = [name]
                raise FMICallException("fmi2Get", 3)
        self._taken = sample + 1

    def rows(self) -> np.ndarray:
        rows = np.empty((self._width, self._taken))
        for positions, block in self._blocks:
            rows[positions] = block[: self._taken].T
        return rows
