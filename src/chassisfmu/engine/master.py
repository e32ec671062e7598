"""The co-simulation master. It steps several FMU instances, each at its own step, and passes their values on.

This file lists the FMI calls of one step, and master.c makes them over and over.
"""

import ctypes
import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from ctypes import c_double, c_size_t, c_void_p
from importlib import resources
from time import perf_counter
from typing import NamedTuple

import numpy as np
from fmpy.fmi1 import FMICallException
from fmpy.fmi2 import fmi2Error

from chassisfmu.engine.instance import Instance
from chassisfmu.fmi.native import compiler
from chassisfmu.fmi.native.case_library import loaded
from chassisfmu.fmi.variables import Variable

_GET, _SET, _SET_SLOPES, _STEP = range(4)
_PATIENCE = 0.05  # s; between two calls of the loop Python can see Ctrl-C

# The structs of master.c.
_TERM = np.dtype([("slot", np.uintp), ("weight", float)])
_LINK = np.dtype(
    [(name, np.uintp) for name in ("terms", "term_count", "given_slot", "is_factor", "is_extrapolated")]
    + [("last_sum", float)]
)


class _Call(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("function", "instance", "references", "slots", "links", "orders", "buffer")),
        *((name, c_size_t) for name in ("kind", "count", "is_real", "period")),
        ("own_step", c_double),
    )


class _State(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("exchange", "ticks", "steps", "reads", "values", "slopes", "times", "counts")),
        *((name, c_void_p) for name in ("step_sizes", "starts", "ends", "driven_slots", "recorded_slots", "rows")),
        *((name, c_size_t) for name in ("sample_count", "driven_count", "recorded_count")),
        *((name, c_size_t) for name in ("is_running", "step_count", "samples_taken")),
        ("failed_call", ctypes.POINTER(_Call)),
        ("non_finite_slot", c_size_t),
        *((name, c_double) for name in ("time", "step", "last_step")),
    )


class Port(NamedTuple):
    """One scalar variable of one component."""

    component: str
    variable: Variable

    def __str__(self) -> str:
        return f"{self.component}.{self.variable.name}"


class Link(NamedTuple):
    """What one input gets: a weighted sum of outputs, added to what the user gives."""

    target: Port
    weights: Mapping[Port, float]
    given: Port | None = None  # an input. The user's part of it is its present value, unless the run drives it.
    is_factor: bool = False  # The sum multiplies the user's part.
    is_ramped: bool = False  # Within a step the user's part follows its ramp. Otherwise the input is held.
    is_extrapolated: bool = False  # Within a step the sum of a ramped link goes on as it did in the last.


class OwnStep(NamedTuple):
    length: float
    period: int  # how many of the master's steps it is


class ComponentFailure(FMICallException):
    def __init__(self, component: str, has_refused_input: bool, non_finite: Port | None) -> None:
        super().__init__(f"a call of {component}", fmi2Error)
        self.component, self.has_refused_input, self.non_finite = component, has_refused_input, non_finite


