"""The errors of the model for values that the optimiser tries, on all cores."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

import numpy as np

from chassisfmu.engine.instance import time_limit
from chassisfmu.engine.result import Result
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.fitting import reserve
from chassisfmu.fitting.nudges import Nudges
from chassisfmu.fitting.subject import Setup, Subject
from chassisfmu.fitting.unknowns import Unknown
from chassisfmu.fitting.windows import Window

PENALTY = -1  # in place of a channel
_NUDGE = 0.01  # of a position, for derivatives; far above the solver's error
_WORTH_A_THREAD = 1.5e-3  # s; a shorter run is mostly Python, which runs on one core at a time
_CRAWLING = 20  # times the processor time that a window usually takes
_LEAST_PATIENCE = 0.5  # s


class _Trial(NamedTuple):
    position: bytes
    results: list[Result | None]
    errors: np.ndarray


class Trials:
    """Errors are one vector: channel by channel, window by window, and last the reserve's penalties.

    Use it in a `with` block, and call `start` first.
    """

    def __init__(
        self,
        subject: Subject,
        unknowns: Sequence[Unknown],
        windows: Sequence[Window],
        least_reserve: float,
        count: Callable[[int], object],
    ) -> None:
        """`count` is told of the trials that have been made."""
        self._subject, self._unknowns, self._windows, self._count = subject, unknowns, windows, count
        self.bounds = np.transpose([unknown.bounds for unknown in unknowns])
        self.names = list(dict.fromkeys(name for window in windows for name in window.measured))
        self._parts = [(name, index) for name in self.names for index, w in enumerate(windows) if name in w.measured]
        self._reserve = least_reserve
        self._hard: list[int] = []  # the windows that are also driven harder

        self._pool = ThreadPoolExecutor(1)
        self._patience: list[float] = []
        self._last: _Trial | None = None
        self._slopes: tuple[bytes, np.ndarray] | None = None
        self.failure = ""  # the cause of the last run that failed

    def __enter__(self) -> "Trials":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def values(self, position: np.ndarray) -> dict[str, float]:
        return {unknown.name: unknown.value(at) for unknown, at in zip(self._unknowns, position.tolist(), strict=True)}

    def start(self, position: np.ndarray) -> np.ndarray:
        """Return the errors at the first position. A mistake in the user's arguments is raised here."""
        setup = self._subject.setup(self.values(position))

        results: list[Result | None] = []
        seconds = []
        for window in self._windows:
            began = time.thread_time()
            try:
                results.append(window.run(setup))
            except SimulationError as error:
                self.failure = str(error)
                results.append(None)
            seconds.append(time.thread_time() - began)
        # Another tool's FMU need not bear several instances at once.
        if self._subject.fmu.is_native and np.median(seconds) > _WORTH_A_THREAD:
            self._pool.shutdown()
            self._pool = ThreadPoolExecutor(_cores())
        self._patience = [_CRAWLING * usual + _LEAST_PATIENCE for usual in seconds]
        if self._reserve:
            self._hard = [index for index, w in enumerate(self._windows) if reserve.is_hard(w.replay, results[index])]
        self._lay_out()
        results += self._pool.map(lambda index: self._attempt(setup, index, 1 + self._reserve), self._hard)
        self._last = _Trial(position.tobytes(), results, self._errors(results, setup))
        return self._last.errors

    def errors(self, position: np.ndarray) -> np.ndarray:
        return self._trial(position).errors

    def _trial(self, position: np.ndarray) -> _Trial:
        if self._last is None or self._last.position != position.tobytes():
            setup = self._setup(position)
            (results,) = self._run([setup], [{}] * len(self._jobs))
            self._last = _Trial(position.tobytes(), results, self._errors(results, setup))
        return self._last

    def slopes(self, position: np.ndarray) -> np.ndarray:
        """Return the derivatives of the errors, which are 0 where a run has failed."""
        if self._slopes is None or self._slopes[0] != position.tobytes():
            nudges = np.where(position + _NUDGE <= self.bounds[1], _NUDGE, -_NUDGE)
            self._slopes = position.tobytes(), self._differences(position, nudges)
        return self._slopes[1]

    def central_slopes(self, position: np.ndarray) -> np.ndarray:
        """Return the derivatives by central differences. One-sided ones can make inseparable values look distinct."""
        has_room = (self.bounds[0] <= position - _NUDGE) & (position + _NUDGE <= self.bounds[1])
        backwards = self._differences(position, np.where(position - _NUDGE >= self.bounds[0], -_NUDGE, _NUDGE))
        return np.where(has_room, (self.slopes(position) + backwards) / 2, backwards)

    def _differences(self, position: np.ndarray, nudges: np.ndarray) -> np.ndarray:
        trial = self._trial(position)
        setups = [self._setup(nudged) for nudged in position + np.diag(nudges)]
        # A measured channel's correction changes no run, but for a start that the lead-in forgets.
        needs_run = [unknown.name.rpartition(".")[0] not in self.names for unknown in self._unknowns]
        to_run = list(compress(setups, needs_run))
        fresh = iter(self._run(to_run, self._in_lanes(position, to_run)))
        columns = [
            self._errors(next(fresh) if needed else trial.results, setup) - trial.errors
            for setup, needed in zip(setups, needs_run, strict=True)
        ]
        return np.nan_to_num(np.transpose(columns) / nudges)

    def _in_lanes(self, position: np.ndarray, nudged: Sequence[Setup | None]) -> list[Mapping[int, Result]]:
        """Return for each job the runs that vector lanes can make, by the setups' positions."""
        base = self._setup(position)
        if base is None:
            return [{}] * len(self._jobs)
        runs = self._trial(position).results
        windows, demands = [self._windows[index] for index, _ in self._jobs], [demand for _, demand in self._jobs]
        return list(self._pool.map(Nudges(base, nudged, runs).results, windows, demands, runs))

    def _setup(self, position: np.ndarray) -> Setup | None:
        """Return None for values that the vehicle file refuses together."""
        with suppress(InputError):
            return self._subject.setup(self.values(position))
        return None

    def _lay_out(self) -> None:
        samples = [self._windows[index].measured[name].values for name, index in self._parts]
        sizes = [*map(len, samples), len(self._hard)]
        self.measured = np.concatenate([*samples, np.zeros(len(self._hard))])
        # For each error, the number of its channel and of its window.
        self.channel = np.repeat([*(self.names.index(name) for name, _ in self._parts), PENALTY], sizes)
        self.window = np.repeat([*(index for _, index in self._parts), 0], sizes)

    @property
    def _jobs(self) -> list[tuple[int, float]]:
        """Each run of a trial, as its window and its demand: the windows as logged, followed by the harder ones."""
        return [(index, 1.0) for index in range(len(self._windows))] + [(i, 1 + self._reserve) for i in self._hard]

    def _run(self, setups: Sequence[Setup | None], ready: Sequence[Mapping[int, Result]]) -> list[list[Result | None]]:
        """Return for each setup a run of each job. `ready` has those that are made already, as `_in_lanes` does."""
        jobs = list(zip(self._jobs, ready, strict=True))
        waiting = [
            [made[at] if at in made else self._pool.submit(self._attempt, setup, *job) for job, made in jobs]
            for at, setup in enumerate(setups)
        ]
        results = []
        for of_setup in waiting:
            results.append([run.result() if isinstance(run, Future) else run for run in of_setup])
            self._count(1)
        return results

    def _attempt(self, setup: Setup | None, index: int, demand: float) -> Result | None:
        try:
            with time_limit(self._patience[index]):
                return self._windows[index].run(setup, demand) if setup else None
        except (SimulationError, InputError) as error:
            self.failure = str(error)
            return None

    def _errors(self, results: Sequence[Result | None], setup: Setup | None) -> np.ndarray:
        if setup is None:
            return np.full(len(self.measured), np.nan)
        errors = [self._windows[index].errors(name, results[index], setup) for name, index in self._parts]
        harder = zip(self._hard, results[len(self._windows) :], strict=True)
        penalties = [reserve.penalty(self._windows[index].replay, results[index], run) for index, run in harder]
        return np.concatenate([*errors, penalties])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
