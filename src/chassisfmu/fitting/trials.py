"""The errors of the model for values that the optimiser tries, on all cores."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from chassisfmu.engine.result import Result
from chassisfmu.engine.rollout import Job, plan_job, rollout, threads_for
from chassisfmu.errors import ChassisError, InputError, SimulationError
from chassisfmu.fitting import reserve
from chassisfmu.fitting.subject import Setup, Subject
from chassisfmu.fitting.unknowns import Unknown
from chassisfmu.fitting.windows import Window

PENALTY = -1  # in place of a channel
_DIFFERENCE = 0.01  # of a position, for derivatives; far above the solver's error
_USUAL_DERIVATIVES = 24  # in a fit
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

        self._threads: Executor | None = None
        self._patience: list[float] = []
        self._last: _Trial | None = None
        self._slopes: tuple[bytes, np.ndarray] | None = None
        self.failure = ""  # the cause of the last run that failed

    def __enter__(self) -> "Trials":
        return self

    def __exit__(self, *_: object) -> None:
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def values(self, position: np.ndarray) -> dict[str, float]:
        return {unknown.name: unknown.value(at) for unknown, at in zip(self._unknowns, position.tolist(), strict=True)}

    def start(self, position: np.ndarray) -> np.ndarray:
        """Return the errors at the first position. A mistake in the user's arguments is raised here."""
        setup = self._subject.setup(self.values(position))

        results: list[Result | None] = []
        seconds = []
        for window in self._windows:
            run = window.plan(setup)
            run.program.code(run.values)  # A compile is no part of the run's time.
            began = time.thread_time()
            try:
                results.append(rollout(*run))
            except SimulationError as error:
                self.failure = str(error)
                results.append(None)
            seconds.append(time.thread_time() - began)
        self._threads = threads_for(setup.fmu.program, float(np.median(seconds)))
        self._patience = [_CRAWLING * usual + _LEAST_PATIENCE for usual in seconds]
        if self._reserve:
            self._hard = [index for index, w in enumerate(self._windows) if reserve.is_hard(w.replay, results[index])]
        self._lay_out()
        begun = [self._begin(setup, index, 1 + self._reserve) for index in self._hard]
        results += [self._unless_failed(next(run)) for run in begun]
        self._last = _Trial(position.tobytes(), results, self._errors(results, setup))
        return self._last.errors

    def errors(self, position: np.ndarray) -> np.ndarray:
        return self._trial(position).errors

    def _trial(self, position: np.ndarray) -> _Trial:
        if self._last is None or self._last.position != position.tobytes():
            setup = self._setup(position)
            (results,) = self._run([setup])
            self._last = _Trial(position.tobytes(), results, self._errors(results, setup))
        return self._last

    def slopes(self, position: np.ndarray) -> np.ndarray:
        """Return the derivatives of the errors, which are 0 where a run has failed."""
        if self._slopes is None or self._slopes[0] != position.tobytes():
            differences = np.where(position + _DIFFERENCE <= self.bounds[1], _DIFFERENCE, -_DIFFERENCE)
            self._slopes = position.tobytes(), self._differences(position, differences)
        return self._slopes[1]

    def central_slopes(self, position: np.ndarray) -> np.ndarray:
        """Return the derivatives by central differences. One-sided ones can make inseparable values look distinct."""
        has_room = (self.bounds[0] <= position - _DIFFERENCE) & (position + _DIFFERENCE <= self.bounds[1])
        backwards = self._differences(
            position, np.where(position - _DIFFERENCE >= self.bounds[0], -_DIFFERENCE, _DIFFERENCE)
        )
        return np.where(has_room, (self.slopes(position) + backwards) / 2, backwards)

    def _differences(self, position: np.ndarray, differences: np.ndarray) -> np.ndarray:
        trial = self._trial(position)
        setups = [self._setup(moved) for moved in position + np.diag(differences)]
        # A measured channel's correction changes no run, but for a start that the lead-in forgets.
        needs_run = [unknown.name.rpartition(".")[0] not in self.names for unknown in self._unknowns]
        to_run = list(compress(setups, needs_run))
        fresh = iter(self._run(to_run, self._setup(position), trial.results))
        columns = [
            self._errors(next(fresh) if needed else trial.results, setup) - trial.errors
            for setup, needed in zip(setups, needs_run, strict=True)
        ]
        return np.nan_to_num(np.transpose(columns) / differences)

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
    def _runs(self) -> list[tuple[int, float]]:
        """Each run of a trial, as its window and its demand: the windows as logged, followed by the harder ones."""
        return [(index, 1.0) for index in range(len(self._windows))] + [(i, 1 + self._reserve) for i in self._hard]

    def _run(
        self, setups: Sequence[Setup | None], base: Setup | None = None, of_base: Sequence[Result | None] = ()
    ) -> list[list[Result | None]]:
        """Return each setup's runs. For derivatives, `base` is what they differ from, and `of_base` its runs."""
        alike = [setup for setup in setups if setup and base and _shares_scenario(setup, base)]
        shared = [
            self._begin_alike(alike, base, of_base[at], *run) for at, run in enumerate(self._runs) if base and alike
        ]
        begun = [
            shared if any(setup is one for one in alike) else [self._begin(setup, *run) for run in self._runs]
            for setup in setups
        ]
        results = []
        for runs in begun:
            results.append([self._unless_failed(next(run)) for run in runs])
            self._count(1)
        return results

    def _begin(self, setup: Setup | None, index: int, demand: float) -> Iterator[Result | ChassisError | None]:
        """Begin one run, which threads may make while the next are prepared."""
        if setup is None:
            return iter([None])
        try:
            program, values, scenario, record = self._windows[index].plan(setup, demand)
        except InputError as error:
            return iter([error])
        return rollout(program, [values], scenario, record, Job(None, self._threads, self._patience[index]))

    def _begin_alike(
        self, setups: Sequence[Setup], base: Setup, of_base: Result | None, index: int, demand: float
    ) -> Iterator[Result | ChassisError]:
        """Begin a run for each of the setups, which all share their scenario with `base`."""
        window = self._windows[index]
        try:
            run = window.plan(base, demand)
            cases = [window.values(setup, run) for setup in setups]
        except InputError as error:
            return iter([error] * len(setups))
        job = Job()
        if of_base:  # In lanes all of them cost about one run, so that one is not saved.
            saved = _USUAL_DERIVATIVES * len(self._runs) * (len(setups) - 1)
            job = plan_job(run.program, run.values, run.values, run.scenario, run.record, saved)
            job = replace(job, reference=(run.values, of_base))
        job = replace(job, threads=self._threads, time_limit=self._patience[index])
        return rollout(run.program, cases, run.scenario, run.record, job)

    def _unless_failed(self, run: Result | ChassisError | None) -> Result | None:
        if isinstance(run, ChassisError):
            self.failure = str(run)
            return None
        return run

    def _errors(self, results: Sequence[Result | None], setup: Setup | None) -> np.ndarray:
        if setup is None:
            return np.full(len(self.measured), np.nan)
        errors = [self._windows[index].errors(name, results[index], setup) for name, index in self._parts]
        harder = zip(self._hard, results[len(self._windows) :], strict=True)
        penalties = [reserve.penalty(self._windows[index].replay, results[index], run) for index, run in harder]
        return np.concatenate([*errors, penalties])


def _shares_scenario(setup: Setup, base: Setup) -> bool:
    return setup.corrections == base.corrections and setup.fmu.program is base.fmu.program
