"""A road in time: when its end is reached, and its heights as they pass under a model whose speed is imposed."""

import math
from collections.abc import Callable

import numpy as np

from chassisfmu.fmi.stored_roles import StoredRoles
from chassisfmu.fmi.variables import Variable
from chassisfmu.numerics import integral
from chassisfmu.scenario.drive import Drive
from chassisfmu.scenario.ramps import next_samples
from chassisfmu.scenario.roads.road import Road

SpeedAt = Callable[[np.ndarray], np.ndarray]  # at each of many times

# Stands for the speed of a model that has no variable for it.
SPEED_OVER_ROAD = Variable("speed", -1, "Real", "input", "m/s", "", True, True, None, (-math.inf, math.inf))
_HORIZONS = (100, 1000, 10_000, 100_000)  # s, within which the end of a road is looked for
ROAD_END_SLACK = 0.5  # m, by which a car may miss the road's end


class PassingRoad:
    """Drives the road `inputs` of a model. The runs of a sweep mostly get the same rows, so it keeps the last."""

    def __init__(self, road: Road, inputs: list[Variable], stop_time: float | None) -> None:
        self._road, self._inputs, self._stop_time = road, inputs, stop_time
        self._last: tuple[Drive, tuple[float | None, float], Drive] | None = None

    def added_to(
        self, drive: Drive, roles: StoredRoles, value_of: Callable[[str], float], speed: float | Variable
    ) -> Drive:
        """`speed` is one number, or the input among those of `drive` that holds it."""
        wheelbase = 0.0
        if len(self._inputs) > 1:
            wheelbase = sum(map(value_of, roles.need("a road", "front_distance", "rear_distance")))
        last, key = self._last, (None if isinstance(speed, Variable) else speed, wheelbase)
        if last and last[0] is drive and last[1] == key:
            return last[2]

        if isinstance(speed, Variable):
            front = integral(drive.times, drive.starts[drive.inputs.index(speed)])
        else:
            front = speed * (drive.times - drive.times[0])
        if len(self._inputs) == 1:
            heights = self._road.heights(front, sides=1)
        else:
            heights = np.concatenate([self._road.heights(front), self._road.heights(front - wheelbase)])
        if "road_depth" in roles:
            heights = -heights
        kept = [i for i, variable in enumerate(drive.inputs) if variable != SPEED_OVER_ROAD]
        whole = Drive(
            drive.times,
            [drive.inputs[i] for i in kept] + self._inputs,
            np.concatenate([drive.starts[kept], heights]),
            np.concatenate([drive.ends[kept], next_samples(heights)]),
        )
        count, passed_at = count_on_road(self._road, drive.times, front)
        if passed_at is not None and self._stop_time is not None:
            whole = Drive(whole.times[:count], whole.inputs, whole.starts[:, :count], whole.ends[:, :count], passed_at)
        self._last = drive, key, whole
        return whole


def count_on_road(road: Road, times: np.ndarray, covered: np.ndarray) -> tuple[int, float | None]:
    """Return how many samples lie before the road's end, and the time at which that is passed, if it is."""
    if not (covered > road.end + ROAD_END_SLACK).any():
        return len(times), None
    return max(int((covered > road.end).argmax()), 1), _passing_time(times, covered, road.end)


def arrival(start: float, speed: float | SpeedAt, distance: float) -> float:
    """Return the time at which this speed has covered the distance, or infinity."""
    if not callable(speed):
        return start + distance / speed if speed > 0 else math.inf
    for horizon in _HORIZONS:
        times = np.linspace(start, start + horizon, 10_001)
        covered = integral(times, speed(times))
        if covered.max() >= distance:
            return _passing_time(times, covered, distance)
    return math.inf


def _passing_time(times: np.ndarray, covered: np.ndarray, distance: float) -> float:
    after = max(int((covered >= distance).argmax()), 1)
    return float(np.interp(distance, covered[after - 1 : after + 1], times[after - 1 : after + 1]))
