"""The pythonfmu adapter: FMI's calls and their checks, around a `Solver`.

`packaged_slave` completes it inside an FMU. This file is copied there, so it may import only `solver`, pythonfmu
and the standard library.
"""

import ctypes
import functools
import struct
import sys
import zlib
from array import array
from collections.abc import Callable, Sequence
from math import inf, isfinite
from operator import itemgetter
from types import ModuleType
from typing import Any, NoReturn, TypeVar, cast

from pythonfmu.enums import Fmi2Status
from pythonfmu.fmi2slave import Fmi2Slave

from .solver import FmiError, Solver

_MODES = INSTANTIATED, INITIALISING, STEPPING, TERMINATED, FAILED = (
    "before initialisation",
    "during initialisation",
    "after initialisation",
    "after termination",
    "after an error",
)
_STARTING = INSTANTIATED, INITIALISING
_NO_VALUE_FITS = inf, -inf
# shim.c sends the calls that pythonfmu lacks through set_real, in these ranges of value references.
_CHANNEL_SIZE = 1 << 28
_CHANNELS = _SLOPE, _OTHER_DERIVATIVE, _STATE = 1, 2, 3
_FIRST_TIME = 7 * _CHANNEL_SIZE  # plus a value reference, it reads one of the solver's `first_times`
_Limits = dict[int, tuple[float, float]]
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _fmi_call(method: _Method) -> _Method:
    """Send failures through `_fail`. The three calls of every step do that themselves, which is faster."""

    @functools.wraps(method)
    def guarded(self: "Slave", *arguments: Any) -> Any:
        try:
            return method(self, *arguments)
        except BaseException as error:
            self._fail(error)

    return cast(_Method, guarded)


def _for_logger(message: str) -> str:
    return message.replace("%", "%%").replace("#", "##")


