"""A large sweep of a small model: its cases run side by side in vector lanes, and no signal is stored."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from chassisfmu.engine import case_libraries
from chassisfmu.engine.case_starts import CaseStart
from chassisfmu.engine.journey import speed_setting
from chassisfmu.errors import ChassisError
from chassisfmu.figures.measures import Measure
from chassisfmu.fmi.native.case_library import CaseLibrary, Summary
from chassisfmu.fmi.variables import Variable
from chassisfmu.simulation import Experiment
from chassisfmu.sweeps.cases import Cases, Value

_KEPT_STARTS = 64
_KEPT_NUMBERS = 10_000_000

_STATISTICS: dict[str, Callable[[Summary], np.ndarray]] = {
    "min": lambda summary: summary.min,
    "max": lambda summary: summary.max,
    "peak": lambda summary: np.maximum(summary.max, -summary.min),
    "range": lambda summary: summary.max - summary.min,
    "mean": lambda summary: summary.mean,
    "rms": lambda summary: np.hypot(summary.mean, summary.std),
    "std": lambda summary: summary.std,
    "final": lambda summary: summary.final,
    "dlc": lambda summary: summary.std / np.where(summary.mean, summary.mean, np.nan),
}


@dataclass(frozen=True)
class Lanes:
    experiment: Experiment
    measures: Sequence[Measure]
    names: Sequence[str]  # of the axes
    variables: Sequence[Sequence[Variable]]  # that each axis sets
    speed_axis: int | None
    shaping_axes: Sequence[int]  # Those that change the inputs over time. Only cases that agree in them run together.
    _starts: dict[tuple[Value, ...], CaseStart] = field(default_factory=dict, init=False)

    def figures(self, cases: Sequence[Sequence[Value]]) -> list[list[float] | None]:
        """Return each case's figures. None marks one that must run through the FMU, which names its fault."""
        settings = np.array(cases, float)
        found: list[list[float] | None] = [None] * len(cases)
        for shaping, positions in self._groups(cases).items():
            try:
                start = self.start(shaping)
                library = start.library()
            except ChassisError:
                continue
            if library:
                figures, is_sound = self._run(library, start, settings[positions])
                for position, row in compress(zip(positions, figures.tolist(), strict=True), is_sound.tolist()):
                    found[position] = row
        return found

    def _groups(self, cases: Sequence[Sequence[Value]]) -> dict[tuple[Value, ...], list[int]]:
        if not self.shaping_axes:
            return {(): list(range(len(cases)))}
        groups = defaultdict(list)
        for position, values in enumerate(cases):
            groups[tuple(values[axis] for axis in self.shaping_axes)].append(position)
        return groups

    def _run(self, library: CaseLibrary, start: CaseStart, settings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = np.tile(start.values, (len(settings), 1))
        for variables, column in zip(self.variables, settings.T, strict=True):
            values[:, [variable.reference for variable in variables]] = column[:, None]
        # Who is evicted depends on the block, which is the same in every batch only where cases are not grouped.
        summary, is_sound = start.run(library, values, evicts=not self.shaping_axes)
        signals = [variable.name for variable in self.experiment.outputs]
        with np.errstate(all="ignore"):  # Unsound cases hold anything.
            return np.column_stack([_figure(measure, summary, signals) for measure in self.measures]), is_sound

    def start(self, shaping: tuple[Value, ...]) -> CaseStart:
        start = self._starts.get(shaping)
        if start is None:
            start = self._new_start(dict(zip(self.shaping_axes, shaping, strict=True)))
            if len(self._starts) >= min(_KEPT_STARTS, _KEPT_NUMBERS // (1 + start.drive.starts.size)):
                self._starts.clear()
            self._starts[shaping] = start
        return start

    def _new_start(self, given: Mapping[int, Value]) -> CaseStart:
        """Initialise the FMU as a case would, with the other axes at its own values, which it is sure to accept."""
        experiment = self.experiment
        changes = {
            name: given[axis] if axis in given else [variable.start for variable in variables]
            for axis, (name, variables) in enumerate(zip(self.names, self.variables, strict=True))
        }
        speed = experiment.speed
        if self.speed_axis is not None:
            speed = np.array(changes.pop(self.names[self.speed_axis]), float).item()
        return CaseStart.of(experiment, changes, speed)

    def __reduce__(self) -> tuple[object, ...]:
        """Workers make their own starts, which is quicker than sending them with each batch."""
        return Lanes, (self.experiment, self.measures, self.names, self.variables, self.speed_axis, self.shaping_axes)


def lanes_for(experiment: Experiment, cases: Cases, measures: Sequence[Measure], varies_speed: bool) -> Lanes | None:
    """Return None where a sweep's cases must run one by one, or gain nothing. The choice holds for all of them."""
    fmu = experiment.fmu
    if not case_libraries.may_have(fmu):
        return None
    if any(axis.in_vehicle_file for axis in cases.axes) or any(m.statistic not in _STATISTICS for m in measures):
        return None
    names = [axis.name for axis in cases.axes]
    speed_axis = names.index("speed") if varies_speed else None
    variables = [
        list(filter(None, [speed_setting(fmu)])) if axis == speed_axis else fmu.find(name)
        for axis, name in enumerate(names)
    ]
    if any(variable.type != "Real" for own in variables for variable in own):
        return None

    # A road passes at the speed, and without a variable for it the FMU must say what a speed means.
    shaping = [speed_axis] if speed_axis is not None and (experiment.road or not variables[speed_axis]) else []
    trial = Lanes(experiment, measures, names, variables, speed_axis, shaping)
    (first,) = cases.between(0, 1)
    try:
        start = trial.start(tuple(first[axis] for axis in shaping))
        shaping = [axis for axis, own in enumerate(variables) if axis in shaping or start.was_read.intersection(own)]
        is_small = not case_libraries.is_worth_compiling(len(cases), len(start.drive.times))
        shares_no_drive = bool(shaping and cases.samples)
        has_notes = experiment.inputs.recordings.notes(*start.drive.times[[0, -1]])  # A lane carries no warning.
        library = None if is_small or shares_no_drive or has_notes else start.library()
    except ChassisError:  # The cases will say what is wrong.
        return None
    settings = [*experiment.starts, *(variable for own in variables for variable in own)]
    if library is None or any(variable.reference not in library.parameters for variable in settings):
        return None
    return trial if shaping == trial.shaping_axes else replace(trial, shaping_axes=shaping)


def _figure(measure: Measure, summary: Summary, signals: Sequence[str]) -> np.ndarray:
    """Of an array's elements it takes the one that `Measure.of` takes."""
    values = _STATISTICS[measure.statistic](summary)[:, [signals.index(name) for name in measure.signals or ()]]
    if measure.statistic in ("min", "max"):
        return values.min(axis=1) if measure.statistic == "min" else values.max(axis=1)
    return np.take_along_axis(values, np.abs(values).argmax(axis=1, keepdims=True), axis=1)[:, 0]
