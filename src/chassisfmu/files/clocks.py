"""Seconds from a column of dates and times of day, as text or packed into numbers as HHMMSS."""

import datetime
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chassisfmu.errors import InputError
from chassisfmu.files.data_table import Column

DAY = 86_400.0
_STAMP = re.compile(
    r"(?:(?P<date>\d{1,4}[-/. ](?:\d{1,2}|[A-Za-z]{3})[-/. ]\d{1,4}),?[ T_]+)?"
    r"(?:(?P<hours>\d{1,3}):(?=[0-5]\d:))?(?P<minutes>\d{1,3}):(?P<seconds>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}))?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d")
_PACKED_JUMP = 40  # from 59 to 100


class Origin(NamedTuple):
    """The moment that counts as time 0."""

    date: str | None  # as the file writes it, if it does
    seconds: float  # since that day's midnight

    def since(self, other: "Origin") -> float:
        """Return the seconds from another moment. Without both dates, it is taken to be of the same day."""
        try:
            days = _days_between(other.date, self.date) if self.date and other.date else 0
        except ValueError as error:
            raise InputError(f"one log is of {other.date} and another of {self.date}, which {error}") from None
        return days * DAY + self.seconds - other.seconds


def holds_time_stamps(column: Column) -> bool:
    return column.texts is not None and _STAMP.fullmatch(next(filter(None, column.texts()), "")) is not None


def first_date(column: Column) -> str | None:
    assert column.texts is not None
    return _split_stamp(next(filter(None, column.texts())))[0]


def stamped_seconds(column: Column) -> NDArray[np.float64]:
    """Return the seconds since the first day's midnight for cells such as "2024-05-01 10:00:01.5" or "0:01.5"."""
    assert column.texts is not None
    seconds = np.full(len(column.rows), np.nan)
    days: dict[str | None, int] = {}
    for index, cell in enumerate(column.texts()):
        try:
            if cell:
                date, time_of_day = _split_stamp(cell)
                if date not in days:
                    days[date] = _days_between(next(iter(days)), date) if days else 0
                seconds[index] = days[date] * DAY + time_of_day
        except ValueError as error:
            raise InputError(
                f"{column.source}, row {column.rows[index]}, {column.label}: {cell[:40]!r} {error}"
            ) from None
    return _past_midnight(seconds) if None in days else seconds


def split_dates(dates: NDArray[Any]) -> tuple[NDArray[np.float64], Origin]:
    """Return the seconds from the first of an array's dates or times of day, and that one."""
    if dates.dtype.kind == "M":
        second, first, day = np.timedelta64(1, "s"), dates[0], dates[0].astype("datetime64[D]")
        return (dates - first) / second, Origin(str(day), float((first - day) / second))
    rows = np.arange(1, len(dates) + 1)
    column = Column("the times", 1, "time", "time", None, np.empty(0), rows, None, lambda: map(str, dates))
    of_day = stamped_seconds(column)
    return np.round(of_day - of_day[0], 9), Origin(first_date(column), float(of_day[0]))


def is_date(value: object) -> bool:
    if isinstance(value, str):
        return _STAMP.fullmatch(value) is not None
    return isinstance(value, np.datetime64 | datetime.date | datetime.time)


def looks_packed(numbers: NDArray[np.float64]) -> bool:
    """Tell whether the numbers run from 59 to 100 in about one usual step, and never show 60 to 99."""
    numbers = numbers[np.isfinite(numbers)]
    steps, is_new_minute = np.diff(numbers), np.diff(numbers // 100) != 0
    if is_new_minute.all() or not is_new_minute.any() or (numbers % 100 >= 60).any():
        return False
    usual = steps[~is_new_minute].max()
    return bool(usual < _PACKED_JUMP / 2 and np.diff(_unpacked(numbers))[is_new_minute].min() <= 2 * usual)


def packed_seconds(column: Column) -> NDArray[np.float64]:
    """Return the seconds since the first day's midnight for numbers such as 091558.25."""
    numbers = column.values("", "", allow_empty=True)
    is_wrong = (numbers < 0) | (numbers % 100 >= 60) | (numbers % 10_000 >= 6000)
    if is_wrong.any():
        index = is_wrong.argmax()
        raise InputError(
            f"{column.source}, row {column.rows[index]}, {column.label}: {numbers[index]:.12g} is no HHMMSS"
        )
    return _past_midnight(_unpacked(numbers))


def _split_stamp(cell: str) -> tuple[str | None, float]:
    stamp = _STAMP.fullmatch(cell)
    if not stamp:
        raise ValueError("is not a time")
    if not (stamp["hours"] or stamp["fraction"]):
        raise ValueError(
            "may be hours and minutes, or minutes and seconds; save the time with all three, or in seconds"
        )
    hours, minutes = int(stamp["hours"] or 0), int(stamp["minutes"])
    if stamp["half"]:
        hours = hours % 12 + 12 * (stamp["half"].upper() == "PM")
    if stamp["zone"]:
        hours -= int(stamp["zone"])
        minutes -= int(stamp["zone"][0] + (stamp["zone_minutes"] or "0"))
    return stamp["date"], 3600 * hours + 60 * minutes + float(f"{stamp['seconds']}.{stamp['fraction'] or 0}")


def _days_between(first: str | None, later: str | None) -> int:
    dates = first or "", later or ""
    are_plain = [_YEAR_FIRST.fullmatch(date) is not None for date in dates]
    numbers = [sorted(map(int, re.findall(r"\d+", date))) for date in dates]
    if first == later or (sum(are_plain) == 1 and numbers[0] == numbers[1]):  # one day, written in two ways
        return 0
    if not all(are_plain):
        raise ValueError("begins another day, and day and month cannot be told apart; save the dates like 2024-05-31")
    start, end = (np.datetime64(re.sub("[/.]", "-", date), "D") for date in dates)
    return int((end - start).astype(int))


def _unpacked(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    return numbers // 10_000 * 3600 + numbers // 100 % 100 * 60 + numbers % 100


def _past_midnight(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Go on counting where a time of day falls back by nearly a whole day."""
    given = ~np.isnan(seconds)
    seconds[given] += DAY * np.cumsum(np.diff(seconds[given], prepend=0) < 3600 - DAY)
    return seconds
