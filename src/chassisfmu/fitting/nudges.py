"""The nudged trials behind a fit's derivatives, side by side in vector lanes. On a window they share one start."""

from collections.abc import Sequence

import numpy as np

from chassisfmu.engine import case_libraries
from chassisfmu.engine.case_starts import CaseStart
from chassisfmu.engine.result import Result
from chassisfmu.errors import ChassisError
from chassisfmu.fitting.subject import Setup
from chassisfmu.fitting.windows import Window

_USUAL_DERIVATIVES = 15  # in a fit
_STEPS_PER_START = 5000  # that take as long as Python takes to start a run
# A replay may set these itself, whatever the trial says.
_REPLAYED_ROLES = (
    "speed",
    *(f"initial_{role}" for role in ("speed", "yaw_rate", "lateral_speed", "x", "y", "heading")),
)


class Nudges:
    """Setups that each differ a little from `base`."""

    def __init__(self, base: Setup, nudged: Sequence[Setup | None], runs_of_base: Sequence[Result | None]) -> None:
        self._base = base
        self._changes: dict[int, dict[int, float]] = {}  # of the setups that may take a lane, by their position
        if not case_libraries.is_small(base.fmu):
            return
        changes = {at: found for at, setup in enumerate(nudged) if setup and (found := _changes(base, setup))}
        # A run in lanes costs about as much as one of the runs that it stands for.
        saved_runs = _USUAL_DERIVATIVES * (len(changes) - 1)
        steps = sum(_STEPS_PER_START + len(run.time) for run in runs_of_base if run)
        if case_libraries.is_worth_compiling(saved_runs, steps):
            self._changes = changes

    def results(self, window: Window, demand: float, of_base: Result | None) -> dict[int, Result]:
        """Return the runs by the setups' positions. Those that are missing must go through the FMU."""
        changes = self._changes
        if not changes or of_base is None:
            return {}
        try:
            experiment = window.experiment(self._base, demand)
            start = CaseStart.of(experiment, {}, experiment.speed) if experiment.fmu is self._base.fmu else None
            library = start and start.library()
        except ChassisError:  # The FMU will say what is wrong.
            return {}
        if not (start and library):
            self._changes = {}  # The other windows need not try.
            return {}
        free = library.parameters.keys() - {v.reference for v in start.was_read | experiment.inputs.variables}
        chosen = [at for at in changes if changes[at].keys() <= free]
        values = np.tile(start.values, (1 + len(chosen), 1))
        for row, at in zip(values[1:], chosen, strict=True):
            row[list(changes[at])] = list(changes[at].values())
        samples = np.empty((len(values), len(experiment.outputs), len(start.drive.times)))
        _, is_sound = start.run(library, values, samples)

        # The first lane has the base. The FMU's sub-steps are others, and their error must not pass for a slope.
        names = [variable.name for variable in experiment.outputs]
        return {
            at: _shifted(of_base, dict(zip(names, samples[lane] - samples[0], strict=True)))
            for lane, at in enumerate(chosen, 1)
            if is_sound[0] and is_sound[lane]
        }


def _changes(base: Setup, nudged: Setup) -> dict[int, float]:
    """Return the FMU's values that differ, by reference. There are none if more than those may differ."""
    fmu = base.fmu
    if nudged.corrections != base.corrections or nudged.fmu.code.digest != fmu.code.digest:
        return {}
    if not all(name in fmu for name in nudged.parameters):  # Those of a road or a driver.
        return {}
    changes = {}
    if fmu.variant and nudged.fmu.variant:
        starts = nudged.fmu.variant.starts
        changes = {
            int(reference): float(starts[reference]) for reference in np.flatnonzero(starts != fmu.variant.starts)
        }
    for name, value in nudged.parameters.items():
        for variable in fmu.find(name):
            changes.pop(variable.reference, None)  # A parameter overrules the vehicle file.
            if isinstance(value, float) and value != base.parameters[name]:
                changes[variable.reference] = value
    replayed = {variable.reference for name in fmu.roles.among(*_REPLAYED_ROLES) for variable in fmu.find(name)}
    return {} if replayed & changes.keys() else changes


def _shifted(result: Result, shifts: dict[str, np.ndarray]) -> Result:
    signals = {name: result[name] + shift for name, shift in shifts.items()}
    return Result({"time": result.time, **signals}, result.units, result.warnings)
