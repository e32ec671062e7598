"""Keeping a fitted car from the edge of a spin.

A log at the limit is often matched best by a car that only just holds it, and that spins on the next lap. So the
hard windows are also driven a little harder, and a sideslip that then grows out of proportion counts against a trial.
It weighs like a few misfits, so a log that truly shows such a car overrules it.
"""

import numpy as np

from chassisfmu.engine.result import Result
from chassisfmu.fitting.replay import Replay

USUAL_RESERVE = 0.1  # of lateral acceleration
SPUN = 4.0  # a penalty from which the car has spun
_LINEAR_RANGE = 4.0  # m/s²; below it, a car is far from its limit
_SMALL_SIDESLIP = 0.01  # rad
_SPIN = 0.3  # rad
_WEIGHT = 2.0  # standard deviations
_FAILED_GROWTH = 30.0


def is_hard(replay: Replay, result: Result | None) -> bool:
    if not (replay.can_restart and replay.roles.has("steering", "sideslip", "lateral_acceleration")):
        return False
    return result is None or bool(np.abs(result[replay.roles["lateral_acceleration"]]).max() > _LINEAR_RANGE)


def penalty(replay: Replay, as_logged: Result | None, harder: Result | None) -> float:
    """Return about 0 for a car whose sideslip grows with the demand, and 4 or more for one that spins."""
    growth = _FAILED_GROWTH
    if as_logged and harder:
        before, after = as_logged[replay.roles["sideslip"]], harder[replay.roles["sideslip"]]
        change = np.abs(after - before)
        # What follows a spin is chaos. Only its onset, which comes later in a safer car, shows the way out.
        change[np.logical_or.accumulate(change > _SPIN)] = _SPIN
        growth = np.sqrt(np.mean(change**2) / (np.mean(before**2) + _SMALL_SIDESLIP**2))
    return _WEIGHT * float(np.log1p(growth**2))
