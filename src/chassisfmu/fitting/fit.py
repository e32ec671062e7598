"""`fit`: the values with which a model follows one or several logs best."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chassisfmu import terminal
from chassisfmu.engine.sources import Source
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.fitting import windows
from chassisfmu.fitting.comparison import Comparison, free_run, opposed_signs, plot_comparisons
from chassisfmu.fitting.estimation import Estimate, estimate, rough_position
from chassisfmu.fitting.fitted_file import check_target, write_fitted
from chassisfmu.fitting.replay import Measured, Replay, Speed
from chassisfmu.fitting.reserve import SPUN, USUAL_RESERVE
from chassisfmu.fitting.subject import Parameters, Subject
from chassisfmu.fitting.trials import PENALTY, Trials
from chassisfmu.fitting.unknowns import Free, Unknown, unknowns_of
from chassisfmu.numerics import root_mean_square
from chassisfmu.scenario.arguments import Quantity, quantity
from chassisfmu.scenario.gaps import Span
from chassisfmu.storage import FilePath, guarding

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEVIATIONS = 2.0  # in an uncertainty, which then covers 95 %
_SHORTEST_WINDOW = 0.1  # s
_NEAR_A_BOUND = 0.01  # of a position
_VISIBLE = 0.05  # of a channel's RMS; a smaller error is worth no note
_MUCH_WORSE = 2.0  # times the error in the fitted windows


@dataclass(frozen=True)
class Fit:
    """All in SI. The errors are those of one free run over each whole log."""

    values: dict[str, float]  # of all that was free; `compare` and `fit` take them as parameters
    uncertainty: dict[str, float]  # ±, for 95 %
    starts: dict[str, float]
    units: dict[str, str]
    inseparable: list[list[str]]  # values of which the log fixes only a combination; alone, one that it leaves open
    on_bound: list[str]
    rms: dict[str, float]  # on the part that was fitted
    held_back_rms: dict[str, float]  # on the part that the fit has not seen
    comparisons: list[Comparison]  # one for each log
    notes: list[str]  # what to know before trusting it
    _subject: Subject = field(repr=False)

    @property
    def parameters(self) -> dict[str, float]:
        """The values without the channels' offsets, gains and delays, as `simulate` and `sweep` take them."""
        return {name: value for name, value in self.values.items() if not self._subject.is_correction(name)}

    def write(self, path: FilePath) -> Path:
        """Write the vehicle file with the fitted values, and its comments, under a new name."""
        return write_fitted(self._subject, self.values, Path(path))

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the fitted model over each log. With `path` (.png, .svg or .pdf), save the figure too."""
        if not self.comparisons:
            raise SimulationError(*self.notes)
        return plot_comparisons(self.comparisons, path)

    def __str__(self) -> str:
        values = [
            (name, f"{self.starts[name]:.5g}", f"{value:.5g}", f"{self.uncertainty[name]:.2g}", self.units[name])
            for name, value in self.values.items()
        ]
        errors = [
            (name, f"{error:.3g}", f"{self.held_back_rms.get(name, math.nan):.3g}", self.units[name])
            for name, error in self.rms.items()
        ]
        tables = (
            terminal.table([("Value", "start", "fitted", "± (95 %)", "unit"), *values], left=(0, 4)),
            terminal.table([("RMS error", "fitted part", "held back", "unit"), *errors], left=(0, 3)),
        )
        return "\n".join(["\n\n".join(tables), *(f"Note: {note}" for note in self.notes)])


@guarding()
def fit(
    source: Source,
    measured: Mapping[str, Measured] | Sequence[Mapping[str, Measured]],
    inputs: object = None,
    speed: Speed | list[Speed] = None,
    free: Free = (),
    parameters: Parameters | None = None,
    *,
    model: str | None = None,
    start_time: Quantity | None = None,
    stop_time: Quantity | None = None,
    step: Quantity | None = None,
    hold_back: float = 0.25,
    window: Quantity = windows.USUAL_LENGTH,
    reserve: float = USUAL_RESERVE,
    out: FilePath | None = None,
    progress: bool | None = None,
) -> Fit:
    """Fit the `free` values to a log. The other arguments are those of `compare`.

    measured, inputs, speed: for several logs, lists with an entry for each.
    free: parameters, dotted paths of the vehicle file, and a channel's "NAME.offset", "NAME.gain" or "NAME.delay".
        As a dict, each has None or its range, (low, high). A value starts from `parameters`, or else from the model.
    hold_back: the share of each log that is not fitted, to test the result on.
    window: the length of the short runs that are fitted.
    reserve: how much harder than in the log the fitted car should bear being driven without a spin.
    out: the new vehicle file.
    """
    length = quantity("window", window, "s") or 0.0
    if not (0 <= hold_back < 1 and 0 <= reserve < 1):
        raise InputError(f"hold_back = {hold_back:g} and reserve = {reserve:g} must lie from 0 to below 1")
    if length < _SHORTEST_WINDOW:
        raise InputError(f"window = {length:g} s must be at least {_SHORTEST_WINDOW:g} s")
    subject = Subject(source, model, parameters or {})
    replays = [Replay(subject.fmu, *log, start_time, stop_time, step) for log in _logs(measured, inputs, speed)]
    subject.channel_units = {name: unit for replay in replays for name, unit in replay.units.items()}
    unknowns = unknowns_of(free, subject, replays)
    if out is not None:
        check_target(subject, Path(out))

    margin = _earliest_logging(unknowns, subject)
    cuts = [windows.cut(replay, length, hold_back, margin) for replay in replays]
    pieces = [piece for fitted, _ in cuts for piece in fitted]
    with (
        terminal.progress_bar(progress, unit=" trials") as bar,
        Trials(subject, unknowns, pieces, reserve, bar.update) as trials,
    ):
        position = np.zeros(len(unknowns))
        if _runs_away(trials, trials.start(position)) and all(replay.can_restart for replay in replays):
            with Trials(subject, unknowns, windows.briefly(pieces), 0, bar.update) as brief:
                brief.start(position)
                position = rough_position(brief, position)
            trials.start(position)
        _check_start(trials, position, subject)
        found = estimate(trials, position)
        result = _result(subject, unknowns, trials, found, replays, [held_back for _, held_back in cuts])
    for note in result.notes:
        warnings.warn(note, stacklevel=3)
    if out is not None:
        result.write(out)
    return result


def _logs(
    measured: Mapping[str, Measured] | Sequence[Mapping[str, Measured]], inputs: object, speed: Speed | list[Speed]
) -> list[tuple[Mapping[str, Measured], object, Speed]]:
    if not isinstance(measured, list | tuple) and not isinstance(speed, list):
        return [(measured, inputs, speed)]  # type: ignore[list-item]
    each = [[given] * len(measured) if given is None or np.isscalar(given) else given for given in (inputs, speed)]
    if not (measured and all(isinstance(given, list) and len(given) == len(measured) for given in each)):
        raise InputError("for several logs, measured, inputs and speed are lists with an entry for each")
    return list(zip(measured, *each, strict=True))  # type: ignore[arg-type]


def _earliest_logging(unknowns: Sequence[Unknown], subject: Subject) -> float:
    """Return the most by which a channel may run ahead of the truth."""
    fixed = subject.setup({}).corrections
    delays = [value for name, value in fixed.items() if name.endswith(".delay")]
    delays += [unknown.low for unknown in unknowns if unknown.name.endswith(".delay")]
    return -min([0.0, *delays])


def _runs_away(trials: Trials, errors: np.ndarray) -> bool:
    """Tell whether much of some channel lies far beyond all that was measured, or has failed."""
    for index in range(len(trials.names)):
        own = trials.channel == index
        if own.any() and np.mean(np.abs(errors[own]) <= 2 * np.ptp(trials.measured[own])) < 0.8:
            return True
    return False


def _check_start(trials: Trials, position: np.ndarray, subject: Subject) -> None:
    simulated = trials.measured + trials.errors(position)
    if np.isnan(simulated[trials.channel != PENALTY]).all():
        raise SimulationError(f"the starting values fail on the log: {trials.failure}")
    of_channel = {name: trials.channel == index for index, name in enumerate(trials.names)}
    pairs = {name: (trials.measured[own], simulated[own]) for name, own in of_channel.items()}
    if problems := opposed_signs(pairs, subject):
        raise InputError(*problems)


def _result(
    subject: Subject,
    unknowns: Sequence[Unknown],
    trials: Trials,
    found: Estimate,
    replays: Sequence[Replay],
    held_back: Sequence[Sequence[Span]],
) -> Fit:
    values, placed = trials.values(found.position), list(zip(unknowns, found.position.tolist(), strict=True))
    inseparable = [[unknowns[index].name for index in group] for group in found.vague_groups]
    on_bound = [unknown.name for unknown, at in placed if min(abs(at - end) for end in unknown.bounds) < _NEAR_A_BOUND]
    notes = [
        *(_inseparable_note(group) for group in inseparable),
        *(f"{name} ended on its bound; check its start and the channels' units, or free more" for name in on_bound),
    ]
    if not found.is_settled:
        notes.append("the fit stopped before it had settled; free fewer values, or start from these")
    errors = trials.errors(found.position)
    if errors[trials.channel == PENALTY].max(initial=0) > SPUN:
        notes.append("the fitted car spins if it is driven a little harder than in the log")
    elif found.keeps_reserve:
        notes.append("the log pulls towards a car at the edge of a spin, and the values were kept from that")
    if np.isnan(errors).any():
        notes.append(f"{np.isnan(errors).mean():.0%} of the log was left out, as runs failed there: {trials.failure}")

    setup, comparisons = subject.setup(values), []
    try:
        comparisons = [free_run(replay, setup, span) for replay, span in zip(replays, held_back, strict=True)]
    except SimulationError as failure:
        notes.append(f"the fitted model fails in a free run: {failure}")
    by_log = [comparison.notes for comparison in comparisons] or [replay.notes for replay in replays]
    for number, own_notes in enumerate(by_log, 1):
        notes += [f"log {number}: {note}" if len(replays) > 1 else note for note in own_notes]
    rms = {name: _rms(comparisons, name, is_held_back=False) for name in trials.names}
    unseen = {name: _rms(comparisons, name, is_held_back=True) for name in trials.names if any(held_back)}
    for index, name in enumerate(trials.names):
        in_windows = root_mean_square(errors[(trials.channel == index) & np.isfinite(errors)])
        visible = _VISIBLE * root_mean_square(trials.measured[trials.channel == index])
        for where, error in (("a free run", rms[name]), ("the part that was held back", unseen.get(name, 0.0))):
            if error > _MUCH_WORSE * in_windows + visible:
                notes.append(f"{name}: in {where} the error is {error / in_windows:.2g} times that in the fit")
                break
    return Fit(
        values=values,
        uncertainty={
            unknown.name: _DEVIATIONS * unknown.slope(at) * deviation
            for (unknown, at), deviation in zip(placed, found.deviation.tolist(), strict=True)
        },
        starts={unknown.name: unknown.start for unknown in unknowns},
        units=subject.channel_units | {unknown.name: unknown.unit for unknown in unknowns},
        inseparable=inseparable,
        on_bound=on_bound,
        rms=rms,
        held_back_rms=unseen,
        comparisons=comparisons,
        notes=notes,
        _subject=subject,
    )


def _inseparable_note(names: Sequence[str]) -> str:
    if len(names) == 1:
        return f"the log says little about {names[0]}, so its starting value has a say in it"
    return f"the log cannot tell {', '.join(names[:-1])} and {names[-1]} apart; fix one, or add a channel or a log"


def _rms(comparisons: Sequence[Comparison], name: str, is_held_back: bool) -> float:
    errors = [
        comparison.errors(name)[comparison.is_held_back(name) == is_held_back]
        for comparison in comparisons
        if name in comparison.measured
    ]
    return root_mean_square(np.concatenate([[], *errors]))