class Master:
    """The instances must be in initialisation mode. The links are passed on in their order."""

    def __init__(
        self, instances: Mapping[str, Instance], links: Sequence[Link], own_steps: Mapping[str, OwnStep] | None = None
    ) -> None:
        self._instances, self._links, self._own_steps = instances, links, own_steps or {}
        self._kept: list[np.ndarray] = []  # all that C has the address of
        # Slot 0 holds 0, for the links to which nothing is given.
        given = dict.fromkeys(link.given for link in links if link.given)
        self._given_slots = {port: slot for slot, port in enumerate(given, 1)}
        self._read_slots: dict[Port, int] = {}
        self._exchange = [call for batch in _batches(links) for call in self._passing_on(batch)]
        self._values = np.zeros(self._slot_count)
        self.give({port: instances[port.component].get(port.variable) for port in given})
        self._state = _State(exchange=self._listed(self._exchange), values=self._address(self._values))
        self._rows = np.empty((0, 0))

    @property
    def time(self) -> float:
        """The last that all components have reached."""
        return self._state.time

    @property
    def rows(self) -> np.ndarray:
        """One for each recorded port, as far as the run went."""
        return self._rows[:, : self._state.samples_taken]

    def give(self, values: Mapping[Port, float]) -> None:
        """Set the user's part of inputs, before the run."""
        self._values[[self._given_slots[port] for port in values]] = list(values.values())

    def exchange(self) -> dict[Port, float]:
        """Pass the values on once, before the run. Return the outputs that were read."""
        self._check(_library().make_calls(ctypes.byref(self._state), c_void_p(self._state.exchange)))
        return {port: float(self._values[slot]) for port, slot in self._read_slots.items()}

    def run(
        self,
        recorded: Sequence[Port],
        times: np.ndarray,
        counts: np.ndarray,
        step_sizes: np.ndarray,
        driven: Sequence[Port] = (),
        starts: np.ndarray | Sequence[float] = (),
        ends: np.ndarray | Sequence[float] = (),
    ) -> None:
        """Take a sample at each of the times, into `rows`. Raise ComponentFailure if the run ends early.

        counts, step_sizes: for each sample, how many steps lie before it, and the length of those that follow.
        driven: the given inputs that vary. Each has a row in `starts` and in `ends`, for its ramp after each sample.
        """
        state = self._state
        # A component with its own step is ahead of the others, but for the times when its step is due.
        held = [port for port in recorded if port.component in self._own_steps]
        ticking = [name for name in self._own_steps if _ticks_once_a_call(self._instances[name])]
        state.ticks = self._listed([*self._ticks(ticking), *self._gets(held)])
        state.steps = self._listed([*self._slopes(), *(self._step(n) for n in self._instances if n not in ticking)])
        state.reads = self._listed(self._gets(port for port in recorded if port.component not in self._own_steps))
        self._values = np.append(self._values, np.zeros(self._slot_count - len(self._values)))
        self._rows = np.empty((len(recorded), len(times)))
        state.values, state.slopes, state.rows, state.times, state.step_sizes, state.starts, state.ends = (
            self._address(array)
            for array in (self._values, np.zeros(self._slot_count), self._rows, times, step_sizes, starts, ends)
        )
        state.counts = self._address(counts, np.uintp)
        state.driven_slots = self._address([self._given_slots[port] for port in driven], np.uintp)
        state.recorded_slots = self._address([self._read_slots[port] for port in recorded], np.uintp)
        state.sample_count, state.driven_count, state.recorded_count = len(times), len(driven), len(recorded)
        state.time, most_steps = times[0], 1
        while state.samples_taken < len(times):
            began = perf_counter()
            self._check(_library().continue_run(ctypes.byref(state), c_size_t(most_steps)))
            most_steps = 2 * most_steps if perf_counter() - began < _PATIENCE else max(most_steps // 2, 1)

    def _check(self, has_succeeded: int) -> None:
        if not has_succeeded:
            call = self._state.failed_call.contents
            name = next(name for name, instance in self._instances.items() if instance.fmi.component == call.instance)
            non_finite = next((p for p, slot in self._read_slots.items() if slot == self._state.non_finite_slot), None)
            raise ComponentFailure(name, call.kind in (_SET, _SET_SLOPES), non_finite)

    def _passing_on(self, batch: Sequence[Link]) -> list[_Call]:
        calls = self._gets(source for link in batch for source in link.weights)
        for (name, kind), targets in _grouped(link.target for link in batch).items():
            calls.append(self._set(name, f"Set{kind}", _SET, [link for link in batch if link.target in targets]))
        return calls

    def _ticks(self, ticking: Sequence[str]) -> list[_Call]:
        """These step before the others, and their outputs are passed on at once, as those of a sampled part are."""
        if not ticking:
            return []
        any_tick = math.gcd(*(self._own_steps[name].period for name in ticking))
        exchange = [_Call.from_buffer_copy(call) for call in self._exchange]
        for call in exchange:
            call.period = math.lcm(call.period, any_tick)
        return [*map(self._step, ticking), *exchange]

    def _slopes(self) -> list[_Call]:
        ramped = [link for link in self._links if link.is_ramped and link.target.variable.type == "Real"]
        by_component = {name: [link for link in ramped if link.target.component == name] for name in self._instances}
        return [
            self._set(n, "SetRealInputDerivatives", _SET_SLOPES, links) for n, links in by_component.items() if links
        ]

    def _gets(self, ports: Iterable[Port]) -> list[_Call]:
        calls = []
        for (name, kind), group in _grouped(ports).items():
            call = self._call(name, f"Get{kind}", _GET, list(group))
            slots = [self._read_slots.setdefault(port, self._slot_count) for port in group]
            call.slots = self._address(slots, np.uintp)
            calls.append(call)
        return calls

    def _set(self, name: str, function: str, kind: int, links: Sequence[Link]) -> _Call:
        structs = []
        for link in links:
            terms = self._address([(self._read_slots[port], weight) for port, weight in link.weights.items()], _TERM)
            given_slot = self._given_slots[link.given] if link.given else 0
            structs.append((terms, len(link.weights), given_slot, link.is_factor, link.is_extrapolated, 0.0))
        call = self._call(name, function, kind, [link.target for link in links])
        call.links, call.orders = self._address(structs, _LINK), self._address([1] * len(links), np.intc)
        return call

    def _step(self, name: str) -> _Call:
        return self._call(name, "DoStep", _STEP, [])

    def _call(self, name: str, function: str, kind: int, ports: Sequence[Port]) -> _Call:
        fmi, own_step = self._instances[name].fmi, self._own_steps.get(name, OwnStep(0.0, 1))
        return _Call(
            function=ctypes.cast(getattr(fmi.dll, f"fmi2{function}"), c_void_p),
            instance=fmi.component,
            references=self._address([port.variable.reference for port in ports], np.uintc),
            buffer=self._address(np.zeros(len(ports))),
            kind=kind,
            count=len(ports),
            is_real=all(port.variable.type == "Real" for port in ports),
            period=own_step.period,
            own_step=own_step.length,
        )

    @property
    def _slot_count(self) -> int:
        return 1 + len(self._given_slots) + len(self._read_slots)

    def _listed(self, calls: Sequence[_Call]) -> int:
        return self._address(np.frombuffer(b"".join(map(bytes, [*calls, _Call()])), np.uint8).copy(), np.uint8)

    def _address(self, items: object, dtype: np.dtype | type = float) -> int:
        self._kept.append(np.ascontiguousarray(items, dtype))
        return self._kept[-1].ctypes.data


def _ticks_once_a_call(instance: Instance) -> bool:
    """Generated controller code declares no continuous states. A step of it answers the inputs at the step's start."""
    return not (instance.fmu.is_ours or instance.fmu.description.derivatives)


def _batches(links: Sequence[Link]) -> list[list[Link]]:
    """Neighbours that lead to one component share their calls, unless that component feeds itself."""
    batches: list[list[Link]] = []
    for link in links:
        receiver = link.target.component
        feeds_itself = any(source.component == receiver for source in link.weights)
        if feeds_itself or not batches or batches[-1][-1].target.component != receiver:
            batches.append([])
        batches[-1].append(link)
    return batches


def _grouped(ports: Iterable[Port]) -> dict[tuple[str, str], dict[Port, None]]:
    """Group the ports by component and type, each of them once."""
    groups: dict[tuple[str, str], dict[Port, None]] = {}
    for port in ports:
        groups.setdefault((port.component, port.variable.type), {})[port] = None
    return groups


@functools.cache
def _library() -> ctypes.CDLL:
    source = (resources.files(__package__) / "master.c").read_bytes()
    return loaded(compiler.compile_shim(source, compiler.platforms(None)[0]))
