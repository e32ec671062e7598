"""When each sample of a log was taken: which column is a channel's clock, and its laps."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.files import Column, DataTable
from chassisfmu.files.clocks import holds_time_stamps
from chassisfmu.files.titles import folded, words
from chassisfmu.files.units import converts, factor

# In the order of preference.
_TIME_NAMES = ("time", "t", "timestamp", "timestamps", "elapsedtime", "simulationtime", "zeit", "datetime")
_OWN_TIME_WORDS = ("time", "timestamp", "timestamps", "zeit", "t")
_MOSTLY = 0.9  # of a clock's rows
_SAME_PACE = 0.01  # by which the durations of two records of one clock may differ
_MOST_REPEATS = 0.6  # of all steps; a staircase, written as jumps, repeats half of its times


def both_ways(argument: str, value: str | int) -> str:
    """Return how to give one of a log's settings, for the end of a message."""
    shown = f'"{value}"' if isinstance(value, str) else value
    typed = value if str(value).isalnum() else shown
    return f"Log(FILE, {argument}={shown}) in Python, --log-{argument.replace('_', '-')} {typed} on the command line"


def common_clocks(table: DataTable) -> list[Column]:
    """Return the columns that are named time. Where there are several, each times the columns to its right."""
    named = [(folded(column.name).rstrip("0123456789"), column) for column in table.columns]
    for name in _TIME_NAMES:
        found = [column for key, column in named if key == name]
        counted = [column for column in found if not np.isnan(column.numbers).all()]
        if found:
            # Beside seconds, a second "Time" holds the time of day or the lap's name.
            return counted or list(filter(holds_time_stamps, found)) or found
    return []


def is_own_clock(column: Column) -> bool:
    """Tell whether a column is named like one channel's time: "speed_t", "Time gyro"."""
    name = words(column.name)
    return len(name) > 1 and (name[0] in _OWN_TIME_WORDS or name[-1] in _OWN_TIME_WORDS)


def clock_of(table: DataTable, column: Column, common: Sequence[Column], is_stated: bool = False) -> Column:
    """Return the time that is named after a column, or else the one that heads its group of columns.

    A time that the user has stated is the one in `common`. It gives way only to a clock that runs otherwise.
    """
    if is_stated and not common[0].position:  # It is computed, for all rows.
        return common[0]
    others = [
        other
        for other in table.columns
        if other not in (*common, column) and _could_time(other)
        if not common or (_keeps_time(other, column) and _runs_otherwise(other, common[0]))
    ]
    clocks = sorted([*common, *others], key=lambda clock: clock.position)
    nearest = _heading_clock(table, column, clocks)
    name = words(column.name)
    for word in _OWN_TIME_WORDS:
        if word == "t" and nearest in common and nearest and nearest.padding == column.padding:
            break  # Beside a time that fits, "delta_t" is no clock of "delta".
        for other in clocks if is_stated else table.columns:
            if words(other.name) in ([*name, word], [word, *name]):
                return other
    namesakes = [clock for clock in clocks if _is_short_for(clock, name)]
    if len(namesakes) == 1:
        return namesakes[0]
    if nearest is None:
        raise InputError(f"{table.source}, {column.label}: has no time; name its column: {both_ways('time', 'NAME')}")
    rivals = [clock for clock in clocks if abs(clock.position - nearest.position) == 1]
    if is_stated and common[0] in rivals:
        return common[0]
    if rivals and not is_stated and not np.array_equal(rivals[0].numbers, nearest.numbers, equal_nan=True):
        raise InputError(
            f"{table.source}: the time could be {rivals[0].label} or {nearest.label}; "
            f"choose by position: {both_ways('time', rivals[0].position)}"
        )
    return nearest


def _heading_clock(table: DataTable, column: Column, clocks: Sequence[Column]) -> Column | None:
    """Each time serves the columns after it. In a table that ends with one, and starts with none, those before it."""
    if clocks and clocks[0].position > 1 and clocks[-1].position == len(table.columns):
        return next(clock for clock in clocks if clock.position >= column.position)
    to_the_left = [clock for clock in clocks if clock.position < column.position]
    return to_the_left[-1] if to_the_left else next(iter(clocks), None)


def _is_short_for(clock: Column, name: Sequence[str]) -> bool:
    """Tell whether a clock is named as "Time_vel" is for "Velocity"."""
    rest = [word for word in words(clock.name) if word not in _OWN_TIME_WORDS]
    return bool(rest) and all(len(part) > 1 and any(word.startswith(part) for word in name) for part in rest)


def _could_time(clock: Column) -> bool:
    """A damaged clock is one too: its fault must be named, and its channels not be put on another."""
    is_named = is_own_clock(clock) or folded(clock.name).rstrip("0123456789") in _TIME_NAMES
    if not is_named or (clock.unit and not converts(clock.unit, "s")):
        return False
    steps = np.diff(clock.numbers[np.isfinite(clock.numbers)])
    return bool(clock.fault or (steps.any() and (steps < 0).sum() <= max(1, (1 - _MOSTLY) * len(steps))))


