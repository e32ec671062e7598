"""One instance of an FMU, whose failures become errors that name their cause."""

import ctypes
import itertools
import math
import re
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import thread_time
from types import TracebackType
from typing import Any

import numpy as np
from fmpy import calloc, fmi2, free
from fmpy.fmi1 import FMICallException, printLogMessage

from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.outcome import DIVERGED, FAILED, Outcome, RangeLeft
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.fmi.stored_meanings import FIRST_TIME, Meaning
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario.drive import Drive
from chassisfmu.scenario.roads.road import Road

_KEPT_MESSAGES = 20
_CASTS: dict[str, Any] = {"Real": float, "Integer": round, "Boolean": bool}
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_PYTHON_CAUSE = re.compile(r"""FmiError\((['"])(.*)\1\)""")
_numbers = itertools.count(1)
_by_name: "weakref.WeakValueDictionary[bytes, Instance]" = weakref.WeakValueDictionary()


@fmi2.fmi2CallbackLoggerTYPE
def _logger(environment: Any, name: bytes, status: int, category: bytes, message: bytes) -> None:
    instance = _by_name.get(name)
    if instance is None:  # FMPy's proxy has one target for the whole process, so its own runs end up here.
        printLogMessage(environment, name, status, category, message)
    elif status != fmi2.fmi2OK:
        instance.note(status, (message or b"").decode(errors="replace"))


def _callbacks() -> fmi2.fmi2CallbackFunctions:
    return fmi2.fmi2CallbackFunctions(
        _logger, fmi2.fmi2CallbackAllocateMemoryTYPE(calloc), fmi2.fmi2CallbackFreeMemoryTYPE(free)
    )


def _formatting_callbacks() -> fmi2.fmi2CallbackFunctions:
    """FMPy's proxy fills in a message's printf arguments. Its library is for x86-64 only."""
    callbacks = _callbacks()
    with suppress(OSError):
        from fmpy.logging import addLoggerProxy

        addLoggerProxy(ctypes.byref(callbacks))
    return callbacks


_DIRECT = _callbacks()


def references(variables: Iterable[Variable]) -> np.ndarray:
    return np.array([variable.reference for variable in variables], np.uintc)


def are_accepted(inputs: Sequence[Variable], values: Iterable[float]) -> bool:
    return all(
        math.isfinite(value) and v.limits[0] <= value <= v.limits[1] and (v.type == "Real" or value % 1 == 0)
        for v, value in zip(inputs, values, strict=True)
    )


def check_whole(variable: Variable, values: np.ndarray) -> None:
    lowest, highest = (0, 1) if variable.type == "Boolean" else (-(2**31), 2**31 - 1)
    wrong = values[values != np.clip(values.round(), lowest, highest)]
    if len(wrong):
        wanted = "true or false" if variable.type == "Boolean" else "a whole number of at most 32 bits"
        raise InputError(f"{variable.name} = {wrong[0]:g} must be {wanted}")


def _goes_on(drive: Drive) -> list[bool]:
    """Return for each step whether every input starts it where it ended the last, and within its limits."""
    lowest, highest = np.transpose([variable.limits for variable in drive.inputs])[:, :, None]
    starts = drive.starts[:, 1:]
    return [False, *((starts == drive.ends[:, :-1]) & (lowest <= starts) & (starts <= highest)).all(axis=0).tolist()]