class Slave(Fmi2Slave):
    """It mirrors the C runtime's common.h and co_simulation.h."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._is_hosted = "logger" in kwargs
        self._program, tables = self._load()
        self._solver = Solver(self._program, tables)
        self._values = self._solver.values
        self._readable, self._settable = _access_tables(self._program)
        self._slope_positions = {_SLOPE * _CHANNEL_SIZE + vr: vr - 1 for vr in self._settable[STEPPING]["Real"]}
        self._last_read: list[int] | None = None  # importers read the same variables at every step
        self._pick: Callable[[list[float]], Any] = itemgetter(0, 0)
        self._stop_time = inf
        self._unwarned = list(self._program.WARNINGS)
        self._enter(INSTANTIATED)

    def _load(self) -> tuple[ModuleType, Sequence[float]]:
        """Return the program and its table values."""
        raise NotImplementedError

    def _enter(self, mode: str) -> None:
        self._mode = mode
        self._settable_now = self._settable[mode]

    def _fail(self, error: BaseException) -> NoReturn:
        """Make a failure loud and harmless. Call it once for each exception that reaches pythonfmu.

        An exception is the only way to an error status, but pythonfmu hides its text, takes it for a printf
        format, and drops its references to the class, the instance and the log both now and on freeing.
        """
        self._enter(FAILED)
        if not self._is_hosted:
            raise error
        self.log_queue.clear()
        for dropped in (type(self), self, self.log_queue):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(dropped))
        message = str(error) if isinstance(error, FmiError) else repr(error)
        self._print("ERROR", message)
        raise FmiError(_for_logger(message)) from None

    def _print(self, level: str, message: str) -> None:
        if not self.instance_name.startswith("chassisfmu_"):  # Its runs read the log, and would show it twice.
            print(f"[{level}] {self.instance_name}: {message}", file=sys.stderr, flush=True)

    def _expect(self, function: str, mode: str) -> None:
        if self._mode != mode:
            raise FmiError(f"{function} is allowed {mode}, but was called {self._mode}")

    # Life cycle

    @_fmi_call
    def setup_experiment(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        self._expect("fmi2SetupExperiment", INSTANTIATED)
        if not isfinite(start_time):
            raise FmiError(f"startTime = {start_time:g} is not finite")
        self._values[0] = start_time
        self._stop_time = inf if stop_time is None else stop_time
        self._solver.is_stale = self._solver.is_unprepared = True

    @_fmi_call
    def enter_initialization_mode(self) -> None:
        self._expect("fmi2EnterInitializationMode", INSTANTIATED)
        self._enter(INITIALISING)

    @_fmi_call
    def exit_initialization_mode(self) -> None:
        self._expect("fmi2ExitInitializationMode", INITIALISING)
        self._solver.refresh()
        self._solver.check_start()
        self._enter(STEPPING)
        self._warn()

    @_fmi_call
    def terminate(self) -> None:
        self._expect("fmi2Terminate", STEPPING)
        self._enter(TERMINATED)

    # Values

    def _warn(self) -> None:
        for reference in [reference for reference in self._unwarned if self._values[reference]]:
            self._unwarned.remove(reference)
            self._solver.first_times[reference] = self._values[0]
            message = f"{self._program.WARNINGS[reference]} (first at time {self._values[0]:g})"
            self._print("WARNING", message)
            self.log(_for_logger(message), Fmi2Status.warning)

    def _refuse_reference(self, fmi_type: str, references: Sequence[int]) -> NoReturn:
        unknown = next(reference for reference in references if reference not in self._readable[fmi_type])
        raise FmiError(f"no {fmi_type} variable has the value reference {unknown % 2**32}")

    def get_real(self, vrs: list[int], fmi_type: str = "Real") -> list[Any]:
        try:
            if vrs != self._last_read or fmi_type != "Real":
                if not self._readable[fmi_type].issuperset(vrs):
                    if fmi_type == "Real" and all(0 <= vr - _FIRST_TIME < len(self._values) for vr in vrs):
                        return [self._solver.first_times.get(vr - _FIRST_TIME, inf) for vr in vrs]
                    self._refuse_reference(fmi_type, vrs)
                # The two extra items make sure of a tuple.
                self._last_read, self._pick = list(vrs) if fmi_type == "Real" else None, itemgetter(*vrs, 0, 0)
            if self._solver.is_stale:
                self._solver.refresh()
                if self._unwarned and self._mode is STEPPING:
                    self._warn()
            *found, time, _ = self._pick(self._values)
            if not isfinite(sum(found)) and self._mode is not FAILED:
                for reference in vrs:
                    if not isfinite(self._values[reference]):
                        raise FmiError(f"{self._solver.show(reference)} is not finite at time {time:g}")
            return found
        except BaseException as error:
            self._fail(error)

    def set_real(self, vrs: list[int], values: Sequence[float], fmi_type: str = "Real") -> None:
        try:
            stored, limits = self._values, self._settable_now[fmi_type]
            self._solver.is_stale = True
            if vrs and self._mode in _STARTING:
                self._solver.is_unprepared = True
            for reference, value in zip(vrs, values):  # noqa: B905 (a keyword here doubles the cost)
                lowest, highest = limits.get(reference, _NO_VALUE_FITS)
                if lowest <= value <= highest:
                    stored[reference] = value
                elif fmi_type == "Real" and reference // _CHANNEL_SIZE in _CHANNELS:
                    self._receive_from_shim(vrs, values)
                    break
                else:
                    self._refuse_value(fmi_type, reference, value)
        except BaseException as error:
            self._fail(error)

    def _receive_from_shim(self, vrs: list[int], values: Sequence[float]) -> None:
        solver = self._solver
        for reference, value in zip(vrs, values):  # noqa: B905 (as in set_real)
            position = self._slope_positions.get(reference)
            if position is not None and isfinite(value):
                solver.slopes[position] = value
            else:
                self._set_through_shim(*divmod(reference, _CHANNEL_SIZE), value)
        solver.has_slopes = any(solver.slopes)

    def _set_through_shim(self, channel: int, reference: int, value: float) -> None:
        """Set a state, or say what is wrong with the call."""
        if reference >= len(self._values) or channel not in _CHANNELS:
            self._refuse_reference("Real", [reference if channel in _CHANNELS else -1])
        name, role, fmi_type, _, lowest, highest = self._program.VARIABLES[reference]
        if channel == _STATE:
            self._expect("chassisfmuSetStates", STEPPING)
            if role not in ("state", "held") or not lowest <= value <= highest:
                raise FmiError(f"{name} = {value:g} is not within its limits")
            self._solver.set_state(reference, value)
        elif fmi_type != "Real":
            self._refuse_reference("Real", [reference])
        elif role != "input":
            raise FmiError(f"{name} is not an input")
        elif channel == _OTHER_DERIVATIVE:
            raise FmiError(f"{name} takes a derivative of order 1, not {value:g} of another order")
        else:
            raise FmiError(f"der({name}) = {value:g} is not finite")

    def _refuse_value(self, fmi_type: str, reference: int, value: float) -> NoReturn:
        if reference not in self._readable[fmi_type]:
            self._refuse_reference(fmi_type, [reference])
        name, role, _, _, lowest, highest = self._program.VARIABLES[reference]
        if reference not in self._settable_now[fmi_type]:
            raise FmiError(f"{name} = {value:g}: this {role} cannot be set {self._mode}")
        if not isfinite(value):
            raise FmiError(f"{name} = {value:g} is not finite")
        bound = f"at least {lowest:g}" if value < lowest else f"at most {highest:g}"
        raise FmiError(f"{name} = {value:g} is out of range: it must be {bound}")

    def get_integer(self, vrs: list[int]) -> list[int]:
        values = self.get_real(vrs, "Integer")
        for reference, value in zip(vrs, values, strict=True):
            if not -(2**31) <= value < 2**31:
                self._fail(
                    FmiError(f"{self._solver.show(reference)} does not fit an Integer (time {self._values[0]:g})")
                )
        return [int(value) for value in values]

    def get_boolean(self, vrs: list[int]) -> list[bool]:
        return [bool(value) for value in self.get_real(vrs, "Integer")]

    def get_string(self, vrs: list[int]) -> list[str]:
        return self.get_real(vrs, "String")

    def set_integer(self, vrs: list[int], values: Sequence[int]) -> None:
        self.set_real(vrs, [float(value) for value in values], "Integer")

    set_boolean = set_integer

    def set_string(self, vrs: list[int], values: list[str]) -> None:
        self.set_real(vrs, [0.0] * len(values), "String")

    # Stepping

    def do_step(self, current_time: float, step_size: float) -> bool:
        try:
            values, solver = self._values, self._solver
            slack = 1e-9 * abs(current_time) + 1e-9
            if not (
                self._mode is STEPPING
                and step_size >= 0.0
                and abs(current_time - values[0]) <= 0.5 * step_size + slack < inf
                and not current_time + 0.9 * step_size > self._stop_time + slack
            ):
                self._refuse_step(current_time, step_size)
            values[0] = current_time
            if step_size:
                solver.advance(step_size)
            else:
                solver.is_stale = True
            if self._unwarned:
                if solver.is_stale:
                    solver.refresh()
                self._warn()
            return True
        except BaseException as error:
            self._fail(error)

    def _refuse_step(self, current_time: float, step_size: float) -> NoReturn:
        self._expect("fmi2DoStep", STEPPING)
        if not 0 <= step_size < inf:
            raise FmiError(f"communicationStepSize = {step_size:g} must be positive and finite")
        if isfinite(current_time) and current_time + step_size > self._stop_time:
            raise FmiError(f"the step to time {current_time + step_size:.15g} passes stopTime = {self._stop_time:.15g}")
        raise FmiError(
            f"currentCommunicationPoint = {current_time:.15g}, but the FMU is at time {self._values[0]:.15g}"
        )

    # FMU state. It is kept as checked bytes: pythonfmu deserialises on the class, where a failure cannot be made safe.

    def _checksum(self, payload: bytes) -> bytes:
        return struct.pack("<I", zlib.crc32(payload, zlib.crc32(self._program.__name__.encode())))

    @_fmi_call
    def _get_fmu_state(self) -> bytes:
        warned = [self._solver.first_times.get(reference, inf) for reference in self._program.WARNINGS]
        payload = array("d", [_MODES.index(self._mode), self._stop_time, *warned, *self._solver.save()]).tobytes()
        return payload + self._checksum(payload)

    @_fmi_call
    def _set_fmu_state(self, state: bytes) -> None:
        payload, warnings = state[:-4], self._program.WARNINGS
        size = 8 * (2 + len(warnings) + len(self._solver.save()))
        if len(payload) != size or state[-4:] != self._checksum(payload):
            raise FmiError(f"the state of {len(state)} bytes is damaged, or comes from another FMU")
        mode, self._stop_time, *rest = array("d", payload)
        self._solver.first_times = {vr: time for vr, time in zip(warnings, rest, strict=False) if time < inf}
        self._unwarned = [reference for reference in warnings if reference not in self._solver.first_times]
        self._solver.restore(rest[len(warnings) :])
        self._enter(_MODES[int(mode)])

    @staticmethod
    def _fmu_state_to_bytes(state: bytes) -> bytes:
        return state

    @staticmethod
    def _fmu_state_from_bytes(state: bytes) -> bytes:
        return state


@functools.lru_cache(maxsize=32)
def _access_tables(program: ModuleType) -> tuple[dict[str, set[int]], dict[str, dict[str, _Limits]]]:
    """Return the references by type, and the limits of what can be set by mode and type."""
    types = ("Real", "Integer", "String")
    roles = {INSTANTIATED: ("input", "parameter"), INITIALISING: ("input", "parameter"), STEPPING: ("input",)}
    readable: dict[str, set[int]] = {fmi_type: set() for fmi_type in types}
    settable: dict[str, dict[str, _Limits]] = {mode: {fmi_type: {} for fmi_type in types} for mode in _MODES}
    for reference, (_, role, fmi_type, _, lowest, highest) in enumerate(program.VARIABLES):
        readable[fmi_type].add(reference)
        for mode in _MODES:
            if role in roles.get(mode, ()):
                settable[mode][fmi_type][reference] = lowest, highest
    return readable, settable
