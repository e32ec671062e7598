"""What other tools' FMUs do not report themselves: a value that is not finite, and an input past its limits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chassisfmu.engine.outcome import DIVERGED, Outcome, RangeLeft
from chassisfmu.systems.master import SystemRun
from chassisfmu.systems.system import Port, System

_NOISE = 1e-9  # of a limit's size, or of 1


def limited_inputs(system: System) -> dict[Port, Port]:
    """Return the source of each connected input that has a limit, in an FMU that may clamp it unseen."""
    return {
        target: source
        for target, source in system.sources.items()
        if not system.components[target.component].is_ours and np.isfinite(target.variable.limits).any()
    }


def checked(run: SystemRun, system: System, ports: Sequence[Port], times: np.ndarray) -> SystemRun:
    """End the run at its first sample that is not finite, and add the limits that were passed before."""
    rows, outcome = run.rows, run.outcome
    is_finite = np.isfinite(rows)
    if not is_finite.all():
        count = int(is_finite.all(axis=0).argmin())
        port, time = ports[int(is_finite[:, count].argmin())], float(times[count])
        before = tuple(left for left in outcome.ranges_left if left.time <= time)
        rows, outcome = rows[:, :count], Outcome(DIVERGED, time, f"{port} is not finite from {time:g} s on", before)
    passed = []
    for target, source in limited_inputs(system).items():
        row, (lowest, highest) = rows[ports.index(source)], target.variable.limits
        noise = _NOISE * np.maximum(np.abs(row), 1)
        if (is_outside := (row < lowest - noise) | (row > highest + noise)).any():
            description = f"it left the range from {lowest:g} to {highest:g} that its FMU states"
            passed.append(RangeLeft(str(target), description, float(times[is_outside.argmax()])))
    ranges_left = tuple(sorted([*outcome.ranges_left, *passed], key=lambda left: left.time))
    return SystemRun(rows, [*run.warnings, *map(str, passed)], replace(outcome, ranges_left=ranges_left))