def _keeps_time(clock: Column, column: Column) -> bool:
    """Tell a column's clock from a channel that measures a time, such as "Lap time" or "Injection time"."""
    ticks = clock.numbers[np.isfinite(clock.numbers)]
    steps, is_timed = np.diff(ticks), ~np.isnan(clock.numbers[~np.isnan(column.numbers)])
    if not (len(steps) and len(is_timed) and is_timed[0]):
        return False
    restarts = ((steps < 0) & (ticks[1:] <= ticks.min() + 2 * np.median(steps))).any()
    return bool(not restarts and np.mean(steps > 0) >= _MOSTLY and (clock.fault or is_timed.mean() >= _MOSTLY))


def _runs_otherwise(clock: Column, main: Column) -> bool:
    """Tell whether a clock puts the rows at other times of the same run, and does not just count from elsewhere."""
    own, mains = (
        column.numbers * (factor(column.unit, "s") if column.unit and converts(column.unit, "s") else 1)
        for column in (clock, main)
    )
    both = ~np.isnan(own) & ~np.isnan(mains)
    if both.sum() < 2 or np.nanmin(own) >= np.nanmax(mains) or np.nanmax(own) <= np.nanmin(mains):
        return False
    has_other_rows = (np.isnan(own) != np.isnan(mains)).any()
    return bool(has_other_rows or abs(np.ptp(own[both]) - np.ptp(mains[both])) > _SAME_PACE * np.ptp(mains[both]))


def missing_time(table: DataTable) -> InputError:
    """Return the error for a log with no column named time, and the way on that suits its columns."""

    def measuring(unit: str) -> list[Column]:
        return [column for column in table.columns if column.unit and converts(column.unit, unit)]

    clocks = measuring("s") + list(filter(holds_time_stamps, table.columns))
    distances, speeds = measuring("m"), measuring("m/s")
    problem = f"{table.source}: has no column named time"
    if clocks:
        return InputError(
            f"{problem}; if {clocks[0].label} is the time, say so: {both_ways('time', clocks[0].position)}"
        )
    if distances and speeds and distances[0].position == 1:
        quotient = f"{distances[0].name}/{speeds[0].name}"
        return InputError(
            f"{problem}, and is recorded over distance. The time follows from that and the speed: "
            + both_ways("time", quotient)
        )
    return InputError(
        f"{problem}; give its name or position: {both_ways('time', 'COLUMN')}. "
        'For rows at even steps, give their rate in its place, like "100 Hz"'
    )


def travel_times(distance: np.ndarray, speed: np.ndarray, column: Column) -> np.ndarray:
    """Return the time at each distance, which is exact where the acceleration is even between two rows."""
    steps, mean_speed = np.diff(distance), (speed[1:] + speed[:-1]) / 2
    is_stuck = (mean_speed <= 0) | (steps < 0)
    if is_stuck.any():
        row = column.rows[is_stuck.argmax() + 1]
        raise InputError(f"{column.source}, row {row}: the car stands or goes back, so its distance tells no time")
    return np.concatenate([[0.0], np.cumsum(steps / mean_speed)])


def in_lap(clock: Column, times: np.ndarray, lap: int | str | None) -> np.ndarray:
    """Return times that never go back: NaN outside the chosen lap, or running on through "all" laps."""
    given = np.flatnonzero(~np.isnan(times))
    steps = np.diff(times[given])
    restarts = 1 + np.flatnonzero(steps < 0)
    laps = [given[start:end] for start, end in pairwise([0, *restarts, len(given)])]
    usual_step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    near_start = times[given].min() + 2 * usual_step
    for before, rows in pairwise(laps):
        if times[rows[0]] > near_start or len(before) < 2:
            raise InputError(
                f"{clock.source}, row {clock.rows[rows[0]]}, {clock.label}: {times[rows[0]]:.12g} s is out of order "
                f"after {times[before[-1]]:.12g} s; sort the rows by time, or delete that one"
            )
    if lap is None and len(laps) > 1:
        raise InputError(
            f"{clock.source}, row {clock.rows[laps[1][0]]}, {clock.label}: the time restarts, as with each lap. "
            f'Choose one of the {len(laps)} laps, or "all" for one after another: {both_ways("lap", 1)}'
        )
    if lap not in (None, "all", *range(1, len(laps) + 1)):
        raise InputError(f'{clock.source}: has no lap {lap!r}; give a number from 1 to {len(laps)}, or "all"')
    kept = np.full(len(times), np.nan)
    chosen = [laps[lap - 1]] if isinstance(lap, int) else laps
    start = times[chosen[0][0]]
    for rows in chosen:
        kept[rows] = times[rows] + (start - times[rows[0]])
        start = kept[rows[-1]] + usual_step
    return kept


def check_resolution(column: Column, times: np.ndarray) -> None:
    """Refuse a clock that was rounded, which would turn the channel into a staircase."""
    if len(times) > 3 and np.mean(np.diff(times) == 0) > _MOST_REPEATS:
        raise InputError(
            f"{column.source}, {column.label}: most rows repeat the time of the row above; save the time with more "
            f"digits, or give the rows' rate, like {both_ways('time', '100 Hz')}"
        )
