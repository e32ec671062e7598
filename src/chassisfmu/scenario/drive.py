"""A run's inputs, sampled at its times."""

from typing import NamedTuple

import numpy as np

from chassisfmu.fmi.variables import Variable


class Drive(NamedTuple):
    """The times of a run, and the inputs that vary. Each has a row in `starts` and in `ends`, with a column a step."""

    times: np.ndarray
    inputs: list[Variable]
    starts: np.ndarray
    ends: np.ndarray
    leaves_road_at: float | None = None  # The times were cut there, short of the stop time that was asked for.
    is_until_road_end: bool = False