class _Run(ctypes.Structure):
    """`Run` in fmi/native/runtime/run.h."""

    _fields_ = (
        *((name, ctypes.c_size_t) for name in ("count", "input_count", "output_count")),
        *((name, ctypes.c_void_p) for name in ("times", "inputs", "outputs")),
        *((name, ctypes.c_void_p) for name in ("input_rows", "end_rows", "input_ranges", "output_rows")),
        *((name, ctypes.c_size_t) for name in ("recorded", "is_within_step", "records_results")),
        ("stride", ctypes.c_double),
    )


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Make a run on this thread fail once the block has taken so much processor time."""
    token = _deadline.set(thread_time() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


class Instance:
    """Use it in a `with` block. `fmi` is FMPy's wrapper, for the calls that need nothing added."""

    def __init__(self, fmu: Fmu, road: Road | None = None, model_exchange: bool = False) -> None:
        """`road` is for a model that has a road built in."""
        self._archive, self._data = fmu.program.code(fmu.values, road, "linearising" if model_exchange else "stepping")
        self.fmu, self.fmi, self._interface = fmu, self._archive.binding(model_exchange), fmu.program.interface
        self.warnings: list[str] = []
        self.rows, self.recorded = np.empty((0, 0)), 0  # of the last run, and how many of their samples are filled
        self._errors: list[str] = []
        self._type = fmi2.fmi2ModelExchange if model_exchange else fmi2.fmi2CoSimulation

    def __enter__(self) -> "Instance":
        fmu, fmi = self.fmu, self.fmi
        name = b"chassisfmu_%d" % next(_numbers)
        _by_name[name] = self
        fmi.callbacks = _DIRECT if fmu.is_native else _formatting_callbacks()
        guid, uri = fmi.guid.encode(), b"" if fmu.is_native else self._archive.resource_uri()
        # pythonfmu passes on the cause of a failure only with logging on.
        fmi.component = fmi.fmi2Instantiate(
            name, self._type, guid, uri, ctypes.byref(fmi.callbacks), False, fmu.is_python
        )
        if not fmi.component:
            raise self._failure("fmi2Instantiate failed")
        self._use_data()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.fmi.fmi2FreeInstance(self.fmi.component)
        if isinstance(error, FMICallException):
            raise self._failure(str(error)) from None

    @property
    def logged_errors(self) -> str:
        """What the FMU has logged as errors since it was last reset or restored."""
        return "; ".join(self._errors)

    def ranges_left(self) -> tuple[RangeLeft, ...]:
        """Return the flags that were raised. A summary that rose together with a specific flag says nothing new."""
        raised = self._first_times(self._interface.meanings.flags)
        explained = {time for flag, time in raised if not flag.is_summary}
        news = [(flag, time) for flag, time in raised if not (flag.is_summary and time in explained)]
        return tuple(RangeLeft(flag.name, flag.text, time) for flag, time in news)

    def failure(self, fallback: str, last_sample: float, may_have_diverged: bool) -> Outcome:
        """Return the outcome after a call has failed. Another tool's FMU tells neither when nor how."""
        cause = self.logged_errors or fallback
        if self.fmu.is_ours:
            with suppress(FMICallException):  # Nothing can be read before initialisation.
                passed = self._first_times(self._interface.meanings.limits)
                ending = passed[0][0].text if passed else DIVERGED if may_have_diverged else FAILED
                return Outcome(ending, max(self.fmi.getReal([0])[0], last_sample), cause, self.ranges_left())
        return Outcome(FAILED, last_sample, cause)

    def _first_times(self, meanings: Sequence[Meaning]) -> list[tuple[Meaning, float]]:
        times = self.fmi.getReal([FIRST_TIME + meaning.reference for meaning in meanings]) if meanings else []
        happened = [(meaning, time) for meaning, time in zip(meanings, times, strict=True) if time < math.inf]
        return sorted(happened, key=lambda pair: pair[1])

    def reset(self) -> None:
        self._errors.clear()
        self.fmi.reset()
        self._use_data()

    def _use_data(self) -> None:
        if self._data:
            self._call("chassisfmuUseValues", *self._data.addresses)

    def note(self, status: int, message: str) -> None:
        text = (message.replace("%%", "%") if self.fmu.is_native else message).replace("##", "#")
        if self._data:  # Such a library names a variable by its value reference, which is its place in the list.
            listed = self._archive.description.modelVariables
            text = re.sub(r"#r(\d+)#", lambda found: listed[int(found[1]) - 1].name, text)
        if self.fmu.is_python and (cause := _PYTHON_CAUSE.search(text)):
            text = cause[2]
        kept = self.warnings if status == fmi2.fmi2Warning else self._errors
        if len(kept) >= _KEPT_MESSAGES and text not in kept and not self.fmu.is_ours:  # Ours log each flag once.
            text = f"it logged more than these {_KEPT_MESSAGES} messages"
        if text not in kept:
            kept.append(text)

    def get(self, variable: Variable) -> float:
        return float(getattr(self.fmi, f"get{variable.type}")([variable.reference])[0])

    def set(self, variable: Variable, value: float) -> None:
        if variable.type != "Real":
            check_whole(variable, np.array([value], float))
        getattr(self.fmi, f"set{variable.type}")([variable.reference], [_CASTS[variable.type](value)])

    def set_states(self, states: Mapping[Variable, float]) -> None:
        """Move states or held variables of one of our FMUs, after its initialisation."""
        numbers, values = references(states), np.array(list(states.values()), float)
        self._call("chassisfmuSetStates", ctypes.c_size_t(len(states)), numbers.ctypes, values.ctypes)

    def save(self) -> bytes:
        state = self.fmi.getFMUState()
        try:
            return self.fmi.serializeFMUState(state)
        finally:
            self.fmi.freeFMUState(state)

    def restore(self, saved: bytes) -> None:
        """Take what `save` returned in an instance of the same native FMU, whose serialised state is also its state."""
        self._errors.clear()
        self.fmi.fmi2SetFMUstate(self.fmi.component, saved)

    def value(self, name: str) -> float:
        return self.get(self._interface.variables[name])

    def initialise(self, drive: Drive, tolerance: float | None) -> None:
        self.fmi.setupExperiment(tolerance, float(drive.times[0]), float(drive.times[-1]))
        self.fmi.enterInitializationMode()
        for variable, row in zip(drive.inputs, drive.starts, strict=True):
            if variable.type != "Real":
                check_whole(variable, row)
            self.set(variable, row[0])
        self.fmi.exitInitializationMode()

    def run(self, drive: Drive, outputs: Sequence[Variable], hold: bool = False) -> np.ndarray:
        """Step through the times. Return a row for each output.

        With `hold`, or in an FMU that cannot interpolate, each input keeps its value from the step's start.
        """
        self.rows = rows = np.empty((len(outputs), len(drive.times)))
        hold = hold or not self._interface.interpolates_inputs
        if hasattr(self.fmi.dll, "chassisfmuContinueRun"):
            self._run_in_c(drive, outputs, hold, rows)
        else:
            self._run_in_python(drive, outputs, hold, rows)
        self.fmi.terminate()
        return rows

    def _run_in_c(self, drive: Drive, outputs: Sequence[Variable], hold: bool, rows: np.ndarray) -> None:
        times, starts, ends = (np.ascontiguousarray(array, float) for array in (drive.times, drive.starts, drive.ends))
        ramps = (None, None) if hold else (ends, np.empty(len(starts)))
        arrays = (times, references(drive.inputs), references(outputs), starts, *ramps, rows)
        addresses = (None if array is None else array.ctypes.data for array in arrays)
        run = _Run(len(times), len(drive.inputs), len(outputs), *addresses)
        while run.recorded < run.count:  # Between two calls Python can see Ctrl-C.
            try:
                self._call("chassisfmuContinueRun", ctypes.byref(run))
            finally:
                self.recorded = run.recorded
            self._check_deadline()

    def _run_in_python(self, drive: Drive, outputs: Sequence[Variable], hold: bool, rows: np.ndarray) -> None:
        """It calls the library's functions, whose types FMPy has declared. FMPy's wrappers cost a tenth of a step."""
        component, step, times = self.fmi.component, self.fmi.dll.fmi2DoStep, drive.times.tolist()
        setters: list[tuple[Any, ...]] = [
            (*transfer, drive.starts) for transfer in self._transfers("Set", drive.inputs)
        ]
        getters = self._transfers("Get", outputs)
        ramps = [] if hold else self._slope_transfers(drive)
        # Our FMUs leave an input where its ramp ended. FMI does not promise that of others.
        goes_on = _goes_on(drive) if ramps and self.fmu.is_ours else [False] * len(times)
        setters += ramps
        for n, time in enumerate(times):
            if n:
                for call, arguments, values, positions, source in ramps if goes_on[n - 1] else setters:
                    values[:] = source[positions, n - 1]
                    if (status := call(component, *arguments)) > fmi2.fmi2Warning:
                        raise FMICallException(function=call.__name__, status=status)
                if (status := step(component, times[n - 1], time - times[n - 1], fmi2.fmi2True)) > fmi2.fmi2Warning:
                    raise FMICallException(function=step.__name__, status=status)
            for call, arguments, values, positions in getters:
                if (status := call(component, *arguments)) > fmi2.fmi2Warning:
                    raise FMICallException(function=call.__name__, status=status)
                rows[positions, n] = values
            self.recorded = n + 1
            self._check_deadline()

    def _slope_transfers(self, drive: Drive) -> list[tuple[Any, ...]]:
        """Return what `_transfers` does and the slopes themselves, for the inputs that ever have one."""
        slopes = (drive.ends - drive.starts)[:, :-1] / np.diff(drive.times)
        (ramped,) = slopes.any(axis=1).nonzero()
        count = len(ramped)
        numbers = (fmi2.fmi2ValueReference * count)(*(drive.inputs[i].reference for i in ramped))
        buffer = (fmi2.fmi2Real * count)()
        arguments = numbers, count, (fmi2.fmi2Integer * count)(*[1] * count), buffer
        call = self.fmi.dll.fmi2SetRealInputDerivatives
        return [(call, arguments, np.ctypeslib.as_array(buffer), slice(None), slopes[ramped])] if count else []

    def _transfers(self, verb: str, variables: Sequence[Variable]) -> list[tuple[Any, ...]]:
        """Return, for each type, the FMI function, its arguments, their buffer as an array, and its rows."""
        transfers = []
        for kind in dict.fromkeys(variable.type for variable in variables):
            positions = [i for i, variable in enumerate(variables) if variable.type == kind]
            count = len(positions)
            numbers = (fmi2.fmi2ValueReference * count)(*(variables[i].reference for i in positions))
            buffer = (getattr(fmi2, f"fmi2{kind}") * count)()
            where = slice(None) if count == len(variables) else np.array(positions)
            call = getattr(self.fmi.dll, f"fmi2{verb}{kind}")
            transfers.append((call, (numbers, count, buffer), np.ctypeslib.as_array(buffer), where))
        return transfers

    def _call(self, function: str, *arguments: object) -> None:
        """Call one of the functions that fmi/native/runtime has beyond FMI, with arguments of ctypes."""
        status = getattr(self.fmi.dll, function)(ctypes.c_void_p(self.fmi.component), *arguments)
        if status > fmi2.fmi2Warning:
            raise FMICallException(function=function, status=status)

    def _check_deadline(self) -> None:
        deadline = _deadline.get()
        if deadline is not None and thread_time() > deadline:
            raise SimulationError(f"{self.fmu.name}: the run crawled, and was given up")

    def _failure(self, fallback: str) -> SimulationError:
        return SimulationError(f"{self.fmu.name}: {self.logged_errors or fallback}")
