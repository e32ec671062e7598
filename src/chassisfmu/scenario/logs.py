"""Measured runs, whose channels drive inputs and are compared with outputs."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.files import Column, read_table, to_si
from chassisfmu.files.clocks import (
    DAY,
    Origin,
    first_date,
    holds_time_stamps,
    looks_packed,
    packed_seconds,
    stamped_seconds,
)
from chassisfmu.files.mdf import MdfFile, is_mdf
from chassisfmu.files.units import UnitError, converts, split_quantity
from chassisfmu.scenario import log_times
from chassisfmu.scenario.signals import Points

_OTHER_COLUMNS = "*"
_PACKED = "hhmmss"
_LAST_DAY = 1e6  # since 1970; a larger number is no date
_UNIX_TIME = re.compile(r"(?i)(unix|epoch|posix)( time(stamp)?| s)?")


class Log:
    """A measured run, in a table or an ASAM MDF file. As `inputs`, it drives the inputs that it has channels for.

    units: for the columns whose titles state none: {"Steer": "deg"}, "SI" for all, or {"Steer": "deg", "*": "SI"}.
    time: the time's column, if its name does not tell; the rate of even rows, "100 Hz"; or "Distance/Speed".
    lap: where the time restarts with each lap, its number from 1, or "all".
    max_gap: the longest time without samples that a straight line may stand for, beyond a few missing ones.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        units: Mapping[str | int, str] | str | None = None,
        *,
        time: str | int | None = None,
        lap: int | str | None = None,
        max_gap: float | str = 0.0,
        sheet: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.path = Path(path)
        try:
            self.max_gap = to_si(max_gap, "s")
        except (UnitError, TypeError):
            raise InputError(f'{path}: max_gap = {max_gap!r:.60} must be a time, like 2 or "500 ms"') from None
        self._mdf = MdfFile(self.path) if is_mdf(self.path) else None
        if self._mdf and (time, sheet, decimal, encoding) != (None,) * 4:
            raise InputError(f"{path}: is an ASAM MDF file, which takes no time, sheet, decimal or encoding")
        self.table = (
            self._mdf.table if self._mdf else read_table(self.path, sheet=sheet, decimal=decimal, encoding=encoding)
        )

        stated = dict(units) if isinstance(units, Mapping) else {_OTHER_COLUMNS: units}
        rest = stated.pop(_OTHER_COLUMNS, None)
        if rest is not None and str(rest).upper() != "SI":
            raise InputError(f'{path}: units = {rest!r} must be "SI", or a unit for each column by its name')
        self._is_si = rest is not None
        self._units = {self.table.column(key).position: unit for key, unit in stated.items()}
        self._lap = int(lap) if isinstance(lap, str) and lap.isdecimal() else lap

        self.origin: Origin | None = None  # in a log whose clock tells the time of day
        self._times: dict[Column, np.ndarray] = {}
        self._is_clock_stated = time is not None
        self.clocks = [self._stated_clock(time)] if time is not None else log_times.common_clocks(self.table)
        if self._mdf:
            self.clocks = []
        elif self.clocks:
            # A row of text alone may head another table, such as one of lap times.
            has_numbers = np.logical_or.reduce([~np.isnan(column.numbers) for column in self.table.columns])
            self._seconds(self.clocks[0], needed=~has_numbers)
        elif not any(map(log_times.is_own_clock, self.table.columns)):
            raise log_times.missing_time(self.table)

    def __getitem__(self, column: str | int) -> "Channel":
        return self.channel(column)

    def __repr__(self) -> str:
        return f"<Log {self.table.source}: {', '.join(column.name for column in self.table.columns[:50])}>"

    @property
    def times(self) -> np.ndarray:
        """The first clock's times. Each channel has its own in `Channel.times`."""
        if not self.clocks:
            raise InputError(f"{self.table.source}: each channel has its own times; use log[NAME].times")
        times = self._seconds(self.clocks[0])
        return times[~np.isnan(times)]

    def channel(self, column: str | int, scale: float = 1.0) -> "Channel":
        """Return one column as a signal, times `scale`: -1 for another sign, 1 / 15 for a steering ratio."""
        if not (isinstance(scale, Real) and np.isfinite(float(scale))):
            raise InputError(f"{self.table.source}: scale = {scale!r:.60} must be one finite number")
        return Channel(self, self.table.column(column), scale)

    def samples(self, column: Column) -> tuple[Column, np.ndarray]:
        """Return the rows of a column that have a time, and those times. An empty cell is NaN."""
        if self._mdf:
            column, clock = self._mdf.read(column)
        else:
            clock = log_times.clock_of(self.table, column, self.clocks, self._is_clock_stated)
        column.check_numbers(allow_empty=True)
        if column.padding != clock.padding:
            samples, ticks = (len(column.rows) - vector.padding for vector in (column, clock))
            raise InputError(
                f"{column.source}, {column.label}: has {samples} samples, but {clock.label} has {ticks}; "
                f"save its own times beside it, as {column.name}_time"
            )
        # A logger leaves cells empty where a channel is sampled more slowly than the others.
        given = ~np.isnan(column.numbers)
        times = self._seconds(clock, needed=given)
        is_timed = ~np.isnan(times)
        given &= is_timed
        if not given.any():
            raise InputError(f"{column.source}, {column.label}: holds no numbers in lap {self._lap}")
        log_times.check_resolution(column, times[given])
        return replace(column, numbers=column.numbers[is_timed], rows=column.rows[is_timed]), times[is_timed]

    def values(self, column: Column, unit: str, allow_empty: bool = False) -> np.ndarray:
        stated = self._units.get(column.position) or column.unit or (unit if self._is_si else None)
        key = column.name or column.position
        advice = (
            f'state it: Log(FILE, units={{{key!r}: UNIT}}) in Python, --log-units "{key}=UNIT" on the command line. '
            f'If it is {unit} and the rest is SI too, units="SI" or --log-units SI will do'
        )
        if unit == "s":
            advice += ". A spreadsheet's serial dates are in day"
        return column.values(unit, stated, how_to_state=advice, allow_empty=allow_empty)

    def _stated_clock(self, time: str | int) -> Column:
        if isinstance(time, int) or self.table.find(time):
            return self.table.column(time)
        rows, quantity = self.table.rows, split_quantity(time)
        distance, _, speed = time.partition("/")
        if quantity and converts(quantity[1], "Hz") and to_si(time, "Hz") > 0:
            seconds = np.arange(len(rows)) / to_si(time, "Hz")
        elif speed and self.table.find(distance):
            along, pace = self.table.column(distance), self.table.column(speed)
            seconds = log_times.travel_times(self.values(along, "m"), self.values(pace, "m/s"), along)
        else:
            return self.table.column(time)
        return Column(self.table.source, 0, time, time, "s", seconds, rows)

    def _seconds(self, clock: Column, needed: np.ndarray | None = None) -> np.ndarray:
        """Return a clock's time in each row, or NaN. It must have one in the rows that are `needed`."""
        if clock not in self._times:
            self._times[clock] = self._read_clock(clock)
        times = self._times[clock]
        if needed is not None and (needed & np.isnan(times)).any():
            row = clock.rows[(needed & np.isnan(times)).argmax()]
            raise InputError(f"{clock.source}, row {row}, {clock.label}: the time is missing")
        return log_times.in_lap(clock, times, self._lap)

    def _read_clock(self, clock: Column) -> np.ndarray:
        unit = self._units.get(clock.position) or clock.unit or ""
        date = None
        if holds_time_stamps(clock):
            of_day, date = stamped_seconds(clock), first_date(clock)
        elif self.path.suffix.lower() == ".vbo" or unit.lower().startswith(_PACKED):
            of_day = packed_seconds(clock)
        elif _UNIX_TIME.fullmatch(unit):
            since_1970 = clock.values("s", "s", allow_empty=True)
            days = np.nanmin(since_1970) // DAY
            of_day = np.round(since_1970 - days * DAY, 6)
            date = str(np.datetime64(int(days), "D")) if abs(days) < _LAST_DAY else None
        elif clock.position and looks_packed(clock.numbers):
            raise InputError(
                f"{clock.source}, {clock.label}: jumps from 59 to 100, as a clock does that is written HHMMSS; say so: "
                f"Log(FILE, units={{{clock.name!r}: {_PACKED!r}}}) in Python, "
                f'--log-units "{clock.name}={_PACKED}" on the command line'
            )
        else:
            return self.values(clock, "s", allow_empty=True)
        if self.origin is None:
            self.origin = Origin(date, float(np.nanmin(of_day)))
        return np.round(of_day + Origin(date, 0).since(self.origin), 9)  # Subtraction leaves noise in the last digits.


@dataclass(frozen=True, eq=False)
class Channel:
    """A log's column, on its own clock. It takes the unit of the variable that it drives or is compared with."""

    log: Log
    column: Column
    scale: float = 1.0

    @property
    def times(self) -> np.ndarray:
        column, times = self._samples
        return times[~np.isnan(column.numbers)]

    def in_unit(self, unit: str) -> Points:
        rows = self.rows(unit)
        return Points(self.times, rows.values[~np.isnan(rows.values)])

    def rows(self, unit: str) -> Points:
        """Return every row of its clock, with NaN where it has no sample."""
        column, times = self._samples
        return Points(times, self.scale * self.log.values(column, unit, allow_empty=True), self.log.origin)

    @cached_property
    def _samples(self) -> tuple[Column, np.ndarray]:
        return self.log.samples(self.column)
